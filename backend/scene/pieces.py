"""A mesh as convex pieces, which is all that a simulator collides with.

A part that is convex already is one piece. Any other is covered with slabs that lie behind its
surface, so it needs no inside, and flat faces stay exact. The pieces are the leaves of a tree that
grows only where it is asked, so most of a large set is never cut at all.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.spatial import ConvexHull, QhullError

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray, IntArray
from .ground import FLUSH, STEEPEST, UP
from .meshes import BOX_CORNERS, Mesh, groups, mesh_of, vector_areas
from .props import prop_axes

# All lengths are in metres, and are multiplied by a cut's grain.
# What fits in a cube of this size is one piece, hollows and all.
_SMALL = 0.08
# A curved patch is one piece if it is as flat as the first, or as the second and short.
_FLAT, _NEARLY_FLAT, _SHORT = 0.008, 0.02, 0.3
# How deep a slab is in a solid at the most, behind a shell, and at the least.
_DEEP, _SHELL, _THIN = 0.1, 0.03, 0.002
# A top's edges are bevelled by this width and drop, so that nothing catches on the next piece.
_BEVEL, _DROP = 0.008, 0.0015
# A wall stops this far under its top, where it would double each contact with the top's own piece.
_SHORTFALL = 0.01
# The longest that a piece of a flat face is, and of a curved one.
_LONGEST, _LONGEST_CURVED = 20.0, 2.0
_MOST_CORNERS, _MOST_LOOSE = 600, 64
_ON_A_PLANE = 1e-7
_DIRECTIONS = np.indices((5, 5, 3)).reshape(3, -1).T - (2.0, 2.0, 1.0)


class Node(Protocol):
    @property
    def bounds(self) -> FloatArray: ...

    @property
    def parts(self) -> "list[Node | Piece]": ...


@dataclass(frozen=True, eq=False)
class Piece:
    """The hull of some points in a prop's frame."""

    points: FloatArray

    @cached_property
    def bounds(self) -> FloatArray:
        return _bounds(self.points)

    @cached_property
    def middle(self) -> FloatArray:
        return self.bounds.mean(axis=0)

    @cached_property
    def text(self) -> str:
        """The points from their middle, as MJCF lists them."""
        return " ".join([f"{x:.7g}" for x in (self.points - self.middle).flat])


def near(node: Node | Piece, centres: FloatArray, radii: FloatArray) -> dict[str, Piece]:
    """The pieces that may reach into any of these balls, each under a name that never changes."""
    found, level, rows = dict[str, Piece](), [("", node)], np.ascontiguousarray(centres.T)
    while level:
        low, high = np.array([node.bounds for _, node in level]).swapaxes(0, 1)[..., None]
        gaps = np.minimum(np.maximum(rows, low), high) - rows
        reached = [*compress(level, (np.einsum("nxb,nxb->nb", gaps, gaps) <= radii**2).any(axis=1))]
        found |= {path: node for path, node in reached if isinstance(node, Piece)}
        level = [
            (f"{path}{at}", part)
            for path, node in reached
            if not isinstance(node, Piece)
            for at, part in enumerate(node.parts)
        ]
    return found


def tree_of(prop: Prop, grain: float = 1.0) -> Node:
    """It is kept for as long as the prop's mesh is, wherever the prop is moved or headed."""
    mesh, up = mesh_of(prop), np.round(prop_axes(prop)[2], 9) + 0.0
    if (key := (*up.tolist(), grain)) not in mesh.made:
        mesh.made[key] = _Cluster(_Cut(mesh, up, grain), np.arange(len(mesh.faces)), True)
    return mesh.made[key]


def all_pieces(prop: Prop) -> list[Piece]:
    """Those of a prop with a mass, which are as fine as they can be without being too many."""
    grain, everywhere = min(max(prop.size) / 2, 1.0), (np.zeros((1, 3)), np.full(1, np.inf))
    while not _has_at_most(tree := tree_of(prop, grain), _MOST_LOOSE):
        grain *= 1.5
    return [piece for _, piece in sorted(near(tree, *everywhere).items())]


def _has_at_most(tree: Node, most: int) -> bool:
    nodes: list[Node | Piece] = [tree]
    while len(nodes) <= most and not all(isinstance(node, Piece) for node in nodes):
        nodes = [part for n in nodes for part in ([n] if isinstance(n, Piece) else n.parts)]
    return len(nodes) <= most


