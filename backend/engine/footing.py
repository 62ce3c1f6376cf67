"""Keeping one character on the ground, though its planner knows only a level floor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...bridge.props import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion, concatenate
from ..footing.climbing import STRETCH
from ..footing.floors import floors_for, on_stairs
from ..footing.footholds import Foothold
from ..footing.laying import laid
from ..footing.soles import clearance
from ..footing.warp import PELVIS, POSTURE, SHIFT, TURN, Warp, measured, within_reach
from ..pin.goals import Goal
from ..pin.paths import follow
from ..scene.ground import NOTHING, UP, ground_of
from ..scene.riding import Ride, as_if_still, carried_points, carriers, uncarried_points
from ..steering.directions import Directions
from .planner import Planner

# A plan is laid with so many frames of its past, which show the step that is under way.
_CONTEXT = 30
# A way is not stretched if there is a place to be within so many frames.
_STRETCHED_BEFORE = 32
# In metres for the default character: a sole this near to the ground is on it. If the level body
# then has it this far off the floor, or has its pelvis this far from the plan's, it has misstepped.
_ON, _MISSTEP, _ASTRAY = 0.02, 0.06, 0.3


class Footing:
    """Lays plans on the ground, and takes what the body did back to the level.

    Attributes:
        real: What the body did.
        past: The same on a level floor at z = 0. It ends under where the body is.
    """

    real: Motion
    _props: Sequence[Prop]
    _had: Ride

    def __init__(self, past: Motion, props: Sequence[Prop]) -> None:
        self._stand(as_if_still(props, past, (1 - len(past)) / past.fps), props)

    def board(self, asked: Directions, planner: Planner) -> Directions:
        """Begin a plan, which is made as if the props stood still where they are now.

        For a body on a lift, each goal is then where it will be on that lift.
        """
        props = asked.scene.props if asked.scene else self._props
        if self._had:
            shift, turn = self._had.shifts[-1], self._had.turns[-1]
            self._stand(self.real.moved(shift, turn), props)
            planner.carry(shift, turn)
        self._props, (at,) = props, carriers(props, self.real[-1:])
        if at == NOTHING:
            return asked

        def aboard(goal: Goal) -> Goal:
            seconds = (goal.frame + 1 + np.arange(len(goal.positions))) / self.real.fps
            is_free = np.isnan(goal.positions)
            here = carried_points(props[at], self.real.root[-1], seconds)
            own = uncarried_points(props[at], np.where(is_free, here, goal.positions), seconds)
            floor = goal.floor + self.real.root[-1, 2] - here[0, 2]
            return replace(goal, positions=np.where(is_free, np.nan, own), floor=floor)

        return replace(asked, goals=[*map(aboard, asked.goals)], paths=[*map(aboard, asked.paths)])

    def carried(self, plan: Motion) -> Motion:
        """A plan that has been laid, going along with whatever it is on."""
        self._ride = Ride.of(self._props, plan)
        return self._ride.over(plan)

    def _stand(self, past: Motion, props: Sequence[Prop]) -> None:
        self._props, self._ground, self.real = props, ground_of(props), past
        # What is left of the latest plan's ride, and what the body has had of it.
        self._ride = self._had = Ride(np.empty((0, 3)), np.empty(0))
        self._warp = measured(self._ground, past)
        self.past = self._warp.undone(past)
        self._plan, self._laid = self.past[:0], self._warp[:0]
        self._holds: list[Foothold] = []

    def level(self, asked: Directions) -> Directions:
        """The directions with each height counted from the floor that it is reached from."""
        self._ground = ground_of(asked.scene.props) if asked.scene else self._ground
        if self._ground.is_flat:
            return asked
        key = asked.key and measured(self._ground, asked.key).undone(asked.key)
        goals, paths = (list(map(self._lowered, own)) for own in (asked.goals, asked.paths))
        frames = [goal.frame for goal in goals if goal.is_placed] + [asked.key_frame] * bool(key)
        if min(frames, default=np.inf) >= _STRETCHED_BEFORE:
            paths = list(map(self._stretched, paths))
        return replace(asked, goals=goals, paths=paths, key=key)

    def lay(self, plan: Motion, asked: Directions, holds: Sequence[Goal] = ()) -> Motion:
        """A level plan that has been pinned, on the ground and still on its goals."""
        context = self.past[-_CONTEXT:]
        if self._ground.is_flat and not self._warp.values.any():
            self._plan, self._laid = plan, Warp.level(0, len(plan))
            return plan
        anchors = np.full((len(context) + len(plan), 3, 3, 3), np.nan)
        goals = [goal for goal in [*asked.goals, *holds] if 0 <= goal.frame <= len(plan) - 1]
        for goal in goals:
            self._anchor(anchors[len(context) + round(goal.frame)], goal)
        for path in (path for path in asked.paths if path.joint in (smpl.HEAD, *smpl.WRISTS)):
            anchors[len(context) :][path.start : path.stop, :, POSTURE] = 0
        if asked.key and asked.key_frame < len(plan):
            anchors[len(context) + asked.key_frame] = measured(self._ground, asked.key).values
        whole, before = concatenate([context, plan]), self._warp[-_CONTEXT:]
        warp, self._holds = laid(self._ground, whole, before, Warp(anchors), self._holds)
        self._laid = warp[len(context) :]
        self._plan = self._laid.over(plan)
        if self._laid.is_rigid and not self._laid.values[..., SHIFT, :2].any():
            return self._plan
        return follow(self._plan, asked.paths)

    def took(self, done: Motion) -> None:
        """Take in what the body made of the next frames of the latest plan."""
        if self._ride:
            self._had, self._ride = self._ride[: len(done)], self._ride[len(done) :]
            done = self._had.undone(done)
        count, own = len(done), within_reach(self._laid[: len(done)], done)
        self.real = concatenate([self.real, done])[count:]
        self.past = concatenate([self.past, own.undone(done)])[count:]
        self._warp = Warp(np.concatenate([self._warp.values, own.values])[count:])
        if not self._ground.is_flat and self._has_misstepped(done):
            self._warp = measured(self._ground, self.real)
            self.past = self._warp.undone(self.real)
        self._plan, self._laid = self._plan[count:], self._laid[count:]
        self._holds = [replace(each, start=each.start - count) for each in self._holds]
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

    def _stretched(self, path: Goal) -> Goal:
        """A way up or down stairs as the level one that takes as many steps."""
        if path.joint != smpl.PELVIS or path.start or not np.isnan(path.position[2]):
            return path
        places = np.where(np.isnan(path.positions), self.real.root[-1], path.positions)
        floors, size = self._floors(path), smpl.size(self.past.skeleton)
        stairs = on_stairs(np.column_stack([places[:, :2], floors]), size)
        steps = np.diff(places, axis=0, prepend=places[:1])
        further = (STRETCH - 1) * np.cumsum(stairs[:, None] * steps, axis=0)
        return replace(path, positions=path.positions + further)

    def _anchor(self, anchor: FloatArray, goal: Goal) -> None:
        """What a level goal has been landed with must move only as the goal itself did."""
        part = 1 + smpl.TOES.index(goal.joint) if goal.joint in smpl.TOES else PELVIS
        shift = 0 * goal.position
        if not np.isnan(shift[2]):
            shift[2] = self._floors(goal)[0]
        anchor[part, SHIFT] = np.where(np.isnan(shift), anchor[part, SHIFT], shift)
        if part == PELVIS and goal.joint != smpl.PELVIS and not np.isnan(shift).all():
            anchor[part, TURN] = anchor[:, POSTURE] = 0
