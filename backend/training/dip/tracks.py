"""Motions laid end to end as stepwise feature rows, from which training windows are gathered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ....rigs.arrays import FloatArray, IntArray
from ....rigs.motion import Motion
from ...diffusion import features
from ...script.repertoire import WRAP_DELAY, Performance

# How many frames of its held first pose come before a performance.
LEAD = 64
# A held pose passes into motion over about this many frames, so that nothing starts with a jerk.
_SOFTNESS = 1.5


@dataclass(frozen=True)
class Tracks:
    """Attributes:
    rows: As `features.stepwise` gives them.
    starts: The row of each motion's frame 0.
    lengths: How many frames each has from there.
    """

    rows: Tensor
    starts: Tensor
    lengths: Tensor

    def gather(self, track: Tensor, frames: Tensor) -> Tensor:
        """Shape (batch, frames, columns). Fractional frames are blended, and the last one holds."""
        frames = frames.minimum(self.lengths[track, None] - 1)
        if not frames.is_floating_point():
            return self.rows[self.starts[track, None] + frames]
        before, after = (self.gather(track, f.long()) for f in (frames.floor(), frames.ceil()))
        return before.lerp_(after, (frames % 1)[..., None])


def steps_of(motion: Motion) -> Tensor:
    # A slice, so that the pack's own motions do not keep their kinematics cached.
    return features.stepwise(torch.from_numpy(features.encode(motion[:]))).float()


def clip_tracks(motions: Sequence[Motion], device: torch.device) -> Tracks:
    return _laid_out([steps_of(motion) for motion in motions], 0, device)


def performance_tracks(
    performances: Sequence[Performance], motions: Sequence[Motion], ahead: int, device: torch.device
) -> Tracks:
    """Each from `LEAD` frames before its start to ``ahead`` frames after its clock's last."""
    blocks = []
    for each, motion in zip(performances, motions, strict=True):
        frames = np.arange(-LEAD, each.frames + WRAP_DELAY + ahead + 1)
        if each.loops:
            # The first frame of a pass is the last of the one before, whose step it needs.
            passes = each.steady + 1 + (frames - each.steady - 1) % each.period
            rows = steps_of(motion)[passes]
            if each.kind != "travel":
                opening = frames <= min(each.frames, WRAP_DELAY)
                rows[torch.from_numpy(opening)] = steps_of(
                    motion.sample(_softened(frames[opening]))
                )
                intro = ~opening & (frames <= each.steady)
                rows[torch.from_numpy(intro)] = steps_of(motion)[frames[intro]]
        else:
            last = len(motion) - 1
            rows = steps_of(motion.sample(last - _softened(last - _softened(frames))))
        blocks.append(rows)
    return _laid_out(blocks, LEAD, device)


def _softened(frames: FloatArray | IntArray) -> FloatArray:
    """The frames, except that they come to rest on 0 and go no lower."""
    return _SOFTNESS * np.logaddexp(0, frames / _SOFTNESS)


def _laid_out(blocks: list[Tensor], lead: int, device: torch.device) -> Tracks:
    lengths = torch.tensor([len(block) for block in blocks])
    parts = torch.cat(blocks), lengths.cumsum(0) - lengths + lead, lengths - lead
    return Tracks(*(part.to(device) for part in parts))
