"""Going back to try again, where a body falls, stumbles, hits something or misses a key."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from math import inf, isinf
from typing import Protocol

from ..engine.interface import Piece
from ..physics.snapshot import Snapshot

# In frames: how far before its trouble a try starts, how long after it the try must last, and the
# time between two snapshots.
_RUN_UP, _SETTLING, _EVERY = 80, 60, 16
# Each try's share of the pace that is asked for. Whether a leap suits the stride depends on that.
_PACES = (0.9, 1.1, 0.82, 1.2, 0.95, 1.05, 0.86, 1.15, 1.0, 0.78, 1.3, 1.5)
# An accident in the open is met by going slower, and a missed key by going a little otherwise.
_CAREFUL, _AIMING = (1.0, 0.85, 0.7, 0.5), (1.0, 1.15, 0.88, 1.3)


class Actor(Protocol):
    """Attributes:
    trouble: Of the last turn: the metres by which it missed a key, or infinity for an accident.
    """

    trouble: float

    @property
    def passing(self) -> frozenset[str]:
        """The obstacles near it that it is to go over or under."""

    def vary(self, sample: int, pace: float) -> None:
        """Go on with other noise, at a share of the pace. A sample of 0 keeps the noise."""

    def refuse(self, names: frozenset[str]) -> None:
        """Go round these obstacles from now on, or stop."""


# For each actor that has been in trouble: its sample and its pace.
_Ways = dict[Actor, tuple[int, float]]
_Turn = Callable[[], list[Piece] | None]


def retried(
    turn: _Turn,
    now: Callable[[], int],
    cast: Sequence[Actor],
    state: object,
    lasting: Iterable[object],
) -> Iterator[list[Piece]]:
    """Give a take's turns. Each replaces any given from its own start on.

    Args:
        now: Gives the number of frames that have been made.
        state: All that a turn changes.
    """
    kept: list[tuple[int, Snapshot]] = []
    while True:
        if not kept or now() >= kept[-1][0] + _EVERY:
            kept.append((now(), Snapshot([state], lasting)))
        if not (pieces := turn()):
            return
        while len(kept) > 1 and kept[1][0] <= now() - _RUN_UP:
            del kept[0]
        if any(each.trouble for each in cast):
            yield from _Tries(turn, now, cast, kept[0][1]).mend(pieces)
            # What has been mended is not to be undone.
            kept = []
        else:
            yield pieces


class _Tries:
    """Those at one trouble, which has just come up. Each costs the sum of its actors' troubles."""

    def __init__(
        self, turn: _Turn, now: Callable[[], int], cast: Sequence[Actor], start: Snapshot
    ) -> None:
        self._turn, self._now, self._cast, self._start = turn, now, cast, start
        self._until = now() + _SETTLING
        # Those who have been in trouble, and the passages at which any had an accident.
        self._troubled, self._near = set[Actor](), dict[Actor, frozenset[str]]()

    def mend(self, pieces: list[Piece]) -> Iterator[list[Piece]]:
        """Go on from the first try that costs nothing, or else from the cheapest."""
        least, best, tries = (yield from self._try(pieces, inf)), _Ways(), 0
        while least and tries < len(paces := self._paces(least)):
            ways = dict.fromkeys(self._troubled, (tries + 1, paces[tries]))
            cost, tries = (yield from self._try(self._begin(ways), least)), tries + 1
            if cost < least:
                least, best = cost, ways
        if isinf(least) and self._near:
            self._start.restore()
            for each, names in self._near.items():
                each.refuse(names)
            return
        if least:
            yield from self._try(self._begin(best), None)
        for each in self._troubled:
            each.vary(0, 1.0)

    def _paces(self, least: float) -> tuple[float, ...]:
        return _AIMING if not isinf(least) else _PACES if self._near else _CAREFUL

    def _begin(self, ways: _Ways) -> list[Piece] | None:
        self._start.restore()
        for each, how in ways.items():
            each.vary(*how)
        return self._turn()

    def _try(
        self, pieces: list[Piece] | None, bound: float | None
    ) -> Generator[list[Piece], None, float]:
        """Go on until the trouble is past, there is an accident, or the cost is at the bound."""
        cost, near = 0.0, self._near
        while pieces:
            troubled = [each for each in self._cast if each.trouble]
            self._troubled.update(troubled)
            for each in (each for each in troubled if each.passing):
                near[each] = each.passing.union(near.get(each, ()))
            cost += sum(each.trouble for each in troubled)
            if bound is not None and cost >= bound:
                break
            yield pieces
            is_near = any(each.passing & names for each, names in near.items())
            if isinf(cost) or (self._now() >= self._until and not is_near):
                break
            pieces = self._turn()
        return cost
