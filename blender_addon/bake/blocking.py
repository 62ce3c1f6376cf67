"""Write what a line became into the panel: its beats, and their targets, looks and props."""

import math
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...bridge.blocking import Blocking, Gloss
from ...bridge.directions import HANDLING, PAIRED, Task
from ...bridge.ripple import Ripple
from ...bridge.shot import Beat, Shot, Target
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..blender.overrides import try_remove
from ..blender.units import metres_per_unit, put_at
from ..properties.markers import new_empty, release_empty
from ..properties.physics import is_solid
from ..read.directions import read_beat
from ..read.meshes import own_axes
from ..read.props import own_place, own_points, shape_of
from ..read.sets import set_objects
from ..rigging.binding import bind
from ..takes.ripple import Timing

# A custom property, on the empties that a line placed.
_PLACED = "bodydouble_placed"
_ON_THE_FLOOR = 0.03


def write_blocking(scene: Scene, rig: Object, index: int, asked: Shot, made: Blocking) -> None:
    """Put a line's beats in the place of the one in which it was typed. Later beats make room.

    Args:
        asked: The shot that the line was read in.
    """
    settings, floor, beats = rig.bodydouble, bind(rig).floor, made.beats
    old = read_beat(settings.beats[index])
    (first, last), end = old.frames, max(beat.frames[1] for beat in beats)
    targets, looks = made.shot.targets[len(asked.targets) :], made.shot.looks
    if not old.is_layer:
        Timing(settings).ripple(Ripple(first, last, end))
    is_other = settings.beats[index].action not in ("", made.glosses[0].action)
    _clear(settings, range(first, end + 1), targets, bool(looks), is_other)
    if len(beats) > 1 or (is_other and settings.beats[index].task not in ("reach", "get_up")):
        settings.beats[index].task = "none"
    in_set = set_objects(scene, rig)
    for place, (beat, gloss) in enumerate(zip(beats, made.glosses, strict=True), index):
        if place > index:
            settings.beats.add()
            # An override's own entries cannot go before those of its library.
            with suppress(TypeError):
                settings.beats.move(len(settings.beats) - 1, place)
        entry = next(e for e in settings.beats[place:] if place == index or _is_new(e))
        _fill(entry, beat, gloss, len(beats) == 1)
        entry.parts = set(beat.parts or old.parts or ["whole_body"])
        if beat.task and beat.task.kind in PAIRED and not old.is_layer:
            entry.task, entry.character = beat.task.kind, scene.objects[beat.task.character or ""]
        elif beat.task and not old.is_layer:
            item = scene.objects[beat.task.prop or ""]
            if beat.task.kind in ("sit", "lean"):
                item = _list_furniture(settings, item, in_set)
            else:
                _list_prop(settings, item).avoid = False
            entry.task, entry.prop = beat.task.kind, item
            if beat.task.kind in HANDLING:
                _fill_handling(scene, rig, entry, beat.task, floor)
            else:
                entry.joint = beat.task.joint or entry.joint
    for target in targets:
        _add_target(settings, target, floor, smpl.size(asked.character))
    for look in looks:
        entry = settings.looks.add()
        entry.object, entry.part = scene.objects[look.name], look.part
        entry.frame_start, entry.frame_end = look.frames
    listed = [*in_set, *(entry.object for entry in settings.props)]
    for item in (scene.objects[prop.name] for prop in made.shot.props if prop.avoid):
        if item not in listed and is_solid(None, item):
            with suppress(InputError):
                _list_prop(settings, item).avoid = True


def remove_placed(settings: Any, frames: range) -> None:
    """The targets that a line placed on these frames."""
    for index, entry in reversed([*enumerate(settings.targets)]):
        is_placed = (empty := entry.empty) and empty.get(_PLACED) and entry.frame in frames
        if is_placed and try_remove(settings.targets, index):
            release_empty(empty)


def _is_new(entry: Any) -> bool:
    return not entry.is_property_set("text")


