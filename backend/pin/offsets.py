"""Smooth corrections over time, one coordinate at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solveh_banded

from ...rigs.arrays import BoolArray, FloatArray

ROOT, LEFT_FOOT, RIGHT_FOOT = range(3)
# Weights of the least-squares terms, for steps of 1/30 s. A foot's distance from its place under
# the body has weight 1.
_GOAL = 300.0
_SPEEDS, _ACCELERATIONS = (3.0, 1.5, 1.5), (30.0, 4.0, 4.0)
# With a frame's three unknowns side by side, no term joins two that are further apart than this.
_BANDS = 6


def stride_offsets(
    slip: FloatArray,
    planted: BoolArray,
    goals: Sequence[tuple[int, float, float]],
    fixed: int,
    grip: float,
    anchor: float = 0.0,
) -> FloatArray:
    """Offsets for the root and both feet, shape (frames, 3), that stop slip and meet goals.

    A planted foot cannot take up an offset, so it gathers in the swing: strides grow, shrink or
    veer, and the feet stay where they land.

    Args:
        slip: How far each foot moves from each frame to the next, shape (frames - 1, feet).
        planted: The steps on which a foot should not move, of the same shape.
        goals: ``(part, frame, offset)``, the part being ROOT, LEFT_FOOT or RIGHT_FOOT.
        fixed: How many frames at the start must not change.
        grip: The weight of slip.
        anchor: The weight that holds the root to its path. At 0 it follows the feet freely.
    """
    frames = len(slip) + 1
    # The normal equations. `bands[d]` couples each unknown with the one `d` places after it.
    bands, pulls = np.zeros((_BANDS + 1, frames, 3)), np.zeros((frames, 3))

    def add(first: int, parts: slice, stencil: Sequence[float], weights: FloatArray) -> None:
        """Weighted squares of a sum over neighbouring frames, one for each row of weights."""
        for at, own in enumerate(stencil):
            rows = slice(first + at, first + at + len(weights))
            for later, other in enumerate(stencil[at:]):
                bands[3 * later, rows, parts] += own * other * weights**2

    # Each foot keeps to its place under the root, and the root to its start and its path.
    bands[0] += (2 + anchor**2, 1, 1)
    bands[1:3, :, ROOT] -= 1
    bands[0, 0, ROOT] += 1
    every, feet, hold = slice(None), slice(LEFT_FOOT, None), grip * planted
    add(0, every, (-1, 1), np.broadcast_to(_SPEEDS, (frames - 1, 3)))
    add(0, every, (1, -2, 1), np.broadcast_to(_ACCELERATIONS, (frames - 2, 3)))
    add(0, feet, (-1, 1), hold)
    pulls[:-1, feet] += hold**2 * slip
    pulls[1:, feet] -= hold**2 * slip
    for part, frame, offset in goals:
        before = min(int(frame), frames - 2)
        shares = (1 - (frame - before), frame - before)
        add(before, slice(part, part + 1), shares, np.array([[_GOAL]]))
        pulls[before : before + 2, part] += _GOAL**2 * offset * np.array(shares)

    offsets, free = np.zeros((frames, 3)), bands[:, fixed:].reshape(len(bands), -1)
    solved = solveh_banded(free, pulls[fixed:].ravel(), lower=True, check_finite=False)
    offsets[fixed:] = solved.reshape(-1, 3)
    return offsets


def smoothed(values: FloatArray, weights: FloatArray, fixed: int) -> FloatArray:
    """The curve that is nearest to ``values`` by their weights, where its acceleration weighs 1.

    It is 0 on the first ``fixed`` frames.
    """
    bands, stencil = np.zeros((3, len(values))), (1, -2, 1)
    bands[0] = weights**2
    for at, own in enumerate(stencil):
        for later, other in enumerate(stencil[at:]):
            bands[later, at : at + len(values) - 2] += own * other
    pulls = (weights**2 * values)[fixed:]
    solved = solveh_banded(bands[: len(pulls), fixed:], pulls, lower=True, check_finite=False)
    return np.pad(solved, (fixed, 0))
