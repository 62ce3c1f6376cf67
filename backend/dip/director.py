"""DiP as the engine of a shot: from texts and goals to the next plan."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from torch import Tensor

from ...rigs import smpl
from ...rigs.motion import Motion
from ..pin.goals import Goal
from ..planning import NO_AIMS, Aims, Texts
from .model import Dip
from .planner import natural_gait, plan
from .steering import TRAVELLING, pacemaker, waypoint
from .targets import FARTHEST

_REMEMBERED_TEXTS = 4096
_BRAKING_FRAMES = 10
_FASTEST_WALK = 1.8


class Director:
    """Plans shots a second at a time, and remembers what it has worked out about their texts.

    Args:
        encode: Gives a text's features on the model's device.
    """

    def __init__(self, model: Dip, encode: Callable[[str], Tensor]) -> None:
        self._model = model
        remembered = lru_cache(_REMEMBERED_TEXTS)
        self._features = remembered(lambda text: encode(text) if text else None)
        self._gait = remembered(lambda text: natural_gait(model, self._features(text)))

    def plan(
        self,
        past: Motion,
        texts: Texts,
        goals: list[Goal],
        rng: np.random.Generator,
        aims: Aims = NO_AIMS,
    ) -> Motion:
        """The plan that follows ``past``, before pinning.

        Args:
            texts: The present text and those to come, each with the frames that it has left.
        """
        text, horizon = texts[0][0], self._model.config.future_frames
        runs = not goals and self._gait(text).pace > _FASTEST_WALK
        if runs:
            goals = [pacemaker(past, self._gait(text), horizon)]
        else:
            goals = goals + self._waypoints(past, texts, goals)
        return plan(self._model, past, self._features(text), goals, rng, text_leads=runs)

    def _waypoints(self, past: Motion, texts: Texts, goals: list[Goal]) -> list[Goal]:
        horizon = self._model.config.future_frames
        placed = [goal for goal in goals if not np.isnan(goal.position[:2]).all()]
        # Of several goals on one frame the pelvis's, which is joint 0, says where to stand.
        goal = min(placed, key=lambda goal: (goal.frame, goal.joint), default=None)
        if goal is None:
            return []
        beats, left = [], goal.frame + 1
        for text, frames in texts:
            if left > 0:
                beats.append((self._gait(text), min(frames, left)))
            left -= frames
        stops = self._stops_at(goal, texts, placed)
        if goal.frame > horizon - 1:
            gait, last = beats.pop()
            beats.append((gait, max(last - _BRAKING_FRAMES * stops, 1)))
            found = waypoint(past, goal, horizon, beats)
            return [found] if found else []
        ground = goal.position * [1, 1, np.nan]
        return [Goal(goal.joint, horizon - 1, ground)] * (stops and goal.frame < horizon - 2)

    def _stops_at(self, goal: Goal, texts: Texts, placed: list[Goal]) -> bool:
        """Whether a walk should come to rest on the goal, because nothing after it travels on."""
        later = any(0 < other.frame - goal.frame < FARTHEST for other in placed)
        if later or goal.joint != smpl.PELVIS or self._gait(texts[0][0]).pace > _FASTEST_WALK:
            return False
        ends = np.cumsum([frames for _, frames in texts])
        following = int(np.searchsorted(ends, goal.frame + 1 + _BRAKING_FRAMES))
        return following == len(texts) or self._gait(texts[following][0]).pace < TRAVELLING
