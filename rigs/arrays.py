"""Array types, and the few array operations that several modules need."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
IntArray = NDArray[np.int64]


def unit(vectors: FloatArray) -> FloatArray:
    """Scale vectors along the last axis to length 1. Zero vectors stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def capped(vectors: FloatArray, length: ArrayLike) -> FloatArray:
    """Shorten those vectors along the last axis that are longer than this."""
    return unit(vectors) * np.minimum(np.linalg.norm(vectors, axis=-1, keepdims=True), length)


def excess(vectors: FloatArray, length: ArrayLike) -> FloatArray:
    """What `capped` takes off them."""
    return unit(vectors) * np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True) - length, 0)


def arctan2(y: ArrayLike, x: ArrayLike) -> FloatArray:
    """As numpy's, for columns of a larger array.

    With AVX-512, numpy 1 rounds those otherwise when the result happens to lie just after them in
    memory. A simulation makes another take of that last bit.
    """
    return np.arctan2(np.array(y), np.array(x))


def smoothstep(x: ArrayLike) -> FloatArray:
    """Ease from 0 at ``x <= 0`` to 1 at ``x >= 1``."""
    share: FloatArray = np.clip(x, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def interpolate(at: ArrayLike, knots: ArrayLike, rows: FloatArray) -> FloatArray:
    """Rows that run straight from each of the rising knots to the next, and hold outside."""
    at, knots = np.asarray(at, dtype=float), np.asarray(knots, dtype=float)
    return np.stack([np.interp(at, knots, column) for column in rows.T], axis=-1)


def runs(mask: BoolArray) -> list[tuple[int, int]]:
    """The ``(start, stop)`` slice of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
