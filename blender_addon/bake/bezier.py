"""Fit sparse Bezier keys to values on every frame, and put them on a curve.

Each key has one slope, with handles a third of the way to its neighbours.
Between two keys Blender then plays a cubic Hermite segment.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import FCurve
from numpy.typing import ArrayLike

from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ..blender import keyframes
from ..blender.keyframes import SAME_FRAME, coincide

# From some rows' indices and their fitted values, to how far off they are. Up to 1 is allowed.
Excess = Callable[[IntArray, FloatArray], FloatArray]

_SWEEPS, _STEADYING, _SAME = 5, 1e-4, 1e-6
# A row is not judged again unless it has changed by this share of what is allowed.
_UNCHANGED = 0.01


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

    def keys(self, column: int, generated: bool, kept: ArrayLike = ()) -> keyframes.Keys:
        """A hold has none but its ends and those on the ``kept`` times."""
        moves = np.abs(np.diff(self.values[:, column], prepend=np.inf, append=np.inf)) > _SAME
        used = moves[:-1] | moves[1:] | (self.slopes[:, column] != 0) | coincide(self.times, kept)
        used[1:-1] |= (self.slopes[:-2, column] != 0) | (self.slopes[2:, column] != 0)
        points = np.stack([self.times, self.values[:, column]], axis=1)[used]
        keys, steps = keyframes.linear(points, generated), np.diff(points[:, 0]) / 3
        # Between neighbouring frames, nothing has kept a curve from swinging wide.
        keys["interpolation"][np.r_[steps > 0.5, True]] = keyframes.BEZIER
        along = np.stack([np.ones(len(points)), self.slopes[used, column]], axis=1)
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
        needed: The times that get a key in any case, with their own values.
        free: Which values the keys will play. The others stay exact.
    """
    every = np.arange(len(times))
    exact = needed | (every == 0) | (every == every[-1])
    seen, errors = values.copy(), np.zeros(len(times))
    changes = _changes(values)

    def fitted(keyed: BoolArray) -> Fitted:
        made = _least_squares(times, values, changes, keyed, exact)
        return made if free is None else replace(made, played=np.where(free, made.played, values))

    def judged(keyed: BoolArray) -> FloatArray:
        played = fitted(keyed).played
        if excess is None:
            return np.asarray(np.linalg.norm((played - values) * scales, axis=1))
        rows = np.flatnonzero((np.abs(played - seen) * scales).max(axis=1) > _UNCHANGED)
        if len(rows):
            seen[rows] = played[rows]
            errors[rows] = excess(rows, seen[rows])
        return errors * ~exact

    def refined(keyed: BoolArray) -> BoolArray:
        while (off := judged(keyed)).max() > 1:
            frames, between = np.flatnonzero(keyed), off * ~keyed
            is_off = np.maximum.reduceat(between, frames)[:-1] > 1
            is_beside = np.convolve(is_off, (1, 1)) > 0
            exact[frames] |= (off[frames] > 1) & ~is_beside
            # The middle of the error, unlike its peak, seldom lies right beside a key.
            sums = [np.add.reduceat(between**4 * each, frames)[:-1][is_off] for each in (every, 1)]
            keyed = keyed | np.isin(every, np.rint(sums[0] / sums[1]))
        return keyed

    def thinned(keyed: BoolArray, phase: int, merges: bool) -> BoolArray:
        """Try without every third key, or with one in the middle for it and its neighbour."""
        frames = np.flatnonzero(keyed)
        at = np.arange(1 + phase, len(frames) - 1, 3)
        at = at[~exact[frames[at]]]
        is_pair = ~exact[frames[at + 1]] & merges
        ends = at + 1 + is_pair
        middles = (frames[at - 1] + frames[at] + frames[at + 1] + frames[ends] + 2) // 4
        trial = keyed.copy()
        trial[frames[at]] = trial[frames[at + 1][is_pair]] = False
        trial[middles[is_pair]] = True
        is_off = judged(trial) > 1
        for start, stop in zip(frames[at - 1].tolist(), frames[ends].tolist(), strict=True):
            if is_off[start : stop + 1].any():
                trial[start:stop] = keyed[start:stop]
        return trial

    keyed = refined(exact.copy())
    for merges, phase in ((True, 0), (True, 1), (True, 2), (False, 0)):
        keyed = thinned(keyed, phase, merges)
    return fitted(refined(keyed))


