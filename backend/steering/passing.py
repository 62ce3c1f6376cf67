"""Steering any planner round the other characters, by asking it again with a path to follow."""

from dataclasses import replace

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray, interpolate, unit
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..pin.paths import ground_path
from .course import course_of
from .crowd import FRAMES
from .directions import Directions

# A body is on its last goal so many frames before it has to be.
_EARLY = 12
# In metres: one that walks with nowhere to go is led until it is as near as this to its line.
_BACK_ON_LINE = 0.1


class Passing:
    """Watches the plans of one character."""

    def __init__(self) -> None:
        # The text, a point and the step of a walk with nowhere to go, while it is off its line.
        self._line: tuple[str | None, FloatArray, FloatArray] | None = None

    def instead(self, past: Motion, planned: Motion, asked: Directions) -> Directions | None:
        """The directions with which to plan again, or None if the plan's way is clear.

        The shot's own paths are followed wherever they lead.
        """
        line, self._line, horizon = self._line, None, len(planned)
        if (own := asked.passerby) is None:
            return None
        if any(path.start < horizon for path in asked.paths):
            own.keeps_to(asked.now, past, planned)
            return None
        here, course = past.root[-1, :2], course_of(past, asked, horizon)
        goals = [*course.places, *(path.at(0) for path in course.paths)]
        goals = sorted((goal for goal in goals if goal.is_placed), key=lambda goal: goal.frame)
        knots = {-1.0: here, horizon / 2: planned.root[horizon // 2, :2]}
        knots[horizon - 1] = end = planned.root[-1, :2]
        for goal in (goal for goal in goals if goal.frame >= horizon):
            place = np.where(np.isnan(goal.position[:2]), end, goal.position[:2])
            knots[max(goal.frame - _EARLY * (goal is goals[-1]), horizon)] = place
        is_off = False
        if not goals:
            line = line if line and line[0] == asked.text and asked.velocity is None else None
            velocity = (end - here) / horizon if asked.velocity is None else asked.velocity / FPS
            line = line or (asked.text, here, velocity)
            along = unit(line[2])
            start = line[1] + along * ((here - line[1]) @ along)
            is_off = bool(np.linalg.norm(here - start) > _BACK_ON_LINE * smpl.size(past.skeleton))
            last = min(asked.frames, FRAMES[-1]) if asked.velocity is None else FRAMES[-1]
            knots = {-1.0: here, **{t: start + (t + 1) * line[2] for t in (last / 2, last)}}
        at = sorted(knots)
        meant = interpolate(FRAMES, at, np.array([knots[frame] for frame in at]))
        places = own.round(asked.now, past, meant, [goal.frame for goal in goals], is_off)
        if places is None:
            return None
        self._line = None if goals else line
        near = [goal for goal in asked.goals if goal.frame < horizon or not goal.is_placed]
        return replace(
            asked, goals=near, paths=(ground_path(places[: 2 * horizon]),), velocity=None
        )
