"""A published checkpoint as the engine of a shot."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from torch import Tensor

from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..diffusion.view import View, posed
from ..engine.planner import SteeredPlanner
from ..pin.goals import key_goals
from ..steering.directions import Directions
from ..steering.leading import is_mid_stride
from ..steering.waypoints import Gait
from . import body, humanml
from .model import Closd
from .targets import target_rows

_REMEMBERED_TEXTS = 256
_STRIDE = FPS / humanml.FPS
# At 20 fps: all that the loop keeps. What lies before the prefix steadies its heading.
_PAST_FRAMES = 40
# At 30 fps: the length of the shipped model's plans.
_SHORTEST_PLAN = 32


class ClosdPlanner(SteeredPlanner):
    """Plans about two seconds at a time, and is steered as the shipped DiP is.

    Args:
        encode: Gives a text's token states.
    """

    def __init__(self, model: Closd, encode: Callable[[str], Tensor]) -> None:
        self.model = model
        # The first frame that the network gives is the present one.
        super().__init__(int((model.config.future_frames - 1) * _STRIDE), setting_off=1)
        self._states = lru_cache(_REMEMBERED_TEXTS)(lambda text: encode(text) if text else None)

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """The plan that follows ``past``, before pinning."""
        steered = asked.goals or asked.paths or asked.key or asked.velocity is not None
        if not (steered and self.model.takes_targets):
            return self._propose(past, replace(asked, goals=[]), rng)
        planned = super().plan(past, asked, rng)
        # The network holds its target to the end, so a plan is given up soon after its last goal.
        soon = [goal.frame for goal in asked.goals if goal.frame < self._horizon]
        frames = math.ceil((max(soon, default=self._horizon) + 2) / 0.75)
        return planned[: max(frames, _SHORTEST_PLAN)]

    def _propose(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        config, text, goals = self.model.config, asked.text, asked.goals
        past = past.sample(len(past) - 1 - _STRIDE * np.arange(_PAST_FRAMES)[::-1])
        past = past if asked.key else posed(past)
        view = View(past)
        joints = body.joints_of(view.motion_in(past))
        headings = humanml.smoothed_headings(joints)
        prefix = humanml.encode(joints, headings)[-config.prefix_frames :]
        # The target and the frames that follow are in the smoothed heading, not the pelvis's.
        view.heading += float(headings[-1])

        if asked.key and self.model.takes_targets and asked.key_frame < self._horizon:
            arrival = key_goals(asked.key, asked.key_frame)[0]
            stop = [] if is_mid_stride(asked.key) else [replace(arrival, frame=self._horizon - 1)]
            goals = [*(goal for goal in goals if goal.frame < arrival.frame), arrival, *stop]
        gait = self._gait(text) if goals else Gait(0.0, 0.0)
        seen, pose = [view.goal_in(goal) for goal in goals], view.points_in(view.now)
        target = target_rows(seen, self._horizon, pose, gait, gait.pace / FPS, config.target_sets)
        model = self.model if target.any() else self.model.untargeted or self.model

        # Noise comes from numpy so that a seed means the same thing on every device.
        noise = rng.standard_normal((model.config.steps, config.future_frames, humanml.SIZE))
        noise *= asked.variation if asked.key else 1.0
        rows = model.sample(prefix, self._states(text), target, noise)
        future = body.fit(humanml.decode(rows)).sample(np.arange(1, self._horizon + 1) / _STRIDE)
        return view.motion_out(replace(future, fps=FPS))
