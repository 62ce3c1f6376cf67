"""What there is to stand on: a shot's fixed props, and the endless floor.

The floor is at z = 0, except over any part of a prop that could be stood on lower down: there it is
open, so that stairs may lead down from it. Nothing falls for ever, as the floor is found again at
the height of the lowest such part. Props with a mass are no part of the ground. An animated prop is
where its own position says, and `as_from` gives the props at another time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import ArrayLike

from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray, IntArray
from .meshes import triangles_of, vector_areas
from .props import Box

# In place of a prop's index.
FLOOR, NOTHING = -1, -2
# The upward part of the normal of the steepest slope that is walked on, which is 45 degrees.
STEEPEST = 0.7
# Surfaces that are this close, in metres, are one.
FLUSH = 1e-3
UP = np.array([0.0, 0.0, 1.0])
_UPRIGHT = 1e-4
_MOST_LAYERS = 64


@dataclass(frozen=True, eq=False)
class Hits:
    """Where rays end.

    Attributes:
        distance: In lengths of the ray's direction. It is infinite if nothing is met.
        normal: It faces the ray.
        prop: An index into `Ground.props`, or `FLOOR`, or `NOTHING`.
        solid: Whether it met a closed solid, and not a shell.
        inside: Whether it was leaving that solid.
    """

    distance: FloatArray
    normal: FloatArray
    prop: IntArray
    solid: BoolArray
    inside: BoolArray


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Places that face upward.

    Attributes:
        prop: An index into `Ground.props`, or `FLOOR`, or `NOTHING`.
        walkable: Whether it is level enough, and not to be avoided. Headroom is not considered.
        places: Where they are seen from above. They broadcast to shape (..., 2).
    """

    height: FloatArray
    normal: FloatArray
    prop: IntArray
    walkable: BoolArray
    places: FloatArray
    ground: "Ground"

    @cached_property
    def headroom(self) -> FloatArray:
        """The clear height above. It is 0 inside a solid, and infinite under the sky."""
        real, room = ~np.isnan(self.height), np.zeros(self.height.shape)
        places = np.broadcast_to(self.places, (*real.shape, 2))[real]
        room[real] = self.ground.headroom(np.column_stack([places, self.height[real]]))
        return room


class _Triangles:
    """Embree finds the triangle in single precision, and the distance is worked out in double."""

    def __init__(self, corners: FloatArray, owners: IntArray, closed: BoolArray) -> None:
        areas = vector_areas(corners)
        self.corners, self.owners, self._closed = corners, owners, closed
        self.normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)
        if len(corners):
            self._middle, self._scene = np.median(corners[:, 0], axis=0), EmbreeScene(robust=True)
            TriangleMesh(self._scene, (corners - self._middle).astype(np.float32))

    def cast(self, origins: FloatArray, directions: FloatArray, nearest: Hits) -> None:
        """Write into ``nearest`` wherever one of these is nearer."""
        if not len(self.corners) or not len(origins):
            return
        starts = (origins - self._middle).astype(np.float32)
        met = self._scene.run(starts, directions.astype(np.float32))
        rays = np.flatnonzero(met >= 0)
        if not len(rays):
            return
        met = met[rays]
        normals = self.normals[met]
        along = np.einsum("rx,rx->r", normals, directions[rays])
        gaps = np.einsum("rx,rx->r", normals, self.corners[met, 0] - origins[rays])
        distances = np.maximum(gaps / np.where(along == 0, 1e-12, along), 0)
        nearer = distances < nearest.distance[rays]
        rays, met, behind = rays[nearer], met[nearer], along[nearer] > 0
        nearest.distance[rays], nearest.prop[rays] = distances[nearer], self.owners[met]
        nearest.normal[rays] = np.where(behind[:, None], -normals[nearer], normals[nearer])
        nearest.solid[rays], nearest.inside[rays] = self._closed[met], behind & self._closed[met]


