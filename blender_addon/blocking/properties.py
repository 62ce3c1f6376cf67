"""The entries of a shot's list of paths."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ...bridge.shot import TARGET_JOINTS
from ..physics_properties import joint_items

PATH_KINDS = [
    ("curve", "Curve", "Follow a curve from its start to its end", "CURVE_BEZCURVE", 0),
    ("velocity", "Velocity", "Hold a speed, the way that an arrow points", "FORWARD", 1),
]


def _fits(path: Any, candidate: Object) -> bool:
    return path.kind != "curve" or candidate.type == "CURVE"


class BodyDoublePath(PropertyGroup):
    kind: EnumProperty(name="Kind", items=PATH_KINDS, options=set())
    empty: PointerProperty(
        type=Object,
        name="Object",
        description="The curve to follow, or the object along whose Z axis to go",
        poll=_fits,
    )
    joint: EnumProperty(
        name="Joint",
        description="The part of the body that follows the curve",
        items=joint_items(TARGET_JOINTS),
        update=lambda path, _: setattr(path, "use_height", path.joint != "pelvis"),
        options=set(),
    )
    use_height: BoolProperty(
        name="Height",
        description="Match the curve's height too, not only its way over the ground",
        options=set(),
    )
    speed: FloatProperty(
        name="Speed",
        description="In metres a second. A walk is about 1.3",
        default=1.3,
        min=0,
        max=100,
        soft_max=6,
        options=set(),
    )
    frame_start: IntProperty(name="Start", description="The path's first frame", options=set())
    frame_end: IntProperty(name="End", description="The path's last frame", options=set())
