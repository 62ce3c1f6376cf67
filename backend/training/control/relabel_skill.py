"""The policy's own rollouts into, through and out of a skill, with its expert's labels."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...cloc.model import Cloc
from ...cloc.rolling import Rolling
from .experts import load_expert
from .relabel import labelled
from .rollouts import files_of
from .skills import RECIPES

_BODIES, _LIFE = 128, 500
# The largest spread of the noise on a body's servo targets, in radians.
_NOISE = 0.035
# The odds that the expert makes a change that is due, on a frame on which the gate has not.
_PROMPTED = 0.2
# The gate's frames on which a change is due are drawn this many times as often as others.
_DUE = 5


class SkillRelabelling:
    def __init__(self, model: Cloc, name: str, folder: Path, seed: int) -> None:
        self._name, self._skill, expert = name, model.skills[name], files_of(name)[0]
        self.env = env = RECIPES[name].environment(
            load_expert(folder / expert), _BODIES, seed, torch.get_num_threads()
        )
        self._rolling = Rolling(model, _BODIES, env.rng)
        self._noise = env.rng.uniform(0, _NOISE, (_BODIES, 1))
        self.frames = self.falls = 0

    @torch.no_grad()
    def step(self, coached: float) -> list[Tensor]:
        """Simulate a frame. Returns the reflex's examples, and the gate's.

        Args:
            coached: The expert's share in the actions. While it has any, the gate decides nothing.
        """
        env, rolling, name, rng = self.env, self._rolling, self._name, self.env.rng
        rolling.acting[:], fresh = np.where(env.engaged, name, ""), rolling.fresh.copy()
        step = rolling.step(env.crowd.senses, env.crowd.spots, env.slope(rolling.plan))
        right, signs = env.right(), step.signs[name]
        examples = signs.new_empty(0, self._skill.reflex.cue_count + right.shape[1])
        if name in step.passes:
            examples = labelled(self._skill, step.passes[name], right)
        noise = self._noise * rng.standard_normal(right.shape)
        lost = env.move(
            step.targets + (coached * (right - step.targets) + noise) * env.engaged[:, None]
        )

        wanted = env.wanted()
        counts = torch.from_numpy(~fresh * np.where(wanted == env.engaged, 1, _DUE))
        answers = torch.cat([signs, torch.from_numpy(wanted[:, None]).to(signs)], dim=1)
        chosen = env.engaged if coached else rolling.acting == name
        is_prompted = (chosen == env.engaged) & (rng.random(_BODIES) < _PROMPTED)
        env.engaged = np.where(is_prompted, wanted, chosen)
        ended = np.flatnonzero(lost | (rng.random(_BODIES) < 1 / _LIFE))
        env.restart(ended, env.inside)
        rolling.restart(ended)
        self.frames, self.falls = self.frames + _BODIES, self.falls + int(lost.sum())
        return [examples, answers.repeat_interleave(counts.to(signs.device), dim=0)]
