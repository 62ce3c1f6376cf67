"""Training the in-between estimator on a pack. Needs only torch, numpy and safetensors."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ....rigs import smpl
from ...inbetween.estimator import SPANS, Estimator, EstimatorConfig, curves, save_estimator
from ...inbetween.features import PLACED, GapView
from ..bases import Base
from ..corpus.pack import RECORDED, load_pack
from ..descent import Objective, optimise, take_up
from ..loop import Budget, Update, checkpoint_of, run_on
from .draws import GapDraws

_FIT_GAPS, _FIT_BATCH, _FIT_TIMES = 20_000, 250, 14
_TIMES = 4


def train_gaps(
    pack_path: Path,
    output: Path,
    config: EstimatorConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train, writing usable weights to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.
    """
    pack = load_pack(pack_path, ("train", "val", RECORDED["train"], RECORDED["val"]))
    draws = GapDraws(pack, "train", device)
    has_validation = any(clip.split == "val" for clip in pack.clips)
    validation = GapDraws(pack, "val", device) if has_validation else None
    del pack
    torch.manual_seed(seed)
    model = Estimator(config).to(device)
    run = run_on(pack_path, seed, base)
    checkpoint, identity = checkpoint_of(output), run | asdict(config)
    if not take_up(model.load_state_dict, checkpoint, identity, base):
        _fit(model, draws, min(_FIT_GAPS, len(draws)))
    objective = Objective(
        model,
        partial(_loss, model, draws),
        config.batch,
        config.learning_rate,
        validation=partial(_loss, model, validation) if validation else None,
        save=lambda trained: save_estimator(model, output, run | trained),
        replayable=True,
        soap=True,
    )
    yield from optimise(objective, budget, checkpoint, identity)


def _spans(count: int, device: torch.device) -> Tensor:
    span = SPANS[0] + (SPANS[-1] - SPANS[0]) * torch.rand(count, device=device) ** 1.3
    return span.round().where(torch.rand_like(span) < 0.7, span)


@torch.no_grad()
def _fit(model: Estimator, draws: GapDraws, count: int) -> None:
    device = model.mean.device
    shares = (1 - torch.linspace(0, torch.pi, _FIT_TIMES + 2, device=device)[1:-1].cos()) / 2
    onto_curves = torch.linalg.pinv(curves(shares))
    shares, batches = shares[:, None].expand(-1, _FIT_BATCH), range(0, count, _FIT_BATCH)
    views = [GapView(draws.draw(_spans(_FIT_BATCH, device), shares[:0])[0]) for _ in batches]
    model.fit_inputs(torch.cat([v.linear for v in views]), torch.cat([v.features for v in views]))
    for index, span in enumerate(SPANS):
        inputs, coefficients = [], []
        for _ in batches:
            gaps, roots, turns = draws.draw(torch.full((_FIT_BATCH,), span, device=device), shares)
            view = GapView(gaps)
            offsets = view.offsets(shares, *view.seen(roots, turns))
            inputs.append(view.linear)
            coefficients.append((onto_curves @ offsets.flatten(1)).view(-1, _FIT_BATCH).T)
        model.fit_span(index, torch.cat(inputs), torch.cat(coefficients))
    # The network learns against the linear estimate as the weights file will store it.
    model.half().float()


def _loss(model: Estimator, draws: GapDraws) -> Tensor:
    """The joints' distance from the truth, about as a share of interpolation's."""
    count, device = model.config.batch, model.mean.device
    span = _spans(count, device)
    shares = (
        torch.rand(_TIMES, count, device=device) + torch.arange(_TIMES, device=device)[:, None]
    ) / _TIMES
    # Frames near the keys are drawn more often, since the joins are what the eye catches.
    shares = shares.lerp(shares**2 * (3 - 2 * shares), 0.4)
    on_frames = (shares * span).round().clamp(min=1).minimum(span - 1) / span
    shares = on_frames.where(span % 1 == 0, shares)
    gaps, roots, turns = draws.draw(span, shares)
    view = GapView(gaps)
    turns, places = view.seen(roots, turns)
    offsets = model(view, span, shares)
    joints, ankles = view.posed(shares, offsets)
    swings = (offsets - view.offsets(shares, turns, places))[:, len(PLACED) :]
    # Turns count a little in their own right, since twist moves no joint.
    parts = [(joints - places, 1.0), (ankles - places[:, smpl.ANKLES], 0.2), (swings, 0.08)]
    # Each network learns alone, so that their errors differ.
    if model.trajectories:
        parts.append((view.plain(shares) + model.trajectories(view, curves(shares.T)) - places, 1))
    error = sum(
        weight * (part.square().sum(dim=2) + 1e-7).sqrt().mean(dim=(0, 1)) for part, weight in parts
    )
    return (error / (0.002 * (span + 1))).mean()
