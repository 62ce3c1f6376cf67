"""Read curves, moving targets and velocities. Reading may change the frame."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...bridge.paths import JointPath, Velocity, path_part
from ...rigs.arrays import FloatArray, interpolate, unit
from ...rigs.errors import InputError
from ..blender.scene import in_scene
from ..blender.units import in_metres, place_of
from .targets import anchor_of

_SMOOTHNESS, _CURVE_POINTS = 32, 256


def read_paths(scene: Scene, rig: Object, frames: range, floor: float) -> Iterator[JointPath]:
    """The part of each curve and moving target that is on these frames."""
    for entry in _listed(scene, rig, "curve", frames):
        scene.frame_set(entry.frame_start)
        points = _positions(curve_points(entry.empty), entry.use_height, floor)
        whole = JointPath(
            entry.joint, (entry.frame_start, entry.frame_end), points, entry.empty.name
        )
        yield path_part(
            whole, (max(entry.frame_start, frames[0]), min(entry.frame_end, frames[-1]))
        )
    for target in rig.bodydouble.targets:
        first, last = max(target.frame_start, frames[0]), min(target.frame, frames[-1])
        if not target.is_moving or not in_scene(target.empty, scene):
            continue
        if target.frame_start > target.frame:
            raise InputError(
                f'The target "{target.empty.name}" is followed from frame {target.frame_start} '
                f"until frame {target.frame}, which runs backwards."
            )
        if first <= last and not anchor_of(scene, target):
            places = np.empty((last - first + 1, 3))
            for index in range(len(places)):
                scene.frame_set(first + index)
                places[index] = place_of(target.empty)
            points = _positions(places, target.use_height, floor)
            yield JointPath(target.joint, (first, last), points, target.empty.name)


def read_velocities(scene: Scene, rig: Object, frames: range) -> Iterator[Velocity]:
    for entry in _listed(scene, rig, "velocity", frames):
        scene.frame_set(entry.frame_start)
        inside = max(entry.frame_start, frames[0]), min(entry.frame_end, frames[-1])
        yield Velocity(inside, entry.speed, arrow_heading(entry.empty))


def arrow_heading(arrow: Object) -> float:
    """The way that its Z axis points over the ground, in degrees."""
    x, y, _ = unit(np.array(arrow.matrix_world)[:3, 2])
    if math.hypot(x, y) < 0.01:
        raise InputError(
            f'The arrow "{arrow.name}" points straight up or down. Turn its Z axis the way to go.'
        )
    return math.degrees(math.atan2(x, -y))


def curve_points(item: Object) -> FloatArray:
    """Evenly spaced along the curve's own line, in the world, whatever its bevel."""
    if item.type != "CURVE" or len(item.data.splines) != 1:
        raise InputError(f'The path "{item.name}" must be a curve with exactly one spline.')
    with ExitStack() as undo:
        line: Any = item.data.copy()
        undo.callback(bpy.data.curves.remove, line)
        line.bevel_mode, line.bevel_depth, line.extrude, line.offset = "ROUND", 0, 0, 0
        line.dimensions, line.splines[0].resolution_u = "3D", _SMOOTHNESS
        holder = bpy.data.objects.new(item.name, line)
        undo.callback(bpy.data.objects.remove, holder)
        mesh = holder.to_mesh()
        own = np.array([vertex.co for vertex in mesh.vertices] if mesh else []).reshape(-1, 3)
    if item.data.splines[0].use_cyclic_u:
        own = np.vstack([own, own[:1]])
    matrix = in_metres(item.matrix_world)
    points = own @ matrix[:3, :3].T + matrix[:3, 3]
    along = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=-1)])
    if along[-1] < 1e-4:
        raise InputError(f'The curve "{item.name}" has no length. Give it two points or more.')
    even = np.linspace(0, along[-1], _CURVE_POINTS)
    return interpolate(even, along, points)


def _listed(scene: Scene, rig: Object, kind: str, frames: range) -> Iterator[Any]:
    for entry in rig.bodydouble.paths:
        first, last = entry.frame_start, entry.frame_end
        if entry.kind != kind or max(first, last) < frames[0] or min(first, last) > frames[-1]:
            continue
        if last < first:
            raise InputError(f"The {kind} on frames {first} to {last} runs backwards.")
        if not in_scene(entry.empty, scene):
            raise InputError(
                f"The object of the {kind} on frames {first} to {last} was deleted. "
                "Pick another for it, or remove it from Paths."
            )
        yield entry


def _positions(points: FloatArray, use_height: bool, floor: float) -> Any:
    return tuple((x, y, z - floor if use_height else None) for x, y, z in points.tolist())
