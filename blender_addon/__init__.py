"""The Blender side: the sidebar, the scene as a shot, the live preview and the bake."""

from typing import Any

import bpy
from bpy.app import handlers

from . import preferences, prompting, session
from .properties import registry
from .properties.group import group_of
from .properties.overrides import make_editable
from .properties.scene import character_of, follow_active
from .properties.take import guard_pointers
from .rigging import properties as rig_properties
from .takes.ownership import claim_rekeyed
from .takes.playing import follow
from .ui import command
from .ui import registry as ui_registry

_PARTS = (preferences, registry, rig_properties, ui_registry, command)


def _before_undo(*_: object) -> None:
    prompting.forget()
    session.cancel("Cancelled by Undo or Redo.")


def _after_undo(*_: object) -> None:
    session.state.timing.clear()
    session.clear_stale_preview()


def _before_load(*_: object) -> None:
    prompting.forget()
    session.forget()


def _on_active() -> None:
    follow_active(bpy.context.scene, bpy.context.view_layer.objects.active)
    session.redraw()


def _watch_active() -> None:
    """Only a window sends these messages, so a script keeps the character that it has set."""
    bpy.msgbus.clear_by_owner(_PARTS)
    key: Any = (bpy.types.LayerObjects, "active")
    bpy.msgbus.subscribe_rna(key=key, owner=_PARTS, args=(), notify=_on_active)


def _after_load(*_: object) -> None:
    _watch_active()
    for action in bpy.data.actions:
        if action.is_property_set("bodydouble"):
            guard_pointers(action)


def _before_save(*_: object) -> None:
    session.restore_pose()
    for item in bpy.data.objects:
        if item.override_library and item.is_property_set("bodydouble"):
            make_editable(item)


def _before_evaluation(scene: bpy.types.Scene, *_: object) -> None:
    if session.state.job is None and (rig := character_of(scene)):
        for each in group_of(scene, rig):
            make_editable(each)
            follow(each)


def _after_edit(scene: bpy.types.Scene, graph: bpy.types.Depsgraph) -> None:
    rig, window = character_of(scene), bpy.context.window
    # Keys that are being dragged are not where they will stay.
    if rig and graph.id_type_updated("ACTION") and not (window and window.modal_operators):
        claim_rekeyed(rig)


_HANDLERS: Any = (
    (handlers.depsgraph_update_post, _after_edit),
    (handlers.depsgraph_update_pre, _before_evaluation),
    (handlers.frame_change_pre, _before_evaluation),
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.load_pre, _before_load),
    (handlers.load_post, _after_load),
    (handlers.save_pre, _before_save),
)


def register() -> None:
    for part in _PARTS:
        part.register()
    for event, handler in _HANDLERS:
        event.append(handlers.persistent(handler))
    _watch_active()


def unregister() -> None:
    prompting.shut_down()
    session.shut_down()
    bpy.msgbus.clear_by_owner(_PARTS)
    for event, handler in _HANDLERS:
        event.remove(handler)
    for part in reversed(_PARTS):
        part.unregister()
