"""Noise on tokens that each have their own level. Level 0 is none."""

import torch
from torch import Tensor, nn

from ..diffusion.schedule import NoiseSchedule


def emphasis_projection(size: int, emphasised: slice, factor: float) -> Tensor:
    """The paper's P = [AB; I], scaled so that what is not emphasised keeps its variance.

    Noise is added after it, so the root stays legible at levels that drown the pose. That is how
    guidance on the root leads the rest of the body.
    """
    mixing, weights = torch.randn(size, size) / size**0.5, torch.ones(size)
    weights[emphasised] = factor
    return (torch.cat([mixing * weights, torch.eye(size)]) / 2**0.5).half().float()


class Noising(nn.Module):
    """Tokens have the shape (batch, tokens, size), and their levels (batch, tokens)."""

    projection: Tensor
    kept: Tensor
    axes: Tensor
    powers: Tensor

    def __init__(self, projection: Tensor, levels: int) -> None:
        super().__init__()
        self.register_buffer("projection", projection)
        kept = torch.cat([torch.ones(1), NoiseSchedule(levels).kept])
        self.register_buffer("kept", kept, persistent=False)
        self._decompose()
        self.register_load_state_dict_post_hook(lambda *_: self._decompose())

    def _decompose(self) -> None:
        # Metal has no kernel for it.
        powers, axes = torch.linalg.eigh((self.projection.T @ self.projection).cpu())
        self.register_buffer("powers", powers.to(self.projection.device), persistent=False)
        self.register_buffer("axes", axes.to(self.projection.device), persistent=False)

    def noised(self, clean: Tensor, levels: Tensor, noise: Tensor) -> Tensor:
        kept = self.kept[levels, None]
        return kept.sqrt() * clean @ self.projection.T + (1 - kept).sqrt() * noise

    def estimate(self, noisy: Tensor, levels: Tensor) -> Tensor:
        """The clean token's posterior mean, were it a standard Gaussian."""
        kept = self.kept[levels, None]
        gains = kept.sqrt() / (kept * self.powers + 1 - kept)
        return (noisy @ self.projection @ self.axes * gains) @ self.axes.T

    def corrected(self, estimate: Tensor, levels: Tensor, correction: Tensor) -> Tensor:
        """Add a network's correction, scaled to what the estimate leaves uncertain."""
        kept = self.kept[levels, None]
        doubt = ((1 - kept) / (kept * self.powers + 1 - kept)).sqrt()
        return estimate + (correction @ self.axes * doubt) @ self.axes.T
