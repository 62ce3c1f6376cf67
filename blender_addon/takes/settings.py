"""What a take remembers of its shot: the panel's settings, and where its objects stood."""

import json
from typing import Any

import bpy
from bpy.types import Action, Context, Object, PropertyGroup

from ..blender.curves import action_of
from ..blender.pose import read_values, write_values
from ..blender.scene import in_scene
from ..properties.markers import OWN_EMPTY, add_empty, markers

_SHOT = (
    *("beats", "targets", "paths", "props", "pushes", "assists", "inbetween", "guided"),
    *("looks", "lock", "limps", "hand_shapes", "use_fingers"),
    *("seed", "engine", "control", "physics", "gravity", "strength", "use_auto_mass", "mass"),
    *("use_range", "frame_start", "frame_end", "guidance", "simulator", "tracker", "body"),
)


def remember(rig: Object) -> dict[str, Any]:
    """In JSON's own types. Objects go by name, so that a take keeps none of them in the file."""
    objects = {
        item.name: {
            "values": {} if action_of(item) else read_values(item),
            "look": [item.empty_display_type, item.empty_display_size],
            "is_own": item.type == "EMPTY" and bool(item.get(OWN_EMPTY)),
        }
        for item in markers(rig)
    }
    settings = {name: _plain(getattr(rig.bodydouble, name)) for name in _SHOT}
    return json.loads(json.dumps({"settings": settings, "objects": objects}))


def remembered(take: Action | None) -> dict[str, Any] | None:
    if not (take and take.bodydouble.shot):
        return None
    shot: dict[str, Any] = json.loads(take.bodydouble.shot)
    # A take from before there were such lists was made with nothing in them.
    added = {"looks": [], "limps": [], "hand_shapes": [], "use_fingers": True}
    return {**shot, "settings": added | shot["settings"]}


def with_seed(shot: Any, seed: int) -> dict[str, Any]:
    return {**shot, "settings": {**shot["settings"], "seed": seed}}


def is_unchanged(rig: Object, shot: dict[str, Any]) -> bool:
    """But for the seed."""
    now = with_seed(remember(rig), shot["settings"]["seed"])
    return all(now[part] == shot[part] for part in now)


def recall(context: Context, rig: Object, shot: dict[str, Any]) -> list[str]:
    """Set the panel and move the objects back. Gives the names of those that are gone."""
    found = {}
    for name, saved in shot["objects"].items():
        # Objects from different files can have one name.
        named = [each for each in (*markers(rig), *context.scene.objects) if each.name == name]
        item: Any = next((each for each in named if in_scene(each, context.scene)), None)
        if item is None:
            if not saved["is_own"]:
                continue
            item = add_empty(context, name)
            item.empty_display_type, item.empty_display_size = saved["look"]
        found[name] = item
        if not action_of(item) and not item.library:
            write_values(item, saved["values"])
    _fill(rig.bodydouble, shot["settings"], found)
    for kind in ("beat", "target", "path", "prop", "push", "assist", "look", "limp", "hand_shape"):
        setattr(rig.bodydouble, f"active_{kind}", 0)
    return [name for name in shot["objects"] if name not in found]


def _plain(value: Any) -> Any:
    if isinstance(value, Object):
        return value.name
    if isinstance(value, PropertyGroup):
        return {name: _plain(getattr(value, name)) for name in type(value).__annotations__}
    if isinstance(value, bpy.types.bpy_prop_collection):
        return [_plain(entry) for entry in value]
    return sorted(value) if isinstance(value, set) else value


def _fill(group: Any, saved: dict[str, Any], objects: dict[str, Object]) -> None:
    for name, value in saved.items():
        if group.bl_rna.properties[name].is_enum_flag:
            setattr(group, name, set(value))
        elif isinstance(value, list):
            # An override keeps the entries that it has from its library.
            (entries := getattr(group, name)).clear()
            for index, entry in enumerate(value):
                _fill(entries[index] if index < len(entries) else entries.add(), entry, objects)
        elif isinstance(value, dict):
            _fill(getattr(group, name), value, objects)
        elif group.bl_rna.properties[name].type == "POINTER":
            other = bpy.context.scene.objects.get(value or "") if name == "character" else None
            setattr(group, name, objects.get(value) or other)
        else:
            setattr(group, name, value)
