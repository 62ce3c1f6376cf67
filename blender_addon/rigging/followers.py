"""Bones outside the body that a take has to carry along, or their skin would stay behind."""

from dataclasses import replace

from bpy.types import Constraint, Object, PoseBone

from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ..blender.curves import channel_of
from ..blender.pose import TRANSFORMS
from .controls import Control, Controls
from .mechanism import upstream
from .tree import SkinBones, is_on

# These hold a bone, or its end, to a place.
_TETHERS = {"COPY_TRANSFORMS", "COPY_LOCATION", "STRETCH_TO", "IK"}


def with_followers(rig: Object, tree: SkinBones, fit: Fit, found: Controls) -> Controls:
    """With a control for each skinned bone that nothing moves with its leader."""
    moving = {control.bone for control in found.placed}
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    channels = filter(None, map(channel_of, drivers))
    driven = {bone for bone, name in channels if name in TRANSFORMS}
    skeleton, added = tree.whole.skeleton, []

    def is_carried(item: Constraint) -> bool:
        sources = [s for s in getattr(item, "targets", [item]) if getattr(s, "target", None) == rig]
        return bool(upstream(rig, (source.subtarget for source in sources)) & moving)

    def is_tether(item: Constraint) -> bool:
        is_world = item.owner_space in ("WORLD", "POSE")
        return item.type in _TETHERS and is_world and item.target == rig and not is_carried(item)

    def is_rigged(bone: PoseBone | None) -> bool:
        """Whether the rig has its own means to move it, below the nearest bone that a take sets."""
        if bone is None or bone.name in moving:
            return False
        acts = any(is_on(item) and is_carried(item) for item in bone.constraints)
        return acts or bone.name in driven or is_rigged(bone.parent)

    for joint, name in enumerate(skeleton.names):
        if not tree.whole.own_skin[joint] or name in moving or name not in tree.leaders:
            continue
        bone, leader = rig.pose.bones[name], tree.leaders[name]
        is_apart = tree.leaders.get(skeleton.names[skeleton.parents[joint]]) != leader
        is_held = any(is_on(item) and is_tether(item) for item in bone.constraints)
        if is_held or (is_apart and not is_rigged(bone)):
            anchor = carrier(fit.joints, leader)
            added.append(Control(name, anchor, anchor, slides=True))
            moving.add(name)
    return replace(found, controls=(*found.controls, *added))
