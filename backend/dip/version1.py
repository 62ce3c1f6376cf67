"""Planning with version 1 weights, which take a prompt's text features in place of a code."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ...rigs.motion import Motion
from ..engine.planner import SteeredPlanner
from ..pin.goals import FARTHEST
from ..steering.directions import Directions
from .model import Dip
from .planner import plan

_REMEMBERED_TEXTS = 4096
_KEYED_GUIDANCE = 2.5
# Stronger guidance exaggerates a motion beyond what a simulated body can balance through.
_SIMULATED_GUIDANCE = 2.0


class TextPlanner(SteeredPlanner):
    """Args:
    encode: Gives a text's features on the model's device.
    """

    def __init__(self, model: Dip, encode: Callable[[str], Tensor]) -> None:
        super().__init__(model.config.future_frames, setting_off=3)
        self._model, self._encode = model, encode
        self._code = lru_cache(_REMEMBERED_TEXTS)(self._text_code)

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
