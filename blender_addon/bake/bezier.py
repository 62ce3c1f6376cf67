"""Fit sparse Bezier keys to values on every frame, and put them on a curve.

Keys lie on the values, and each has one slope, with handles a third of the way to its neighbours.
Between two keys Blender then plays a cubic Hermite segment.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve

from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ..blender import keyframes
from ..blender.keyframes import SAME_FRAME, coincide

# From some rows' indices and their fitted values, to how far off they are. Up to 1 is allowed.
Excess = Callable[[IntArray, FloatArray], FloatArray]

_SWEEPS, _STEADYING, _THINNINGS = 8, 1e-4, 3
# A row is not judged again unless it has changed by this share of what is allowed.
_UNCHANGED = 0.003


@dataclass(frozen=True, eq=False)
class Fitted:
    """Keys on the same times for several curves. The arrays have a column for each.

    Attributes:
        played: What they play at each of the times that they were fitted to.
    """

    times: FloatArray
    values: FloatArray
    slopes: FloatArray
    played: FloatArray

    def keys(self, column: int, generated: bool) -> keyframes.Keys:
        points = np.stack([self.times, self.values[:, column]], axis=1)
        keys, steps = keyframes.linear(points, generated), np.diff(self.times) / 3
        keys["interpolation"][:] = keyframes.BEZIER
        along = np.stack([np.ones(len(points)), self.slopes[:, column]], axis=1)
        steps = np.pad(steps, 1, "edge") if len(steps) else np.ones(2)
        keys["handle_left"][:] = points - steps[:-1, None] * along
        keys["handle_right"][:] = points + steps[1:, None] * along
        for side in keyframes.HANDLE_TYPES:
            keys[side][:] = keyframes.ALIGNED
        return keys


def fit(
    times: FloatArray,
    values: FloatArray,
    scales: FloatArray,
    needed: BoolArray,
    excess: Excess | None = None,
    free: BoolArray | None = None,
) -> Fitted:
    """Add keys where the error is worst until it is allowed, then take out those that can go.

    Args:
        values: Shape (times, curves).
        scales: Roughly how much excess an error of 1 in each curve makes. Without ``excess``,
            they are the measure.
        needed: The times that get a key in any case.
        free: Which values the keys will play. The others stay exact.
    """
    count, every = len(times), np.arange(len(times))
    needed = needed | (every == 0) | (every == count - 1)
    counted = np.ones_like(values) if free is None else free.astype(float)
    seen, errors = values.copy(), np.zeros(count)

    def judged(keyed: BoolArray, is_rough: bool = False) -> FloatArray:
        misses = counted * (_curves(times, values, counted, keyed)[0] - values)
        if excess is None or is_rough:
            return np.asarray(np.linalg.norm(misses * scales, axis=1))
        rows = np.flatnonzero((np.abs(values + misses - seen) * scales).max(axis=1) > _UNCHANGED)
        if len(rows):
            seen[rows] = values[rows] + misses[rows]
            errors[rows] = excess(rows, seen[rows])
        return errors * ~keyed

    def refined(keyed: BoolArray, most: float = 1.0, is_rough: bool = False) -> BoolArray:
        while (off := judged(keyed, is_rough)).max() > most:
            frames = np.flatnonzero(keyed)
            is_off = np.maximum.reduceat(off, frames)[:-1] > most
            # The middle of the error, unlike its peak, seldom lies right beside a key.
            weights = off**4 + 1e-12 * ~keyed
            sums = [
                np.add.reduceat(each, frames)[:-1][is_off] for each in (weights * every, weights)
            ]
            keyed = keyed | np.isin(every, np.rint(sums[0] / sums[1]))
        return keyed

    def thinned(keyed: BoolArray, phase: int) -> BoolArray:
        """Try one key in the middle for each of some pairs of neighbours."""
        frames = np.flatnonzero(keyed)
        at = np.arange(1 + phase, len(frames) - 1, 3)
        at = at[~needed[frames[at]]]
        is_pair = ~needed[frames[at + 1]]
        ends = at + 1 + is_pair
        middles = (frames[at - 1] + frames[at] + frames[at + 1] + frames[ends] + 2) // 4
        trial = keyed.copy()
        trial[frames[at]] = trial[frames[at + 1][is_pair]] = False
        trial[middles[is_pair]] = True
        faults = np.cumsum(judged(trial) > 1)
        for start, stop in zip(frames[at - 1], frames[ends], strict=True):
            if faults[stop] > faults[start]:
                trial[start:stop] = keyed[start:stop]
        return trial

    keyed = refined(refined(needed, 6.0, is_rough=True))
    for phase in range(_THINNINGS):
        keyed = thinned(keyed, phase % 3)
    keyed = refined(keyed)
    played, slopes = _curves(times, values, counted, keyed)
    return Fitted(times[keyed], values[keyed], slopes, values + counted * (played - values))


def _curves(
    times: FloatArray, values: FloatArray, counted: FloatArray, keyed: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """What keys on these times play, and their slopes, which are fitted by least squares."""
    frames = np.flatnonzero(keyed)
    segment = np.minimum(np.cumsum(keyed) - 1, len(frames) - 2)
    spans, rises = np.diff(times[frames])[:, None], np.diff(values[frames], axis=0)
    u = (times - times[frames][segment])[:, None] / spans[segment]
    eased = values[frames][segment] + u * u * (3 - 2 * u) * rises[segment]
    leaving, arriving = spans[segment] * u * (1 - u) ** 2, spans[segment] * u * u * (u - 1)

    def summed(terms: FloatArray) -> FloatArray:
        return np.add.reduceat(counted * terms, frames[:-1])

    def on_keys(starts: FloatArray, ends: FloatArray) -> FloatArray:
        total = np.zeros((len(frames), values.shape[1]))
        total[:-1] = starts
        total[1:] += ends
        return total

    # A key with no frames beside it takes the slope between its neighbours.
    steady = np.full_like(rises, _STEADYING)
    pull, rest, links = steady * rises / spans, values - eased, summed(leaving * arriving)
    own = on_keys(summed(leaving**2) + steady, summed(arriving**2) + steady)
    wanted = on_keys(summed(leaving * rest) + pull, summed(arriving * rest) + pull)
    # A hold stays flat.
    is_held = np.maximum.reduceat(np.abs(np.diff(values, axis=0)), frames[:-1]) < 1e-6
    own[on_keys(is_held * 1.0, is_held * 1.0) > 0] = np.inf
    slopes = np.zeros_like(own)
    # Gauss-Seidel on the tridiagonal system, over the even keys and then the odd ones.
    for sweep in range(2 * _SWEEPS):
        solved = (wanted - on_keys(links * slopes[1:], links * slopes[:-1])) / own
        slopes[sweep % 2 :: 2] = solved[sweep % 2 :: 2]
    return eased + leaving * slopes[segment] + arriving * slopes[segment + 1], slopes


def within(times: FloatArray, stretches: FloatArray, margin: float = SAME_FRAME) -> BoolArray:
    """Which times lie in any of the rising (start, stop) rows, with this much to spare."""
    begun = np.searchsorted(stretches[:, 0], times - margin)
    return np.asarray(begun > np.searchsorted(stretches[:, 1], times + margin))


def put(curve: FCurve, new: keyframes.Keys, stretches: FloatArray) -> None:
    """Play the new keys on these stretches, whose ends are among them. The rest plays as ever.

    A key that the curve has at a stretch's end stays, and only its inner handle changes.
    """
    old = keyframes.read(curve)
    old = keyframes.picked(old, ~within(old["co"][:, 0], stretches))
    at, times = old["co"][:, 0], new["co"][:, 0]
    twins = np.minimum(np.searchsorted(times, at - SAME_FRAME), len(times) - 1)
    starts, stops = (coincide(at, ends) for ends in stretches.T)
    for name, which in (
        ("handle_right", starts),
        ("interpolation", starts),
        ("handle_left", stops),
    ):
        old[name][which] = new[name][twins[which]]
    for side in keyframes.HANDLE_TYPES:
        old[side][starts | stops] = keyframes.FREE
        old[side][starts & stops] = keyframes.ALIGNED
    added = within(times, stretches, -SAME_FRAME) & ~coincide(times, at)
    keyframes.write(curve, keyframes.merged(old, keyframes.picked(new, added)))
