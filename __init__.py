"""Body Double: text and targets become simulated character motion in Blender.

This package is both the Blender extension and the backend's pip package. The add-on is imported
only inside the two functions that Blender calls, so the backend never loads ``bpy``.
"""

__version__ = "0.1.0"


def register() -> None:
    from . import blender_addon

    blender_addon.register()


def unregister() -> None:
    from . import blender_addon

    blender_addon.unregister()
