"""The settings of the buttons that have their own."""

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from .group import shared


class BodyDoubleGuided(PropertyGroup):
    use_range: BoolProperty(
        name="Own Range",
        description="Choose the frames. Otherwise they run from the scene's start to the last goal",
        update=shared("use_range"),
        options=set(),
    )
    frame_start: IntProperty(name="Start", default=1, update=shared("frame_start"), options=set())
    frame_end: IntProperty(name="End", default=100, update=shared("frame_end"), options=set())
    use_keys: BoolProperty(
        name="Aim at Keys",
        description="Head for the poses that you have keyed on this character",
        options=set(),
    )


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
            ("auto", "Auto", "A simulated body performs them, with help as a last resort", 3),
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


class BodyDoubleLive(PropertyGroup):
    text: StringProperty(
        name="Text",
        description="What the character does now. Change it at any time",
        default="walk",
    )
    steer: EnumProperty(
        name="Steer By",
        items=[
            ("target", "Target", "Head for an object, and stop there", 0),
            ("velocity", "Velocity", "Keep going the way that an arrow points", 1),
        ],
        options=set(),
    )
    arrow: PointerProperty(
        type=Object, name="Arrow", description="The character goes along its Z axis as you turn it"
    )
    newtons: FloatProperty(
        name="Newtons",
        description="How hard a push is. An adult weighs about 700",
        default=150,
        min=0,
        max=99_999,
        step=1000,
        precision=0,
        options=set(),
    )
    empty: PointerProperty(
        type=Object, name="Target", description="The character heads for this object as you drag it"
    )
    speed: FloatProperty(
        name="Speed",
        description="How fast it goes, in metres a second",
        default=1.1,
        min=0.2,
        max=5,
        options=set(),
    )


class BodyDoubleDelivery(PropertyGroup):
    output: EnumProperty(
        name="To",
        items=[
            ("action", "New Action", "Make a new Action, and play it", 0),
            ("strip", "NLA Strip", "Make a new Action, and put it on a new NLA track", 1),
        ],
        options=set(),
    )
    travel: EnumProperty(
        name="Travel",
        default="hips",
        items=[
            ("hips", "As It Is", "Leave the travel where the take has it", 2),
            ("root", "Root Motion", "Put it on the root bone, or else on the object", 0),
            ("place", "In Place", "Take it out. The hips keep their sway", 1),
        ],
        options=set(),
    )
    use_reduction: BoolProperty(
        name="Editable Curves",
        description="Fit a few Bezier keys to the take. Your own keys and planted feet stay",
        options=set(),
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far a joint may end up from where the take has it, in metres",
        default=0.01,
        min=0.001,
        max=0.2,
        precision=3,
        options=set(),
    )
