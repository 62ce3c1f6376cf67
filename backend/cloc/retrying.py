"""Going back to try again, where a body falls, stumbles, or hits what it was to get past."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from ..engine.interface import Piece
from ..physics.snapshot import Snapshot

# In frames: how far before its trouble a try starts, how long after it the try must last, and the
# time between two snapshots.
_RUN_UP, _SETTLING, _EVERY = 80, 60, 16
# Each try's share of the pace that is asked for. Whether a leap suits the stride depends on that.
_PACES = (0.9, 1.1, 0.82, 1.2, 0.95, 1.05, 0.86, 1.15, 1.0, 0.78, 1.3, 1.5)
# Trouble in the open is met by going slower. The last try is the first again, as it was asked for.
_CAREFUL = (1.0, 0.85, 0.7, 0.5, 1.0)


class Actor(Protocol):
    """Attributes:
    is_troubled: Whether it fell, stumbled or hit an obstacle in the last turn.
    """

    is_troubled: bool

    @property
    def passing(self) -> frozenset[str]:
        """The obstacles near it that it is to go over or under."""

    def vary(self, sample: int, pace: float) -> None:
        """Go on with other noise, at a share of the pace. A sample of 0 keeps the noise."""

    def refuse(self, names: frozenset[str]) -> None:
        """Go round these obstacles from now on, or stop."""


def retried(
    turn: Callable[[], list[Piece] | None],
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
    # Of the present trouble: the frame by which it is over, and its tries so far. For each actor
    # in it: how that one last tried, and what it was near.
    until, tries, varied, near = (
        0,
        0,
        dict[Actor, tuple[int, float]](),
        dict[Actor, frozenset[str]](),
    )
    while True:
        if not kept or now() >= kept[-1][0] + _EVERY:
            kept.append((now(), Snapshot([state], lasting)))
        if not (pieces := turn()):
            return
        troubled = [each for each in cast if each.is_troubled]
        if not tries:
            while len(kept) > 1 and kept[1][0] <= now() - _RUN_UP:
                del kept[0]
            until = now() + _SETTLING
        near |= {e: e.passing.union(near.get(e, ())) for e in troubled if e.passing}
        paces = _PACES if near else _CAREFUL
        if troubled and tries < len(paces):
            del kept[1:]
            kept[0][1].restore()
            tries += 1
            sample = tries if near or tries < len(paces) else 0
            varied |= dict.fromkeys(troubled, (sample, paces[tries - 1]))
            for each, how in varied.items():
                each.vary(*how)
            continue
        if troubled and near:
            kept[0][1].restore()
            for each, names in near.items():
                each.refuse(names)
        else:
            yield pieces
            is_past = now() >= until and not any(e.passing & names for e, names in near.items())
            if not (tries and (troubled or is_past)):
                continue
            for each in varied:
                each.vary(0, 1.0)
        # What has been mended is not to be undone.
        kept, tries, varied, near = [], 0, {}, {}
