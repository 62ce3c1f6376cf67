"""The panels that gather others, and the settings that few shots need."""

from bpy.types import Context

from ..blender.text import paragraph
from ..install.drawing import draw_model
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..read.shot import has_tracker_choice
from .widgets import ClosedPanel, Sidebar, form

_UNTRIED = (
    "Body Double has never been run on a real Isaac Gym, only on a test double of it. "
    "Name your install as Isaac Gym Python in the preferences."
)


class BODYDOUBLE_PT_directions(ClosedPanel):
    bl_label = "Targets, Paths and Looks"

    def draw(self, context: Context) -> None:
        pass


class BODYDOUBLE_PT_rig(Sidebar):
    bl_label = "Rig"
    bl_order = 1
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        pass


class BODYDOUBLE_PT_options(ClosedPanel):
    bl_label = "Options"
    bl_order = 2

    def draw(self, context: Context) -> None:
        rig, column = character_of(context.scene), form(self.layout)
        shot = rig.bodydouble
        column.prop(shot, "engine")
        draw_model(column)
        if engine_of(rig).has_control:
            column.prop(shot, "control")
        column.prop(shot, "simulator")
        if has_tracker_choice(rig):
            column.prop(shot, "tracker")
        if shot.simulator == "isaacgym":
            paragraph(self.layout, context, _UNTRIED, "ERROR")
        self.layout.prop(context.scene.bodydouble, "show_beats")
        self.layout.prop(context.scene.bodydouble, "show_balance")
