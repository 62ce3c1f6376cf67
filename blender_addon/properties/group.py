"""The scene's group: who is in it, the settings that they share, and their parts in one take."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, PointerProperty
from bpy.types import Action, Context, Object, PropertyGroup, Scene

from ..blender.scene import in_scene
from .take import DATA_VERSION

# The settings of which one shot has one value, whoever acts in it.
_SHARED = (
    "engine",
    "control",
    "physics",
    "guidance",
    "seed",
    "variations",
    "gravity",
    "strength",
    "simulator",
    "tracker",
)
_SHARED_RANGE = ("use_range", "frame_start", "frame_end")


class BodyDoubleMember(PropertyGroup):
    rig: PointerProperty(type=Object)
    is_partner: BoolProperty(
        name="Keep Animation",
        description="Leave this character as it plays. The others walk round it, and can touch it",
        options=set(),
    )


def members(scene: Scene) -> list[Object]:
    """Those that are still in the scene. Remap Users can put one on the list twice."""
    listed = dict.fromkeys(entry.rig for entry in scene.bodydouble.group)
    return [rig for rig in listed if in_scene(rig, scene) and rig.type == "ARMATURE"]


def group_of(scene: Scene, rig: Object) -> list[Object]:
    """The group in its order, or the rig alone if it is not in that."""
    return group if rig in (group := members(scene)) else [rig]


def acting(scene: Scene, rig: Object) -> list[Object]:
    """Whom Generate and Go Live move: the rig's group, less its partners."""
    partners = [entry.rig for entry in scene.bodydouble.group if entry.is_partner]
    return [each for each in group_of(scene, rig) if each not in partners] or [rig]


def shared(name: str) -> Callable[[Any, Context], None]:
    """An ``update`` that gives the rest of the group the same value of this setting."""

    def update(settings: Any, _context: Context) -> None:
        for scene in bpy.data.scenes:
            for rig in group_of(scene, settings.id_data):
                _copy(settings, rig.path_resolve(settings.path_from_id()), name)

    return update


def join(scene: Scene, rig: Object) -> None:
    """Add it to the group, whose shared settings it takes on."""
    if rig in (group := members(scene)):
        return
    rig.bodydouble.version = max(rig.bodydouble.version, DATA_VERSION)
    if group:
        for name in _SHARED:
            _copy(group[0].bodydouble, rig.bodydouble, name)
        for name in _SHARED_RANGE:
            _copy(group[0].bodydouble.guided, rig.bodydouble.guided, name)
    scene.bodydouble.group.add().rig = rig


def other_parts(scene: Scene, rig: Object, take: Action | None) -> dict[Object, Action]:
    """What the rest of the group did in this take of the rig's."""
    stamp = take.bodydouble.together if take else ""
    return {
        other: entry.action
        for other in (group_of(scene, rig) if stamp else ())
        for entry in other.bodydouble.takes
        if other != rig and entry.action and entry.action.bodydouble.together == stamp
    }


def _copy(source: Any, target: Any, name: str) -> None:
    if getattr(target, name) != getattr(source, name):
        setattr(target, name, getattr(source, name))
