"""The buttons of the bone map, and the one that adds a character from a body model."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ...rigs import smpl
from ...rigs.body_model import read_body_model
from ...rigs.errors import InputError
from ..binding import bind, show
from ..operators import Outcome, ShotEditor
from ..properties import character_of
from .model import add_model
from .stance import calibrate
from .tree import chosen_bones, read_tree


class BODYDOUBLE_OT_find_bones(ShotEditor):
    """Fill the map's empty rows with the bones that their names and the rig's shape suggest"""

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


class BODYDOUBLE_OT_add_model(Operator):
    """Add a character at the 3D cursor from your own SMPL, SMPL-H or SMPL-X .pkl or .npz"""

    bl_idname = "bodydouble.add_model"
    bl_label = "Add SMPL Character"
    bl_options = {"UNDO"}  # noqa: RUF012

    filepath: StringProperty(subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.npz;*.pkl", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Outcome:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Outcome:
        before = set(bpy.data.user_map())
        try:
            rig = add_model(context, read_body_model(Path(bpy.path.abspath(self.filepath))))
            context.view_layer.update()
            binding = bind(rig)
        except InputError as error:
            bpy.data.batch_remove(set(bpy.data.user_map()) - before)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        show(rig, binding, smpl.standing(binding.skeleton).moved((*rig.location[:2], 0)))
        context.scene.bodydouble.character = rig
        bpy.ops.bodydouble.add_beat()
        rig.bodydouble.beats[0].text = "walk forward"
        return {"FINISHED"}


CLASSES = (
    BODYDOUBLE_OT_find_bones,
    BODYDOUBLE_OT_reset_bone_map,
    BODYDOUBLE_OT_calibrate,
    BODYDOUBLE_OT_add_model,
)
