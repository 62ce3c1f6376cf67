"""Steering any planner round obstacles, by asking it again with a path to follow."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ..pin.goals import Goal, key_goals, next_place
from ..pin.paths import ground_path
from ..scene.obstacles import Outlines
from .directions import Directions
from .routes import (
    ROOMY,
    TIGHT,
    Survey,
    beside,
    best_route,
    clear_point,
    points_along,
    route_length,
)

# A plan that covers less than this stays on the spot.
_STILL = 0.15
_LOOK_AHEAD, _CORNER_FRAMES = 2.0, 3.0
_REACHING_FRAMES = 20


class Detours:
    """Watches the plans of one take."""

    def __init__(self) -> None:
        self._survey = Survey()
        # The text and direction of a walk with nowhere to go, to be resumed after its detour.
        self._course: tuple[str | None, FloatArray] | None = None

    def instead(self, planned: Motion, asked: Directions) -> Directions | None:
        """The directions with which to plan again, or None if the plan's way is clear.

        The shot's own paths are followed wherever they lead.
        """
        course, self._course, scene, goals = self._course, None, asked.scene, asked.goals
        outlines = self._survey.outlines(scene) if scene else None
        if not (scene and outlines) or any(path.start < len(planned) for path in asked.paths):
            return None
        goal, here, size = _destination(asked, len(planned)), scene.here, scene.size
        frames = int(min(goal.frame + 1 if goal else np.inf, len(planned)))
        ground = planned.root[: max(frames, 1), :2]
        covered = np.maximum.accumulate(np.linalg.norm(ground - here, axis=1))
        if covered[-1] < _STILL * size:
            return None

        roomy, stretch = outlines.grown(ROOMY * size), 1.0
        if goal:
            end = seen = beside(outlines, goal, here, size)
            course = None
        else:
            course = course if course and course[0] == asked.text else None
            way = course[1] if course else unit(ground[-1] - here)
            if asked.velocity is not None and asked.velocity.any():
                way, course = unit(asked.velocity), None
            ahead = max(_LOOK_AHEAD * size, 2 * covered[-1])
            seen = here + way * min(ahead, covered[-1] * max(asked.frames / len(planned), 1))
            end = clear_point(roomy, here + way * ahead, way, size)
        allowed = np.maximum(roomy.depths(np.stack([here, end])).max(axis=0), 0)
        blocked = roomy.blocks(here, seen) or (not goal and roomy.depths(seen).max() > 0)
        strays = (roomy.depths(ground) > allowed + (ROOMY - TIGHT) * size).any()
        if not (blocked or strays or course):
            return None

        corners = best_route(outlines, here, end, size)
        if goal and corners is None:
            if asked.key:
                return None
            # With no way to the goal, the body goes as far as it can.
            corners = np.stack([here, _last_free_point(roomy, here, end)])
            goals = [each for each in goals if not each.is_placed]
        elif goal and corners is not None:
            stretch = route_length(corners) / max(float(np.linalg.norm(end - here)), _STILL * size)
            if goal.joint != smpl.PELVIS:
                # The plan stops a limb's length short, so its pace says little.
                share = min(frames / max(goal.frame - _REACHING_FRAMES, 1), 1)
                stretch = share * route_length(corners) / covered[-1]
        elif corners is None:
            corners = np.stack([here, _last_free_point(roomy, here, end)])
        if blocked and not goal:
            self._course = asked.text, way
        if goal is None or goal.frame >= len(planned):
            # What follows the plan shows a planner which way to face at its end.
            covered = np.append(covered, covered[-1] * (1 + np.arange(1, frames) / frames))
        path = _along(corners, covered * stretch)
        near = [each for each in goals if each.frame < len(planned) or not each.is_placed]
        key = asked.key if asked.key_frame < len(planned) else None
        return replace(asked, goals=near, paths=(path,), velocity=None, key=key)


def _destination(asked: Directions, horizon: int) -> Goal | None:
    """The next place to be. While a velocity is held, only one within the plan counts."""
    places = asked.goals + [path.at(0) for path in asked.paths]
    places += key_goals(asked.key, asked.key_frame)[:1] if asked.key else []
    return next_place(goal for goal in places if asked.velocity is None or goal.frame < horizon)


def _last_free_point(outlines: Outlines, start: FloatArray, end: FloatArray) -> FloatArray:
    points = np.linspace(start, end, 200)
    deeper = (outlines.depths(points) > np.maximum(outlines.depths(start), 0)).any(axis=1)
    return np.asarray(points[max(deeper.argmax() - 1, 0)])


def _along(corners: FloatArray, distances: FloatArray) -> Goal:
    """The pelvis's path along a route, with its corners rounded."""
    ground = points_along(corners, distances)
    padded = np.pad(ground, ((12, 12), (0, 0)), mode="reflect", reflect_type="odd")
    ground = gaussian_filter1d(padded, _CORNER_FRAMES, axis=0)[12:-12]
    return ground_path(ground)
