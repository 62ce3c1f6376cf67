"""The DiP model: a space, a network and a noise schedule."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...rigs.errors import InputError
from ..diffusion.schedule import Schedule
from ..diffusion.spaces import CompactSpace, FrameSpace
from ..diffusion.weights import load_weights, save_weights
from . import targets as slots
from .config import DipConfig
from .networks import Conditions, GatedMlp, TransformerDecoder
from .targets import Targets

_KIND = "dip"
_TEXT_NOISE, _TEXT_DROPOUT, _PREFIX_NOISE = 0.25, 0.15, 0.1
_TARGET_LOSS = 1.0


class Dip(nn.Module):
    """Predicts the clean future from a noisy one, a clean prefix, text and targets.

    Attributes:
        text_encoder: The name of the frozen encoder whose features the model was trained on.
    """

    def __init__(self, config: DipConfig, text_encoder: str, text_size: int) -> None:
        super().__init__()
        self.config, self.text_encoder, self.text_size = config, text_encoder, text_size
        frames = config.prefix_frames, config.future_frames
        self.space = (
            CompactSpace(*frames, config.prefix_size, config.coefficients)
            if config.space == "compact"
            else FrameSpace(*frames)
        )
        network = GatedMlp if config.network == "mlp" else TransformerDecoder
        self.network = network(config, self.space.prefix_size, self.space.size, text_size)
        self.schedule = Schedule(config.diffusion_steps)

    def denoise(self, noisy: Tensor, step: Tensor, given: Conditions) -> Tensor:
        """The best estimate if the data were Gaussian, corrected within what that leaves open."""
        kept, spread = self.schedule.kept[step, None], self.space.spread
        scale = torch.rsqrt(kept * spread**2 + 1 - kept)
        correction: Tensor = self.network(noisy * scale, step, given)
        gaussian = kept.sqrt() * spread * scale * noisy
        return spread * scale * (gaussian + (1 - kept).sqrt() * correction)

    def loss(self, prefix: Tensor, clean: Tensor, text: Tensor, targets: Targets) -> Tensor:
        """The denoising loss plus the target loss, for a batch of codes in the model's space."""
        batch, device = len(clean), clean.device
        step = torch.randint(self.config.diffusion_steps, (batch,), device=device)
        text = text * self.text_size**0.5 + _TEXT_NOISE * torch.randn_like(text)
        text = text * (torch.rand(batch, 1, device=device) > _TEXT_DROPOUT)
        # Noise on the prefix prepares the network for its own output and the simulator's.
        rough = prefix + _PREFIX_NOISE * torch.randn_like(prefix)
        given = Conditions(rough, text, self._describe(targets, prefix))
        noisy = self.schedule.noised(clean, step, torch.randn_like(clean))
        estimate = self.denoise(noisy, step, given)
        error = (estimate - clean).square().mean(dim=1) / (1.05 - self.schedule.kept[step])
        missed = slots.misses(self.space.decode(estimate, prefix, slots.COLUMNS), targets)
        # The square roots keep rare, wild windows from drowning out the quiet ones.
        target_error = (missed.square().sum(dim=(1, 2)) + 0.03**2).sqrt() - 0.03
        return ((error + 1e-4).sqrt() + _TARGET_LOSS * target_error).mean()

    @torch.inference_mode()
    def sample(
        self, prefix: Tensor, text: Tensor | None, targets: Targets, noise: Tensor, guidance: float
    ) -> Tensor:
        """Futures of one prefix, shape (candidates, frames, columns).

        Args:
            prefix: Feature rows relative to the last of them, shape (1, frames, columns).
            text: A unit vector from the text encoder, shape (1, size).
            noise: Shape (diffusion steps, candidates, space size).
        """
        count = noise.shape[1]
        code = self.space.encode_prefix(prefix)
        text = code.new_zeros(1, self.text_size) if text is None else text * self.text_size**0.5
        # The first half of the batch is told nothing, and guidance pushes away from it.
        told = (torch.arange(2 * count, device=code.device) >= count)[:, None]
        described = self._describe(targets, code)
        given = Conditions(code.expand(2 * count, -1), text * told, described * told)

        def guided(noisy: Tensor, step: int) -> Tensor:
            steps = torch.full((2 * count,), step, device=noisy.device)
            free, conditioned = self.denoise(noisy.repeat(2, 1), steps, given).chunk(2)
            return free.lerp(conditioned, guidance)

        return self.space.decode(self.schedule.sample(guided, noise), code)

    def _describe(self, targets: Targets, prefix: Tensor) -> Tensor:
        nothing = prefix.new_zeros(len(prefix), self.space.size)
        return slots.describe(targets, self.space.decode(nothing, prefix, slots.COLUMNS))

    def settings(self) -> dict[str, Any]:
        """What is needed to build the same model again."""
        text = {"text_encoder": self.text_encoder, "text_size": self.text_size}
        return {"config": asdict(self.config), **text}


def save_dip(model: Dip, path: Path, provenance: dict[str, Any]) -> None:
    tensors = {name: tensor.half() for name, tensor in model.state_dict().items()}
    save_weights(path, _KIND, tensors, {**model.settings(), "provenance": provenance})


def load_dip(path: Path) -> Dip:
    tensors, about = load_weights(path, _KIND)
    try:
        model = Dip(DipConfig(**about["config"]), about["text_encoder"], about["text_size"])
        model.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"The weights in {path} do not match their settings: {error}") from error
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            # The small batches of sampling multiply faster by weights stored input first.
            layer.weight.data = layer.weight.data.T.contiguous().T
    return model.eval()
