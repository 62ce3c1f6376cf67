"""Where a skill is practised: a crowd on random commands, some of which call for its expert."""

from abc import ABC, abstractmethod

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...cloc.costs import CRAWLING, PASSING, UPRIGHT, felt_at, upright
from ...cloc.plan import Plan, Slope
from ...cloc.pursuit import EASE, TURN_RATE, arced, attainable, is_swivel, turn_to
from ...diffusion.features import FPS
from ...physics.policy.crowd import Crowd
from ...physics.policy.observation import PACE, columns, turned
from ...physics.policy.sensor import sense_poses
from .experts import Expert

_TILT = columns("tilt")
_PUSH_ODDS, _PUSH_FRAMES = 1 / 60, 3
# How long a command with no obstacle lasts, in seconds.
_COMMAND = (0.8, 3.0)
# In metres: how far off an obstacle is set, how far behind it is left, and how deep it is.
_AWAY, _LEFT, _DEPTHS = (2.2, 3.4), 1.5, (0.05, 1.2)
# In metres: hurdles' tops, the undersides of bars to stoop under, and that of one to crawl under.
_HURDLES, _BARS, LOW_BAR = (0.12, 0.4), (CRAWLING, 1.7), 1.0
# The odds of a command that is not the skill's, and then of each edge and of a low pelvis.
_ORDINARY, _EDGES, _SQUAT = 0.3, (0.17, 0.17, 0.06, 0.6), 0.2
# The fastest of those commands, in m/s.
_FASTEST = 3.0


