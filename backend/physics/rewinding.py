"""Physics ``auto``: where a body loses its plan, go back a little and try again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    """Bodies go by their places among the trackers."""

    before: Snapshot
    made: _T
    done: list[Trajectory]
    fell: set[int]

    @property
    def start(self) -> int:
        return self.done[0].start


class _Review(NamedTuple):
    """Of two tries at the same frames, the lesser is the better.

    Attributes:
        fell: Or ends the take on its way down.
        faults: How many of the verdict's problems keep it from being physical, assist aside.
        lost: The greatest distance from the plan, if that was lost. Otherwise 0.
        strayed: Likewise, if it was enough for a warning and there are props to blunder into.
        since: The world's frame on which the first trouble began.
        troubled: The bodies that had any.
    """

    fell: bool
    assisted: bool
    faults: int
    lost: float
    strayed: float
    since: int
    troubled: tuple[int, ...] = ()

    @property
    def is_sound(self) -> bool:
        return self.is_passable and not self.strayed

    @property
    def is_passable(self) -> bool:
        return not (self.faults or self.lost)


class Rewinder(Generic[_T]):
    """Gives the turns of a world's trackers. Each replaces any given from its own start on.

    All the bodies go back together, and only those that were in trouble try another way.

    Args:
        turn: Performs the next frames under each tracker's `Remedy`, or gives None after the last.
        state: All that a turn changes, beside the trackers.
        floor_allowed: For each body, gives it as `judge` takes it, for every frame of the take.
        lasting: As for a `Snapshot`.
        plans: Whether turns make their plans, so that another sample would differ.
        live: A turn is final once it is given, and there is time for one more try at most.
    """

    def __init__(
        self,
        trackers: Sequence[Tracker],
        turn: Callable[[], _T | None],
        state: object,
        floor_allowed: Sequence[Callable[[], BoolArray]],
        lasting: Iterable[object] = (),
        plans: bool = True,
        live: bool = False,
    ) -> None:
        self._trackers, self._turn, self._floor_allowed = trackers, turn, floor_allowed
        self._state, self._lasting, self._live = (*trackers, state), lasting, live
        self._tries = [t for t in (_LIVE_TRIES if live else _TRIES) if plans or not t[1].sample]
        self._world, lost = trackers[0].world, _LOST_LIVE if live else _LOST
        self._lost = [lost * smpl.size(each.latest.plan.skeleton) for each in trackers]
        # Those that may still be made again, and those of them that have been given.
        self._turns: list[_Turn[_T]] = []
        self._given: list[_Turn[_T]] = []
        # The bodies for whose sake they may be.
        self._watched = set(range(len(trackers)))
        self._spent = self._samples = 0

    def __iter__(self) -> Iterator[_T]:
        cast, judged, down = dict(enumerate(self._trackers)), 0, set[int]()
        while last := self._take({}):
            # What a push or a fall has done must not be undone by going back before it.
            settled = {at for at in cast if cast[at].is_reacting} | (down & last.fell)
            self._watched -= settled
            lost = last.fell
            if self._live:
                strayed = {at for at in cast if last.done[at].errors.max() > self._lost[at]}
                # The one remedy of those that are assisted is in use already.
                lost = {at for at in lost | strayed if not cast[at].remedy.assist}
            if self._watched and (lost & self._watched or len(self._turns) >= _JUDGED):
                yield from self._mend()
                judged = self._world.frame
            yield from self._give()
            down = self._turns[-1].fell
            self._watched -= down
            if self._live or not self._watched:
                self._turns, self._watched = [], set(cast)
            elif len(self._turns) >= _JUDGED:
                self._turns, self._watched = self._turns[-_KEPT:], set(cast) - settled - down
        if self._turns and judged < self._world.frame:
            yield from self._mend()
            yield from self._give()

    def _mend(self) -> Iterator[_T]:
        """Go on from the first try at these turns that is sound, or else from the best."""
        first, goal = self._turns, self._world.frame
        best, review, ended = first, self._review(), self._snapshot()
        began, troubled = sum(each.start <= review.since for each in first[1:]), review.troubled
        for back, remedy in self._tries:
            since, allowed = max(began - back, 0), _FIRST_ALLOWANCE + _ALLOWANCE * goal
            start = first[since].start
            if review.is_sound or (remedy.assist and not (review.fell or self._live)):
                break
            if not remedy.assist and (review.assisted or self._spent + goal - start > allowed):
                continue
            # Straying is worth only the short tries, and leaves enough for worse trouble.
            if review.is_passable and (back > 1 or self._spent + goal - start > allowed / 2):
                continue
            first[since].before.restore()
            self._turns, self._samples = first[:since], self._samples + 1
            own = replace(remedy, sample=remedy.sample and self._samples)
            yield from self._try(own, troubled, goal)
            self._spent += self._world.frame - start
            fell = self._turns[-1].fell & self._watched
            if not fell and ((tried := self._review()) < review or self._live):
                best, review, ended = self._turns, tried, self._snapshot()
        self._turns = best
        ended.restore()

    def _try(self, remedy: Remedy, bodies: Sequence[int], goal: int) -> Iterator[_T]:
        """Its turns are given as they come, since a long silence is taken for a hang."""
        while self._world.frame < goal and (last := self._take(dict.fromkeys(bodies, remedy))):
            if last.fell & self._watched or self._live:
                return
            yield from self._give()
            remedy = replace(remedy, gentle=False)

    def _take(self, remedies: dict[int, Remedy]) -> _Turn[_T] | None:
        before = self._snapshot()
        for at, tracker in enumerate(self._trackers):
            tracker.remedy = remedies.get(at) or Remedy(assist=tracker.is_assisted)
        if (made := self._turn()) is None:
            return None
        done = [tracker.latest for tracker in self._trackers]
        fell = {at for at, own in enumerate(done) if self._has_fallen(at, own)}
        self._turns = [*self._turns, _Turn(before, made, done, fell)]
        return self._turns[-1]

    def _has_fallen(self, body: int, done: Trajectory) -> bool:
        recent = join([*(each.done[body] for each in self._turns[-1:]), done])
        allowed = bool(done.grounded.any()) and self._allowed(body, recent)
        return bool((recent.fallen(allowed) | recent.unstable)[-len(done.motion) :].any())

    def _give(self) -> Iterator[_T]:
        new, self._given = [each for each in self._turns if each not in self._given], self._turns
        return (each.made for each in new)

    def _review(self) -> _Review:
        reviews = {body: self._review_of(body) for body in sorted(self._watched)}
        troubled = tuple(body for body, each in reviews.items() if not each.is_sound)
        fell, assisted, faults, lost, strayed, _, _ = zip(*reviews.values(), strict=True)
        since = min(reviews[body].since for body in troubled or reviews)
        return _Review(
            any(fell), any(assisted), sum(faults), max(lost), max(strayed), since, troubled
        )

    def _review_of(self, body: int) -> _Review:
        done = join([each.done[body] for each in self._turns])
        verdict = judge([done], self._allowed(body, done), self._trackers[body].props)
        ignored = ["assist", "strayed"]
        if self._world.frame < len(self._floor_allowed[body]()):
            ignored.append("toppling")
        faults = [each for each in verdict.warnings if each.kind not in ignored]
        lost = done.errors > self._lost[body]
        # A fall or an overload follows from the straying before it.
        starts = [round(each.start * FPS) - 1 for each in faults] + np.flatnonzero(lost).tolist()
        held = done.errors < _HELD * smpl.size(done.plan.skeleton)
        astray = ~held & bool(self._trackers[body].props and not self._live)
        first = min(starts, default=int(astray.argmax()))
        since = done.start + int(np.flatnonzero(held[: first + 1]).max(initial=0))
        worst, strayed = (float(done.errors[each].max(initial=0)) for each in (lost, astray))
        fell = verdict.fell or any(each.kind == "toppling" for each in faults)
        return _Review(fell, verdict.assist_peak > 0, len(faults), worst, strayed, since)

    def _allowed(self, body: int, done: Trajectory) -> BoolArray:
        return self._floor_allowed[body]()[done.start : done.start + len(done.motion)]

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._state, self._lasting)


def supersede(turns: dict[int, _T], start: int, turn: _T) -> None:
    """Add a turn to those before it, which go by their starts, in place of all from there on."""
    while turns and next(reversed(turns)) >= start:
        turns.popitem()
    turns[start] = turn
