"""Passing from one motion into another, on stepwise rows of shape (batch, frames, columns).

In recorded motion the past nearly always tells what comes next, so a network could ignore its code
and would never start what a beat asks for. Blends show it how to get there from anywhere.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ....rigs import smpl
from ....rigs.ik import reach
from ...diffusion import features
from .tracks import steps_of

_TOES, _ANKLES = features.columns(*smpl.TOES), features.columns(*smpl.ANKLES)
# In metres: how high a foot is lifted, and the change of stance from which it starts to be.
_STEP_HEIGHT, _SHORTEST_STEP, _WHOLE_STEP = 0.07, 0.06, 0.16
# A foot this much lower than the other carries most of the body.
_CARRYING = 0.015


def eased(share: Tensor) -> Tensor:
    share = share.clamp(0, 1)
    return share * share * (3 - 2 * share)


def blended(first: Tensor, second: Tensor, weight: Tensor, steps: Tensor | None = None) -> Tensor:
    """The second's share is ``weight``, shape (batch, frames).

    Args:
        steps: How far each blend has got, from 0 to 1, if feet that both motions have on the floor
            are to step to their new places. Of the same shape.
    """
    mixed = first.lerp(second, weight[..., None])
    ours, theirs = _feet(first), _feet(second)
    gaps, heights = (theirs - ours)[..., :2], _feet(mixed)[..., 2]
    if steps is not None:
        change = (gaps[:, :, 0] - gaps[:, :, 1]).norm(dim=-1) * (weight[:, -1:] - weight[:, :1])
        lift = eased((change - _SHORTEST_STEP) / (_WHOLE_STEP - _SHORTEST_STEP))
        highest = torch.maximum(ours[..., 2], theirs[..., 2]).amax(dim=-1)
        lift *= eased((0.11 - highest) / 0.04) * _on_its_feet(mixed)
        moves = gaps.norm(dim=-1).mean(dim=1).argmax(dim=-1)
        lift = lift * (torch.pi * steps.clamp(0, 1)).sin()
        lifts = _lifts(first.device)[moves]
        mixed.addcmul_(lift[..., None], lifts[:, None])
        heights = _feet(mixed)[..., 2]
    # The blend moves the feet under the body. Move the body instead, over the carrying foot.
    carries = (heights / -_CARRYING).softmax(dim=-1)
    slip = (gaps * carries[..., None]).sum(dim=2) * _on_its_feet(mixed)[..., None]
    mixed[:, 1:, :2] -= slip[:, 1:] * weight.diff(dim=1)[..., None]
    return mixed


def _on_its_feet(rows: Tensor) -> Tensor:
    """0 for a body that a seat or the floor holds in place."""
    return eased((rows[..., features.HEIGHT] - 0.62) / 0.1)


def _feet(rows: Tensor) -> Tensor:
    return ((rows[..., _TOES] + rows[..., _ANKLES]) / 2).unflatten(-1, (2, 3))


@cache
def _lifts(device: torch.device) -> Tensor:
    """What lifting each foot adds to a standing body's row."""
    still = smpl.standing(frames=2)
    raised = [
        reach(still, ankle, still.positions[:, ankle] + np.array([0, 0, _STEP_HEIGHT]))
        for ankle in smpl.ANKLES
    ]
    return torch.stack([steps_of(each)[0] - steps_of(still)[0] for each in raised]).to(device)
