"""Choosing the part of a recording that is to repeat."""

import numpy as np

from ....rigs.motion import Motion, concatenate
from ...inbetween.laps import closed, repeated
from ...inbetween.periods import differences

_ENOUGH_FRAMES, _SHORTEST_CYCLE = 110, 16
_RUNNING_SPEED = 1.7
# The root mean square difference, in metres, under which two poses count as the same.
_SAME_POSE = 0.035
# How much worse, in metres, a loop may close if it uses all of the motion and not half.
_LENGTH_WORTH = 0.012


def best_loop(motion: Motion, shortest: int) -> tuple[int, int]:
    """The two frames, at least ``shortest`` apart, between which the motion best repeats."""
    lengths = np.arange(len(motion))
    cost = differences(motion, len(motion) - 1) - 2 * _LENGTH_WORTH * lengths / len(motion)
    cost[:, : min(shortest, len(motion) - 1)] = np.inf
    start, length = np.unravel_index(cost.argmin(), cost.shape)
    return int(start), int(start + length)


def repeat_stride(motion: Motion) -> Motion:
    """A short, fast clip with its most nearly repeating stride repeated; any other unchanged.

    A runner crosses a capture room in about a second, which is less than one training window.
    """
    speed = np.linalg.norm(np.diff(motion.root[:, :2], axis=0), axis=1) * motion.fps
    if len(motion) >= _ENOUGH_FRAMES or np.median(speed) < _RUNNING_SPEED:
        return motion
    start, stop = best_loop(motion, _SHORTEST_CYCLE)
    if differences(motion, stop - start)[start, -1] > _SAME_POSE:
        return motion
    passes = -(-(_ENOUGH_FRAMES - start) // (stop - start))
    return concatenate([motion[:start], repeated(closed(motion[start : stop + 1]), passes)])
