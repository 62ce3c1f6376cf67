"""The vertices that each of an armature's bones moves, where they are at rest."""

from collections.abc import Iterator
from typing import cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...rigs.arrays import FloatArray, IntArray

_LEAST_WEIGHT, _MOST_CACHED = 0.01, 64
# Blender gives weights only one at a time, so they are read once for each state of a mesh.
_weights: dict[int, tuple[object, FloatArray]] = {}


def read_skin(rig: Object) -> dict[str, FloatArray]:
    """Each bone's vertices in the armature's space. A bone that moves none is left out.

    They are those on which its weight is the greatest, or else those that it weighs on the most.
    """
    found: dict[str, list[FloatArray]] = {}
    for name, points, _ in read_pieces(rig):
        found.setdefault(name, []).append(points)
    return {name: np.vstack(parts) for name, parts in found.items()}


def read_pieces(rig: Object, seams: bool = False) -> Iterator[tuple[str, FloatArray, bool]]:
    """For each mesh and bone: the bone, its vertices, and whether they are weighted to it.

    Args:
        seams: Add the middle of each edge that leads to another bone's vertex, so that the pieces
            meet however coarse the mesh is.
    """
    for item in bpy.data.objects:
        if item.type == "MESH" and not item.hide_render and item.users_collection:
            yield from _parts(rig, item, seams)


def shaped_vertices(item: Object) -> FloatArray:
    """With the shape keys as they are set."""
    mesh = cast(Mesh, item.data)
    points = _points(mesh.vertices)
    for key in mesh.shape_keys.key_blocks[1:] if mesh.shape_keys else ():
        if key.value and not key.mute:
            points += key.value * (_points(key.data) - _points(key.relative_key.data))
    return points


def _parts(rig: Object, item: Object, seams: bool) -> Iterator[tuple[str, FloatArray, bool]]:
    bones, local = rig.data.bones, item.matrix_parent_inverse @ item.matrix_basis
    if any(each.type == "ARMATURE" and each.object == rig for each in item.modifiers):
        # A hidden object's world matrix is not kept up to date.
        is_child = item.parent == rig and item.parent_type != "BONE"
        place = local if is_child else rig.matrix_world.inverted_safe() @ item.matrix_world
        for name, points in _weighted(rig, item, seams):
            yield name, _placed(points, place), True
    elif item.parent == rig and item.parent_type == "BONE" and item.parent_bone in bones:
        bone = bones[item.parent_bone]
        place = bone.matrix_local @ Matrix.Translation((0, bone.length, 0)) @ local
        if len(item.data.vertices):
            yield bone.name, _placed(shaped_vertices(item), place), False


def _weighted(rig: Object, item: Object, seams: bool) -> Iterator[tuple[str, FloatArray]]:
    bones, names = rig.data.bones, [group.name for group in item.vertex_groups]
    deforming = [i for i, name in enumerate(names) if name in bones and bones[name].use_deform]
    rows, points = _read_weights(cast(Mesh, item.data)), shaped_vertices(item)
    rows = rows[np.isin(rows[:, 1], deforming) & (rows[:, 2] > _LEAST_WEIGHT)]
    vertices, groups, weights = rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2]
    greatest = np.zeros(len(points))
    np.maximum.at(greatest, vertices, weights)
    owners, leading = np.full(len(points), -1), weights == greatest[vertices]
    owners[vertices[leading]] = groups[leading]
    edges = _edges(cast(Mesh, item.data)) if seams else np.empty((0, 2), dtype=int)
    edges = edges[(owners[edges[:, 0]] != owners[edges[:, 1]]) & (owners[edges] >= 0).all(axis=1)]
    mirrors = [each for each in item.modifiers if each.type == "MIRROR" and any(each.use_axis)]
    for group in np.unique(groups).tolist():
        own, weight = vertices[groups == group], weights[groups == group]
        leads = weight == greatest[own]
        part = points[own[leads if leads.any() else weight > weight.max() / 2]]
        part = np.vstack([part, points[edges[(owners[edges] == group).any(axis=1)]].mean(axis=1)])
        yield names[group], part
        for mirror in mirrors[:1]:
            twin, flip = bpy.utils.flip_name(names[group]), np.ones(3)
            flip[list(mirror.use_axis).index(True)] = -1
            is_sided = mirror.use_mirror_vertex_groups and twin in names and twin in bones
            yield twin if is_sided else names[group], part * flip


def _read_weights(mesh: Mesh) -> FloatArray:
    """Rows of a vertex, a group and a weight."""

    def rows(step: int) -> list[tuple[int, int, float]]:
        some = mesh.vertices if step == 1 else (mesh.vertices[i] for i in range(0, count, step))
        return [(each.index, part.group, part.weight) for each in some for part in each.groups]

    count = len(mesh.vertices)
    state = count, rows(count // 500 + 1)
    if _weights.get(mesh.session_uid, (None,))[0] != state:
        if len(_weights) >= _MOST_CACHED:
            _weights.clear()
        _weights[mesh.session_uid] = state, np.array(rows(1), dtype=float).reshape(-1, 3)
    return _weights[mesh.session_uid][1]


def _edges(mesh: Mesh) -> IntArray:
    ends = np.empty(2 * len(mesh.edges), np.int32)
    mesh.edges.foreach_get("vertices", ends)
    return ends.reshape(-1, 2).astype(np.int64)


def _placed(points: FloatArray, matrix: Matrix) -> FloatArray:
    return points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def _points(items: bpy.types.bpy_prop_collection) -> FloatArray:  # type: ignore[type-arg]
    points = np.empty(3 * len(items), np.float32)
    items.foreach_get("co", points)
    return points.reshape(-1, 3).astype(float)
