"""Where a walker heads among a scene's obstacles, and how much room it leaves them."""

import numpy as np
from numpy.typing import ArrayLike

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray, interpolate
from ..pin.goals import Goal
from ..scene.obstacles import Outlines, outline, route
from ..scene.props import Scene

# Metres for the default character: from the pelvis to an obstacle, in the open and in a doorway.
ROOMY, TIGHT = 0.55, 0.3
# The roomy way is taken unless it is this much longer than the tight one.
_WORTH_SQUEEZING = 1.5
_HEADROOM, _FLAT = 1.8, 0.02


class Survey:
    """Outlines the obstacles that a walker could meet, and keeps those that have not moved."""

    def __init__(self) -> None:
        self._fixed: dict[str, tuple[Prop, Outlines]] = {}

    def outlines(self, scene: Scene) -> Outlines | None:
        found = []
        for prop in (prop for prop in scene.props if prop.avoid):
            known, shape = self._fixed.get(prop.name, (None, None))
            if shape is None or known is not prop or prop.name in scene.moved:
                shape = outline(prop, scene.box(prop.name))
                self._fixed[prop.name] = prop, shape
            bottom, top = shape.heights[0] / scene.size
            found += [shape] if bottom < _HEADROOM and top > _FLAT else []
        parts = zip(*((s.normals, s.reaches, s.heights) for s in found), strict=True)
        return Outlines(*map(np.concatenate, parts)) if found else None


def beside(outlines: Outlines, goal: Goal, here: FloatArray, size: float) -> FloatArray:
    """Where to head for a goal. One on a seat or a table is come to from the nearest side."""
    place = np.where(np.isnan(goal.position[:2]), here, goal.position[:2])
    room = outlines.room(place)
    obstacle = room.min(axis=1).argmax()
    side = room[obstacle].argmin()
    outward = room[obstacle, side] + TIGHT * size
    outside: FloatArray = place + outlines.normals[obstacle, side] * max(outward, 0)
    arrived = np.linalg.norm(here - outside) < ROOMY * size
    if goal.joint == smpl.PELVIS and (arrived or outward < TIGHT * size):
        return place
    return outside


def clear_point(outlines: Outlines, start: FloatArray, way: FloatArray, size: float) -> FloatArray:
    """The first point along a line that is a stride past any obstacle that it starts in."""
    points = start + np.outer(np.arange(120) * 0.25 * size, way)
    free = outlines.depths(points).max(axis=1) < -ROOMY * size
    free = free if free.any() else outlines.depths(points).max(axis=1) < 0
    return np.asarray(points[free.argmax()])


def best_route(
    outlines: Outlines, start: FloatArray, end: FloatArray, size: float
) -> FloatArray | None:
    roomy, tight = (route(outlines.grown(m * size), start, end) for m in (ROOMY, TIGHT))
    if roomy is None or tight is None:
        return tight if roomy is None else roomy
    return roomy if route_length(roomy) < route_length(tight) + _WORTH_SQUEEZING * size else tight


def route_length(corners: FloatArray) -> float:
    return float(corner_distances(corners)[-1])


def corner_distances(corners: FloatArray) -> FloatArray:
    """How far along a route each of its corners is."""
    return np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())


def points_along(corners: FloatArray, distances: ArrayLike) -> FloatArray:
    return interpolate(distances, corner_distances(corners), corners)
