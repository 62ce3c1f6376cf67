"""Hang a Rigify rig's deform bones from each other and from its root, as a game needs them."""

import bpy
from bpy.types import Object

from ..blender.scene import select_only


def join_deform_bones(rig: Object, root: str) -> None:
    """They move as before. It changes the armature and the selection, so give it a copy."""
    select_only(bpy.context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones, moved = rig.data.edit_bones, {}
    deforming = {bone.name for bone in bones if bone.use_deform}
    for bone in [bones[name] for name in deforming - {root}]:
        if bone.parent is None or bone.parent.name not in deforming | {root}:
            twins = (above.name.replace("ORG-", "DEF-", 1) for above in bone.parent_recursive)
            moved[bone.name] = next((n for n in twins if n in deforming - {bone.name}), root)
    leaders = {}
    for name, parent in moved.items():
        # A stand-in stays where the bone was, for it to follow.
        bone, leader = bones[name], bones.new(f"MCH-was-{name}")
        leader.head, leader.tail, leader.roll = bone.head, bone.tail, bone.roll
        leader.parent, leader.use_deform = bone.parent, False
        leader.inherit_scale = bone.inherit_scale
        bone.use_connect, bone.parent, leaders[name] = False, bones[parent], leader.name
    bones[root].use_deform = True
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, leader in leaders.items():
        constraints = rig.pose.bones[name].constraints
        follow = constraints.new("COPY_TRANSFORMS")
        follow.target, follow.subtarget = rig, leader
        constraints.move(len(constraints) - 1, 0)
