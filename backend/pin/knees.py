"""Keeping the knees' curves while the feet are moved.

A leg that is nearly straight bends by 12 degrees to be 5 mm shorter. So planting a foot by IK alone
makes a knee pop, or leaves it bent where it should straighten.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...rigs.arrays import FloatArray
from ...rigs.ik import bend_for, rise_of
from .offsets import smoothed

# The weights of the pelvis's own height and of its acceleration, beside a straight leg's 1.
_OWN_HEIGHT, _SMOOTH_HEIGHT = 0.25, 2.2
# In radians: the bend at which a knee has half a straight one's say.
_NEARLY_STRAIGHT = 0.45
# As shares of the leg's length.
_MOST_RISE, _FOOT_SLACK = 0.03, (-0.002, 0.009)
# A foot's error of 1% of the leg costs as much as this many radians a frame squared at its knee.
_KNEE_JERK = 0.06


def pelvis_rise(legs: FloatArray, planned: FloatArray, down: FloatArray, fixed: int) -> FloatArray:
    """How far to raise the pelvis so that the straighter knees bend as they were planned to.

    All lengths are shares of a straight leg's.

    Args:
        legs: From each ankle's new place to its hip, shape (frames, feet, 3).
        planned: The length that each leg had, shape (frames, feet).
        down: From 1 for a foot on the floor to 0 for one in the air.
    """
    wanted = np.clip(rise_of(legs, planned) - legs[..., 2], -_MOST_RISE, _MOST_RISE)
    straight = np.minimum(_bend(planned), _bend(np.linalg.norm(legs, axis=-1)))
    upright = np.clip(2 * legs[..., 2] - 0.6, 0, 1)
    say = (down * upright / (1 + (straight / _NEARLY_STRAIGHT) ** 2)) ** 2
    total = say.sum(axis=1) + _OWN_HEIGHT**2
    return smoothed((say * wanted).sum(axis=1) / total, np.sqrt(total) / _SMOOTH_HEIGHT, fixed)


def pelvis_drop(needed: FloatArray) -> FloatArray:
    """How far to lower the pelvis smoothly, from what each frame needs for its legs to reach."""
    return gaussian_filter1d(maximum_filter1d(needed, 5), 1.5, mode="nearest")


def foot_rise(legs: FloatArray, planned: FloatArray, fixed: int) -> FloatArray:
    """How far to raise each ankle so that its knee departs from the plan's smoothly."""
    bend, before = _bend(np.linalg.norm(legs, axis=-1)), _bend(planned)
    lever = np.sin(np.maximum(bend, before) / 2) / 2 + 0.01
    weights = lever * _KNEE_JERK / 0.01
    changes = [smoothed((bend - before)[:, side], weights[:, side], fixed) for side in (0, 1)]
    lengths = np.cos(np.maximum(before + np.stack(changes, axis=1), 0) / 2)
    return np.clip(legs[..., 2] - rise_of(legs, lengths), *_FOOT_SLACK) * (legs[..., 2] > 0.5)


def _bend(length: FloatArray) -> FloatArray:
    return bend_for(0.5, 0.5, length)
