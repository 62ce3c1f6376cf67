"""Write what a line became into the panel: its beats, and their targets, looks and props."""

import math
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...bridge.blocking import Blocking, Gloss
from ...bridge.directions import HANDLING, PAIRED, Task
from ...bridge.ripple import Ripple
from ...bridge.shot import Beat, Prop, Shot, Target
from ...rigs import smpl
from ...rigs.errors import InputError
from ..blender.overrides import add_to, try_remove
from ..blender.units import metres_per_unit, put_at
from ..properties.markers import new_empty, release_empty
from ..properties.physics import is_solid
from ..read.directions import read_beat
from ..read.props import own_place, own_points, shape_of
from ..rigging.binding import bind
from ..takes.ripple import Timing

# Custom properties: on the empties that a line placed, and on the box that stands for a seat.
_PLACED, _SEAT = "bodydouble_placed", "bodydouble_seat"
_ON_THE_FLOOR = 0.03
_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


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
    props = {prop.name: prop for prop in made.shot.props}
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
            item = _seat(item, props[item.name], floor) if beat.task.kind == "sit" else item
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
    listed = [entry.object for entry in settings.props]
    for item in (scene.objects[prop.name] for prop in made.shot.props if prop.avoid):
        if item not in listed and is_solid(None, item):
            with suppress(InputError):
                _list_prop(settings, item).avoid = True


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
            _, point, _, _, under, _ = scene.ray_cast(depsgraph, start, (0, 0, -1))
            start = np.subtract(point, (0, 0, 1e-4))
        if under and is_solid(None, under) and point.z * metres_per_unit() > floor + _ON_THE_FLOOR:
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


def _seat(item: Object, box: Prop, floor: float) -> Object:
    """The object itself if its top is the seat, and otherwise a box that goes with it."""
    is_whole = is_solid(None, item) and not item.children
    if is_whole and np.allclose(np.ptp(own_points(item), axis=0), box.size, atol=0.02):
        return item
    if made := next(
        (child for child in item.children if child.get(_SEAT) and child.users_scene), None
    ):
        return made
    half = np.array(box.size) / 2 / metres_per_unit()
    mesh = bpy.data.meshes.new(f"{item.name} Seat")
    mesh.from_pydata(
        [half * (2 * np.array(corner) - 1) for corner in np.ndindex(2, 2, 2)], [], _BOX_FACES
    )
    seat = bpy.data.objects.new(mesh.name, mesh)
    add_to(bpy.context.collection, seat)
    seat[_SEAT], seat.display_type, seat.hide_render = True, "WIRE", True
    seat.parent, seat.matrix_parent_inverse = item, Matrix.inverted_safe(item.matrix_world)
    put_at(seat, np.add(box.position, (0, 0, floor)))
    seat.rotation_euler.z = math.radians(box.rotation[2])
    return seat