def _clear(
    settings: Any, frames: range, targets: tuple[Target, ...], has_looks: bool, is_other: bool
) -> None:
    """Take away what the line says anew. The animator's other targets stay.

    Args:
        is_other: The beat has become another action, which has no use for a limb's old target.
    """
    taken = {(target.joint, target.frame) for target in targets}
    for index, entry in reversed([*enumerate(settings.targets)]):
        empty = entry.empty
        is_old = bool(empty and empty.get(_PLACED)) and entry.frame in frames
        is_old &= bool(targets) or (is_other and entry.joint != "pelvis")
        if (is_old or (entry.joint, entry.frame) in taken) and try_remove(settings.targets, index):
            release_empty(empty)
    for index, entry in reversed([*enumerate(settings.looks)]):
        if has_looks and entry.frame_start in frames and entry.frame_end in frames:
            try_remove(settings.looks, index)


def _fill(entry: Any, beat: Beat, gloss: Gloss, is_alone: bool) -> None:
    """A beat that stays one keeps a count, a speed or a size of which its words say nothing."""
    entry.text = entry.read_text = beat.text
    entry.frame_start, entry.frame_end = beat.frames
    entry.action, entry.is_marked = gloss.action or "", gloss.is_marked
    entry.notes, entry.least_seconds = "\n".join(gloss.notes), gloss.least_seconds
    for name, unsaid in (("count", 0), ("speed", 1), ("size", 1)):
        if (value := getattr(beat, name) or 0) != unsaid or not is_alone:
            setattr(entry, name, value)


def _fill_handling(scene: Scene, rig: Object, entry: Any, task: Task, floor: float) -> None:
    """What the prop rests on, now and afterwards, must be solid too. A taker joins the group."""
    entry.hand, places = task.joint or "auto", [own_place(entry.prop)]
    entry.swing = task.swing or "away"
    if task.position:
        entry.empty = entry.empty if entry.empty and entry.empty.get(_PLACED) else None
        entry.empty = entry.empty or new_empty(bpy.context, f"{entry.prop.name} Goal")
        entry.empty[_PLACED], entry.empty.empty_display_size = True, 0.1 / metres_per_unit()
        put_at(entry.empty, np.add((*task.position, 0)[:3], (0, 0, floor)))
        places += [np.add(task.position, (0, 0, floor))] if task.kind == "put_down" else []
    for place in places:
        start = (
            place - (0, 0, np.ptp(own_points(entry.prop)[:, 2]) / 2 - 0.01)
        ) / metres_per_unit()
        depsgraph, under = bpy.context.evaluated_depsgraph_get(), entry.prop
        while under == entry.prop:
            _, point, _, _, under, _ = scene.ray_cast(depsgraph, list(start), (0, 0, -1))
            start = np.array(point) - (0, 0, 1e-4)
        is_raised = under and point.z * metres_per_unit() > floor + _ON_THE_FLOOR
        if is_raised and is_solid(None, under) and under.original not in set_objects(scene, rig):
            _list_prop(rig.bodydouble, under.original)
    if task.character:
        entry.character = scene.objects[task.character]


def _add_target(settings: Any, target: Target, floor: float, size: float) -> None:
    empty = new_empty(bpy.context, target.name)
    x, y, z = target.position
    put_at(empty, (x, y, floor + (z if z is not None else target.floor or 0)))
    empty[_PLACED], empty.rotation_euler.z = True, math.radians(target.heading or 0)
    empty.empty_display_type = "SPHERE"
    empty.empty_display_size = (0.2 if z is None else 0.06) * size / metres_per_unit()
    entry = settings.targets.add()
    entry.empty, entry.joint, entry.frame = empty, target.joint, target.frame
    entry.use_height, entry.use_facing = z is not None, target.heading is not None


def _list_prop(settings: Any, item: Object) -> Any:
    entry = next((each for each in settings.props if each.object == item), None)
    if entry is None:
        bpy.context.view_layer.update()
        shape, entry = shape_of(item), settings.props.add()
        entry.object, entry.shape = item, shape
    return entry


def _list_furniture(settings: Any, item: Object, in_set: list[Object]) -> Object:
    """List what the set lacks of a thing to sit or lean on, and give its broadest part."""
    parts = [part for part in (item, *item.children_recursive) if is_solid(None, part)]
    listed = [entry.object for entry in settings.props]
    for part in (part for part in parts if part not in in_set):
        entry = _list_prop(settings, part)
        entry.avoid = False
        if len(parts) > 1 and part not in listed:
            # A plain box would be sat on from its own -Y side.
            entry.shape = "exact"
    return max(
        parts, key=lambda part: np.prod(np.ptp(_world_points(part), axis=0)[:2]), default=item
    )


def _world_points(item: Object) -> FloatArray:
    return own_points(item) @ own_axes(item).T
