"""Reaching, striking, sitting, leaning and getting up. Each task gives DiP a series of steps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from ...bridge.directions import Task
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep, unit
from ...rigs.contacts import speeds
from ...rigs.errors import InputError, shown
from ..diffusion.features import FPS
from ..pin.goals import FARTHEST, Goal
from ..scene.floors import TIGHT
from ..scene.ground import UP, ground_of
from ..scene.props import Scene
from ..scene.seats import Seat, seats_on
from ..steering.directions import Directions
from ..steering.furniture import best_seat, best_support, standing_at
from ..steering.routes import ROUTE_PACE, Router

_WALK, _STAND = "walk forward", "stand still"
_PACE, _TURN_RATE = 0.75, np.radians(140)
# Lengths are metres for the default character.
_REACHED, _STOREY = 0.3, 1.0
_PELVIS_OVER_SEAT, _SAT_ON = 0.11, ("pelvis", "left_hip", "right_hip")
# The share of its height at rest that a pelvis has when standing, and against a wall.
_STANDING, _SLOUCHING = 0.975, 0.95
# To lean: where it stands, where its joints go, and how near they must come.
_BEFORE_WALL, _FROM_WALL = 0.35, {smpl.PELVIS: 0.1, smpl.HEAD: 0.15}
_BEFORE_TABLE, _ONTO_TABLE, _HANDS_APART, _WRIST_OVER_TABLE = 0.4, 0.07, 0.22, 0.03
_OVER_EDGE = 0.12
_LEANED, _LEANING = 0.08, ("stand still", "lean over table")
_SETTLING_FRAMES, _LEANING_FRAMES = 12, 42
_STRIKE_FRAME, _SITTING_FRAMES, _GETTING_UP_FRAMES = 28, 50, 240
_TOPPLED, _STILL_STANDING = np.radians(60), np.radians(15)


class RunningTask(ABC):
    """A task under way. ``scene`` is kept up to date by whoever runs it.

    Attributes:
        afterwards: The text for any frames that are left when the task is done.
        cause: Why it has been given up, if another try would do no better.
        lasts: Whether it goes on until its beat ends, though it is done.
        will_do: Whether it counts as done if its beat ends now, with only the hands to withdraw.
    """

    afterwards, cause, lasts, will_do = _STAND, "", False, False
    _least_walk = 0

    def __init__(self, task: Task, text: str, scene: Scene, knows_postures: bool) -> None:
        self.task, self.text, self.scene, self._knows_postures = task, text, scene, knows_postures

    @abstractmethod
    def steps(self) -> Iterator[Directions]:
        """One span at a time, until it is given up: a task that has not worked is tried again."""

    @abstractmethod
    def is_done(self) -> bool:
        """Called once for each new scene."""

    def paths(self, begun: int) -> list[Goal]:
        """Those that joints are to follow from now on, so many frames into the present step."""
        return []

    def _go(
        self, spot: FloatArray, heading: float = np.nan, text: str = _WALK, floor: float = np.nan
    ) -> Directions:
        """A walk that has the time that its route needs. ``floor`` is as for a `Goal`."""
        size, facing = self.scene.size, self.scene.body.headings[-1]
        goal = Goal(smpl.PELVIS, 0, np.append(spot, np.nan), heading, floor=floor)
        route = Router(self.scene).route(goal)
        distance = np.linalg.norm(spot - self.scene.here) / size
        first = last = rot.bearing(spot - self.scene.here) if distance > 0.6 else facing
        seconds = float(distance / _PACE)
        if route and not route.is_direct and route.length > size:
            (first, last), seconds = route.bearings, route.seconds(ROUTE_PACE * size)
        turning = np.nansum(np.abs(rot.wrap([first - facing, heading - last])))
        frames = max(round(FPS * (0.6 + seconds + turning / _TURN_RATE)), self._least_walk)
        return Directions.to_act(text, frames, goal.shifted(frames - 1))

    def _stand_at(
        self, spot: FloatArray, heading: float, floor: float = np.nan
    ) -> Iterator[Directions]:
        for _ in range(2):
            near = self._is_at(spot, 0.15, floor)
            if not near or abs(rot.wrap(heading - self.scene.body.headings[-1])) > 0.35:
                yield self._go(spot, heading, floor=floor)

    def _stand_up_at(self, place: FloatArray, heading: float) -> Iterator[Directions]:
        """At a place on the ground. With no heights to keep, a body may stoop as it turns."""
        rest = self.scene.body.skeleton.rest_positions[[smpl.PELVIS, smpl.HEAD]]
        pelvis, head = place + _STANDING * rest * UP
        for step in self._stand_at(place[:2], heading, place[2]):
            frames = range(step.frames - 1, max(step.frames - FARTHEST, 0), -_SETTLING_FRAMES)
            upright = [Goal(smpl.HEAD, frame, head * [np.nan, np.nan, 1]) for frame in frames]
            yield replace(step, goals=[replace(step.goals[0], positions=pelvis), *upright])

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
    _seat: Seat | None = None

    def steps(self) -> Iterator[Directions]:
        scene, size = self.scene, self.scene.size
        prop = scene.prop_now(self.task.prop or "")
        seat = self._seat = best_seat(Router(scene), ground_of(scene.props), prop)
        if seat is None:
            self.cause = f"There is no way to a seat on {shown(prop.name)}."
            return
        if not self._is_on(seat):
            yield from self._stand_up_at(seat.stand, seat.heading)
        seated = seat.place + _PELVIS_OVER_SEAT * size * UP
        frame = _SITTING_FRAMES if self._knows_postures else 40
        while True:
            goal = Goal(smpl.PELVIS, frame, seated, seat.heading)
            yield Directions.to_act(self.text, frame + 4, goal)
            frame = 12

    def is_done(self) -> bool:
        body, size = self.scene.body, self.scene.size
        at_rest = speeds(body.root[-4:], body.fps).max() < 0.15 * size
        trunk_up = body.world_rotations[-1, smpl.SPINE3, 2, 2] > 0.5
        touches = self.scene.touches
        carried = not touches or any(prop and part in _SAT_ON for part, prop in touches[-1])
        return bool(self._seat and self._is_on(self._seat) and at_rest and trunk_up and carried)

    def _is_on(self, seat: Seat) -> bool:
        size = self.scene.size
        x, y, z = (self.scene.body.root[-1] - seat.place) @ rot.about("Z", seat.heading)
        over = abs(x) < _REACHED * size and -seat.depth < y < _REACHED * size
        return bool(over and 0 < z < (_PELVIS_OVER_SEAT + 0.06) * size)


class _Lean(RunningTask):
    """With the back against a wall, or with the hands on a table, until its beat ends."""

    lasts = True
    _held: Mapping[int, FloatArray] = MappingProxyType({})

    def steps(self) -> Iterator[Directions]:
        scene, size = self.scene, self.scene.size
        prop = scene.prop_now(self.task.prop or "")
        support = best_support(Router(scene), ground_of(scene.props), prop)
        if support is None:
            self.cause = f"There is no way to a part of {shown(prop.name)} that can be leaned on."
            return
        foot, out, top = support.foot, size * rot.forward(support.heading), support.top
        spot = foot + out * (_BEFORE_WALL if top is None else _BEFORE_TABLE)
        heading = support.heading + np.pi * (top is not None)
        yield from self._stand_up_at(spot, heading)
        yield Directions.to_act(_STAND, _SETTLING_FRAMES)
        at = self.scene.body.positions[-1]
        wanted = {toe: at[toe] for toe in smpl.TOES}
        if top is None:
            for joint, gap in _FROM_WALL.items():
                wanted[joint] = at[joint] - out * ((at[joint] - foot) @ out / size**2 - gap)
            wanted[smpl.PELVIS][2] = foot[2] + _SLOUCHING * scene.body.skeleton.offsets[0, 2]
            wanted[smpl.HEAD][2] = np.nan
        else:
            hands = foot + (top + _WRIST_OVER_TABLE * size) * UP - _ONTO_TABLE * out
            for wrist, side in zip(smpl.WRISTS, (1, -1), strict=True):
                wanted[wrist] = hands + side * _HANDS_APART * np.cross(out, UP)
        self._from, self._held, self._heading = self.scene.body[-1:], wanted, heading
        text = _LEANING[top is not None]
        yield replace(Directions.to_act(text, 2**20), task=self.task)

    def paths(self, begun: int) -> list[Goal]:
        times = (begun + 1 + np.arange(2 * FARTHEST))[:, None] / _LEANING_FRAMES
        paths = []
        for joint, place in self._held.items():
            start, shares = self._from.positions[0, joint], smoothstep(times)
            turns, lift = None, 0 * UP
            if joint in smpl.WRISTS:
                # A hand rises before it comes over the edge, and its palm then lies flat.
                shares = smoothstep(2 * times - [0.8, 0.8, 0])
                side = -1 if joint == smpl.WRISTS[0] else 1
                flat = rot.about("Z", self._heading + side * np.pi / 2)
                turns = rot.slerp(self._from.world_rotations[:, joint], flat[None], shares[:, 2])
                lift = _OVER_EDGE * self.scene.size * np.sin(np.pi * times.clip(0, 1)) ** 2 * UP
            paths.append(Goal(joint, 0, start + shares * (place - start) + lift, rotations=turns))
        return paths

    def is_done(self) -> bool:
        at, near = self.scene.body.positions[-1], _LEANED * self.scene.size
        misses = [np.nan_to_num(at[j] - p) for j, p in self._held.items() if j not in smpl.TOES]
        return bool(misses and np.linalg.norm(misses, axis=1).max() < near)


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
            spot = surface - way * reach * size
            yield from self._stand_at(spot, float(rot.bearing(way)), prop.centre[2])
            floor = self.scene.feet[2]
            through = np.append(
                surface + way * 0.22 * size, floor + min(height * size, 0.85 * (prop.top - floor))
            )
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
        "lean": _Lean,
    }
    return kinds[task.kind](task, text, scene, knows_postures)


def destination(task: Task, scene: Scene, router: Router) -> Goal | None:
    """What a task has to be walked to, as far as the shot fixes that.

    Raises:
        InputError: Its prop cannot be used so.
    """
    if task.kind == "reach":
        return Goal(smpl.PELVIS, 0, np.append(np.array(task.position), np.nan), floor=_floor(task))
    if task.kind not in ("sit", "lean"):
        return None
    prop, ground = scene.prop_now(task.prop or ""), ground_of(scene.props)
    if task.kind == "sit" and (seat := best_seat(router, ground, prop)):
        return standing_at(seat.stand)
    if task.kind == "lean" and (support := best_support(router, ground, prop)):
        return standing_at(support.foot + TIGHT * scene.size * rot.forward(support.heading))
    name, near = shown(prop.name), Goal(smpl.WRISTS[1], 0, scene.box(prop.name).centre)
    if task.kind == "lean":
        raise InputError(
            f"There is no way to a part of {name} that can be leaned on. That is half a metre of "
            "a fixed prop: a wall as high as the shoulders, or the edge of a table."
        )
    if not seats_on(prop, ground, scene.size):
        raise InputError(
            f"{name} has no seat. That is a level part from {20 * scene.size:.0f} to "
            f"{80 * scene.size:.0f} cm high, which is open to one side."
        )
    if router.route(near):
        raise InputError(f"There is no room to stand before {name} to sit on it. Move it out.")
    return near


def _floor(task: Task) -> float:
    return np.nan if task.floor is None else task.floor
