"""The best way over mapped floors, made into a line that a person would walk.

Lengths are metres for the default character, and a cost is in metres of level walking.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from ...rigs.arrays import FloatArray, IntArray, interpolate, unit
from ..scene.floors import CELL, ROOMY, STEP, TIGHT, WAYS, Floors

# What is added for a metre in the narrowest gap, up or down, and across a slope of one in one.
_SQUEEZING, _CLIMBING, _ASKEW = 3.0, 6.0, 5.0
# A smooth way's points are this far apart. It bends over the next, and is squared over the last.
_SPACING, _BENDING, _SQUARING = 0.1, 0.25, 2.0
# A slope from which the way is squared to it, if it is within the angle of that already.
_STAIRS, _NEARLY_SQUARE = 0.3, np.radians(35)
_NUDGES = 6


@lru_cache(maxsize=4)
def search(floors: Floors, start: int, least_room: float = TIGHT) -> tuple[FloatArray, IntArray]:
    """The cost of the way from a spot to each of them, and the spot before each on its way."""
    links, count = floors.links, len(floors.places)
    diagonals = np.take_along_axis(np.roll(links, -1, axis=0), links, axis=1)
    ends = np.concatenate([links, diagonals]).T
    steps = CELL * np.concatenate([WAYS, WAYS + np.roll(WAYS, -1, axis=0)])
    heights = floors.places[:, 2]
    effort = np.where(floors.room >= least_room, _effort(floors.room), np.inf)
    costs = effort[ends] * np.linalg.norm(steps, axis=1)
    sloped = np.flatnonzero(floors.slopes.any(axis=1))
    costs[sloped] += _ASKEW * np.abs(floors.slopes[sloped] @ (steps[:, ::-1] * [1, -1]).T)
    costs[sloped] += _CLIMBING * np.abs(heights[ends[sloped]] - heights[sloped, None])
    rows = np.arange(count + 1, dtype=np.int32) * len(steps)
    graph = sparse.csr_array((costs.ravel(), ends.astype(np.int32).ravel(), rows), (count, count))
    found: tuple[FloatArray, IntArray] = dijkstra(graph, indices=start, return_predecessors=True)
    return found


def traced(before: IntArray, end: int) -> IntArray:
    """The spots of a way that `search` found, from its start."""
    spots = [end]
    while before[spots[-1]] >= 0:
        spots.append(before[spots[-1]])
    return np.array(spots[::-1])


def walked(floors: Floors, spots: IntArray, start: FloatArray, end: FloatArray) -> FloatArray:
    """A smooth line from ``start`` to ``end``, which are near the first and last spots."""
    points = floors.places[spots]
    costs = np.append(0, np.cumsum(_costs(floors, points, spots)))
    corners = np.vstack([start, *_pulled(floors, points, costs), end])
    along = distances(corners)
    line = interpolate(np.linspace(0, along[-1], round(along[-1] / _SPACING) + 2), along, corners)
    return _relaxed(floors, line) if len(line) > 4 else line


def distances(points: FloatArray) -> FloatArray:
    """How far over the ground along a line each of its points is."""
    return np.append(0, np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).cumsum())


def _effort(room: FloatArray) -> FloatArray:
    return 1 + _SQUEEZING * np.square((ROOMY - room) / (ROOMY - TIGHT))


def _costs(floors: Floors, points: FloatArray, spots: IntArray) -> FloatArray:
    """Of each step along a line."""
    steps, slopes = np.diff(points, axis=0), floors.slopes[spots[:-1]]
    across = np.abs(slopes[:, 0] * steps[:, 1] - slopes[:, 1] * steps[:, 0])
    level = _effort(floors.room[spots[1:]]) * np.linalg.norm(steps[:, :2], axis=1)
    return np.asarray(level + _ASKEW * across + _CLIMBING * np.abs(steps[:, 2]))


def _pulled(floors: Floors, points: FloatArray, costs: FloatArray) -> list[FloatArray]:
    """A way along the grid, with each stretch made straight where that costs no more."""
    if len(points) < 4:
        return [points]
    line, spots = floors.along(points[0], points[-1])
    is_whole = np.abs(np.diff(np.append(line[:, 2], points[-1, 2]))).max() <= STEP
    is_free = is_whole and floors.room[spots].min() >= TIGHT - CELL / 2
    if is_free and _costs(floors, line, spots).sum() <= costs[-1] - costs[0] + CELL:
        return [line]
    at = len(points) // 2
    away = np.linalg.norm(points - np.linspace(points[0], points[-1], len(points)), axis=1)
    at = int(away.argmax()) if away.max() > CELL else at
    first = _pulled(floors, points[: at + 1], costs[: at + 1])
    return first + _pulled(floors, points[at:], costs[at:])


def _relaxed(floors: Floors, line: FloatArray) -> FloatArray:
    """The line with its corners rounded and its stairs taken squarely, and with the room it had."""
    count, spots = len(line), floors.at(line)
    first, second = (
        sparse.diags_array(each, offsets=range(len(each)), shape=(count + 1 - len(each), count))
        for each in ([-1.0, 1.0], [1.0, -2.0, 1.0])
    )
    slopes, ways = floors.slopes[spots[:-1]], unit(np.diff(line[:, :2], axis=0))
    is_square = np.abs(np.sum(unit(slopes) * ways, axis=1)) > np.cos(_NEARLY_SQUARE)
    across = unit(slopes) * (is_square & (np.linalg.norm(slopes, axis=1) > _STAIRS))[:, None]
    drift = sparse.hstack(
        [sparse.diags_array(each) @ first for each in (across[:, 1], -across[:, 0])]
    )
    held = np.concatenate([[1e6], np.ones(count - 2), [1e6]])
    stiffness = sparse.diags_array(held) + (_BENDING / _SPACING) ** 4 * second.T @ second
    system = sparse.block_diag([stiffness] * 2) + (_SQUARING / _SPACING) ** 2 * drift.T @ drift
    solve, anchors, wanted = splu(system.tocsc()).solve, line[:, :2].copy(), floors.room[spots]
    for _ in range(_NUDGES):
        ground = solve((held[:, None] * anchors).T.ravel()).reshape(2, -1).T
        now = floors.at(np.column_stack([ground, line[:, 2]]))
        off = (now == floors.nowhere)[:, None]
        away = np.where(off, line[:, :2] - ground, ground - floors.edges[now])
        anchors[1:-1] += (unit(away) * np.maximum(wanted - floors.room[now], 0)[:, None])[1:-1]
    return np.column_stack([ground, np.where(off[:, 0], line[:, 2], floors.places[now, 2])])