class _Solids:
    """Some props' triangles.

    Tops are kept apart from the rest, as a ray meets only one of two faces that coincide.
    """

    def __init__(self, props: tuple[tuple[int, Prop], ...]) -> None:
        each, solid = zip(*(triangles_of(prop) for _, prop in props), strict=True)
        owners = np.repeat([index for index, _ in props], [*map(len, each)])
        corners, closed = np.vstack(each), np.concatenate(solid)
        areas = vector_areas(corners)
        sizes = np.linalg.norm(areas, axis=1)
        top = np.where(closed, areas[:, 2], np.abs(areas[:, 2])) > _UPRIGHT * sizes
        self.tops, self.rest = (
            _Triangles(corners[chosen], owners[chosen], closed[chosen])
            for chosen in (top & (sizes > 1e-14), ~top & (sizes > 1e-14))
        )
        level = self.tops.corners[np.abs(self.tops.normals[:, 2]) >= STEEPEST, :, 2]
        self.lowest, self.highest = float(level.min(initial=0)), float(level.max(initial=0))
        self.sky = float(corners[..., 2].max(initial=0)) + 1


_solids = lru_cache(maxsize=6)(_Solids)


@dataclass(frozen=True, eq=False)
class Ground:
    """Get one from `ground_of`. Points have shape (..., 3), and results have shape (...)."""

    props: tuple[Prop, ...]

    @cached_property
    def is_flat(self) -> bool:
        """Whether all that can be walked on is at z = 0. There may still be walls and obstacles."""
        return all(max(-part.lowest, part.highest) < FLUSH for part in self._group(avoid=False))

    @cached_property
    def lowest(self) -> float:
        """The height of the lowest thing to stand on, which is 0 unless the floor is open."""
        if all(Box.placed(prop).bottom > -FLUSH for prop in self.props):
            return 0.0
        lowest = min((part.lowest for part in self._group(avoid=False)), default=0.0)
        return lowest if lowest < -FLUSH else 0.0

    def under(self, points: ArrayLike, rise: ArrayLike = 0.3) -> Surfaces:
        """The highest walkable surface that is at most ``rise`` above each point.

        There is always one: below everything, it is the floor at `lowest`.
        """
        points = np.asarray(points, float)
        limits = points[..., 2] + np.asarray(rise) + 1e-9
        places, shape = points[..., :2].reshape(-1, 2), limits.shape
        limits, count = limits.ravel(), limits.size
        height = np.where(limits >= 0, 0.0, self.lowest)
        normal, prop, left = np.tile(UP, (count, 1)), np.full(count, FLOOR), np.arange(count)
        starts = np.column_stack([places, np.minimum(limits + FLUSH, self._sky)])
        for _ in range(_MOST_LAYERS):
            hits = self._cast(starts, -UP, "tops")
            starts[:, 2] -= hits.distance
            fits = self._is_walkable(hits.normal, hits.prop) & (starts[:, 2] <= limits[left])
            found = left[fits]
            height[found], normal[found] = starts[fits, 2], hits.normal[fits]
            prop[found], goes_on = hits.prop[fits], ~fits & (hits.prop >= 0)
            if not goes_on.any():
                break
            starts, left = starts[goes_on] - FLUSH * UP, left[goes_on]
        each = height.reshape(shape), normal.reshape(*shape, 3), prop.reshape(shape)
        return Surfaces(*each, np.ones(shape, bool), points[..., :2], self)

    def columns(self, points: ArrayLike) -> Surfaces:
        """Every surface over and under points of shape (..., 2 or 3), from the highest down.

        Results have shape (..., layers). A column with fewer layers ends in heights of NaN.
        """
        points = np.asarray(points, float)
        places = points[..., :2].reshape(-1, 2)
        layers = self._layers(places)
        height, normal, prop = (np.stack(each, axis=1) for each in zip(*layers, strict=True))
        walkable = self._is_walkable(normal, prop)
        covered = (walkable & (height < FLUSH))[:, :-1].any(axis=1)
        height[covered, -1], prop[covered, -1], walkable[covered, -1] = np.nan, NOTHING, False
        order = np.arange(len(places))[:, None], np.argsort(-height, axis=1, kind="stable")
        height, normal, prop, walkable = (
            each[order].reshape(*points.shape[:-1], *each.shape[1:])
            for each in (height, normal, prop, walkable)
        )
        return Surfaces(height, normal, prop, walkable, points[..., None, :2], self)

    def headroom(self, points: FloatArray) -> FloatArray:
        """The clear height over points of shape (n, 3) that are on a surface."""
        top, underside = (self._cast(points + FLUSH * UP, UP, kind) for kind in ("tops", "rest"))
        # The top of a solid, with no underside on the way up to it, is seen from within.
        buried = top.solid & (underside.distance > top.distance - FLUSH / 2)
        return np.where(buried, 0.0, np.minimum(underside.distance, top.distance) + FLUSH)

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        """The first fixed prop that each ray meets, from either side. The floor stops no ray."""
        starts, ways = np.broadcast_arrays(
            np.asarray(origins, float), np.asarray(directions, float)
        )
        hits = self._cast(starts.reshape(-1, 3), ways.reshape(-1, 3), "tops", "rest")
        shape = starts.shape[:-1]
        return Hits(*(each.reshape((*shape, *each.shape[1:])) for each in vars(hits).values()))

    def _is_walkable(self, normal: FloatArray, prop: IntArray) -> BoolArray:
        return np.asarray((normal[..., 2] >= STEEPEST) & ~self._avoided[prop])

    @cached_property
    def _sky(self) -> float:
        return max((part.sky for part in self._parts), default=0.0)

    @cached_property
    def _avoided(self) -> BoolArray:
        """The last two stand for `NOTHING` and `FLOOR`."""
        return np.array([*(prop.avoid for prop in self.props), True, False])

    def _group(self, avoid: bool) -> list[_Solids]:
        """What is animated is a part of its own, so that the rest stays prepared."""
        fixed = [(at, p) for at, p in enumerate(self.props) if not p.mass and p.avoid == avoid]
        kinds = ([each for each in fixed if bool(each[1].animation) == moves] for moves in (0, 1))
        return [_solids(tuple(kind)) for kind in kinds if kind]

    @cached_property
    def _parts(self) -> list[_Solids]:
        """Obstacles are a part of their own, so that dragging one leaves the set prepared."""
        return self._group(avoid=False) + self._group(avoid=True)

    def _cast(self, origins: FloatArray, directions: ArrayLike, *kinds: str) -> Hits:
        count, ways = len(origins), np.broadcast_to(np.asarray(directions), origins.shape)
        nothing = np.full(count, NOTHING), np.zeros(count, bool), np.zeros(count, bool)
        hits = Hits(np.full(count, np.inf), np.zeros((count, 3)), *nothing)
        for part in self._parts:
            for kind in kinds:
                getattr(part, kind).cast(origins, ways, hits)
        return hits

    def _layers(self, places: FloatArray) -> list[tuple[Any, ...]]:
        """Each layer's heights, normals and props. The floor is last."""
        count, layers = len(places), []
        starts, left = np.column_stack([places, np.full(count, self._sky)]), np.arange(count)
        for _ in range(_MOST_LAYERS):
            hits = self._cast(starts[left], -UP, "tops")
            met = hits.prop >= 0
            if not len(left := left[met]):
                break
            height, normal = np.full(count, np.nan), np.zeros((count, 3))
            prop = np.full(count, NOTHING)
            height[left] = starts[left, 2] - hits.distance[met]
            normal[left], prop[left] = hits.normal[met], hits.prop[met]
            starts[left, 2] = height[left] - FLUSH
            layers.append((height, normal, prop))
        return [*layers, (np.zeros(count), np.tile(UP, (count, 1)), np.full(count, FLOOR))]


_ground = lru_cache(maxsize=4)(Ground)


def ground_of(props: Sequence[Prop]) -> Ground:
    """The ground of a shot's props. It is cached, and prepared when it is first asked."""
    return _ground(tuple(props))