@dataclass(frozen=True, eq=False)
class _Cut:
    mesh: Mesh
    up: FloatArray
    grain: float

    @cached_property
    def corners(self) -> FloatArray:
        return self.mesh.vertices[self.mesh.faces]

    @cached_property
    def centres(self) -> FloatArray:
        return self.corners.mean(axis=1)

    @cached_property
    def neighbours(self) -> tuple[IntArray, IntArray]:
        edges = self.mesh.edges.ravel()
        order = np.argsort(edges, kind="stable")
        shared = np.flatnonzero(np.diff(edges[order]) == 0)
        return order[shared] // 3, order[shared + 1] // 3

    @cached_property
    def patches(self) -> IntArray:
        """A label for each flat face of some size, and a negative one for each stretch between."""
        (ones, others), count = self.neighbours, len(self.corners)
        sizes = np.linalg.norm(self.mesh.areas, axis=1)
        normals = self.mesh.areas / np.maximum(sizes, 1e-30)[:, None]
        level = np.abs(np.einsum("ex,ex->e", normals[ones], normals[others])) > 1 - 1e-7
        flats = groups(count, ones[level], others[level])
        large = (np.bincount(flats, sizes) > 2 * (_SMALL * self.grain) ** 2)[flats]
        between = ~large[ones] & ~large[others]
        return np.where(large, flats, -1 - groups(count, ones[between], others[between]))

    @cached_property
    def _rays(self) -> EmbreeScene:
        scene = EmbreeScene(robust=True)
        TriangleMesh(scene, (self.corners - self.corners[0, 0]).astype(np.float32))
        return scene

    def depths(self, points: FloatArray, direction: FloatArray) -> FloatArray:
        """How far it is from points in a solid to its other side."""
        starts = (points - self.corners[0, 0]).astype(np.float32)
        ways = np.tile(direction.astype(np.float32), (len(points), 1))
        found = self._rays.run(starts, ways, query="DISTANCE")
        return np.where(found < 1e6, found, 0.0)


