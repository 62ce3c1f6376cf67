"""The Paths panel and its buttons."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Scene
from mathutils import Vector

from ...rigs import smpl
from ...rigs.motion import Motion
from ..blender.scene import in_scene, scene_fps, visiting_frames
from ..blender.units import metres_per_unit, place_of, put_at
from ..properties.directions import PATH_KINDS
from ..properties.markers import add_arrow, add_empty
from ..properties.scene import character_of
from ..properties.shot import highlighted_beat
from .buttons import Outcome, Placer, ShotEditor, edited_shot, remove_entry, standing_place
from .widgets import ClosedPanel, Rows, draw_list, draw_range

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
                item = add_empty(
                    context, "Path", _bend(size * seconds / _SECONDS / metres_per_unit())
                )
                item.rotation_euler.z = heading
            else:
                item = add_arrow(context, "Velocity", size, heading)
            put_at(item, (*start, floor))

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
            return tuple(place_of(target.empty)[:2])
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
        return remove_entry(self, context, "paths", "active_path")


class BODYDOUBLE_UL_paths(Rows):
    @staticmethod
    def describe(path: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last, found = path.frame_start, path.frame_end, in_scene(path.empty, scene)
        name = path.empty.name if found else "(deleted)"
        return name, f"{first} to {last}", not found or last < first


class BODYDOUBLE_PT_paths(ClosedPanel):
    bl_label = "Paths"
    bl_parent_id = "BODYDOUBLE_PT_directions"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if path := draw_list(layout, context, "path", "paths", choice="kind"):
            layout.prop(path, "empty", text="")
            draw_range(layout, path)
            row = layout.row()
            if path.kind == "velocity":
                row.prop(path, "speed")
            else:
                row.prop(path, "joint", text="")
                row.prop(path, "use_height")
            layout.operator("bodydouble.check_timing", icon="TIME")
