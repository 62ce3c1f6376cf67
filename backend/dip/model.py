"""The DiP model: a space, a network and a noise schedule."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..diffusion.graphs import Graphs
from ..diffusion.packed import pack_for_sampling
from ..diffusion.schedule import Schedule
from ..diffusion.spaces import CompactSpace, FrameSpace
from ..diffusion.weights import lay_out_for_sampling, rebuilding, save_model
from . import targets as slots
from .config import DipConfig
from .guided import guided
from .keys import Gains, KeyAdapter, Keys, Sight
from .networks import Conditions, GatedMlp, TransformerDecoder
from .reader import Reader
from .targets import Targets

_KIND = "dip"
_TEXT_NOISE, _TEXT_DROPOUT, _PREFIX_NOISE = 0.25, 0.15, 0.1
_KEYED_TEXT_DROPOUT = 0.5
_TARGET_LOSS, _GAP_LOSS = 1.0, 8.0


class Dip(nn.Module):
    """Predicts the clean future from a noisy one, a clean prefix, text, targets and a key.

    Attributes:
        text_encoder: The name of the frozen encoder whose features the model was trained on.
        key_adapter: What the model has learned about keys, if anything.
        reader: Recognises the actions that the model was taught by name, if any.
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
        self.key_adapter: KeyAdapter | None = None
        self.reader: Reader | None = None
        self._gains: Gains = {}
        self._graphs = Graphs()

    def add_key_adapter(self) -> KeyAdapter:
        """Give the model an untrained adapter, in place of any that it has."""
        self.key_adapter = KeyAdapter(self.config).to(self.space.spread.device)
        return self.key_adapter

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Load a saved state, which may or may not have a key adapter and a reader."""
        self.key_adapter = None
        if any(name.startswith("key_adapter.") for name in tensors):
            self.add_key_adapter()
        anchors, device = tensors.get("reader.anchors"), self.space.spread.device
        self.reader = None if anchors is None else Reader(*anchors.shape).to(device)
        self.load_state_dict(tensors)

    @property
    def takes_keys(self) -> bool:
        """Whether a key can be given whole. Otherwise only targets can stand for it."""
        return isinstance(self.space, CompactSpace)

    def denoise(
        self, noisy: Tensor, step: Tensor, given: Conditions, sight: Sight | None = None
    ) -> Tensor:
        """The best estimate if the data were Gaussian, corrected within what that leaves open."""
        kept, spread = self.schedule.kept[step, None], self.space.spread
        scale = torch.rsqrt(kept * spread**2 + 1 - kept)
        seen, told, adapter = noisy * scale, given, self.key_adapter
        if sight and adapter:
            seen, told, state = adapter.before(seen, step, given, sight)
        correction: Tensor = self.network(seen, step, told)
        gaussian = kept.sqrt() * spread * scale * noisy
        estimate = spread * scale * (gaussian + (1 - kept).sqrt() * correction)
        if sight and adapter:
            pulled = sight.pull(estimate, step)
            correction = adapter.after(state, noisy * scale, pulled / spread, given.prefix)
            estimate = estimate + spread * scale * (1 - kept).sqrt() * correction
        return sight.pull(estimate, step) if sight else estimate

    def loss(
        self,
        prefix: Tensor,
        clean: Tensor,
        text: Tensor,
        targets: Targets,
        keys: Keys | None = None,
        dropout: Tensor | float = _TEXT_DROPOUT,
    ) -> Tensor:
        """The denoising loss plus the target loss, for a batch of codes in the model's space.

        With keys, the joints' error on the way to them is added.

        Args:
            dropout: The chance that a text is withheld: one number, or shape (batch, 1).
        """
        batch, device, steps = len(clean), clean.device, self.config.diffusion_steps
        if keys:
            # A key has most to say while the noise still hides the motion.
            step = (steps * torch.rand(batch // keys.group, device=device) ** 0.6).long()
            step = step.clamp(max=steps - 1).repeat_interleave(keys.group)
        else:
            step = torch.randint(steps, (batch,), device=device)
        text = text * self.text_size**0.5 + _TEXT_NOISE * torch.randn_like(text)
        dropout = _KEYED_TEXT_DROPOUT if keys else dropout
        text = text * (torch.rand(batch, 1, device=device) > dropout)
        # Noise on the prefix prepares the network for its own output and the simulator's.
        rough = prefix + _PREFIX_NOISE * torch.randn_like(prefix)
        given = Conditions(rough, text, self._describe(targets, prefix))
        noisy = self.schedule.noised(clean, step, torch.randn_like(clean))
        estimate = self.denoise(noisy, step, given, self._sight(keys, prefix))
        weight = 1 / (1.05 - self.schedule.kept[step])
        error = (estimate - clean).square().mean(dim=1) * weight
        future = self.space.decode(estimate, prefix, slots.COLUMNS)
        # The square roots keep rare, wild windows from drowning out the quiet ones.
        target_error = (slots.misses(future, targets).square().sum(dim=(1, 2)) + 0.03**2).sqrt()
        loss = (error + 1e-4).sqrt() + _TARGET_LOSS * (target_error - 0.03)
        if keys:
            strayed = future - self.space.decode(clean, prefix, slots.COLUMNS)
            gap = torch.arange(future.shape[1], device=device) < keys.frames[:, None]
            gap_error = (strayed.square().mean(dim=2) * gap).sum(dim=1) / gap.sum(dim=1)
            loss = loss + _GAP_LOSS * (gap_error * weight + 1e-6).sqrt()
        return loss.mean()

    @torch.inference_mode()
    def sample(
        self,
        prefix: Tensor,
        text: Tensor | None,
        targets: Targets,
        noise: Tensor,
        guidance: float,
        key: Keys | None = None,
    ) -> Tensor:
        """Futures of one prefix, shape (candidates, frames, columns).

        Args:
            prefix: Feature rows relative to the last of them, shape (1, frames, columns).
            text: A unit vector from the text encoder, shape (1, size).
            noise: Shape (diffusion steps, candidates, space size).
            key: One key. With it, guidance is on the text alone.
        """
        code = self.space.encode_prefix(prefix)
        if text is not None and self.reader:
            text = self.reader(text)
        text = code.new_zeros(1, self.text_size) if text is None else text * self.text_size**0.5
        described = self._describe(targets, code)
        # The first of the pair is told nothing, and guidance pushes away from it.
        texts = torch.cat([torch.zeros_like(text), text])
        described = torch.cat([described if key else torch.zeros_like(described), described])
        pair, strength = (code.expand(2, -1), texts, described), code.new_full((), guidance)
        if key and self.takes_keys:
            clean = self._walk_to_key(noise, strength, Conditions(*pair), key)
        else:
            clean = self._graphs.run(self._walk, noise, strength, *pair)
        return self.space.decode(clean, code)

    def _walk(self, noise: Tensor, guidance: Tensor, *pair: Tensor) -> Tensor:
        """Sample by `denoise`, guided, with its factors for all the steps worked out first."""
        kept, spread = self.schedule.kept[:, None], self.space.spread
        scale = torch.rsqrt(kept * spread**2 + 1 - kept)
        gaussian, left_open = kept.sqrt() * spread**2 * scale, spread * scale * (1 - kept).sqrt()
        correct = guided(self.network, Conditions(*pair), guidance)

        def estimate(noisy: Tensor, step: int) -> Tensor:
            seen = noisy * scale[step]
            return torch.addcmul(gaussian[step] * seen, left_open[step], correct(seen, step))

        return self.schedule.sample(estimate, noise)

    def _walk_to_key(self, noise: Tensor, guidance: Tensor, pair: Conditions, key: Keys) -> Tensor:
        count = noise.shape[1]
        given = Conditions(*(each.repeat_interleave(count, dim=0) for each in vars(pair).values()))
        rows, frames = key.rows.expand(2 * count, -1), key.frames.expand(2 * count)
        sight = self._sight(Keys(rows, frames, 2 * count, key.resting), given.prefix)

        def estimate(noisy: Tensor, step: int) -> Tensor:
            steps = torch.full((2 * count,), step, device=noisy.device)
            free, told = self.denoise(noisy.repeat(2, 1), steps, given, sight).chunk(2)
            return free.lerp(told, guidance)

        return self.schedule.sample(estimate, noise)

    def _sight(self, keys: Keys | None, prefix: Tensor) -> Sight | None:
        if keys is None or not isinstance(self.space, CompactSpace):
            return None
        return Sight(self.space, self.schedule.kept, self._gains, keys, prefix)

    def _describe(self, targets: Targets, prefix: Tensor) -> Tensor:
        nothing = prefix.new_zeros(len(prefix), self.space.size)
        return slots.describe(targets, self.space.decode(nothing, prefix, slots.COLUMNS))

    def settings(self) -> dict[str, Any]:
        """What is needed to build the same model again."""
        text = {"text_encoder": self.text_encoder, "text_size": self.text_size}
        return {"config": asdict(self.config), **text}


def save_dip(model: Dip, path: Path, provenance: dict[str, Any]) -> None:
    save_model(path, _KIND, model, {**model.settings(), "provenance": provenance})


def load_dip(path: Path) -> Dip:
    with rebuilding(path, _KIND) as (tensors, about):
        model = Dip(DipConfig(**about["config"]), about["text_encoder"], about["text_size"])
        model.restore(tensors)
    lay_out_for_sampling(model)
    pack_for_sampling(model.network)
    return model.eval()
