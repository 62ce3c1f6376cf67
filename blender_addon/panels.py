"""The sidebar's first panel. Drawing only reads properties and the session: it does no I/O."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Object, UILayout

from . import session
from .group.members import acting
from .guided.properties import is_guided
from .install.drawing import draw_model
from .install.link import SET_UP_ADVICE
from .preferences import draw_status
from .properties import character_of, reported_action, stored_report
from .text import paragraph
from .verdict import summary_lines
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
    """The setting that the button beside it goes by. Diffuse-CLoC leaves no choice."""
    if not is_guided(settings.id_data):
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
        row.label(text=f"Making take {len(job.takes) + 1} of {count}", icon="SORTTIME")
        layout.label(text=job.status, icon="BLANK1")
        row = layout.row(align=True)
        row.progress(text=f"{job.progress:.0%}", factor=job.progress)
        row.operator("bodydouble.cancel", text="", icon="X")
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


CLASSES = (BODYDOUBLE_PT_character,)
