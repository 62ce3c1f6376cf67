"""Read the scene's targets, tasks, pushes and assist ranges. Reading may change the frame."""

import math
from typing import Any

from bpy.types import Object, Scene

from ..bridge.directions import Push, Task
from ..bridge.shot import Target
from ..rigs.errors import InputError
from .physics_properties import joint_label
from .properties import in_scene


def facing(marker: Object) -> float:
    """The heading of an object's -Y axis, in radians."""
    matrix = marker.matrix_world
    return math.atan2(-matrix[0][1], matrix[1][1])


def markers(rig: Object) -> list[Object]:
    """Every object that the rig's shot refers to."""
    shot = rig.bodydouble
    found = [entry.empty for entry in (*shot.targets, *shot.pushes, *shot.beats)]
    return [item for item in found + [entry.object for entry in shot.props] if item]


def read_target(scene: Scene, target: Any, floor: float) -> Target:
    if not in_scene(target.empty, scene):
        raise InputError(
            f"The empty of the {joint_label(target.joint).lower()} target on frame {target.frame} "
            "was deleted. Pick another for it, or remove the target from the list."
        )
    scene.frame_set(target.frame)
    marker = target.empty
    x, y, z = marker.matrix_world.translation
    return Target(
        target.joint,
        target.frame,
        (x, y, z - floor if target.use_height else None),
        math.degrees(facing(marker)) if target.use_facing else None,
        target.empty.name,
    )


def read_task(scene: Scene, beat: Any) -> Task | None:
    if beat.task == "none":
        return None
    if beat.task == "get_up":
        return Task("get_up")
    needed, item = ("an empty", beat.empty) if beat.task == "reach" else ("a prop", beat.prop)
    if not in_scene(item, scene):
        raise InputError(
            f'The {beat.task} task of the beat "{beat.text}" needs {needed}. Pick one.'
        )
    if beat.task == "reach":
        scene.frame_set(beat.frame_end)
        return Task("reach", position=tuple(item.matrix_world.translation.xy))
    return Task(beat.task, prop=item.name, joint=beat.joint if beat.task == "strike" else None)


def read_push(scene: Scene, push: Any) -> Push:
    if not in_scene(push.empty, scene):
        raise InputError(
            f"The empty of the push on frame {push.frame} was deleted. "
            "Pick another for it, or remove the push from the list."
        )
    scene.frame_set(push.frame)
    direction = push.empty.matrix_world.col[2].xyz.normalized()
    return Push(push.joint, push.frame, tuple(direction * push.newtons), push.seconds)


def assist_ranges(rig: Object, frames: range) -> tuple[tuple[int, int], ...]:
    """The part of each range that is in the shot. One that runs backwards is left to be refused."""
    return tuple(
        (start, end) if end < start else (max(start, frames[0]), min(end, frames[-1]))
        for start, end in ((entry.frame_start, entry.frame_end) for entry in rig.bodydouble.assists)
        if end < start or (start <= frames[-1] and end >= frames[0])
    )
