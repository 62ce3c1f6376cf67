"""Objects' triangles as Blender shows them, after modifiers and with what they instance."""

from collections.abc import Collection
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...bridge.meshes import check_triangles
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.errors import InputError
from ..blender.units import in_metres
from ..properties.physics import SOLID_TYPES


class Part(NamedTuple):
    """One mesh where it is shown. ``matrix`` gives metres in the world."""

    points: FloatArray
    triangles: IntArray
    matrix: FloatArray


def own_axes(item: Object) -> FloatArray:
    """The object's rotation in the world. A mirrored one keeps its front and its top."""
    x, y, z = in_metres(item.matrix_world)[:3, :3].T
    # A plane may be flattened by a scale of zero.
    across = np.cross(y, z) if z.any() else x
    return rot.from_axes(across, y) if across.any() and y.any() else np.eye(3)


def parts_of(items: Collection[Object], limited: bool = False) -> dict[Object, list[Part]]:
    """Args:
    limited: Raise `InputError` as soon as there are more triangles than a shot may have.
    """
    graph, parts = bpy.context.evaluated_depsgraph_get(), {item: list[Part]() for item in items}
    read: dict[int, tuple[FloatArray, IntArray]] = {}
    count = 0

    def add(item: Object, arrays: tuple[FloatArray, IntArray], matrix: object) -> None:
        nonlocal count
        if len(arrays[0]):
            parts[item].append(Part(*arrays, in_metres(matrix)))
        count += len(arrays[1])
        check_triangles(count * limited)

    # Blender shows a curve or a text as an instance of a mesh that goes by the object's own name.
    shown = set()
    plain = all(o.type == "MESH" and not (o.modifiers or o.is_instancer) for o in items)
    for each in () if plain else graph.object_instances:
        if each.is_instance and each.object.type == "MESH" and each.parent.original in parts:
            owner, mesh = each.parent.original, each.object.data
            if mesh.as_pointer() not in read:
                read[mesh.as_pointer()] = _arrays(cast(Mesh, mesh))
            add(owner, read[mesh.as_pointer()], each.matrix_world)
            shown.add(owner)
    for item in items:
        if item.type == "MESH" or (item.type in SOLID_TYPES and item not in shown):
            evaluated = item.evaluated_get(graph)
            try:
                if (mesh := evaluated.to_mesh()) is not None:
                    add(item, _arrays(mesh), item.matrix_world)
            finally:
                evaluated.to_mesh_clear()
    return parts


def joined(item: Object, parts: list[Part]) -> tuple[FloatArray, IntArray]:
    """The points, in metres from the object's origin along `own_axes`, and the triangles."""
    origin, axes = in_metres(item.matrix_world)[:3, 3], own_axes(item)
    points, triangles, first = [], [], 0
    for own, faces, matrix in parts:
        points.append(own @ (matrix[:3, :3].T @ axes) + (matrix[:3, 3] - origin) @ axes)
        # A mirror would turn a solid inside out.
        triangles.append(first + (faces[:, ::-1] if np.linalg.det(matrix) < 0 else faces))
        first += len(own)
    return np.vstack(points), np.vstack(triangles)


def own_mesh(item: Object) -> tuple[FloatArray, IntArray]:
    """As `joined`, for one object."""
    if abs(np.linalg.det(in_metres(item.matrix_world))) < 1e-18:
        raise InputError(f'The prop "{item.name}" has a scale of zero. Give it a size.')
    if not (parts := parts_of([item])[item]):
        raise InputError(f'The prop "{item.name}" has no vertices of its own to collide with.')
    return joined(item, parts)


def _arrays(mesh: Mesh) -> tuple[NDArray[Any], NDArray[Any]]:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    triangles = np.empty(3 * len(mesh.loop_triangles), np.int32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points)
        mesh.loop_triangles.foreach_get("vertices", triangles)
    return points.reshape(-1, 3), triangles.reshape(-1, 3)
