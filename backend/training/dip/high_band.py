"""Fitting DiP's high band to performances, which takes about a minute for a thousand of them."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ....rigs import smpl
from ....rigs.motion import Motion
from ...dip.high_band import JOINTS, REACH, STEP, HighBand, bands, taper
from ...script.repertoire import WRAP_DELAY, Performance
from ..corpus.performances import played

# How much a radian of each joint shows. Wrists are noisy, and have little to move.
_SHOWN = torch.tensor([0.4 if joint in smpl.WRISTS else 1.0 for joint in JOINTS])[:, None]
# In radians: a performance whose quick motion is smaller than this has none to speak of.
_QUIET = 0.008
_EPOCHS, _FEWEST_STEPS, _BATCH, _RATE = 90, 250, 512, 5e-3
# The share of that rate at which a fitted band learns more, and the steps in a usual performance.
_REHEARSING_RATE, _USUAL_STEPS = 0.2, 12


def fit_high_band(
    band: HighBand, performances: Sequence[Performance], motions: Sequence[Motion]
) -> None:
    """Learn the band's first performances. Any others are kept by rehearsing them."""
    places, parts = [], []
    for index, (own, motion) in enumerate(zip(performances, motions, strict=True)):
        if own.kind != "travel":
            parts.append(_quick(own, motion))
            places += [(index, step) for step in range(len(parts[-1]))]
    if not places:
        return
    device, count = band.table.device, len(performances)
    indices, steps = torch.tensor(places, device=device).T
    wanted, weights = torch.cat(parts).to(device), (taper() * _SHOWN**2).to(device)

    def squares(turns: Tensor) -> Tensor:
        return (turns.square() * weights).mean(dim=(1, 2, 3))

    def means(values: Tensor) -> Tensor:
        zeros = values.new_zeros(count)
        return zeros.scatter_reduce(0, indices, values, "mean", include_self=False)

    energy = means(squares(wanted))
    # A nod counts nearly as much as a punch, though it is far smaller.
    sizes = (energy[indices] + _QUIET**2) ** 0.75
    kept, before = count + band.learned[count:].nonzero()[:, 0], copy.deepcopy(band)
    rate = _RATE * (_REHEARSING_RATE if len(kept) else 1)
    optimiser = torch.optim.Adam(band.requires_grad_().parameters(), betas=(0.9, 0.98))
    rounds = max(_EPOCHS * len(places) // _BATCH, _FEWEST_STEPS)
    for done in range(rounds):
        optimiser.param_groups[0]["lr"] = rate * min((done + 1) / 30, 1, 1.5 * (1 - done / rounds))
        picks = torch.randperm(len(places), device=device)[:_BATCH]
        missed = band(indices[picks], steps[picks]) - wanted[picks]
        losses = squares(missed) / sizes[picks]
        if len(kept):
            old = kept[torch.randint(len(kept), (_BATCH,), device=device)]
            at = torch.empty(_BATCH, device=device).exponential_(1 / _USUAL_STEPS).long()
            losses = torch.cat([losses, squares(band(old, at) - before(old, at)) / _QUIET**1.5])
        optimiser.zero_grad()
        torch.autograd.backward(losses.mean())
        optimiser.step()
    band.requires_grad_(False).zero_grad()
    left = means(squares(band(indices, steps) - wanted)) / energy.clamp(min=1e-9)
    band.learned[:count] = (1 - left).clamp(min=0) * (energy > 0)


def _quick(performance: Performance, motion: Motion) -> Tensor:
    """What the band should give at each of its steps."""
    steps = (performance.frames + WRAP_DELAY) // STEP + 2
    whole = played(performance, motion, STEP * steps + REACH)
    _, quick = bands(whole.sample(np.arange(-STEP, len(whole))))
    return torch.from_numpy(quick).float().unfold(0, 2 * STEP, STEP)[:steps].permute(0, 3, 1, 2)
