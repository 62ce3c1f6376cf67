"""What has to be done differently for objects that are library overrides."""

from typing import Any

import bpy
from bpy.types import Collection, Object


def try_remove(entries: Any, index: int) -> bool:
    """False for an entry that an override has from its library, which Blender cannot remove."""
    try:
        entries.remove(index)
    except TypeError:
        return False
    return True


def add_to(collection: Collection | None, item: Object) -> None:
    """One that is linked or an override takes no new objects, so the scene's own then does."""
    if collection is None or collection.library or collection.override_library:
        collection = bpy.context.scene.collection
    collection.objects.link(item)
