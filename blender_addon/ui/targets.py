"""The Targets panel and its buttons."""

from contextlib import suppress
from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context, Object, Scene

from ...rigs.errors import InputError
from ...rigs.motion import Motion
from .. import session
from ..blender.scene import in_scene, scene_fps
from ..properties.directions import least_seconds
from ..properties.joints import JOINT_ITEMS, joint_label
from ..properties.markers import add_empty
from ..properties.scene import character_of
from ..properties.shot import engine_of, highlighted_beat
from ..read.targets import anchor_of, has_rotation
from ..requests.generate import request_generate
from .beats import FIRST_BEAT_SECONDS
from .buttons import Outcome, Placer, ShotEditor, WhenIdle, edited_shot, place_target, remove_entry
from .widgets import Rows, ShotPanel, draw_list


class BODYDOUBLE_OT_add_target(Placer):
    """Add an empty that marks where a part of the body should be on a frame"""

    bl_idname = "bodydouble.add_target"
    bl_label = "Add Target"

    joint: EnumProperty(name="Joint", items=JOINT_ITEMS, options={"SKIP_SAVE"})

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        scene, shot = context.scene, edited_shot(context)
        empty = add_empty(context, f"{joint_label(self.joint)} Target")
        place_target(empty, self.joint, standing, floor, shot.targets)

        frame = _target_frame(scene, shot, self.joint)
        target = shot.targets.add()
        target.empty, target.joint, target.frame = empty, self.joint, frame
        shot.active_target = len(shot.targets) - 1
        return {"FINISHED"}


def _target_frame(scene: Scene, shot: Any, joint: str) -> int:
    """With no beats to go by, a goal gets the time for a walk from the one before it."""
    if beat := highlighted_beat(shot):
        return beat.frame_end
    if engine_of(shot.id_data).has_beats:
        return scene.frame_current
    first = shot.guided.frame_start if shot.guided.use_range else scene.frame_start
    last = max([first - 1, *(each.frame for each in shot.targets if each.joint == "pelvis")])
    if joint != "pelvis" and last >= first:
        return last
    frame = last + round(FIRST_BEAT_SECONDS * scene_fps(scene))
    is_cut_off = shot.guided.use_range and last < shot.guided.frame_end < frame
    return shot.guided.frame_end if is_cut_off else frame


class BODYDOUBLE_OT_remove_target(ShotEditor):
    """Remove the highlighted target, and the empty that was added for it"""

    bl_idname = "bodydouble.remove_target"
    bl_label = "Remove Target"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "targets", "active_target")


class BODYDOUBLE_OT_check_timing(WhenIdle):
    """Find out, without generating, whether there is time for every beat, target and path"""

    bl_idname = "bodydouble.check_timing"
    bl_label = "Check Timing"

    def execute(self, context: Context) -> Outcome:
        scene, rig = context.scene, character_of(context.scene)
        # The panel shows what is wrong with the shot.
        with suppress(InputError):
            session.prepare(scene, rig, request_generate)
            if not session.late(scene, rig):
                session.state.notice = session.Notice("There is time for everything.", False)
        return {"FINISHED"}


def recheck_timing(scene: Scene, rig: Object) -> None:
    """Bring the timing warnings up to date. A shot that is half made is no error yet."""
    notice, shot = session.state.notice, rig.bodydouble
    is_timed = shot.targets or shot.paths or any(least_seconds(rig).values())
    if session.state.job is None and is_timed:
        with suppress(InputError):
            session.prepare(scene, rig, request_generate)
        session.state.notice = notice


class BODYDOUBLE_UL_targets(Rows):
    @staticmethod
    def describe(target: Any, scene: Scene) -> tuple[str, str, bool]:
        if in_scene(target.empty, scene):
            if target.is_moving:
                first, last = target.frame_start, target.frame
                return target.empty.name, f"{first} to {last}", last < first
            return target.empty.name, str(target.frame), False
        return f"{joint_label(target.joint)} (deleted)", str(target.frame), True


class BODYDOUBLE_PT_targets(ShotPanel):
    bl_label = "Targets"
    bl_parent_id = "BODYDOUBLE_PT_directions"

    def draw(self, context: Context) -> None:
        if target := draw_list(self.layout, context, "target", "targets", choice="joint"):
            self.layout.prop(target, "empty", text="")
            row = self.layout.row(align=True)
            row.prop(target, "joint", text="")
            row.prop(target, "frame")
            row = self.layout.row()
            row.prop(target, "use_height")
            row.prop(target, "use_facing")
            if has_rotation(target):
                row.prop(target, "use_rotation")
            row.prop(target, "is_moving")
            if target.is_moving:
                self.layout.prop(target, "frame_start")
            if anchor := anchor_of(context.scene, target):
                self.layout.label(text=f"Moves with {anchor.name}", icon="LINKED")
            self.layout.operator("bodydouble.check_timing", icon="TIME")
