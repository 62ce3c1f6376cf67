"""Read the tasks that handle props. Reading may change the frame."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...bridge.directions import Task
from ...bridge.shot import Prop
from ...rigs.errors import InputError
from ..blender.curves import action_of
from ..blender.scene import in_scene
from ..blender.units import place_of
from ..properties.directions import PLACED_TASKS
from ..properties.take import stored_report
from .meshes import own_axes
from .props import own_place

# As a share of a door's width: an origin this far from its middle is its hinge.
_OFF_CENTRE = 0.25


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
    return Task(kind, position, beat.prop.name, joint, character=taker, grip=grip)


def hinged(rig: Object, prop: Prop) -> Prop:
    """A door that a task opens swings about its object's origin, if that is near an edge."""
    doors = (b.prop for b in rig.bodydouble.beats if b.task == "open" and b.prop)
    if (item := next((each for each in doors if each.name == prop.name), None)) is None:
        return prop
    x, y, _ = (place_of(item) - own_place(item)) @ own_axes(item)
    is_at_edge = np.hypot(x, y) > _OFF_CENTRE * max(prop.size[:2])
    return replace(prop, hinge=(x, y, 0)) if is_at_edge else prop


def check_hands_are_free(rig: Object, first: int) -> None:
    """A shot starts with empty hands, so what the take has in them would be left in the air."""
    report = stored_report(action_of(rig))
    for hold in report.holds if report else ():
        if hold.frames[0] < first <= hold.frames[1]:
            raise InputError(
                f'On frame {first} the character is holding "{hold.prop}", and a new part cannot '
                f"start from there. Generate from before frame {hold.frames[0]}."
            )
