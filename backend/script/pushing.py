"""The tasks that walk a prop along without lifting it: pushing, pulling and opening a door."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, interpolate, unit
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..physics.grips import SLIDING
from ..physics.loads import centres
from ..pin.paths import ground_path
from ..scene.ground import UP
from ..steering.directions import ActionSpan, Directions
from ..steering.handling import Handling, Move, pose, pose_of, shifted
from . import grasps
from .grasps import held, side_of
from .handling import HandlingTask, Steps
from .holding import freeing

# As a share of the body's own weight: the heaviest that it can slide.
_HEAVIEST = 0.6
# In metres for the default character: how far the pelvis keeps from a crate and from a door, and
# how near to its place a crate must end.
_AT_CRATE, _AT_DOOR, _NEAR_ENOUGH = 0.5, 0.48, 0.25
# In m/s: with a prop that weighs nothing, backward with a door, and with free hands.
_PACE, _DOOR_PACE, _ONWARD = 0.75, 0.55, 0.9
# The frames in which a walk gathers its pace, and loses it.
_GATHERING = 24
_OPEN = np.radians(44)
# A door that is pushed has turned by these angles when the body has gone so many metres. It keeps
# ahead of the toes, and slows before it is let go.
_PUSHED, _PUSHED_BY = np.radians([8, 72, 84]), np.array([0, 0.68, 0.9])
# One that is pulled turns through these, and the body backs away by this share of the handle's way.
_PULLED, _DRAWN = np.radians(np.linspace(0, 72, 7)), 0.92
# As a share of a door's weight: about the force that keeps it swinging.
_DRAG = 0.08


class _Walking(HandlingTask):
    """The prop goes as far as the centre of mass does, which a stoop leaves where it was."""

    def _along(self, text: str, pace: float, *places: FloatArray, goes_on: int = 0) -> Directions:
        """A walk through places that sets off and stops gently, as busy hands cannot save it.

        Args:
            goes_on: The step ends so many places before the last, without a halt.
        """
        points = np.array([self.scene.here, *(place[:2] for place in places)])
        ways = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        count = round(FPS * ways[-1] / pace / self.scene.size) + _GATHERING
        frames = np.arange(1, count + 1)
        gone = np.minimum(np.minimum(frames, count + 1 - frames), _GATHERING).cumsum()
        gone = gone * ways[-1] / gone[-1]
        path = ground_path(interpolate(gone, ways, points))
        length = int(np.searchsorted(gone, ways[-1 - goes_on] - 1e-9)) + 1
        return Directions([ActionSpan(text, length)], paths=(path,))

    def _with(self, walk: Directions, *moves: Move) -> Directions:
        grips = tuple(held(self.scene, self.name))
        return replace(walk, handlings=(Handling(self.name, moves, grips, is_grounded=True),))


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
        middle, is_low = (low[0] + high[0]) / 2, high[2] < self._floor() + 1.05 * size
        height = (
            high[2] - 0.01 if is_low else min(self._floor() + 1.25 * size, high[2] - 0.08 * size)
        )

        def front(aside: float) -> tuple[FloatArray, FloatArray]:
            point = facing @ [middle + aside, box.centre @ facing[:, 1], height]
            return grasps.surface(self.prop, placed, point, facing[:, 1])

        # A crate that is turned is taken on either side of the edge that it shows, if that is near.
        apart = min(0.16 * size, 0.25 * (high - low)[0])
        lane = max(
            apart * np.array([0, -0.4, 0.4, -0.8, 0.8]),
            key=lambda x: round(min(front(x + s * apart)[0] @ facing[:, 1] for s in (1, -1)), 2),
        )
        nearest = max(front(lane + s * apart)[0] @ facing[:, 1] for s in np.linspace(-1, 1, 5))
        spot = facing @ [middle + lane, nearest + _AT_CRATE * size, 0]
        yield from self._stand_at(spot[:2], heading)
        if self._weight > _HEAVIEST:
            return self._refuse("is too heavy to slide. Make it lighter, or raise the strength.")
        grasp = {}
        for wrist in smpl.WRISTS:
            point, normal = front(lane + side_of(wrist) * apart)
            if is_low:
                point, normal = grasps.surface(
                    self.prop, placed, point - 0.02 * size * facing[:, 1], UP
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
            grasp, pace = held(self.scene, self.name), _PACE / (1 + self._weight)
            walk = self._along(text, pace, self.scene.here + far * way[:2])
            # The body leans into the friction as it sets off, and comes upright as it stops.
            leaning = Move(0, _GATHERING, place, grasp, force=-SLIDING * self._load * way)
            yield self._with(walk, leaning)
            yield self._with(self._step(14), Move(0, 14, place, grasp))

        def is_there() -> bool:
            return bool(
                np.linalg.norm(self.scene.box(self.name).centre[:2] - wanted) < _NEAR_ENOUGH * size
            )

        return (yield from self._finish(is_there))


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
        pulls = self.task.swing == "toward"
        spot = lane + size * (
            (0.2 if pulls else 0.12) * along - (_AT_DOOR + 0.04 * pulls) * through
        )
        yield from self._stand_at(spot[:2], heading)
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
        radius = float((handle - hinge) @ along)
        # How far through the doorway the body has gone when the door has turned by each angle.
        angles, gone = _PUSHED, size * _PUSHED_BY
        if pulls:
            angles, gone = -_PULLED, _DRAWN * radius * np.sin(_PULLED)
        start, way = centres(self.scene.body)[-1], -through if pulls else through
        hand = pose_of(self.scene.body, wrist)[-1]
        middle = (hand @ [*grasps.palm(self._shot.character, wrist)[0], 1])[:3]

        def place(plan: Motion) -> FloatArray:
            """The hand's middle, with axes that turn less than the door does."""
            turns = turn * np.interp((centres(plan) - start) @ way, gone, angles)
            swivel = rot.about("Z", turns * (0 if pulls else 0.5))
            return pose(hinge + rot.about("Z", turns) @ (middle - hinge), swivel)

        force = -_DRAG * self._load * way
        move = Move(0, 14, place, {wrist: shifted(hand, -middle)}, stoops=False, force=force)
        aside = (lane - start) @ along + 0.14 * size * pulls
        text, end = "walk backward" if pulls else "walk forward", start + gone[-1] * way
        end = end + aside * along
        beyond = lane + (width + 0.1 * size) * through
        if pulls:
            yield self._with(self._along(text, _DOOR_PACE, end), move)
            yield self._doing(10, freeing(self.name))
            # It keeps clear of the door's edge, and only then makes for the middle of the doorway.
            edge = lane + 0.2 * size * along - 0.7 * width * through
            yield self._along("walk forward", _ONWARD, edge, lane + 0.04 * size * along, beyond)
        else:
            # It walks on without a halt, and lets go on the way.
            walk = self._along(text, _PACE, end, beyond, goes_on=1)
            yield self._with(walk, move)
            rest = ground_path(walk.paths[0].positions[walk.frames :, :2])
            onward = Directions([ActionSpan(text, rest.stop)], paths=(rest,))
            yield replace(onward, handlings=(freeing(self.name),))
        swung = rot.angle_between(placed[:3, :3], self.placed[:3, :3])
        return bool(swung > _OPEN and (self.scene.body.root[-1] - hinge) @ through > 0.5 * size)

    def _off(self, grasp: grasps.Grasp) -> grasps.Grasp:
        return grasps.opened(grasp, 0.02 * self.scene.size, 0.06 * self.scene.size)

    def _pressed(self, grasp: grasps.Grasp, depth: float) -> grasps.Grasp:
        return grasps.opened(grasp, 0, -depth)
