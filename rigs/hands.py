"""The hand track: the fingers' angles, beside a `Motion`, and the default character's hand.

A track has the shape (frames, hands, digits, 4), in radians: the left hand and then the right, and
for each of `DIGITS` its spread towards the little finger and the bends of its three joints. All are
zero in a flat hand. Hands are worked on as left ones: X runs along the hand from the wrist, Y
towards the little finger, and Z out of its back.
"""

import numpy as np

from . import rotations as rot
from .arrays import FloatArray

SIDES = ("left", "right")
DIGITS = ("thumb", "index", "middle", "ring", "pinky")
# What takes each hand's own axes to those of its wrist in the T-pose.
MIRRORS: FloatArray = np.array([np.eye(3), np.diag([-1.0, 1.0, 1.0])])

# In metres: where each digit starts, the lengths of its bones, and half its thickness.
BASES: FloatArray = np.array(
    [
        (0.026, -0.024, -0.008),
        (0.086, -0.030, 0.0),
        (0.087, -0.010, 0.0),
        (0.085, 0.010, 0.0),
        (0.080, 0.030, 0.0),
    ]
)
LENGTHS: FloatArray = np.array(
    [
        (0.038, 0.032, 0.026),
        (0.040, 0.024, 0.020),
        (0.043, 0.026, 0.021),
        (0.040, 0.025, 0.020),
        (0.032, 0.020, 0.018),
    ]
)
RADIUS = 0.009
# The thumb is turned about its own length, so that it bends across the palm.
ROLLS: FloatArray = np.radians([85.0, 0, 0, 0, 0])


def bone_axes(angles: FloatArray, rolls: FloatArray | float = ROLLS) -> FloatArray:
    """From angles of shape (..., 4) to each bone's axes, shape (..., 3, 3, 3). X runs along it."""
    first = rot.about("Y", angles[..., 1]) @ rot.about("Z", angles[..., 0]) @ rot.about("X", rolls)
    bends = np.cumsum(angles[..., 1:] * (0, 1, 1), axis=-1)
    return first[..., None, :, :] @ rot.about("Y", bends)


def chained(base: FloatArray, lengths: FloatArray, axes: FloatArray) -> FloatArray:
    """The joints and the tip of digits whose bones have these axes, shape (..., bones + 1, 3)."""
    ends = np.cumsum(lengths[..., None] * axes[..., 0], axis=-2)
    return base[..., None, :] + np.concatenate([np.zeros_like(ends[..., :1, :]), ends], axis=-2)


def joint_positions(angles: FloatArray) -> FloatArray:
    """The default hand's joints and tips, shape (..., digits, 4, 3)."""
    return chained(BASES, LENGTHS, bone_axes(angles))


def aiming(directions: FloatArray) -> FloatArray:
    """The spread and the first bend that point a digit along unit vectors, shape (..., 2)."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.arctan2(y, np.hypot(x, z)), np.arctan2(-z, x)], axis=-1)
