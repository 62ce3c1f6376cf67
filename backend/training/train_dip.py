"""Training DiP on a pack. Needs only torch, numpy and safetensors."""

import math
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from ...rigs.errors import InputError
from ..diffusion.features import FPS
from ..diffusion.weights import read_about
from ..dip import targets as slots
from ..dip.config import DipConfig
from ..dip.keys import Keys
from ..dip.model import Dip, load_dip, save_dip
from . import ranks
from .bases import Base
from .known import known_phrases
from .loop import (
    Budget,
    Validated,
    checkpoint_of,
    has_fast_bfloat16,
    optimise,
    run_on,
    steady_loss,
    take_up,
)
from .pack import Pack, load_pack
from .reading import fit_reader
from .windows import Windows, draw_windows

_FIT_WINDOWS = 40_000
_ENCODE_BATCH = 256
_TRANSITIONS = 0.55
# The chance that a window has targets at all, and then that each slot is among them.
_TARGETED = 0.5
_SLOT_CHANCES = (0.2, 0.07, 0.12, 0.12, 0.07, 0.07, 0.5, 0.45)
# The share of a batch that has keys; of those, the share whose key is beyond the plan, and the
# share that may have targets before it.
_KEYED, _FAR_KEYS, _KEYED_TARGETS = 0.25, 0.3, 0.6
_KEY_GROUP = 16

DipProgress = Validated


def train_dip(
    pack_path: Path,
    output: Path,
    config: DipConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    keys_for: Path | None = None,
    base: Base | None = None,
) -> Iterator[Validated]:
    """Train, writing usable weights to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.

    Args:
        keys_for: Weights for which to train only a new key adapter, so that they plan as before
            wherever there is no key. Of ``config``, only the batch and learning rate then count.
        base: Weights to fine-tune, whose settings ``config`` must have. Their reader is kept.
    """
    pack = load_pack(pack_path, ("train", "val"))
    torch.manual_seed(seed)
    run = run_on(pack_path, seed, base)
    if keys_for:
        model, earlier = _frozen(keys_for, pack).to(device), read_about(keys_for)["provenance"]
        learner: nn.Module = model.add_key_adapter()
    else:
        encoder = base.text_encoder(pack) if base else pack.text_encoder
        learner = model = Dip(config, encoder, pack.text_features.shape[1]).to(device)
    checkpoint, identity = checkpoint_of(output), run | model.settings()
    if keys_for:
        identity["keys_for"] = earlier | {"keys": None}
    fitted = bool(keys_for) or take_up(model.restore, checkpoint, identity, base)
    frames = model.config.prefix_frames, model.config.future_frames
    windows = draw_windows(pack, "train", *frames, device, 0 if keys_for else _TRANSITIONS)
    if not fitted:
        sample = windows.draw(min(_FIT_WINDOWS, len(windows.now)))[:, 0]
        model.space.fit(*windows.prefix_and_future(sample))
        # The network learns against the space as the weights file will store it.
        model.space.half().float()
        if model.takes_keys:
            model.add_key_adapter()
        if reader := fit_reader(pack):
            model.reader = reader.to(device)
        ranks.share(model)
    model.network.coarse = has_fast_bfloat16(device)
    keyed = config.batch if keys_for else int(_KEYED * config.batch) if model.key_adapter else 0
    sizes = config.batch - keyed, keyed
    training, validation = _Batches(model, windows, *sizes), None
    if any(clip.split == "val" and len(clip.motion) >= sum(frames) for clip in pack.clips):
        validation = _Batches(model, draw_windows(pack, "val", *frames, device), *sizes)
    hours = sum(len(clip.motion) for clip in pack.clips if clip.split == "train") / FPS / 3600
    learned = base.about.get("provenance", {}).get("phrases", ()) if base else ()
    phrases = {} if keys_for else {"phrases": known_phrases(pack, learned)}
    del pack

    held_out = None
    for progress in optimise(
        learner, training.loss, config.learning_rate, budget, checkpoint, identity
    ):
        if progress.saved:
            held_out = steady_loss(validation.loss) if validation else None
            provenance = run | {
                "hours_of_motion": round(hours, 2),
                "samples": progress.batches * config.batch,
                "minutes": round(progress.seconds / 60, 1),
                "device": device.type,
                "loss": progress.loss,
                "validation_loss": held_out,
                **phrases,
            }
            save_dip(model, output, earlier | {"keys": provenance} if keys_for else provenance)
        yield Validated(progress, held_out)


def _frozen(weights: Path, pack: Pack) -> Dip:
    model = load_dip(weights)
    if not model.takes_keys:
        raise InputError(f'{weights} diffuses raw frames. Only the "compact" space learns keys.')
    if model.text_size != pack.text_features.shape[1]:
        raise InputError(
            f'The pack\'s texts were encoded by "{pack.text_encoder}". Make it with '
            f'"{model.text_encoder}", as {weights} was.'
        )
    return model.requires_grad_(False)


