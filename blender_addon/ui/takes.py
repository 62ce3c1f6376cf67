"""The sidebar's panel for choosing a take and reading its report."""

from typing import Any

from bpy.types import Context, Menu, Object, Scene, UILayout

from ...bridge.engines import NO_ENGINE
from ...bridge.report import Report
from .. import session
from ..blender.curves import action_of
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.take import is_take, reported_action, stored_report
from ..requests.jumps import keyed_source
from ..takes.names import kind_of
from .report import frames_label, general_warnings, may_need_assist, prompt_lines, summary_lines
from .widgets import ClosedPanel, Rows, Sidebar, form

_MAX_SPANS = 12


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


class BODYDOUBLE_PT_take(Sidebar):
    bl_label = "Takes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = character_of(context.scene)
        return rig is not None and rig.animation_data is not None

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        _draw_choice(layout, context, rig)
        action = reported_action(rig)
        if (report := stored_report(action)) is None:
            return
        if action != action_of(rig):
            layout = layout.box()
            text = f'Your animation is unchanged. The last take is kept as "{action.name}".'
            paragraph(layout, context, text, "INFO")
            row = layout.row(align=True)
            row.operator("bodydouble.show_fall", icon="HIDE_OFF")
            row.operator("bodydouble.dismiss_fall", text="", icon="X")
        else:
            if report.fell or report.engine == NO_ENGINE or action == rig.bodydouble.fallen:
                layout.operator("bodydouble.show_original", icon="LOOP_BACK")
            if report.frames:
                layout.prop(context.scene.bodydouble, "show_balance")
        for line in summary_lines(report) + prompt_lines(report) + general_warnings(report):
            paragraph(layout, context, line.text, line.icon, line.alert)
        _draw_spans(layout, context, rig, report)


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
    row = column.row(align=True)
    row.prop(rig.animation_data, "action", text="")
    playing = context.screen.is_animation_playing
    row.operator("screen.animation_play", text="", icon="PAUSE" if playing else "PLAY")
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
    bl_parent_id = "BODYDOUBLE_PT_take"

    def draw(self, context: Context) -> None:
        settings, column = character_of(context.scene).bodydouble.delivery, form(self.layout)
        column.prop(settings, "output")
        column.prop(settings, "travel")
        column.prop(settings, "use_reduction")
        if settings.use_reduction:
            column.prop(settings, "tolerance")
        self.layout.operator("bodydouble.bake_take", icon="ACTION")


def _draw_spans(layout: UILayout, context: Context, rig: Object, report: Report) -> None:
    allowed = [(entry.frame_start, entry.frame_end) for entry in rig.bodydouble.assists]
    # Of a long list, show the part round the current frame.
    spans = sorted(report.spans, key=lambda span: span.frames)
    passed = sum(span.frames[0] < context.scene.frame_current for span in spans)
    start = max(0, min(passed - _MAX_SPANS // 2, len(spans) - _MAX_SPANS))
    for span in spans[start : start + _MAX_SPANS]:
        first, last = span.frames
        column = layout.column()
        text = f"{frames_label(span.frames)}: {span.kind}"
        jump = column.operator("bodydouble.jump", text=text, icon="TIME", translate=False)
        jump.frame = first
        paragraph(column, context, span.text)
        if span.arc and keyed_source(reported_action(rig)):
            column.operator("bodydouble.fix_jump", icon="IPO_QUAD").frame = first
        if may_need_assist(report, span, allowed):
            allow = column.operator("bodydouble.allow_assist")
            allow.first, allow.last = first, last
    if len(spans) > _MAX_SPANS:
        text = f"These are the {_MAX_SPANS} of {len(spans)} ranges nearest the current frame."
        paragraph(layout, context, text, "INFO")
