"""The sidebar. Drawing only reads properties and the session: it does no I/O."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Object, Scene, UILayout

from . import session
from .install.link import SET_UP_ADVICE
from .physics_properties import joint_label
from .preferences import draw_status
from .properties import action_of, character_of, in_scene, is_take, reported_action, stored_report
from .text import paragraph
from .verdict import summary_lines
from .widgets import ClosedPanel, Rows, ShotPanel, Sidebar, draw_list, draw_range, form

_MAX_WARNINGS = 4


class BODYDOUBLE_UL_beats(Rows):
    @staticmethod
    def describe(beat: Any, scene: Scene) -> tuple[str, str, bool]:
        text, first, last = beat.text.strip(), beat.frame_start, beat.frame_end
        return text or "(no text)", f"{first} to {last}", not text or last < first


class BODYDOUBLE_UL_targets(Rows):
    @staticmethod
    def describe(target: Any, scene: Scene) -> tuple[str, str, bool]:
        if in_scene(target.empty, scene):
            if target.is_moving:
                first, last = target.frame_start, target.frame
                return target.empty.name, f"{first} to {last}", last < first
            return target.empty.name, str(target.frame), False
        return f"{joint_label(target.joint)} (deleted)", str(target.frame), True


class BODYDOUBLE_PT_character(Sidebar):
    bl_label = "Body Double"

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        if rig is None:
            layout.operator("bodydouble.add_character", icon="OUTLINER_OB_ARMATURE")
        row = layout.row(align=True)
        hint = "Or pick your own armature"
        row.prop(context.scene.bodydouble, "character", text="", placeholder=hint)
        if rig is not None:
            row.operator("bodydouble.add_character", text="", icon="ADD")
            row = layout.row(align=True)
            row.prop(rig.bodydouble, "seed")
            row.prop(rig.bodydouble, "variations")
        _draw_job(layout, context, rig)
        if rig is not None:
            _draw_flipper(layout, rig)
            _draw_warnings(layout, context, rig)
        draw_status(layout, context)


def _draw_flipper(layout: UILayout, rig: Object) -> None:
    """The Takes panel is at the foot of the sidebar, where a new take would go unnoticed."""
    shot = rig.bodydouble
    if session.state.job is None and shot.active_take >= 0:
        row = layout.row(align=True)
        row.label(text=f"Take {shot.active_take + 1} of {len(shot.takes)}", icon="ACTION")
        row.operator("bodydouble.flip_take", text="", icon="TRIA_LEFT").step = -1
        row.operator("bodydouble.flip_take", text="", icon="TRIA_RIGHT")


def _draw_starter(row: UILayout, operator: str, icon: Any, settings: Any) -> None:
    """A button, beside the Physics setting that it goes by."""
    row.operator(operator, icon=icon)
    row.prop_menu_enum(settings, "physics", text=f"Physics: {settings.physics.title()}")


def _draw_warnings(layout: UILayout, context: Context, rig: Object) -> None:
    """The Takes panel may be out of sight, and a failure must not be."""
    report = None if session.state.job else stored_report(reported_action(rig))
    if alerts := [line.text for line in summary_lines(report) if line.alert] if report else []:
        paragraph(layout, context, f"{alerts[0]} See Takes below.", "ERROR", alert=True)
    for span in session.state.timing.get(rig.session_uid, ())[:_MAX_WARNINGS]:
        paragraph(layout.box(), context, span.text, "TIME")


def _draw_job(layout: UILayout, context: Context, rig: Object | None) -> None:
    job, notice = session.state.job, session.state.notice
    row = layout.row(align=True)
    row.scale_y = 1.5
    if job is not None and job.steering and job.previews:
        row.operator("bodydouble.keep_live", icon="REC")
        row.operator("bodydouble.cancel", text="", icon="X")
    elif job is not None:
        # Blender goes on drawing a bar that ends under the pointer, so labels take the
        # places of Generate and In-between.
        count = len(job.stagings)
        row.label(text=f"Making take {len(job.takes) + 1} of {count}", icon="SORTTIME")
        layout.label(text=job.status, icon="BLANK1")
        row = layout.row(align=True)
        row.progress(text=f"{job.progress:.0%}", factor=job.progress)
        row.operator("bodydouble.cancel", text="", icon="X")
    elif rig is not None:
        _draw_starter(row, "bodydouble.generate", "PLAY", rig.bodydouble)
        row = layout.row(align=True)
        _draw_starter(row, "bodydouble.inbetween", "KEYFRAME_HLT", rig.bodydouble.inbetween)
        layout.operator("bodydouble.bake_physics", icon="PHYSICS")
    # The status row says whether a backend is still missing, and has the button for it.
    if notice is not None and not notice.text.endswith(SET_UP_ADVICE):
        box = layout.box()
        paragraph(box, context, notice.text, "ERROR" if notice.is_error else "INFO")
        box.operator("bodydouble.dismiss_notice", text="Close", icon="X", emboss=False)


class BODYDOUBLE_PT_beats(ShotPanel):
    bl_label = "Beats"

    def draw(self, context: Context) -> None:
        if beat := draw_list(self.layout, context, "beat", "beats"):
            self.layout.prop(beat, "text", text="", placeholder="What does the character do?")
            draw_range(self.layout, beat)
            _draw_task(self.layout, beat)
            if is_take(action_of(character_of(context.scene))):
                self.layout.operator("bodydouble.redo_beat", icon="FILE_REFRESH")


def _draw_task(layout: UILayout, beat: Any) -> None:
    row = layout.row(align=True)
    row.prop(beat, "task", text="")
    if beat.task == "reach":
        row.prop(beat, "empty", text="")
        if beat.empty is None:
            row.operator("bodydouble.add_goal", text="", icon="ADD")
    elif beat.task in ("strike", "sit"):
        row.prop(beat, "prop", text="")
    if beat.task == "strike":
        layout.prop(beat, "joint")


class BODYDOUBLE_PT_targets(ShotPanel):
    bl_label = "Targets"

    def draw(self, context: Context) -> None:
        if target := draw_list(self.layout, context, "target", "targets", choice="joint"):
            self.layout.prop(target, "empty", text="")
            row = self.layout.row(align=True)
            row.prop(target, "joint", text="")
            row.prop(target, "frame")
            row = self.layout.row()
            row.prop(target, "use_height")
            row.prop(target, "use_facing")
            row.prop(target, "is_moving")
            if target.is_moving:
                self.layout.prop(target, "frame_start")
            self.layout.operator("bodydouble.check_timing", icon="TIME")


class BODYDOUBLE_PT_options(ClosedPanel):
    bl_label = "Options"
    bl_order = 1

    def draw(self, context: Context) -> None:
        shot, column = character_of(context.scene).bodydouble, form(self.layout)
        column.prop(shot, "engine")
        if shot.engine == "amdm":
            column.prop(shot, "control")
        column.prop(context.scene.bodydouble, "show_beats")


CLASSES = (
    BODYDOUBLE_UL_beats,
    BODYDOUBLE_UL_targets,
    BODYDOUBLE_PT_character,
    BODYDOUBLE_PT_beats,
    BODYDOUBLE_PT_targets,
    BODYDOUBLE_PT_options,
)
