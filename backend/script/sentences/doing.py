"""Laying out a moment of a line, and the steps that are done where the body stands."""

from dataclasses import replace

import numpy as np

from ....bridge.directions import Task
from ....bridge.shot import Target
from ....rigs import rotations as rot
from ....rigs.arrays import unit
from ....rigs.errors import shown
from ...diffusion.features import FPS
from ...scene.ground import ground_of
from ...scene.places import Place
from ...steering.furniture import best_support
from ..pairs import KINDS
from ..repertoire import IDLE
from . import lengths
from .going import SLIGHT_TURN, approach, asked_turn, travel, turn_by
from .handling import handle
from .intents import PAIRED_ACTIONS, Intent
from .layout import THERE, Laid, Layout, beat_of
from .moments import Moment, Step
from .together import shove_size
from .wording import worded

# In metres for the default character: the gap from a wrist to what it holds.
_HAND = 0.08
# A body turns to look at what is farther aside than this.
_OUT_OF_SIGHT = np.radians(80)
# The seconds for what is done once the body is in its place, and a task's pace on the way, in m/s.
_TAKING, _TOPPLING, _SITTING, _TASK_PACE = 2.0, 4.0, 6.5, 0.75
_LEANING = 5.0
# The seconds for two who have met to correct where they stand.
_SETTLING = 1.0


def lay_out(layout: Layout, moment: Moment, later: list[Moment]) -> None:
    """Lay one moment out. What comes later tells where a walk or a turn is headed."""
    step, *riders = map(_sided, moment)
    if (rest := handle(layout, step)) is None:
        first, last = layout.laid[-1].beat.frames
        for rider in riders:
            _ride(layout, rider, first, last)
        return
    step = rest
    intent = layout.setting.intent(step, layout.here)
    seat = layout.last_at
    if intent is None and step.action == "sit down" and seat and layout.is_seat(seat):
        intent = Intent("sit", seat)
    if intent is None and seat and seat.is_character and step.action in PAIRED_ACTIONS:
        intent = Intent(PAIRED_ACTIONS[step.action], seat)
    coming = _coming(layout, later)
    least = max((layout.seconds(rider) or 0 for rider in riders), default=0)
    if intent and intent.kind in KINDS:
        _meet(layout, step, intent)
    elif layout.wording.travels(step.action):
        goes_on = bool(later) and layout.wording.travels(later[0][0].action)
        goes_on &= not (coming and coming.kind in KINDS)
        travel(layout, step, intent, coming, least, goes_on)
    elif (angle := asked_turn(layout, step, intent, coming)) is not None:
        turn_by(layout, step, angle)
    else:
        if step.action == "turn" and not step.side and later:
            step = replace(step, side=-1, text=worded("turn", -1))
        _act(layout, step, intent, least)
    first, last = layout.laid[-1].beat.frames
    if intent and intent.kind == "look":
        layout.look(intent, (first, last))
    for rider in riders:
        _ride(layout, rider, first, last)


def _coming(layout: Layout, later: list[Moment]) -> Intent | None:
    """The next moment's intent, if it has to go somewhere for it."""
    intent = layout.setting.intent(replace(later[0][0], notes=[]), layout.here) if later else None
    return intent if intent and intent.kind not in ("look", "leave", "face") else None


def _meet(layout: Layout, step: Step, intent: Intent) -> None:
    """It has time to go the whole way, since the other may be a partner, who will not come."""
    kind, way = KINDS[intent.kind], intent.place.centre[:2] - layout.here
    metres = max(float(np.linalg.norm(way)) - kind.distance * layout.size, 0)
    going = lengths.going(metres, np.pi, _TASK_PACE * layout.size) + _SETTLING
    acting = layout.said(step) or lengths.OPEN_SECONDS if intent.kind == "talk" else 0
    notes = [note for note in step.notes if note[0] != "prompt"]
    step = replace(step, action=IDLE, notes=notes)
    if intent.kind == "shove":
        step.size, step.speed = round(shove_size(step.said, step.size), 2), 1.0
        step.notes = [note for note in notes if "changes nothing" not in note[1]]
    task = Task(intent.kind, character=intent.place.name)
    layout.lay(step, going + max(acting, kind.frames / FPS), is_timed=True, task=task)
    step.action = intent.kind.replace("_", " ")
    layout.commit()
    layout.here = layout.here + unit(way) * metres / (1 if intent.kind == "shove" else 2)
    layout.heading = float(rot.bearing(way))


