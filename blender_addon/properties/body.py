"""How a character's body differs from its mesh, and how far its arms are spread."""

import math
from typing import Any

from bpy.props import BoolProperty, FloatProperty
from bpy.types import PropertyGroup

from ...rigs.shape import MOST_SPREAD

# Each slider, with the parts of a shape that it sizes.
SIZES = {
    "head": ("head", "neck"),
    "chest": ("spine3",),
    "belly": ("spine1", "spine2"),
    "hips": ("pelvis",),
    "arms": ("shoulder", "elbow"),
    "hands": ("wrist",),
    "legs": ("hip", "knee"),
    "soles": ("ankle",),
}


def _redraw(_settings: Any, context: Any) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


def _size(name: str, what: str) -> Any:
    return FloatProperty(
        name=name,
        description=f"A factor on {what} that the mesh has",
        default=1,
        min=0.25,
        max=3,
        soft_min=0.5,
        soft_max=1.5,
        update=_redraw,
        options=set(),
    )


class BodyDoubleBody(PropertyGroup):
    use_mesh: BoolProperty(
        name="Fit to Mesh",
        description="Give the body the size of the character's mesh, and keep the arms out of it",
        default=True,
        update=_redraw,
        options=set(),
    )
    spread: FloatProperty(
        name="Spread Arms",
        description="Hold the arms this much further from the sides than the body needs",
        min=0,
        max=math.radians(MOST_SPREAD),
        subtype="ANGLE",
        options=set(),
    )
    head: _size("Head", "the size of the head")
    chest: _size("Chest", "the girth of the chest")
    belly: _size("Belly", "the girth of the belly")
    hips: _size("Hips", "the girth of the hips")
    arms: _size("Arms", "the girth of the arms")
    hands: _size("Hands", "the size of the hands")
    legs: _size("Legs", "the girth of the legs")
    soles: _size("Soles", "the width and the heels of the soles")
