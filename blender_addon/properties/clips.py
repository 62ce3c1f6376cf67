"""A character's list of clips for a game."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup


def speed_property() -> Any:
    return FloatProperty(
        name="Speed",
        description="How fast the cycle travels, in metres a second. At 0 it keeps its own speed",
        min=0,
        max=100,
        soft_max=8,
        options=set(),
    )


class BodyDoubleClip(PropertyGroup):
    name: StringProperty(name="Name", description="What the game calls this clip")
    text: StringProperty(name="Prompt", description="What Make Clips makes this clip from")
    loop: BoolProperty(
        name="Cycle", description="Make one period that repeats", default=True, options=set()
    )
    speed: speed_property()
    action: PointerProperty(type=Action, name="Action", description="What is exported")
    is_exported: BoolProperty(
        name="Export", description="Put this clip in the file", default=True, options=set()
    )
    # What its Action was made from, to tell when it has to be made again.
    made_from: StringProperty(options={"HIDDEN"})
