"""The sidebar's first panel. Drawing only reads properties and the session: it does no I/O."""

from typing import Any

from bpy.types import Context, Object, Operator, UILayout

from ...rigs import smpl
from .. import prompting, session
from ..bake.request import Reader
from ..blender.text import paragraph
from ..blender.units import place_of
from ..install.drawing import draw_model, draw_status
from ..install.link import SET_UP_ADVICE
from ..properties.group import acting
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..properties.take import reported_action, stored_report
from ..requests.generate import request_generate
from ..requests.simulate import request_simulation
from ..rigging.binding import bind, show
from ..rigging.character import add_character
from .beats import add_beat
from .buttons import Outcome, Starter, Undoable
from .report import summary_lines
from .widgets import Sidebar

_MAX_WARNINGS = 4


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
            layout.prop(rig.bodydouble, "engine")
            draw_model(layout)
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


def _draw_physics(row: UILayout, settings: Any) -> None:
    """The setting that the button beside it goes by. Some engines leave no choice."""
    if not engine_of(settings.id_data).needs_physics:
        row.prop_menu_enum(settings, "physics", text=f"Physics: {settings.physics.title()}")


def _draw_warnings(layout: UILayout, context: Context, rig: Object) -> None:
    """The Takes panel may be out of sight, and a failure must not be."""
    for each in () if session.state.job else acting(context.scene, rig):
        report = stored_report(reported_action(each))
        if alerts := [line.text for line in summary_lines(report) if line.alert] if report else []:
            text = f"{alerts[0]} See Takes below." if each == rig else f"{each.name}: {alerts[0]}"
            paragraph(layout, context, text, "ERROR", alert=True)
    for text in session.late(context.scene, rig)[:_MAX_WARNINGS]:
        paragraph(layout.box(), context, text, "TIME")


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
        count = len(job.shots)
        row.label(
            text=f"Making take {len(job.takes) + (not job.leads)} of {count}", icon="SORTTIME"
        )
        layout.label(text=job.status, icon="BLANK1")
        if job.restarted:
            paragraph(layout, context, f"Started again. {job.restarted}", "INFO")
        row = layout.row(align=True)
        row.progress(text=f"{job.progress:.0%}", factor=job.progress)
        row.operator("bodydouble.cancel", text="", icon="X")
    elif prompting.state.then:
        row.label(text="Starting once the prompt is read", icon="SORTTIME")
    elif rig is not None:
        count = len(acting(context.scene, rig))
        text = "Generate" if count == 1 else f"Generate {count} Characters"
        row.operator("bodydouble.generate", text=text, icon="PLAY")
        _draw_physics(row, rig.bodydouble)
        row = layout.row(align=True)
        row.operator("bodydouble.inbetween", icon="KEYFRAME_HLT")
        _draw_physics(row, rig.bodydouble.inbetween)
        layout.operator("bodydouble.bake_physics", icon="PHYSICS")
    # The status row says whether a backend is still missing, and has the button for it.
    if notice is not None and not notice.text.endswith(SET_UP_ADVICE):
        box = layout.box()
        paragraph(box, context, notice.text, "ERROR" if notice.is_error else "INFO")
        box.operator("bodydouble.dismiss_notice", text="Close", icon="X", emboss=False)


class BODYDOUBLE_OT_add_character(Undoable):
    """Add an armature with a mannequin at the 3D cursor, and a first beat for it"""

    bl_idname = "bodydouble.add_character"
    bl_label = "Add Character"

    def execute(self, context: Context) -> Outcome:
        rig = add_character(context)
        context.view_layer.update()
        binding = bind(rig)
        show(rig, binding, smpl.standing(binding.skeleton).moved((*place_of(rig)[:2], 0)))
        context.scene.bodydouble.character = rig
        add_beat(context, "walk forward")
        return {"FINISHED"}


class BODYDOUBLE_OT_generate(Starter):
    """Generate motion for the shot, and bake it to a new Action"""

    bl_idname = "bodydouble.generate"
    bl_label = "Generate"

    def reader(self, rig: Object) -> Reader:
        return request_generate


class BODYDOUBLE_OT_bake_physics(Starter):
    """Have a simulated body perform the character's animation, and bake that to a new Action"""

    bl_idname = "bodydouble.bake_physics"
    bl_label = "Bake Physics"

    varies = False

    def reader(self, rig: Object) -> Reader:
        return request_simulation


class BODYDOUBLE_OT_cancel(Operator):
    """Stop generating, and leave the scene as it was"""

    bl_idname = "bodydouble.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("No take is being generated")
        return session.state.job is not None

    def execute(self, context: Context) -> Outcome:
        session.cancel()
        return {"FINISHED"}


class BODYDOUBLE_OT_take_baked(Operator):
    """The undo step of a take that has just been baked"""

    bl_idname = "bodydouble.take_baked"
    bl_label = "New Take"
    # A bare undo step would leave Adjust Last Operation on offer for the move before it, and
    # adjusting that would drop the take for good. A registered operator takes its place.
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        return {"FINISHED"}


class BODYDOUBLE_OT_dismiss_notice(Operator):
    """Close this message"""

    bl_idname = "bodydouble.dismiss_notice"
    bl_label = "Close the Message"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        session.state.notice = None
        return {"FINISHED"}
