"""Making one retargeted clip fit to learn from: smoothed, grounded, planted, glitches cut."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray, runs, smoothstep
from ....rigs.contacts import lowest_point
from ....rigs.ik import reach, straighten_hinges
from ....rigs.motion import Motion
from ...pin.filters import low_passed
from ...pin.foot_solver import pin

SHORTEST = 24
_BODY_HZ, _WRIST_HZ = 8.0, 3.0
_MOST_WRIST_BEND = np.radians(50)
# Beyond these, in m/s^2 and rad/s, a joint has jumped if its step is also so many times its usual.
_GLITCH_ACCELERATION, _GLITCH_SPIN, _SUDDEN = 250.0, 35.0, 3.5
_GLITCH_MARGIN = 2
# A body that is this far above the floor for more frames than a leap is on stairs or a ladder.
_OFF_THE_FLOOR = 0.09
_LONGEST_FLIGHT = 36
_MOST_KNEE_SLACK = 0.02


def clean(
    motion: Motion, glitches: Sequence[int] = (), vetted: Sequence[tuple[int, int]] = ()
) -> Iterator[tuple[int, Motion]]:
    """The usable stretches of a clip, each with the frame on which it starts.

    Args:
        motion: At 30 fps on the default character, with the floor at any height.
        glitches: Frames known to be bad, besides those found here.
        vetted: The start and stop of ranges that were looked at, and so are never cut.
    """
    if len(motion) < SHORTEST:
        return
    floor, aloft = _floor(lowest_point(motion))
    bad = jumps(motion) | np.isin(np.arange(len(motion)), glitches) | aloft
    bad = ndimage.binary_dilation(bad, iterations=_GLITCH_MARGIN)
    for start, stop in vetted:
        bad[max(start - SHORTEST // 2, 0) : stop + SHORTEST // 2] = False
    grounded = motion.moved(np.outer(-floor, [0, 0, 1]))
    for start, stop in runs(~bad):
        if stop - start >= SHORTEST:
            smooth = straighten_hinges(_smoothed(grounded[start:stop]))
            yield start, pin(_standing_tall(_head_levelled(smooth)))


def _floor(lowest: FloatArray) -> tuple[FloatArray, BoolArray]:
    """The floor's height under each frame, and the frames that are on something higher."""
    frames, level = np.arange(len(lowest)), np.percentile(lowest, 10)
    flying = np.zeros(len(lowest), dtype=bool)
    for start, stop in runs(lowest > level + _OFF_THE_FLOOR):
        flying[start:stop] = stop - start <= _LONGEST_FLIGHT and stop < len(lowest)
    landed = np.interp(frames, frames[~flying], lowest[~flying])
    # Capture floors are uneven by a few centimetres.
    floor = ndimage.percentile_filter(landed, 15, size=31, mode="reflect")
    floor = ndimage.gaussian_filter1d(floor, 5)
    return floor, floor > np.percentile(floor, 10) + _OFF_THE_FLOOR


def jumps(motion: Motion) -> BoolArray:
    """The frames on which a joint jumps. A pitch is as fast, but it gathers its speed first."""
    positions = motion.positions
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=-1)
    acceleration = np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1) * motion.fps**2
    sudden = _sudden(steps)
    jumped = (acceleration > _GLITCH_ACCELERATION) & (sudden[1:] | sudden[:-1])
    # Wrists are noisy throughout, and are filtered instead.
    turns = np.delete(motion.world_rotations, smpl.WRISTS + smpl.HANDS, axis=1)
    angles = np.arccos(np.clip((np.sum(turns[1:] * turns[:-1], axis=(-1, -2)) - 1) / 2, -1, 1))
    spun = (angles > _GLITCH_SPIN / motion.fps) & _sudden(angles)
    return np.pad(jumped.any(axis=1), 1) | np.pad(spun.any(axis=1), (1, 0))


def _sudden(steps: FloatArray) -> BoolArray:
    """Whether each step is far larger than the usual one around it."""
    usual: FloatArray = ndimage.median_filter(steps, size=(7, 1), mode="mirror")
    return steps > _SUDDEN * usual


def _smoothed(motion: Motion) -> Motion:
    smooth = low_passed(motion, _BODY_HZ)
    wrists = rot.to_rotvec(low_passed(motion, _WRIST_HZ).rotations[:, smpl.WRISTS])
    limit = np.array([np.pi / 2, _MOST_WRIST_BEND, _MOST_WRIST_BEND / 2])
    smooth.rotations[:, smpl.WRISTS] = rot.from_rotvec(limit * np.tanh(wrists / limit))
    return smooth


def _head_levelled(motion: Motion) -> Motion:
    """Remove the chin-up bias of badly placed head markers, and share the turn with the neck."""
    world = motion.world_rotations.copy()
    upright = world[:, smpl.SPINE3, 2, 2] > 0.9
    if upright.any():
        pitch = np.arcsin(np.median(world[upright, smpl.HEAD, 2, 1]))
        world[:, smpl.HEAD] @= rot.about("X", max(-pitch, 0))
    world[:, smpl.NECK] = rot.slerp(world[:, smpl.SPINE3], world[:, smpl.HEAD], 0.5)
    return motion.with_world_rotations(world)


def _standing_tall(motion: Motion) -> Motion:
    """Raise a body whose knees never straighten, as many fitted skeletons' do not."""
    ankles = motion.positions[:, smpl.ANKLES]
    extension = np.linalg.norm(ankles - motion.positions[:, smpl.HIPS], axis=-1).max(axis=1)
    slack = 0.995 * smpl.leg_length(motion.skeleton) - np.percentile(extension, 90)
    upright = smoothstep((motion.root[:, 2] - 0.6) / 0.25)
    motion = motion.moved(np.outer(np.clip(slack, 0, _MOST_KNEE_SLACK) * upright, [0, 0, 1]))
    for side, ankle in enumerate(smpl.ANKLES):
        motion = reach(motion, ankle, ankles[:, side])
    return motion
