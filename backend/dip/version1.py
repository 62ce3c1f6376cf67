"""Planning with version 1 weights, which take a prompt's text features in place of a code."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl
from ...rigs.motion import Motion
from ..engine.planner import SteeredPlanner
from ..steering.directions import FARTHEST, Directions
from ..steering.waypoints import Gait, measured_gait
from .model import Dip
from .planner import plan

_REMEMBERED_TEXTS = 4096
_KEYED_GUIDANCE = 2.5
# Stronger guidance exaggerates a motion beyond what a simulated body can balance through.
_SIMULATED_GUIDANCE = 2.0
_SETTING_OFF_PLANS = 3


class TextPlanner(SteeredPlanner):
    """Args:
    encode: Gives a text's features on the model's device.
    """

    def __init__(self, model: Dip, encode: Callable[[str], Tensor]) -> None:
        self._model, self._encode, self._horizon = model, encode, model.config.future_frames
        remembered = lru_cache(_REMEMBERED_TEXTS)
        self._code, self._gait = remembered(self._text_code), remembered(self._natural_gait)

    def _propose(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        config = self._model.config
        steered = any(goal.frame < FARTHEST for goal in asked.goals)
        guidance = config.target_guidance if steered else config.guidance
        guidance = min(guidance, _SIMULATED_GUIDANCE) if asked.simulated else guidance
        guidance = _KEYED_GUIDANCE if asked.key and asked.key_frame < FARTHEST else guidance
        return plan(self._model, past, self._code(asked.text), asked, rng, guidance)

    @torch.no_grad()
    def _text_code(self, text: str | None) -> Tensor:
        model = self._model
        if not text:
            return model.space.spread.new_zeros(1, model.text_size)
        features = self._encode(text)
        code: Tensor = model.reader(features) if model.reader else features
        return code * model.text_size**0.5

    def _natural_gait(self, text: str | None) -> Gait:
        """How the model travels under a text, found by letting it set off from standing."""
        if text is None:
            return Gait(1.0, 0.0)
        going, rng = smpl.standing(), np.random.default_rng(0)
        for _ in range(_SETTING_OFF_PLANS):
            going = self._propose(going, Directions.to_act(text, self._horizon), rng)
        return measured_gait(going)
