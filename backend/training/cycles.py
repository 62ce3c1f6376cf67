"""Lengthening short runs.

A runner crosses a capture room in about a second, which is less than one training window. Without
this, most of a corpus's steady running could not be learned from.
"""

import numpy as np

from ...rigs.motion import Motion, concatenate
from ..diffusion import features
from ..pin.join import join
from ..pin.solver import pin

_ENOUGH_FRAMES, _SHORTEST_CYCLE = 110, 16
_RUNNING_SPEED = 1.7
# The root mean square difference, in metres, under which two poses count as the same.
_SAME_POSE = 0.035


def repeat_stride(motion: Motion) -> Motion:
    """A short, fast clip with its most nearly repeating stride repeated; any other unchanged."""
    if len(motion) >= _ENOUGH_FRAMES:
        return motion
    speed = np.linalg.norm(np.diff(motion.root[:, :2], axis=0), axis=1) * motion.fps
    pose = features.encode(motion)[
        :, features.HEIGHT : features.POSITIONS + 3 * len(features.PLACED)
    ]
    states = np.hstack([pose[:-1], pose[1:], 0.2 * speed[:, None]])
    difference = np.sqrt(np.mean((states[:, None] - states) ** 2, axis=-1))
    frames = np.arange(len(states))
    usable = (frames - frames[:, None] >= _SHORTEST_CYCLE) & (speed > _RUNNING_SPEED)
    difference[~usable] = np.inf
    start, stop = map(int, np.unravel_index(difference.argmin(), difference.shape))
    if difference[start, stop] > _SAME_POSE:
        return motion

    turn = float(motion.headings[stop] - motion.headings[start])
    shift = (motion.root[stop] - motion.moved(turn=turn).root[start]) * [1, 1, 0]
    result, rest = motion, motion[start:]
    while len(result) < _ENOUGH_FRAMES:
        kept, rest = result[: len(result) - len(motion) + stop], rest.moved(shift, turn)
        result = concatenate([kept, join(kept, rest)])
    return pin(result)
