"""Laying out the steps that take the body somewhere, or turn it."""

import math
from dataclasses import replace

import numpy as np

from ....rigs import rotations as rot
from ...scene.ground import ground_of
from ...scene.places import far_end
from ..repertoire import IDLE
from . import lengths
from .intents import Intent
from .layout import STOP, THERE, Layout
from .moments import Step
from .wording import worded

# In metres for the default character: a step, and how far a body reaches from a seat or the floor.
_STEP, _WITHOUT_RISING = 0.7, 0.8
# A body steps round by less than the first, and turns about by more than the second.
SLIGHT_TURN, _HALF_TURN = np.radians([55, 135])


def travel(
    layout: Layout,
    step: Step,
    intent: Intent | None,
    coming: Intent | None,
    least: float,
    goes_on: bool,
) -> None:
    """A gait with no goal of its own heads for the next step's.

    Args:
        least: The seconds that what rides on it needs.
        goes_on: Whether the next step is a gait too, with which it then shares the way.
    """
    each = lengths.usual(layout.wording, step, layout.posture)
    pace, aside = lengths.pace(each, step) * layout.size, lengths.aside(each, step.side)
    ready, said, measures = layout.ready(step), layout.said(step), step.measures
    metres = measures.metres or (measures.steps or 0) * _STEP * step.size * layout.size
    course = layout.heading + (aside or step.side * np.pi / 2)
    goal = intent if intent and intent.kind != "leave" else None
    if intent and intent.kind == "leave":
        course = float(rot.bearing(layout.here - intent.place.centre[:2]))
    is_led = bool(metres) or abs(rot.wrap(course - layout.heading - aside)) > 0.01
    if coming and goal and not goes_on:
        # At the table, it stands where it can reach the mug.
        goal = coming if goal.place in (coming.place, layout.holder(coming.place)) else goal
    elif coming and not (goal or is_led or aside or said):
        goal = coming
    facing = None
    if goal is None:
        seconds = said or max(lengths.OPEN_SECONDS, least)
        turn = float(rot.wrap(course - aside - layout.heading))
        way = metres or pace * max(seconds - lengths.going(0, turn, 1), seconds / 2)
        spot = layout.here + way * rot.forward(course)[:2]
    else:
        if goal.kind == "climb":
            end = far_end(goal.place, ground_of(layout.scene.props), layout.floor, layout.size)
            goal = replace(goal, place=end)
        spot, facing = layout.spot(goal)
        course = float(rot.bearing(spot - layout.here))
        if goal is coming and goes_on:
            spot, facing = (layout.here + spot) / 2, None
        elif metres and metres < np.linalg.norm(spot - layout.here):
            spot, facing = layout.here + metres * rot.forward(course)[:2], None
    turns = [course - aside - layout.heading, 0 if facing is None else facing - course + aside]
    way = float(np.linalg.norm(spot - layout.here))
    floor = goal.place.floor if goal else layout.floor
    if route := layout.way(spot, floor) if goal or metres else None:
        (first, course), floor = route.bearings, float(route.end[2])
        turns = [first - aside - layout.heading, 0 if facing is None else facing - course + aside]
        way = pace * route.seconds(pace)
    layout.floor = floor
    if goal or metres:
        turning = float(np.abs(rot.wrap(turns)).sum()) * (way > THERE * layout.size)
        seconds = said or max(lengths.going(way, turning, pace), least)
    is_placed = bool(goal or is_led)
    layout.lay(step, ready + seconds, not (is_placed or said), is_placed or bool(said))
    layout.here, layout.heading = spot, course - aside if facing is None else facing
    name = f"At {(layout.holder(goal.place) or goal.place).name}" if goal else "Mark"
    layout.stand(name, facing is not None, is_placed)
    layout.last_at = goal.place if goal else None


def asked_turn(
    layout: Layout, step: Step, intent: Intent | None, coming: Intent | None
) -> float | None:
    """The angle of a turn, if the line says what it faces, how far it goes or what is next."""
    if step.action not in ("turn", "turn around"):
        return None
    if intent:
        return layout.angle_to(intent.place.centre)
    if step.measures.degrees:
        return math.radians(step.measures.degrees) * (step.side or -1)
    if coming and step.action == "turn" and not step.side:
        angle = layout.angle_to(layout.spot(coming)[0])
        return math.copysign(max(abs(angle), SLIGHT_TURN), angle)
    return None


def turn_by(layout: Layout, step: Step, angle: float) -> None:
    action, side = "turn around" if abs(angle) > _HALF_TURN else "turn", int(np.sign(angle))
    if abs(angle) < SLIGHT_TURN:
        step = replace(step, text="stand", action=IDLE, side=0)
    else:
        step = replace(step, text=worded(action, side), action=action, side=side)
    layout.lay(step, layout.ready(step) + (layout.seconds(step) or STOP), is_timed=True)
    layout.heading += angle
    layout.stand("Facing", True)


def approach(layout: Layout, intent: Intent) -> None:
    """The line need not say that the character walks to what it handles."""
    stands, angle = layout.posture == "standing", layout.angle_to(intent.place.centre)
    near = (THERE if stands else _WITHOUT_RISING) * layout.size
    is_far = np.linalg.norm(layout.spot(intent)[0] - layout.here) > near
    if is_far or abs(intent.place.floor - layout.floor) > layout.size:
        travel(layout, Step("walk", "walk"), intent, None, 0, False)
    elif stands and abs(angle) > SLIGHT_TURN:
        turn_by(layout, Step("", IDLE), angle)
