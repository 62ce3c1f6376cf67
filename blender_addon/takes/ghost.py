"""A see-through double of the character that plays another Action, to compare a take with."""

from typing import Any

import bpy
from bpy.types import Action, Object

from ..blender.curves import action_of, assign, slot_of
from ..blender.overrides import add_to
from ..properties.scene import GHOST
from ..properties.take import is_take
from .listing import listed, original_of
from .playing import own_pose, switch_on

_TINT, _COLOUR = "Body Double Ghost", (0.35, 0.65, 1.0, 0.3)


def show_ghost(rig: Object) -> None:
    """It plays the original animation, or the take before this one if there was none."""
    hide_ghost(rig)
    take = action_of(rig)
    other: Action | None = original_of(take) or (take.bodydouble.previous if take else None)
    takes = listed(rig)
    if other is None and take in takes and len(takes) > 1:
        other = takes[takes.index(take) - 1]
    ghost = _copy(rig, rig)
    ghost.property_unset("bodydouble")
    ghost.show_in_front = False
    switch_on(ghost, take)
    if is_take(take):
        own_pose(ghost, rig.bodydouble.own_rest)
    assign(ghost, other, slot_of(rig))
    for body in rig.users_scene[0].objects[:]:
        skins = [each for each in body.modifiers if each.type == "ARMATURE" and each.object == rig]
        if (skins or (body.parent == rig and body.parent_bone)) and body.type == "MESH":
            if not body.visible_get():
                continue
            copy = _copy(body, rig)
            world = body.matrix_world.copy()
            copy.parent = ghost
            if body.parent == rig:
                copy.matrix_parent_inverse = body.matrix_parent_inverse
            else:
                copy.matrix_world = world
            _tint(copy)
            for skin in skins:
                copy.modifiers[skin.name].object = ghost
    rig.bodydouble.ghost = ghost


def hide_ghost(rig: Object) -> None:
    if (ghost := rig.bodydouble.ghost) is not None:
        bpy.data.batch_remove([*(child for child in ghost.children if child.get(GHOST)), ghost])
    tint: Any = bpy.data.materials.get(_TINT)
    if tint and not tint.users:
        bpy.data.materials.remove(tint)


def _tint(body: Any) -> None:
    """The mesh is shared with the character, so only the object's own slots may change."""
    tint: Any = bpy.data.materials.get(_TINT) or bpy.data.materials.new(_TINT)
    tint.diffuse_color = body.color = _COLOUR
    for slot in body.material_slots:
        slot.link, slot.material = "OBJECT", tint
    if body.material_slots:
        body.display_type = "SOLID"


def _copy(item: Object, rig: Object) -> Object:
    copy = item.copy()
    if copy.override_library:
        copy = copy.make_local(clear_liboverride=True)
    copy.name, copy[GHOST] = f"{item.name} (ghost)", True
    copy.display_type, copy.hide_render, copy.hide_select = "WIRE", True, True
    add_to(rig.users_collection[0], copy)
    return copy
