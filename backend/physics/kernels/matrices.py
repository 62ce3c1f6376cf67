"""Operations on small dense matrices, for which a library call would cost more than the work."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import inner

_Matrix = NDArray[Any]


@inner
def invert_factor(matrix: _Matrix, inverse: _Matrix) -> bool:
    """Find the lower triangle with ``inverse @ matrix @ inverse.T == 1``, spoiling the matrix.

    False if that is not positive definite.
    """
    size = len(matrix)
    # Whole rows are eliminated, since loops of one length run faster than shorter ones of many.
    # A column that is finished with then holds that of the inverse.
    for pivot in range(size):
        if not matrix[pivot, pivot] > 0:
            return False
        share = inverse.dtype.type(1) / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for column in range(size):
            inverse[pivot, column] = matrix[pivot, column]
        for below in range(pivot + 1, size):
            factor = share * matrix[below, pivot]
            matrix[below, pivot] = 0
            for column in range(size):
                matrix[np.uint64(below), column] -= factor * inverse[np.uint64(pivot), column]
        root = math.sqrt(share)
        for column in range(size):
            inverse[pivot, column] = inverse[pivot, column] * root if column <= pivot else 0
    return True


@inner
def add_row(target: _Matrix, to: int, at: int, source: _Matrix, index: int, factor: float) -> None:
    """Add a multiple of a whole row of ``source`` to a row of ``target``, from column ``at``."""
    factor = target.dtype.type(factor)
    for column in range(source.shape[1]):
        # An unsigned index needs no test for wrapping round, which would bar vector instructions.
        target[to, np.uint64(at + column)] += factor * source[index, column]


@inner
def fill(matrix: _Matrix, value: float) -> None:
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            matrix[row, column] = value
