"""An armature's bones as a `Skeleton`, and which of them stand for SMPL's joints."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Constraint, Object, PoseBone

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.retarget.armature import Armature
from ...rigs.retarget.find_bones import find_body
from ...rigs.retarget.joint_map import JointMap
from ...rigs.retarget.leaders import find_leaders
from ...rigs.skeleton import Skeleton
from .skin import read_skin


@dataclass(frozen=True, eq=False)
class SkinBones:
    """The bones that carry the skin, joined as the body is, in the armature's space.

    Attributes:
        skeleton: Its first joint has no name and is the armature itself.
        whole: All the bones under their own parents, with their skin.
        leaders: The joint in SMPL that each of those moves with.
        questions: What is in doubt about the bones that the user did not choose.
        faults: What speaks against those that the user did choose.
    """

    skeleton: Skeleton
    joints: JointMap
    whole: Armature
    leaders: dict[str, int]
    questions: tuple[str, ...]
    faults: tuple[str, ...]

    def skin_of(self, joint: int) -> FloatArray:
        """The vertices that move with one of SMPL's joints."""
        parts = zip(self.whole.skeleton.names, self.whole.skin, strict=True)
        own = (points for name, points in parts if self.leaders.get(name) == joint)
        return np.vstack([np.empty((0, 3)), *own])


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


def read_tree(rig: Object, chosen: dict[str, str]) -> SkinBones:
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

    skin = read_skin(rig)
    if rigify:
        skin = {_original(name): points for name, points in skin.items()}
        whole = _armature(rig, parents, skin)
    else:
        whole = _armature(rig, {b.name: b.parent.name if b.parent else "" for b in bones}, skin)
    try:
        found = find_body(_armature(rig, parents, {} if rigify else skin), chosen)
    except InputError as error:
        raise InputError(f'"{rig.name}" cannot be used. {error} See Bone Map.') from error
    skeleton, joints = found.armature.skeleton, found.joints
    names = list(skeleton.names)
    if rigify:
        # The spine's originals do not point at each other. Its deform bones do.
        trunk = {names[joint] for joint in skeleton.path(joints[smpl.HEAD] or 0)}
        twins = {name: twin for name in trunk if (twin := f"DEF-{name[4:]}") in bones}
        names = [twins.get(name, name) for name in names]
        skeleton = Skeleton(tuple(names), skeleton.parents, skeleton.offsets)
    questions = tuple(doubt.text for doubt in found.questions)
    faults = tuple(doubt.text for doubt in found.faults if doubt not in found.questions)
    leaders = find_leaders(whole, found.armature, joints)
    return SkinBones(skeleton, joints, whole, leaders, questions, faults)


def sure_tree(rig: Object) -> SkinBones:
    """By the saved bone map. Raises `InputError` to ask the user about bones that are in doubt."""
    tree = read_tree(rig, chosen_bones(rig))
    if tree.questions:
        raise InputError(
            f'Body Double is not sure of the bones of "{rig.name}". {tree.questions[0]} '
            "Under Bone Map, press Edit Map or Fill In, and check them."
        )
    return tree


def _armature(rig: Object, parents: dict[str, str], skin: dict[str, FloatArray]) -> Armature:
    children: dict[str, list[str]] = {}
    for name, parent in parents.items():
        children.setdefault(parent, []).append(name)
    names = [""]
    for name in names:
        names += children.get(name, [])
    index, bones = {name: joint for joint, name in enumerate(names)}, rig.data.bones
    above = [0, *(index[parents[name]] for name in names[1:])]
    ends = ((bones[name].head_local[:], bones[name].tail_local[:]) for name in names[1:])
    heads, tails = np.array([np.zeros((2, 3)), *ends]).swapaxes(0, 1)
    skeleton = Skeleton(tuple(names), (-1, *above[1:]), heads - heads[above])
    return Armature(skeleton, tails, tuple(skin.get(name, np.empty((0, 3))) for name in names))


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
