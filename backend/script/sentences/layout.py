"""The beats, targets and looks that a line has become so far, and where they leave the body."""

import math
from dataclasses import dataclass, field

import numpy as np

from ....bridge import _limits as limits
from ....bridge.directions import Task
from ....bridge.looks import Look
from ....bridge.parts import clash
from ....bridge.shot import Beat, Target
from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ...scene.ground import UP, ground_of
from ...scene.places import Place, spot_at, support
from ...scene.props import Scene
from ...scene.seats import Seat, seats_on
from ...steering.furniture import best_seat, standing_at
from ...steering.routes import ROUTE_PACE, Route, Router
from ..repertoire import IDLE
from . import lengths
from .intents import Intent, Surroundings
from .moments import Step
from .wording import Wording

# In metres for the default character: the room that is left before a thing and a person.
_BEFORE_THING, _BEFORE_PERSON = 0.4, 0.65
# And before one who is shoved next, so that there is no stepping back for the run at them.
_RUN_UP = 1.25
_SEAT_HEIGHTS = (0.2, 0.7)
# In metres too: a way that is not worth walking.
THERE = 0.3
# The seconds for a look and for a stop.
_LOOK, STOP = 2.0, 1.0


@dataclass
class Laid:
    """Attributes:
    is_open: Whether any length would do for it.
    is_timed: Whether the line, and not only the action, says how long it is.
    """

    beat: Beat
    step: Step
    is_open: bool = False
    is_timed: bool = False


