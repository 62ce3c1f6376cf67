"""Steering any planner round obstacles, by asking it again with a trail to follow."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ..pin.goals import Goal, key_goals
from ..pin.trails import ground_trail
from ..planning import Aims, Texts, Trail
from .obstacles import Outlines, outline, route
from .scene import Scene

# Metres for the default character: from the pelvis to an obstacle, in the open and in a doorway.
_ROOMY, _TIGHT = 0.55, 0.3
# The roomy way is taken unless it is this much longer than the tight one.
_WORTH_SQUEEZING = 1.5
_HEADROOM, _FLAT = 1.8, 0.02
# A plan that covers less than this stays on the spot.
_STILL = 0.15
_LOOK_AHEAD, _CORNER_FRAMES = 2.0, 3.0
_REACHING_FRAMES = 20


class Detours:
    """Watches the plans of one take."""

    def __init__(self) -> None:
        self._fixed: dict[str, tuple[Prop, Outlines]] = {}
        # The text and direction of a walk with nowhere to go, to be resumed after its detour.
        self._course: tuple[str | None, FloatArray] | None = None

    def instead(
        self, scene: Scene, planned: Motion, texts: Texts, goals: list[Goal], aims: Aims
    ) -> tuple[list[Goal], Aims] | None:
        """The goals and aims with which to plan again, or None if the plan's way is clear.

        The shot's own paths are followed wherever they lead.
        """
        course, self._course = self._course, None
        outlines, here, size = self._outlines(scene), scene.here, scene.size
        if outlines is None or any(trail.start < len(planned) for trail in aims.trails):
            return None
        goal = _destination(goals, aims, len(planned))
        frames = int(min(goal.frame + 1 if goal else np.inf, len(planned)))
        ground = planned.root[: max(frames, 1), :2]
        covered = np.maximum.accumulate(np.linalg.norm(ground - here, axis=1))
        if covered[-1] < _STILL * size:
            return None

        roomy, stretch = outlines.grown(_ROOMY * size), 1.0
        if goal:
            end = seen = _beside(outlines, goal, here, size)
            course = None
        else:
            course = course if course and course[0] == texts[0][0] else None
            way = course[1] if course else unit(ground[-1] - here)
            if aims.velocity is not None and aims.velocity.any():
                way, course = unit(aims.velocity), None
            ahead = max(_LOOK_AHEAD * size, 2 * covered[-1])
            seen = here + way * min(ahead, covered[-1] * max(texts[0][1] / len(planned), 1))
            end = _clear_point(roomy, here + way * ahead, way, size)
        allowed = np.maximum(roomy.depths(np.stack([here, end])).max(axis=0), 0)
        blocked = roomy.blocks(here, seen) or (not goal and roomy.depths(seen).max() > 0)
        strays = (roomy.depths(ground) > allowed + (_ROOMY - _TIGHT) * size).any()
        if not (blocked or strays or course):
            return None

        corners = _best_route(outlines, here, end, size)
        if goal:
            if corners is None:
                return None
            stretch = _length(corners) / max(float(np.linalg.norm(end - here)), _STILL * size)
            if goal.joint != smpl.PELVIS:
                # The plan stops a limb's length short, so its pace says little.
                share = min(frames / max(goal.frame - _REACHING_FRAMES, 1), 1)
                stretch = share * _length(corners) / covered[-1]
        elif corners is None:
            corners = np.stack([here, _last_free_point(roomy, here, end)])
        if blocked and not goal:
            self._course = texts[0][0], way
        if goal is None or goal.frame >= len(planned):
            # What follows the plan shows a planner which way to face at its end.
            covered = np.append(covered, covered[-1] * (1 + np.arange(1, frames) / frames))
        trail = _along(corners, covered * stretch)
        near = [each for each in goals if each.frame < len(planned) or not each.is_placed]
        key = aims.key if aims.key_frame < len(planned) else None
        return near, replace(aims, trails=(trail,), velocity=None, key=key)

    def _outlines(self, scene: Scene) -> Outlines | None:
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


def _destination(goals: list[Goal], aims: Aims, horizon: int) -> Goal | None:
    """The next place to be. While a velocity is held, only one within the plan counts."""
    places = goals + [Goal(t.joint, t.start, t.positions[0]) for t in aims.trails]
    places += key_goals(aims.key, aims.key_frame)[:1] if aims.key else []
    places = [g for g in places if g.is_placed and (aims.velocity is None or g.frame < horizon)]
    return min(places, key=lambda goal: (goal.frame, goal.joint), default=None)


def _beside(outlines: Outlines, goal: Goal, here: FloatArray, size: float) -> FloatArray:
    """Where to head for a goal. One on a seat or a table is come to from the nearest side."""
    place = np.where(np.isnan(goal.position[:2]), here, goal.position[:2])
    room = outlines.room(place)
    obstacle = room.min(axis=1).argmax()
    side = room[obstacle].argmin()
    outward = room[obstacle, side] + _TIGHT * size
    beside: FloatArray = place + outlines.normals[obstacle, side] * max(outward, 0)
    arrived = np.linalg.norm(here - beside) < _ROOMY * size
    if goal.joint == smpl.PELVIS and (arrived or outward < _TIGHT * size):
        return place
    return beside


def _clear_point(outlines: Outlines, start: FloatArray, way: FloatArray, size: float) -> FloatArray:
    """The first point along a line that is a stride past any obstacle that it starts in."""
    points = start + np.outer(np.arange(120) * 0.25 * size, way)
    free = outlines.depths(points).max(axis=1) < -_ROOMY * size
    free = free if free.any() else outlines.depths(points).max(axis=1) < 0
    return np.asarray(points[free.argmax()])


def _last_free_point(outlines: Outlines, start: FloatArray, end: FloatArray) -> FloatArray:
    points = np.linspace(start, end, 200)
    deeper = (outlines.depths(points) > np.maximum(outlines.depths(start), 0)).any(axis=1)
    return np.asarray(points[max(deeper.argmax() - 1, 0)])


def _best_route(
    outlines: Outlines, start: FloatArray, end: FloatArray, size: float
) -> FloatArray | None:
    roomy, tight = (route(outlines.grown(m * size), start, end) for m in (_ROOMY, _TIGHT))
    if roomy is None or tight is None:
        return tight if roomy is None else roomy
    return roomy if _length(roomy) < _length(tight) + _WORTH_SQUEEZING * size else tight


def _length(corners: FloatArray) -> float:
    return float(np.linalg.norm(np.diff(corners, axis=0), axis=1).sum())


def _along(corners: FloatArray, distances: FloatArray) -> Trail:
    """The pelvis's trail along a route, with its corners rounded."""
    at = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    ground = np.stack([np.interp(distances, at, axis) for axis in corners.T], axis=1)
    padded = np.pad(ground, ((12, 12), (0, 0)), mode="reflect", reflect_type="odd")
    ground = gaussian_filter1d(padded, _CORNER_FRAMES, axis=0)[12:-12]
    return ground_trail(ground)
