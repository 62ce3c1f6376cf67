"""The panels of the bone map and of the body model."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.types import Context

from ...rigs import smpl
from ...rigs.joint_map import OPTIONAL
from ..properties import character_of
from ..text import paragraph
from ..widgets import ShotPanel, Sidebar
from .model import shape_keys

_TRUNK = {"pelvis": "Hips", "spine1": "Waist", "spine2": "Spine", "spine3": "Chest"}
_LEG = {"hip": "Thigh", "knee": "Shin", "ankle": "Foot", "foot": "Toes"}
_ARM = {"collar": "Collar", "shoulder": "Upper Arm", "elbow": "Forearm", "wrist": "Hand"}
# SMPL names joints, and animators name the bones that start at them.
_GROUPS = {"Body": _TRUNK | {"neck": "Neck", "head": "Head"}} | {
    f"{side.title()} {limb}": {f"{side}_{joint}": label for joint, label in labels.items()}
    for limb, labels in (("Arm", _ARM | {"hand": "Knuckles"}), ("Leg", _LEG))
    for side in ("left", "right")
}


class BODYDOUBLE_PT_bone_map(ShotPanel):
    bl_label = "Bone Map"
    bl_parent_id = "BODYDOUBLE_PT_character"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        settings = rig.bodydouble_rig
        if not settings.joints:
            paragraph(layout, context, "Bones are found by name and shape.", "INFO")
        row = layout.row(align=True)
        row.operator("bodydouble.find_bones", text="Fill In" if settings.joints else "Edit Map")
        if settings.joints or settings.calibration:
            row.operator("bodydouble.reset_bone_map")
        for title, labels in _GROUPS.items() if settings.joints else ():
            layout.label(text=title)
            column = layout.column(align=True)
            for joint, label in labels.items():
                if entry := settings.joints.get(joint):
                    is_needed = smpl.NAMES.index(joint) not in OPTIONAL
                    line = column.split(factor=0.28, align=True)
                    line.alert = entry.bone not in rig.data.bones and (
                        is_needed or bool(entry.bone)
                    )
                    line.label(text=label)
                    line.prop_search(entry, "bone", rig.data, "bones", text="")
        layout.operator("bodydouble.calibrate", icon="ARMATURE_DATA")
        row = layout.row()
        row.prop(settings, "use_floor")
        if settings.use_floor:
            row.prop(settings, "floor", text="")


class BODYDOUBLE_PT_model(Sidebar):
    bl_label = "SMPL Body"
    bl_parent_id = "BODYDOUBLE_PT_character"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        layout.operator("bodydouble.add_model", icon="FILEBROWSER")
        column = layout.column(align=True)
        for index, key in shape_keys(rig).items() if rig else ():
            column.prop(rig.bodydouble_rig, "shape", index=index, text=key.name, slider=True)


CLASSES = (BODYDOUBLE_PT_bone_map, BODYDOUBLE_PT_model)
