"""The tasks that end a carry: putting a prop down, throwing it and handing it over."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, unit
from ..scene.ground import UP, ground_of
from ..steering.directions import ActionSpan, Directions
from ..steering.handling import Handling, Move, pose, shifted, still
from . import grasps
from .grasps import Grasp, held
from .handling import TRIES, HandlingTask, Steps
from .holding import carrying, freeing

# In metres for the default character: how near a prop is put to its place, and may end up.
_PLACED, _NEAR_ENOUGH = 0.012, 0.1
# In metres too: how far one hand throws by default.
_THROWN = 6.0
# And how far over its place a prop arrives, and how much higher than usual it is carried for that.
_CLEAR, _HIGHEST_CARRY = 0.1, 0.35


class PutDown(HandlingTask):
    def _steps(self) -> Steps:
        if not (yield from super()._steps()):
            return False
        wanted, size = np.array(self.task.position, float), self.scene.size
        box = self.scene.box(self.name)
        asked, height = float(wanted[2]), box.top - box.centre[2]
        # A place on a table, or a little way into it, means on that table.
        wanted[2] = max(wanted[2], self._support(wanted, height) + height)
        wrists = list(held(self.scene, self.name))
        if 0 < (short := wanted[2] + _CLEAR * size - box.centre[2]) < _HIGHEST_CARRY * size:
            # As it is carried, it would meet the edge of so high a table on the way there.
            yield self._doing(1, carrying(self.scene, self._shot, self.name, 0, 30, short))
        if not (yield from self._go_to(wanted, wrists, None)):
            return False
        grasp, placed = held(self.scene, self.name), self.placed
        if list(grasp) != wrists:
            return False
        axes = grasps.upright(placed[:3, :3])
        middle = (self.scene.box(self.name).centre - placed[:3, 3]) @ placed[:3, :3]
        low = grasps.extents(self.prop, pose(-axes @ middle, axes), UP[:, None])[0, 0]
        wanted[2] = max(asked, self._support(wanted, height) - low)
        down = pose(wanted - axes @ middle, axes)
        frames, load = self._frames_to(down), self._load
        over, raised = shifted(down, 0.05 * size * UP), []
        if (rise := over[2, 3] - placed[2, 3]) > 0:
            raised = [Move(0, 0.6 * frames, still(shifted(placed, rise * UP)), grasp, load)]
        elif len(grasp) == 2 and rise < -0.4 * size:
            # It goes out past the knees before it goes down.
            out = shifted(down, size * (0.5 * UP + 0.04 * rot.forward(self.heading)))
            raised = [Move(0, 0.55 * frames, still(out), grasp, load)]
        # It comes to rest over its place first, or it would be dragged on the table.
        yield self._step(
            frames + 12,
            *raised,
            Move(0.25 * frames * bool(raised), frames, still(over), grasp, load),
            Move(frames, frames + 10, still(down), grasp, load),
            grips=grasp,
        )
        aim = down
        for _ in range(TRIES):
            miss, tilt = (down - self.placed)[:3, 3], axes @ self.placed[:3, :3].T
            is_level = np.linalg.norm(rot.to_rotvec(tilt)[:2]) < 0.1
            if np.linalg.norm(miss * [1, 1, 2]) < _PLACED * size and is_level:
                break
            aim = pose(aim[:3, 3] + capped(miss, 0.05 * size), tilt @ aim[:3, :3])
            yield self._step(9, Move(0, 7, still(aim), grasp, load), grips=grasp)
        return (yield from self._finish(lambda: self._stands_on(wanted, axes)))

    def _stands_on(self, wanted: FloatArray, axes: FloatArray) -> bool:
        miss, size = (self.scene.box(self.name).centre - wanted)[:2], self.scene.size
        stands = rot.angle_between(rot.between(self.placed[:3, :3] @ axes[2], UP), np.eye(3)) < 0.5
        return bool(np.linalg.norm(miss) < _NEAR_ENOUGH * size and stands)

    def _support(self, place: FloatArray, height: float) -> float:
        """The top of what is under a place, or not far above it."""
        tops = ground_of(self.scene.props).columns(place).height.tolist()
        for box in (self.scene.box(p.name) for p in self.scene.props if p.mass and p != self.prop):
            over = np.abs(box.local(np.append(place[:2], box.centre[2]))) < box.half
            tops += [box.top] * bool(over.all())
        return max((top for top in tops if top < place[2] + height), default=-np.inf)


class Throw(HandlingTask):
    def _steps(self) -> Steps:
        if not (yield from super()._steps()):
            return False
        far = _THROWN / len(held(self.scene, self.name)) ** 1.5
        aim = self.scene.here + far * self.scene.size * rot.forward(self.heading)[:2]
        aim = aim if self.task.position is None else np.array(self.task.position)
        yield from self._stand_at(self.scene.here, float(rot.bearing(aim - self.scene.here)))
        if not (grasp := held(self.scene, self.name)):
            return False
        box, wrist = self.scene.box(self.name), next(iter(grasp))
        middle = np.linalg.solve(self.placed @ grasp[wrist], [*box.centre, 1])[:3]
        aim = np.append(aim, self._floor() + box.half.min())
        thrown = Handling(self.name, (Move(0, 12),), tuple(grasp), aim, middle=middle)
        if len(grasp) == 2:
            yield self._heave(grasp, thrown)
        else:
            task = replace(self.task, joint=smpl.NAMES[wrist])
            yield Directions([ActionSpan(self.text, 66)], task=task, handlings=(thrown,))
        return not held(self.scene, self.name)

    def _heave(self, grasp: Grasp, thrown: Handling) -> Directions:
        """With both hands: down and back, and then up and out."""
        placed, size, load = self.placed, self.scene.size, self._load
        forward, swing = rot.forward(self.heading), 9 + 12 * self._weight
        low = shifted(placed, size * (0.04 * forward - 0.22 * UP))
        high = shifted(placed, size * (0.36 * forward + 0.36 * UP))
        moves = (
            Move(0, 16, still(low), grasp, load),
            Move(16, 16 + swing, still(high), grasp, load),
            *freeing(self.name, 20 + swing).moves,
        )
        return self._doing(38 + swing, replace(thrown, moves=moves))


class HandOver(HandlingTask):
    def _steps(self) -> Steps:
        taker, size = self.task.character or "", self.scene.size
        if taker not in self.scene.others or not (yield from super()._steps()):
            return False
        depth = np.ptp(grasps.extents(self.prop, self.placed, rot.forward([self.heading]).T))
        for _ in range(2):
            other = self.scene.others[taker]
            apart = 0.45 * (size + smpl.size(other.skeleton)) + 0.6 * depth
            way = unit(other.root[-1, :2] - self.scene.here)
            yield from self._stand_at(other.root[-1, :2] - apart * way, float(rot.bearing(way)))
        if not (grasp := held(self.scene, self.name)):
            return False
        chests = [each.positions[-1, smpl.SPINE2] for each in (self.scene.body, other)]
        out = pose(np.mean(chests, axis=0) - 0.03 * size * UP, grasps.upright(self.placed[:3, :3]))
        load = self._load
        yield self._step(20, Move(0, 20, still(out), grasp, load), grips=grasp)
        while self.name not in self.scene.taken and held(self.scene, self.name):
            yield self._doing(8, Handling(self.name, grips=tuple(grasp), offered_to=taker))
        return (yield from self._finish(lambda: self.name in self.scene.taken))
