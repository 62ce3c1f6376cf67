"""The Looks panel and its buttons."""

from typing import Any

from bpy.types import Context, Scene

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.motion import Motion
from ..blender.scene import in_scene, scene_fps
from ..blender.units import metres_per_unit, put_at
from ..properties.markers import add_empty
from ..properties.scene import character_of
from ..properties.shot import highlighted_beat
from .beats import WithBeats
from .buttons import Outcome, Placer, ShotEditor, edited_shot, remove_entry
from .widgets import ClosedPanel, Rows, draw_list, draw_range

_SECONDS = 2
# In metres for the default character, from its eyes: ahead and to its left.
_NEW_PLACE = (1.5, -3.0, 0.0)


class BODYDOUBLE_OT_add_look(Placer):
    """Look at the selected object during the highlighted beat. With none, an empty is added"""

    bl_idname = "bodydouble.add_look"
    bl_label = "Add Look"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        scene, shot, rig = context.scene, edited_shot(context), character_of(context.scene)
        owners = (each.find_armature() or each for each in context.selected_objects)
        item = next((each for each in owners if rig not in (each, each.parent)), None)
        if item is None:
            size, item = smpl.size(standing.skeleton), add_empty(context, "Look")
            item.empty_display_type = "SPHERE"
            item.empty_display_size = 0.1 * size / metres_per_unit()
            away = size * rot.rotate(rot.about("Z", standing.headings[0]), _NEW_PLACE)
            put_at(item, smpl.eye_positions(standing)[0] + away)
        first, last = _next_frames(scene, shot)
        look = shot.looks.add()
        look.object, look.frame_start, look.frame_end = item, first, last
        shot.active_look = len(shot.looks) - 1
        return {"FINISHED"}


def _next_frames(scene: Scene, shot: Any) -> tuple[int, int]:
    """What the other looks leave of the highlighted beat, or else some seconds after them."""
    beat = highlighted_beat(shot)
    first, last = (beat.frame_start, beat.frame_end) if beat else (scene.frame_current, None)
    ends = [x.frame_end for x in shot.looks if last is None or x.frame_start <= last]
    first = max([first, *(end + 1 for end in ends)])
    if last is None or last < first:
        last = first + round(_SECONDS * scene_fps(scene)) - 1
    return first, last


class BODYDOUBLE_OT_remove_look(ShotEditor):
    """Remove the highlighted look, and the empty that was added for it"""

    bl_idname = "bodydouble.remove_look"
    bl_label = "Remove Look"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "looks", "active_look")


class BODYDOUBLE_UL_looks(Rows):
    @staticmethod
    def describe(look: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last, found = look.frame_start, look.frame_end, in_scene(look.object, scene)
        name = look.object.name if found else "(nothing)"
        return name, f"{first} to {last}", not found or last < first


class BODYDOUBLE_PT_looks(WithBeats, ClosedPanel):
    bl_label = "Looks"
    bl_parent_id = "BODYDOUBLE_PT_directions"

    def draw(self, context: Context) -> None:
        if look := draw_list(self.layout, context, "look", "looks"):
            row = self.layout.row(align=True)
            row.prop(look, "part", text="")
            row.prop(look, "object", text="")
            draw_range(self.layout, look)
