"""The animator's constraints. They shape keys, and are keyed off where a take plays."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ...rigs import smpl
from .binding import Binding, key_parts
from .solve import RigKey

_LIMBS = {
    smpl.NAMES[joints[2]]: tuple(smpl.NAMES[joint] for joint in joints)
    for joints in (*smpl.LEGS, *(arm[1:] for arm in smpl.ARMS))
}


def limb_of(pin: str) -> tuple[str, ...]:
    return _LIMBS[pin]


def overriding(rig: Object, binding: Binding) -> list[tuple[str, Any]]:
    """Each constraint that would act on top of a take, with its bone's name."""
    return [(bone, rig.pose.bones[bone].constraints[name]) for bone, name in binding.overrides]


def as_seen(rig: Object, binding: Binding, key: RigKey) -> RigKey:
    """The key for a take that plays with those constraints off. The values under them are moot."""
    moot = set()
    for name, constraint in overriding(rig, binding):
        chain = [name, *(bone.name for bone in rig.pose.bones[name].parent_recursive)]
        if name not in binding.fit.body.names:
            # It carries other bones, whose values count on where it puts them.
            chain = [name, *(bone.name for bone in rig.pose.bones[name].children_recursive)]
        elif constraint.type != "IK":
            chain = chain[:1]
        elif constraint.chain_count:
            chain = chain[: constraint.chain_count + (not constraint.use_tail)]
        moot.update(chain)
    return replace(key, idle=key.idle | moot)


def controls(rig: Object, binding: Binding) -> Iterator[tuple[Object, str, set[str], set[str]]]:
    """Each object or bone that poses the body through a constraint, with its parts and pins."""
    for name, constraint in overriding(rig, binding):
        rotations = {(name, f"rotation_{mode}") for mode in ("quaternion", "euler", "axis_angle")}
        parts = set(key_parts(binding, rotations)[0])
        limbs = {pin for pin, limb in _LIMBS.items() if parts & set(limb)}
        held = (set(), limbs) if constraint.type == "IK" and limbs else (parts, set())
        if "pelvis" in parts and constraint.type in (
            "COPY_LOCATION",
            "COPY_TRANSFORMS",
            "CHILD_OF",
        ):
            parts.add("root")
        for role in ("", "pole_"):
            if target := getattr(constraint, f"{role}target", None):
                bone = getattr(constraint, f"{role}subtarget", "") if target.pose else ""
                if target != rig or bone not in binding.bones:
                    yield target, bone, *held
