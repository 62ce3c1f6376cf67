"""The Hands panel: whether takes key the fingers, and the shapes that the animator asks for."""

from typing import Any

from bpy.types import Context, Scene

from ..blender.scene import scene_fps
from .buttons import Outcome, ShotEditor, edited_shot, remove_entry
from .widgets import ClosedPanel, Rows, draw_list, draw_range


class BODYDOUBLE_OT_add_hand_shape(ShotEditor):
    """Give the hands a shape from the current frame on, in the next take"""

    bl_idname = "bodydouble.add_hand_shape"
    bl_label = "Add Hand Shape"

    def execute(self, context: Context) -> Outcome:
        shot, scene = edited_shot(context), context.scene
        entry = shot.hand_shapes.add()
        entry.frame_start = scene.frame_current
        entry.frame_end = scene.frame_current + round(scene_fps(scene))
        shot.active_hand_shape = len(shot.hand_shapes) - 1
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_hand_shape(ShotEditor):
    """Remove the highlighted shape"""

    bl_idname = "bodydouble.remove_hand_shape"
    bl_label = "Remove Hand Shape"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "hand_shapes", "active_hand_shape")


class BODYDOUBLE_UL_hand_shapes(Rows):
    @staticmethod
    def describe(entry: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last = entry.frame_start, entry.frame_end
        return f"{entry.shape.capitalize()}, {entry.hand}", f"{first} to {last}", last < first


class BODYDOUBLE_PT_hands(ClosedPanel):
    bl_label = "Hands"
    bl_parent_id = "BODYDOUBLE_PT_directions"

    def draw(self, context: Context) -> None:
        shot = edited_shot(context)
        self.layout.prop(shot, "use_fingers")
        if shot.use_fingers and (
            entry := draw_list(self.layout, context, "hand_shape", "hand_shapes")
        ):
            row = self.layout.row(align=True)
            row.prop(entry, "shape", text="")
            row.prop(entry, "hand", text="")
            draw_range(self.layout, entry)
