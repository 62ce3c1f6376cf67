"""Bake Physics' settings, and the Forces panel with its pushes and assist ranges."""

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Object, Scene, UILayout
from mathutils import Vector

from ...rigs import smpl
from ...rigs.motion import Motion
from ..blender.overrides import try_remove
from ..blender.scene import in_scene, scene_fps
from ..blender.text import paragraph
from ..blender.units import put_at
from ..properties.joints import joint_label
from ..properties.markers import add_arrow
from ..properties.scene import character_of
from ..properties.take import reported_action
from ..requests.key_edits import keyed_source
from ..requests.simulate import simulated_range
from ..takes.playing import play_together
from .buttons import Outcome, Placer, ShotEditor, edited_shot, remove_entry
from .fixes import make_again, maker_of
from .widgets import ClosedPanel, Rows, ShotPanel, draw_list, draw_range, form

# By the time a failure shows, it is too late to prevent.
_ASSIST_LEAD_SECONDS = 1.0
_ARROW_METRES = 0.5


class BODYDOUBLE_OT_add_push(Placer):
    """Add a push on the current frame, with an arrow to turn the way that it should go"""

    bl_idname = "bodydouble.add_push"
    bl_label = "Add Push"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        shot, aim = edited_shot(context), Vector(standing.positions[0, smpl.SPINE3])
        length = _ARROW_METRES * smpl.size(standing.skeleton)
        empty = add_arrow(context, "Push", length, standing.headings[0])
        put_at(empty, aim - empty.rotation_euler.to_matrix() @ Vector((0, 0, 1.3 * length)))
        push = shot.pushes.add()
        push.empty, push.frame = empty, context.scene.frame_current
        shot.active_push = len(shot.pushes) - 1
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_push(ShotEditor):
    """Remove the highlighted push, and the arrow that was added for it"""

    bl_idname = "bodydouble.remove_push"
    bl_label = "Remove Push"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "pushes", "active_push")


class BODYDOUBLE_OT_add_assist(ShotEditor):
    """Add a range of frames on which an outside force may hold the body up, under Auto or Final"""

    bl_idname = "bodydouble.add_assist"
    bl_label = "Add Assist Range"

    def execute(self, context: Context) -> Outcome:
        frame = context.scene.frame_current
        _add_range(context, frame, frame + round(scene_fps(context.scene)))
        return {"FINISHED"}


class BODYDOUBLE_OT_allow_assist(ShotEditor):
    """Let an outside force help the next take on these frames, and in the second before them"""

    bl_idname = "bodydouble.allow_assist"
    bl_label = "Allow Assist Here"

    first: IntProperty(name="First Frame", options={"HIDDEN"})
    last: IntProperty(name="Last Frame", options={"HIDDEN"})
    again: BoolProperty(name="Make the Take Again", options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: Context) -> Outcome:
        first, last = self.first - round(_ASSIST_LEAD_SECONDS * scene_fps(context.scene)), self.last
        ranges = edited_shot(context).assists
        for index in reversed(range(len(ranges))):
            start, end = ranges[index].frame_start, ranges[index].frame_end
            if start <= last + 1 and end >= first - 1:
                first, last = min(first, start), max(last, end)
                try_remove(ranges, index)
        _add_range(context, first, last)
        self.report({"INFO"}, f"Assist is allowed on frames {first} to {last} of the next take.")
        if self.again:
            rig = character_of(context.scene)
            if (maker := maker_of(take := reported_action(rig))) == "bake_physics":
                # Otherwise the simulation itself would be simulated.
                play_together(context.scene, rig, keyed_source(take))
            make_again(self, maker)
        return {"FINISHED"}


def _add_range(context: Context, first: int, last: int) -> None:
    shot = edited_shot(context)
    entry = shot.assists.add()
    entry.frame_start, entry.frame_end = first, last
    shot.active_assist = len(shot.assists) - 1


class BODYDOUBLE_OT_remove_assist(ShotEditor):
    """Remove the highlighted range"""

    bl_idname = "bodydouble.remove_assist"
    bl_label = "Remove Assist Range"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "assists", "active_assist")


class BODYDOUBLE_UL_pushes(Rows):
    @staticmethod
    def describe(push: Any, scene: Scene) -> tuple[str, str, bool]:
        lost = not in_scene(push.empty, scene)
        detail = " (deleted)" if lost else f", {push.newtons:.0f} N"
        return joint_label(push.joint) + detail, str(push.frame), lost


class BODYDOUBLE_UL_assists(Rows):
    @staticmethod
    def describe(assist: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last = assist.frame_start, assist.frame_end
        return "Allowed", f"{first} to {last}", last < first


def draw_simulation(layout: UILayout, context: Context, rig: Object) -> None:
    shot, (first, last) = rig.bodydouble, simulated_range(context.scene, rig)
    text = f"A simulated body performs the character's animation on frames {first} to {last}."
    paragraph(layout, context, text, "INFO")
    layout.prop(shot, "use_range")
    if shot.use_range:
        draw_range(layout, shot)
    row = layout.row(align=True)
    row.operator("bodydouble.add_push", icon="FORCE_FORCE")
    row.operator("bodydouble.add_limp", text="Go Limp", icon="RIGID_BODY")
    if shot.pushes or shot.limps:
        paragraph(layout, context, "Pushes and limp ranges are listed under Forces.", "INFO")


class BODYDOUBLE_PT_physics(ClosedPanel):
    bl_label = "Forces"

    def draw(self, context: Context) -> None:
        shot, column = character_of(context.scene).bodydouble, form(self.layout)
        column.prop(shot, "gravity")
        column.prop(shot, "strength")
        column.row(heading="Mass").prop(shot, "use_auto_mass")
        if not shot.use_auto_mass:
            column.prop(shot, "mass", text="Kilograms")


class BODYDOUBLE_PT_pushes(ShotPanel):
    bl_label = "Pushes"
    bl_parent_id = "BODYDOUBLE_PT_physics"

    def draw(self, context: Context) -> None:
        if push := draw_list(self.layout, context, "push", "pushes"):
            self.layout.prop(push, "empty", text="")
            row = self.layout.row(align=True)
            row.prop(push, "joint", text="")
            row.prop(push, "frame")
            column = self.layout.column(align=True)
            column.prop(push, "newtons")
            column.prop(push, "seconds")


class BODYDOUBLE_PT_assists(ClosedPanel):
    bl_label = "Assist Ranges"
    bl_parent_id = "BODYDOUBLE_PT_physics"

    def draw(self, context: Context) -> None:
        if assist := draw_list(self.layout, context, "assist", "assists"):
            draw_range(self.layout, assist)
