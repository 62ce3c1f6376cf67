"""The Forces panel's list of limp ranges."""

from typing import Any

from bpy.types import Context, Scene

from ..properties.parts import listed_parts
from .buttons import Outcome, ShotEditor, edited_shot, remove_entry
from .widgets import Rows, ShotPanel, draw_list, draw_parts, draw_range


class BODYDOUBLE_OT_add_limp(ShotEditor):
    """Have the body go limp from the current frame on. If it falls then, the take is a good one"""

    bl_idname = "bodydouble.add_limp"
    bl_label = "Add Limp Range"

    def execute(self, context: Context) -> Outcome:
        shot, scene = edited_shot(context), context.scene
        entry = shot.limps.add()
        entry.frame_start = scene.frame_current
        entry.frame_end = max(scene.frame_current, scene.frame_end)
        shot.active_limp = len(shot.limps) - 1
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_limp(ShotEditor):
    """Remove the highlighted range"""

    bl_idname = "bodydouble.remove_limp"
    bl_label = "Remove Limp Range"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "limps", "active_limp")


class BODYDOUBLE_UL_limps(Rows):
    @staticmethod
    def describe(limp: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last = limp.frame_start, limp.frame_end
        part = ", ".join(listed_parts(limp.parts)).replace("_", " ") or "whole body"
        return f"{part.capitalize()}, {limp.amount:.0%}", f"{first} to {last}", last < first


class BODYDOUBLE_PT_limps(ShotPanel):
    bl_label = "Limp Ranges"
    bl_parent_id = "BODYDOUBLE_PT_physics"

    def draw(self, context: Context) -> None:
        if limp := draw_list(self.layout, context, "limp", "limps"):
            draw_range(self.layout, limp)
            draw_parts(self.layout, limp)
            column = self.layout.column(align=True)
            column.prop(limp, "amount")
            column.prop(limp, "seconds")
            self.layout.prop(limp, "protect")
