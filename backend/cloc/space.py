"""What is diffused: how far states and actions are from a linear first guess, in its spread."""

import torch
from torch import Tensor, nn

from ..physics.policy.observation import NAMES

_RIDGE = 1e-3
# The next frames are guessed so well that a plan one frame old would be far out. No spread is
# less than this share of the widest of its kind.
_LEAST_SPREAD = 0.2
_MOST_SENSED = 8.0


class Normaliser(nn.Module):
    """Scales senses for the networks, and appends a 1."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(len(NAMES)))
        self.register_buffer("spread", torch.ones(len(NAMES)))

    def fit(self, senses: Tensor) -> None:
        self.mean[:], self.spread[:] = senses.mean(dim=0).half(), (senses.std(dim=0) + 0.01).half()

    def forward(self, senses: Tensor) -> Tensor:
        scaled = ((senses - self.mean) / self.spread).clamp(-_MOST_SENSED, _MOST_SENSED)
        return nn.functional.pad(scaled, (0, 1), value=1.0)


class Guess(nn.Module):
    """A ridge regression from the scaled senses to a vector on each of the coming frames."""

    weights: Tensor
    spread: Tensor

    def __init__(self, frames: int, size: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(frames, len(NAMES) + 1, size))
        self.register_buffer("spread", torch.ones(frames, size))

    def fit(self, sensed: Tensor, values: Tensor) -> None:
        """``values`` has the shape (samples, frames, size)."""
        damping = _RIDGE * len(sensed) * torch.eye(sensed.shape[1], device=sensed.device)
        damping[-1] = 0
        solver = torch.linalg.solve(sensed.T @ sensed + damping, sensed.T)
        # The networks learn against the guess as the weights file will store it.
        self.weights[:] = (solver @ values.transpose(0, 1)).half()
        spread = (values - self(sensed, torch.arange(len(self.weights)))).std(dim=0)
        self.spread[:] = (spread.maximum(_LEAST_SPREAD * spread.amax(dim=0)) + 1e-3).half()

    def forward(self, sensed: Tensor, frames: Tensor) -> Tensor:
        return (sensed @ self.weights[frames]).transpose(0, 1)

    def residuals(self, sensed: Tensor, frames: Tensor, values: Tensor) -> Tensor:
        return (values - self.forward(sensed, frames)) / self.spread[frames]

    def values(self, sensed: Tensor, frames: Tensor, residuals: Tensor) -> Tensor:
        return self.forward(sensed, frames) + residuals * self.spread[frames]
