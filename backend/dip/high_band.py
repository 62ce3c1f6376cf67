"""The quick part of a performance's upper body: a clap, a nod, the snap of a punch.

Such motion is too small a share of all motion for the compact space to keep, so a plan has little
of it. A second network gives it from the performance's code and clock, and it takes the place of
whatever is as quick in the plan.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.ik import straighten_hinges
from ...rigs.motion import Motion, concatenate

JOINTS = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD]
JOINTS += [*smpl.COLLARS, *smpl.SHOULDERS, *smpl.ELBOWS, *smpl.WRISTS]
# The network gives two steps' frames at a time, and neighbours overlap by half.
STEP = 8
# The low band is a Gaussian mean with these spreads, in frames, and `REACH` is where it ends. The
# head moves so little that a plan loses even a slow nod.
_SPREADS, REACH = np.array([7.0 if j in (smpl.NECK, smpl.HEAD) else 4.0 for j in JOINTS]), 16
_CODE, _HIDDEN = 192, 512
_SHORTEST_PERIOD, _LONGEST_PERIOD = 2.2 * STEP, 1280
# In radians, for an output of 1.
_UNIT = 0.1
_FADE_FRAMES = 5


class HighBand(nn.Module):
    """It is fitted before the rest of the model trains, and then stays as it is.

    Attributes:
        table: Each performance's code.
        learned: The share of each performance's high band that the network gives. A plan keeps
            the remaining share of its own.
    """

    learned: Tensor

    def __init__(self, performances: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.1 * torch.randn(performances, _CODE))
        self.register_buffer("learned", torch.zeros(performances))
        self.enter = nn.Linear(2 * _CODE, 2 * _HIDDEN)
        self.leave = nn.Linear(_HIDDEN, 2 * STEP * len(JOINTS) * 3, bias=False)
        nn.init.zeros_(self.leave.weight)
        self.requires_grad_(False)

    def forward(self, index: Tensor, step: Tensor) -> Tensor:
        """Rotation vectors, shape (batch, frames, joints, 3), round the frames ``STEP * step``."""
        ends = math.log2(_SHORTEST_PERIOD), math.log2(_LONGEST_PERIOD)
        periods = torch.logspace(*ends, _CODE // 2, 2, device=step.device)
        angles = 2 * math.pi * STEP * step[:, None] / periods
        code = 10 * self.table[index]
        (x, y), cos, sin = code.chunk(2, dim=1), angles.cos(), angles.sin()
        # The clock turns each pair of the code's numbers at a rate of its own.
        turned = [code / 2, x * cos - y * sin, x * sin + y * cos]
        value, gate = self.enter(torch.cat(turned, dim=1)).chunk(2, dim=1)
        turns: Tensor = self.leave(value * functional.silu(gate))
        return _UNIT * turns.float().unflatten(1, (2 * STEP, len(JOINTS), 3))

    @torch.inference_mode()
    def at(self, index: int, clocks: FloatArray) -> FloatArray:
        """One performance's rotation vectors, shape (clocks, joints, 3)."""
        clocks = np.maximum(clocks, 0)
        first, last = int(clocks.min()) // STEP, int(clocks.max()) // STEP + 2
        steps = torch.arange(first, last + 1, device=self.table.device)
        parts = self(torch.full_like(steps, index), steps) * taper().to(steps.device)
        frames = (parts[:-1, STEP:] + parts[1:, :STEP]).flatten(0, 1).cpu().double().numpy()
        share, before = np.modf(clocks - first * STEP)
        pair = frames[before.astype(int)], frames[before.astype(int) + 1]
        return np.asarray(pair[0] + share[:, None, None] * (pair[1] - pair[0]))

    def laid_over(self, past: Motion, planned: Motion, index: int, clocks: FloatArray) -> Motion:
        """A plan with the performance's high band, from where its clock starts."""
        if not (learned := float(self.learned[index])):
            return planned
        before = past[-REACH:]
        slow, own = (part[len(before) :] for part in bands(concatenate([before, planned])))
        share = smoothstep(clocks / _FADE_FRAMES)[:, None, None]
        quick = own + share * (self.at(index, clocks) - learned * own)
        rotations = planned.rotations.copy()
        rotations[:, JOINTS] = slow @ rot.from_rotvec(quick)
        return straighten_hinges(replace(planned, rotations=rotations))


def taper() -> Tensor:
    """The weights of the network's frames, shape (frames, 1, 1). Overlapping ones add up to 1."""
    return torch.hann_window(2 * STEP)[:, None, None]


def bands(motion: Motion) -> tuple[FloatArray, FloatArray]:
    """The `JOINTS`' slow rotations, and the rotation vectors from those to their own."""
    own = motion.rotations[:, JOINTS]
    kernels = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / _SPREADS[:, None]) ** 2)
    held = own[np.arange(-REACH, len(own) + REACH).clip(0, len(own) - 1)]
    mean = np.einsum("fjabk,jk->fjab", sliding_window_view(held, 2 * REACH + 1, axis=0), kernels)
    slow = rot.from_axes(mean[..., 0], mean[..., 1])
    return slow, rot.to_rotvec(rot.inverse(slow) @ own)
