"""Easing a miss onto its frame, so that the motion around it hides the correction."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, IntArray, smoothstep
from ...rigs.motion import Motion

_FADE_SECONDS = 0.3


def bump(offsets: ArrayLike, rise: ArrayLike, fall: ArrayLike) -> FloatArray:
    """1 at an offset of 0, easing to 0 at ``rise`` before that and ``fall`` after."""
    offsets = np.asarray(offsets)
    return smoothstep(1 - np.abs(offsets) / np.where(offsets < 0, rise, fall))


def level_curve(at: FloatArray | IntArray, values: FloatArray, frames: int) -> FloatArray:
    """A curve through values on frames in order, which overshoots none and is level outside."""
    knots = np.concatenate([at[:1] - 1, at, at[-1:] + 1])
    values = np.concatenate([values[:1], values, values[-1:]])
    return PchipInterpolator(knots, values)(np.arange(frames).clip(knots[0], knots[-1]))


class Correction:
    """Takes the misses on some frames to 0, and changes nothing from ``width`` frames away.

    Args:
        at: Those frames, in rising order. For `spread` alone they may be fractional.
        fixed: So many frames at the start do not change either. They must come before the others.
    """

    def __init__(self, at: FloatArray | IntArray, width: float, fixed: int = 0) -> None:
        room = np.diff(at) >= 2 * width
        idle = np.union1d(at[np.append(True, room)] - width, at[np.append(room, True)] + width)
        self._at, self._knots = at, np.concatenate([at, idle.clip(fixed - 1) if fixed else idle])

    def shifted(self, own: FloatArray, wanted: FloatArray) -> FloatArray:
        """Points for every frame, given those that are wanted on its frames."""
        return own + self.spread(wanted - own[self._at], len(own))

    def turned(self, own: FloatArray, wanted: FloatArray) -> FloatArray:
        misses = rot.to_rotvec(rot.inverse(own[self._at]) @ wanted)
        return own @ rot.from_rotvec(self.spread(misses, len(own)))

    def posed(self, motion: Motion, poses: Motion) -> Motion:
        rotations = self.turned(motion.rotations, poses.rotations)
        return replace(motion, root=self.shifted(motion.root, poses.root), rotations=rotations)

    def spread(self, misses: FloatArray, frames: int) -> FloatArray:
        """A correction for every frame, from a miss for each of its own."""
        zeros = np.zeros((len(self._knots) - len(misses), *misses.shape[1:]))
        order = self._knots.argsort()
        return level_curve(self._knots[order], np.concatenate([misses, zeros])[order], frames)


def join(before: Motion, after: Motion) -> Motion:
    """``after``, with the jump at its start faded out. Both need two frames or more.

    The jump is the step across the seam less the mean of the steps on either side of it.
    """
    weights = np.array([-0.5, 1.0, -0.5])
    poses = np.concatenate([before.rotations[-2:], after.rotations[:2]])
    turn = np.tensordot(weights, rot.to_rotvec(poses[1:] @ rot.inverse(poses[:-1])), axes=1)
    shift = weights @ np.diff(np.concatenate([before.root[-2:], after.root[:2]]), axis=0)
    fade = 1 - smoothstep(np.arange(len(after)) / (_FADE_SECONDS * after.fps))
    return replace(
        after,
        root=after.root - np.outer(fade, shift),
        rotations=rot.from_rotvec(-fade[:, None, None] * turn) @ after.rotations,
    )
