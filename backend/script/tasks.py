"""The four tasks. Each gives DiP a series of steps, and says when it is done."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from ...bridge.directions import Task
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.contacts import speeds
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..scene.props import Box, Scene
from ..steering.directions import Directions
from ..steering.routes import ROUTE_PACE, Router

_WALK, _STAND = "walk forward", "stand still"
_PACE, _TURN_RATE = 0.75, np.radians(140)
# Lengths are metres for the default character.
_REACHED, _STOREY = 0.3, 1.0
_PELVIS_OVER_SEAT, _SEAT_DEPTH_USED, _FEET_TO_PELVIS = 0.11, 0.16, 0.4
_ELBOW_ROOM = 0.45
_STRIKE_FRAME, _SITTING_FRAMES, _GETTING_UP_FRAMES = 28, 76, 240
_TOPPLED, _STILL_STANDING = np.radians(60), np.radians(15)


class RunningTask(ABC):
    """A task under way. ``scene`` is kept up to date by whoever runs it.

    Attributes:
        afterwards: The text for any frames that are left when the task is done.
    """

    afterwards = _STAND

    def __init__(self, task: Task, text: str, scene: Scene, knows_postures: bool) -> None:
        self.task, self.text, self.scene, self._knows_postures = task, text, scene, knows_postures

    @abstractmethod
    def steps(self) -> Iterator[Directions]:
        """One span at a time, without end: a task that has not worked is tried again."""

    @abstractmethod
    def is_done(self) -> bool:
        """Called once for each new scene."""

    def _go(
        self, spot: FloatArray, heading: float = np.nan, text: str = _WALK, floor: float = np.nan
    ) -> Directions:
        """A walk that has the time that its route needs. ``floor`` is as for a `Goal`."""
        size, facing = self.scene.size, self.scene.body.headings[-1]
        goal = Goal(smpl.PELVIS, 0, np.append(spot, np.nan), heading, floor=floor)
        route = Router(self.scene).route(goal)
        distance = np.linalg.norm(spot - self.scene.here) / size
        first = last = rot.bearing(spot - self.scene.here) if distance > 0.6 else facing
        seconds = distance / _PACE
        if route and not route.is_direct and route.length > size:
            (first, last), seconds = route.bearings, route.seconds(ROUTE_PACE * size)
        turning = np.nansum(np.abs(rot.wrap([first - facing, heading - last])))
        frames = round(FPS * (0.6 + seconds + turning / _TURN_RATE))
        return Directions.to_act(text, frames, goal.shifted(frames - 1))

    def _stand_at(
        self, spot: FloatArray, heading: float, floor: float = np.nan
    ) -> Iterator[Directions]:
        for _ in range(2):
            near = self._is_at(spot, 0.15, floor)
            if not near or abs(rot.wrap(heading - self.scene.body.headings[-1])) > 0.35:
                yield self._go(spot, heading, floor=floor)

    def _is_at(self, spot: FloatArray, within: float, floor: float = np.nan) -> bool:
        scene, size = self.scene, self.scene.size
        if np.linalg.norm(spot - scene.here) >= within * size:
            return False
        goal = Goal(smpl.PELVIS, 0, np.append(spot, np.nan), floor=floor)
        return bool(abs(Router(scene).under(goal)[2] - scene.feet[2]) < _STOREY * size)


class _Reach(RunningTask):
    def steps(self) -> Iterator[Directions]:
        while True:
            yield self._go(np.array(self.task.position), text=self.text, floor=_floor(self.task))

    def is_done(self) -> bool:
        return self._is_at(np.array(self.task.position), _REACHED, _floor(self.task))


class _Sit(RunningTask):
    afterwards = "stay seated"

    def steps(self) -> Iterator[Directions]:
        seat, size = self._seat(), self.scene.size
        front = -seat.half[1]
        depth = min(front + _SEAT_DEPTH_USED * size, 0)
        heading = float(rot.heading(seat.axes))
        for corner in _way_round(seat, self.scene.here, _ELBOW_ROOM * size):
            yield self._go(corner)
        yield from self._stand_at(seat.world(0, depth - _FEET_TO_PELVIS * size), heading)
        seated = np.append(seat.world(0, depth), seat.top + _PELVIS_OVER_SEAT * size)
        frame = _SITTING_FRAMES if self._knows_postures else 40
        yield Directions.to_act(self.text, frame + 8, Goal(smpl.PELVIS, frame, seated, heading))
        while True:
            yield Directions.to_act(self.text, 24, Goal(smpl.PELVIS, 23, seated, heading))

    def is_done(self) -> bool:
        seat, body, size = self._seat(), self.scene.body, self.scene.size
        over = (np.abs(seat.local(body.root[-1])[:2]) < seat.half[:2]).all()
        down = 0 < body.root[-1, 2] - seat.top < (_PELVIS_OVER_SEAT + 0.06) * size
        at_rest = speeds(body.root[-4:], body.fps).max() < 0.15 * size
        trunk_up = body.world_rotations[-1, smpl.SPINE3, 2, 2] > 0.5
        carried = not self.scene.touches or any(
            p == self.task.prop for _, p in self.scene.touches[-1]
        )
        return bool(over and down and at_rest and trunk_up and carried)

    def _seat(self) -> Box:
        return self.scene.box(self.task.prop or "")


class _GetUp(RunningTask):
    def steps(self) -> Iterator[Directions]:
        while self._knows_postures:
            yield Directions.to_act(self.text, _GETTING_UP_FRAMES)
        while True:
            body = self.scene.body
            feet = smpl.sole_positions(body[-1:]).mean(axis=(0, 1, 2))
            standing = feet + np.array([0, 0, 0.97 * body.skeleton.offsets[0, 2]])
            frames = round(26 + 80 * max(standing[2] - body.root[-1, 2], 0) / self.scene.size)
            yield Directions.to_act(self.text, frames + 8, Goal(smpl.PELVIS, frames, standing))

    def is_done(self) -> bool:
        body = self.scene.body[-1:]
        soles = smpl.sole_positions(body)[0]
        tall = body.root[0, 2] - soles[..., 2].min() > 0.92 * body.skeleton.offsets[0, 2]
        over_feet = np.linalg.norm(soles.mean(axis=(0, 1))[:2] - self.scene.here)
        upright = body.world_rotations[0, smpl.SPINE3, 2, 2] > 0.85
        return bool(tall and upright and over_feet < 0.15 * self.scene.size)


class _Strike(RunningTask):
    _struck = False

    def steps(self) -> Iterator[Directions]:
        joint, size = smpl.NAMES.index(self.task.joint or ""), self.scene.size
        reach, height = (0.45, 0.55) if joint in smpl.TOES else (0.42, 1.3)
        while True:
            prop = self.scene.box(self.task.prop or "")
            way = unit(prop.centre[:2] - self.scene.here)
            surface = prop.centre[:2] - way * prop.half[:2].min()
            yield from self._stand_at(surface - way * reach * size, float(rot.bearing(way)))
            through = np.append(surface + way * 0.22 * size, min(height * size, 0.85 * prop.top))
            # The feet that do not strike stay where they are, or the model makes a leap of it.
            soles = self.scene.body.positions[-1, smpl.TOES]
            feet = zip(smpl.TOES, soles, strict=True)
            stay = [Goal(toe, _STRIKE_FRAME, at) for toe, at in feet if toe != joint]
            strike = Goal(joint, _STRIKE_FRAME, through)
            yield Directions.to_act(self.text, _STRIKE_FRAME + 12, strike, *stay)
            yield Directions.to_act(_STAND, 24)

    def is_done(self) -> bool:
        """The chosen hand or foot touched the prop while it stood, and it has since toppled."""
        name, joint = self.task.prop or "", smpl.NAMES.index(self.task.joint or "")
        placed = self.scene.placed_box(name)
        if name not in self.scene.moved:
            # Without physics nothing topples, so reaching into the prop has to do.
            at = placed.local(self.scene.body.positions[:, joint])
            return bool((np.abs(at) < placed.half).all(axis=1).any())
        tilts = np.arccos(np.clip(self.scene.moved[name].rotations[:, 2] @ placed.axes[2], -1, 1))
        part = smpl.NAMES[smpl.PARENTS[joint] if joint in smpl.TOES else joint]
        for tilt, touching in zip(tilts, self.scene.touches, strict=True):
            self._struck |= tilt < _STILL_STANDING and (part, name) in touching
        return bool(self._struck and tilts[-1] > _TOPPLED)


def start_task(task: Task, text: str, scene: Scene, knows_postures: bool) -> RunningTask:
    kinds: dict[str, type[RunningTask]] = {
        "reach": _Reach,
        "strike": _Strike,
        "sit": _Sit,
        "get_up": _GetUp,
    }
    return kinds[task.kind](task, text, scene, knows_postures)


def destination(task: Task, scene: Scene) -> Goal | None:
    """What a task has to be walked to, as far as the shot fixes that."""
    if task.kind == "reach":
        return Goal(smpl.PELVIS, 0, np.append(np.array(task.position), np.nan), floor=_floor(task))
    if not any(prop.name == task.prop for prop in scene.props):
        return None
    return (
        Goal(smpl.WRISTS[1], 0, scene.box(task.prop or "").centre) if task.kind == "sit" else None
    )


def _floor(task: Task) -> float:
    return np.nan if task.floor is None else task.floor


def _way_round(seat: Box, start: FloatArray, room: float) -> Iterator[FloatArray]:
    """The corners to pass on the way to the front of a seat, from beside or behind it."""
    x, y, _ = seat.local(np.append(start, seat.centre[2]))
    side, front = np.copysign(seat.half[0] + room, x), -seat.half[1]
    if y > front and abs(x) < abs(side):
        yield seat.world(side, min(y, seat.half[1] + room))
    if y > front:
        yield seat.world(side, front - room)
