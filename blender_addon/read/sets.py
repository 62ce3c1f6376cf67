"""Read the collection that is marked as the set, and the way that its objects move."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler, Matrix

from ...bridge import _limits as limits
from ...bridge.animation import Animation
from ...bridge.directions import HANDLING
from ...bridge.props import Prop
from ...rigs.errors import InputError
from ..blender.pose import may_move
from ..blender.scene import ancestors, scene_fps
from ..blender.units import place_of
from ..properties.directions import is_movable
from ..properties.group import acting
from ..properties.physics import is_solid
from ..takes.playing import moved_props
from .meshes import Part, joined, own_axes, parts_of
from .props import SETTLED, mesh_prop, read_prop

# So much of what a rig plays before a shot is sent with it.
HISTORY_SECONDS = 1.0
# The last set's props, by all that each was made from.
_known: dict[tuple[str, float, bytes, int], Prop] = {}


def set_objects(scene: Scene, rig: Object) -> list[Object]:
    """Those that are shown, are no character's own, and are not in a list of props."""
    if (collection := scene.bodydouble.set_collection) is None:
        return []
    listed = {entry.object for each in acting(scene, rig) for entry in each.bodydouble.props}
    return [
        item
        for item in collection.all_objects
        if is_solid(None, item) and item not in listed and item.visible_get()
        if not (_is_worn(item) or _is_cutter(item))
    ]


def _is_worn(item: Object) -> bool:
    is_skinned = any(each.type == "ARMATURE" and each.object for each in item.modifiers)
    return is_skinned or any(parent.type == "ARMATURE" for parent in ancestors(item))


def _is_cutter(item: Object) -> bool:
    return item.hide_render and item.display_type in ("WIRE", "BOUNDS")


def read_props(scene: Scene, rig: Object, floor: float, frames: range) -> tuple[Prop, ...]:
    """The rig's listed props and then the set, as they stand on the first of these frames."""
    scene.frame_set(frames[0])
    props = {e.object: read_prop(scene, rig, e, floor) for e in rig.bodydouble.props}
    if len(props) < len(rig.bodydouble.props):
        raise InputError("An object is in the list of props twice. Remove one of its entries.")
    props |= read_set(set_objects(scene, rig), floor, {prop.name for prop in props.values()})
    loose = {entry.object for entry in rig.bodydouble.props if is_movable(entry)}
    for beat in rig.bodydouble.beats:
        if beat.task in HANDLING and beat.prop in props and beat.prop not in loose:
            raise InputError(
                f'"{beat.prop.name}" is part of the set. Mark it as a prop to move it.'
            )
    loose.update(moved_props(rig))
    movers = [item for item in props if item not in loose and may_move(item)]
    # A character that leads into the shot on a lift has been carried by it.
    frames = range(frames[0] - math.ceil(HISTORY_SECONDS * scene_fps(scene)), frames.stop)
    return tuple((props | _animated(scene, movers, props, floor, frames)).values())


def read_set(items: list[Object], floor: float, names: set[str]) -> dict[Object, Prop]:
    if len(items) + len(names) > limits.MAX_PROPS:
        raise InputError(
            f"The set has {len(items):,} objects. The limit is {limits.MAX_PROPS:,} with the "
            "props. Hide some, or join them."
        )
    props, made = {}, {}
    for item, parts in parts_of(items, limited=True).items():
        if any(len(part.triangles) for part in parts):
            # Objects from different files can have one name.
            name = item.name_full if item.name in names else item.name
            key = (name, floor, np.array(item.matrix_world).tobytes(), _checksum(parts))
            prop = _known.get(key) or mesh_prop(item, name, *joined(item, parts), floor)
            props[item] = made[key] = prop
            names.add(name)
    _known.clear()
    _known.update(made)
    return props


def _checksum(parts: list[Part]) -> int:
    total = 0
    for array in (array for part in parts for array in part):
        total = zlib.crc32(array.tobytes(), total)
    return total


def _animated(
    scene: Scene, items: Sequence[Object], props: dict[Object, Prop], floor: float, frames: range
) -> dict[Object, Prop]:
    """Those of these objects that do move on these frames, with their animation."""
    centres = [
        (np.add(props[o].position, (0, 0, floor)) - place_of(o)) @ own_axes(o) for o in items
    ]
    eulers = [Euler(np.radians(props[item].rotation).tolist()) for item in items]
    poses = np.zeros((len(frames), len(items), 2, 3))
    for frame, row in zip(frames if items else (), poses, strict=False):
        scene.frame_set(frame)
        for at, item in enumerate(items):
            axes = own_axes(item)
            eulers[at] = Matrix(axes.tolist()).to_euler("XYZ", eulers[at])
            row[at] = place_of(item) + axes @ centres[at], eulers[at][:]
    span, changes = (frames[0], frames[-1]), (poses - poses[0]).transpose(1, 2, 0, 3)
    return {
        item: replace(props[item], animation=Animation(span, offsets, np.degrees(turns)))
        for item, (offsets, turns) in zip(items, changes, strict=True)
        if max(np.abs(offsets).max(), np.abs(turns).max()) > SETTLED
    }
