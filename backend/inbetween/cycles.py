"""Making a stretch of motion that nearly repeats into a cycle, whose last pose is its first."""

import math
from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import lowest_point
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..footing.soles import OFF_THE_FLOOR
from ..pin.filters import low_passed
from ..pin.foot_solver import pin
from .gap import Gap
from .landing import above_floor, eased_onto
from .laps import ON_THE_SPOT, STRAIGHT_TURN, closed, repeated, straightened
from .loops import lap_end, next_lap

# Hips that are turned this far from the face, as a boxer's are, do not say which way is forward.
_ASKEW = np.radians(25)
# Factors on a gait's own speed, and on its stride, which takes half of the change while it can.
_SPEEDS, _STRIDES = (0.4, 2.0), (0.65, 1.2)
# In frames at 30 fps: what the foot solver sees round a lap, and the widths of two corrections.
_CONTEXT, _KINK_WIDTH, _KEY_WIDTH = 60, 8, 8
_PIN_HERTZ = 6
# In metres over its lowest: a sole that is on the ground.
_DOWN = 0.03


def cycle(lap: Motion, fps: float, steps: int | None = None, speed: float | None = None) -> Motion:
    """The lap straightened and closed, with planted feet, from the origin and facing -Y.

    Args:
        lap: At 30 fps. It ends about as it starts.
        steps: How many frames it is to last at ``fps``. By default it keeps its own time. A gait
            then starts as its right foot passes its left, so that all gaits are in step, and
            anything else where it is calmest.
        speed: In m/s, in place of its own.
    """
    seconds, turn = (len(lap) - 1) / FPS, abs(lap.headings[-1] - lap.headings[0])
    lap = _off_treadmill(lap) if turn < STRAIGHT_TURN else lap
    pace = float(np.linalg.norm(_way(lap))) / seconds
    travels = turn < STRAIGHT_TURN and pace > ON_THE_SPOT * smpl.size(lap.skeleton)
    floor = float(lowest_point(lap).min())
    floor *= abs(floor) > OFF_THE_FLOOR * smpl.size(lap.skeleton)
    lap = _unkinked(straightened(closed(lap.moved((0, 0, -floor))), travels))
    if speed is not None:
        _check_speed(speed, pace * travels)
        seconds *= np.clip((speed / pace) ** 0.5, *_STRIDES) * pace / speed
    count = steps or max(round(seconds * fps), 3)
    lap = _retimed(lap, max(round(count * FPS / fps), 3), FPS)
    if speed is not None:
        lap = _lengthened(lap, speed * count / fps / float(np.linalg.norm(_way(lap))) - 1)
    lap = _planted(lap, 0 if steps else _mid_stance(lap) if travels else _calmest(lap))
    lap = lap.moved(-lap.root[0] * [1, 1, 0]).moved(turn=-_facing(lap, travels))
    return _retimed(lap, count, fps)


