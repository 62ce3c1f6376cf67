"""Training DiP on a pack. Needs only torch, numpy and safetensors."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ....rigs.errors import InputError
from ...devices import has_fast_bfloat16
from ...diffusion.features import FPS
from ...diffusion.spaces import CompactSpace
from ...diffusion.weights import read_about
from ...dip.codes import ANY
from ...dip.config import DipConfig
from ...dip.high_band import HighBand
from ...dip.model import Dip, load_dip, repertoire_of, save_dip
from ...script.repertoire import Repertoire, combined
from .. import ranks
from ..bases import Base
from ..corpus.locomotion import kind_of
from ..corpus.pack import Pack, load_pack
from ..descent import Objective, optimise, take_up
from ..loop import Budget, Update, checkpoint_of, run_on
from .batches import Batches
from .high_band import fit_high_band
from .windows import ClipWindows, PerformanceWindows

_FIT_WINDOWS, _FIT_BATCH = 40_000, 2_000
_PLAIN = ("stand", "walk", "start", "side", "pivot", "turn", "run")


def train_dip(
    pack_path: Path,
    output: Path,
    config: DipConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    keys_for: Path | None = None,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train, writing usable weights to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.

    Args:
        keys_for: Weights for which to train only a new key adapter, so that they plan as before
            wherever there is no key. Of ``config``, only the batch and learning rate then count.
        base: Weights to fine-tune, whose settings ``config`` must have.
    """
    pack = load_pack(pack_path, ("train", "val"))
    torch.manual_seed(seed)
    run = run_on(pack_path, seed, base)
    if keys_for:
        model, earlier = _frozen(keys_for).to(device), read_about(keys_for)["provenance"]
        learner: nn.Module = model.add_key_adapter()
    else:
        learner = model = _started(config, pack, base).to(device)
    checkpoint, identity = checkpoint_of(output), run | model.settings()
    if keys_for:
        identity["keys_for"] = earlier | {"keys": None}
    resumed = not keys_for and take_up(model.restore, checkpoint, identity)
    fitted = keys_for or resumed or base

    frames = model.config.prefix_frames, model.config.future_frames
    clips, locomotion = _clip_windows(pack, "train", *frames, device)
    if not clips:
        raise InputError(f'The pack has no "train" clip of {sum(frames)} frames.')
    performances = None
    if pack.motions and not keys_for:
        learned = pack.repertoire.performances
        performances = PerformanceWindows(learned, pack.motions, *frames, device)
    if not fitted:
        _fit_space(model, clips, sum(len(clip.motion) for clip in pack.clips))
    if performances and model.takes_keys and not model.detail:
        _fit_detail(model, performances, sum(map(len, pack.motions)))
    if performances and not resumed:
        _fit_high_band(model, pack)
    model.network.coarse = has_fast_bfloat16(device)
    training = Batches(model, config.batch, performances, clips, locomotion, bool(keys_for))
    unseen, locomotion = _clip_windows(pack, "val", *frames, device)
    validation = unseen and Batches(model, config.batch, None, unseen, locomotion, bool(keys_for))
    hours = sum(len(clip.motion) for clip in pack.clips if clip.split == "train") / FPS / 3600
    del pack

    def save(trained: dict[str, Any]) -> None:
        provenance = run | {"hours_of_motion": round(hours, 2)} | trained
        save_dip(model, output, earlier | {"keys": provenance} if keys_for else provenance)

    objective = Objective(
        learner,
        training.loss,
        config.batch,
        config.learning_rate,
        validation=validation.loss if validation else None,
        save=save,
        replayable=True,
    )
    yield from optimise(objective, budget, checkpoint, identity)


def _frozen(weights: Path) -> Dip:
    model = load_dip(weights)
    if not model.takes_keys:
        raise InputError(f'{weights} diffuses raw frames. Only the "compact" space learns keys.')
    return model.requires_grad_(False)


def _started(config: DipConfig, pack: Pack, base: Base | None) -> Dip:
    """A model of the pack's repertoire, with all that the base has learned, if there is one."""
    if not pack.motions:
        raise InputError("The pack has no performance. Make it again with `bodydouble corpus`.")
    known = (base and repertoire_of(base.about)) or Repertoire()
    repertoire = pack.repertoire if pack.complete else combined(known, pack.repertoire)
    encoder = base.text_encoder(pack) if base else pack.text_encoder
    model = Dip(config, encoder, pack.text_features.shape[1], repertoire)
    tensors, own = dict(base.tensors) if base else {}, model.state_dict()

    features: dict[str, Tensor] = {}
    for source, rows in (
        (known, tensors.pop("phrase_features", ())),
        (pack.repertoire, torch.from_numpy(pack.text_features)),
    ):
        features.update(zip((text for text, _ in source.phrases), rows, strict=True))
    own["phrase_features"] = torch.stack([features[text].float() for text, _ in repertoire.phrases])

    if known.performances:
        own |= HighBand(len(repertoire.performances)).state_dict(prefix="high_band.")
        sources = {each.source: row for row, each in enumerate(known.performances)}
        kept = [row for row, each in enumerate(repertoire.performances) if each.source in sources]
        were = [sources[repertoire.performances[row].source] for row in kept]
        own["codes.table"][0] = tensors["codes.table"][0]
        for name, first in (("codes.table", 1), ("high_band.table", 0), ("high_band.learned", 0)):
            if name in tensors:
                own[name][first:][kept] = tensors.pop(name)[first:][were].float()
    model.restore(own | {k: v for k, v in tensors.items() if not k.startswith("reader.")})
    return model


def _clip_windows(
    pack: Pack, split: str, prefix: int, future: int, device: torch.device
) -> tuple[ClipWindows | None, tuple[bool, ...] | None]:
    """A split's windows, and which of its clips are plain locomotion, if any are."""
    clips = [c for c in pack.clips if c.split == split and len(c.motion) >= prefix + future]
    plain = tuple(kind_of(clip.caption) in _PLAIN for clip in clips)
    windows = ClipWindows(clips, prefix, future, device) if clips else None
    return windows, plain if any(plain) else None


def _fit_space(model: Dip, clips: ClipWindows, frames: int) -> None:
    prefix, future = model.config.prefix_frames, model.config.future_frames
    batches = range(-(-min(_FIT_WINDOWS, 2 * frames) // _FIT_BATCH))
    rows = torch.cat([clips.draw(_FIT_BATCH, ANY).rows[:, : prefix + future] for _ in batches])
    model.space.fit(rows[:, :prefix], rows[:, prefix:])
    # The network learns against the space as the weights file will store it.
    model.space.half().float()
    if model.takes_keys:
        model.add_key_adapter()
    ranks.share(model)


def _fit_high_band(model: Dip, pack: Pack) -> None:
    assert model.repertoire
    if model.high_band is None:
        model.high_band = HighBand(len(model.repertoire.performances)).to(model.space.spread.device)
    fit_high_band(model.high_band, pack.repertoire.performances, pack.motions)
    ranks.share(model)


def _fit_detail(model: Dip, performances: PerformanceWindows, frames: int) -> None:
    assert isinstance(model.space, CompactSpace)
    prefix, batches = model.config.prefix_frames, -(-min(_FIT_WINDOWS // 2, frames) // _FIT_BATCH)
    rows = torch.cat([performances.free(_FIT_BATCH) for _ in range(batches)])
    model.add_detail().fit(model.space, rows[:, :prefix], rows[:, prefix:])
    ranks.share(model)
