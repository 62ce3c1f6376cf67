"""The beats in the main panel, and their buttons."""

from functools import partial
from typing import Any

from bpy.types import Context, Object, Scene, UILayout

from ...bridge.directions import HANDLING, PAIRED
from ...bridge.parts import is_layer
from ...rigs.motion import Motion
from .. import prompting, session
from ..bake.blocking import remove_placed
from ..bake.request import Reader
from ..blender.curves import action_of
from ..blender.scene import scene_fps
from ..blender.text import paragraph
from ..properties.directions import PLACED_TASKS, is_marked
from ..properties.markers import add_empty
from ..properties.parts import listed_parts
from ..properties.scene import character_of
from ..properties.shot import engine_of, highlighted_beat
from ..properties.take import is_take
from ..requests.redo import request_redo
from ..takes.settings import is_unchanged, remembered
from .buttons import Outcome, Placer, ShotEditor, Starter, edited_shot, place_target, remove_entry
from .widgets import Rows, ShotPanel, draw_list, draw_parts, section

FIRST_BEAT_SECONDS, _NEXT_BEAT_SECONDS = 4, 3


def add_beat(context: Context, text: str) -> None:
    shot = edited_shot(context)
    leading = [beat for beat in shot.beats if not is_layer(listed_parts(beat.parts))]
    first = max((beat.frame_end + 1 for beat in leading), default=context.scene.frame_start)
    seconds = _NEXT_BEAT_SECONDS if shot.beats else FIRST_BEAT_SECONDS
    beat = shot.beats.add()
    beat.text, beat.frame_start = text, first
    beat.frame_end = first + round(seconds * scene_fps(context.scene)) - 1
    shot.active_beat = len(shot.beats) - 1


class BODYDOUBLE_OT_add_beat(ShotEditor):
    """Add a beat after the last one: a range of frames, and what the character does in it"""

    bl_idname = "bodydouble.add_beat"
    bl_label = "Add Beat"

    def execute(self, context: Context) -> Outcome:
        add_beat(context, "")
        return {"FINISHED"}


class BODYDOUBLE_OT_add_layer(ShotEditor):
    """Add a beat for the upper body alone, which rides on the highlighted one"""

    bl_idname = "bodydouble.add_layer"
    bl_label = "Add Layer"

    def execute(self, context: Context) -> Outcome:
        shot = edited_shot(context)
        frames = (under := highlighted_beat(shot)) and (under.frame_start, under.frame_end)
        add_beat(context, "")
        layer = shot.beats[-1]
        layer.parts = {"upper_body"}
        if frames:
            layer.frame_start, layer.frame_end = frames
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_beat(ShotEditor):
    """Remove the highlighted beat, with the targets that its sentence placed"""

    bl_idname = "bodydouble.remove_beat"
    bl_label = "Remove Beat"

    def execute(self, context: Context) -> Outcome:
        beat, frames = highlighted_beat(shot := edited_shot(context)), range(0)
        if beat and not is_layer(listed_parts(beat.parts)):
            frames = range(beat.frame_start, beat.frame_end + 1)
        if (outcome := remove_entry(self, context, "beats", "active_beat")) == {"FINISHED"}:
            remove_placed(shot, frames)
        return outcome


class BODYDOUBLE_OT_add_goal(Placer):
    """Add an empty for the highlighted beat to reach"""

    bl_idname = "bodydouble.add_goal"
    bl_label = "Add Goal"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        shot = edited_shot(context)
        if not 0 <= shot.active_beat < len(shot.beats):
            return {"CANCELLED"}
        empty = shot.beats[shot.active_beat].empty = add_empty(context, "Goal")
        place_target(empty, "pelvis", standing, floor, shot.targets)
        return {"FINISHED"}


