"""Spatial algebra on stacks of 6-vectors, rotation first (Featherstone's notation)."""

import numpy as np

from ...rigs.arrays import FloatArray

_SKEW = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2)
_CROSS = np.zeros((6, 6, 6))
_CROSS[:3, :3, :3] = _CROSS[:3, 3:, 3:] = _CROSS[3:, 3:, :3] = _SKEW
_FORCE_CROSS = -_CROSS.transpose(1, 2, 0)
_AT_POINT = np.pad(-_SKEW, ((0, 0), (0, 0), (0, 3)))
_INERTIA = np.zeros((10, 6, 6))
for _entry, (_row, _column) in enumerate([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]):
    _INERTIA[_entry, _row, _column] = _INERTIA[_entry, _column, _row] = 1
_INERTIA[6:9, :3, 3:], _INERTIA[6:9, 3:, :3], _INERTIA[9, 3:, 3:] = _SKEW, -_SKEW, np.eye(3)


def _combine(weights: FloatArray, basis: FloatArray) -> FloatArray:
    # One matrix product builds a whole stack faster than filling in its entries does.
    flat = weights.reshape(-1, len(basis)) @ basis.reshape(len(basis), -1)
    return flat.reshape(*weights.shape[:-1], *basis.shape[1:])


def skew(vectors: FloatArray) -> FloatArray:
    """The matrices that take ``x`` to ``vector x x``."""
    return _combine(vectors, _SKEW)


def cross(motions: FloatArray) -> FloatArray:
    """The matrices that take a motion ``m`` to ``motion x m``. On forces, use minus transposed."""
    return _combine(motions, _CROSS)


def crossed_by(forces: FloatArray) -> FloatArray:
    """The matrices that take a motion ``m`` to ``m x* force``."""
    return _combine(forces, _FORCE_CROSS)


def inertia(packed: FloatArray) -> FloatArray:
    """6 by 6 inertias from MuJoCo's ten numbers."""
    return _combine(packed, _INERTIA)


def at_point(points: FloatArray) -> FloatArray:
    """The 3 by 6 matrices that take a spatial velocity to the velocity of each point."""
    matrices = _combine(points, _AT_POINT)
    matrices[..., 0, 3] = matrices[..., 1, 4] = matrices[..., 2, 5] = 1
    return matrices


def apply(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def transposed(matrices: FloatArray) -> FloatArray:
    return matrices.swapaxes(-1, -2)
