"""Which channels of which bones a take sets."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Constraint, Object, PoseBone

from ...rigs.arrays import FloatArray
from ...rigs.retarget.fit import Fit
from ..blender.pose import animated_paths
from .controls import Controls, plain_controls
from .followers import with_followers
from .mechanism import Bone, link_of, read_bones, upstream
from .rigify import is_rigifys, rigify_controls
from .tree import SkinBones, is_on, is_rigify

_ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
_SLIGHT = 0.05


@dataclass(frozen=True, eq=False)
class RigLayout:
    """An armature's controls, and the state that it was bound in.

    Attributes:
        carriers: Bones above the body, such as a root. They stay where they are, or go from key
            to key, and the body is placed within them.
        written: For each bone, which of "location", "rotation" and "scale" a take sets.
        overrides: Constraints that would act on top of those, as their bone's name and their own.
        inner: The body's bones short of its ends, each with its ``least`` for `lasting`.
        moved: The body's bones that keys can take out of their places.
    """

    controls: Controls
    bones: dict[str, Bone]
    carriers: tuple[str, ...]
    written: dict[str, tuple[str, ...]]
    overrides: tuple[tuple[str, str], ...]
    inner: dict[str, float]
    moved: frozenset[str]


def read_layout(rig: Object, tree: SkinBones, fit: Fit) -> RigLayout:
    if is_rigify(rig):
        found = rigify_controls(rig, fit)
    else:
        found = with_followers(rig, tree, fit, plain_controls(rig, fit))
    bones, animated = rig.pose.bones, animated_paths(rig)
    if animated:
        animated -= {curve.data_path for curve in rig.animation_data.drivers}
    placed = [control.bone for control in found.placed]
    names, parents = fit.body.names, fit.body.parents
    # The pelvis's scale is the character's size, however slight.
    inner = {names[parent]: _SLIGHT * bool(parent) for parent in parents[1:]}

    def keyed(name: str, *properties: str) -> bool:
        return any(bones[name].path_from_id(each) in animated for each in properties)

    def changed(name: str, moves: bool, turns: bool, rests: bool = True) -> tuple[str, ...]:
        """What is needed, and whatever would otherwise stay in the way or go on playing."""
        bone = bones[name]
        turned = rests and not np.allclose(bone.matrix_basis.to_quaternion()[1:], 0, atol=1e-6)
        moves |= keyed(name, "location") or (rests and bone.location.length > 1e-4 * bone.length)
        scale = np.array(bone.scale)
        is_stretched = name in inner and np.abs(scale - lasting(scale, inner[name])).max() > 1e-3
        wanted = {
            "location": moves and not bone.bone.use_connect,
            "rotation": turns or turned or keyed(name, *_ROTATIONS),
            "scale": is_stretched or keyed(name, "scale"),
        }
        return tuple(kind for kind, is_set in wanted.items() if is_set)

    written = {c.bone: changed(c.bone, c.slides, True) for c in found.controls}
    written |= {pole.bone: ("location",) for pole in found.poles}
    tweaks = {squash.tweak for squash in found.squashes}
    written |= {name: changed(name, name in tweaks, False) for name in found.helpers}
    mechanism = read_bones(rig, [*placed, *found.helpers])
    above = upstream(rig, [found.travel]) | {bone.name for bone in _parents(rig, placed)}
    carriers = tuple(
        name
        for name in mechanism
        if name in above and name not in written and keyed(name, "location", "scale", *_ROTATIONS)
    )
    written |= {name: changed(name, False, False, rests=False) for name in carriers}
    written = {name: kinds for name, kinds in written.items() if kinds}

    watched = dict.fromkeys([*placed, *(() if is_rigify(rig) else fit.body.names)])

    def is_in_the_way(name: str, item: Constraint) -> bool:
        """Above the controls, only what `Mechanism` leaves out is. Rigify's own does no harm."""
        if not is_on(item) and not (item.enabled and item.path_from_id("influence") in animated):
            return False
        if name in watched:
            return (name, item.name) not in found.used
        return link_of(rig, item) is None and not is_rigifys(rig, name, item)

    overrides = tuple(
        (name, item.name)
        for name in watched | dict.fromkeys(bone.name for bone in _parents(rig, placed))
        for item in bones[name].constraints
        if is_in_the_way(name, item)
    )
    scaled = {joint for joint, name in enumerate(names) if keyed(name, "scale")}
    moved = frozenset(
        name
        for joint, name in enumerate(names)
        if keyed(name, "location") or scaled.intersection(fit.body.path(joint)[:-1])
    )
    return RigLayout(found, mechanism, carriers, written, overrides, inner, moved)


def lasting(scales: FloatArray, least: float = _SLIGHT) -> FloatArray:
    """What a take keeps of the scales, shape (..., 3), of a bone within the body.

    One that is even, and over ``least`` from 1, sets the character's proportions. Any other is a
    passing stretch.
    """
    is_even = np.ptp(scales, axis=-1, keepdims=True) < 0.01 * scales[..., :1]
    return np.where(is_even & (np.abs(scales[..., :1] - 1) > least), scales, 1.0)


def _parents(rig: Object, names: list[str]) -> list[PoseBone]:
    return [parent for name in names for parent in rig.pose.bones[name].parent_recursive]
