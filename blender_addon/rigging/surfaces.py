"""Closed, smooth surfaces from a few numbers each: the mannequin is made of these."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...rigs.arrays import FloatArray, IntArray

_SIDES = 24


@dataclass(frozen=True, eq=False)
class Surface:
    """A closed mesh. Faces are rows of vertex indices, anticlockwise seen from outside."""

    vertices: FloatArray
    quads: IntArray
    triangles: IntArray

    def transformed(self, matrix: FloatArray, offset: ArrayLike = (0, 0, 0)) -> "Surface":
        moved = replace(self, vertices=self.vertices @ matrix.T + np.asarray(offset, dtype=float))
        if np.linalg.det(matrix) > 0:
            return moved
        return replace(moved, quads=self.quads[:, ::-1], triangles=self.triangles[:, ::-1])


def loft(axis: str, sections: ArrayLike, squareness: float = 2.0, sides: int = _SIDES) -> Surface:
    """A body along ``axis`` that follows a few cross-sections and is rounded off at both ends.

    Args:
        sections: Rows of ``(along, u_min, u_max, v_min, v_max)`` in rising order, where u and v
            are the other two axes in alphabetical order.
        squareness: The sections' superellipse exponent: 2 is an ellipse, more is boxier.
    """
    rows = np.asarray(sections, dtype=float)
    profile = np.vstack([_closed(rows[0]), rows, _closed(rows[-1])])
    for _ in range(2):
        profile = _cut_corners(profile)
    return _skin(axis, profile, squareness, sides)


def ball(centre: ArrayLike, radii: ArrayLike, sides: int = _SIDES) -> Surface:
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    width = np.sin(angles)
    sphere = _skin(
        "Z", np.stack([-np.cos(angles), -width, width, -width, width], axis=1), 2.0, sides
    )
    return sphere.transformed(np.eye(3) * np.asarray(radii, dtype=float), centre)


def _closed(row: FloatArray) -> FloatArray:
    u, v = row[1:3].mean(), row[3:5].mean()
    return np.array([row[0], u, u, v, v])


def _cut_corners(line: FloatArray) -> FloatArray:
    """One round of Chaikin's subdivision, keeping the two ends."""
    start, step = line[:-1], np.diff(line, axis=0)
    cuts = np.stack([start + 0.25 * step, start + 0.75 * step], axis=1).reshape(-1, line.shape[1])
    return np.vstack([line[0], cuts[1:-1], line[-1]])


def _skin(axis: str, profile: FloatArray, squareness: float, sides: int) -> Surface:
    """Rings around ``profile``, whose first and last rows are single points."""
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    outline = circle / np.linalg.norm(circle, ord=squareness, axis=1, keepdims=True)
    low, high = profile[:, None, [1, 3]], profile[:, None, [2, 4]]
    across = low + (high - low) * (outline + 1) / 2
    rings = np.dstack([across, np.repeat(profile[:, :1], sides, axis=1)])
    vertices = np.vstack([rings[1:-1].reshape(-1, 3), rings[0, 0], rings[-1, 0]])

    here = np.arange(len(vertices) - 2).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1).reshape(-1, 4)
    bottom, top = np.full(sides, len(vertices) - 2), np.full(sides, len(vertices) - 1)
    fans = np.hstack([[bottom, beside[0], here[0]], [top, here[-1], beside[-1]]]).T
    columns = ["XYZ".index(name) for name in "XYZ".replace(axis, "") + axis]
    return Surface(vertices, quads, fans).transformed(np.eye(3)[:, columns])