@dataclass
class Layout:
    """It follows the body as far as can be told before there is a take.

    Attributes:
        scene: The props among which ways are found.
        frame: The next that is free.
        floor: The height of the ground at ``here``.
        obstacles: The things that the body goes up to, and so must not go through.
        holding: What it has last picked up, and has not let go.
    """

    wording: Wording
    setting: Surroundings
    scene: Scene
    fps: float
    size: float
    frame: int
    here: FloatArray
    heading: float
    posture: str
    floor: float = 0.0
    laid: list[Laid] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    obstacles: set[str] = field(default_factory=set)
    # Where gaits with no goal should end, which matters only if a later beat has a place to be.
    _reckoned: list[Target] = field(default_factory=list)
    last_at: Place | None = None
    holding: Place | None = None

    def arrive(self, spot: FloatArray, start: FloatArray, degrees: float | None = None) -> None:
        """Take the body to have come from one place to another, whatever was reckoned."""
        if np.linalg.norm(spot - start) > THERE * self.size:
            self.heading = float(rot.bearing(spot - start))
        self.here, self.heading = spot, self.heading if degrees is None else math.radians(degrees)

    @property
    def router(self) -> Router:
        return Router(self.scene, np.append(self.here, self.floor))

    def way(self, spot: FloatArray, floor: float | None = None) -> Route | None:
        """The route to a place, unless a straight line will do, or nothing will."""
        route = self.router.route(
            standing_at(np.append(spot, self.floor if floor is None else floor))
        )
        return route if route and not route.is_direct and route.length > self.size else None

    def go(self, spot: FloatArray, heading: float | None, floor: float, pace: float) -> float:
        """Take the body to a place, and give the seconds that a task needs for it at this pace."""
        way, heading = spot - self.here, self.heading if heading is None else heading
        metres, pace = float(np.linalg.norm(way)), pace * self.size
        first = last = rot.bearing(way) if metres > 2 * THERE * self.size else self.heading
        if route := self.way(spot, floor):
            metres, (first, last) = pace * route.seconds(ROUTE_PACE * self.size), route.bearings
        turning = float(np.abs(rot.wrap(np.array([first - self.heading, heading - last]))).sum())
        self.here, self.floor, self.heading = spot, float(floor), heading
        return lengths.going(metres, turning, pace)

    def seat(self, place: Place) -> Seat | None:
        if place.is_character:
            return None
        prop, ground = self.scene.prop_now(place.name), ground_of(self.scene.props)
        seats = [best_seat(self.router, ground, prop), *seats_on(prop, ground, self.size)]
        return next(filter(None, seats), None)

    def look(self, intent: Intent, frames: tuple[int, int]) -> None:
        place = intent.place
        self.looks = [
            e for e in self.looks if e.frames[1] < frames[0] or not clash([e.part], [intent.part])
        ]
        if place.is_character:
            self.looks.append(Look(frames, character=place.name, part=intent.part, name=place.name))
        else:
            point = tuple(place.centre.tolist())
            self.looks.append(Look(frames, point, part=intent.part, name=place.name))

    def spot(self, intent: Intent) -> tuple[FloatArray, float | None]:
        """Where to stand for it, and the way to face there."""
        place, among = intent.place, self.setting.places.values()
        if intent.kind == "climb":
            return place.centre[:2], None
        if intent.kind == "sit" and (seat := self.seat(place)):
            return seat.stand[:2], None
        room = (_BEFORE_PERSON if place.is_character else _BEFORE_THING) * self.size
        if intent.kind == "shove":
            room = _RUN_UP * self.size
        base = self.holder(place) or place
        is_used = base.is_panel or self.is_seat(base) or intent.kind == "strike"
        if base.is_in_the_way and not is_used:
            self.obstacles.add(base.name)
        if intent.kind == "pass":
            return spot_at(place, 2 * place.centre[:2] - self.here, 2 * room, among), None
        if base.is_mark and intent.kind == "go":
            return place.centre[:2], None
        spot = spot_at(place, self.here, room, among)
        if not place.is_character and not self._can_stand(spot, place):
            found = self.router.stand(place.centre)
            spot = spot if found is None else found[:2]
        nearest = np.clip(place.local(spot), -place.half[:2], place.half[:2])
        return spot, float(rot.bearing(place.world(*nearest) - spot))

    def _can_stand(self, spot: FloatArray, place: Place) -> bool:
        """Whether there is room there, with no wall between it and the place."""
        route = self.router.route(standing_at(np.append(spot, place.floor)))
        if route is None or np.linalg.norm(route.end[:2] - spot) > THERE * self.size / 2:
            return False
        chest, ground = route.end + self.size * UP, ground_of(self.scene.props)
        met = ground.cast(chest, np.append(place.centre[:2] - spot, 0))
        return bool(met.distance > 1 or ground.props[met.prop].name == place.name)

    def holder(self, place: Place) -> Place | None:
        return support(place, self.setting.places.values())

    def is_seat(self, place: Place | None) -> bool:
        low, high = (self.size * height for height in _SEAT_HEIGHTS)
        seat = place and self.seat(place)
        return bool(seat and low < seat.place[2] - seat.stand[2] < high)

    def angle_to(self, point: FloatArray) -> float:
        return float(rot.wrap(rot.bearing(point[:2] - self.here) - self.heading))

    def said(self, step: Step) -> float | None:
        """The seconds that the line gives a step."""
        return step.measures.seconds or (step.measures.frames or 0) / self.fps or None

    def seconds(self, step: Step) -> float | None:
        if said := self.said(step):
            return said
        if not step.is_own:
            return _LOOK if step.looks else STOP
        return lengths.acting(self.wording, step, self.posture)

    def ready(self, step: Step) -> float:
        if step.action in (None, IDLE) or self.wording.casting.leads_to(step.action) == "standing":
            return 0.0
        return lengths.getting_ready(lengths.usual(self.wording, step, self.posture), self.posture)

    def lay(
        self,
        step: Step,
        seconds: float,
        is_open: bool = False,
        is_timed: bool = False,
        task: Task | None = None,
    ) -> None:
        frames = self.frame, self.frame + max(round(seconds * self.fps), 1) - 1
        self.laid.append(Laid(beat_of(step, frames, task), step, is_open, is_timed))
        self.frame = frames[1] + 1
        self.posture = self.wording.posture_after(step.action, self.posture)

    def stand(self, name: str, faces: bool, is_asked: bool = True) -> None:
        heading = math.degrees(rot.wrap(self.heading)) if faces else None
        x, y = self.here.tolist()
        floor = self.floor if self.scene.props else None
        target = Target("pelvis", self.frame - 1, (x, y, None), heading, name, floor=floor)
        self._reckoned.append(target)
        if is_asked:
            self.commit()

    def commit(self, *targets: Target) -> None:
        self.targets += [*self._reckoned, *targets]
        self._reckoned = []


def beat_of(step: Step, frames: tuple[int, int], task: Task | None = None) -> Beat:
    count = step.measures.count
    count = min(count, limits.MAX_COUNT) if count else None
    return Beat(step.text, frames, task, step.parts, count, step.speed, step.size)
