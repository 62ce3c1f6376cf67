"""A character's list of takes, and the settings for baking one."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Action, PropertyGroup


class BodyDoubleListedTake(PropertyGroup):
    action: PointerProperty(type=Action)
    is_kept: BoolProperty(
        name="Keep", description="Spare this take when the others are discarded", options=set()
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
        items=[
            ("root", "Root Motion", "The character goes where the take goes", 0),
            ("place", "In Place", "The hips stay over the place where they start", 1),
        ],
        options=set(),
    )
    use_reduction: BoolProperty(
        name="Reduce Keys",
        description="Leave out the keys that are not needed. Planted feet stay planted",
        options=set(),
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far a joint may end up from where the take has it",
        default=0.02,
        min=0.001,
        max=0.2,
        subtype="DISTANCE",
        precision=3,
        options=set(),
    )
