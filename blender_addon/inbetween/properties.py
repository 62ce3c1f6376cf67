"""The settings of the In-between button."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import PropertyGroup


class BodyDoubleInbetween(PropertyGroup):
    use_range: BoolProperty(
        name="Own Range",
        description="Choose the frames to fill. Otherwise they run from the first key to the last",
        options=set(),
    )
    frame_start: IntProperty(name="Start", default=1, options=set())
    frame_end: IntProperty(name="End", default=60, options=set())
    holds: EnumProperty(
        name="A Key Holds",
        description="What counts on a frame where only some bones are keyed",
        items=[
            ("bones", "Its Bones", "The keyed bones are met, and the others are generated", 0),
            ("pose", "The Whole Pose", "Every bone is met as it is seen on that frame", 1),
        ],
        options=set(),
    )
    variation: FloatProperty(
        name="Variation",
        description="How far the motion may stray from the likeliest one",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    loop: BoolProperty(
        name="Loop",
        description="Go on smoothly from the last frame to the first, which it repeats",
        options=set(),
    )
    use_beats: BoolProperty(
        name="Follow Beats",
        description='Move between the keys as the beats say, such as "limp"',
        options=set(),
    )
    physics: EnumProperty(
        name="Physics",
        items=[
            ("off", "Off", "Bake the in-betweens as they are. Fastest", 0),
            ("preview", "Preview", "A simulated body performs them, with limited help", 1),
            ("final", "Final", "It does so with no help, unless you allow some. Slowest", 2),
        ],
        options=set(),
    )
    snap: BoolProperty(
        name="Snap to Keys",
        description="Ease the simulation back onto your keys. It is then no longer physical",
        default=True,
        options=set(),
    )
