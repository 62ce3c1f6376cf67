"""The parts of the body in the panel, and the settings of a lock."""

from collections.abc import Iterable
from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import PropertyGroup

from ...bridge.parts import PARTS

_WHOLE = "whole_body"


def parts_property(description: str, default: str, offers_whole: bool = True) -> Any:
    """A set of `PARTS`. A .blend stores each by its place there."""
    items = [
        (part, part.replace("_", " ").title(), "Shift-click to choose several", 1 << index)
        for index, part in enumerate(PARTS)
        if offers_whole or part != _WHOLE
    ]
    flags: Any = {"options": {"ENUM_FLAG"}, "default": {default}}
    return EnumProperty(name="Parts", description=description, items=items, **flags)


def listed_parts(chosen: Iterable[str]) -> tuple[str, ...]:
    """As a beat has them. Other parts are chosen in place of the whole body, not as well."""
    return tuple(part for part in PARTS if part in set(chosen) - {_WHOLE})


class BodyDoubleLock(PropertyGroup):
    parts: parts_property("What is kept as it plays now", "legs", offers_whole=False)
    use_range: BoolProperty(
        name="Own Range",
        description="Choose the frames. Otherwise they are the beats', or with none the Action's",
        options=set(),
    )
    frame_start: IntProperty(name="Start", default=1, options=set())
    frame_end: IntProperty(name="End", default=100, options=set())