def from_key(lap: Motion, key: Motion) -> Motion:
    """A cycle moved and bent to start, and so to end, on a pose."""
    lap = lap.moved(turn=float(key.headings[0] - lap.headings[0]))
    lap = lap.moved([*(key.root[0] - lap.root[0])[:2], Gap(key, key, len(lap)).ground()])
    last, ends = len(lap) - 1, concatenate([key, lap_end(key, lap)])
    width = int(np.clip(round(_KEY_WIDTH * lap.fps / FPS), 1, last // 2))
    lap = eased_onto(lap, np.array([0, last]), ends, width)
    return concatenate([lap[:1], above_floor(Gap(lap[:1], lap[-1:], last), lap[1:])])


def _way(lap: Motion) -> FloatArray:
    return (lap.root[-1] - lap.root[0]) * [1, 1, 0]


def _off_treadmill(lap: Motion) -> Motion:
    """A gait that was animated in place, going as fast as its feet push the ground back."""
    size, soles = smpl.size(lap.skeleton), smpl.sole_positions(lap).reshape(len(lap), -1, 3)
    heights = np.maximum(soles[1:, :, 2], soles[:-1, :, 2])
    down = (heights == heights.min(axis=1, keepdims=True)) & (
        heights < heights.min() + _DOWN * size
    )
    slip = np.median(np.diff(soles, axis=0)[down], axis=0) * [1, 1, 0]
    own, least = _way(lap) / (len(lap) - 1), ON_THE_SPOT * size / FPS
    is_treadmill = np.linalg.norm(own) < least < np.linalg.norm(slip)
    return lap.moved(np.outer(-np.arange(len(lap)), slip)) if is_treadmill else lap


def _check_speed(speed: float, pace: float) -> None:
    if not pace:
        raise InputError("The cycle stays in one place, so it has no speed to set. Leave that out.")
    least, most = np.multiply(_SPEEDS, pace)
    if not least <= speed <= most:
        raise InputError(
            f"The cycle goes at {pace:.2f} m/s, which is too far from {speed:g} m/s. "
            f"Use {least + 0.005:.2f} to {most - 0.005:.2f}, or another gait."
        )


def _unkinked(lap: Motion) -> Motion:
    """A closed lap without the sudden change of velocity where it starts again."""
    last = len(lap) - 1
    if last < 3:
        return lap
    twice = repeated(lap, 2)[last - 2 : last + 3]
    # The second difference on the seam, less the mean of those beside it.
    weights = np.array([0.5, -1.5, 1.5, -0.5])
    shift = weights @ np.diff(twice.root, axis=0)
    turns = rot.to_rotvec(rot.inverse(twice.rotations[:-1]) @ twice.rotations[1:])
    away, width = (
        np.minimum(np.arange(last + 1), np.arange(last, -1, -1)),
        min(_KINK_WIDTH, last / 2),
    )
    share = -away * (np.maximum(width - away, 0) / (width - 1)) ** 2 / 2
    bend = rot.from_rotvec(share[:, None, None] * np.tensordot(weights, turns, axes=1))
    shifts = np.outer(share, shift)
    shifts[: last // 2] = shifts[: last // 2] @ rot.about("Z", lap.headings[-1] - lap.headings[0])
    return replace(lap, root=lap.root + shifts, rotations=lap.rotations @ bend)


def _retimed(lap: Motion, steps: int, fps: float) -> Motion:
    """A closed lap in another number of frames, by a spline that goes on round its ends."""
    last, thrice = len(lap) - 1, replace(repeated(lap, 3), fps=fps)
    start, own = thrice[last : last + 1], thrice[last + 1 : 2 * last + 1]
    whole = Gap(thrice[:1], thrice[-1:], 3 * steps).from_clock(thrice[1:])
    middle = concatenate([start, own]) if steps == last else whole[steps - 1 : 2 * steps]
    return next_lap(middle, lap[:1])


def _lengthened(lap: Motion, share: float) -> Motion:
    """The lap going further by a share of its way. Its feet slide until they are planted."""
    return lap.moved(np.outer(np.linspace(0, share, len(lap)), _way(lap)))


def _planted(lap: Motion, start: int) -> Motion:
    """A closed lap from one of its frames on, pinned among its own repeats."""
    last = len(lap) - 1
    around = math.ceil(_CONTEXT / last)
    laps, first = repeated(lap, 2 * around + 2), around * last + start
    pinned = pin(laps, keep_path=True)
    # Only the slow part of the change is kept, since the rest is knees that snap straight.
    turns = rot.inverse(laps.rotations) @ pinned.rotations
    change = low_passed(replace(laps, root=pinned.root - laps.root, rotations=turns), _PIN_HERTZ)
    pinned = replace(
        laps, root=laps.root + change.root, rotations=laps.rotations @ change.rotations
    )
    own, pinned = (each[first : first + last + 1] for each in (laps, pinned))
    # Pinning leaves the ends a hair apart, and takes a little off the way.
    pinned = pinned.moved(np.outer(np.linspace(0, 1, last + 1), _way(own) - _way(pinned)))
    return closed(pinned)


def _mid_stance(lap: Motion) -> int:
    """The frame on which the body's speed turns, as the right foot overtakes the left."""
    last, (left, right) = len(lap) - 1, (lap.positions[:, smpl.ANKLES] @ _way(lap)).T
    near = int(np.diff(right - left).argmax()) + np.arange(-(last // 10), last // 10 + 1)
    steps = np.diff(lap.root, axis=0) @ _way(lap)
    return int(near[np.abs(steps[near % last] - steps[(near - 1) % last]).argmin()] % last)


def _calmest(lap: Motion) -> int:
    last = len(lap) - 1
    steps = np.diff(repeated(lap, 3).positions, axis=0)
    effort = np.linalg.norm(np.concatenate([steps[1:], 3 * np.diff(steps, axis=0)], -1), axis=-1)
    return int(np.convolve(effort.max(axis=1), np.ones(7), "same")[last - 1 :][:last].argmin())


def _facing(lap: Motion, travels: bool) -> float:
    """The heading that is a lap's forward. A gait then goes along an axis, if it nearly does."""
    if abs(lap.headings[-1] - lap.headings[0]) >= STRAIGHT_TURN:
        return float(lap.headings[0])
    hips = float(lap.headings.mean())
    aside = float(rot.wrap(4 * (rot.bearing(_way(lap)) - hips)) / 4)
    face = float(rot.wrap(rot.heading(lap.world_rotations[:, smpl.HEAD]) - hips).mean())
    return hips + (aside * (abs(aside) < _ASKEW) if travels else face * (abs(face) > _ASKEW))
