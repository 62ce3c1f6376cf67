"""The highlighted beat's fields that do more than set a value. They store nothing themselves."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Operator, PropertyGroup

from ...bridge.parts import is_layer
from ...bridge.ripple import Ripple
from .. import prompting
from ..properties.parts import listed_parts
from ..properties.scene import character_of
from ..properties.shot import highlighted_beat
from ..takes.ripple import Timing
from .actions import category_items, suggestions
from .beats import add_beat
from .buttons import Outcome


def _beat(fields: Any) -> Any:
    rig = character_of(fields.id_data)
    return highlighted_beat(rig.bodydouble) if rig else None


def _enter(fields: Any, text: str) -> None:
    if text.strip() and character_of(fields.id_data) and _beat(fields) is None:
        add_beat(bpy.context, "")
    if beat := _beat(fields):
        prompting.enter(beat.id_data, beat, text)


def _retime(fields: Any, end: int) -> None:
    if beat := _beat(fields):
        first, last = beat.frame_start, beat.frame_end
        if first <= last and not is_layer(listed_parts(beat.parts)):
            Timing(beat.id_data.bodydouble).ripple(Ripple(first, last, max(end, first)))
        else:
            beat.frame_end = end


def suggest(_owner: Any, _context: Context, typed: str) -> list[tuple[str, str]]:
    return suggestions(typed)


class BodyDoubleFields(PropertyGroup):
    prompt: StringProperty(
        name="Prompt",
        description="What the character does, as one action or in sentences, which become beats",
        get=lambda fields: beat.text if (beat := _beat(fields)) else "",
        set=_enter,
        search=suggest,
        search_options={"SUGGESTION"},
        options=set(),
    )
    end: IntProperty(
        name="End",
        description="The beat's last frame. Later beats move with it, with their targets and looks",
        get=lambda fields: beat.frame_end if (beat := _beat(fields)) else 0,
        set=_retime,
        options=set(),
    )
    category: EnumProperty(name="Category", items=category_items, options=set())


class BODYDOUBLE_OT_line_read(Operator):
    """The undo step of a prompt that has just become its beats"""

    bl_idname = "bodydouble.line_read"
    bl_label = "Read Prompt"
    # It is registered for the reason that a new take's step is.
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        return {"FINISHED"}
