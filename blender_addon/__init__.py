"""The Blender side: the sidebar, the scene as a shot, the live preview and the bake."""

import bpy
from bpy.app import handlers

from . import operators, overlay, panels, preferences, properties, session

_CLASSES = (
    *properties.CLASSES,
    preferences.BodyDoublePreferences,
    *operators.CLASSES,
    *panels.CLASSES,
)


def _before_undo(*_: object) -> None:
    session.cancel("Cancelled by Undo or Redo.")


def _after_undo(*_: object) -> None:
    session.clear_stale_preview()


def _before_load(*_: object) -> None:
    session.forget()


def _before_save(*_: object) -> None:
    session.restore_pose()


_HANDLERS = (
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.load_pre, _before_load),
    (handlers.save_pre, _before_save),
)
_overlays: list[object] = []


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    for event, handler in _HANDLERS:
        event.append(handlers.persistent(handler))
    _overlays.append(
        bpy.types.SpaceView3D.draw_handler_add(overlay.draw, (), "WINDOW", "POST_VIEW")
    )


def unregister() -> None:
    session.shut_down()
    bpy.types.SpaceView3D.draw_handler_remove(_overlays.pop(), "WINDOW")
    for event, handler in _HANDLERS:
        event.remove(handler)
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
