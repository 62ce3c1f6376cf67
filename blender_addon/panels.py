"""The sidebar. Drawing only reads properties and the session: it does no I/O."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Object, Panel, Scene, UILayout, UIList

from . import session
from .preferences import PACKAGE
from .properties import action_of, character_of, in_scene, joint_label, stored_report
from .text import paragraph
from .verdict import report_lines


class _List(UIList):
    """Rows of a name and its frames."""

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        active_property: str,
        index: int = 0,
        flt_flag: int = 0,
    ) -> None:
        name, frames, faulty = self.describe(item, context.scene)
        row = layout.row()
        row.alert = faulty
        row.label(text=name, translate=False)
        end = row.row()
        end.alignment = "RIGHT"
        end.label(text=frames, translate=False)


class BODYDOUBLE_UL_beats(_List):
    @staticmethod
    def describe(beat: Any, scene: Scene) -> tuple[str, str, bool]:
        text, first, last = beat.text.strip(), beat.frame_start, beat.frame_end
        return text or "(no text)", f"{first} to {last}", not text or last < first


class BODYDOUBLE_UL_targets(_List):
    @staticmethod
    def describe(target: Any, scene: Scene) -> tuple[str, str, bool]:
        if in_scene(target.empty, scene):
            return target.empty.name, str(target.frame), False
        return f"{joint_label(target.joint)} (deleted)", str(target.frame), True


class _Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Body Double"


class BODYDOUBLE_PT_character(_Sidebar):
    bl_label = "Body Double"

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        if rig is None:
            layout.operator("bodydouble.add_character", icon="OUTLINER_OB_ARMATURE")
        row = layout.row(align=True)
        row.prop(context.scene.bodydouble, "character", text="", icon="ARMATURE_DATA")
        if rig is not None:
            row.operator("bodydouble.add_character", text="", icon="ADD")
            settings = layout.column()
            settings.use_property_split, settings.use_property_decorate = True, False
            settings.prop(rig.bodydouble, "seed")
            settings.row().prop(rig.bodydouble, "physics", expand=True)
        _draw_job(layout, context, rig)


def _draw_job(layout: UILayout, context: Context, rig: Object | None) -> None:
    job, notice = session.state.job, session.state.notice
    row = layout.row(align=True)
    row.scale_y = 1.5
    if job is not None:
        text = f"{job.status} {job.progress:.0%}" if job.progress else job.status
        row.progress(text=text, factor=job.progress)
        row.operator("bodydouble.cancel", text="", icon="X")
    elif rig is not None:
        row.operator("bodydouble.generate", icon="PLAY")
    if notice is not None:
        box = layout.box()
        paragraph(box, context, notice.text, "ERROR" if notice.is_error else "INFO")
        if "backend" in notice.text:
            box.operator("preferences.addon_show", text="Preferences").module = PACKAGE


class _ShotPanel(_Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return character_of(context.scene) is not None


def _draw_list(layout: UILayout, context: Context, kind: str) -> Any:
    """The list of beats or targets with its two buttons. Gives the highlighted one, if any."""
    shot = character_of(context.scene).bodydouble
    row = layout.row()
    row.template_list(
        f"BODYDOUBLE_UL_{kind}s", "", shot, f"{kind}s", shot, f"active_{kind}", rows=2
    )
    buttons = row.column(align=True)
    if kind == "target":
        buttons.operator_menu_enum("bodydouble.add_target", "joint", text="", icon="ADD")
    else:
        buttons.operator("bodydouble.add_beat", text="", icon="ADD")
    buttons.operator(f"bodydouble.remove_{kind}", text="", icon="REMOVE")
    items, index = getattr(shot, f"{kind}s"), getattr(shot, f"active_{kind}")
    return items[index] if 0 <= index < len(items) else None


class BODYDOUBLE_PT_beats(_ShotPanel):
    bl_label = "Beats"

    def draw(self, context: Context) -> None:
        if beat := _draw_list(self.layout, context, "beat"):
            self.layout.prop(beat, "text", text="", placeholder="What does the character do?")
            row = self.layout.row(align=True)
            row.prop(beat, "frame_start")
            row.prop(beat, "frame_end")


class BODYDOUBLE_PT_targets(_ShotPanel):
    bl_label = "Targets"

    def draw(self, context: Context) -> None:
        if target := _draw_list(self.layout, context, "target"):
            self.layout.prop(target, "empty", text="")
            row = self.layout.row(align=True)
            row.prop(target, "joint", text="")
            row.prop(target, "frame")
            row = self.layout.row()
            row.prop(target, "use_height")
            row.prop(target, "use_facing")


class BODYDOUBLE_PT_take(_Sidebar):
    bl_label = "Take"

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = character_of(context.scene)
        return rig is not None and rig.animation_data is not None

    def draw(self, context: Context) -> None:
        rig = character_of(context.scene)
        row = self.layout.row(align=True)
        row.enabled = session.state.job is None
        row.prop(rig.animation_data, "action", text="")
        playing = context.screen.is_animation_playing
        row.operator("screen.animation_play", text="", icon="PAUSE" if playing else "PLAY")
        if report := stored_report(action_of(rig)):
            for line in report_lines(report):
                paragraph(self.layout, context, line.text, line.icon, line.alert)


CLASSES = (
    BODYDOUBLE_UL_beats,
    BODYDOUBLE_UL_targets,
    BODYDOUBLE_PT_character,
    BODYDOUBLE_PT_beats,
    BODYDOUBLE_PT_targets,
    BODYDOUBLE_PT_take,
)
