"""The buttons that make a take, and those in its report."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

import bpy
from bpy.props import IntProperty
from bpy.types import Action, Context, Operator

from ..rigs.errors import InputError
from . import session
from .curves import assign, slot_of
from .operators import Outcome
from .properties import action_of, character_of, is_take
from .takes import follow


class _WhenIdle(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        busy = session.state.job is not None
        cls.poll_message_set("A take is being generated" if busy else "Add a character first")
        return not busy and character_of(context.scene) is not None


def _start(operator: Operator, context: Context, existing: bool) -> Outcome:
    """There is no undo step here: the scene changes only when the take is baked."""
    try:
        session.start(context.scene, character_of(context.scene), existing)
    except InputError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    if context.screen and context.screen.is_animation_playing:
        # The old Action would overwrite the preview on every frame.
        bpy.ops.screen.animation_cancel(restore_frame=False)
    return {"FINISHED"}


class BODYDOUBLE_OT_generate(_WhenIdle):
    """Generate motion for the beats, and bake it to a new Action"""

    bl_idname = "bodydouble.generate"
    bl_label = "Generate"

    def execute(self, context: Context) -> Outcome:
        return _start(self, context, existing=False)


class BODYDOUBLE_OT_bake_physics(_WhenIdle):
    """Have a simulated body perform the character's animation, and bake that to a new Action"""

    bl_idname = "bodydouble.bake_physics"
    bl_label = "Bake Physics"

    def execute(self, context: Context) -> Outcome:
        return _start(self, context, existing=True)


class BODYDOUBLE_OT_cancel(Operator):
    """Stop generating, and leave the scene as it was"""

    bl_idname = "bodydouble.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("No take is being generated")
        return session.state.job is not None

    def execute(self, context: Context) -> Outcome:
        session.cancel()
        return {"FINISHED"}


class _TakeSwitch(_WhenIdle):
    bl_options = {"UNDO"}  # noqa: RUF012


def _play(context: Context, action: Action | None) -> Outcome:
    rig = character_of(context.scene)
    assign(rig, action, slot_of(rig))
    follow(rig)
    return {"FINISHED"}


class BODYDOUBLE_OT_show_fall(_TakeSwitch):
    """Play the take that fell, with its props"""

    bl_idname = "bodydouble.show_fall"
    bl_label = "Look at the Fall"

    def execute(self, context: Context) -> Outcome:
        fallen = character_of(context.scene).bodydouble.fallen
        return _play(context, fallen) if fallen else {"CANCELLED"}


class BODYDOUBLE_OT_dismiss_fall(_TakeSwitch):
    """Close this report. The take stays in the list of Actions"""

    bl_idname = "bodydouble.dismiss_fall"
    bl_label = "Close the Report"

    def execute(self, context: Context) -> Outcome:
        character_of(context.scene).bodydouble.fallen = None
        return {"FINISHED"}


class BODYDOUBLE_OT_show_original(_TakeSwitch):
    """Play the animation that the character and its props had before this take"""

    bl_idname = "bodydouble.show_original"
    bl_label = "Back to the Original"

    def execute(self, context: Context) -> Outcome:
        take = action_of(character_of(context.scene))
        return _play(context, take.bodydouble.previous) if is_take(take) else {"CANCELLED"}


class BODYDOUBLE_OT_jump(Operator):
    """Go to the first of these frames"""

    bl_idname = "bodydouble.jump"
    bl_label = "Go to Frame"

    frame: IntProperty(name="Frame", options={"HIDDEN"})

    def execute(self, context: Context) -> Outcome:
        context.scene.frame_set(self.frame)
        return {"FINISHED"}


CLASSES = (
    BODYDOUBLE_OT_generate,
    BODYDOUBLE_OT_bake_physics,
    BODYDOUBLE_OT_cancel,
    BODYDOUBLE_OT_show_fall,
    BODYDOUBLE_OT_dismiss_fall,
    BODYDOUBLE_OT_show_original,
    BODYDOUBLE_OT_jump,
)
