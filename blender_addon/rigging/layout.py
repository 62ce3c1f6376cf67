"""Which channels of which bones a take sets."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Constraint, Object, PoseBone

from ...rigs.retarget.fit import Fit
from ..blender.pose import animated_paths
from .controls import Controls, plain_controls
from .mechanism import Bone, link_of, read_bones, upstream
from .rigify import is_rigifys, rigify_controls
from .tree import is_on, is_rigify

_ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")


@dataclass(frozen=True, eq=False)
class Layout:
    """An armature's controls, and the state that it was bound in.

    Attributes:
        carriers: Bones above the body, such as a root. They stay where they are, or go from key
            to key, and the body is placed within them.
        written: For each bone, which of "location", "rotation" and "scale" a take sets.
        overrides: Constraints that would act on top of those, as their bone's name and their own.
    """

    controls: Controls
    bones: dict[str, Bone]
    carriers: tuple[str, ...]
    written: dict[str, tuple[str, ...]]
    overrides: tuple[tuple[str, str], ...]


def read_layout(rig: Object, fit: Fit) -> Layout:
    found = rigify_controls(rig, fit) if is_rigify(rig) else plain_controls(rig, fit)
    bones, animated = rig.pose.bones, animated_paths(rig)
    if animated:
        animated -= {curve.data_path for curve in rig.animation_data.drivers}
    placed = [control.bone for control in found.placed]

    def keyed(name: str, *properties: str) -> bool:
        return any(bones[name].path_from_id(each) in animated for each in properties)

    def changed(name: str, moves: bool, turns: bool, rests: bool = True) -> tuple[str, ...]:
        """What is needed, and whatever would otherwise stay in the way or go on playing."""
        bone = bones[name]
        turned = rests and not np.allclose(bone.matrix_basis.to_quaternion()[1:], 0, atol=1e-6)
        moves |= keyed(name, "location") or (rests and bone.location.length > 1e-4 * bone.length)
        wanted = {
            "location": moves and not bone.bone.use_connect,
            "rotation": turns or turned or keyed(name, *_ROTATIONS),
            "scale": keyed(name, "scale"),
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
    return Layout(found, mechanism, carriers, written, overrides)


def _parents(rig: Object, names: list[str]) -> list[PoseBone]:
    return [parent for name in names for parent in rig.pose.bones[name].parent_recursive]
