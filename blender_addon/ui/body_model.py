"""The SMPL Body panel, which adds a character from a body model."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.formats.body_model import read_body_model
from ..blender.units import place_of
from ..properties.scene import character_of
from ..rigging.binding import bind, show
from ..rigging.model import add_model, shape_keys
from .buttons import Outcome
from .widgets import Sidebar


class BODYDOUBLE_PT_model(Sidebar):
    bl_label = "SMPL Body"
    bl_parent_id = "BODYDOUBLE_PT_rig"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        layout.operator("bodydouble.add_model", icon="FILEBROWSER")
        column = layout.column(align=True)
        for index, key in shape_keys(rig).items() if rig else ():
            column.prop(rig.bodydouble_rig, "shape", index=index, text=key.name, slider=True)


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
        show(rig, binding, smpl.standing(binding.skeleton).moved((*place_of(rig)[:2], 0)))
        context.scene.bodydouble.character = rig
        bpy.ops.bodydouble.add_beat()
        rig.bodydouble.beats[0].text = "walk forward"
        return {"FINISHED"}
