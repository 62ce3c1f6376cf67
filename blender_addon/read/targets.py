"""Read the panel's targets. Reading may change the frame."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...bridge.shot import Target
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..blender.scene import ancestors, in_scene, scene_fps
from ..blender.units import place_of
from ..properties.directions import is_movable
from ..properties.group import acting
from ..properties.joints import joint_label
from ..rigging.binding import bind, to_motion, world_matrices
from .meshes import own_axes
from .props import own_place

# A path has only places in the world, so anything more is followed by targets so far apart.
_STEP_SECONDS = 0.2


def facing(marker: Object) -> float:
    """The heading of an object's -Y axis, in radians."""
    matrix = marker.matrix_world
    return math.atan2(-matrix[0][1], matrix[1][1])


def has_rotation(entry: Any) -> bool:
    return entry.joint not in ("pelvis", "head")


def anchor_of(scene: Scene, entry: Any) -> Object | None:
    """The parent of its empty that the take will move: a movable prop or one of the group."""
    rig = entry.id_data
    moving = [each.object for each in rig.bodydouble.props if is_movable(each)]
    moving += [other for other in acting(scene, rig) if other != rig]
    parents = ancestors(entry.empty) if entry.empty else ()
    return next((parent for parent in parents if parent in moving), None)


def read_targets(scene: Scene, entry: Any, floor: float) -> list[Target]:
    """Its own target comes last, after those that make it follow a turning or carried empty."""
    if not in_scene(entry.empty, scene):
        raise InputError(
            f"The empty of the {joint_label(entry.joint).lower()} target on frame {entry.frame} "
            "was deleted. Pick another for it, or remove the target from the list."
        )
    own, frames = read_target(scene, entry, floor), range(0)
    if entry.is_moving and (own.rotation or own.is_anchored):
        frames = range(entry.frame_start, entry.frame, math.ceil(_STEP_SECONDS * scene_fps(scene)))
    return [*(read_target(scene, entry, floor, frame) for frame in frames), own]


def read_target(scene: Scene, entry: Any, floor: float, frame: int | None = None) -> Target:
    frame, marker = entry.frame if frame is None else frame, entry.empty
    scene.frame_set(frame)
    x, y, z = place_of(marker)
    turns = entry.use_rotation and has_rotation(entry)
    target = Target(
        entry.joint,
        frame,
        (x, y, z - floor if entry.use_height else None),
        math.degrees(facing(marker)) if entry.use_facing else None,
        marker.name,
        _degrees(own_axes(marker)) if turns else None,
    )
    if (anchor := anchor_of(scene, entry)) is None:
        return target if entry.use_height else replace(target, floor=z - floor)
    if anchor.type == "ARMATURE":
        joint, origin, axes = _joint_under(anchor, marker)
        on: dict[str, Any] = {"character": anchor.name, "on": smpl.NAMES[joint]}
    else:
        axes, on = own_axes(anchor), {"prop": anchor.name}
        origin = own_place(anchor)
    own = axes.T @ own_axes(marker)
    return replace(
        target,
        position=tuple((place_of(marker) - origin) @ axes),
        heading=math.degrees(math.atan2(-own[0, 1], own[1, 1])) if entry.use_facing else None,
        rotation=_degrees(own) if turns else None,
        **on,
    )


def _joint_under(rig: Object, marker: Object) -> tuple[int, FloatArray, FloatArray]:
    """The joint of the marker's parent bone, or else the nearest, with its place and its axes."""
    binding = bind(rig)
    pose = to_motion(binding, world_matrices(rig, binding)[None], 30, 0)
    places = pose.positions[0] + (0, 0, binding.floor)
    bones = [None if bone is None else binding.fit.body.names[bone] for bone in binding.fit.joints]
    joint = int(np.linalg.norm(places - place_of(marker), axis=1).argmin())
    joint = bones.index(marker.parent_bone) if marker.parent_bone in bones else joint
    return joint, places[joint], pose.world_rotations[0, joint]


def _degrees(axes: FloatArray) -> tuple[float, float, float]:
    x, y, z = np.degrees(Matrix(axes.tolist()).to_euler("XYZ")[:]).tolist()
    return x, y, z
