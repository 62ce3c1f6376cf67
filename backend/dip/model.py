"""The DiP model: a space, a network and a noise schedule."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..diffusion.graphs import Graphs
from ..diffusion.packed import pack_for_sampling
from ..diffusion.schedule import NoiseSchedule
from ..diffusion.spaces import CompactSpace, Encoder, FrameSpace
from ..diffusion.weights import lay_out_for_sampling, rebuilding, save_model
from ..script.repertoire import Repertoire
from . import slots
from .codes import Codes
from .config import DipConfig
from .detail import Detail
from .guidance import corrections
from .high_band import HighBand
from .keys import Gains, KeyAdapter, Keys, Sight
from .networks import Conditioning, GatedMlp, TransformerDecoder
from .reader import Reader
from .slots import Targets

_KIND = "dip"
_PREFIX_NOISE = 0.1
_TARGET_LOSS, _GAP_LOSS = 1.0, 8.0


class Dip(nn.Module):
    """Predicts the clean future from a noisy one, a clean prefix, a code, targets and a key.

    Attributes:
        text_encoder: The name of the frozen encoder that reads its prompts.
        repertoire: What it has learned. Version 1 weights have none, and take text for a code.
        codes: One for each of the repertoire's performances.
        phrase_features: The text encoder's, for each of the repertoire's phrases.
        key_adapter: What the model has learned about keys, if anything.
        detail: What it adds to a performance, if anything.
        high_band: The quick part of its performances, if it has that.
        reader: What version 1 weights pass their text through, if anything.
    """

    phrase_features: Tensor

    def __init__(
        self,
        config: DipConfig,
        text_encoder: str,
        text_size: int,
        repertoire: Repertoire | None = None,
    ) -> None:
        super().__init__()
        self.repertoire = repertoire
        if repertoire:
            self.codes = Codes(len(repertoire.performances), text_size)
            self.register_buffer("phrase_features", torch.zeros(len(repertoire.phrases), text_size))
        self.config, self.text_encoder, self.text_size = config, text_encoder, text_size
        frames = config.prefix_frames, config.future_frames
        self.space = (
            CompactSpace(*frames, config.prefix_size, config.coefficients)
            if config.space == "compact"
            else FrameSpace(*frames)
        )
        network = GatedMlp if config.network == "mlp" else TransformerDecoder
        self.network = network(config, self.space.prefix_size, self.space.size, text_size)
        self.schedule = NoiseSchedule(config.diffusion_steps)
        self.key_adapter: KeyAdapter | None = None
        self.detail: Detail | None = None
        self.high_band: HighBand | None = None
        self.reader: Reader | None = None
        self._gains: Gains = {}
        self._graphs = Graphs()

    def add_key_adapter(self) -> KeyAdapter:
        """Give the model an untrained adapter, in place of any that it has."""
        self.key_adapter = KeyAdapter(self.config).to(self.space.spread.device)
        return self.key_adapter

    def add_detail(self) -> Detail:
        assert isinstance(self.space, CompactSpace)
        self.detail = Detail(self.space, self.text_size).to(self.space.spread.device)
        return self.detail

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Load a saved state, which may or may not have each of the optional parts."""
        self.key_adapter = self.detail = None
        # In the order in which training adds them, since a checkpoint numbers the parameters.
        if any(name.startswith("key_adapter.") for name in tensors):
            self.add_key_adapter()
        if "detail.basis" in tensors:
            self.add_detail()
        anchors, device = tensors.get("reader.anchors"), self.space.spread.device
        codes = tensors.get("high_band.table")
        self.high_band = None if codes is None else HighBand(len(codes)).to(device)
        self.reader = None if anchors is None else Reader(*anchors.shape).to(device)
        self.load_state_dict(tensors)

    @property
    def takes_keys(self) -> bool:
        """Whether a key can be given whole. Otherwise only targets can stand for it."""
        return isinstance(self.space, CompactSpace)

    def denoise(
        self, noisy: Tensor, step: Tensor, given: Conditioning, sight: Sight | None = None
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

    @cached_property
    def _encoder(self) -> Encoder:
        """Gives a future's code and then its detail. Neither space changes once training starts."""
        space = self.space
        if not isinstance(space, CompactSpace):
            return space.encode
        fine = [self.detail.axes(space)] if self.detail else []
        return space.encoder(torch.cat([space.basis / space.scale[:, None, None], *fine]))

    def loss(
        self,
        rows: Tensor,
        code: Tensor,
        targets: Targets,
        keys: Keys | None = None,
        settled: Tensor | None = None,
    ) -> Tensor:
        """The denoising loss plus the target loss, for windows of feature rows.

        With keys, the joints' error on the way to them is added.

        Args:
            settled: Which windows are learned only as `recall` gives them.
        """
        before, after = rows.split([self.config.prefix_frames, self.config.future_frames], dim=1)
        prefix = self.space.encode_prefix(before)
        clean, missed = self._encoder(after, prefix).tensor_split([self.space.size], dim=1)
        batch, device, steps = len(clean), clean.device, self.config.diffusion_steps
        if keys:
            # A key has most to say while the noise still hides the motion.
            step = (steps * torch.rand(batch // keys.group, device=device) ** 0.6).long()
            step = step.clamp(max=steps - 1).repeat_interleave(keys.group)
        else:
            step = torch.randint(steps, (batch,), device=device)
        # Noise on the prefix prepares the network for its own output and the simulator's.
        rough = prefix + _PREFIX_NOISE * torch.randn_like(prefix)
        given = Conditioning(rough, code, self._describe(targets, prefix))
        noisy = self.schedule.noised(clean, step, torch.randn_like(clean))
        if settled is not None:
            noisy, step = noisy * ~settled[:, None], step.masked_fill(settled, steps - 1)
        estimate = self.denoise(noisy, step, given, self._sight(keys, prefix))
        weight = 1 / (1.05 - self.schedule.kept[step])
        error = (estimate - clean).square().mean(dim=1) * weight
        if self.detail and settled is not None and not keys:
            with torch.autocast(device.type, torch.bfloat16, self.network.coarse):
                fine = self.detail(estimate, rough, code) - missed
            error = error + settled * fine.square().sum(dim=1) / self.space.size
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
    def recall(
        self, prefix: Tensor, code: Tensor, targets: Targets, key: Keys | None = None
    ) -> Tensor:
        """The future of a performance. Arguments and result are as for `sample`.

        Its code, clock and prefix leave it only one future, which is the estimate of the noisiest
        step. The later steps would have nothing to decide, so they are neither trained nor taken.
        """
        past = self.space.encode_prefix(prefix)
        given = Conditioning(past, code, self._describe(targets, past))
        step = torch.full((1,), self.config.diffusion_steps - 1, device=past.device)
        clean = self.denoise(past.new_zeros(1, self.space.size), step, given)
        if sight := self._sight(key, past):
            clean = sight.pull(clean, step)
        elif self.detail:
            assert isinstance(self.space, CompactSpace)
            fine = self.detail.decode(self.space, self.detail(clean, past, code))
            return self.space.decode(clean, past) + fine
        return self.space.decode(clean, past)

    @torch.inference_mode()
    def sample(
        self,
        prefix: Tensor,
        code: Tensor,
        targets: Targets,
        noise: Tensor,
        guidance: float = 1.0,
        key: Keys | None = None,
    ) -> Tensor:
        """Futures of one prefix, shape (candidates, frames, columns).

        Args:
            prefix: Feature rows relative to the last of them, shape (1, frames, columns).
            code: Shape (1, text size).
            noise: Shape (diffusion steps, candidates, space size).
            guidance: How hard to push away from the same without targets. Version 1 weights push
                away from having no text as well, and with a key from that alone.
        """
        past = self.space.encode_prefix(prefix)
        given = Conditioning(past, code, self._describe(targets, past))
        if guidance != 1:
            free_code = code if self.repertoire else torch.zeros_like(code)
            free_targets = given.targets if key else torch.zeros_like(given.targets)
            codes, described = torch.cat([free_code, code]), [free_targets, given.targets]
            given = Conditioning(past.expand(2, -1), codes, torch.cat(described))
        strength = past.new_full((), guidance)
        if key and self.takes_keys:
            clean = self._walk_to_key(noise, strength, given, key)
        else:
            clean = self._graphs.run(self._walk, noise, strength, *vars(given).values())
        return self.space.decode(clean, past)

    def _walk(self, noise: Tensor, guidance: Tensor, *pair: Tensor) -> Tensor:
        """Sample by `denoise`, guided, with its factors for all the steps worked out first."""
        kept, spread = self.schedule.kept[:, None], self.space.spread
        scale = torch.rsqrt(kept * spread**2 + 1 - kept)
        gaussian, left_open = kept.sqrt() * spread**2 * scale, spread * scale * (1 - kept).sqrt()
        correct = corrections(self.network, Conditioning(*pair), guidance)

        def estimate(noisy: Tensor, step: int) -> Tensor:
            seen = noisy * scale[step]
            return torch.addcmul(gaussian[step] * seen, left_open[step], correct(seen, step))

        return self.schedule.sample(estimate, noise)

    def _walk_to_key(
        self, noise: Tensor, guidance: Tensor, pair: Conditioning, key: Keys
    ) -> Tensor:
        count, sides = noise.shape[1], len(pair.prefix)
        given = Conditioning(
            *(each.repeat_interleave(count, dim=0) for each in vars(pair).values())
        )
        rows, frames = key.rows.expand(sides * count, -1), key.frames.expand(sides * count)
        sight = self._sight(Keys(rows, frames, sides * count, key.resting), given.prefix)

        def estimate(noisy: Tensor, step: int) -> Tensor:
            steps = torch.full((sides * count,), step, device=noisy.device)
            each = self.denoise(noisy.repeat(sides, 1), steps, given, sight).chunk(sides)
            return each[0].lerp(each[-1], guidance)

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
    repertoire = model.repertoire.to_json() if model.repertoire else None
    about = {**model.settings(), "provenance": provenance, "repertoire": repertoire}
    save_model(path, _KIND, model, about)


def repertoire_of(about: dict[str, Any]) -> Repertoire | None:
    """The repertoire in a weights file's metadata."""
    return Repertoire.from_json(about["repertoire"]) if about.get("repertoire") else None


def load_dip(path: Path) -> Dip:
    with rebuilding(path, _KIND) as (tensors, about):
        text = about["text_encoder"], about["text_size"]
        model = Dip(DipConfig(**about["config"]), *text, repertoire_of(about))
        model.restore(tensors)
    lay_out_for_sampling(model)
    pack_for_sampling(model.network)
    return model.eval()
