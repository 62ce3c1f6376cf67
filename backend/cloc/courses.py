"""Courses that a walker could take: how a change of pace, a turn and a jump unfold."""

import numpy as np
from numpy.typing import ArrayLike

from ...rigs.arrays import FloatArray

# How long a change of velocity or heading takes to be mostly done, in seconds.
EASE = 0.4
# In radians a second.
TURN_RATE = 2.5
# The pelvis's rise in metres, by the frames from the top of a jump: the mean of the corpus's.
_LEAP = (0, 4, 8, 12, 16, 24), (0.26, 0.18, -0.04, -0.13, -0.07, 0)


def leap(from_top: ArrayLike) -> FloatArray:
    return np.asarray(np.interp(np.abs(from_top), *_LEAP))