def fit_on(times: FloatArray, values: FloatArray, needed: BoolArray) -> Fitted:
    """With keys on the needed times and the ends alone, however far off that is."""
    keyed = np.r_[True, needed[1:-1], True]
    return _least_squares(times, values, _changes(values), keyed, keyed)


def _changes(values: FloatArray) -> IntArray:
    """Over how many of the frames so far each curve has changed."""
    return np.cumsum(np.abs(np.diff(values, axis=0, prepend=values[:1])) > _SAME, axis=0)


def _least_squares(
    times: FloatArray, values: FloatArray, changes: IntArray, keyed: BoolArray, exact: BoolArray
) -> Fitted:
    """The keys on these times that play nearest to the values. The exact ones lie on those."""
    frames = np.flatnonzero(keyed)
    segment = np.minimum(np.cumsum(keyed) - 1, len(frames) - 2)
    spans, own = np.diff(times[frames]), values[frames]
    u, span = (times - times[frames][segment]) / spans[segment], spans[segment]
    ease = u * u * (3 - 2 * u)
    # What the value and the slope of a segment's first key, and of its last, add on each frame.
    bases = np.stack([1 - ease, span * u * (1 - u) ** 2, ease, span * u * u * (u - 1)], axis=1)
    rest = values - own[segment] - ease[:, None] * np.diff(own, axis=0)[segment]
    grams = np.add.reduceat(bases[:, :, None] * bases[:, None], frames[:-1])
    pulls = np.add.reduceat(bases[:, :, None] * rest[:, None], frames[:-1])
    # A key with no frames beside it takes the slope between its neighbours.
    grams += _STEADYING * np.eye(4)
    pulls[:, 1::2] += _STEADYING * (np.diff(own, axis=0) / spans[:, None])[:, None]
    links = np.pad(grams[:, :2, 2:], ((1, 1), (0, 0), (0, 0)))
    blocks, wanted = np.zeros((len(frames), 2, 2)), np.zeros((len(frames), *pulls[0, :2].shape))
    blocks[:-1], wanted[:-1] = grams[:, :2, :2], pulls[:, :2]
    blocks[1:] += grams[:, 2:, 2:]
    wanted[1:] += pulls[:, 2:]
    blocks[exact[frames], 0, 0] = 1e30
    # A hold stays flat, and where it is.
    is_held = np.pad(np.diff(changes[frames], axis=0) == 0, ((1, 1), (0, 0)))
    is_loose, inverses = ~(is_held[:-1] | is_held[1:])[:, None], np.linalg.inv(blocks)
    onto_later, onto_earlier = inverses @ links[:-1].swapaxes(1, 2), inverses @ links[1:]
    alone, padded = inverses @ wanted, np.zeros((len(frames) + 2, *wanted.shape[1:]))
    solved = padded[1:-1]
    # Starting from the gentler of the slopes on either side saves sweeps, and ignores a step.
    sides = [np.clip(frames + way, 0, len(times) - 1) for way in (-1, 1)]
    back, on = ((values[at] - own) / (times[at] - times[frames] + 1e-9)[:, None] for at in sides)
    solved[:, 1] = np.where(np.abs(back) < np.abs(on), back, on)
    # Gauss-Seidel on the block tridiagonal system, over the even keys and then the odd ones.
    for sweep in range(2 * _SWEEPS):
        part = slice(sweep % 2, None, 2)
        pushes = onto_later[part] @ padded[:-2][part] + onto_earlier[part] @ padded[2:][part]
        solved[part] = (alone[part] - pushes) * is_loose[part]
    pairs = np.concatenate([solved[:-1], solved[1:]], axis=1)
    played = values - rest + (bases[:, None] @ pairs[segment])[:, 0]
    return Fitted(times[frames], own + solved[:, 0], solved[:, 1], played)


def within(times: FloatArray, stretches: FloatArray, margin: float = SAME_FRAME) -> BoolArray:
    """Which times lie in any of the rising (start, stop) rows, with this much to spare."""
    begun = np.searchsorted(stretches[:, 0], times - margin)
    return np.asarray(begun > np.searchsorted(stretches[:, 1], times + margin))


def put(curve: FCurve, new: keyframes.Keys, stretches: FloatArray) -> None:
    """Play the new keys on these stretches, whose ends are among them. The rest plays as ever.

    A key that the curve has at a stretch's end stays, and only its inner handle changes.
    """
    old = keyframes.read_some(curve, ~within(keyframes.points(curve)[:, 0], stretches))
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
