"""The sidebar's first panel. Drawing only reads properties and the session: it does no I/O."""

from typing import Any

from bpy.types import Context, Object, Operator, UILayout

from ...rigs import smpl
from .. import prompting, session
from ..bake.clip import ClipWriter
from ..bake.request import Reader
from ..blender.curves import action_of
from ..blender.text import paragraph
from ..blender.units import place_of
from ..install.drawing import draw_status
from ..job import Job
from ..properties.directions import STOCK_TEXT
from ..properties.group import acting
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..properties.take import is_adjustment
from ..requests.generate import request_generate
from ..requests.simulate import request_simulation
from ..rigging.binding import bind, show
from ..rigging.character import add_character
from .beats import add_beat, draw_beats
from .buttons import Outcome, Starter, Undoable
from .clips import draw_clips
from .goals import draw_goals
from .inbetweens import draw_inbetweens
from .physics import draw_simulation
from .polish import draw_open_layer
from .verdict import draw_late, draw_notice, draw_verdict
from .widgets import Sidebar


class BODYDOUBLE_PT_character(Sidebar):
    bl_label = "Body Double"

    def draw(self, context: Context) -> None:
        layout, rig, job = self.layout, character_of(context.scene), session.state.job
        if rig is None:
            layout.operator("bodydouble.add_character", icon="OUTLINER_OB_ARMATURE")
        row = layout.row(align=True)
        hint = "Or select your own armature"
        row.prop(context.scene.bodydouble, "character", text="", placeholder=hint)
        if rig is None and context.scene.bodydouble.character:
            paragraph(layout, context, "That character is no longer in the scene.", "INFO")
        if rig is not None:
            row.operator("bodydouble.add_character", text="", icon="ADD")
            layout.row().prop(context.scene.bodydouble, "job", expand=True)
            _draw_settings(layout, context, rig)
        if job is not None:
            _draw_progress(layout, context, job)
        elif prompting.state.then:
            _big_row(layout).label(text="Starting once the prompt is read", icon="SORTTIME")
        elif rig is not None and is_adjustment(action_of(rig)):
            draw_open_layer(layout, context)
        elif rig is not None:
            _draw_button(_big_row(layout), context, rig)
            if context.scene.bodydouble.job == "make_clips":
                layout.operator("bodydouble.export_clips", icon="EXPORT")
        draw_notice(layout, context, rig)
        if rig is not None and job is None:
            draw_late(layout, context, rig)
            draw_verdict(layout, context, rig)
        draw_status(layout, context)


def _draw_settings(layout: UILayout, context: Context, rig: Object) -> None:
    shot, chosen = rig.bodydouble, context.scene.bodydouble.job
    if chosen == "bake_physics":
        draw_simulation(layout, context, rig)
        return
    if chosen == "make_clips":
        draw_clips(layout, context, rig)
        return
    if chosen == "inbetween":
        draw_inbetweens(layout, context, rig)
    else:
        (draw_beats if engine_of(rig).has_beats else draw_goals)(layout, context, rig)
    row = layout.row(align=True)
    row.prop(shot, "seed")
    row.prop(shot, "variations")


def _big_row(layout: UILayout) -> UILayout:
    row = layout.row(align=True)
    row.scale_y = 1.5
    return row


def _draw_button(row: UILayout, context: Context, rig: Object) -> None:
    """The chosen job's, beside the physics that it goes by. Some engines leave no choice."""
    chosen, count = context.scene.bodydouble.job, len(acting(context.scene, rig))
    settings: Any = rig.bodydouble
    if chosen == "bake_physics":
        row.operator("bodydouble.bake_physics", icon="PHYSICS")
        return
    if chosen == "inbetween":
        settings = settings.inbetween
        row.operator("bodydouble.inbetween", icon="KEYFRAME_HLT")
    elif chosen == "make_clips":
        row.operator("bodydouble.make_clips", icon="PLAY")
    else:
        text = "Generate" if count == 1 else f"Generate All {count}"
        row.operator("bodydouble.generate", text=text, icon="PLAY")
    if not engine_of(rig).needs_physics:
        row.prop_menu_enum(settings, "physics", text=f"Physics: {settings.physics.title()}")


def _draw_progress(layout: UILayout, context: Context, job: Job) -> None:
    row = _big_row(layout)
    if job.steering and job.previews:
        row.operator("bodydouble.keep_live", icon="REC")
    else:
        # Blender goes on drawing a bar that ends under the pointer, so a label takes the place of
        # the button.
        what = f"take {len(job.takes) + (not job.leads)} of {len(job.shots)}"
        if isinstance(job.request.writer, ClipWriter):
            what = job.request.roles[0].name
        row.label(text=f"Making {what}", icon="SORTTIME", translate=False)
        paragraph(layout, context, job.status, "BLANK1")
        if job.restarted:
            paragraph(layout, context, f"Started again. {job.restarted}", "INFO")
        row = layout.row(align=True)
        row.progress(text=f"{job.progress:.0%}", factor=job.progress)
    row.operator("bodydouble.cancel", text="", icon="X")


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
        add_beat(context, STOCK_TEXT)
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
