"""The buttons that make a take, and those in its report."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

import textwrap

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Event, Object, Operator, Scene

from ..rigs.errors import InputError
from . import session
from .group.members import other_parts
from .guided.staging import stage_generate
from .operators import Outcome
from .properties import action_of, character_of, is_take
from .staging import Staging, stage
from .takes import play, play_together

_DIALOG_PIXELS, _DIALOG_CHARACTERS = 420, 68


class WhenIdle(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        busy = session.state.job is not None
        cls.poll_message_set("A take is being generated" if busy else "Add a character first")
        return not busy and character_of(context.scene) is not None


class Starter(WhenIdle):
    """A button that starts a job. It has no undo step: the scene changes only with the bake."""

    def stage(self, scene: Scene, rig: Object) -> Staging:
        raise NotImplementedError

    def start(self, scene: Scene, rig: Object, staging: Staging) -> None:
        session.run(scene, rig, staging, rig.bodydouble.variations)

    def invoke(self, context: Context, _event: Event) -> Outcome:
        return self._press(context, ask=True)

    def execute(self, context: Context) -> Outcome:
        return self._press(context, ask=False)

    def draw(self, context: Context) -> None:
        for text in session.late(context.scene, character_of(context.scene)):
            column = self.layout.column(align=True)
            for line in textwrap.wrap(text, _DIALOG_CHARACTERS):
                column.label(text=line, translate=False)

    def _press(self, context: Context, ask: bool) -> Outcome:
        scene, rig = context.scene, character_of(context.scene)
        try:
            staging = session.prepare(rig, lambda: self.stage(scene, rig))
            late = session.late(scene, rig)
            if late and ask:
                return context.window_manager.invoke_props_dialog(
                    self, width=_DIALOG_PIXELS, title="Not Enough Time", confirm_text="Try Anyway"
                )
            for text in late:
                self.report({"WARNING"}, text)
            self.start(scene, rig, staging)
        except InputError as error:
            self.report({"ERROR" if session.state.notice.is_error else "INFO"}, str(error))
            return {"CANCELLED"}
        if context.screen and context.screen.is_animation_playing:
            # The old Action would overwrite the preview on every frame.
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return {"FINISHED"}


class BODYDOUBLE_OT_generate(Starter):
    """Generate motion for the shot, and bake it to a new Action"""

    bl_idname = "bodydouble.generate"
    bl_label = "Generate"

    def stage(self, scene: Scene, rig: Object) -> Staging:
        return stage_generate(scene, rig)


class BODYDOUBLE_OT_bake_physics(Starter):
    """Have a simulated body perform the character's animation, and bake that to a new Action"""

    bl_idname = "bodydouble.bake_physics"
    bl_label = "Bake Physics"

    def stage(self, scene: Scene, rig: Object) -> Staging:
        return stage(scene, rig, existing=True)

    def start(self, scene: Scene, rig: Object, staging: Staging) -> None:
        session.run(scene, rig, staging)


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


class BODYDOUBLE_OT_take_baked(Operator):
    """The undo step of a take that has just been baked"""

    bl_idname = "bodydouble.take_baked"
    bl_label = "New Take"
    # A bare undo step would leave Adjust Last Operation on offer for the move before it, and
    # adjusting that would drop the take for good. A registered operator takes its place.
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        return {"FINISHED"}


class BODYDOUBLE_OT_dismiss_notice(Operator):
    """Close this message"""

    bl_idname = "bodydouble.dismiss_notice"
    bl_label = "Close the Message"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        session.state.notice = None
        return {"FINISHED"}


class TakeEditor(WhenIdle):
    bl_options = {"UNDO"}  # noqa: RUF012


class BODYDOUBLE_OT_show_fall(TakeEditor):
    """Play the take that fell, with its props"""

    bl_idname = "bodydouble.show_fall"
    bl_label = "Look at the Fall"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        if rig.bodydouble.fallen is None:
            return {"CANCELLED"}
        play_together(context.scene, rig, rig.bodydouble.fallen)
        return {"FINISHED"}


class BODYDOUBLE_OT_dismiss_fall(TakeEditor):
    """Close this report. The take stays in the list of Actions"""

    bl_idname = "bodydouble.dismiss_fall"
    bl_label = "Close the Report"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        for other, part in other_parts(context.scene, rig, rig.bodydouble.fallen).items():
            if other.bodydouble.fallen == part:
                other.bodydouble.fallen = None
        rig.bodydouble.fallen = None
        return {"FINISHED"}


class BODYDOUBLE_OT_show_original(TakeEditor):
    """Play the animation that the character and its props had before this take"""

    bl_idname = "bodydouble.show_original"
    bl_label = "Back to the Original"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        if not is_take(take := action_of(rig)):
            return {"CANCELLED"}
        for each, part in {rig: take, **other_parts(context.scene, rig, take)}.items():
            if action_of(each) == part:
                play(each, part.bodydouble.previous)
        return {"FINISHED"}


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
    BODYDOUBLE_OT_take_baked,
    BODYDOUBLE_OT_dismiss_notice,
    BODYDOUBLE_OT_show_fall,
    BODYDOUBLE_OT_dismiss_fall,
    BODYDOUBLE_OT_show_original,
    BODYDOUBLE_OT_jump,
)
