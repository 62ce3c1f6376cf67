"""What stands under the main button: the take's verdict, or what is wrong before there is one."""

from dataclasses import replace

from bpy.types import Context, Object, UILayout

from .. import session
from ..blender.curves import action_of
from ..blender.text import paragraph
from ..install.link import SET_UP_ADVICE
from ..properties.group import acting
from ..properties.take import reported_action, stored_report
from ..requests.key_edits import is_simulation
from .fixes import closing_ripples, maker_of
from .problems import draw_add_frames, draw_problems, draw_span
from .report import general_warnings, summary_lines

_MAX_LATE = 2


def draw_notice(layout: UILayout, context: Context, rig: Object | None) -> None:
    """Why the last press gave no take. The status row says if a backend is still missing."""
    notice = session.state.notice
    if notice is not None and not notice.text.endswith(SET_UP_ADVICE):
        box = layout.box()
        paragraph(box, context, notice.text, "ERROR" if notice.is_error else "INFO")
        if rig is not None and "Bone Map" in notice.text:
            box.popover("BODYDOUBLE_PT_bone_map", icon="BONE_DATA")
        box.operator("bodydouble.dismiss_notice", text="Close", icon="X", emboss=False)


def draw_late(layout: UILayout, context: Context, rig: Object) -> None:
    """What the shot, as it was last read, has no time for."""
    cast = acting(context.scene, rig)
    late = [(e, span) for e in cast for span in session.state.timing.get(e.session_uid, ())]
    for each, span in late[:_MAX_LATE]:
        named = span if each == rig else replace(span, text=f"{each.name}: {span.text}")
        row = draw_span(layout.box(), context, named)
        if span.lacks and context.scene.bodydouble.job == "generate":
            draw_add_frames(row, span.frames, span.lacks)


def draw_verdict(layout: UILayout, context: Context, rig: Object) -> None:
    shot, take = rig.bodydouble, reported_action(rig)
    if (report := stored_report(take)) is None:
        return
    box = layout.box()
    if shot.active_take >= 0:
        row = box.row(align=True)
        row.label(text=f"Take {shot.active_take + 1} of {len(shot.takes)}", icon="ACTION")
        row.operator("bodydouble.flip_take", text="", icon="BACK").step = -1
        row.operator("bodydouble.flip_take", text="", icon="FORWARD")
        row.separator()
        playing = context.screen.is_animation_playing
        row.operator("screen.animation_play", text="", icon="PAUSE" if playing else "PLAY")
    lines = box.column(align=True)
    for line in summary_lines(report) + general_warnings(report):
        paragraph(lines, context, line.text, line.icon, line.alert)
    for other in (each for each in acting(context.scene, rig) if each != rig):
        if theirs := stored_report(reported_action(other)):
            for line in [line for line in summary_lines(theirs) if line.alert][:1]:
                paragraph(lines, context, f"{other.name}: {line.text}", line.icon, alert=True)
    if take != action_of(rig):
        paragraph(lines, context, "Your animation is unchanged.", "BLANK1")
        row = box.row(align=True)
        row.operator("bodydouble.show_fall", icon="HIDE_OFF")
        row.operator("bodydouble.dismiss_fall", text="", icon="X")
    elif report.fell or is_simulation(take) or take == shot.fallen:
        box.operator("bodydouble.show_original", icon="LOOP_BACK")
    draw_problems(box, context, rig, take)
    if maker_of(take) == "generate" and closing_ripples(context.scene, rig, take):
        paragraph(box, context, "A task ended early, so the later beats began early.", "INFO")
        box.operator("bodydouble.close_up")
