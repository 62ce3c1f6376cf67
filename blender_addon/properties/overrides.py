"""Have library overrides keep the add-on's properties."""

import bpy
from bpy.types import Object, PropertyGroup


def make_overridable(cls: type) -> None:
    """Let an override change, and save, every stored property of a group not yet registered."""
    for declared in cls.__annotations__.values():
        if "get" not in declared.keywords:
            is_list = declared.function is bpy.props.CollectionProperty
            lists = {"USE_INSERTION", "NO_PROPERTY_NAME"} if is_list else set()
            declared.keywords["override"] = {"LIBRARY_OVERRIDABLE", *lists}


def make_editable(item: Object | None) -> None:
    """Have Blender save the changes to the add-on's properties on an override.

    Blender finds them by comparison with the linked object, and loses those in any group that
    either of the two has never been asked for.
    """
    if item and not item.library and (override := item.override_library) and override.reference:
        if override.is_system_override:
            override.is_system_override = False
        for owner in (item, override.reference):
            _visit(owner.bodydouble)
            _visit(owner.bodydouble_rig)


def _visit(group: PropertyGroup) -> None:
    for name in type(group).__annotations__:
        if isinstance(inner := getattr(group, name), PropertyGroup):
            _visit(inner)
