"""Live mode's buttons and panel."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.types import Context, Object, Operator, Scene

from ...rigs.motion import Motion
from .. import session
from ..operators import Outcome, Placer, add_empty, edited_shot, place_target
from ..properties import character_of, in_scene
from ..staging import Staging
from ..take_operators import Starter
from ..text import paragraph
from ..widgets import ClosedPanel
from .steering import stage_live


def _is_live() -> bool:
    return session.state.job is not None and session.state.job.steering is not None


class BODYDOUBLE_OT_go_live(Starter):
    """Let the character perform from the current frame on, while you steer it"""

    bl_idname = "bodydouble.go_live"
    bl_label = "Go Live"

    def stage(self, scene: Scene, rig: Object) -> Staging:
        return stage_live(scene, rig)

    def start(self, scene: Scene, rig: Object, staging: Staging) -> None:
        session.run(scene, rig, staging, live=True)


class BODYDOUBLE_OT_keep_live(Operator):
    """Stop, and bake the performance so far to a new Action"""

    bl_idname = "bodydouble.keep_live"
    bl_label = "Stop and Keep"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The character is not live")
        return _is_live()

    def execute(self, context: Context) -> Outcome:
        session.finish()
        return {"FINISHED"}


class BODYDOUBLE_OT_add_live_target(Placer):
    """Add an empty for the character to head for while it is live"""

    bl_idname = "bodydouble.add_live_target"
    bl_label = "Add Live Target"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        empty = edited_shot(context).live.empty = add_empty(context, "Live Target")
        place_target(empty, "pelvis", standing, floor)
        return {"FINISHED"}


class BODYDOUBLE_PT_live(ClosedPanel):
    bl_label = "Live"

    def draw(self, context: Context) -> None:
        layout, live = self.layout, character_of(context.scene).bodydouble.live
        layout.prop(live, "text", text="", placeholder="What does the character do?")
        if in_scene(live.empty, context.scene):
            row = layout.row(align=True)
            row.prop(live, "empty", text="")
            row.prop(live, "speed")
        else:
            layout.operator("bodydouble.add_live_target", icon="ADD")
        if _is_live():
            paragraph(layout, context, "Drag the target, or change the text.", "INFO")
            row = layout.row(align=True)
            row.operator("bodydouble.keep_live", icon="CHECKMARK")
            row.operator("bodydouble.cancel", text="Discard", icon="X")
        else:
            layout.operator("bodydouble.go_live", icon="REC")


CLASSES = (
    BODYDOUBLE_OT_go_live,
    BODYDOUBLE_OT_keep_live,
    BODYDOUBLE_OT_add_live_target,
    BODYDOUBLE_PT_live,
)
