"""As much of torch as the worker uses, since the real one for Python 3.8 is a 2 GB install."""

import numpy as np


class Tensor:
    def __init__(self, array):
        self._array = array

    def numpy(self):
        return self._array


def from_numpy(array):
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    return Tensor(array)
