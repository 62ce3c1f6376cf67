"""Steering any planner round the other characters, by asking it again with a path to follow."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...rigs.arrays import FloatArray, interpolate, unit
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..pin.paths import ground_path
from ..scene.floors import ROOMY, TIGHT
from ..scene.props import Scene
from ..scene.survey import Survey
from .course import course_of
from .crowd import FRAMES
from .directions import Directions

# A body is on its last goal so many frames before it has to be.
_EARLY = 12
# In metres: one that walks with nowhere to go is led until it is as near as this to its line.
_BACK_ON_LINE = 0.1
# How far to each side of a way the set is looked at. No one veers farther.
_ASIDE = np.arange(21) * 0.1
# One who veers overshoots a little, so it is left more room than a doorway needs.
_ELBOW_ROOM = TIGHT + 0.08


@dataclass(frozen=True, eq=False)
class _Line:
    """The way of a walk with nowhere to go, by a point on it and the step of one frame."""

    text: str | None
    point: FloatArray
    step: FloatArray

    @staticmethod
    def of(body: Motion, planned: Motion, asked: Directions) -> "_Line":
        here = body.root[-1, :2]
        step = (planned.root[-1, :2] - here) / len(planned)
        return _Line(asked.text, here, step if asked.velocity is None else asked.velocity / FPS)

    def nearest(self, place: FloatArray) -> FloatArray:
        along = unit(self.step)
        return np.asarray(self.point + along * ((place - self.point) @ along))


class Passing:
    """Watches the plans of one character."""

    def __init__(self) -> None:
        # Kept while the body is led off it.
        self._line: _Line | None = None

    def instead(
        self, planned: Motion, asked: Directions, detour: Directions | None
    ) -> Directions | None:
        """The directions with which to plan again, or None if the plan's way is clear.

        The shot's own paths are followed wherever they lead.

        Args:
            detour: Those that led the plan along a route, if any did.
        """
        line, self._line, horizon = self._line, None, len(planned)
        if not (asked.passerby and asked.scene):
            return None
        body, is_off = asked.scene.body, False
        if any(path.start < horizon for path in asked.paths):
            asked.passerby.keeps_to(asked.now, body, planned)
            return None
        course = course_of(body, asked, horizon)
        goals = [*course.places, *(path.at(0) for path in course.paths)]
        goals = sorted((goal for goal in goals if goal.is_placed), key=lambda goal: goal.frame)
        if detour:
            route = detour.paths[0].positions[:, :2]
            onward = route[-1] + (route[-1] - route[-2]) * (FRAMES[-1] + 1 - len(route))
            knots = {**dict(enumerate(route)), FRAMES[-1]: onward}
            line = None
        elif goals:
            knots, line = _through(planned, goals), None
        else:
            line = line if line and line.text == asked.text and asked.velocity is None else None
            line = line or _Line.of(body, planned, asked)
            start = line.nearest(asked.scene.here)
            is_off = (
                float(np.linalg.norm(asked.scene.here - start)) > _BACK_ON_LINE * asked.scene.size
            )
            last = min(asked.frames, FRAMES[-1]) if asked.velocity is None else FRAMES[-1]
            knots = {frame: start + (frame + 1) * line.step for frame in (last / 2, last)}
        knots[-1] = asked.scene.here
        meant = interpolate(FRAMES, sorted(knots), np.array([knots[at] for at in sorted(knots)]))
        due, walls = [goal.frame for goal in goals], partial(side_walls, asked.scene)
        places = asked.passerby.round(asked.now, body, meant, due, walls, bool(is_off))
        if places is None:
            return None
        self._line, passerby, asked = line, asked.passerby, detour or asked
        # A goal that falls due during a wait would drag the body through the other.
        soon = 0 if passerby.waits else horizon
        near = [goal for goal in asked.goals if goal.frame < soon or not goal.is_placed]
        path = ground_path(places[: 2 * horizon])
        return replace(asked, goals=near, paths=(path,), velocity=None)


def side_walls(scene: Scene, places: FloatArray, rights: FloatArray) -> FloatArray:
    """What bounds a body to the right and to the left of some places, shape (places, 2, 3).

    Each wall is the x and y of its inward normal, and the least that a place may have along that.
    """
    survey, sides = Survey(scene), np.stack([rights, -rights], axis=1)
    if survey.is_empty:
        return np.zeros((len(places), 2, 3))
    ground = places[:, None, None] / scene.size + sides[:, :, None] * _ASIDE[:, None]
    points = np.insert(ground, 2, scene.feet[2] / scene.size, axis=-1)
    floors = next(survey.maps(points.min(axis=(0, 1, 2)), points.max(axis=(0, 1, 2))))
    free = np.cumprod(floors.room[floors.at(points)] >= _ELBOW_ROOM, axis=-1).sum(axis=-1)
    last = np.take_along_axis(points, np.maximum(free - 1, 0)[..., None, None], axis=2)[:, :, 0]
    spots, last = floors.at(last), last[..., :2]
    is_near = (floors.room[spots] > 0) & (floors.room[spots] < ROOMY)
    normals = unit(last - floors.edges[spots])
    # The far side of a jamb, seen through its door, is no wall for this side.
    is_near &= (normals * (places[:, None] / scene.size - last)).sum(axis=-1) > -1e-9
    inward = np.where(is_near[..., None], normals, -sides)
    return np.insert(inward, 2, scene.size * (inward * last).sum(axis=-1), axis=-1)


def _through(planned: Motion, goals: list[Goal]) -> dict[float, FloatArray]:
    """Places by their frames: the plan's, and those of the goals beyond it."""
    horizon, end = len(planned), planned.root[-1, :2]
    knots = {horizon / 2: planned.root[horizon // 2, :2], horizon - 1: end}
    for goal in (goal for goal in goals if goal.frame >= horizon):
        place = np.where(np.isnan(goal.position[:2]), end, goal.position[:2])
        knots[max(goal.frame - _EARLY * (goal is goals[-1]), horizon)] = place
    return knots
