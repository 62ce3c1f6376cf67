"""What steers a live performance."""

from bpy.props import EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup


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
