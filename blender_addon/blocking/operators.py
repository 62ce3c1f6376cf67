"""The buttons for paths, and the one that checks a shot's timing."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Object, Scene
from mathutils import Vector

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from .. import session
from ..guided.properties import highlighted_beat
from ..guided.staging import stage_generate
from ..operators import (
    Outcome,
    Placer,
    ShotEditor,
    add_arrow,
    add_empty,
    edited_shot,
    remove_entry,
    standing_place,
)
from ..pose import visiting_frames
from ..properties import character_of, in_scene
from ..staging import scene_fps
from ..take_operators import WhenIdle
from .properties import PATH_KINDS

_SECONDS = 4
# A gentle bend from where the character stands, in metres.
_BEND = ((0, 0, 0), (0.3, -2, 0), (1.6, -3.6, 0))


class BODYDOUBLE_OT_add_path(Placer):
    """Add a way to go during the highlighted beat. A curve that is selected is used as it is"""

    bl_idname = "bodydouble.add_path"
    bl_label = "Add Path"

    kind: EnumProperty(name="Kind", items=PATH_KINDS, options={"SKIP_SAVE"})

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        scene, shot = context.scene, edited_shot(context)
        first, last = _next_frames(scene, shot)
        listed = [path.empty for path in shot.paths]
        curves = [o for o in context.selected_objects if o.type == "CURVE" and o not in listed]
        with visiting_frames(scene):
            scene.frame_set(first - 1)
            standing, floor = standing_place(character_of(scene))
            start = _last_stop(scene, shot, first) or standing.root[0, :2]
        size, heading = smpl.size(standing.skeleton), standing.headings[0]
        if self.kind == "curve" and curves:
            item = curves[0]
        else:
            if self.kind == "curve":
                seconds = max(last - first + 1, 1) / scene_fps(scene)
                item = add_empty(context, "Path", _bend(size * seconds / _SECONDS))
                item.rotation_euler.z = heading
            else:
                item = add_arrow(context, "Velocity", size, heading)
            item.location = (*start, floor)

        path = shot.paths.add()
        path.kind, path.empty, path.frame_start, path.frame_end = self.kind, item, first, last
        shot.active_path = len(shot.paths) - 1
        return {"FINISHED"}


def _next_frames(scene: Scene, shot: Any) -> tuple[int, int]:
    first = max((path.frame_end + 1 for path in shot.paths), default=scene.frame_start)
    beat = highlighted_beat(shot)
    if beat and (not shot.paths or beat.frame_start >= first):
        return beat.frame_start, beat.frame_end
    return first, first + round(_SECONDS * scene_fps(scene)) - 1


def _last_stop(scene: Scene, shot: Any, first: int) -> tuple[float, ...] | None:
    """Where a target has the pelvis on the frame before this one."""
    for target in shot.targets:
        if (target.joint, target.frame) == ("pelvis", first - 1) and in_scene(target.empty, scene):
            return tuple(target.empty.matrix_world.translation.xy)
    return None


def _bend(size: float) -> bpy.types.Curve:
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    points = curve.splines.new("BEZIER").bezier_points
    points.add(len(_BEND) - 1)
    for point, place in zip(points, _BEND, strict=True):
        point.co = Vector(place) * size
        point.handle_left_type = point.handle_right_type = "AUTO"
    return curve


class BODYDOUBLE_OT_remove_path(ShotEditor):
    """Remove the highlighted path, and the curve or arrow that was added for it"""

    bl_idname = "bodydouble.remove_path"
    bl_label = "Remove Path"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(context, "paths", "active_path")


class BODYDOUBLE_OT_check_timing(WhenIdle):
    """Find out, without generating, whether there is time to reach every target and path"""

    bl_idname = "bodydouble.check_timing"
    bl_label = "Check Timing"

    def execute(self, context: Context) -> Outcome:
        scene, rig = context.scene, character_of(context.scene)
        # The panel shows what is wrong with the shot.
        with suppress(InputError):
            session.prepare(rig, lambda: stage_generate(scene, rig))
            if not session.late(scene, rig):
                session.state.notice = session.Notice("There is time for everything.", False)
        return {"FINISHED"}


def recheck_timing(scene: Scene, rig: Object) -> None:
    """Bring the timing warnings up to date. A shot that is half made is no error yet."""
    notice, shot = session.state.notice, rig.bodydouble
    if session.state.job is None and (shot.targets or shot.paths):
        with suppress(InputError):
            session.prepare(rig, lambda: stage_generate(scene, rig))
        session.state.notice = notice


CLASSES = (BODYDOUBLE_OT_add_path, BODYDOUBLE_OT_remove_path, BODYDOUBLE_OT_check_timing)
