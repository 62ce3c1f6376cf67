"""Values that are known on keys, eased over the frames between them."""

from collections.abc import Sequence

import numpy as np

from . import rotations as rot
from .arrays import FloatArray, smoothstep

_FADE_SECONDS = 0.5


class Easing:
    """Each method takes a row for each key, and gives a row for each of ``frames``.

    Before the first key and after the last, a value holds, or with ``fades`` dies away.

    Args:
        keys: Their frames, at least one, in rising order.
    """

    def __init__(self, keys: Sequence[int], frames: FloatArray, fps: float) -> None:
        place = np.interp(frames, keys, np.arange(len(keys)))
        self._before = place.astype(int)
        self._after = np.minimum(self._before + 1, len(keys) - 1)
        self._fraction = smoothstep(place - self._before)
        outside = np.maximum(keys[0] - frames, frames - keys[-1])
        self._fading = 1 - smoothstep(outside / (_FADE_SECONDS * fps))

    def values(self, rows: FloatArray, fades: bool = True) -> FloatArray:
        shape = (-1, *[1] * (rows.ndim - 1))
        start, end = rows[self._before], rows[self._after]
        eased = start + self._fraction.reshape(shape) * (end - start)
        return eased * self._fading.reshape(shape) if fades else eased

    def rotations(self, rows: FloatArray, fades: bool = True) -> FloatArray:
        shape, fading = (-1, *[1] * (rows.ndim - 2)), self._fading
        eased = rows[self._before]
        if (between := self._fraction > 0).any():
            steps = rot.to_rotvec(rot.inverse(rows[:-1]) @ rows[1:])[self._before[between]]
            eased[between] = eased[between] @ rot.from_rotvec(
                steps * self._fraction[between].reshape(shape)
            )
        if fades and (fading < 1).any():
            eased[fading == 0] = np.eye(3)
            out = (fading > 0) & (fading < 1)
            eased[out] = rot.from_rotvec(rot.to_rotvec(eased[out]) * fading[out].reshape(shape))
        return eased
