"""The Lock panel and its button."""

from bpy.types import Context, Object

from ..bake.request import Reader
from ..properties.scene import character_of
from ..requests.unlocked import request_unlocked
from .beats import WithBeats, vary_if_unchanged
from .buttons import Starter
from .widgets import ClosedPanel, draw_parts, draw_range


class BODYDOUBLE_OT_redo_unlocked(Starter):
    """Keep the locked parts exactly as they play now, and generate the others in a new take.
    If nothing in the shot has changed, the seed goes up"""

    bl_idname = "bodydouble.redo_unlocked"
    bl_label = "Redo the Rest"

    def reader(self, rig: Object) -> Reader:
        vary_if_unchanged(rig)
        return request_unlocked


class BODYDOUBLE_PT_lock(WithBeats, ClosedPanel):
    bl_label = "Lock"
    bl_parent_id = "BODYDOUBLE_PT_take"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, character_of(context.scene).bodydouble.lock
        draw_parts(layout, settings)
        layout.prop(settings, "use_range")
        if settings.use_range:
            draw_range(layout, settings)
        layout.operator("bodydouble.redo_unlocked", icon="LOCKED")
