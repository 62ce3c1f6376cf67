"""The states that A-MDM drifts into when it is left alone, each with a way back to the recordings.

Scheduled sampling keeps near one recording, so it never meets them.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ...amdm.model import Amdm
from ...amdm.rollout import FREE, draw_noise, roll, scaled
from ...amdm.space import HORIZONS, ROOT, FrameState, StepSpace
from ...diffusion import features
from .steps import Dataset

_FRAMES, _EVERY, _NOISE = 160, 2, 1.25
# For each stray that is kept: how many runs there are, and how many frames it may be matched to.
_RUNS, _CANDIDATES = 1 / 16, 8
# Low starts are one in so many of those frames, from the lowest up.
_LOWS = 3
# In metres: the height of a standing body's head, and of its lowest joint.
_HEAD, _LOWEST = 1.45, 0.02
# A way back has its head up a second later, or at least this much higher, in metres.
_RISE = 0.12
# A body's speed counts as the distance that it covers in so many frames.
_PACE_FRAMES = 4


def find_strays(model: Amdm, dataset: Dataset, count: int) -> tuple[Tensor, Tensor]:
    """The dataset's nearest frame to each stray, and the stray's two frames, moved onto it."""
    space, runs = model.space, math.ceil(count * _RUNS)
    rng = np.random.default_rng(int(torch.randint(2**31, ())))
    drawn = dataset.draw(_CANDIDATES * count)
    # Half the runs start on or near the floor, which the recordings have little of.
    by_height = _heights(space, dataset.frames[drawn])[:, 0].argsort()
    lows = drawn[by_height[::_LOWS][: runs // 2]]
    starts = FrameState.free(dataset.around(torch.cat([lows, drawn])[:runs], -1, 0))
    made = roll(model, starts, draw_noise(model, rng, _FRAMES, runs, scaled(FREE, _NOISE)))[0]
    pairs = made.clone().unflatten(1, (-1, _EVERY)).flatten(0, 1)
    heights = _heights(space, pairs[:, 1])
    off = (_HEAD - heights[:, 0]).clamp(0, 0.3) + 4 * (heights.amin(dim=1) - _LOWEST).abs()
    pairs = pairs[torch.multinomial(off.nan_to_num(0).clamp(1e-4, 0.45).square(), count)]

    heads = _heights(space, dataset.around(drawn, 0, HORIZONS[-1]))[..., 0]
    sinks = heads[:, 1] < (heads[:, 0] + _RISE).clamp(max=_HEAD)
    theirs = _likeness(dataset.around(drawn, -1, 0))
    penalty = theirs.square().sum(dim=1) + 1e4 * sinks
    now = drawn[
        torch.cat(
            [
                torch.addmm(penalty, part, theirs.T, alpha=-2).argmin(dim=1)
                for part in _likeness(pairs).split(256)
            ]
        )
    ]
    root, own = dataset.frames[now, None, :ROOT], features.relative(pairs, pairs[:, 1])
    own[..., :2] = features.turned(own[..., :2], root[..., features.HEADING])
    own[..., :ROOT] += root
    return now, own


def _heights(space: StepSpace, frames: Tensor) -> Tensor:
    """Those of the placed joints, the head's first."""
    return space.body(frames, 1 + 3 * len(features.PLACED))[..., 3::3]


def _likeness(pairs: Tensor) -> Tensor:
    before, now = features.relative(pairs, pairs[:, 1]).unbind(1)
    pace = _PACE_FRAMES * (now - before)
    return torch.cat([now, 10 * pace[:, :2], pace[:, 2:]], dim=1)
