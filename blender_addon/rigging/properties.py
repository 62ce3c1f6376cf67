"""What the .blend keeps about an armature: its bone map, floor, calibration and shape."""

from typing import Literal

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ...rigs.formats.body_model import SHAPES
from .model import MOST_SHAPE, fit_bones, read_shape, set_shape

_OVERRIDABLE: set[Literal["LIBRARY_OVERRIDABLE"]] = {"LIBRARY_OVERRIDABLE"}


class BodyDoubleJoint(PropertyGroup):
    """One row of the bone map. Its name is the SMPL joint's."""

    bone: StringProperty(
        name="Bone", description="The bone that starts at this joint", override=_OVERRIDABLE
    )


class BodyDoubleRig(PropertyGroup):
    joints: CollectionProperty(type=BodyDoubleJoint, override={*_OVERRIDABLE, "USE_INSERTION"})
    use_floor: BoolProperty(
        name="Set Floor",
        description="Give the floor's height, in place of taking it from the armature",
        options=set(),
        override=_OVERRIDABLE,
    )
    floor: FloatProperty(
        name="Floor",
        description="The floor's height in the world",
        unit="LENGTH",
        options=set(),
        override=_OVERRIDABLE,
    )
    shape: FloatVectorProperty(
        name="Shape",
        description="One of the body model's shapes, in standard deviations. The bones follow",
        size=SHAPES,
        min=-MOST_SHAPE,
        max=MOST_SHAPE,
        options=set(),
        get=lambda self: read_shape(self.id_data),
        set=lambda self, values: set_shape(self.id_data, values),
        update=lambda self, context: fit_bones(context, self.id_data),
    )
    # JSON, for an armature whose rest pose is no standing body.
    calibration: StringProperty(override=_OVERRIDABLE)


CLASSES = (BodyDoubleJoint, BodyDoubleRig)


def register() -> None:
    for cls in (BodyDoubleJoint, BodyDoubleRig):
        bpy.utils.register_class(cls)
    bpy.types.Object.bodydouble_rig = PointerProperty(type=BodyDoubleRig, override=_OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.bodydouble_rig
    for cls in (BodyDoubleRig, BodyDoubleJoint):
        bpy.utils.unregister_class(cls)
