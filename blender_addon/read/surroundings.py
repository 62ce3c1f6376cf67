"""Read what a line of direction can speak of: the scene's objects, and what has happened so far."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...bridge import _limits as limits
from ...bridge.shot import Actor, Beat, Prop, Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ..blender.scene import ancestors, scene_fps
from ..blender.units import in_metres, place_of
from ..properties.physics import is_solid
from ..properties.scene import is_character
from ..rigging.binding import bind, to_motion, world_matrices
from .directions import read_beat, read_task
from .meshes import joined, own_axes, parts_of
from .props import mesh_prop
from .sets import read_set, set_objects
from .shot import reading
from .solids import is_hollow
from .targets import read_target

# With no more other characters than this, "him" may mean one that the line does not name.
_FEW = 1


def read_surroundings(scene: Scene, rig: Object, line: Beat) -> Shot:
    """The shot up to a line, with the set, and with every other object near by as a prop."""
    settings, first = rig.bodydouble, line.frames[0]
    earlier = [e for e in settings.beats if e.text.strip() and e.frame_start <= e.frame_end < first]
    earlier = [entry for entry in earlier if not read_beat(entry).is_layer]
    start = min((entry.frame_start for entry in earlier), default=first)
    with reading(scene, rig):
        scene.frame_set(start - 1)
        binding = bind(rig)
        history = to_motion(binding, world_matrices(rig, binding)[None], scene_fps(scene), 0)
        targets = []
        for entry in (each for each in settings.targets if start <= each.frame < first):
            with suppress(InputError):
                targets.append(read_target(scene, entry, binding.floor))
        scene.frame_set(first - 1)
        props = tuple(_things(scene, rig, line.text, binding.floor))
        others = tuple(_characters(scene, rig, line.text))
        beats = tuple(_with_task(scene, entry, props, binding.floor) for entry in earlier)
    return Shot(
        (start, first),
        history.fps,
        engine=settings.engine,
        beats=beats,
        targets=tuple(targets),
        props=props,
        character=binding.skeleton,
        history=history,
        others=others,
    )


def _with_task(scene: Scene, entry: Any, props: tuple[Prop, ...], floor: float) -> Beat:
    """A task that is half made is no error yet, and only those that lead somewhere matter."""
    with suppress(InputError):
        task = read_task(scene, entry, floor)
        if task and task.kind != "strike" and task.prop in (None, *(prop.name for prop in props)):
            return replace(read_beat(entry), task=task)
    return read_beat(entry)


def _may_name(text: str, item: Object) -> bool:
    """Loosely, so as to spare the work of reading every object closely."""
    words = re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*", item.name)
    return any(word.casefold() in text.casefold() for word in words)


def _characters(scene: Scene, rig: Object, text: str) -> Iterator[Actor]:
    others = {o.name: o for o in scene.objects if o != rig and is_character(scene.bodydouble, o)}
    named = [each for each in others.values() if len(others) <= _FEW or _may_name(text, each)]
    for other in named[: limits.MAX_CHARACTERS - 1]:
        with suppress(InputError):
            binding = bind(other)
            pose = to_motion(binding, world_matrices(other, binding)[None], scene_fps(scene), 0)
            yield Actor(other.name, binding.skeleton, _standing(pose))


def _standing(pose: Motion) -> Motion:
    standing = smpl.standing(pose.skeleton, fps=pose.fps)
    return standing.moved((*pose.root[0, :2], 0), pose.headings[0])


def _things(scene: Scene, rig: Object, text: str, floor: float) -> Iterator[Prop]:
    """Those that the line may name come first, and then the nearest."""
    masses = {e.object: e.mass if e.use_mass else None for e in rig.bodydouble.props}
    in_set = read_set(set_objects(scene, rig), floor, set())
    items = {
        item.name: item
        for item in scene.objects
        if item in masses or item.visible_get()
        if not any(each.type == "ARMATURE" for each in (item, *ancestors(item)))
        if is_solid(None, item) or _may_name(text, item)
    }

    def remoteness(item: Object) -> tuple[bool, float]:
        is_wanted = item in masses or _may_name(text, item)
        return not is_wanted, (item.matrix_world.translation - rig.matrix_world.translation).length

    for item in sorted(items.values(), key=remoteness)[: limits.MAX_PROPS]:
        parts = [item, *item.children_recursive] if _may_name(text, item) else [item]
        solids = [part for part in parts if is_solid(None, part)]
        is_used = item in masses or any(_may_name(text, each) for each in (item, *ancestors(item)))
        # What is too large, too far away or flattened to nothing is no place to go to.
        with suppress(InputError), np.errstate(all="ignore"):
            found = in_set.get(item) if solids == [item] else None
            found = found or (_hollow(item, solids, floor) if is_used else None)
            yield replace(found or _box(item, solids, floor), name=item.name, mass=masses.get(item))


def _hollow(item: Object, solids: list[Object], floor: float) -> Prop | None:
    """An object and its parts as they are, unless a box will do for them."""
    if not (parts := [part for each in parts_of(solids, limited=True).values() for part in each]):
        return None
    points, triangles = joined(item, parts)
    is_plain = len(solids) == 1 and not is_hollow(points, triangles)
    return None if is_plain else mesh_prop(item, item.name, points, triangles, floor)


def _box(item: Object, solids: list[Object], floor: float) -> Prop:
    """The upright box round an object. One with nothing solid, such as an empty, is a point."""
    heading = float(np.nan_to_num(rot.heading(own_axes(item))))
    axes = rot.about("Z", heading)
    points = np.concatenate([_corners(part) for part in solids] or [place_of(item)[None]]) @ axes
    low, high = points.min(axis=0), points.max(axis=0)
    centre = axes @ (low + high) / 2 - (0, 0, floor)
    size = np.maximum(high - low, limits.MIN_SIZE)
    return Prop(item.name, "box", tuple(centre), tuple(size), (0, 0, np.degrees(heading)))


def _corners(item: Object) -> FloatArray:
    matrix = in_metres(item.matrix_world)
    corners = np.array(item.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box)
    return corners @ matrix[:3, :3].T + matrix[:3, 3]