def _act(layout: Layout, step: Step, intent: Intent | None, least: float) -> None:
    if intent and intent.kind == "sit" and layout.is_seat(intent.place):
        _sit(layout, step, intent.place, least)
        return
    if intent and intent.kind == "lean":
        _lean(layout, step, intent.place, least)
        return
    if intent and intent.kind == "strike" and intent.is_movable:
        seconds = layout.go(*layout.spot(intent), intent.place.floor, _TASK_PACE) + _TOPPLING
        task = Task("strike", prop=intent.place.name, joint=intent.joint(step))
        layout.lay(step, layout.ready(step) + seconds, is_timed=True, task=task)
        return
    if intent and intent.kind == "look":
        angle = layout.angle_to(intent.place.centre)
        if layout.posture == "standing" and abs(angle) > _OUT_OF_SIGHT:
            turn_by(layout, Step("", IDLE), angle)
    elif intent and intent.kind != "leave":
        approach(layout, intent)
    if step.action == "sit down" and layout.posture != "seated":
        why = f"{shown(intent.place.name)} is no seat" if intent else "No seat is named"
        step.notes.append(("scene", f"{why}. With no Sit task, the character sits on air."))
    if intent and intent.kind == "take":
        step.notes.append(
            ("scene", f"{shown(intent.place.name)} is too large to carry, and stays.")
        )
        least = max(least, _TAKING)
    each, need = lengths.usual(layout.wording, step, layout.posture), layout.seconds(step)
    is_timed = bool(layout.said(step) or step.measures.count)
    seconds = layout.said(step) or max(need or lengths.OPEN_SECONDS, least)
    layout.lay(step, layout.ready(step) + seconds, need is None, is_timed)
    if intent and intent.kind in ("take", "strike"):
        _touch(layout, intent, step, lengths.climax(each))
    elif step.action not in (None, IDLE) and not any(own.loops for own in each):
        x, y, turn = np.array(lengths.travel(each, step.side)) * (step.measures.count or 1)
        shift = rot.rotate(rot.about("Z", layout.heading), [x, y, 0])[:2]
        layout.here = layout.here + layout.size * shift
        layout.heading += turn if abs(turn) > SLIGHT_TURN else 0


def _touch(layout: Layout, intent: Intent, step: Step, share: float) -> None:
    (first, last), thing = layout.laid[-1].beat.frames, intent.place
    joint, ahead = intent.joint(step), rot.forward(layout.heading)
    height = thing.centre[2] + _HAND * layout.size
    if intent.kind == "strike":
        height = (0.55 if "foot" in joint else 1.35) * layout.size
        height = thing.floor + min(height, 0.85 * (thing.top - thing.floor))
    short = thing.half[:2].min() + _HAND * layout.size
    point = np.append(thing.centre[:2], height) - short * ahead
    frame = first + round(share * (last - first) / (step.measures.count or 1))
    layout.commit(Target(joint, frame, tuple(point.tolist()), name=f"Reach {thing.name}"))


def _sit(layout: Layout, step: Step, place: Place, least: float) -> None:
    seat = layout.seat(place)
    assert seat
    seconds = layout.go(seat.stand[:2], seat.heading, seat.stand[2], _TASK_PACE) + max(
        _SITTING, least
    )
    layout.lay(
        step, seconds + (layout.said(step) or 0), is_timed=True, task=Task("sit", prop=place.name)
    )
    layout.commit()


def _lean(layout: Layout, step: Step, place: Place, least: float) -> None:
    scene = layout.scene
    support = best_support(layout.router, ground_of(scene.props), scene.prop_now(place.name))
    if support is None:
        why = f"{shown(place.name)} has no wall or table's edge to lean on, that there is a way to."
        step.notes.append(("scene", why))
        layout.lay(step, layout.said(step) or lengths.OPEN_SECONDS)
        return
    spot = support.foot + THERE * layout.size * rot.forward(support.heading)
    heading = support.heading + np.pi * (support.top is not None)
    going = layout.go(spot[:2], heading, spot[2], _TASK_PACE)
    seconds = layout.ready(step) + going + (layout.said(step) or max(_LEANING, least))
    layout.lay(step, seconds, is_timed=True, task=Task("lean", prop=place.name))
    layout.commit()


def _ride(layout: Layout, rider: Step, first: int, last: int) -> None:
    if said := layout.said(rider):
        last = min(first + round(said * layout.fps) - 1, last)
    intent = layout.setting.intent(rider, layout.here)
    if intent and intent.kind == "look":
        layout.look(intent, (first, last))
    if rider.looks:
        layout.laid[-1].step.notes += rider.notes
    else:
        layout.laid.append(Laid(beat_of(rider, (first, last)), rider, is_timed=True))


def _sided(step: Step) -> Step:
    """A look points with one arm, so the performance under it must not point with the other."""
    if step.action == "point" and not step.side and any(each.names for each in step.mentions):
        return replace(step, side=-1, text=f"{step.text} with the right hand")
    return step