class SkillEnvironment(ABC):
    """Attributes:
    engaged: Whether each body is in the skill, and so on one of the expert's `frames`.
    push: The strongest push on a chest, in newtons.
    fit: The greatest misfit with which a body joins the expert's clip.
    inside: The share of the policy's bodies that start in the skill.
    """

    push: float
    fit: float
    inside = 0.6

    def __init__(self, expert: Expert, count: int, seed: int, threads: int = 1) -> None:
        self.expert, self.rng = expert, np.random.default_rng(seed)
        self.crowd, self.engaged = Crowd(count, threads, hands=False), np.zeros(count, bool)
        self.frames, self._left, self._push_left = np.zeros((3, count), int)
        self._speeds, self._ways, self._heights, self._edges, self._depths = np.zeros((5, count))
        self._marks, self._normals = np.zeros((2, count, 2))
        self._pushes, self._standing = np.zeros((count, 3)), sense_poses(smpl.standing())[0]
        self._strengths, self._overturns = self.rng.uniform((0.7, 1), (1.3, 1.5), (count, 2)).T
        self.restart(np.arange(count), 1.0)

    @abstractmethod
    def _call(self, which: IntArray) -> None:
        """Make these bodies' new commands ones that call for the skill."""

    @abstractmethod
    def _called(self) -> BoolArray:
        """Whether each body should take up the skill, or keep to it."""

    def _is_over(self) -> BoolArray:
        """Whether each engaged body can be handed back."""
        return np.asarray(self.expert.ends[self.frames])

    def _hurry(self) -> FloatArray:
        return np.zeros(len(self.frames))

    def restart(self, which: IntArray, inside: float) -> None:
        """A share of the bodies start somewhere in the clip, and the others standing."""
        self.engaged[which] = engaged = self.rng.random(len(which)) < inside
        self.frames[which] = frames = self.rng.choice(np.flatnonzero(~self.expert.ends), len(which))
        self.crowd.place(
            which, np.where(engaged[:, None], self.expert.senses[frames], self._standing)
        )
        self._push_left[which] = 0
        self._hand_out(which)

    def right(self) -> FloatArray:
        """The expert's servo targets, which mean nothing for a body that is not engaged."""
        return self.expert.act(self.frames, self.crowd.senses, self._turns, self._hurry())

    def move(self, targets: FloatArray) -> BoolArray:
        """Simulate a frame. Returns who is past saving."""
        rng, count = self.rng, len(targets)
        self._push_left -= 1
        begins = np.flatnonzero(rng.random(count) < _PUSH_ODDS)
        ways = rot.forward(rng.uniform(-np.pi, np.pi, len(begins)))
        self._pushes[begins] = ways * rng.uniform(0, self.push, (len(begins), 1))
        self._push_left[begins] = _PUSH_FRAMES
        self.crowd.step(targets, self._pushes * (self._push_left > 0)[:, None])
        self.frames = self.expert.onward[self.frames, self._stays().astype(int)]
        self._left -= 1
        is_done = np.where(np.isnan(self._edges), self._left <= 0, self._past() > _LEFT)
        self._hand_out(np.flatnonzero(is_done | (self._left < -20 * FPS)))
        now, own = self.crowd.senses, self.expert.senses[self.frames]
        squares = np.square(now - own)
        astray = (np.abs(now - own)[:, 0] > 0.17) | (squares[:, _TILT].sum(axis=1) > 0.3)
        return np.where(self.engaged, astray, now[:, 0] < 0.4) | ~np.isfinite(squares.sum(axis=1))

    def practise(self, targets: FloatArray) -> tuple[BoolArray, BoolArray]:
        """`move`, for bodies that never leave the skill. Returns who fell, and who starts again."""
        lost = self.move(targets)
        ended = lost | self._is_over()
        self.restart(np.flatnonzero(ended), 1.0)
        return lost, ended

    def wanted(self) -> BoolArray:
        """Whether each body should be in the skill now. Those outside it are matched to a frame."""
        outside = np.flatnonzero(~self.engaged)
        self.frames[outside], misfits = self.expert.nearest(self.crowd.senses[outside])
        wanted = ~self._is_over()
        wanted[outside] = ((self._called() | self._is_bound()) & wanted)[outside]
        wanted[outside] &= misfits < self.fit * np.where(self._is_bound(), 3, 1)[outside]
        return wanted

    def slope(self, plan: Plan) -> Slope:
        """The guidance of each body's command, as a take's `Guide` would give it."""
        spots, seconds = self.crowd.spots[:, None], plan.frames / FPS
        done, turns = 1 - np.exp(-seconds / EASE), self._turns[:, None]
        speeds = np.minimum(self._speeds, attainable(self._own)) * ~self._swivels
        velocities = speeds[:, None] * rot.forward(self._ways)[:, :2]
        # About half of the turn is left, on average, while the plan lasts.
        wanted = arced(velocities, spots[:, 0, 2], turns[:, 0] / 2)[:, None]
        own = turned(self.crowd.senses[:, None, PACE], spots[..., 2])
        places = spots[..., :2] + wanted * seconds[:, None] + (own - wanted) * EASE * done[:, None]
        turns = turns * (1 - np.exp(-self._overturns[:, None] * seconds / EASE))
        headings = spots[..., 2] + turns.clip(-TURN_RATE * seconds, TURN_RATE * seconds)
        points, pelvis, edges = (
            np.zeros_like(plan.points),
            plan.points[:, :, 0],
            self._edges[:, None],
        )
        points[:, :, 0, :2] = pelvis[..., :2] - places
        felt = felt_at(pelvis[..., :2], plan.headings, edges)
        beyond = np.sum((felt - self._marks[:, None]) * self._normals[:, None], axis=-1)
        away = np.abs(beyond + self._depths[:, None] / 2) - self._depths[:, None] / 2
        passing = PASSING * np.nan_to_num(upright(pelvis[..., 2], away, edges)[1])
        points[:, :, 0, 2] = 0.9 * (pelvis[..., 2] - self._heights[:, None]) + passing
        strengths = self._strengths[:, None]
        twists = strengths * rot.wrap(plan.headings - headings)
        return Slope(0.0, strengths[..., None, None] * points, twists)

    def _stays(self) -> BoolArray:
        return np.ones_like(self.engaged)

    def _is_bound(self) -> BoolArray:
        """Whether each body's frame is one that only the skill can go on from."""
        return np.zeros_like(self.engaged)

    @property
    def _turns(self) -> FloatArray:
        return turn_to(self._ways, self.crowd.spots[:, 2])

    @property
    def _swivels(self) -> BoolArray:
        return is_swivel(self._turns, self._speeds)

    @property
    def _own(self) -> FloatArray:
        return np.asarray(np.hypot(*self.crowd.senses[:, PACE].T))

    def _past(self) -> FloatArray:
        """How far each pelvis is beyond its obstacle's far side."""
        return np.asarray(np.sum((self.crowd.spots[:, :2] - self._marks) * self._normals, axis=1))

    def _hand_out(self, which: IntArray) -> None:
        rng, count = self.rng, len(which)
        edges = np.tile([0, 0, LOW_BAR, np.nan], (count, 1))
        lows, highs = np.transpose([_HURDLES, _BARS])
        edges[:, :2] = rng.uniform(lows, highs, (count, 2))
        self._edges[which] = edges = edges[np.arange(count), rng.choice(4, count, p=_EDGES)]
        is_open = np.isnan(edges)
        turns = rng.normal(0, rng.choice([0.05, 0.25, 1.0, 2.5], count)) * np.where(is_open, 1, 0.2)
        self._ways[which] = self.crowd.spots[which, 2] + turns
        speeds = _FASTEST * rng.uniform(-0.2, 1, count).clip(0) ** 1.5
        self._speeds[which] = np.where(is_open, speeds, rng.uniform(0.6, 1.4, count))
        squats = is_open & (rng.random(count) < _SQUAT)
        self._heights[which] = np.where(squats, rng.uniform(0.55, UPRIGHT, count), UPRIGHT)
        self._left[which] = rng.uniform(*_COMMAND, count) * FPS
        self._set(which, rng.uniform(*_AWAY, count))
        self._call(which[rng.random(count) > _ORDINARY * ~self.engaged[which]])

    def _set(self, which: IntArray, away: FloatArray) -> None:
        """Put obstacles so far ahead, and not always square to the way."""
        slants = self.rng.normal(0, 0.3, len(which)).clip(-0.8, 0.8)
        self._normals[which] = normals = rot.forward(self._ways[which] + slants)[:, :2]
        self._depths[which] = depths = (
            _DEPTHS[0] + np.ptp(_DEPTHS) * self.rng.random(len(which)) ** 3
        )
        self._marks[which] = self.crowd.spots[which, :2] + (away + depths)[:, None] * normals
