"""The sidebar's panels for beats, targets and options."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Scene, UILayout

from .guided.properties import is_guided
from .physics_properties import joint_label
from .properties import action_of, character_of, in_scene, is_take
from .widgets import ClosedPanel, Rows, ShotPanel, draw_list, draw_range, form


class _WithBeats(ShotPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not is_guided(character_of(context.scene))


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


class BODYDOUBLE_PT_beats(_WithBeats):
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


class BODYDOUBLE_PT_options(_WithBeats, ClosedPanel):
    bl_label = "Options"
    bl_order = 1

    def draw(self, context: Context) -> None:
        shot, column = character_of(context.scene).bodydouble, form(self.layout)
        if shot.engine == "amdm":
            column.prop(shot, "control")
        column.prop(context.scene.bodydouble, "show_beats")


CLASSES = (
    BODYDOUBLE_UL_beats,
    BODYDOUBLE_UL_targets,
    BODYDOUBLE_PT_beats,
    BODYDOUBLE_PT_targets,
    BODYDOUBLE_PT_options,
)
