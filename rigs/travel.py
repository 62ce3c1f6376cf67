"""A motion's travel: the smooth way and turn that a game engine moves a character by."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import rotations as rot
from . import smpl
from .arrays import FloatArray
from .contacts import lowest_point
from .motion import Motion

# In seconds. It leaves a sixth of a walk's sway, and still follows a start or a stop.
_SMOOTHING = 0.3
# In metres for the default character, and in radians: a way that strays less from a steady one is
# steady, and what it strays by is sway.
_SWAY, _BOB, _TWIST = 0.08, 0.06, np.radians(12)
# Ground that keeps within this of the floor is the floor.
_KERB = 0.2
# Feet that keep within this have not stepped. The ends of a cycle agree within that.
_STEP, _CLOSED = 0.15, 0.002
# A cycle that comes back to its start, and is never further than this from it, only shuffles.
_SHUFFLE = 0.3


def travel_of(motion: Motion) -> tuple[FloatArray, FloatArray]:
    """The place on the ground under the body, shape (frames, 3), and its heading, on each frame.

    A straight cycle travels at one speed. A body that does not step, or a cycle that only
    shuffles, does not travel.
    """
    size, headings = smpl.size(motion.skeleton), motion.headings
    again = motion[:1].moved(turn=headings[-1] - headings[0])
    jump = np.abs(again.positions - again.root - motion[-1:].positions + motion.root[-1]).max()
    is_cycle, turn = bool(jump < _CLOSED * size), np.exp(1j * (headings[-1] - headings[0]))
    reach = round(motion.fps / 2)
    lowest = np.pad(lowest_point(motion), reach, "edge")
    # The lowest that the body has lately been or soon is, so that a jump stays on the hips.
    floor = np.lib.stride_tricks.sliding_window_view(lowest, 2 * reach + 1).min(axis=1)
    floor = _steady(floor, _BOB * size, motion.fps) * (np.abs(floor).max() > _KERB * size)
    ground = motion.root[:, :2] @ np.array([1, 1j])
    away = np.abs(ground - ground[0]) / size
    returns = is_cycle and away[-1] < _CLOSED and abs(headings[-1] - headings[0]) < 1e-3
    steps = np.ptp(motion.positions[:, smpl.ANKLES, :2], axis=0).max() >= _STEP * size
    if not steps or (returns and away.max() < _SHUFFLE):
        ground, headings = np.full_like(ground, ground[0]), np.full_like(headings, headings[0])
    ground = _steady(ground, _SWAY * size, motion.fps, turn if is_cycle else None)
    headings = _steady(headings, _TWIST, motion.fps, 1 if is_cycle else None)
    return np.stack([ground.real, ground.imag, floor], axis=1), headings


def in_place(motion: Motion) -> Motion:
    """The motion without its travel, where that starts. The hips keep their sway."""
    places, headings = travel_of(motion)
    back, rotations = rot.about("Z", headings[0] - headings), motion.rotations.copy()
    rotations[:, 0] = back @ rotations[:, 0]
    root = places[0] + rot.rotate(back, motion.root - places)
    return replace(motion, root=root, rotations=rotations)


def _steady(
    values: NDArray[Any], slack: float, fps: float, lap: complex | None = None
) -> NDArray[Any]:
    """Real or complex values smoothed, or on a line if they keep near to one.

    Args:
        lap: For a cycle, the factor that turns its steps into those of its next pass.
    """
    if len(values) < 2:
        return values
    steps, reach = np.diff(values), math.ceil(3 * _SMOOTHING * fps)
    around = np.arange(-reach, len(steps) + reach)
    if lap is None:
        padded = np.pad(steps, reach, "symmetric")
    else:
        padded = steps[around % len(steps)] * lap ** np.floor(around / len(steps))
    path = np.concatenate([[0], padded.cumsum()])
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (_SMOOTHING * fps)) ** 2)
    smooth = np.convolve(path - path[reach] + values[0], kernel / kernel.sum(), "valid")
    way = values[-1] - values[0]
    line = np.linspace(0, way * (lap is not None or abs(way) > slack), len(values))
    line = line + (smooth - line).mean()
    is_straight = lap is None or abs(lap - 1) < 1e-3
    return line if is_straight and np.abs(smooth - line).max() < slack else smooth
