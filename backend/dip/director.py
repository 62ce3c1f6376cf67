"""DiP as the engine of a shot: which text and which goals each plan is given."""

from collections.abc import Callable
from functools import cache

import numpy as np
from torch import Tensor

from ...rigs.motion import Motion
from ..pin.goals import Goal
from ..timeline import Timeline
from .model import Dip
from .planner import natural_gait, plan
from .steering import waypoint


class Director:
    """Plans one shot, a second at a time.

    Args:
        encode: Gives a text's features on the model's device.
    """

    def __init__(self, model: Dip, encode: Callable[[str], Tensor], timeline: Timeline) -> None:
        self._model, self._timeline = model, timeline
        self._rng = np.random.default_rng(timeline.shot.seed)
        self._features = cache(lambda text: encode(text) if text else None)
        self._gait = cache(lambda text: natural_gait(model, self._features(text)))

    def plan(self, past: Motion, now: int) -> Motion:
        """The plan whose first pose is the timeline's frame ``now``, before pinning."""
        goals = self._timeline.goals_from(now)
        text, _ = self._timeline.beat_at(now)
        goals += self._waypoints(past, now, goals)
        return plan(self._model, past, self._features(text), goals, self._rng)

    def _waypoints(self, past: Motion, now: int, goals: list[Goal]) -> list[Goal]:
        horizon = self._model.config.future_frames
        placed = [goal for goal in goals if not np.isnan(goal.position[:2]).all()]
        # Of several goals on one frame the pelvis's, which is joint 0, says where to stand.
        goal = min(placed, key=lambda goal: (goal.frame, goal.joint), default=None)
        if goal is None or goal.frame <= horizon - 1:
            return []
        beats, start, arrival = [], now, now + goal.frame + 1
        while start < min(arrival, self._timeline.length):
            text, stop = self._timeline.beat_at(start)
            beats.append((self._gait(text), min(stop, arrival) - start))
            start = stop
        found = waypoint(past, goal, horizon, beats)
        return [found] if found else []
