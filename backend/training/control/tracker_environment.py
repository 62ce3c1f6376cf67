"""Bodies that practise tracking: what they follow, what they earn, and when they start again."""

from collections.abc import Callable

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...physics.policy.crowd import Crowd
from ...physics.policy.lead import Lead
from ...physics.policy.network import Straying, amounts
from ...physics.policy.regulator import BALANCING, as_actions, feedback
from ...physics.policy.senses import ANGLES, RATES, columns
from .planned import TURN_FRAMES, Rehearsal
from .references import Lessons, default_leader

# The lead ends in slots for DiP's takes, each with room for its last plan's look-ahead.
_SLOTS, _TAKE_FRAMES, _SLOT_FRAMES = 200, 192, 192 + 64
# DiP plans for one body in so many. This share of the others' starts repeat its takes.
_ONE_IN, _REPEATED = 96, 0.25
# After a fall, a body may try again from so many frames before it.
_RETRIED, _RUN_UP = 0.4, 40
_SHORTEST = 12
_PUSH_ODDS, _PUSH_ENDS, _PUSH = 1 / 150, 1 / 4, 150.0
_POINTS = np.array(
    [
        columns(f"place_{name}")
        for name in ("left_foot", "left_heel", "right_foot", "right_heel", "head")
    ]
)
_TILT, _PACE = columns("tilt"), columns("speed_centre")
# An answer holds where the body's pace, in m/s, and tilt are this near to the iLQR tracker's.
_NEAR_PACE, _NEAR_TILT = 0.3, 0.2


