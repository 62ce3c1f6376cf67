"""The entries of a shot's list of looks."""

from typing import Any

from bpy.props import EnumProperty, IntProperty, PointerProperty
from bpy.types import Object, PropertyGroup


def _is_another(look: Any, candidate: Object) -> bool:
    return bool(candidate != look.id_data)


class BodyDoubleLook(PropertyGroup):
    object: PointerProperty(
        type=Object,
        name="At",
        description="The object to follow as it moves. For another character, its head",
        poll=_is_another,
    )
    part: EnumProperty(
        name="With",
        items=[
            ("head", "Look", "Turn the head, the neck and the spine to it", 0),
            ("left_arm", "Point Left", "Point at it with the left arm", 1),
            ("right_arm", "Point Right", "Point at it with the right arm", 2),
            ("upper_body", "Aim", "Turn whatever the hands hold out to it, and look too", 3),
        ],
        options=set(),
    )
    frame_start: IntProperty(name="Start", description="The look's first frame", options=set())
    frame_end: IntProperty(name="End", description="The look's last frame", options=set())
