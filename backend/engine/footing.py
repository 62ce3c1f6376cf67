"""Keeping one character on the ground, though its planner knows only a level floor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...bridge.props import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion, concatenate
from ..footing.floors import floors_for
from ..footing.laying import laid
from ..footing.soles import clearance
from ..footing.warp import PELVIS, SHIFT, TURN, Warp, measured, within_reach
from ..pin.goals import Goal
from ..pin.paths import follow
from ..scene.ground import UP, ground_of
from ..steering.directions import Directions

# A plan is laid with so many frames of its past, which show the step that is under way.
_CONTEXT = 30
# In metres for the default character: a sole this near to the ground is on it. If the level body
# then has it this far off the floor, or has its pelvis this far from the plan's, it has misstepped.
_ON, _MISSTEP, _ASTRAY = 0.02, 0.06, 0.3


class Footing:
    """Lays plans on the ground, and takes what the body did back to the level.

    Attributes:
        real: What the body did.
        past: The same on a level floor at z = 0. It ends under where the body is.
    """

    def __init__(self, past: Motion, props: Sequence[Prop]) -> None:
        self._ground, self.real = ground_of(props), past
        self._warp = measured(self._ground, past)
        self.past = self._warp.undone(past)
        self._plan, self._laid = self.past[:0], self._warp[:0]

    def level(self, asked: Directions) -> Directions:
        """The directions with each height counted from the floor that it is reached from."""
        self._ground = ground_of(asked.scene.props) if asked.scene else self._ground
        if self._ground.is_flat:
            return asked
        key = asked.key and measured(self._ground, asked.key).undone(asked.key)
        goals, paths = (list(map(self._lowered, own)) for own in (asked.goals, asked.paths))
        return replace(asked, goals=goals, paths=paths, key=key)

    def lay(self, plan: Motion, asked: Directions, holds: Sequence[Goal] = ()) -> Motion:
        """A level plan that has been pinned, on the ground and still on its goals."""
        context = self.past[-_CONTEXT:]
        if self._ground.is_flat and not self._warp.values.any():
            self._plan, self._laid = plan, Warp.level(0, len(plan))
            return plan
        anchors = np.full((len(context) + len(plan), 3, 2, 3), np.nan)
        goals = [goal for goal in [*asked.goals, *holds] if 0 <= goal.frame <= len(plan) - 1]
        for goal in goals:
            self._anchor(anchors[len(context) + round(goal.frame)], goal)
        if asked.key and asked.key_frame < len(plan):
            anchors[len(context) + asked.key_frame] = measured(self._ground, asked.key).values
        warp = laid(
            self._ground, concatenate([context, plan]), self._warp[-_CONTEXT:], Warp(anchors)
        )
        self._laid = warp[len(context) :]
        self._plan = self._laid.over(plan)
        if self._laid.is_rigid and not self._laid.values[..., SHIFT, :2].any():
            return self._plan
        return follow(self._plan, asked.paths)

    def took(self, done: Motion) -> None:
        """Take in what the body made of the next frames of the latest plan."""
        count, own = len(done), within_reach(self._laid[: len(done)], done)
        self.real = concatenate([self.real, done])[count:]
        self.past = concatenate([self.past, own.undone(done)])[count:]
        self._warp = Warp(np.concatenate([self._warp.values, own.values])[count:])
        if not self._ground.is_flat and self._has_misstepped(done):
            self._warp = measured(self._ground, self.real)
            self.past = self._warp.undone(self.real)
        self._plan, self._laid = self._plan[count:], self._laid[count:]
        if (away := self._warp.values[-1, PELVIS, SHIFT] * [1, 1, 0]).any():
            self.past = self.past.moved(away)
            self._warp, self._laid = self._warp.moved(-away), self._laid.moved(-away)

    def _has_misstepped(self, done: Motion) -> bool:
        size, level = smpl.size(done.skeleton), smpl.sole_positions(self.past[-1:])[0, ..., 2]
        is_on = clearance(self._ground, done[-1:])[0] < _ON * size
        astray = np.linalg.norm(done.root[-1] - self._plan.root[len(done) - 1]) > _ASTRAY * size
        return bool(astray or (is_on & (np.abs(level.min(axis=1)) > _MISSTEP * size)).any())

    def _floors(self, goal: Goal) -> FloatArray:
        here = np.append(self.real.root[-1, :2], self._warp.floor[-1])
        return floors_for(self._ground, self.past.skeleton, here, goal)

    def _lowered(self, goal: Goal) -> Goal:
        if np.isnan(goal.positions[:, 2]).all():
            return goal
        return replace(goal, positions=goal.positions - np.outer(self._floors(goal), UP))

    def _anchor(self, anchor: FloatArray, goal: Goal) -> None:
        """What a level goal has been landed with must move only as the goal itself did."""
        part = 1 + smpl.TOES.index(goal.joint) if goal.joint in smpl.TOES else PELVIS
        shift = 0 * goal.position
        if not np.isnan(shift[2]):
            shift[2] = self._floors(goal)[0]
        anchor[part, SHIFT] = np.where(np.isnan(shift), anchor[part, SHIFT], shift)
        if part == PELVIS and goal.joint != smpl.PELVIS and not np.isnan(shift).all():
            anchor[part, TURN] = 0
