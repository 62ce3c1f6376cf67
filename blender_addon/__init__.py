"""The Blender side: the sidebar, the scene as a shot, the live preview and the bake."""

from typing import Any

import bpy
from bpy.app import handlers

from . import (
    operators,
    overlay,
    panels,
    physics_operators,
    physics_panels,
    preferences,
    properties,
    rig_setup,
    session,
    shot_panels,
    take_operators,
    take_panel,
    takes,
)
from .blocking import operators as path_operators
from .blocking import panel as path_panel
from .blocking import timeline
from .group import controls as group_controls
from .group.members import group_of
from .guided import panel as guided_panel
from .inbetween import operators as inbetween_operators
from .inbetween import panel as inbetween_panel
from .live import controls as live_controls
from .review import operators as review_operators
from .teaching import controls as teaching_controls

# Panels appear in the order in which they are registered.
_PARTS = (
    *(properties, operators, physics_operators, take_operators),
    *(path_operators, timeline, inbetween_operators, review_operators),
    *(panels, guided_panel, group_controls, shot_panels),
    *(path_panel, inbetween_panel, physics_panels, live_controls, take_panel, teaching_controls),
)
_CLASSES: tuple[Any, ...] = tuple(cls for part in _PARTS for cls in part.CLASSES)


def _before_undo(*_: object) -> None:
    session.cancel("Cancelled by Undo or Redo.")


def _after_undo(*_: object) -> None:
    session.state.timing.clear()
    session.clear_stale_preview()


def _before_load(*_: object) -> None:
    session.forget()


def _before_save(*_: object) -> None:
    session.restore_pose()


def _before_evaluation(scene: bpy.types.Scene, *_: object) -> None:
    if session.state.job is None and (rig := properties.character_of(scene)):
        for each in group_of(scene, rig):
            takes.follow(each)


_HANDLERS = (
    (handlers.depsgraph_update_pre, _before_evaluation),
    (handlers.frame_change_pre, _before_evaluation),
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.load_pre, _before_load),
    (handlers.save_pre, _before_save),
)
_DRAWINGS = (
    (bpy.types.SpaceView3D, overlay.draw_viewport, "POST_VIEW"),
    (bpy.types.SpaceDopeSheetEditor, overlay.draw_timeline, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, timeline.draw_lane, "POST_PIXEL"),
)
_overlays: list[object] = []


def register() -> None:
    preferences.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    rig_setup.register()
    timeline.add_keymap()
    for event, handler in _HANDLERS:
        event.append(handlers.persistent(handler))
    for space, draw, stage in _DRAWINGS:
        _overlays.append(space.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    session.shut_down()
    for space, _, _ in reversed(_DRAWINGS):
        space.draw_handler_remove(_overlays.pop(), "WINDOW")
    for event, handler in _HANDLERS:
        event.remove(handler)
    timeline.remove_keymap()
    rig_setup.unregister()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    preferences.unregister()
