"""Laying a line's moments out in time and on the floor, as beats, targets and looks."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...bridge import _limits as limits
from ...bridge.directions import Task
from ...bridge.looks import Look
from ...bridge.parts import clash
from ...bridge.shot import Beat, Target
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray
from ...rigs.errors import shown
from ..scene.places import Place, spot_at, support
from . import lengths
from .errands import Errand, Setting
from .moments import Moment, Step
from .repertoire import IDLE
from .wording import Wording, worded

# In metres for the default character: the room that is left before a thing, a person and a seat.
_BEFORE_THING, _BEFORE_PERSON, _BEFORE_SEAT = 0.4, 0.65, 0.3
# In metres too: a step's length, a way not worth walking, a table's height, and a wrist's gap.
_STEP, _THERE, _TABLE, _HAND = 0.7, 0.3, 0.5, 0.08
_SEAT_HEIGHTS = (0.2, 0.7)
# A body turns to what is farther aside than this, and steps round by less than the second.
_OUT_OF_SIGHT, _SLIGHT_TURN, _HALF_TURN = np.radians([80, 55, 135])
# In seconds: a look, a stop, and three things that are done once the body is in its place.
_LOOK, _STOP, _TAKING, _TOPPLING, _SITTING = 2.0, 1.0, 2.0, 4.0, 4.5
# In m/s: how fast a task walks to its prop.
_TASK_PACE = 0.75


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
    setting: Setting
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
    _last_at: Place | None = None

    def add(self, moment: Moment, later: list[Moment]) -> None:
        step, *riders = map(_sided, moment)
        errand = self.setting.errand(step, self.here)
        if errand is None and step.action == "sit down" and self._is_seat(self._last_at):
            errand = Errand("sit", self._last_at)
        coming = self._coming(later)
        least = max((self._seconds(rider) or 0 for rider in riders), default=0)
        if self.wording.travels(step.action):
            self._travel(
                step,
                errand,
                coming,
                least,
                self.wording.travels(later[0][0].action) if later else False,
            )
        elif step.action in ("turn", "turn around") and (errand or coming or step.measures.degrees):
            self._turn_to(step, errand, coming)
        else:
            if step.action == "turn" and not step.side and later:
                step = replace(step, side=-1, text=worded("turn", -1))
            self._act(step, errand, least)
        first, last = self.laid[-1].beat.frames
        if errand and errand.kind == "look":
            self._look(errand, (first, last))
        for rider in riders:
            self._ride(rider, first, last)

    def arrive(self, spot: FloatArray, start: FloatArray, degrees: float | None = None) -> None:
        """Take the body to have come from one place to another, whatever was reckoned."""
        if np.linalg.norm(spot - start) > _THERE * self.size:
            self.heading = float(rot.bearing(spot - start))
        self.here, self.heading = spot, self.heading if degrees is None else math.radians(degrees)

    def _coming(self, later: list[Moment]) -> Errand | None:
        """The next moment's errand, if it has to go somewhere for it."""
        errand = self.setting.errand(replace(later[0][0], notes=[]), self.here) if later else None
        return errand if errand and errand.kind not in ("look", "leave", "face") else None

    def _travel(
        self, step: Step, errand: Errand | None, coming: Errand | None, least: float, goes_on: bool
    ) -> None:
        each = lengths.usual(self.wording, step, self.posture)
        pace, aside = lengths.pace(each, step) * self.size, lengths.aside(each, step.side)
        ready, said, measures = self._ready(step), self._said(step), step.measures
        metres = measures.metres or (measures.steps or 0) * _STEP * step.size * self.size
        course = self.heading + (aside or step.side * np.pi / 2)
        goal = errand if errand and errand.kind != "leave" else None
        if errand and errand.kind == "leave":
            course = float(rot.bearing(self.here - errand.place.centre[:2]))
        is_led = bool(metres) or abs(rot.wrap(course - self.heading - aside)) > 0.01
        if (goal is None and coming and not (is_led or aside or said)) or (
            goal
            and coming
            and not goes_on
            and goal.place in (coming.place, self._holder(coming.place))
        ):
            goal = coming
        facing = None
        if goal is None:
            seconds = said or max(lengths.OPEN_SECONDS, least)
            turn = float(rot.wrap(course - aside - self.heading))
            way = metres or pace * max(seconds - lengths.going(0, turn, 1), seconds / 2)
            spot = self.here + way * rot.forward(course)[:2]
        else:
            spot, facing = self._spot(goal)
            course = float(rot.bearing(spot - self.here))
            if goal is coming and goes_on:
                spot, facing = (self.here + spot) / 2, None
            elif metres and metres < np.linalg.norm(spot - self.here):
                spot, facing = self.here + metres * rot.forward(course)[:2], None
        turns = [course - aside - self.heading, 0 if facing is None else facing - course + aside]
        way = float(np.linalg.norm(spot - self.here))
        if goal or metres:
            turning = float(np.abs(rot.wrap(turns)).sum()) * (way > _THERE * self.size)
            seconds = said or max(lengths.going(way, turning, pace), least)
        is_placed = bool(goal or is_led)
        self._lay(step, ready + seconds, not (is_placed or said), is_placed or bool(said))
        self.here, self.heading = spot, course - aside if facing is None else facing
        name = f"At {(self._holder(goal.place) or goal.place).name}" if goal else "Mark"
        self._stand(name, facing is not None, is_placed)
        self._last_at = goal.place if goal else None

    def _turn_to(self, step: Step, errand: Errand | None, coming: Errand | None) -> None:
        if errand:
            angle = self._angle_to(errand.place.centre)
        elif step.measures.degrees:
            angle = math.radians(step.measures.degrees) * (step.side or -1)
        elif coming and step.action == "turn" and not step.side:
            angle = self._angle_to(self._spot(coming)[0])
            angle = math.copysign(max(abs(angle), _SLIGHT_TURN), angle)
        else:
            self._act(step, None, 0)
            return
        self._turn(step, angle)

    def _turn(self, step: Step, angle: float) -> None:
        action, side = "turn around" if abs(angle) > _HALF_TURN else "turn", int(np.sign(angle))
        if abs(angle) < _SLIGHT_TURN:
            step = replace(step, text="stand", action=IDLE, side=0)
        else:
            step = replace(step, text=worded(action, side), action=action, side=side)
        self._lay(step, self._ready(step) + (self._seconds(step) or _STOP), is_timed=True)
        self.heading += angle
        self._stand("Facing", True)

    def _act(self, step: Step, errand: Errand | None, least: float) -> None:
        if errand and errand.kind == "sit" and self._is_seat(errand.place):
            self._sit(step, errand.place, least)
            return
        if errand and errand.kind == "strike" and errand.is_movable:
            way = np.linalg.norm(self._spot(errand)[0] - self.here)
            seconds = lengths.going(float(way), np.pi / 2, _TASK_PACE * self.size) + _TOPPLING
            task = Task("strike", prop=errand.place.name, joint=errand.joint(step))
            self._lay(step, self._ready(step) + seconds, is_timed=True, task=task)
            self.here = self._spot(errand)[0]
            return
        if errand and errand.kind == "look":
            angle = self._angle_to(errand.place.centre)
            if self.posture == "standing" and abs(angle) > _OUT_OF_SIGHT:
                self._turn(Step("", IDLE), angle)
        elif errand and errand.kind != "leave" and self.posture == "standing":
            self._approach(errand)
        if step.action == "sit down" and self.posture != "seated":
            why = f"{shown(errand.place.name)} is no seat" if errand else "No seat is named"
            step.notes.append(("scene", f"{why}. With no Sit task, the character sits on air."))
        if errand and errand.kind == "take":
            step, least = self._taking(step, errand.place), max(least, _TAKING)
        each, need = lengths.usual(self.wording, step, self.posture), self._seconds(step)
        is_timed = bool(self._said(step) or step.measures.count)
        seconds = self._said(step) or max(need or lengths.OPEN_SECONDS, least)
        self._lay(step, self._ready(step) + seconds, need is None, is_timed)
        if errand and errand.kind in ("take", "strike"):
            self._touch(errand, step, lengths.climax(each))
        elif step.action not in (None, IDLE) and not any(own.loops for own in each):
            x, y, turn = np.array(lengths.travel(each, step.side)) * (step.measures.count or 1)
            self.here = (
                self.here + self.size * rot.rotate(rot.about("Z", self.heading), [x, y, 0])[:2]
            )
            self.heading += turn if abs(turn) > _SLIGHT_TURN else 0

    def _taking(self, step: Step, thing: Place) -> Step:
        """From the floor or from a table, as its height has it."""
        note = f"The character reaches for {shown(thing.name)}, which is not carried: it stays put."
        step.notes.append(("scene", note))
        action = "pick up from table" if thing.centre[2] > _TABLE * self.size else "pick up"
        if step.action in ("pick up", "pick up from table") and step.action != action:
            return replace(step, action=action, text=worded(action, step.side))
        return step

    def _touch(self, errand: Errand, step: Step, share: float) -> None:
        (first, last), thing = self.laid[-1].beat.frames, errand.place
        joint, ahead = errand.joint(step), rot.forward(self.heading)
        height = thing.centre[2] + _HAND / 2 * self.size
        if errand.kind == "strike":
            height = min((0.55 if "foot" in joint else 1.35) * self.size, 0.85 * thing.top)
        point = (
            np.append(thing.centre[:2], height) - (thing.half[:2].min() + _HAND * self.size) * ahead
        )
        frame = first + round(share * (last - first) / (step.measures.count or 1))
        self._commit(Target(joint, frame, tuple(point.tolist()), name=f"Reach {thing.name}"))

    def _approach(self, errand: Errand) -> None:
        """The line need not say that the character walks to what it handles."""
        if np.linalg.norm(self._spot(errand)[0] - self.here) > _THERE * self.size:
            self._travel(Step("walk", "walk"), errand, None, 0, False)
        elif abs(angle := self._angle_to(errand.place.centre)) > _SLIGHT_TURN:
            self._turn(Step("", IDLE), angle)

    def _sit(self, step: Step, seat: Place, least: float) -> None:
        spot, _ = self._spot(Errand("sit", seat))
        way, course = np.linalg.norm(spot - self.here), rot.bearing(spot - self.here)
        if seat.local(self.here)[1] > -seat.half[1]:
            way += 2 * seat.half[:2].sum()
        turning = np.abs(rot.wrap([course - self.heading, seat.heading - course])).sum()
        going = lengths.going(float(way), float(turning), _TASK_PACE * self.size)
        seconds = going + max(_SITTING, least) + (self._said(step) or 0)
        self._lay(step, seconds, is_timed=True, task=Task("sit", prop=seat.name))
        self._commit()
        self.here, self.heading = seat.world(0, -seat.half[1] / 2), seat.heading

    def _ride(self, rider: Step, first: int, last: int) -> None:
        if said := self._said(rider):
            last = min(first + round(said * self.fps) - 1, last)
        errand = self.setting.errand(rider, self.here)
        if errand and errand.kind == "look":
            self._look(errand, (first, last))
        if rider.looks:
            self.laid[-1].step.notes += rider.notes
        else:
            self.laid.append(Laid(_beat(rider, (first, last)), rider, is_timed=True))

    def _look(self, errand: Errand, frames: tuple[int, int]) -> None:
        place = errand.place
        self.looks = [
            e for e in self.looks if e.frames[1] < frames[0] or not clash([e.part], [errand.part])
        ]
        if place.is_character:
            self.looks.append(Look(frames, character=place.name, part=errand.part, name=place.name))
        else:
            point = tuple(place.centre.tolist())
            self.looks.append(Look(frames, point, part=errand.part, name=place.name))

    def _spot(self, errand: Errand) -> tuple[FloatArray, float | None]:
        """Where to stand for it, and the way to face there."""
        place, among = errand.place, self.setting.places.values()
        if errand.kind == "sit":
            return place.world(0, -place.half[1] - _BEFORE_SEAT * self.size), None
        room = (_BEFORE_PERSON if place.is_character else _BEFORE_THING) * self.size
        base = self._holder(place) or place
        if base.is_in_the_way and not (
            base.is_panel or self._is_seat(base) or errand.kind == "strike"
        ):
            self.obstacles.add(base.name)
        if errand.kind == "pass":
            return spot_at(place, 2 * place.centre[:2] - self.here, 2 * room, among), None
        if base.is_mark and errand.kind == "go":
            return place.centre[:2], None
        spot = spot_at(place, self.here, room, among)
        nearest = np.clip(place.local(spot), -place.half[:2], place.half[:2])
        return spot, float(rot.bearing(place.world(*nearest) - spot))

    def _holder(self, place: Place) -> Place | None:
        return support(place, self.setting.places.values())

    def _is_seat(self, place: Place | None) -> bool:
        low, high = (self.size * height for height in _SEAT_HEIGHTS)
        return place is not None and not place.is_character and low < place.top < high

    def _angle_to(self, point: FloatArray) -> float:
        return float(rot.wrap(rot.bearing(point[:2] - self.here) - self.heading))

    def _said(self, step: Step) -> float | None:
        """The seconds that the line gives a step."""
        return step.measures.seconds or (step.measures.frames or 0) / self.fps or None

    def _seconds(self, step: Step) -> float | None:
        if said := self._said(step):
            return said
        if not step.is_own:
            return _LOOK if step.looks else _STOP
        return lengths.acting(lengths.usual(self.wording, step, self.posture), step)

    def _ready(self, step: Step) -> float:
        if step.action in (None, IDLE) or self.wording.casting.leads_to(step.action) == "standing":
            return 0.0
        return lengths.getting_ready(lengths.usual(self.wording, step, self.posture), self.posture)

    def _lay(
        self,
        step: Step,
        seconds: float,
        is_open: bool = False,
        is_timed: bool = False,
        task: Task | None = None,
    ) -> None:
        frames = self.frame, self.frame + max(round(seconds * self.fps), 1) - 1
        self.laid.append(Laid(_beat(step, frames, task), step, is_open, is_timed))
        self.frame = frames[1] + 1
        self.posture = self.wording.posture_after(step.action, self.posture)

    def _stand(self, name: str, faces: bool, is_asked: bool = True) -> None:
        heading = math.degrees(rot.wrap(self.heading)) if faces else None
        x, y = self.here.tolist()
        self._reckoned.append(Target("pelvis", self.frame - 1, (x, y, None), heading, name))
        if is_asked:
            self._commit()

    def _commit(self, *targets: Target) -> None:
        self.targets += [*self._reckoned, *targets]
        self._reckoned = []


def _sided(step: Step) -> Step:
    """A look points with one arm, so the performance under it must not point with the other."""
    if step.action == "point" and not step.side and any(each.names for each in step.mentions):
        return replace(step, side=-1, text=f"{step.text} with the right hand")
    return step


def _beat(step: Step, frames: tuple[int, int], task: Task | None = None) -> Beat:
    count = step.measures.count
    count = min(count, limits.MAX_COUNT) if count else None
    return Beat(step.text, frames, task, step.parts, count, step.speed, step.size)
