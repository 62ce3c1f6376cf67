"""Adaptive targets: eight slots, each with a value, a time and validity flags."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ...rigs import smpl
from ..diffusion import features

# The slots are these joints, then the pelvis's ground position, then the heading.
JOINTS = [smpl.PELVIS, *features.PLACED[:5]]
GROUND, HEADING = len(JOINTS), len(JOINTS) + 1
SLOTS = HEADING + 1
# The leading feature columns, from which every slot's value follows.
COLUMNS = features.POSITIONS + 3 * (len(JOINTS) - 1)
FEATURES = SLOTS * 14


@dataclass(frozen=True)
class Targets:
    """Targets as seen from the prefix's last frame.

    Attributes:
        values: Positions in metres, shape (batch, SLOTS, 3). The heading is (cosine, sine, angle).
        valid: 1 where a value counts, of the same shape.
        frames: Frames from now, from 1, shape (batch, SLOTS). They may lie beyond the plan.
    """

    values: Tensor
    valid: Tensor
    frames: Tensor


def no_targets(like: Tensor) -> Targets:
    """For a batch of the size, and on the device, of a tensor."""
    nothing = like.new_zeros(len(like), SLOTS, 3)
    return Targets(nothing, nothing, like.new_ones(len(like), SLOTS))


def slot_values(rows: Tensor) -> Tensor:
    """Every slot's value, shape (..., SLOTS, 3), in feature rows of shape (..., columns)."""
    heading = rows[..., features.HEADING]
    pelvis = rows[..., [0, 1, features.HEIGHT]]
    local = rows[..., features.POSITIONS : COLUMNS].unflatten(-1, (-1, 3))
    ground = features.turned(local[..., :2], heading[..., None]) + pelvis[..., None, :2]
    joints = torch.cat([ground, local[..., 2:]], dim=-1)
    facing = torch.stack([heading.cos(), heading.sin(), heading], dim=-1)
    pelvis, facing = pelvis[..., None, :], facing[..., None, :]
    return torch.cat([pelvis, joints, pelvis, facing], dim=-2)


def own_values(rows: Tensor) -> Tensor:
    """Each slot's value in its own row, from rows of shape (batch, SLOTS, columns)."""
    return slot_values(rows).diagonal(dim1=1, dim2=2).transpose(1, 2)


def misses(future: Tensor, targets: Targets) -> Tensor:
    """From a future's values to the targets, shape (batch, SLOTS, 3).

    It is 0 for what is not valid, and for targets beyond the future's last frame.
    """
    index = (targets.frames.round().long() - 1).clamp(0, future.shape[1] - 1)
    rows = future[..., :COLUMNS].gather(1, index[..., None].expand(len(future), -1, COLUMNS))
    within = targets.frames[..., None] <= future.shape[1]
    return (targets.values - own_values(rows)) * targets.valid * within


def describe(targets: Targets, forecast: Tensor) -> Tensor:
    """The network's view of the targets, shape (batch, FEATURES).

    Besides where and when, it is told the mean velocity needed and how far the linear forecast
    would miss: both are hard for a small network to work out for itself.
    """
    seconds = targets.frames[..., None] / features.FPS
    away = (targets.values - slot_values(forecast[:, 0])) * targets.valid
    used = targets.valid.amax(dim=-1, keepdim=True)
    parts = [
        targets.valid[..., 1:],
        used * seconds.log(),
        used * torch.exp(-2 * seconds),
        used * (targets.frames[..., None] > forecast.shape[1]),
        torch.asinh(targets.values * targets.valid),
        torch.asinh(2 * away / seconds),
        torch.asinh(6 * misses(forecast, targets)),
    ]
    return torch.cat(parts, dim=-1).flatten(1)
