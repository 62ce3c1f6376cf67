"""Laying out the steps that handle a prop of the scene, as tasks."""

import re
from dataclasses import replace

import numpy as np

from ....bridge.directions import Task
from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ...scene.places import Place
from ..grammar import asks_to_climb
from .intents import Intent
from .layout import Layout
from .moments import Step
from .names import Mention

# Each kind's verbs, the action that a gloss names, and the seconds that it needs on the spot.
_KINDS = {
    "pick_up": (
        r"pick|grab|lift|tak|took|fetch|snatch|scoop|carr[yi]|bring|brought",
        "pick up",
        3.5,
    ),
    "put_down": (r"put|sets?\b|setting|plac|la(y|id)|leav|lower", "put down", 4.5),
    "throw": (r"thr[oe]w|toss|hurl|chuck|fl[iu]ng|lob", "throw", 4.0),
    "hand_over": (r"giv|gave|hand|pass|offer", "hand over", 6.0),
    "push": (r"push|shov|slid", "push heavy object", 4.0),
    "pull": (r"pull|drag|haul", "drag heavy object", 4.0),
    "open": (r"open", "open door", 7.0),
}
_WAY = re.compile(r"\b(up|down|to|towards?|past|a?round|through) .*")
_CARRYING = re.compile(r"carr[yi]|bring|brought|tak|took")
# In metres for the default character: the longest thing that "takes" means to lift, that any verb
# does, and that is slid; the least height of a door; and how far in from an edge a thing is put.
_TAKEN, _LIFTED, _SLID, _DOOR, _INSET = 0.5, 1.2, 2.0, 1.4, 0.17
# The pace in m/s that a task is allowed, how far a thing is slid, and the lowest table.
_PACE, _BY_DEFAULT, _TABLE = 0.6, 1.5, 0.5
# The seconds that a body may take to correct where it stands.
_SETTLING = 1.0
# And those that it takes to step back with a door, and to come forward again.
_PULLING = 3.0


def handle(layout: Layout, step: Step) -> Step | None:
    """Lay out what a step does with a prop. Gives what is left of it to lay out, if anything."""
    kind = next((k for k, own in _KINDS.items() if re.match(own[0], step.said)), None)
    named = [(m.relation, _nearest(layout, m.names)) for m in step.mentions if m.names]
    thing = next((p for relation, p in named if not (relation or p.is_character)), None)
    if kind in ("push", "pull") and thing and _suits(layout, "open", step, thing, None):
        kind = "open"
    is_bare = (step.action or "").startswith(_KINDS[kind][1]) if kind else False
    if thing is None and is_bare and kind in ("put_down", "throw", "hand_over"):
        thing = layout.holding
    there = next((p for relation, p in named if p is not thing and relation != "from"), None)
    if kind is None or thing is None or step.parts or not _suits(layout, kind, step, thing, there):
        return step
    is_held = layout.holding is not None and layout.holding.name == thing.name
    places = [mention for mention in step.mentions if _is_way(mention)]
    if kind == "pick_up" and (places or is_held) and _CARRYING.match(step.said):
        if not is_held:
            _lay(layout, Step(f"pick up {thing.name}", "pick up"), "pick_up", thing, None)
        text = f"walk {way[0]}" if (way := _WAY.search(step.said)) else "walk"
        text = text if layout.wording.words.read(text).action == "walk" else "walk"
        return replace(step, text=text, action="walk", side=0, mentions=places, notes=[])
    if kind == "pick_up" and is_held:
        return step
    _lay(layout, step, kind, thing, there)
    return None


def _is_way(mention: Mention) -> bool:
    """Whether it says where a thing is carried, and not where it is taken from."""
    is_climb = not mention.relation and asks_to_climb(f"the {mention.words}")
    return is_climb or mention.relation in ("to", "past", "around", "round", "through")


def _nearest(layout: Layout, names: tuple[str, ...]) -> Place:
    places = (layout.setting.places[name] for name in names)
    return min(places, key=lambda each: float(np.linalg.norm(each.centre[:2] - layout.here)))


