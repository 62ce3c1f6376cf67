"""The bone map's and the body model's properties, buttons and panels."""

import bpy

from . import rig_operators, rig_panels, rig_properties

_CLASSES = (*rig_properties.CLASSES, *rig_operators.CLASSES, *rig_panels.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    rig_properties.attach()


def unregister() -> None:
    rig_properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
