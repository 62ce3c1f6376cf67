"""A cloud of points as a simple solid: which one it is most like, and its stand-in."""

import numpy as np

from ...rigs.arrays import FloatArray, IntArray, unit

_MAX_CORNERS = 190
# A plane has no thickness to collide with, so it gets this much behind its face, in metres.
_PLANE_THICKNESS, _FLAT = 0.02, 0.001
# How far a mesh may be from a simple shape and still pass for it, as a share of its half size.
_TOLERANCE = 0.08
# A face that is this share of the least extent inside the hull makes a hollow. So many are tried.
_DENT, _MOST_FACES = 0.05, 5000


def _spread(count: int) -> FloatArray:
    """Directions that cover the sphere evenly, and the six along the axes."""
    z = np.linspace(-1, 1, count + 2)[1:-1]
    angles, radii = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - z**2)
    spiral = np.stack([radii * np.cos(angles), radii * np.sin(angles), z], axis=1)
    return unit(np.vstack([spiral, np.eye(3), -np.eye(3)]))


_DIRECTIONS = _spread(_MAX_CORNERS - 6)


def bounds(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The centre and the full size of the box round the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    low = np.where(high - low < _FLAT, high - _PLANE_THICKNESS, low)
    return (low + high) / 2, high - low


def corners(points: FloatArray) -> FloatArray:
    """Few enough points to simulate, with nearly the same convex hull."""
    if len(points) <= _MAX_CORNERS:
        return points
    scaled = points / bounds(points)[1]
    return points[np.unique([(scaled @ direction).argmax() for direction in _DIRECTIONS])]


def is_hollow(points: FloatArray, triangles: IntArray) -> bool:
    """Whether any face lies well within the hull, as a table's underside does."""
    some = points[triangles[:: len(triangles) // _MOST_FACES + 1]]
    normals = np.cross(some[:, 1] - some[:, 0], some[:, 2] - some[:, 0])
    ahead = corners(points) @ normals.T - np.sum(some[:, 0] * normals, axis=1)
    depths = np.minimum(ahead.max(axis=0), -ahead.min(axis=0))
    return bool((depths > _DENT * bounds(points)[1].min() * np.linalg.norm(normals, axis=1)).any())


def guess_shape(points: FloatArray) -> str:
    if np.ptp(points, axis=0).min() < _FLAT:
        return "box"
    centre, size = bounds(points)
    reach = ((corners(points) - centre) / (size / 2) @ _DIRECTIONS.T).max(axis=0)
    x, y, z = np.abs(_DIRECTIONS).T
    ideals = {"box": x + y + z}
    if np.isclose(size[0], size[1], rtol=_TOLERANCE):
        ideals["cylinder"] = np.hypot(x, y) + z
        if np.isclose(size[0], size[2], rtol=_TOLERANCE):
            ideals["sphere"] = np.ones_like(x)
    close = (name for name, ideal in ideals.items() if np.abs(reach - ideal).max() < _TOLERANCE)
    return next(close, "mesh")
