"""The Bone Map panel and its buttons."""

from bpy.types import Context

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.retarget.joint_map import OPTIONAL
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..rigging.stance import calibrate
from ..rigging.tree import chosen_bones, read_tree
from .buttons import Outcome, ShotEditor
from .widgets import ShotPanel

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
    bl_parent_id = "BODYDOUBLE_PT_rig"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        settings = rig.bodydouble_rig
        if not settings.joints:
            paragraph(layout, context, "Bones are found by name, shape and skin.", "INFO")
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


class BODYDOUBLE_OT_find_bones(ShotEditor):
    """Fill the map's empty rows with the bones that their names, shape and skin suggest"""

    bl_idname = "bodydouble.find_bones"
    bl_label = "Find Bones"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        rows, chosen = rig.bodydouble_rig.joints, chosen_bones(rig)
        for name in smpl.NAMES:
            if name not in chosen:
                rows.add().name = name
        try:
            tree = read_tree(rig, {joint: bone for joint, bone in chosen.items() if bone})
        except InputError as error:
            # The rows stay, since the user has to fill some in now.
            self.report({"WARNING"}, str(error))
            return {"FINISHED"}
        for name, joint in zip(smpl.NAMES, tree.joints, strict=True):
            rows[name].bone = "" if joint is None else tree.skeleton.names[joint]
        for text in (*tree.questions, *tree.faults):
            self.report({"WARNING"}, text)
        self.report({"INFO"}, f"{sum(bool(row.bone) for row in rows)} bones are mapped.")
        return {"FINISHED"}


class BODYDOUBLE_OT_reset_bone_map(ShotEditor):
    """Forget the edited map and the calibration. Bones are then found afresh for each take"""

    bl_idname = "bodydouble.reset_bone_map"
    bl_label = "Reset"

    def execute(self, context: Context) -> Outcome:
        settings = character_of(context.scene).bodydouble_rig
        settings.joints.clear()
        settings.calibration = ""
        return {"FINISHED"}


class BODYDOUBLE_OT_calibrate(ShotEditor):
    """Take the current pose as the character standing straight on flat feet, looking ahead"""

    bl_idname = "bodydouble.calibrate"
    bl_label = "Calibrate From Pose"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        context.view_layer.update()
        try:
            calibrate(rig, read_tree(rig, chosen_bones(rig)))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, "Calibrated.")
        return {"FINISHED"}
