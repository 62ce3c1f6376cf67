"""The tasks that walk a prop along without lifting it: pushing, pulling and opening a door."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..physics.loads import centres
from ..pin.goals import Goal
from ..scene.ground import UP
from ..steering.directions import Directions
from ..steering.handling import Handling, Move, pose, shifted
from . import grasps
from .grasps import held, side_of
from .handling import HandlingTask, Steps
from .holding import freeing

# As a share of the body's own weight: the heaviest that it can slide.
_HEAVIEST = 0.6
# In metres for the default character: how far the pelvis keeps from a crate and from a door, and
# how near to its place a crate must end.
_AT_CRATE, _AT_DOOR, _NEAR_ENOUGH = 0.6, 0.46, 0.25
# In m/s, with nothing to move.
_PACE = 0.7
# In frames: the walk from where a door is let go until it is passed.
_ONWARD = 44
_OPEN = np.radians(88)


class _Walking(HandlingTask):
    """The prop goes as far as the centre of mass does, which a stoop leaves where it was."""

    def _with(
        self, move: Move, spot: FloatArray, heading: float, text: str, pace: float
    ) -> Directions:
        """A straight walk, on which the hands take the prop along."""
        grasp, way = held(self.scene, self.name), np.linalg.norm(spot[:2] - self.scene.here)
        frames = round(FPS * (0.7 + way / pace / self.scene.size))
        goal = Goal(smpl.PELVIS, frames - 1, spot * [1, 1, np.nan], heading, floor=self._floor())
        moves = (replace(move, wrists=grasp),)
        handling = Handling(self.name, moves, tuple(grasp), is_grounded=True)
        return replace(Directions.to_act(text, frames, goal), handlings=(handling,))


class Slide(_Walking):
    def _steps(self) -> Steps:
        if len(self._free_hands()) < 2:
            return self._refuse("needs both hands. Put down what they hold first.")
        box, size, sign = (
            self.scene.box(self.name),
            self.scene.size,
            1 - 2 * (self.task.kind == "pull"),
        )
        wanted = box.centre[:2] + sign * 1.5 * size * unit(box.centre[:2] - self.scene.here)
        if self.task.position is not None:
            wanted = np.array(self.task.position)
        way = np.append(unit(wanted - box.centre[:2]), 0)
        heading = float(rot.bearing(sign * way))
        facing, placed = rot.about("Z", heading), self.placed
        low, high = grasps.extents(self.prop, placed, facing)
        near = facing @ [(low[0] + high[0]) / 2, high[1], 0]
        yield from self._stand_at((near + _AT_CRATE * size * facing[:, 1])[:2], heading)
        if self._weight > _HEAVIEST:
            return self._refuse("is too heavy to slide. Make it lighter, or raise the strength.")
        grasp, is_low = {}, high[2] < self._floor() + 1.15 * size
        for wrist in smpl.WRISTS:
            point = (
                box.centre + side_of(wrist) * min(0.18 * size, 0.3 * (high - low)[0]) * facing[:, 0]
            )
            point[2] = high[2] - 0.01 if is_low else self._floor() + 1.2 * size
            point, normal = grasps.surface(self.prop, placed, point, facing[:, 1])
            if is_low:
                point, normal = grasps.surface(
                    self.prop, placed, point - 0.05 * size * facing[:, 1], UP
                )
            fingers = -facing[:, 1] if is_low else UP
            hand = grasps.hand_on(self._shot.character, wrist, point, normal, fingers)
            grasp[wrist] = np.linalg.inv(placed) @ hand
        if (yield from self._close(grasp)):
            start, placed = centres(self.scene.body)[-1], self.placed
            far = float(np.append(wanted - self.scene.box(self.name).centre[:2], 0) @ way)

            def place(plan: Motion) -> FloatArray:
                return shifted(
                    placed, np.outer(np.clip((centres(plan) - start) @ way, 0, far), way)
                )

            text = "walk forward" if sign > 0 else "walk backward"
            yield self._with(
                Move(0, 6, place), start + far * way, heading, text, _PACE / (1 + self._weight)
            )
        yield from self._let_go()
        miss = np.linalg.norm(self.scene.box(self.name).centre[:2] - wanted)
        return bool(miss < _NEAR_ENOUGH * size)


class Open(_Walking):
    def _steps(self) -> Steps:
        assert self.prop.hinge
        box, placed, size = self.scene.box(self.name), self.placed, self.scene.size
        hinge = (placed @ [*self.prop.hinge, 1])[:3] * [1, 1, 0]
        # Along the leaf from its hinge, and through the doorway.
        along = unit(
            placed[:3, int(np.argmax(box.half * (np.abs(placed[2, :3]) < 0.5)))] * [1, 1, 0]
        )
        along *= np.sign((box.centre - hinge) @ along)
        through = np.cross(UP, along)
        turn = float(np.sign((box.centre - self.scene.body.root[-1]) @ through)) or 1.0
        through, heading = turn * through, float(rot.bearing(turn * through))
        width = grasps.extents(self.prop, placed, along[:, None])[1, 0] - hinge @ along
        lane = hinge + max(width - 0.38 * size, 0.58 * width) * along
        if not (free := self._free_hands()):
            return self._refuse("needs a free hand. Put something down first.")
        # The hand on the hinge's side can follow the door all the way round.
        wrist = smpl.WRISTS[int(turn < 0)]
        wrist = smpl.NAMES.index(self.task.joint) if self.task.joint else wrist
        wrist = wrist if wrist in free else free[0]
        yield from self._stand_at(
            (lane + 0.1 * size * along - _AT_DOOR * size * through)[:2], heading
        )
        handle = hinge + (width - 0.08 * size) * along + (self._floor() + 1.05 * size) * UP
        if self.task.grip:
            handle = (placed @ [*self.task.grip, 1])[:3]
        handle += through * ((box.centre - handle) @ through)
        handle = grasps.surface(self.prop, placed, handle, -through)[0]
        _, tips, thickness = grasps.palm(self._shot.character, wrist)
        point = handle - tips * through - thickness * UP
        hand = grasps.hand_on(self._shot.character, wrist, point, UP, through)
        if not (yield from self._close({wrist: np.linalg.inv(placed) @ hand})):
            yield from self._let_go()
            return False
        start, closed, placed = centres(self.scene.body)[-1], placed, self.placed
        travel = (_AT_DOOR + 0.5) * size

        def place(plan: Motion) -> FloatArray:
            # So the handle keeps about the same way ahead of the body.
            share = np.clip((centres(plan) - start) @ through / travel, 0, 1) ** 1.4
            turned = rot.about("Z", turn * _OPEN * share)
            return pose(hinge - turned @ hinge, turned) @ placed

        inside = start + travel * through + along * ((lane - start) @ along)
        step = self._with(Move(0, 20, place, stoops=False), inside, heading, "walk forward", _PACE)
        # It walks on without a halt, and lets go on the way.
        beyond = (lane + (width + 0.4 * size) * through) * [1, 1, np.nan]
        onward = replace(step.goals[0], frame=_ONWARD - 1, positions=beyond)
        yield replace(step, goals=[*step.goals, onward.shifted(step.frames)])
        yield replace(
            Directions.to_act(step.text, _ONWARD, onward), handlings=(freeing(self.name),)
        )
        swung = rot.angle_between(closed[:3, :3], self.placed[:3, :3])
        return bool(swung > _OPEN / 2 and (self.scene.body.root[-1] - hinge) @ through > 0.5 * size)

    def _off(self, grasp: grasps.Grasp) -> grasps.Grasp:
        return grasps.opened(grasp, 0.02 * self.scene.size, 0.06 * self.scene.size)

    def _pressed(self, grasp: grasps.Grasp, depth: float) -> grasps.Grasp:
        return grasps.opened(grasp, 0, -depth)
