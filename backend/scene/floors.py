"""Where a body can stand on a set: a spot for each cell and storey, linked where it can step.

Lengths are metres for the default character. Whoever maps a set for another scales it first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...rigs.arrays import BoolArray, FloatArray, IntArray, unit
from .ground import FLUSH, STEEPEST, UP
from .spans import Grid, Spans, fragments, key, merged

CELL = 0.05
# The highest step, and the room that a body needs over its feet.
STEP, HEADROOM = 0.27, 1.75
# From the pelvis to a wall: in the open, and in the narrowest doorway.
ROOMY, TIGHT = 0.55, 0.28
# The shoulders pass over what is this low, and so come this much nearer to it, or to a drop.
_LOW, _OVER_LOW, _OVER_DROP = 0.85, 0.07, 0.15
# East, north, west and south.
WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


@dataclass(frozen=True, eq=False)
class Floors:
    """The last spot is nowhere. It has no room, and is what a missing link leads to.

    Attributes:
        solids: All that is in the set, walked on or not.
        places: Each spot's place, shape (spots, 3).
        links: The spot that is a cell away in each of the `WAYS`, shape (4, spots).
        room: How far each is from an edge, as the shoulders feel it, up to `ROOMY`.
        edges: Where over the ground that edge is, shape (spots, 2).
    """

    solids: Spans
    cells: IntArray
    places: FloatArray
    links: IntArray
    room: FloatArray
    edges: FloatArray

    @property
    def nowhere(self) -> int:
        return len(self.places) - 1

    @cached_property
    def _keys(self) -> FloatArray:
        return key(self.cells, self.places[:, 2])

    def at(self, points: FloatArray) -> IntArray:
        """The spots whose floors are within half a storey of points of shape (..., 3)."""
        return _near(self._keys, key(self.solids.grid.cells(points), points[..., 2]), HEADROOM / 2)

    def along(self, start: FloatArray, end: FloatArray) -> tuple[FloatArray, IntArray]:
        """Points a cell apart on the floor under a straight walk from ``start``, and their spots.

        It goes up and down with the floor, so the end's own height is not used.
        """
        count = max(round(float(np.linalg.norm(end[:2] - start[:2])) / CELL), 1) + 1
        points = np.linspace(start, [end[0], end[1], start[2]], count)
        spots, height = np.empty(count, np.int64), start[2]
        for first in range(0, count, 12):
            part = slice(first, first + 12)
            points[part, 2] = height - 0.15
            spots[part] = self.at(points[part])
            points[part, 2] = np.where(
                spots[part] == self.nowhere, height, self.places[spots[part], 2]
            )
            height = points[part, 2][-1]
        return points, spots

    @cached_property
    def slopes(self) -> FloatArray:
        """The rise for each metre east and north, over a stride, so that stairs are a ramp."""
        heights = self.places[:, 2]
        if not np.ptp(heights):
            return np.zeros((len(heights), 2))
        hops = next_to = np.where(self.links == self.nowhere, np.arange(len(heights)), self.links)
        for _ in range(3):
            heights = (heights[hops[0]] + heights[hops[2]]) / 2
            heights = (heights[hops[1]] + heights[hops[3]]) / 2
            hops = np.take_along_axis(hops, hops, axis=1)
        return np.asarray((heights[next_to[:2]] - heights[next_to[2:]]).T / (2 * CELL))


def map_floors(triangles: FloatArray, barred: BoolArray, grid: Grid) -> Floors:
    """The endless floor is added, and is open where the `Ground` has it so.

    Args:
        barred: Which triangles are not to be walked on.
    """
    source, loose = fragments(triangles, grid)
    normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    is_flat = (np.abs(normals[:, 2]) >= STEEPEST)[source]
    count = grid.columns * grid.rows
    sunken = loose.cells[is_flat & ~barred[source] & (loose.highs < -FLUSH)]
    floor = np.flatnonzero(np.bincount(sunken, minlength=count) == 0)
    lows, highs = (np.pad(each, (0, len(floor))) for each in (loose.lows, loose.highs))
    solids, became = merged(Spans(grid, np.append(loose.cells, floor), lows, highs))
    under_top = solids.highs[became] - highs
    is_flat = np.pad(is_flat, (0, len(floor)), constant_values=True)
    walked = np.zeros(len(solids.cells), bool)
    walked[became[is_flat & (under_top < STEP)]] = True
    walked[became[: len(source)][barred[source] & (under_top[: len(source)] < 0.02)]] = False
    walked &= np.append(np.diff(solids.cells) > 0, True) | (
        np.append(solids.lows[1:], np.inf) - solids.highs >= HEADROOM
    )

    cells = np.append(solids.cells[walked], 2 * count)
    places = np.column_stack([grid.centres(cells), np.append(solids.highs[walked], 0)])
    keys, (row, column) = key(cells, places[:, 2]), np.divmod(cells, grid.columns)
    links = np.empty((len(WAYS), len(cells)), np.int64)
    room, edges = np.full(len(cells), ROOMY), np.zeros((len(cells), 2))
    allowed = np.zeros(len(cells))
    for way, (x, y) in enumerate(WAYS):
        inside = (column + x >= 0) & (column + x < grid.columns) & (row + y >= 0)
        inside &= row + y < grid.rows
        beside = _near(keys, key(cells + x + y * grid.columns, places[:, 2]), STEP)
        links[way] = np.where(inside, beside, len(cells) - 1)
        ends = np.flatnonzero(inside & (beside == len(cells) - 1))
        beyond = places[ends] + [x * CELL, y * CELL, 0]
        rise = solids.under(beyond + HEADROOM * UP) - beyond[:, 2]
        nearer = np.select([rise < -STEP, rise < _LOW], [_OVER_DROP, _OVER_LOW])
        new = CELL + nearer < room[ends]
        room[ends[new]], allowed[ends[new]] = CELL + nearer[new], nearer[new]
        edges[ends[new]] = beyond[new, :2]
    links[:, -1], room[-1] = len(cells) - 1, 0
    spread(places, links, room, edges, allowed)
    return Floors(solids, cells, places, links, room, edges)


def _near(keys: FloatArray, wanted: FloatArray, within: float) -> IntArray:
    found = np.searchsorted(keys, wanted - within).clip(max=len(keys) - 1)
    return np.where(np.abs(keys[found] - wanted) <= within, found, len(keys) - 1)


def spread(
    places: FloatArray, links: IntArray, room: FloatArray, edges: FloatArray, allowed: FloatArray
) -> None:
    """Hand each edge on from spot to spot for as long as it is the nearest."""
    front = np.flatnonzero(room[:-1] < ROOMY)
    while len(front):
        reached = np.zeros(len(room), bool)
        for beside in links[:, front]:
            gaps = np.hypot(*(places[beside, :2] - edges[front]).T) + allowed[front]
            nearer = gaps < room[beside] - 1e-9
            to, source = beside[nearer], front[nearer]
            room[to], edges[to], allowed[to] = gaps[nearer], edges[source], allowed[source]
            reached[to] = True
        front = np.flatnonzero(reached)
