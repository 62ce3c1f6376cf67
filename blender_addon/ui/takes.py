"""The sidebar's panel for choosing a take, and for baking it."""

from typing import Any

from bpy.types import Context, Menu, Object, Scene, UILayout

from .. import session
from ..blender.curves import action_of
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.take import is_take, reported_action, stored_report
from ..takes.names import kind_of
from .report import prompt_lines
from .widgets import ClosedPanel, Rows, form


class BODYDOUBLE_UL_takes(Rows):
    @staticmethod
    def describe(entry: Any, scene: Scene) -> tuple[str, str, bool]:
        if entry.action is None:
            return "(deleted)", "", True
        seed = entry.action.bodydouble.seed
        name = entry.action.name
        # Takes differ at the ends of their names, which a narrow sidebar cuts off.
        number = entry.id_data.bodydouble.takes[:].index(entry) + 1
        return f"{number}. {name}", kind_of(name) or (seed and f"seed {seed}"), "(fell)" in name

    @staticmethod
    def add_buttons(row: UILayout, entry: Any) -> None:
        icon: Any = "SOLO_ON" if entry.is_kept else "SOLO_OFF"
        row.prop(entry, "is_kept", text="", icon=icon, emboss=False)


class BODYDOUBLE_PT_take(ClosedPanel):
    bl_label = "Takes"

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        if rig.animation_data is None:
            paragraph(layout, context, "There are no takes yet.", "INFO")
            return
        _draw_choice(layout, context, rig)
        if report := stored_report(reported_action(rig)):
            for line in prompt_lines(report):
                paragraph(layout, context, line.text, line.icon)


def _draw_choice(layout: UILayout, context: Context, rig: Object) -> None:
    shot, column = rig.bodydouble, layout.column()
    column.enabled = session.state.job is None
    if shot.takes:
        row = column.row()
        row.template_list("BODYDOUBLE_UL_takes", "", shot, "takes", shot, "active_take", rows=3)
        buttons = row.column(align=True)
        buttons.operator("bodydouble.flip_take", text="", icon="TRIA_UP").step = -1
        buttons.operator("bodydouble.flip_take", text="", icon="TRIA_DOWN")
        buttons.operator("bodydouble.discard_take", text="", icon="TRASH")
        buttons.menu("BODYDOUBLE_MT_takes", text="", icon="DOWNARROW_HLT")
    column.prop(rig.animation_data, "action", text="")
    if shot.ghost or is_take(action_of(rig)):
        row = column.row(align=True)
        row.operator("bodydouble.toggle_ghost", icon="GHOST_ENABLED", depress=bool(shot.ghost))
        if shot.ghost and shot.ghost.animation_data:
            row.prop(shot.ghost.animation_data, "action", text="")


class BODYDOUBLE_MT_takes(Menu):
    bl_label = "Takes"

    def draw(self, context: Context) -> None:
        self.layout.operator("bodydouble.recall_shot", icon="RECOVER_LAST")
        self.layout.operator("bodydouble.discard_others", icon="TRASH")


class BODYDOUBLE_PT_delivery(ClosedPanel):
    bl_label = "Bake"

    def draw(self, context: Context) -> None:
        settings, column = character_of(context.scene).bodydouble.delivery, form(self.layout)
        column.prop(settings, "output")
        column.prop(settings, "travel")
        column.prop(settings, "use_reduction")
        if settings.use_reduction:
            column.prop(settings, "tolerance")
        self.layout.operator("bodydouble.bake_take", icon="ACTION")
