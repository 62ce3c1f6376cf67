"""The sidebar's panel for choosing a take and reading its report."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.types import Context, Object, UILayout

from ..bridge.take import Report
from . import session
from .properties import action_of, character_of, reported_action, stored_report
from .text import paragraph
from .verdict import frames_label, general_warnings, may_need_assist, summary_lines
from .widgets import Sidebar

_MAX_SPANS = 12


class BODYDOUBLE_PT_take(Sidebar):
    bl_label = "Take"

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = character_of(context.scene)
        return rig is not None and rig.animation_data is not None

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        row = layout.row(align=True)
        row.enabled = session.state.job is None
        row.prop(rig.animation_data, "action", text="")
        playing = context.screen.is_animation_playing
        row.operator("screen.animation_play", text="", icon="PAUSE" if playing else "PLAY")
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
            if report.fell or report.engine == "none":
                layout.operator("bodydouble.show_original", icon="LOOP_BACK")
            if report.frames:
                layout.prop(context.scene.bodydouble, "show_balance")
        for line in summary_lines(report) + general_warnings(report):
            paragraph(layout, context, line.text, line.icon, line.alert)
        _draw_spans(layout, context, rig, report)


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
        if may_need_assist(report, span, allowed):
            allow = column.operator("bodydouble.allow_assist")
            allow.first, allow.last = first, last
    if len(spans) > _MAX_SPANS:
        text = f"These are the {_MAX_SPANS} of {len(spans)} ranges nearest the current frame."
        paragraph(layout, context, text, "INFO")


CLASSES = (BODYDOUBLE_PT_take,)
