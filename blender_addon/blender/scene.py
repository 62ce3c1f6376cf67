"""The scene's objects and its clock: find and select them, and visit frames."""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, cast

import bpy
from bpy.types import Context, Object, PoseBone, Scene

from .pose import TRANSFORMS


def find_object(uid: int) -> Object | None:
    """Undo and loading replace every object, but keep its ``session_uid``."""
    return next((item for item in bpy.data.objects if item.session_uid == uid), None)


def in_scene(candidate: Object | None, scene: Scene) -> bool:
    """Deleting an object that a property points to leaves it in the file, but in no scene."""
    if candidate is None:
        return False
    # Objects from different files can have one name.
    return scene.objects.get(candidate.name) == candidate or candidate in scene.objects.values()


def ancestors(item: Object) -> list[Object]:
    return [item.parent, *ancestors(item.parent)] if item.parent else []


def select_only(context: Context, chosen: Object) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in context.selected_objects:
        other.select_set(False)
    chosen.select_set(True)
    context.view_layer.objects.active = chosen


@contextmanager
def keeping_selection(context: Context) -> Iterator[None]:
    """Afterwards select again what is selected now, and go back to its mode."""
    layer, selected = context.view_layer, context.selected_objects
    active = layer.objects.active
    with ExitStack() as undo:
        if active and active.mode != "OBJECT":
            undo.callback(bpy.ops.object.mode_set, mode=active.mode)
        undo.callback(setattr, layer.objects, "active", active)
        for item in selected:
            undo.callback(item.select_set, True)
        yield


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def show_up_to(scene: Scene, frame: int) -> None:
    """If the scene ends before a frame, end it there, and fit each Timeline to it."""
    if frame <= scene.frame_end:
        return
    scene.frame_end = frame
    operators: Any = bpy.ops
    fit = (
        operators.anim.scene_range_frame if bpy.app.version >= (4, 3) else operators.action.view_all
    )
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas if window.scene == scene and not bpy.app.background else ():
            if area.ui_type == "TIMELINE":
                region = next(each for each in area.regions if each.type == "WINDOW")
                with bpy.context.temp_override(window=window, area=area, region=region):
                    fit()


def go_to(scene: Scene, time: float) -> None:
    scene.frame_set(math.floor(time), subframe=time % 1)


@contextmanager
def visiting_frames(scene: Scene) -> Iterator[None]:
    """Come back to the current frame afterwards, with the changes that were not keyed yet."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    animated = [item for item in scene.objects if item.animation_data]
    owners: list[Object | PoseBone] = [*animated]
    owners += [bone for item in animated if item.pose for bone in item.pose.bones]
    saved = [(owner, name, tuple(getattr(owner, name))) for owner in owners for name in TRANSFORMS]
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
        for owner, name, values in saved:
            if tuple(getattr(owner, name)) != values:
                setattr(owner, name, values)


@contextmanager
def evaluating(scene: Scene, items: Iterable[Object]) -> Iterator[None]:
    """Blender does not update objects that are disabled or excluded, so bring these in for now."""
    with ExitStack() as undo:
        for item in items:
            if item.hide_viewport:
                item.hide_viewport = False
                undo.callback(setattr, item, "hide_viewport", True)
            if not item.visible_get() and scene.collection not in item.users_collection:
                scene.collection.objects.link(item)
                undo.callback(scene.collection.objects.unlink, item)
        yield


def in_scene_of(item: Object) -> AbstractContextManager[object]:
    """Make the object's scene the current one for now, if the user has gone on to another."""
    if in_scene(item, cast(Scene, bpy.context.scene)):
        return nullcontext()
    scene = item.users_scene[0]
    return bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])
