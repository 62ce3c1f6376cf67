"""Bodies that practise tracking: what they follow, and when they start again."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...physics.policy.network import TrackingError
from ...physics.policy.observation import columns
from .difficulty import Difficulty, draw_rows
from .references import SLOT_FRAMES, SLOTS, TURN_FRAMES, References
from .soft_crowd import SoftCrowd

if TYPE_CHECKING:
    from .planned_episodes import PlannedEpisode

# After so many frames, the crowd must be asked for its slopes.
FRAMES = 80
_TAKE_FRAMES = 192
# DiP plans for one body in so many. This share of the others' starts repeat its takes.
_ONE_IN, _REPEATED = 48, 0.25
# After a fall, a body may try again from so many frames before it.
_RETRIED, _RUN_UP = 0.4, 40
# A fall is blamed on so many frames before it.
_BLAMED = 45
# A body starts again after this many frames on average, or easy pieces would take most of the time.
_LIFE = 150
_SHORTEST = 12
_PUSH_ODDS, _PUSH_ENDS, _PUSH = 1 / 150, 1 / 4, 150.0
_TILT = columns("tilt")


class TrackerEnvironment:
    """Attributes:
    now: Each body beside its row of the reference.
    caps: Each body's cap on assist, in body weights.
    cap: The highest that a body is given when it starts.
    unassisted: The share of starts that get none.
    reference: The references' rows.
    rows: Each body's row.
    odds: Where bodies start, as `Difficulty` gives it.
    begin_episode: Begins a take of DiP's. While it is None, DiP plans for no body.
    """

    def __init__(self, references: References, count: int, seed: int | tuple[int, int]) -> None:
        self.rng, self.crowd = np.random.default_rng(seed), SoftCrowd(count, FRAMES)
        self.cap, self.unassisted = 1.0, 0.0
        self.begin_episode: Callable[[], PlannedEpisode] | None = None
        self._clips = references.size
        self.reference, self._left = references.reference, references.left
        self.odds, self._ages = Difficulty(references.hardness).odds(), np.zeros(count, dtype=int)
        self.rows, self._slot = np.zeros(count, dtype=int), 0
        self._takes: dict[int, PlannedEpisode] = {}
        self._repeatable = np.zeros(0, dtype=int)
        self.caps, self._pushes = np.zeros(count), np.zeros((count, 3))
        self.restart(np.arange(count), np.zeros(count, dtype=bool))

    def step(self, actions: FloatArray) -> tuple[BoolArray, BoolArray]:
        """Simulate a frame. Returns who is lost, and who else is to start again."""
        crowd, count = self.crowd, len(actions)
        self._pushes[self.rng.random(count) < _PUSH_ENDS] = 0
        pushed = self.rng.random(count) < _PUSH_ODDS
        self._pushes[pushed, :2] = self.rng.normal(0, _PUSH / 2, (pushed.sum(), 2))
        assist = self.now.assist(self.caps)
        targets = self.now.reference.targets + self.now.corrections(actions)
        crowd.step(targets, self._pushes, assist)
        self.rows += 1
        self._ages += 1
        for body, take in self._takes.items():
            take.senses.append(crowd.senses[body].copy())
            take.spots.append(crowd.spots[body].copy())
        self._look()
        lost = is_lost(self.now)
        ended = (self._left[self.rows] <= 0) | (self.rng.random(count) < 1 / _LIFE)
        for body, take in self._takes.items():
            ended[body] = len(take.senses) > _TAKE_FRAMES
        return lost, ended & ~lost

    def doomed(self, lost: BoolArray) -> IntArray:
        """The rows that led these bodies to fall, if they had no assist."""
        fallen, back = np.flatnonzero(lost & (self.caps == 0))[:, None], np.arange(_BLAMED) + 1
        return np.asarray((self.rows[fallen] - back)[back <= self._ages[fallen]])

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        """Start these bodies afresh, and give DiP's bodies the plans that are due."""
        led = which[which % _ONE_IN == 0] if self.begin_episode else which[:0]
        others = np.setdiff1d(which, led)
        rows = self.rows[others] = self._starts(others, lost[others])
        self.crowd.place(others, self.reference.senses[rows], self.reference.spots[rows])
        self._ages[which], self._pushes[which] = 0, 0
        helped = self.rng.random(len(which)) >= self.unassisted
        self.caps[which] = helped * self.cap * self.rng.random(len(which))
        for body in led:
            self._begin_take(body, lost[body])
        for body, take in self._takes.items():
            if take.is_due:
                plan = take.replan()[: 2 * TURN_FRAMES]
                self.reference[self.rows[body] : self.rows[body] + len(plan)] = plan
        self._look()

    def _look(self) -> None:
        self.now = TrackingError(self.crowd.senses, self.crowd.spots, self.reference[self.rows])

    def _starts(self, bodies: IntArray, lost: BoolArray) -> IntArray:
        rng, count = self.rng, len(bodies)
        rows = draw_rows(self.odds, self._clips, count, rng)
        if len(self._repeatable):
            repeats = rng.random(count) < _REPEATED * min(1, len(self._repeatable) / 5000)
            rows[repeats] = rng.choice(self._repeatable, repeats.sum())
        rows -= np.maximum(_SHORTEST - self._left[rows], 0)
        earlier = self.rows[bodies] - _RUN_UP
        same = self._left[earlier] == self._left[self.rows[bodies]] + _RUN_UP
        return np.where(lost & same & (rng.random(count) < _RETRIED), earlier, rows)

    def _begin_take(self, body: int, lost: bool) -> None:
        """Offer the body's last take to the others, less what led to a fall, and start the next."""
        assert self.begin_episode
        if last := self._takes.get(body):
            length = len(last.senses) - lost * _RUN_UP // 2
            if length > _SHORTEST:
                first = self.rows[body] - len(last.senses) + 1
                self._left[first : first + length] = np.arange(length)[::-1]
        first = self.rows[body] = self._clips + self._slot % SLOTS * SLOT_FRAMES
        # A body that is repeating the slot's old take finds that it has ended.
        self._left[first : first + SLOT_FRAMES], self._slot = 0, self._slot + 1
        self._repeatable = self._clips + np.flatnonzero(self._left[self._clips :] >= _SHORTEST)
        self._takes[body] = take = self.begin_episode()
        self.crowd.place(np.array([body]), np.array(take.senses))


def is_lost(now: TrackingError) -> BoolArray:
    """Whether each body is past saving: far off, far down, or tipped over."""
    off, tilt = (np.square(each).sum(axis=1) for each in (now.off, now.errors[:, _TILT]))
    return np.asarray(~(off < 0.5**2) | (now.errors[:, 0] < -0.25) | (tilt > 0.6))