def _suits(layout: Layout, kind: str, step: Step, thing: Place, there: Place | None) -> bool:
    """Nobody lifts what is meant by "takes the stairs" or "leaves the table"."""
    longest = 2 * thing.half.max() / layout.size
    if kind == "open":
        return thing.is_panel and 2 * thing.half[2] > _DOOR * layout.size
    if kind in ("push", "pull"):
        return bool(
            longest < _SLID
            and not thing.is_panel
            and thing.bottom - thing.floor < 0.1 * layout.size
        )
    if kind == "hand_over" and not (there and there.is_character):
        return False
    is_vague = re.match(r"tak|took|leav|pass", step.said)
    return bool(0.01 < longest < (_TAKEN if is_vague else _LIFTED))


def _lay(layout: Layout, step: Step, kind: str, thing: Place, there: Place | None) -> None:
    _, action, seconds = _KINDS[kind]
    fetches = layout.holding is None or layout.holding.name != thing.name
    if fetches:
        seconds += _go(layout, Intent("take", thing))
        seconds += _KINDS["pick_up"][2] * (kind in ("put_down", "throw", "hand_over"))
    ahead, place, taker = rot.forward(layout.heading)[:2], None, None
    if kind == "put_down":
        before = layout.last_at and (layout.holder(layout.last_at) or layout.last_at)
        is_near = before and before.is_in_the_way and before.covers(layout.here, 0.7 * layout.size)
        names_floor = any(not mention.names for mention in step.mentions)
        base = there or (before if is_near and not names_floor else None)
        if base:
            seconds += _go(layout, Intent("go", base))
        place = _resting(layout, thing, base)
    elif kind == "hand_over" and there:
        seconds, taker = seconds + _go(layout, Intent("go", there)), there.name
    elif kind in ("push", "pull"):
        way = ahead * _BY_DEFAULT * layout.size * (1 if kind == "push" else -1)
        if there:
            beside = layout.spot(Intent("go", there))[0] - thing.centre[:2]
            way = beside * max(1 - thing.half[:2].max() / np.linalg.norm(beside), 0.1)
        place = thing.centre[:2] + way
        seconds += 2 * (
            layout.go(layout.here + way, None, layout.floor, _PACE) + _SETTLING
        ) + 4.0 * bool(there)
    elif kind == "open":
        layout.here = layout.here + ahead * (2 * thing.half[:2].max() + 0.8 * layout.size)
    elif kind == "throw" and there:
        place, layout.heading = there.centre[:2], float(rot.bearing(there.centre[:2] - layout.here))
        seconds += 2.0
    hand = Intent("take", thing).joint(step) if step.side and kind not in ("push", "pull") else None
    position = None if place is None else tuple(place.tolist())
    swing = "toward" if kind == "open" and re.match(_KINDS["pull"][0], step.said) else None
    seconds += _PULLING * bool(swing)
    task = Task(kind, position, thing.name, hand, character=taker, swing=swing)
    if kind == "pick_up" and not (step.action or "").startswith("lift"):
        action += " from table" * bool(thing.centre[2] - thing.floor > _TABLE * layout.size)
    elif layout.wording.category(step.action) == "handling":
        action = step.action or action
    step = replace(step, text=step.said or step.text, action=action)
    step = replace(step, notes=[note for note in step.notes if note[0] == "unused"])
    rising = layout.ready(walk := replace(step, action="walk"))
    # Whatever it is called, it leaves the body standing, as a walk does.
    layout.lay(walk, rising + seconds, is_timed=True, task=task)
    layout.laid[-1].step = step
    layout.commit()
    layout.holding, layout.last_at = thing if kind == "pick_up" else None, there or thing
    if place is not None and kind != "throw":
        centre = np.append(place, thing.centre[2])[:3]
        layout.setting.places[thing.name] = replace(thing, centre=centre)


def _go(layout: Layout, intent: Intent) -> float:
    """Take the body there, and give the seconds that a task may need for it."""
    return layout.go(*layout.spot(intent), intent.place.floor, _PACE) + _SETTLING


def _resting(layout: Layout, thing: Place, base: Place | None) -> FloatArray:
    """Where a thing's centre is put: on the near side of a top, or on the floor ahead."""
    if base is None or base.is_character:
        room = thing.half[:2].max() + 0.35 * layout.size
        place = layout.here + room * rot.forward(layout.heading)[:2]
        return np.append(place, layout.floor + thing.half[2])
    inner = np.maximum(base.half[:2] - thing.half[:2].max() - _INSET * layout.size / 2, 0)
    point = base.world(*np.clip(base.local(layout.here), -inner, inner))
    return np.append(point, base.top + thing.half[2])
