"""Physics ``auto``: where the body loses its plan, go back a little and try again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray
from .plant import FPS
from .snapshot import Snapshot
from .tracker import Remedy, Tracker
from .trajectory import Trajectory, join
from .verdict import judge

_T = TypeVar("_T")

# The joints' mean distance from the plan, in metres at the default size: of a body that holds its
# plan, and of one that has lost it. A live take cannot go back to where that began, so acts sooner.
_HELD, _LOST, _LOST_LIVE = 0.1, 0.25, 0.15
# Turns are judged together when there are so many, of which the last few stay within reach.
_JUDGED, _KEPT = 8, 2
# Tries without assist may go through so many frames again, and so many more for each of the take's.
_FIRST_ALLOWANCE, _ALLOWANCE = 240, 1.0
# Each starts so many turns before the one in which the trouble began.
_TRIES = (
    (1, Remedy(sample=1, gentle=True)),
    (_JUDGED, Remedy(sample=2, gentle=True)),
    (1, Remedy(thorough=True)),
    (_JUDGED, Remedy(sample=3)),
    (0, Remedy(assist=True)),
    (1, Remedy(thorough=True, assist=True)),
)
_LIVE_TRIES = ((0, Remedy(assist=True)),)


@dataclass(frozen=True, eq=False)
class _Turn(Generic[_T]):
    before: Snapshot
    made: _T
    done: Trajectory
    fell: bool


class _Review(NamedTuple):
    """Of two tries at the same frames, the lesser is the better.

    Attributes:
        fell: Or ends the take on its way down.
        faults: How many of the verdict's problems keep it from being physical, assist aside.
        lost: The greatest distance from the plan, if that was lost. Otherwise 0.
        since: The world's frame on which the first trouble began.
    """

    fell: bool
    assisted: bool
    faults: int
    lost: float
    since: int

    @property
    def is_sound(self) -> bool:
        return not (self.faults or self.lost)


class Rewinder(Generic[_T]):
    """Gives a tracker's turns. Each replaces any that were given from its trajectory's start on.

    Args:
        turn: Performs the next frames under the tracker's `Remedy`, or gives None after the last.
        state: All that a turn changes, beside the tracker.
        floor_allowed: Gives it as `judge` takes it, for every frame of the take.
        lasting: As for a `Snapshot`.
        plans: Whether turns make their plans, so that another sample would differ.
        live: A turn is final once it is given, and there is time for one more try at most.
    """

    def __init__(
        self,
        tracker: Tracker,
        turn: Callable[[], _T | None],
        state: object,
        floor_allowed: Callable[[], BoolArray],
        lasting: Iterable[object] = (),
        plans: bool = True,
        live: bool = False,
    ) -> None:
        self._tracker, self._turn, self._floor_allowed = tracker, turn, floor_allowed
        self._state, self._lasting, self._live = (tracker, state), lasting, live
        self._tries = [t for t in (_LIVE_TRIES if live else _TRIES) if plans or not t[1].sample]
        self._lost = (_LOST_LIVE if live else _LOST) * smpl.size(tracker.latest.plan.skeleton)
        # Those that may still be made again, and those of them that have been given.
        self._turns: list[_Turn[_T]] = []
        self._given: list[_Turn[_T]] = []
        self._spent = self._samples = 0

    def __iter__(self) -> Iterator[_T]:
        tracker, judged, is_down = self._tracker, 0, False
        while last := self._take(Remedy(assist=tracker.is_assisted)):
            # What a push or a fall has done must not be undone by going back before it.
            is_settled = tracker.is_reacting or (is_down and last.fell)
            lost = last.fell or (self._live and last.done.errors.max() > self._lost)
            if self._live and tracker.remedy.assist:
                # Its one remedy is in use already.
                lost = False
            if not is_settled and (lost or len(self._turns) >= _JUDGED):
                yield from self._mend()
                judged = tracker.world.frame
            yield from self._give()
            is_down = self._turns[-1].fell
            if is_settled or is_down or self._live:
                self._turns = []
            elif len(self._turns) >= _JUDGED:
                self._turns = self._turns[-_KEPT:]
        if self._turns and judged < tracker.world.frame:
            yield from self._mend()
            yield from self._give()

    def _mend(self) -> Iterator[_T]:
        """Go on from the first try at these turns that is sound, or else from the best."""
        first, goal = self._turns, self._tracker.world.frame
        best, review, ended = first, self._review(), self._snapshot()
        began = sum(each.done.start <= review.since for each in first[1:])
        for back, remedy in self._tries:
            since, allowed = max(began - back, 0), _FIRST_ALLOWANCE + _ALLOWANCE * goal
            start = first[since].done.start
            if review.is_sound or (remedy.assist and not (review.fell or self._live)):
                break
            if not remedy.assist and (review.assisted or self._spent + goal - start > allowed):
                continue
            first[since].before.restore()
            self._turns, self._samples = first[:since], self._samples + 1
            yield from self._try(replace(remedy, sample=remedy.sample and self._samples), goal)
            self._spent += self._tracker.world.frame - start
            if not self._turns[-1].fell and ((tried := self._review()) < review or self._live):
                best, review, ended = self._turns, tried, self._snapshot()
        self._turns = best
        ended.restore()

    def _try(self, remedy: Remedy, goal: int) -> Iterator[_T]:
        """Its turns are given as they come, since a long silence is taken for a hang."""
        while self._tracker.world.frame < goal and (last := self._take(remedy)):
            if last.fell or self._live:
                return
            yield from self._give()
            remedy = replace(remedy, gentle=False)

    def _take(self, remedy: Remedy) -> _Turn[_T] | None:
        before, self._tracker.remedy = self._snapshot(), remedy
        if (made := self._turn()) is None:
            return None
        done = self._tracker.latest
        recent = join([*(each.done for each in self._turns[-1:]), done])
        allowed = bool(done.grounded.any()) and self._allowed(recent)
        fell = bool((recent.fallen(allowed) | recent.unstable)[-len(done.motion) :].any())
        self._turns = [*self._turns, _Turn(before, made, done, fell)]
        return self._turns[-1]

    def _give(self) -> Iterator[_T]:
        new, self._given = [each for each in self._turns if each not in self._given], self._turns
        return (each.made for each in new)

    def _review(self) -> _Review:
        done = join([each.done for each in self._turns])
        verdict = judge([done], self._allowed(done), self._tracker.props)
        ignored = ["assist", "strayed"]
        if self._tracker.world.frame < len(self._floor_allowed()):
            ignored.append("toppling")
        faults = [each for each in verdict.warnings if each.kind not in ignored]
        lost = done.errors > self._lost
        # A fall or an overload follows from the straying before it.
        starts = [round(each.start * FPS) - 1 for each in faults] + np.flatnonzero(lost).tolist()
        held = done.errors[: min(starts, default=0) + 1] < _HELD * smpl.size(done.plan.skeleton)
        since = done.start + int(np.flatnonzero(held).max(initial=0))
        worst = float(done.errors[lost].max(initial=0))
        fell = verdict.fell or any(each.kind == "toppling" for each in faults)
        return _Review(fell, verdict.assist_peak > 0, len(faults), worst, since)

    def _allowed(self, done: Trajectory) -> BoolArray:
        return self._floor_allowed()[done.start : done.start + len(done.motion)]

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._state, self._lasting)


def supersede(turns: dict[int, _T], start: int, turn: _T) -> None:
    """Add a turn to those before it, which go by their starts, in place of all from there on."""
    while turns and next(reversed(turns)) >= start:
        turns.popitem()
    turns[start] = turn
