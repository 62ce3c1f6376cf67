"""What the next action is taught from, and what it will be called."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Context, PropertyGroup

# From 4.5 on, Blender warns of a path that starts with // unless its property allows for that.
_PATH_OPTIONS: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _untick_replace(settings: Any, _context: Context) -> None:
    settings.replace = False


class BodyDoubleTeaching(PropertyGroup):
    source: EnumProperty(
        name="From",
        items=[
            ("action", "Action", "An Action, as the character plays it", 0),
            ("file", "BVH File", "A motion capture file", 1),
        ],
        options=set(),
    )
    action: PointerProperty(type=Action, name="Action", description="The animation to learn")
    file: StringProperty(
        name="File", description="The BVH file to learn", subtype="FILE_PATH", options=_PATH_OPTIONS
    )
    up: EnumProperty(
        name="Up",
        description="The file's up axis",
        items=[
            ("Y", "Y", "As in most motion capture", 0),
            ("Z", "Z", "As Blender exports it", 1),
        ],
        options=set(),
    )
    use_range: BoolProperty(
        name="Own Range",
        description="Learn only these frames. A file's frames count from 1",
        options=set(),
    )
    frame_start: IntProperty(name="Start", default=1, options=set())
    frame_end: IntProperty(name="End", default=100, options=set())
    action_name: StringProperty(
        name="Name", description="What a beat will call it", update=_untick_replace
    )
    wordings: StringProperty(
        name="Wordings", description="Other ways to ask for it, with commas between them"
    )
    kind: EnumProperty(
        name="Kind",
        items=[
            ("auto", "Automatic", "Travel if it goes along steadily, and otherwise Once", 0),
            ("once", "Once", "It happens and is over, as a bow does", 1),
            ("hold", "Hold", "A pose that is kept, such as folded arms", 2),
            ("repeat", "Repeat", "It goes on in one place, as clapping does", 3),
            ("travel", "Travel", "A way of getting about, such as a limp", 4),
        ],
        options=set(),
    )
    replace: BoolProperty(
        name="Replace",
        description="Overwrite the action that you have already taught by this name",
        options=set(),
    )
