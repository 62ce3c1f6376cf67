"""Smooth corrections over time, one coordinate at a time."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ...rigs.arrays import BoolArray, FloatArray, IntArray, smoothstep

ROOT, LEFT_FOOT, RIGHT_FOOT = range(3)
# Weights of the least-squares terms, for steps of 1/30 s. A foot's distance from its place under
# the body has weight 1.
_GOAL = 300.0
_ROOT_SPEED, _ROOT_ACCELERATION = 3.0, 30.0
_FOOT_SPEED, _FOOT_ACCELERATION = 1.5, 4.0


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
    index = np.arange(3 * frames).reshape(frames, 3)
    feet, root = index[:, 1:], index[:, :1].repeat(2, axis=1)
    speed = np.array([_ROOT_SPEED, _FOOT_SPEED, _FOOT_SPEED])
    bend = np.array([_ROOT_ACCELERATION, _FOOT_ACCELERATION, _FOOT_ACCELERATION])
    hold = grip * planted
    # Each term is a list of (unknowns, coefficients), and the value that their sum should have.
    terms: list[tuple[list[tuple[IntArray, FloatArray | float]], FloatArray | float]] = [
        ([(feet, 1.0), (root, -1.0)], 0.0),
        ([(index[1:], speed), (index[:-1], -speed)], 0.0),
        ([(index[2:], bend), (index[1:-1], -2 * bend), (index[:-2], bend)], 0.0),
        ([(feet[1:], hold), (feet[:-1], -hold)], -hold * slip),
        ([(index[:1, ROOT], 1.0)], 0.0),
        ([(index[:, ROOT], anchor)], 0.0),
    ]
    for part, frame, offset in goals:
        before = min(int(frame), frames - 2)
        late = frame - before
        pair = index[before : before + 2, part : part + 1]
        terms.append(([(pair[0], _GOAL * (1 - late)), (pair[1], _GOAL * late)], _GOAL * offset))

    rows, columns, entries, values = [], [], [], []
    count = 0
    for parts, value in terms:
        shape, size = parts[0][0].shape, parts[0][0].size
        for unknowns, coefficients in parts:
            rows.append(np.arange(count, count + size))
            columns.append(unknowns.ravel())
            entries.append(np.broadcast_to(coefficients, shape).ravel())
        values.append(np.broadcast_to(value, shape).ravel())
        count += size
    places = (np.concatenate(rows), np.concatenate(columns))
    system = sparse.csc_array((np.concatenate(entries), places))[:, 3 * fixed :]
    offsets = np.zeros((frames, 3))
    offsets[fixed:] = spsolve(system.T @ system, system.T @ np.concatenate(values)).reshape(-1, 3)
    return offsets


def bumps(
    at: Sequence[float], values: FloatArray, frames: int, fixed: int, width: float
) -> FloatArray:
    """A curve, shape (frames, 3), through ``values`` that fades out ``width`` frames from them."""
    if not len(at):
        return np.zeros((frames, 3))
    peaks = np.asarray(at, dtype=float)

    def shapes(times: FloatArray) -> FloatArray:
        distance = times[:, None] - peaks
        rise = np.clip(peaks - fixed + 1, 1e-6, width) if fixed else width
        return smoothstep(1 - np.abs(distance) / np.where(distance < 0, rise, width))

    heights = np.linalg.lstsq(shapes(peaks), values, rcond=1e-3)[0]
    return shapes(np.arange(frames, dtype=float)) @ heights
