"""The entries of a shot's list of hand shapes."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import PropertyGroup


class BodyDoubleHandShape(PropertyGroup):
    shape: EnumProperty(
        name="Shape",
        items=[
            ("relaxed", "Relaxed", "Loosely curled, as a hand hangs", 0),
            ("open", "Open", "Flat, with the thumb out", 1),
            ("fist", "Fist", "Clenched", 2),
            ("point", "Point", "The index finger out, and the others closed", 3),
            ("pinch", "Pinch", "The thumb against the tip of the index finger", 4),
            ("grip", "Grip", "Closed round a handle", 5),
        ],
        default="fist",
        options=set(),
    )
    hand: EnumProperty(
        name="Hand",
        items=[("both", "Both Hands", "", 0), ("left", "Left", "", 1), ("right", "Right", "", 2)],
        options=set(),
    )
    frame_start: IntProperty(name="Start", description="The shape's first frame", options=set())
    frame_end: IntProperty(name="End", description="The shape's last frame", options=set())
