"""Any prop as triangles, and which of them enclose a solid."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

from ...bridge.meshes import Rows
from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray, IntArray
from .props import Box, prop_axes

# Vertices this close, in metres, are one. Exporters split them along seams.
_WELD = 1e-5
BOX_CORNERS = 2.0 * np.indices((2, 2, 2)).reshape(3, -1).T - 1


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in a prop's own frame.

    Attributes:
        made: What has been made from it, to be kept for as long as it is.
    """

    vertices: FloatArray
    faces: IntArray
    made: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def areas(self) -> FloatArray:
        """Each triangle's normal, times its area."""
        return vector_areas(self.vertices[self.faces])

    @cached_property
    def extents(self) -> FloatArray:
        """Each triangle's least and greatest coordinates, shape (2, 3, triangles)."""
        a, b, c = (np.ascontiguousarray(self.vertices[each].T) for each in self.faces.T)
        return np.array([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])

    @cached_property
    def edges(self) -> IntArray:
        """For each side of each triangle, a number that those who share it have too."""
        ends = np.roll(self.faces, -1, axis=1)
        keys = np.minimum(self.faces, ends) * len(self.vertices) + np.maximum(self.faces, ends)
        return np.unique(keys.ravel(), return_inverse=True)[1].reshape(-1, 3)

    @cached_property
    def islands(self) -> IntArray:
        """Which connected part each triangle is in."""
        links = self.faces[:, :2].ravel(), self.faces[:, 1:].ravel()
        return groups(len(self.vertices), *links)[self.faces[:, 0]]

    @cached_property
    def closed(self) -> BoolArray:
        """Which triangles face out of a solid. The others are shells, with air on both sides."""
        onward = np.sign(np.roll(self.faces, -1, axis=1) - self.faces)
        unmatched = np.bincount(self.edges.ravel(), onward.ravel())[self.edges].any(axis=1)
        volumes = np.einsum("tx,tx->t", self.vertices[self.faces[:, 0]], self.areas) / 3
        solid = np.bincount(self.islands, volumes) > _WELD**2
        return (solid & (np.bincount(self.islands, unmatched) == 0))[self.islands]


_MESHES: WeakKeyDictionary[Rows, dict[Rows, Mesh]] = WeakKeyDictionary()


def mesh_of(prop: Prop) -> Mesh:
    """A prop with faces is prepared once, for as long as a shot or a ground holds its vertices."""
    if not prop.faces:
        return _hull(prop.shape, prop.size, prop.vertices)
    known = _MESHES.setdefault(prop.vertices, {})
    if prop.faces not in known:
        known[prop.faces] = welded(np.asarray(prop.vertices), np.asarray(prop.faces))
    return known[prop.faces]


def triangles_of(prop: Prop) -> tuple[FloatArray, BoolArray]:
    """Their corners in the world, shape (n, 3, 3), and which of them face out of a solid."""
    mesh = mesh_of(prop)
    return (mesh.vertices @ prop_axes(prop).T + prop.position)[mesh.faces], mesh.closed


def triangles_over(prop: Prop, low: FloatArray, high: FloatArray) -> FloatArray:
    """The corners of those that may be over a rectangle of the ground, and of few others."""
    mesh, axes, box = mesh_of(prop), prop_axes(prop), Box.placed(prop)
    column = np.where(BOX_CORNERS > 0, (*high, box.top + _WELD), (*low, box.bottom - _WELD))
    own = ((column - prop.position) @ axes)[..., None]
    x, y, z = (mesh.extents[0] <= own.max(axis=0)) & (mesh.extents[1] >= own.min(axis=0))
    return np.asarray(mesh.vertices[mesh.faces[np.flatnonzero(x & y & z)]] @ axes.T + prop.position)


def hull_points(prop: Prop) -> FloatArray:
    """Points in the prop's frame whose hull is the prop's, or nearly so if it is round."""
    return np.asarray(prop.vertices) if prop.vertices else mesh_of(prop).vertices


@lru_cache(maxsize=1024)
def _hull(shape: str, size: tuple[float, ...], vertices: Rows) -> Mesh:
    """A round shape is nearly, and any other exactly, the hull of some points."""
    half = np.array(size) / 2
    if shape in ("mesh", "box"):
        return hull_of(np.asarray(vertices) if vertices else BOX_CORNERS * half)
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    if shape == "cylinder":
        rings = [(1.0, -1.0), (1.0, 1.0)]
    else:
        rings = [(np.sin(tilt), np.cos(tilt)) for tilt in np.linspace(0, np.pi, 17)]
    return hull_of(half * [(r * np.cos(a), r * np.sin(a), z) for a in turns for r, z in rings])


def hull_of(points: FloatArray) -> Mesh:
    hull = ConvexHull(points)
    outward = np.sum(vector_areas(points[hull.simplices]) * hull.equations[:, :3], axis=1) > 0
    return welded(points, np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1]))


def vector_areas(triangles: FloatArray) -> FloatArray:
    (a, b, c), (x, y, z) = (triangles[:, 1:] - triangles[:, :1]).transpose(1, 2, 0)
    return np.column_stack([b * z - c * y, c * x - a * z, a * y - b * x]) / 2


def groups(count: int, ones: IntArray, others: IntArray) -> IntArray:
    """A label for each of so many things, the same for those that these pairs link."""
    links = coo_array((np.ones(len(ones), bool), (ones, others)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def welded(vertices: FloatArray, faces: IntArray) -> Mesh:
    cells = np.round(vertices / _WELD).astype(np.int64)
    order = np.lexsort(cells.T)
    first = np.append(True, np.diff(cells[order], axis=0).any(axis=1))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(first) - 1
    faces = numbers[faces]
    return Mesh(vertices[order[first]], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])
