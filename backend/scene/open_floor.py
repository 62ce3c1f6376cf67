"""The floor at z = 0 as convex pieces, for a set that opens it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...rigs.arrays import FloatArray
from .ground import STEEPEST, UP, Ground
from .meshes import triangles_of, vector_areas, welded
from .pieces import Node, Patch, Piece, borders_of, clipped

# The floor is left out under anything that is less than this above it, in metres.
_COVERED = 0.1
# How far it reaches from the origin. Beyond that, a body lands on the lowest floor.
_REACH = 2.0**17


@lru_cache(maxsize=4)
def open_floor(ground: Ground) -> Node:
    tops = []
    for prop in (prop for prop in ground.props if not (prop.mass or prop.avoid)):
        corners, closed = triangles_of(prop)
        areas = vector_areas(corners)
        rises = np.where(closed, areas[:, 2], np.abs(areas[:, 2]))
        level = corners[rises > STEEPEST * np.linalg.norm(areas, axis=1)]
        tops.append(clipped(level, UP, _COVERED * UP))
    points = np.vstack(tops).reshape(-1, 3)
    low = welded(points, np.arange(len(points)).reshape(-1, 3))
    borders = borders_of(low.vertices[low.faces], low.edges) * (1, 1, 0)
    square = _REACH * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    return _Kept(Patch(square[[(0, 1, 2), (0, 2, 3)], :], borders), ground)


@dataclass(frozen=True, eq=False)
class _Kept:
    """A floor that is cut along the rims of its openings, without the pieces within them."""

    node: Node
    ground: Ground

    @property
    def bounds(self) -> FloatArray:
        return self.node.bounds

    @cached_property
    def parts(self) -> list[Node | Piece]:
        return [
            part if isinstance(part, Piece) else _Kept(part, self.ground)
            for part in self.node.parts
            if not (isinstance(part, Piece) and self._is_covered(part))
        ]

    def _is_covered(self, piece: Piece) -> bool:
        found = self.ground.columns(piece.points.mean(axis=0))
        return bool((found.walkable & (found.prop >= 0) & (found.height < _COVERED)).any())
