"""Bodies that practise tracking: what they follow, what they earn, and when they start again."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...physics.policy.crowd import Crowd
from ...physics.policy.network import TrackingError, amounts
from ...physics.policy.observation import ANGLES, RATES, columns
from ...physics.policy.regulator import BALANCING, Regulated, as_actions, feedback
from .difficulty import Difficulty, draw_rows
from .references import SLOT_FRAMES, SLOTS, TURN_FRAMES, References

if TYPE_CHECKING:
    from .planned_episodes import PlannedEpisode

_TAKE_FRAMES = 192
# DiP plans for one body in so many. This share of the others' starts repeat its takes.
_ONE_IN, _REPEATED = 96, 0.25
# After a fall, a body may try again from so many frames before it.
_RETRIED, _RUN_UP = 0.25, 40
# A fall is blamed on so many frames before it.
_BLAMED = 45
# A body starts again after this many frames on average, or easy pieces would take most of the time.
_LIFE = 150
# What a body earns for staying up, however unlike its row it is.
_UPRIGHT = 0.3
_SHORTEST = 12
_PUSH_ODDS, _PUSH_ENDS, _PUSH = 1 / 150, 1 / 4, 150.0
_POINTS = np.array(
    [
        columns(f"place_{name}")
        for name in ("left_foot", "left_heel", "right_foot", "right_heel", "head")
    ]
)
_TILT, _PACE = columns("tilt"), columns("speed_centre")
# A demonstration holds where the body's pace, in m/s, and tilt are this near to the iLQR tracker's.
_NEAR_PACE, _NEAR_TILT = 0.3, 0.2


class TrackerEnvironment:
    """Attributes:
    now: Each body beside its row of the reference.
    caps: Each body's cap on assist, in body weights.
    cap: The highest that a body is given when it starts.
    unassisted: The share of starts that get none.
    rows: Each body's row.
    odds: Where bodies start, as `Difficulty` gives it. Demonstrations keep them to theirs.
    begin_episode: Begins a take of DiP's. While it is None, DiP plans for no body.
    """

    def __init__(
        self,
        references: References,
        count: int,
        seed: int | tuple[int, int],
        demonstrations: Regulated | None = None,
    ) -> None:
        self.rng, self.crowd = np.random.default_rng(seed), Crowd(count)
        self.cap, self.unassisted = 1.0, 0.0
        self.begin_episode: Callable[[], PlannedEpisode] | None = None
        self._demonstrations, self._clips = demonstrations, references.size
        self._reference, self._left = references.reference, references.left
        self.odds, self._ages = Difficulty(references.size).odds(), np.zeros(count, dtype=int)
        self.rows, self._slot = np.zeros(count, dtype=int), 0
        self._takes: dict[int, PlannedEpisode] = {}
        self._repeatable = np.zeros(0, dtype=int)
        self.caps, self._pushes = np.zeros(count), np.zeros((count, 3))
        self.restart(np.arange(count), np.zeros(count, dtype=bool))

    def step(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray, FloatArray]:
        """Simulate a frame. Returns rewards, who is lost, whose piece has ended, and the assist."""
        crowd, count, before = self.crowd, len(actions), self.crowd.efforts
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
        likeness, lost = _judged(self.now)
        watts = np.abs(crowd.efforts * crowd.limits * crowd.senses[:, RATES]).sum(axis=1)
        # The crowd's servos have no limit, so going near one must cost.
        cost = 0.5 * np.square(np.maximum(np.abs(crowd.efforts) - 0.8, 0)).sum(axis=1)
        jolts = np.where(self._ages > 1, np.square(crowd.efforts - before).sum(axis=1), 0)
        cost += 0.05 * jolts + watts / 6000
        helped = amounts(assist)
        rewards = (_UPRIGHT + (1 - _UPRIGHT) * likeness) * np.exp(-cost) / (1 + 5 * helped)
        ended = (self._left[self.rows] <= 0) | (self.rng.random(count) < 1 / _LIFE)
        for body, take in self._takes.items():
            ended[body] = len(take.senses) > _TAKE_FRAMES
        return np.where(lost, 0, rewards), lost, ended & ~lost, helped

    def doomed(self, lost: BoolArray) -> IntArray:
        """The rows that led these bodies to fall, if they had no assist."""
        fallen, back = np.flatnonzero(lost & (self.caps == 0))[:, None], np.arange(_BLAMED) + 1
        return np.asarray((self.rows[fallen] - back)[back <= self._ages[fallen]])

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        """Start these bodies afresh, and give DiP's bodies the plans that are due."""
        led = which[which % _ONE_IN == 0] if self.begin_episode else which[:0]
        others = np.setdiff1d(which, led)
        rows = self.rows[others] = self._starts(others, lost[others])
        start = self._demonstrations or self._reference
        self.crowd.place(others, start.senses[rows], start.spots[rows])
        self._ages[which], self._pushes[which] = 0, 0
        helped = self.rng.random(len(which)) >= self.unassisted
        self.caps[which] = helped * self.cap * self.rng.random(len(which))
        for body in led:
            self._begin_take(body, lost[body])
        for body, take in self._takes.items():
            if take.is_due:
                plan = take.replan()[: 2 * TURN_FRAMES]
                self._reference[self.rows[body] : self.rows[body] + len(plan)] = plan
        self._look()

    def expert_actions(self) -> tuple[FloatArray, BoolArray]:
        """The iLQR tracker's action in each body's state, and whether it is near enough to hold."""
        assert self._demonstrations
        demonstrations, rows, now = self._demonstrations, self.rows, self.now
        errors = now.senses - demonstrations.senses[rows]
        askew = rot.wrap(now.spots[:, 2] - demonstrations.spots[rows, 2])
        change = demonstrations.targets[rows] - now.reference.targets
        change[:, BALANCING] += feedback(demonstrations.gains[rows], askew, errors)
        pace, tilt = (np.linalg.norm(errors[:, each], axis=1) for each in (_PACE, _TILT))
        return as_actions(change, now.reference.flipped), (pace < _NEAR_PACE) & (tilt < _NEAR_TILT)

    def _look(self) -> None:
        self.now = TrackingError(self.crowd.senses, self.crowd.spots, self._reference[self.rows])

    def _starts(self, bodies: IntArray, lost: BoolArray) -> IntArray:
        rng, count = self.rng, len(bodies)
        if self._demonstrations:
            rows = rng.integers(len(self._demonstrations.senses), size=count)
        else:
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


def _judged(now: TrackingError) -> tuple[FloatArray, BoolArray]:
    """How like its row each body is, from 0 to 1, and whether it is past saving."""
    off, drift = (np.square(each).sum(axis=1) for each in (now.off, now.drift))
    squares, points = np.square(now.errors), np.square(now.apart(_POINTS) * [1, 1, 1.5])
    tilt = squares[:, _TILT].sum(axis=1)
    pose = 12 * tilt + 8 * now.askew**2 + 1.5 * squares[:, ANGLES[BALANCING]].sum(axis=1)
    costs = [off / 0.06**2, points.sum(axis=2).mean(axis=1) / 0.07**2, drift / 0.25**2, pose]
    lost = ~(off < 0.5**2) | (now.errors[:, 0] < -0.25) | (tilt > 0.6)
    return (1 / (1 + np.array(costs))).T @ [0.25, 0.3, 0.15, 0.3], lost
