"""An armature's bones as a `Skeleton`, and which of them stand for SMPL's joints."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Constraint, Object, PoseBone

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.retarget.joint_map import JointMap, map_joints
from ...rigs.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Tree:
    """The bones that carry the skin, joined as the body is, in the armature's space.

    Attributes:
        skeleton: Its first joint has no name and is the armature itself.
    """

    skeleton: Skeleton
    joints: JointMap


def is_rigify(rig: Object) -> bool:
    """Whether Rigify generated it. An export of one keeps the names but loses the mechanism."""
    torso = rig.pose.bones.get("torso")
    return torso is not None and any(
        bone.name.startswith("ORG-") and bone.constraints for bone in rig.pose.bones
    )


def is_on(constraint: Constraint) -> bool:
    return bool(constraint.enabled and constraint.is_valid and constraint.influence > 0)


def chosen_bones(rig: Object) -> dict[str, str]:
    """The saved bone map, by SMPL's names. It is empty until the user edits it."""
    return {row.name: row.bone for row in rig.bodydouble_rig.joints if row.name in smpl.NAMES}


def read_tree(rig: Object, chosen: dict[str, str]) -> Tree:
    """Raises `InputError` for an armature that is no humanoid.

    Args:
        chosen: Bones by SMPL's names. An empty one is left out, or found if it is needed.
    """
    bones, rigify = rig.data.bones, is_rigify(rig)
    for joint, name in chosen.items():
        if name and name not in bones:
            raise InputError(
                f'The bone map of "{rig.name}" has "{name}" for {joint}, and there is no such '
                "bone. Pick another under Bone Map."
            )
    if rigify:
        parents = _rigify_parents(rig)
        chosen = {"head": _rigify_head(rig)} | {j: n for j, n in chosen.items() if n or j != "head"}
        chosen = {joint: _original(name) for joint, name in chosen.items()}
    else:
        parents = _parents(rig, set(chosen.values()))
    if strangers := [name for name in chosen.values() if name and name not in parents]:
        raise InputError(
            f'The bone map of "{rig.name}" has "{strangers[0]}", which is a control. '
            "On a Rigify rig, pick ORG- or DEF- bones."
        )

    names = [""]
    for name in names:
        names += [child for child, parent in parents.items() if parent == name]
    index = {name: joint for joint, name in enumerate(names)}
    above = [0, *(index[parents[name]] for name in names[1:])]
    heads = np.array([(0, 0, 0), *(bones[name].head_local for name in names[1:])], dtype=float)
    skeleton = Skeleton(tuple(names), (-1, *above[1:]), heads - heads[above])
    try:
        joints = map_joints(skeleton, {j: index[n] if n else None for j, n in chosen.items()})
        if not joints[smpl.PELVIS]:
            raise InputError("Its legs, arms and head do not hang from one bone.")
    except InputError as error:
        raise InputError(f'"{rig.name}" cannot be used. {error} See Bone Map.') from error
    if rigify:
        # The spine's originals do not point at each other. Its deform bones do.
        trunk = {names[joint] for joint in skeleton.path(joints[smpl.HEAD] or 0)}
        twins = {name: twin for name in trunk if (twin := f"DEF-{name[4:]}") in bones}
        names = [twins.get(name, name) for name in names]
        skeleton = Skeleton(tuple(names), skeleton.parents, skeleton.offsets)
    return Tree(skeleton, joints)


def _parents(rig: Object, chosen: set[str]) -> dict[str, str]:
    """Each bone's parent in the body. Controls that carry no skin are left out."""
    bones = rig.pose.bones
    parents = {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    steering = set()
    for bone in bones:
        for item in bone.constraints:
            if item.type == "IK" and item.target == rig and item.subtarget in bones:
                steering |= {item.subtarget, item.pole_subtarget}
                if end := _loose_end(bone, bones[item.subtarget]):
                    parents[end] = bone.name
                    steering.discard(end)
    skinned = {bone.name for bone in rig.data.bones if bone.use_deform} or set(parents)
    kept: set[str] = set()
    for name in (skinned - steering) | chosen:
        while name and name not in kept:
            kept.add(name)
            name = parents[name]
    return {name: parent for name, parent in parents.items() if name in kept}


def _loose_end(lower: PoseBone, target: PoseBone) -> str | None:
    """A hand or foot that hangs from its IK target, or is that target, and not from its limb."""
    ends = (
        bone.name
        for bone in (*target.children, target)
        if bone.bone.use_deform
        and bone != lower
        and bone not in lower.parent_recursive
        and (bone.bone.head_local - lower.bone.tail_local).length < 0.05 * lower.bone.length
    )
    return None if any(child.bone.use_deform for child in lower.children) else next(ends, None)


def _original(name: str) -> str:
    return f"ORG-{name[4:]}" if name.startswith("DEF-") else name


def _rigify_parents(rig: Object) -> dict[str, str]:
    """The metarig's hierarchy, which the generated rig spreads over its ORG- and DEF- bones."""
    bones, parents = rig.data.bones, {}
    for bone in bones:
        if bone.name.startswith("ORG-"):
            twin = bones.get(f"DEF-{bone.name[4:]}")
            direct = [bone.parent, twin and twin.parent]
            above = (_original(other.name) for other in (*direct, *bone.parent_recursive) if other)
            found = (n for n in above if n.startswith("ORG-") and n in bones and n != bone.name)
            parents[bone.name] = next(found, "")
    return parents


def _rigify_head(rig: Object) -> str:
    """The metarig calls the head "spine.006". It is the bone that follows the head's control."""
    heads = (
        bone.name
        for bone in rig.pose.bones
        for item in bone.constraints
        if item.type == "COPY_TRANSFORMS" and item.subtarget == "head" and bone.name[:4] == "ORG-"
    )
    return next(heads, "")
