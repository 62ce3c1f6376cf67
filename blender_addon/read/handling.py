"""Read the tasks that handle props. Reading may change the frame."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...bridge.directions import Task
from ...bridge.handling import Held
from ...bridge.shot import Prop, Shot
from ...rigs.errors import InputError
from ..blender.curves import action_of
from ..blender.scene import in_scene
from ..blender.units import place_of
from ..properties.directions import PLACED_TASKS, is_movable
from ..properties.take import stored_report
from .meshes import own_axes
from .props import own_place

# As a share of a door's width: an origin this far from its middle is its hinge.
_OFF_CENTRE = 0.25
_UNLIFTED = ("push", "pull", "open")


def read_handling(scene: Scene, beat: Any, floor: float, taker: str | None) -> Task:
    kind, rig, owner = beat.task, beat.id_data, f'The task of the beat "{beat.text}"'
    position: tuple[float, ...] | None = None
    grip = None
    if kind in PLACED_TASKS and in_scene(beat.empty, scene):
        scene.frame_set(beat.frame_end)
        position = tuple(place_of(beat.empty) - (0, 0, floor))[: 3 if kind == "put_down" else 2]
    elif kind == "put_down":
        raise InputError(f"{owner} needs an empty that says where the prop goes. Pick one.")
    if kind in ("push", "pull"):
        return Task(kind, position, beat.prop.name)
    if in_scene(beat.grip, scene):
        # Later on, an earlier take may have carried the prop away from the empty.
        scene.frame_set(min(each.frame_start for each in rig.bodydouble.beats) - 1)
        grip = tuple((place_of(beat.grip) - own_place(beat.prop)) @ own_axes(beat.prop))
    joint = None if beat.hand == "auto" else beat.hand
    swing = "toward" if kind == "open" and beat.swing == "toward" else None
    return Task(kind, position, beat.prop.name, joint, character=taker, grip=grip, swing=swing)


def hinged(rig: Object, prop: Prop) -> Prop:
    """A door that a task opens swings about its object's origin, if that is near an edge."""
    doors = (b.prop for b in rig.bodydouble.beats if b.task == "open" and b.prop)
    if (item := next((each for each in doors if each.name == prop.name), None)) is None:
        return prop
    x, y, _ = (place_of(item) - own_place(item)) @ own_axes(item)
    is_at_edge = np.hypot(x, y) > _OFF_CENTRE * max(prop.size[:2])
    return replace(prop, hinge=(x, y, 0)) if is_at_edge else prop


def read_holding(rig: Object, shot: Shot) -> tuple[Held, ...]:
    """What the take has in its hands as the shot begins, for the new part to go on with."""
    report, first = stored_report(action_of(rig)), shot.frames[0]
    holds = [h for h in (report.holds if report else ()) if h.frames[0] <= first <= h.frames[1] + 1]
    movable = {entry.object.name for entry in rig.bodydouble.props if is_movable(entry)}
    slid = [t.frames for t in (report.tasks if report else ()) if t.kind in _UNLIFTED]
    for hold in holds:
        if shot.motion is not None or any(start < first <= end for start, end in slid):
            advice = "This cannot start from there. Start"
        elif hold.prop not in movable:
            advice = "Make that a Movable prop of this character, or start"
        else:
            continue
        raise InputError(
            f'On frame {first} the character is holding "{hold.prop}". {advice} before frame '
            f"{hold.frames[0]}."
        )
    return tuple({hold.joint: Held(hold.prop, hold.joint) for hold in holds}.values())
