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
from ...scene.places import Place, spot_at, support
from ..repertoire import IDLE
from . import lengths
from .intents import Intent, Surroundings
from .moments import Step
from .wording import Wording

# In metres for the default character: the room that is left before a thing, a person and a seat.
_BEFORE_THING, _BEFORE_PERSON, _BEFORE_SEAT = 0.4, 0.65, 0.3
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
        frame: The next that is free.
        obstacles: The things that the body goes up to, and so must not go through.
    """

    wording: Wording
    setting: Surroundings
    fps: float
    size: float
    frame: int
    here: FloatArray
    heading: float
    posture: str
    laid: list[Laid] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    obstacles: set[str] = field(default_factory=set)
    # Where gaits with no goal should end, which matters only if a later beat has a place to be.
    _reckoned: list[Target] = field(default_factory=list)
    last_at: Place | None = None

    def arrive(self, spot: FloatArray, start: FloatArray, degrees: float | None = None) -> None:
        """Take the body to have come from one place to another, whatever was reckoned."""
        if np.linalg.norm(spot - start) > THERE * self.size:
            self.heading = float(rot.bearing(spot - start))
        self.here, self.heading = spot, self.heading if degrees is None else math.radians(degrees)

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
        if intent.kind == "sit":
            return place.world(0, -place.half[1] - _BEFORE_SEAT * self.size), None
        room = (_BEFORE_PERSON if place.is_character else _BEFORE_THING) * self.size
        base = self.holder(place) or place
        is_used = base.is_panel or self.is_seat(base) or intent.kind == "strike"
        if base.is_in_the_way and not is_used:
            self.obstacles.add(base.name)
        if intent.kind == "pass":
            return spot_at(place, 2 * place.centre[:2] - self.here, 2 * room, among), None
        if base.is_mark and intent.kind == "go":
            return place.centre[:2], None
        spot = spot_at(place, self.here, room, among)
        nearest = np.clip(place.local(spot), -place.half[:2], place.half[:2])
        return spot, float(rot.bearing(place.world(*nearest) - spot))

    def holder(self, place: Place) -> Place | None:
        return support(place, self.setting.places.values())

    def is_seat(self, place: Place | None) -> bool:
        low, high = (self.size * height for height in _SEAT_HEIGHTS)
        return place is not None and not place.is_character and low < place.top < high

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
        self._reckoned.append(Target("pelvis", self.frame - 1, (x, y, None), heading, name))
        if is_asked:
            self.commit()

    def commit(self, *targets: Target) -> None:
        self.targets += [*self._reckoned, *targets]
        self._reckoned = []


def beat_of(step: Step, frames: tuple[int, int], task: Task | None = None) -> Beat:
    count = step.measures.count
    count = min(count, limits.MAX_COUNT) if count else None
    return Beat(step.text, frames, task, step.parts, count, step.speed, step.size)