@dataclass(frozen=True, eq=False)
class _Cluster:
    """Whole islands of a mesh, or else whole patches of one island."""

    cut: _Cut
    members: IntArray
    by_island: bool

    @cached_property
    def bounds(self) -> FloatArray:
        corners = self.cut.corners[self.members]
        return _bounds(corners, _SHELL * self.cut.grain) if len(corners) else np.zeros((2, 3))

    @cached_property
    def parts(self) -> list[Node | Piece]:
        cut, members = self.cut, self.members
        if not len(members):
            return []
        if np.ptp(self.bounds, axis=0).max() < (_SMALL + 2 * _SHELL) * cut.grain:
            return [_lump(cut.corners[members].reshape(-1, 3), cut.grain)]
        labels = (cut.mesh.islands if self.by_island else cut.patches)[members]
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        if len(firsts) > 1:
            places = cut.centres[members[firsts]]
            ranks = places[:, np.ptp(places, axis=0).argmax()].argsort(kind="stable").argsort()
            lower = (ranks < len(ranks) // 2)[labels]
            return [replace(self, members=members[half]) for half in (lower, ~lower)]
        if self.by_island:
            return [self._convex() or replace(self, by_island=False)]
        corners, solid = cut.corners[members], bool(cut.mesh.closed[members[0]])
        flat = cut.patches[members[0]] >= 0
        borders = borders_of(corners, cut.mesh.edges[members]) if flat else None
        return [Patch(corners, borders, cut if solid else None, cut.up, cut.grain)]

    def _convex(self) -> Piece | None:
        cut, mesh = self.cut, self.cut.mesh
        if len(self.members) > 2 * _MOST_CORNERS or not mesh.closed[self.members[0]]:
            return None
        points, areas = mesh.vertices[np.unique(mesh.faces[self.members])], mesh.areas[self.members]
        sizes, firsts = np.linalg.norm(areas, axis=1), cut.corners[self.members, 0]
        ahead = (points @ areas.T).max(axis=0) - np.einsum("tx,tx->t", firsts, areas)
        if (ahead > FLUSH * cut.grain * sizes + 1e-12).any():
            return None
        heights = points @ cut.up
        if np.ptp(heights) < 2 * _DROP * cut.grain:
            return _lump(points, cut.grain)
        is_top, axes = heights > heights.max() - 1e-5, _axes_about(cut.up)
        if (outline := _outline(points[is_top] @ axes)) is None:
            return Piece(points)
        top = _bevelled(points[is_top][outline.vertices] @ axes, cut.grain) @ axes.T
        return Piece(np.vstack([top, points[~is_top]]))


@dataclass(frozen=True, eq=False)
class Patch:
    """Part of one surface, as triangles of shape (n, 3, 3).

    Attributes:
        borders: If it is flat, the lines along which it ends, shape (lines, 2, 3).
        solid: What it is the surface of, unless it is a shell.
    """

    corners: FloatArray
    borders: FloatArray | None
    solid: _Cut | None = None
    up: FloatArray = field(default_factory=UP.copy)
    grain: float = 1.0

    @cached_property
    def bounds(self) -> FloatArray:
        return _bounds(self.corners, _SHELL * self.grain)

    @cached_property
    def parts(self) -> list[Node | Piece]:
        points, grain = self.corners.reshape(-1, 3), self.grain
        middle, extents = self.bounds.mean(axis=0), np.ptp(self.bounds, axis=0) - 2 * _SHELL * grain
        halving = np.eye(3)[extents.argmax()], middle
        if extents.max() > (_LONGEST_CURVED if self.borders is None else _LONGEST):
            return self._halves(*halving)
        middle = points.mean(axis=0)
        areas = vector_areas(self.corners)
        normal = np.linalg.eigh((points - middle).T @ (points - middle))[1][:, 0]
        normal *= 1 if areas.sum(axis=0) @ normal > 0 else -1
        if not self.solid and normal @ self.up < -STEEPEST / 2:
            normal, areas = -normal, -areas
        own, facing = (points - middle) @ (axes := _axes_about(normal)), areas @ normal
        thickness, is_small = np.ptp(own[:, 2]), extents.max() < _SMALL * grain
        if thickness > (_NEARLY_FLAT if extents.max() < _SHORT * grain else _FLAT) * grain:
            return [_lump(points, grain)] if is_small else self._halves(*halving)
        if (outline := _outline(own)) is None:
            return []
        if self.borders is not None and thickness < FLUSH * grain:
            lines = (self.borders - middle) @ axes
            crossing = _lengths_within(lines[..., :2], outline.equations)
            if crossing.any() and not is_small:
                start, end = self.borders[crossing.argmax()]
                kept = replace(self, borders=self.borders[crossing > 0])
                return kept._halves(np.cross(normal, end - start), start)
            top = own[outline.vertices]
        else:
            bare = outline.volume - (facing.clip(0) if self.solid else np.abs(facing)).sum()
            if bare > (_SMALL * grain) ** 2 / 2:
                return [_lump(points, grain)] if is_small else self._halves(*halving)
            top = _extremes(own)
        return self._slab(top, middle, axes)

    def _halves(self, normal: FloatArray, point: FloatArray) -> list[Node | Piece]:
        halves = (clipped(self.corners, side * normal, point) for side in (1, -1))
        return [replace(self, corners=half) for half in halves if len(half)]

    def _slab(self, top: FloatArray, middle: FloatArray, axes: FloatArray) -> list[Node | Piece]:
        """The piece behind points that are given along these axes, of which the last faces out."""
        grain, rise = self.grain, axes[:, 2] @ self.up
        depths, centre = np.full(len(top), _SHELL * grain), top.mean(axis=0)
        if self.solid:
            starts = np.vstack([centre + 0.98 * (top - centre), centre])
            if self.borders is None:
                some = self.corners[:: len(self.corners) // 8 + 1]
                starts = (some.mean(axis=1) - middle) @ axes
            starts[:, 2] -= FLUSH * grain / 10
            found = self.solid.depths(middle + starts @ axes.T, -axes[:, 2])
            depths[:] = found.min() if self.borders is None else np.minimum(found[:-1], found[-1])
            # Only a top may reach the other side, so that nothing else comes up flush with a top.
            depths = np.minimum(depths * (1 if rise > STEEPEST else 0.5), _DEEP * grain)
        back = top - np.maximum(depths, (_THIN + _DROP) * grain)[:, None] * UP
        if rise > STEEPEST and self.borders is not None and np.ptp(top[:, 2]) < FLUSH * grain:
            top = _bevelled(top, grain)
        points = middle + np.vstack([top, back]) @ axes.T
        if abs(rise) < 0.1 and self.borders is not None:
            heights = points @ self.up
            highest = heights.max() - min(_SHORTFALL * grain, np.ptp(heights) / 2)
            points -= np.maximum(heights - highest, 0)[:, None] * self.up
        return [_lump(points, grain, thinned=False)]


def clipped(corners: FloatArray, normal: FloatArray, point: FloatArray) -> FloatArray:
    """What lies behind a plane, of triangles of shape (n, 3, 3)."""
    normal = normal / np.linalg.norm(normal)
    ahead = (corners.reshape(-1, 3) @ normal - point @ normal).reshape(-1, 3)
    # Reducing along so short an axis would take most of the time on a large mesh.
    a, b, c = ahead.T
    some = np.maximum(np.maximum(a, b), c) >= _ON_A_PLANE
    crossed = np.flatnonzero(some & (np.minimum(np.minimum(a, b), c) <= -_ON_A_PLANE))
    whole, corners, ahead = corners.compress(~some, axis=0), corners[crossed], ahead[crossed]
    ahead[np.abs(ahead) < _ON_A_PLANE] = 0
    # Each is turned so that its first corner is alone on its side.
    tip = (ahead < 0).sum(axis=1) == 1
    first = np.where(tip, ahead.argmin(axis=1), ahead.argmax(axis=1))
    order = np.arange(len(first))[:, None], (first[:, None] + np.arange(3)) % 3
    corners, ahead = corners[order], ahead[order]
    shares = (ahead[:, :1] / (ahead[:, :1] - ahead[:, 1:]))[..., None]
    five = np.hstack([corners, corners[:, :1] + shares * (corners[:, 1:] - corners[:, :1])])
    rest = five[~tip][:, [(3, 1, 2), (3, 2, 4)]].reshape(-1, 3, 3)
    return np.vstack([whole, five[tip][:, (0, 3, 4)], rest])


def borders_of(corners: FloatArray, edges: IntArray) -> FloatArray:
    """The sides that only one of these triangles has, given the numbers of `Mesh.edges`."""
    sides = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    # A sheet may have each of its faces twice, once for each side.
    single = np.unique(np.sort(edges), axis=0, return_index=True)[1]
    return sides[(np.bincount(edges[single].ravel())[edges] == 1).ravel()]


def _lengths_within(lines: FloatArray, sides: FloatArray) -> FloatArray:
    """How much of each line in a plane is well within a convex outline."""
    first, last = (lines @ sides[:, :2].T + sides[:, 2] + FLUSH / 2).transpose(1, 0, 2)
    change = np.where(np.abs(last - first) < 1e-12, 1e-12, last - first)
    enters = np.where(change < 0, -first / change, 0).max(axis=1, initial=0)
    leaves = np.where(change > 0, -first / change, 1).min(axis=1, initial=1)
    return np.maximum(leaves - enters, 0) * np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)


def _outline(points: FloatArray) -> ConvexHull | None:
    try:
        return ConvexHull(points[:, :2])
    except QhullError:
        return None


def _bevelled(outline: FloatArray, grain: float) -> FloatArray:
    """A level, anticlockwise outline drawn inward, and then the outline itself lowered."""
    along = np.roll(outline, -1, axis=0) - outline
    inward = along[:, (1, 0, 2)] * (-1, 1, 0) / np.linalg.norm(along, axis=1, keepdims=True)
    before, room = np.roll(inward, 1, axis=0), np.sum((outline.mean(axis=0) - outline) * inward, 1)
    mitres = (inward + before) / np.maximum(1 + np.sum(inward * before, axis=1), 1e-6)[:, None]
    width = np.clip(room.min() / 2, 0, _BEVEL * grain)
    return np.vstack([outline + width * mitres, outline - _DROP * grain * UP])


def _extremes(points: FloatArray) -> FloatArray:
    """A few of these points, whose hull is nearly that of them all."""
    scaled = points / np.maximum(np.ptp(points, axis=0), 1e-9)
    return points[np.unique((scaled @ _DIRECTIONS.T).argmax(axis=0))]


def _lump(points: FloatArray, grain: float, thinned: bool = True) -> Piece:
    """The hull of some points, with a little volume if it would have none."""
    points = _extremes(points) if thinned else points
    own = points - points.mean(axis=0)
    axes = np.linalg.eigh(own.T @ own)[1]
    if (thin := np.ptp(own @ axes, axis=0) < _THIN * grain / 4).any():
        swelling = np.unique(BOX_CORNERS * thin, axis=0) @ axes.T * _THIN * grain / 2
        points = (points[:, None] + swelling).reshape(-1, 3)
    return Piece(points)


def _axes_about(normal: FloatArray) -> FloatArray:
    (x, y, z), sign = normal, np.copysign(1.0, normal[2])
    a = -1 / (sign + z)
    first, second = (
        (1 + sign * x * x * a, sign * x * y * a, -sign * x),
        (x * y * a, sign + y * y * a, -y),
    )
    return np.array([first, second, normal]).T


def _bounds(points: FloatArray, margin: float = 0.0) -> FloatArray:
    rows = np.ascontiguousarray(points.reshape(-1, 3).T)
    return np.array([rows.min(axis=1) - margin, rows.max(axis=1) + margin])