class _Batches:
    def __init__(self, model: Dip, windows: Windows, plain: int, keyed: int) -> None:
        self.model, self.windows, self.sizes = model, windows, (plain, keyed)
        with torch.no_grad():
            texts = windows.text_features
            self.texts = model.reader(texts) if model.reader else texts
        self.codes: Tensor | None = None
        # Compact codes are small enough to keep, and cost as much to compute as a training step.
        if model.config.space == "compact":
            every = torch.arange(len(windows.now), device=windows.now.device)
            self.codes = torch.cat([self._encode(part) for part in every.split(_ENCODE_BATCH)])

    def _encode(self, windows: Tensor) -> Tensor:
        prefix, future = self.windows.prefix_and_future(windows)
        code = self.model.space.encode_prefix(prefix)
        return torch.cat([code, self.model.space.encode(future, code)], dim=1)

    def loss(self) -> Tensor:
        # Within one outer context, both parts share the network's casts of its weights.
        with torch.autocast(self.texts.device.type, enabled=False):
            parts = [n * self._loss(n, bool(keyed)) for keyed, n in enumerate(self.sizes) if n]
        return torch.stack(parts).sum() / sum(self.sizes)

    def _loss(self, count: int, keyed: bool) -> Tensor:
        windows, texts, steered = self.windows.draw(count, recorded=keyed).T
        codes = self._encode(windows) if self.codes is None else self.codes[windows]
        prefix, clean = codes.split([self.model.space.prefix_size, self.model.space.size], dim=1)
        if keyed:
            keys, targets = _draw_keys(self.windows, windows)
        else:
            keys, targets = None, draw_targets(self.windows, windows, steered.bool())
        withheld = self.windows.withheld(windows, texts)
        return self.model.loss(prefix, clean, self.texts[texts], targets, keys, withheld)


def draw_targets(source: Windows, windows: Tensor, steered: Tensor) -> slots.Targets:
    """Random targets that each window's own future meets. Steered windows get a ground target."""

    def chance(*shape: int) -> Tensor:
        return torch.rand(len(windows), *shape, device=windows.device)

    used = chance(slots.SLOTS) < source.rows.new_tensor(_SLOT_CHANCES)
    used &= chance(1) < _TARGETED
    used[:, slots.GROUND] |= steered
    used[:, slots.HEADING] |= steered & (chance() < 0.8)

    # Most windows' slots share one moment: within the plan, on its last frame as waypoints are,
    # or beyond it.
    moment = torch.where(chance(1) < 0.75, chance(1), chance(slots.SLOTS))
    # The pelvis's slot also serves as a second ground target, at a time of its own.
    second = used[:, slots.GROUND] & (chance() < 0.25)
    moment[:, slots.GROUND] *= torch.where(second, 0.45, 1)
    moment[:, 0] = torch.where(second, 0.5, moment[:, 0])
    horizon, farthest = source.future_frames, source.remaining[windows, None]
    near = horizon * (moment / 0.45).clamp(max=1) ** 0.7
    far = (farthest.clamp(max=slots.FARTHEST) - horizon) * ((moment - 0.8) / 0.2).clamp(min=0)
    frames = (near + far).ceil().clamp(min=1)

    values = slots.own_values(source.frames(windows, frames.long(), slots.COLUMNS))
    valid = used[..., None].repeat(1, 1, 3)
    part = chance(slots.GROUND)
    valid[:, : slots.GROUND, 2] &= part > 0.08
    valid[:, : slots.GROUND, :2] &= part[..., None] < 0.92
    valid[:, slots.GROUND, 2] = False
    valid[:, 0, 2] &= ~second
    valid[:, 0, :2] |= second[:, None]
    # A heading is asked for the short way round, so longer turns do not teach the angle.
    valid[:, slots.HEADING, 2] &= values[:, slots.HEADING, 2].abs() < torch.pi
    return slots.Targets(values, valid.float(), frames)


def _draw_keys(source: Windows, windows: Tensor) -> tuple[Keys, slots.Targets]:
    """A pose of each window's own future, with the targets it implies and at times earlier ones."""
    count, horizon, device = len(windows), source.future_frames, windows.device
    group = math.gcd(count, _KEY_GROUP)
    near, far, beyond = torch.rand(3, count // group, device=device).repeat_interleave(group, dim=1)
    frames = 1 + (horizon * near**0.6).long().clamp(max=horizon - 1)
    later = horizon + 1 + ((slots.FARTHEST - horizon) * far).long()
    frames = torch.where(beyond < _FAR_KEYS, later, frames)
    # A clip may end before a far key. One that ends with the plan has it a frame late.
    ahead = frames.minimum(source.remaining[windows])
    rows = source.frames(windows, ahead[:, None])[:, 0]
    frames = torch.where(frames > horizon, ahead.clamp(min=horizon + 1), frames)

    own = draw_targets(source, windows, torch.zeros_like(windows, dtype=torch.bool))
    earlier = (own.frames < frames[:, None]) & own.valid.any(dim=-1)
    earlier &= torch.rand(count, 1, device=device) < _KEYED_TARGETS
    values, valid = slots.slot_values(rows), torch.zeros_like(own.valid)
    valid[:, [0, slots.HEADING]] = valid[:, slots.GROUND, :2] = 1
    targets = slots.Targets(
        torch.where(earlier[..., None], own.values, values),
        torch.where(earlier[..., None], own.valid, valid),
        torch.where(earlier, own.frames, frames[:, None]),
    )
    return Keys(rows, frames, group), targets
