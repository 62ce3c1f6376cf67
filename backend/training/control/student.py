"""The tracking policy as it learns from its teacher's lessons, each of them several times."""

import math

import torch
from torch import Tensor

from ....rigs.errors import InputError
from ...physics.policy.network import OBSERVED
from ...physics.policy.regulator import BALANCING
from ..soap import Soap
from .actor import Actor
from .workers import Practice

# So many frames are remembered, and each is learnt from about so many times.
_REMEMBERED, _REPEATS, _BATCH = 300_000, 7, 1024
# The rate rises until so many are remembered, since fewer would be learnt by heart.
_FEW = 20_000
# A miss that costs more than the square of this counts by its size, and not by its square.
_WILD = 3.0


class Student(Actor):
    def __init__(self, width: int, device: torch.device) -> None:
        super().__init__(width)
        self.to(device)
        self.optimiser = Soap(self.actor.parameters(), (0.93, 0.98), 0.0, longest_side=512)
        shapes = (OBSERVED,), (len(BALANCING),), (len(BALANCING), len(BALANCING))
        self._memory = [
            torch.empty(_REMEMBERED, *each, dtype=torch.half, device=device) for each in shapes
        ]
        self._seen = 0

    def learn(self, practice: Practice, rate: float) -> float:
        """Returns what the policy's misses cost on these new frames, before it learns from them."""
        given = (practice.observed, practice.actions, practice.stakes)
        new, device = (
            [torch.from_numpy(each).to(self.mean.device) for each in given],
            self.mean.device,
        )
        if not (count := min(len(new[0]), _REMEMBERED)):
            return 0.0
        rows = (self._seen + torch.arange(count, device=device)) % _REMEMBERED
        for kept, part in zip(self._memory, new, strict=True):
            kept[rows] = part[:count].half()
        self._seen += count
        with torch.no_grad():
            loss = self._loss(rows).item()
        if not math.isfinite(loss):
            raise InputError("Training diverged. Lower the learning_rate.")
        self.optimiser.param_groups[0]["lr"] = rate * min(self._seen / _FEW, 1)
        for _ in range(math.ceil(count * _REPEATS / _BATCH)):
            self.optimiser.zero_grad()
            drawn = torch.randint(min(self._seen, _REMEMBERED), (_BATCH,), device=device)
            torch.autograd.backward(self._loss(drawn))
            self.optimiser.step()
        return loss

    def _loss(self, rows: Tensor) -> Tensor:
        observed, actions, stakes = (each[rows].float() for each in self._memory)
        costs = ((self.actor(observed) - actions)[:, None] @ stakes).square().sum(dim=(1, 2))
        loss: Tensor = (costs + _WILD**2).sqrt().mean() - _WILD
        return loss
