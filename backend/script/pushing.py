"""The tasks that walk a prop along without lifting it: pushing, pulling and opening a door."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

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
# In metres for the default character: how far the pelvis keeps from a crate that it pushes or pulls
# and from a door, and how near to its place a crate must end.
_AT_CRATE, _AT_DOOR, _NEAR_ENOUGH = (0.52, 0.44), 0.48, 0.25
# In metres too: a forward walk stops about so far short, and simulated arms give as much.
_GIVE = 0.12
# In m/s: with a prop that weighs nothing, pushing a door, pulling one, and with free hands.
_PACE, _PUSHING, _PULLING, _ONWARD = 0.75, 0.65, 0.55, 0.9
# The frames in which a walk gathers its pace, and loses it.
_GATHERING = 24
_OPEN = np.radians(44)
# A door that is pushed has turned by these angles when the body has gone so many metres. It keeps
# ahead of the toes, and is let go on the third, to swing on by itself.
_PUSHED, _PUSHED_BY = np.radians([9, 47, 72, 86]), np.array([0, 0.48, 0.79, 1.0])
# One that is pulled turns through these, and the body backs away by this share of the handle's way.
_PULLED, _DRAWN = np.radians(np.linspace(0, 72, 7)), 0.92


class _Walking(HandlingTask):
    """The prop goes as far as the centre of mass does, which a stoop leaves where it was."""

    def _along(self, text: str, pace: float, *places: FloatArray) -> list[Directions]:
        """A step to each place, of one walk. It starts and stops gently, as its hands are busy."""
        points = np.array([self.scene.here, *(place[:2] for place in places)])
        ways = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        count = round(FPS * ways[-1] / pace / self.scene.size) + _GATHERING
        frames = np.arange(1, count + 1)
        gone = np.minimum(np.minimum(frames, count + 1 - frames), _GATHERING).cumsum()
        gone = gone * ways[-1] / gone[-1]
        path, ends = interpolate(gone, ways, points), np.searchsorted(gone, ways[1:] - 1e-9) + 1
        return [
            Directions([ActionSpan(text, stop - start)], paths=(ground_path(path[start:]),))
            for start, stop in pairwise(sorted({0, *ends.tolist()}))
        ]

    def _with(self, walk: Directions, *moves: Move) -> Directions:
        grips = tuple(held(self.scene, self.name))
        return replace(walk, handlings=(Handling(self.name, moves, grips, is_grounded=True),))


class Slide(_Walking):
    def _steps(self) -> Steps:
        if len(self._free_hands()) < 2:
            return self._refuse("needs both hands. Put down what they hold first.")
        centre, size = self.scene.box(self.name).centre[:2], self.scene.size
        sign = -1 if self.task.kind == "pull" else 1
        wanted = centre + sign * 1.5 * size * unit(centre - self.scene.here)
        wanted = wanted if self.task.position is None else np.array(self.task.position)
        way = np.append(unit(wanted - centre), 0)
        heading = float(rot.bearing(sign * way))
        spot, grasp = self._facing(rot.about("Z", heading))
        yield from self._stand_at(spot[:2], heading)
        if self._weight > _HEAVIEST:
            return self._refuse("is too heavy to slide. Make it lighter, or raise the strength.")

        def left() -> FloatArray:
            return wanted - self.scene.box(self.name).centre[:2]

        if (yield from self._close(grasp)):
            for _ in range(2):
                far = float(left() @ way[:2])
                if far > _NEAR_ENOUGH / 2 * size and len(held(self.scene, self.name)) == 2:
                    yield from self._slide(way, far)
        return (yield from self._finish(lambda: bool(np.hypot(*left()) < _NEAR_ENOUGH * size)))

    def _facing(self, facing: FloatArray) -> tuple[FloatArray, grasps.Grasp]:
        """Where to stand with these axes, and where the hands then go."""
        placed, size, floor, back = self.placed, self.scene.size, self._floor(), facing[:, 1]
        low, high = grasps.extents(self.prop, placed, facing)
        (x, y, _), width = (low + high) / 2, (high - low)[0]
        # Any higher, and friction would tip it over.
        height = np.clip(0.33 * min(self.prop.size) / SLIDING, 0.85 * size, 1.2 * size)
        is_low = high[2] < floor + height + 0.08 * size

        def front(aside: float) -> tuple[FloatArray, FloatArray]:
            point = facing @ [x + aside, y, high[2] - 0.01 if is_low else floor + height]
            return grasps.surface(self.prop, placed, point, back)

        apart, grasp = min(0.16 * size, 0.25 * width), {}
        for wrist in smpl.WRISTS:
            (point, normal), fingers = front(side_of(wrist) * apart), -back if is_low else UP
            if is_low:
                point, normal = grasps.surface(self.prop, placed, point - 0.02 * size * back, UP)
            else:
                # The heel of the hand stands off, so that the forearm does not touch first.
                point, normal = point + 0.025 * size * normal, unit(normal + 0.45 * UP)
            hand = grasps.hand_on(self._shot.character, wrist, point, normal, fingers)
            grasp[wrist] = np.linalg.inv(placed) @ hand
        nearest = max(front(aside)[0] @ back for aside in np.linspace(-apart, apart, 5))
        room = _AT_CRATE[self.task.kind == "pull"] * size
        return facing @ [x, nearest + room, 0], grasp

    def _slide(self, way: FloatArray, far: float) -> Iterator[Directions]:
        start, placed, grasp = (
            centres(self.scene.body)[-1],
            self.placed,
            held(self.scene, self.name),
        )

        pulls = self.task.kind == "pull"
        most = far + _GIVE * self.scene.size * (self._shot.physics != "off")

        def place(plan: Motion) -> FloatArray:
            return shifted(placed, np.outer(np.clip((centres(plan) - start) @ way, 0, most), way))

        text = "walk backward" if pulls else "walk forward"
        end = self.scene.here + (most if pulls else far + _GIVE * self.scene.size) * way[:2]
        (walk,) = self._along(text, _PACE / (1 + self._weight), end)
        # The body leans into the friction as it sets off, and comes upright as it stops.
        leaning = Move(0, _GATHERING, place, grasp, force=-SLIDING * self._load * way)
        yield self._with(walk, leaning, Move(walk.frames - 12, walk.frames + 14, place, grasp))
        yield self._with(self._step(14))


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
        # Reaching across the body would drag it sideways, so it is the hand that stays nearer.
        pulls = self.task.swing == "toward"
        wrist = smpl.WRISTS[int((turn < 0) == pulls)]
        wrist = smpl.NAMES.index(self.task.joint) if self.task.joint else wrist
        wrist = wrist if wrist in free else free[0]
        spot = lane + size * (
            (0.2 if pulls else 0.06) * along - (_AT_DOOR + 0.04 * pulls) * through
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
        if not pulls:
            # They count from where the body was to stand, as it is the door that must keep clear.
            start = start - ((start - hinge) @ through + _AT_DOOR * size) * through
        hand = pose_of(self.scene.body, wrist)[-1]
        middle = (hand @ [*grasps.palm(self._shot.character, wrist)[0], 1])[:3]

        def place(plan: Motion) -> FloatArray:
            """The hand's middle, with axes that turn less than the door does."""
            turns = turn * np.interp((centres(plan) - start) @ way, gone, angles)
            swivel = rot.about("Z", turns * (0 if pulls else 0.8))
            return pose(hinge + rot.about("Z", turns) @ (middle - hinge), swivel)

        def swinging(frames: int, angle: float, drag: float) -> Move:
            """With the force that it takes at about that angle, as a share of its weight."""
            force = -drag * self._load * rot.about("Z", turn * angle) @ way
            grasp, lean = {wrist: shifted(hand, -middle)}, 0.0 if pulls else 0.1
            return Move(0, frames, place, grasp, stoops=False, lean=lean, force=force)

        aside = (lane - start) @ along + (0.14 if pulls else 0.02) * size
        text, end = (
            "walk backward" if pulls else "walk forward",
            start + gone[-1 if pulls else -2] * way,
        )
        end = end + aside * along
        beyond = lane + (width + 0.3 * size) * through
        if pulls:
            yield self._with(self._along(text, _PULLING, end)[0], swinging(14, 0, 0.08))
            yield self._doing(10, freeing(self.name))
            # It keeps clear of the door's edge, and only then makes for the middle of the doorway.
            edge = lane + 0.2 * size * along - 0.7 * width * through
            yield from self._along("walk forward", _ONWARD, edge, lane, beyond)
        else:
            # It walks on without a halt, and lets go on the way.
            first, *second, onward = self._along(text, _PUSHING, lane, end, beyond)
            yield self._with(first, swinging(12, 0.35, 0.15))
            # The door has its speed by now.
            for step in second:
                # A body that still leaned on it as it let go would lurch forward.
                upright = replace(swinging(step.frames, 1.0, 0), start=step.frames - 12)
                yield self._with(step, swinging(10, 1.0, 0.09), upright)
            yield replace(onward, handlings=(freeing(self.name, 0, 26),))
        swung = rot.angle_between(placed[:3, :3], self.placed[:3, :3])
        return bool(swung > _OPEN and (self.scene.body.root[-1] - hinge) @ through > 0.5 * size)

    def _off(self, grasp: grasps.Grasp) -> grasps.Grasp:
        return grasps.opened(grasp, 0.02 * self.scene.size, 0.06 * self.scene.size)

    def _pressed(self, grasp: grasps.Grasp, depth: float) -> grasps.Grasp:
        return grasps.opened(grasp, 0, -depth)
