"""Where a prop can be sat on: how high, how far back and which way, from its shape alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import maximum_filter

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, runs
from .ground import Ground
from .meshes import mesh_of
from .props import Box, prop_axes
from .spans import Grid, spans_of

# Lengths are metres for the default character. A prop is measured in cells, up to so many a side.
_CELL, _MOST_CELLS = 0.02, 300
_LOWEST, _HIGHEST = 0.2, 0.8
# What is sat on is this wide and deep, and this even over most of that. A back rises this far.
_WIDTH, _DEPTH, _EVEN, _MOST, _BACK = 0.3, 0.26, 0.06, 0.55, 0.15
# Nothing that starts this far over a prop's foot is part of its seat, nor a back this far behind.
_CANOPY, _DEEPEST = 1.3, 0.9
# The pelvis is this far before the back. The knees let it go so far from the edge, and no farther.
_BEFORE_BACK, _THIGH, _PERCHED = 0.15, 0.28, 0.12
# The body stands this far before the edge. A wide seat has a place every so often.
_BEFORE_EDGE, _APART = 0.2, 0.6


@dataclass(frozen=True, eq=False)
class Seat:
    """Attributes:
    place: The point of its surface that is under the pelvis.
    stand: The place on the ground from which it is sat on.
    depth: How far the place is from the front edge.
    rank: Lower for a better way round. One with a back faces away from that, a bench faces out
        from a long side, and a plain solid faces its -Y side.
    """

    place: FloatArray
    heading: float
    stand: FloatArray
    depth: float
    rank: tuple[bool, ...]


def seats_on(prop: Prop, ground: Ground, size: float) -> list[Seat]:
    """The ways to sit on a prop, the best first. Whether they can be come to is not considered."""
    seats = []
    for edge, heading, deep, has_back, is_long in _edges(prop, size):
        ahead = rot.forward(heading)
        stand = edge + ahead * _BEFORE_EDGE * size
        stand[2] = ground.under(stand, -_LOWEST * size).height
        # Its back, its arms and its cushions may be other props.
        start = np.append(stand[:2], edge[2] + (_BACK + 0.05) * size)
        behind = float(ground.cast(start, -ahead).distance) - _BEFORE_EDGE * size
        has_back |= behind < deep + _BEFORE_BACK * size
        room = min(deep, behind) - _BEFORE_BACK * size
        depth = float(np.clip(room, min(_PERCHED * size, deep / 2), _THIGH * size))
        is_front = not prop.faces and abs(rot.wrap(heading - rot.heading(prop_axes(prop)))) < 0.1
        if (is_front or edge[2] - stand[2] < _HIGHEST * size) and behind > _DEPTH * size:
            rank = not is_front, not has_back, not is_long
            place = edge - ahead * depth
            place[2] = max(place[2], float(ground.under(place, _BACK * size).height))
            seats.append(Seat(place, heading, stand, depth, rank))
    return sorted(seats, key=lambda seat: seat.rank)


@lru_cache(maxsize=32)
def _edges(prop: Prop, size: float) -> list[tuple[FloatArray, float, float, bool, bool]]:
    """The middle of the front edge of each level part that is large enough, and its heading.

    With them come its depth, whether a back ends it, and whether it is on a long side.
    """
    mesh, found = mesh_of(prop), []
    points = mesh.vertices @ prop_axes(prop).T / size
    squared = _squared(points, float(rot.heading(prop_axes(prop))))
    for heading in squared + np.arange(4) * np.pi / 2:
        axes = rot.about("Z", heading)
        own = points @ axes
        low, extent = own.min(axis=0), np.ptp(own, axis=0)
        cell = max(_CELL, extent[:2].max() / _MOST_CELLS)
        columns, rows = np.maximum(np.ceil(extent[:2] / cell - 1e-3), 1).astype(int).tolist()
        grid = Grid((low[0], low[1]), columns, rows, cell)
        middles = grid.centres(np.arange(columns * rows))
        above = np.column_stack([middles, np.full(len(middles), low[2] + _CANOPY)])
        tops = spans_of(own[mesh.faces], grid).under(above).reshape(rows, columns)
        for x, y, height, deep, has_back in _level_parts(tops, cell):
            edge = size * axes @ [low[0] + min(x, extent[0]), low[1] + y, height] + prop.position
            is_long = bool(extent[0] > 0.8 * extent[1])
            found.append((edge, float(rot.wrap(heading)), size * deep, has_back, is_long))
    if not found and not prop.faces:
        box = Box.placed(prop)
        edge = np.append(box.world(0, -box.half[1]), box.top)
        found.append((edge, float(rot.heading(box.axes)), 2 * box.half[1], False, True))
    return found


def _squared(points: FloatArray, heading: float) -> float:
    """The heading of the smallest box round a mesh, whose turn may have been applied."""
    turns = heading + np.radians(np.arange(90))
    few = points[:: len(points) // 2000 + 1]
    areas = np.ptp(few @ rot.about("Z", turns), axis=1)[:, :2].prod(axis=1)
    return heading if areas[0] < 1.03 * areas.min() else float(turns[areas.argmin()])


def _level_parts(
    tops: FloatArray, cell: float
) -> Iterator[tuple[float, float, float, float, bool]]:
    """From heights in rows from the front: x, y, height, depth and whether there is a back."""
    # Gaps between slats and cushions are sat across.
    bridged, half = maximum_filter(tops, 3), min(round(_WIDTH / cell), tops.shape[1]) // 2
    columns = range(half, max(tops.shape[1] - half, half) + 1)
    bands = [slice(at - half, max(at + half, 1)) for at in columns]
    parts = [_level_part(tops[:, band], bridged[:, band], cell) for band in bands]
    # A sofa's arm may be wide enough to sit on.
    heights = np.array([part[1] if part else np.inf for part in parts])
    for start, stop in runs(heights < heights.min() + _BACK / 2):
        count = max(round(((stop - start) * cell + _WIDTH) / _APART - 0.25), 1)
        for share in (np.arange(count) + 0.5) / count:
            x = share * (stop - start - 1 + 2 * half) + start
            if part := parts[int(np.clip(round(x) - half, start, stop - 1))]:
                yield x * cell, *part


def _level_part(
    band: FloatArray, bridged: FloatArray, cell: float
) -> tuple[float, float, float, bool] | None:
    highest, rows = band.max(axis=1), max(round(_DEPTH / cell), 1)
    if not np.isfinite(highest).any():
        return None
    # The splayed feet of a swivel chair stick out beyond its seat.
    front = int((highest > np.quantile(highest[np.isfinite(highest)], 0.4) - _BACK).argmax())
    height = float(np.median(bridged[front : front + rows]))
    if not np.isfinite(height) or highest[front : front + rows].max() > height + _EVEN:
        return None
    level = np.abs(bridged[front:] - height) < _EVEN
    if level[:rows].sum() < _MOST * rows * band.shape[1] or level.mean(axis=1).max() < 0.9:
        return None
    rises = np.flatnonzero(highest[front:] > height + _BACK)
    has_back = bool(len(rises) and rises[0] * cell < _DEEPEST)
    deep = rises[0] if has_back else np.flatnonzero(level.any(axis=1))[-1] + 1
    return front * cell, height, float(deep * cell), has_back
