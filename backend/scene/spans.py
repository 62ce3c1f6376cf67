"""Triangles as spans: the heights between which each cell of a level grid holds some surface.

A ray down the middle of each cell would miss thin walls and rails. A span is kept for whatever
touches the cell at all, as in Recast's heightfield.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...rigs.arrays import BoolArray, FloatArray, IntArray

# Heights are held within this, so that a cell and a height make one number to sort by.
_TALLEST = 2.0**18
# A face that lies on a cell's border is given to one side of it.
_NUDGE, _TOUCHING = 1e-6, 0.005


@dataclass(frozen=True)
class Grid:
    """Square cells, numbered row by row from the corner with the least x and y."""

    corner: tuple[float, float]
    columns: int
    rows: int
    cell: float

    def cells(self, points: FloatArray) -> IntArray:
        """Points that are off the grid get its nearest cell."""
        index = np.floor((points[..., :2] - self.corner) / self.cell).astype(np.int64)
        column, row = index[..., 0].clip(0, self.columns - 1), index[..., 1].clip(0, self.rows - 1)
        return np.asarray(row * self.columns + column)

    def centres(self, cells: IntArray) -> FloatArray:
        return (np.stack(np.divmod(cells, self.columns)[::-1], -1) + 0.5) * self.cell + self.corner


@dataclass(frozen=True, eq=False)
class Spans:
    """In the order of their cells and then of their heights. Those of one cell do not touch."""

    grid: Grid
    cells: IntArray
    lows: FloatArray
    highs: FloatArray

    @cached_property
    def _keys(self) -> FloatArray:
        return key(self.cells, self.lows)

    def under(self, points: FloatArray) -> FloatArray:
        """The top of the highest span that starts below each point, or -inf if there is none."""
        cells = self.grid.cells(points)
        at = np.searchsorted(self._keys, key(cells, points[..., 2]), "right") - 1
        if not len(self.cells):
            return np.full(cells.shape, -np.inf)
        return np.where((self.cells[at] == cells) & (at >= 0), self.highs[at], -np.inf)

    def hold(self, points: FloatArray) -> BoolArray:
        return self.under(points) >= points[..., 2]


def key(cells: IntArray, heights: FloatArray | float) -> FloatArray:
    """Sorts by cell and then by height."""
    return np.asarray(4 * _TALLEST * cells + np.clip(heights, -_TALLEST, _TALLEST))


def fragments(triangles: FloatArray, grid: Grid) -> tuple[IntArray, Spans]:
    """A span for each cell that each triangle touches, not yet in order, and that triangle."""
    own = (triangles - [*grid.corner, 0]) / [grid.cell, grid.cell, 1] + [_NUDGE, _NUDGE, 0]
    flat = own[..., :2]
    seen = (flat.max(axis=1) >= 0) & (flat.min(axis=1) < (grid.columns, grid.rows))
    kept = np.flatnonzero(seen.all(axis=1))
    own = own[kept]
    by_row, row, _, row_low, row_high = _strips(own, 1, grid.rows, [0, 2])
    _, _, first_column, (column_low,), (column_high,) = _strips(own, 0, grid.columns, [2])
    strip, column = _counted(row_low[0], row_high[0], grid.columns)
    triangle, row = by_row[strip], row[strip]
    across = (first_column[triangle] + column).clip(0, len(column_low) - 1)

    normal = np.cross(own[:, 1] - own[:, 0], own[:, 2] - own[:, 0])
    slope = -normal[:, :2] / np.where(np.abs(normal[:, 2:]) < 1e-12, np.nan, normal[:, 2:])
    base = own[:, 0, 2] + np.sum(slope * (0.5 - own[:, 0, :2]), axis=1)
    middle = base[triangle] + slope[:, 0][triangle] * column + slope[:, 1][triangle] * row
    half = (np.abs(slope).sum(axis=1) / 2)[triangle]
    # What a cell holds is within its row's part, its column's part and the triangle's plane.
    lows = np.fmax(np.maximum(row_low[1][strip], column_low[across]), middle - half)
    highs = np.fmin(np.minimum(row_high[1][strip], column_high[across]), middle + half)
    return kept[triangle], Spans(grid, row * grid.columns + column, np.minimum(lows, highs), highs)


def merged(loose: Spans) -> tuple[Spans, IntArray]:
    """The spans with those that touch made one, and the one that each has become."""
    keys = key(loose.cells, loose.lows)
    order = np.argsort(keys, kind="stable")
    reached = np.maximum.accumulate(key(loose.cells, loose.highs)[order])
    is_first = keys[order] > np.append(-np.inf, reached[:-1]) + _TOUCHING
    firsts, became = np.flatnonzero(is_first), np.empty(len(order), np.int64)
    became[order] = np.cumsum(is_first) - 1
    highs = np.maximum.reduceat(loose.highs[order], firsts) if len(order) else loose.highs
    return Spans(loose.grid, loose.cells[order[firsts]], loose.lows[order[firsts]], highs), became


def spans_of(triangles: FloatArray, grid: Grid) -> Spans:
    return merged(fragments(triangles, grid)[1])[0]


def _counted(least: FloatArray, most: FloatArray, count: int) -> tuple[IntArray, IntArray]:
    """Each cell of a line that each range touches, after the range's own number."""
    first = np.floor(least).clip(0, count).astype(np.int64)
    lengths = np.maximum(np.floor(most).clip(-1, count - 1).astype(np.int64) - first + 1, 0)
    ranges = np.repeat(np.arange(len(first)), lengths)
    return ranges, np.arange(len(ranges)) + (first + lengths - np.cumsum(lengths))[ranges]


def _strips(
    triangles: FloatArray, axis: int, count: int, measured: list[int]
) -> tuple[IntArray, IntArray, IntArray, FloatArray, FloatArray]:
    """Cut triangles into strips that are a cell wide along an axis.

    Returns:
        Each strip's triangle and line; for each triangle, what to add to a line to get its strip;
        and each strip's least and greatest ``measured`` coordinates, shape (measured, strips).
    """
    along = triangles[..., axis]
    triangle, line = _counted(along.min(axis=1), along.max(axis=1), count)
    offsets = np.zeros(len(triangles), np.int64)
    offsets[triangle] = np.arange(len(line)) - line
    corners = np.ascontiguousarray(triangles[..., [axis, *measured]].transpose(1, 2, 0))
    corners, borders = corners.take(triangle, axis=2), line + np.array([[0], [1]])
    low, high = np.full(corners[0, 1:].shape, np.inf), np.full(corners[0, 1:].shape, -np.inf)
    for at, start in enumerate(corners):
        edge = corners[at - 1] - start
        shares = (borders - start[0]) / np.where(np.abs(edge[0]) < 1e-12, 1e-12, edge[0])
        crosses = (np.maximum(*shares) >= 0) & (np.minimum(*shares) <= 1)
        ends = start[1:] + shares.clip(0, 1)[:, None] * edge[1:]
        low = np.where(crosses, np.minimum(low, np.minimum(*ends)), low)
        high = np.where(crosses, np.maximum(high, np.maximum(*ends)), high)
    return triangle, line, offsets, low, high
