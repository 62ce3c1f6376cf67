"""The empties, arrows and curves that mark a shot's places in the scene."""

import math

import bpy
from bpy.types import Collection, Context, Curve, Object, Scene

from ..blender.overrides import add_to
from ..blender.scene import select_only
from ..blender.units import metres_per_unit

# A custom property on the empties that the add-on made: only those are its to delete.
OWN_EMPTY = "bodydouble_target"


def markers(rig: Object) -> list[Object]:
    """Every object that the rig's shot refers to."""
    shot = rig.bodydouble
    found = [entry.empty for entry in (*shot.targets, *shot.pushes, *shot.beats, *shot.paths)]
    found += [entry.object for entry in (*shot.props, *shot.looks)]
    return [item for item in found if item]


def add_empty(context: Context, name: str, curve: Curve | None = None) -> Object:
    """A named empty, or a curve's object, as the only selection."""
    empty = new_empty(context, name, curve)
    select_only(context, empty)
    return empty


def new_empty(context: Context, name: str, curve: Curve | None = None) -> Object:
    empty = bpy.data.objects.new(name, curve)
    empty[OWN_EMPTY] = True
    empty.show_name = True
    staged, active = context.scene.bodydouble.set_collection, context.collection
    is_in_set = staged and active in (staged, *staged.children_recursive)
    add_to(None if is_in_set else active, empty)
    return empty


def release_empty(empty: Object | None) -> None:
    """Delete one that the add-on made for an entry that is gone, unless it has been put to use."""
    if empty and empty.get(OWN_EMPTY) and not empty.override_library and not _is_used(empty):
        bpy.data.objects.remove(empty)


def _is_used(empty: Object) -> bool:
    """Whether it is animated, or another target, a child or the like still refers to it."""
    owners = [empty, empty.data, getattr(empty.data, "shape_keys", None)]
    if empty.constraints or any(getattr(owner, "animation_data", None) for owner in owners):
        return True
    users = bpy.data.user_map(subset=[empty])[empty]
    return any(not isinstance(user, Collection | Scene) for user in users)


def add_arrow(context: Context, name: str, length: float, heading: float) -> Object:
    """An empty whose Z axis lies level, along a heading in radians. Its length is in metres."""
    arrow = add_empty(context, name)
    arrow.empty_display_type, arrow.empty_display_size = "SINGLE_ARROW", length / metres_per_unit()
    arrow.rotation_euler = (math.pi / 2, 0, heading)
    return arrow