class WithBeats(ShotPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and engine_of(character_of(context.scene)).has_beats


class BODYDOUBLE_UL_beats(Rows):
    @staticmethod
    def describe(beat: Any, scene: Scene) -> tuple[str, str, bool]:
        text, first, last = beat.text.strip(), beat.frame_start, beat.frame_end
        is_faulty = not text or last < first or is_marked(beat)
        name = "+ " * is_layer(listed_parts(beat.parts)) + (text or "(no text)")
        return name, f"{first} to {last}", is_faulty

    @staticmethod
    def add_buttons(row: UILayout, item: Any) -> None:
        if item.notes and item.read_text == item.text:
            row.label(text="", icon="ERROR" if item.is_marked else "INFO")


def draw_beats(layout: UILayout, context: Context, rig: Object) -> None:
    beat = draw_list(layout, context, "beat", "beats")
    fields, row = context.scene.bodydouble_fields, layout.row(align=True)
    row.prop(fields, "prompt", text="", placeholder="What does the character do?")
    if engine_of(rig).knows_actions:
        row.popover("BODYDOUBLE_PT_actions", text="", icon="VIEWZOOM")
    if beat is None:
        return
    _draw_reading(layout, context, beat)
    row = layout.row(align=True)
    row.prop(beat, "frame_start")
    row.prop(fields, "end")
    if more := section(layout, "beat", "Notes, Parts and Task"):
        _draw_details(more, beat)
    if len(rig.bodydouble.beats) > 1 and is_take(action_of(rig)):
        layout.operator("bodydouble.redo_beat", icon="FILE_REFRESH")


def _draw_details(layout: UILayout, beat: Any) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for note in ("count", "speed", "size", "limp"):
        grid.prop(beat, note)
    draw_parts(layout, beat)
    if beat.task != "none" or not is_layer(listed_parts(beat.parts)):
        _draw_task(layout, beat)
        layout.operator("bodydouble.add_layer", icon="NLA_PUSHDOWN")


def _draw_reading(layout: UILayout, context: Context, beat: Any) -> None:
    if prompting.is_waiting(beat):
        paragraph(layout, context, "Reading the prompt", "SORTTIME")
    elif beat.read_text == beat.text:
        if beat.action:
            paragraph(layout, context, f'Understood as "{beat.action}"', "CHECKMARK")
        for note in beat.notes.splitlines():
            paragraph(layout, context, note, "ERROR" if beat.is_marked else "INFO", beat.is_marked)


def _draw_task(layout: UILayout, beat: Any) -> None:
    row = layout.row(align=True)
    row.prop(beat, "task", text="")
    if beat.task == "reach":
        row.prop(beat, "empty", text="")
        if beat.empty is None:
            row.operator("bodydouble.add_goal", text="", icon="ADD")
    elif beat.task in ("strike", "sit", "lean", *HANDLING):
        row.prop(beat, "prop", text="")
    if beat.task in PAIRED:
        row.prop(beat, "character", text="")
    if beat.task in PLACED_TASKS:
        row = layout.row(align=True)
        row.prop(beat, "empty", text="To")
        if beat.empty is None:
            row.operator("bodydouble.add_goal", text="", icon="ADD")
    if beat.task == "open":
        layout.prop(beat, "swing", text="")
    if beat.task == "hand_over":
        layout.prop(beat, "character", text="To")
    if beat.task in HANDLING and beat.task not in ("push", "pull"):
        row = layout.row(align=True)
        row.prop(beat, "hand", text="")
        row.prop(beat, "grip")
    if beat.task == "strike":
        layout.prop(beat, "joint")


class BODYDOUBLE_OT_redo_beat(Starter):
    """Generate the highlighted beat again, in a new take. The other beats stay as they are.
    If nothing in the shot has changed, the seed goes up"""

    bl_idname = "bodydouble.redo_beat"
    bl_label = "Redo This Beat"

    def reader(self, rig: Object) -> Reader:
        vary_if_unchanged(rig)
        return partial(request_redo, index=rig.bodydouble.active_beat)


def vary_if_unchanged(rig: Object) -> None:
    """Raise the seed, if doing the shot again would only give the take that is playing."""
    settings, made_from = rig.bodydouble, remembered(action_of(rig))
    if made_from is not None and engine_of(rig).has_beats:
        used = made_from["settings"]["seed"]
        is_used = 0 <= used - settings.seed < settings.variations
        if is_used and is_unchanged(rig, made_from):
            settings.seed = (settings.seed + settings.variations) % session.SEEDS
