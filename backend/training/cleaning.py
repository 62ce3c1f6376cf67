"""Making one retargeted clip fit to learn from: smoothed, grounded, planted, glitches cut."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, runs, smoothstep
from ...rigs.contacts import lowest_point
from ...rigs.ik import reach, straighten_hinges
from ...rigs.motion import Motion
from ..filters import low_passed
from ..pin.solver import pin

_SHORTEST = 24
_BODY_HZ, _WRIST_HZ = 8.0, 3.0
_MOST_WRIST_BEND = np.radians(50)
# Beyond these a joint has jumped rather than moved: m/s^2 and rad/s.
_GLITCH_ACCELERATION, _GLITCH_SPIN = 250.0, 35.0
_GLITCH_MARGIN = 2
# A body whose lowest part stays this far above the floor is on stairs, a ladder or a swing.
_OFF_THE_FLOOR = 0.09
_MOST_KNEE_SLACK = 0.02


def clean(motion: Motion, glitches: Sequence[int] = ()) -> Iterator[tuple[int, Motion]]:
    """The usable stretches of a clip, each with the frame on which it starts.

    Args:
        motion: At 30 fps on the default character, with the floor at any height.
        glitches: Frames known to be bad, besides those found here.
    """
    if len(motion) < _SHORTEST:
        return
    lowest = lowest_point(motion)
    # Capture floors are uneven by a few centimetres. No jump stays up for most of a second.
    floor = ndimage.percentile_filter(lowest, 15, size=31, mode="reflect")
    floor = ndimage.gaussian_filter1d(floor, 5)
    bad = _jumps(motion) | np.isin(np.arange(len(motion)), glitches)
    bad |= floor > np.percentile(floor, 10) + _OFF_THE_FLOOR
    grounded = motion.moved(np.outer(-floor, [0, 0, 1]))
    for start, stop in runs(~ndimage.binary_dilation(bad, iterations=_GLITCH_MARGIN)):
        if stop - start >= _SHORTEST:
            smooth = straighten_hinges(_smoothed(grounded[start:stop]))
            yield start, pin(_standing_tall(_head_levelled(smooth)))


def _jumps(motion: Motion) -> BoolArray:
    acceleration = np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1) * motion.fps**2
    # Wrists are noisy throughout, and are filtered instead.
    turns = np.delete(motion.world_rotations, smpl.WRISTS + smpl.HANDS, axis=1)
    cosine = (np.sum(turns[1:] * turns[:-1], axis=(-1, -2)) - 1) / 2
    jumped = np.pad(acceleration.max(axis=1) > _GLITCH_ACCELERATION, 1)
    return jumped | np.pad(cosine.min(axis=1) < np.cos(_GLITCH_SPIN / motion.fps), (1, 0))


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
