"""The cosine noise schedule and DDPM sampling, for models that predict the clean signal."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn


class NoiseSchedule(nn.Module):
    """Step 0 is nearly clean and the last step is nearly pure noise (Nichol and Dhariwal 2021).

    Attributes:
        kept: The cumulative alpha of each step: the share of the signal's variance that is left.
    """

    kept: Tensor

    def __init__(self, steps: int) -> None:
        super().__init__()
        times = torch.linspace(0, 1, steps + 1, dtype=torch.float64)
        curve = torch.cos((times + 0.008) / 1.008 * math.pi / 2) ** 2
        kept = torch.cumprod((curve[1:] / curve[:-1]).clamp(min=0.001), dim=0)
        self.register_buffer("kept", kept.float(), persistent=False)
        self._kept = kept.tolist()

    def noised(self, clean: Tensor, step: Tensor, noise: Tensor) -> Tensor:
        kept = self.kept[step, None]
        return kept.sqrt() * clean + (1 - kept).sqrt() * noise

    def sample(self, denoise: Callable[[Tensor, int], Tensor], noise: Tensor) -> Tensor:
        """Walk the DDPM posterior from noise to a clean signal.

        Args:
            denoise: The clean estimate for a noisy batch and its step.
            noise: Shape (steps, batch, size). The last entry is the starting point.
        """
        noisy = noise[-1]
        for step in range(len(self._kept) - 1, 0, -1):
            kept, kept_before = self._kept[step], self._kept[step - 1]
            beta = 1 - kept / kept_before
            share = math.sqrt(kept_before) * beta / (1 - kept)
            left = math.sqrt(1 - beta) * (1 - kept_before) / (1 - kept)
            spread = math.sqrt(beta * (1 - kept_before) / (1 - kept))
            mean = torch.add(left * noisy, denoise(noisy, step), alpha=share)
            noisy = torch.add(mean, noise[step - 1], alpha=spread)
        return denoise(noisy, 0)
