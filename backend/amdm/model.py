"""The A-MDM model: a space, a network and a noise schedule."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..diffusion.schedule import NoiseSchedule
from ..diffusion.weights import lay_out_for_sampling, rebuilding, save_model
from .config import AmdmConfig
from .network import Network
from .space import COURSE, OUTLOOK, FrameState, StepSpace

# Changes the clean estimate of a denoising step: (code, step, the linear guess) to a code.
Edit = Callable[[Tensor, int, Tensor], Tensor]

_KIND = "amdm"
# The parts of the code, each with its weight in the loss.
_PARTS = ((slice(0, COURSE), 0.2), (slice(COURSE, OUTLOOK), 0.25), (slice(OUTLOOK, None), 0.55))
# In metres a frame, and the loss for each of those that a planted foot slips.
_PLANTED, _SLIP_LOSS = 0.01, 50.0
_RETURN = 0.7


class Amdm(nn.Module):
    """Predicts the clean step to the next frame from a noisy one, two frames and perhaps a key."""

    def __init__(self, config: AmdmConfig) -> None:
        super().__init__()
        self.config = config
        self.space = StepSpace(config.coefficients)
        self.network = Network(config, self.space.described_size, self.space.code_size)
        self.schedule = NoiseSchedule(config.diffusion_steps)

    def denoise(self, noisy: Tensor, step: Tensor | int, context: Tensor) -> Tensor:
        """The best estimate under the Gaussian that the network proposes.

        A body at rest needs a variance near 0, which a plain correction would only approximate.
        """
        kept, spread = self.schedule.kept[step, None], self.space.spread
        signal = kept * spread**2
        scaled = noisy * torch.rsqrt(signal + 1 - kept)
        mean, log_variance = self.network(scaled, step, context).chunk(2, dim=-1)
        trust = torch.sigmoid(log_variance + torch.log(signal / (1 - kept)))
        return torch.lerp(mean * spread, noisy * kept.rsqrt(), trust)

    def loss(self, state: FrameState, steps: Tensor, strides: Tensor) -> tuple[Tensor, Tensor]:
        """The loss for the true steps, and the last two frames after the model's own.

        Args:
            strides: How far the toes and ankles truly move, shape (batch, 4, 3).
        """
        guess, described = self.space.read(state)
        clean = self.space.encode(steps - guess, state.left)
        step = torch.randint(self.config.diffusion_steps, (len(clean),), device=clean.device)
        noisy = self.schedule.noised(clean, step, torch.randn_like(clean))
        estimate = self.denoise(noisy, step, self.network.read(described))
        kept, variance = self.schedule.kept[step, None], self.space.spread**2
        error = (estimate - clean).square()
        gaussian = variance * (1 - kept) / (kept * variance + 1 - kept)
        # The square roots keep rare, wild frames from drowning out the quiet ones.
        losses = [
            weight * (error[:, part].sum(dim=1) / gaussian[:, part].sum(dim=1) + 1e-4).sqrt()
            for part, weight in _PARTS
        ]
        made = self.space.advanced(state.recent, guess + self.space.decode(estimate, state.left))
        slip = (self.space.feet(made).diff(dim=1)[:, 0] - strides)[..., :2].square().sum(dim=-1)
        planted = strides.norm(dim=-1) < _PLANTED
        losses.append(_SLIP_LOSS * ((slip * planted).mean(dim=1) + 1e-8).sqrt())
        return torch.stack(losses).sum(dim=0).mean(), made.detach()

    def sample(self, state: FrameState, noise: Tensor, edit: Edit | None = None) -> Tensor:
        """One step for each state.

        Args:
            noise: Shape (diffusion steps, batch, code size).
        """
        guess, described = self.space.read(state)
        context = self.network.read(described)

        def estimate(noisy: Tensor, step: int) -> Tensor:
            code = self.denoise(noisy, step, context)
            return edit(code, step, guess) if edit else code

        return guess + self.space.decode(self.schedule.sample(estimate, noise), state.left)


def returning(recent: Tensor, course: Tensor) -> Tensor:
    """The next frame of a critically damped return from the two frames ``recent`` to a motion.

    Args:
        course: That motion on the same two frames and the next, shape (batch, 3, frame size).
    """
    before, now = (recent - course[:, :2]).unbind(1)
    return course[:, 2] + 2 * _RETURN * now - _RETURN**2 * before


def save_amdm(model: Amdm, path: Path, provenance: dict[str, Any]) -> None:
    save_model(path, _KIND, model, {"config": asdict(model.config), "provenance": provenance})


def load_amdm(path: Path) -> Amdm:
    with rebuilding(path, _KIND) as (tensors, about):
        model = Amdm(AmdmConfig(**about["config"]))
        model.load_state_dict(tensors)
    lay_out_for_sampling(model)
    return model.eval().requires_grad_(False)
