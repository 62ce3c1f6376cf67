"""The raw transform values of bones and objects: read them, write them, put them back."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Object, PoseBone, Scene

from .curves import all_curves

_PROPERTIES = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")

# A bone's name and one of its properties.
Channel = tuple[str, str]
Pose = dict[Channel, tuple[float, ...]]
Values = dict[str, tuple[float, ...]]


def find_object(uid: int) -> Object | None:
    """Undo and loading replace every object, but keep its ``session_uid``."""
    return next((item for item in bpy.data.objects if item.session_uid == uid), None)


def in_scene(candidate: Object | None, scene: Scene) -> bool:
    """Deleting an object that a property points to leaves it in the file, but in no scene."""
    return candidate is not None and scene.objects.get(candidate.name) == candidate


def read_values(owner: Object | PoseBone) -> Values:
    return {name: tuple(getattr(owner, name)) for name in _PROPERTIES}


def write_values(owner: Object | PoseBone, values: Values) -> None:
    for name, value in values.items():
        setattr(owner, name, value)


def read_pose(rig: Object) -> Pose:
    return {
        (bone.name, name): tuple(getattr(bone, name))
        for bone in rig.pose.bones
        for name in _PROPERTIES
    }


def write_pose(rig: Object, pose: Pose) -> None:
    """Set the values of those bones that the rig still has."""
    bones = rig.pose.bones
    for (bone, name), values in pose.items():
        if bone in bones:
            setattr(bones[bone], name, values)


def animated_paths(item: Object) -> set[str]:
    """The data paths of the object that a curve or a driver sets."""
    animation = item.animation_data
    return {curve.data_path for curve in all_curves(animation)} if animation else set()


def is_animated(item: Object) -> bool:
    bones = item.pose.bones if item.pose else ()
    return bool(item.animation_data) or any(bone.constraints for bone in bones) or may_move(item)


def may_move(item: Object) -> bool:
    """Whether the object's own place, as opposed to its pose, can depend on the frame."""
    if item.constraints or (item.parent and is_animated(item.parent)):
        return True
    return item.animation_data is not None and any(
        not curve.data_path.startswith("pose.") for curve in all_curves(item.animation_data)
    )


def go_to(scene: Scene, time: float) -> None:
    scene.frame_set(math.floor(time), subframe=time % 1)


@contextmanager
def visiting_frames(scene: Scene) -> Iterator[None]:
    """Come back to the current frame afterwards, with the changes that were not keyed yet."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    animated = [item for item in scene.objects if item.animation_data]
    owners: list[Object | PoseBone] = [*animated]
    owners += [bone for item in animated if item.pose for bone in item.pose.bones]
    saved = [(owner, name, tuple(getattr(owner, name))) for owner in owners for name in _PROPERTIES]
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
