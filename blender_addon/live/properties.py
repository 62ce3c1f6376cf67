"""What steers a live performance."""

from bpy.props import FloatProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup


class BodyDoubleLive(PropertyGroup):
    text: StringProperty(
        name="Text",
        description="What the character does now. Change it at any time",
        default="walk",
    )
    empty: PointerProperty(
        type=Object, name="Target", description="The character heads for this object as you drag it"
    )
    speed: FloatProperty(
        name="Speed",
        description="How fast it goes to the target, in metres a second",
        default=1.1,
        min=0.2,
        max=5,
        options=set(),
    )
