"""The bone map's and the body model's properties, buttons and panels."""

import bpy

from .rigging import operators, panels, properties

_CLASSES = (*properties.CLASSES, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()


def unregister() -> None:
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
