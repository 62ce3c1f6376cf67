"""For each skill: the commands that call for it, and when its expert takes a body and lets go."""

import numpy as np

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...cloc.costs import UPRIGHT
from ...cloc.pursuit import CREEP, JOG
from ...physics.policy.observation import PACE
from .skill_environment import LOW_BAR, SkillEnvironment


class CrawlEnvironment(SkillEnvironment):
    push, fit = 120.0, 14.0
    # In metres: the body gets down this far before a bar, and up once it is this far past it.
    _BEFORE, _PAST = 2.3, 0.2

    def _call(self, which: IntArray) -> None:
        rng, count = self.rng, len(which)
        self._ways[which] = self.crowd.spots[which, 2] + rng.normal(0, 0.25, count)
        self._speeds[which] = CREEP * rng.uniform(0.6, 1.3, count)
        self._heights[which], self._edges[which] = UPRIGHT, LOW_BAR
        down = which[self.engaged[which]]
        self._set(down, rng.uniform(-0.5, self._BEFORE, len(down)))

    def _called(self) -> BoolArray:
        return self._stays() & (self._past() > -self._BEFORE - self._depths)

    def _stays(self) -> BoolArray:
        return (self._edges == LOW_BAR) & (self._past() < self._PAST)

    def _is_bound(self) -> BoolArray:
        return np.asarray(self.expert.senses[self.frames, 0] < 0.55)

    def _is_over(self) -> BoolArray:
        return np.asarray(super()._is_over() & (self.crowd.senses[:, 0] > 0.85))


class RunEnvironment(SkillEnvironment):
    push, fit, inside = 160.0, 52.0, 0.25
    # In m/s: the paces that call for it, and the most that it is hurried or held back at a time.
    _PACES, _URGE = (JOG + 0.35, 3.7), 0.4
    # In m/s: a body below the first still walks, and one below the second has tripped.
    _RUNNING, _STALLED = 1.88, 1.2
    # The odds that a runner's next command is of any kind.
    _CHANGING = 0.3
    # In radians: the greatest turn with which it is taken up, and kept to.
    _STRAIGHT, _SHARP = 0.3, 0.7

    def _call(self, which: IntArray) -> None:
        which = which[self.rng.random(len(which)) > self._CHANGING * self.engaged[which]]
        self._speeds[which] = self.rng.uniform(JOG, self._PACES[1], len(which))
        # A walker needs some time to gather speed.
        self._left[which] += 60 * ~self.engaged[which]
        self._heights[which], self._edges[which] = UPRIGHT, np.nan

    def _called(self) -> BoolArray:
        is_straight = np.abs(self._turns) < self._STRAIGHT
        return (self._speeds > self._PACES[0]) & is_straight & (self._own > self._RUNNING)

    def _is_bound(self) -> BoolArray:
        return self._own > self._PACES[0] + 0.2

    def _is_over(self) -> BoolArray:
        return (self._own < self._STALLED) | (self._own < self._PACES[0]) & (self._asked() <= JOG)

    def _hurry(self) -> FloatArray:
        pace = self._asked().clip(self._own - self._URGE, self._own + self._URGE)
        usual = -self.expert.senses[:, PACE[1]].mean()
        # Its feedback overshoots a change of pace by about a third.
        return np.asarray(0.75 * (pace - usual).clip(-0.9, 0.5))

    def _asked(self) -> FloatArray:
        goes = (self._speeds > JOG + 0.15) & (np.abs(self._turns) < self._SHARP)
        return np.where(goes, self._speeds, JOG)
