"""The Teach an Action panel and its buttons."""

from pathlib import Path
from typing import Any

from bpy.types import Context, Operator, Scene, UILayout

from ...rigs.errors import InputError
from ..blender.text import paragraph
from ..install import link
from ..install.link import state
from ..install.settings import setting
from ..preferences import with_advice
from ..properties.scene import character_of
from ..read.action import read_action
from ..requests.teach import Lesson, teach
from .buttons import Outcome, WhenIdle
from .widgets import ClosedPanel, draw_range, form

_REMOTE = 'The backend is on another machine. Teach it there, with "bodydouble teach".'


class BODYDOUBLE_OT_teach(WhenIdle):
    """Have the model learn this motion, so that a beat can ask for it. It takes a minute or two"""

    bl_idname = "bodydouble.teach"
    bl_label = "Teach"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if state.teaching is not None:
            cls.poll_message_set("An action is being taught")
            return False
        return super().poll(context)

    def execute(self, context: Context) -> Outcome:
        state.taught = None
        try:
            if setting("location") == "remote":
                raise InputError(_REMOTE)
            choice = link.backend_choice()
            lesson = _lesson(context.scene)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        link.begin_teaching(teach, lesson, choice, link.variables_for(choice))
        # Replace counts for one press, so a later one cannot overwrite unasked.
        context.scene.bodydouble.teaching.replace = False
        return {"FINISHED"}


def _lesson(scene: Scene) -> Lesson:
    settings = scene.bodydouble.teaching
    if not (name := settings.action_name.strip()):
        raise InputError('Give the action a name, such as "take a bow".')
    frames = (settings.frame_start, settings.frame_end) if settings.use_range else None
    if frames and frames[1] <= frames[0]:
        raise InputError("Own Range needs an End that is after its Start.")
    wordings = tuple(filter(None, map(str.strip, settings.wordings.split(","))))
    kind = None if settings.kind == "auto" else settings.kind
    if settings.source == "file":
        file = _file(settings.file)
        return Lesson(file, name, wordings, kind, settings.replace, frames, settings.up)
    if settings.action is None:
        raise InputError("Pick the Action to teach.")
    motion = read_action(scene, character_of(scene), settings.action, frames)
    return Lesson(motion, name, wordings, kind, settings.replace)


def _file(named: str) -> Path:
    if not named.strip():
        raise InputError("Pick the BVH file to teach.")
    if not (file := Path(link.absolute(named.strip()))).is_file():
        raise InputError(f"There is no file at {file}.")
    return file


class BODYDOUBLE_OT_cancel_teaching(Operator):
    """Stop teaching. The model keeps the actions that it had"""

    bl_idname = "bodydouble.cancel_teaching"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return state.teaching is not None

    def execute(self, context: Context) -> Outcome:
        state.teaching.cancel()
        return {"FINISHED"}


class BODYDOUBLE_OT_dismiss_teaching(Operator):
    """Close this message"""

    bl_idname = "bodydouble.dismiss_teaching"
    bl_label = "Close"

    def execute(self, context: Context) -> Outcome:
        state.taught = None
        return {"FINISHED"}


class BODYDOUBLE_PT_teaching(ClosedPanel):
    bl_label = "Teach an Action"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Teaching outlasts the character, and the open file."""
        return super().poll(context) or bool(state.teaching or state.taught)

    def draw(self, context: Context) -> None:
        layout = self.layout
        if state.teaching is None and setting("location") == "remote":
            paragraph(layout, context, _REMOTE, "INFO")
            return
        _draw_settings(layout, context.scene.bodydouble.teaching)
        row = layout.row(align=True)
        if state.teaching is None:
            row.operator("bodydouble.teach", icon="ARMATURE_DATA")
        else:
            # Blender goes on drawing a bar that ends under the pointer, so not in Teach's place.
            row.label(text="You can keep working.", icon="SORTTIME")
            row = layout.row(align=True)
            row.progress(text=state.teaching.step, factor=state.teaching.progress)
            row.operator("bodydouble.cancel_teaching", text="", icon="X")
        if (ended := state.taught) is not None:
            box = layout.box()
            paragraph(box, context, with_advice(ended.outcome), "ERROR" if ended.failed else "INFO")
            box.operator("bodydouble.dismiss_teaching", icon="X", emboss=False)


def _draw_settings(layout: UILayout, settings: Any) -> None:
    column = form(layout)
    column.enabled = state.teaching is None
    column.row().prop(settings, "source", expand=True)
    if settings.source == "file":
        column.prop(settings, "file")
        column.row().prop(settings, "up", expand=True)
    else:
        column.prop(settings, "action")
    column.prop(settings, "use_range")
    if settings.use_range:
        draw_range(column, settings)
    column.prop(settings, "action_name", placeholder="take a bow")
    column.prop(settings, "wordings", placeholder="Optional: bow, bow down")
    column.prop(settings, "kind")
    column.prop(settings, "replace")
