"""What a shot for Diffuse-CLoC has in place of beats."""

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Object, PropertyGroup

from ..group.members import shared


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


def is_guided(rig: Object) -> bool:
    return rig.bodydouble.engine == "cloc"


def highlighted_beat(shot: Any) -> Any:
    """None if the engine reads no beats, since the panel then hides them."""
    is_shown = 0 <= shot.active_beat < len(shot.beats) and not is_guided(shot.id_data)
    return shot.beats[shot.active_beat] if is_shown else None