class Mimicry:
    """Attributes:
    now: Each body beside its row of the lead.
    caps: Each body's cap on assist, in body weights.
    cap: The highest that a body is given when it starts.
    unassisted: The share of starts that get none.
    rehearse: Begins a take of DiP's. While it is None, bodies keep to the answered rows.
    """

    def __init__(self, lessons: Lessons, count: int, seed: int, threads: int) -> None:
        self.rng, self.crowd = np.random.default_rng(seed), Crowd(count, threads)
        self.cap, self.unassisted = 1.0, 0.0
        self.rehearse: Callable[[], Rehearsal] | None = None
        self._answers, self._clips = lessons.answers, len(lessons.left)
        spare = np.zeros(_SLOTS * _SLOT_FRAMES, dtype=int)
        self._lead: Lead = lessons.lead[np.append(np.arange(self._clips), spare)]
        self._left, self._driven = np.append(lessons.left, spare), default_leader().sensor.actuators
        self._rows, self._slot = np.zeros(count, dtype=int), 0
        self._takes: dict[int, Rehearsal] = {}
        self._repeatable = np.zeros(0, dtype=int)
        self.caps, self._pushes = np.zeros(count), np.zeros((count, 3))
        self.restart(np.arange(count), np.zeros(count, dtype=bool))

    def step(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray, FloatArray]:
        """Simulate a frame. Returns rewards, who is lost, whose lead has ended, and the assist."""
        crowd, count, before = self.crowd, len(actions), self.crowd.efforts
        self._pushes[self.rng.random(count) < _PUSH_ENDS] = 0
        pushed = self.rng.random(count) < _PUSH_ODDS
        self._pushes[pushed, :2] = self.rng.normal(0, _PUSH / 2, (pushed.sum(), 2))
        assist = self.now.assist(self.caps)
        targets = self.now.lead.targets[:, self._driven] + self.now.corrections(actions)
        crowd.step(targets, self._pushes, assist)
        self._rows += 1
        for body, take in self._takes.items():
            take.senses.append(crowd.senses[body].copy())
            take.spots.append(crowd.spots[body].copy())
        self._look()
        likeness, lost = _judged(self.now)
        watts = np.abs(crowd.efforts * crowd.limits * crowd.senses[:, RATES]).sum(axis=1)
        # The crowd's servos have no limit, so going near one must cost.
        cost = 0.5 * np.square(np.maximum(np.abs(crowd.efforts) - 0.8, 0)).sum(axis=1)
        cost += 0.05 * np.square(crowd.efforts - before).sum(axis=1) + watts / 6000
        helped = amounts(assist)
        rewards = (0.2 + 0.8 * likeness) * np.exp(-cost) / (1 + 5 * helped)
        ended = self._left[self._rows] <= 0
        for body, take in self._takes.items():
            ended[body] = len(take.senses) > _TAKE_FRAMES
        return np.where(lost, 0, rewards), lost, ended & ~lost, helped

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        """Start these bodies afresh, and give DiP's bodies the plans that are due."""
        led = which[which % _ONE_IN == 0] if self.rehearse else which[:0]
        others = np.setdiff1d(which, led)
        rows = self._rows[others] = self._starts(others, lost[others])
        start = self._lead if self.rehearse else self._answers
        self.crowd.place(others, start.senses[rows], start.spots[rows])
        helped = self.rng.random(len(which)) >= self.unassisted
        self.caps[which] = helped * self.cap * self.rng.random(len(which))
        for body in led:
            self._begin_take(body, lost[body])
        for body, take in self._takes.items():
            if take.is_due:
                plan = take.replan()[: 2 * TURN_FRAMES]
                self._lead[self._rows[body] : self._rows[body] + len(plan)] = plan
        self._look()

    def answers(self) -> tuple[FloatArray, BoolArray]:
        """The iLQR tracker's action in each body's state, and whether it is near enough to hold."""
        answers, rows, now = self._answers, self._rows, self.now
        errors = now.senses - answers.senses[rows]
        askew = rot.wrap(now.spots[:, 2] - answers.spots[rows, 2])
        change = answers.targets[rows] - now.lead.targets[:, self._driven]
        change[:, BALANCING] += feedback(answers.gains[rows], askew, errors)
        pace, tilt = (np.linalg.norm(errors[:, each], axis=1) for each in (_PACE, _TILT))
        return as_actions(change, now.lead.flipped), (pace < _NEAR_PACE) & (tilt < _NEAR_TILT)

    def _look(self) -> None:
        self.now = Straying(self.crowd.senses, self.crowd.spots, self._lead[self._rows])

    def _starts(self, bodies: IntArray, lost: BoolArray) -> IntArray:
        rng, count = self.rng, len(bodies)
        end = self._clips if self.rehearse else len(self._answers.senses)
        rows = rng.integers(end, size=count)
        if len(self._repeatable):
            repeats = rng.random(count) < _REPEATED * min(1, len(self._repeatable) / 5000)
            rows[repeats] = rng.choice(self._repeatable, repeats.sum())
        rows -= np.maximum(_SHORTEST - self._left[rows], 0)
        earlier = self._rows[bodies] - _RUN_UP
        same = self._left[earlier] == self._left[self._rows[bodies]] + _RUN_UP
        return np.where(lost & same & (rng.random(count) < _RETRIED), earlier, rows)

    def _begin_take(self, body: int, lost: bool) -> None:
        """Offer the body's last take to the others, less what led to a fall, and start the next."""
        assert self.rehearse
        if last := self._takes.get(body):
            length = len(last.senses) - lost * _RUN_UP // 2
            if length > _SHORTEST:
                first = self._rows[body] - len(last.senses) + 1
                self._left[first : first + length] = np.arange(length)[::-1]
        first = self._rows[body] = self._clips + self._slot % _SLOTS * _SLOT_FRAMES
        # A body that is repeating the slot's old take finds that it has ended.
        self._left[first : first + _SLOT_FRAMES], self._slot = 0, self._slot + 1
        self._repeatable = self._clips + np.flatnonzero(self._left[self._clips :] >= _SHORTEST)
        self._takes[body] = take = self.rehearse()
        self.crowd.place(np.array([body]), np.array(take.senses))


def _judged(now: Straying) -> tuple[FloatArray, BoolArray]:
    """How like its row each body is, from 0 to 1, and whether it is past saving."""
    off, drift = (np.square(each).sum(axis=1) for each in (now.off, now.drift))
    squares, points = np.square(now.errors), np.square(now.apart(_POINTS) * [1, 1, 1.5])
    tilt = squares[:, _TILT].sum(axis=1)
    pose = 12 * tilt + 8 * now.askew**2 + 1.5 * squares[:, ANGLES[BALANCING]].sum(axis=1)
    costs = [off / 0.06**2, points.sum(axis=2).mean(axis=1) / 0.07**2, drift / 0.25**2, pose]
    lost = ~(off < 0.5**2) | (now.errors[:, 0] < -0.25) | (tilt > 0.6)
    return (1 / (1 + np.array(costs))).T @ [0.25, 0.3, 0.15, 0.3], lost
