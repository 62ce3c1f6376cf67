"""Drawing training windows from a pack."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.contacts import speeds
from ...rigs.errors import InputError
from ..diffusion import features
from .pack import Pack

_DRAWS_PER_FRAME = 2
_ONSET_WEIGHT = 5.0


@dataclass(frozen=True)
class Windows:
    """A fixed list of draws, in which each window appears as often as it should be trained on.

    Attributes:
        rows: The feature rows of every clip and its mirror image, end to end.
        now: For each distinct window, the row on which its prefix ends.
        remaining: For each distinct window, how many frames its clip has after that row.
        draws: Rows of (window, text, needs a target).
    """

    prefix_frames: int
    future_frames: int
    rows: Tensor
    now: Tensor
    remaining: Tensor
    draws: Tensor
    text_features: Tensor

    def frames(self, windows: Tensor, ahead: Tensor, columns: int = features.SIZE) -> Tensor:
        """The rows ``ahead`` frames from each window's present, as seen from that present."""
        now = self.now[windows]
        return features.relative(self.rows[:, :columns][now[:, None] + ahead], self.rows[now])

    def prefix_and_future(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        ahead = torch.arange(1 - self.prefix_frames, self.future_frames + 1, device=windows.device)
        rows = self.frames(windows, ahead)
        return rows[:, : self.prefix_frames], rows[:, self.prefix_frames :]

    def draw(self, count: int) -> Tensor:
        return self.draws[torch.randint(len(self.draws), (count,), device=self.draws.device)]


def draw_windows(
    pack: Pack, split: str, prefix_frames: int, future_frames: int, device: torch.device
) -> Windows:
    """Draw by each meaning's share, and within a meaning by how much the body does."""
    starts, blocks, interest, remaining = {}, [], [], []
    total = 0
    for index, clip in enumerate(pack.clips):
        if clip.split == split and len(clip.motion) >= prefix_frames + future_frames:
            # A slice, so that the pack's own clips do not keep their kinematics cached.
            motion = clip.motion[:]
            activity = speeds(motion.positions, motion.fps).mean(axis=1)
            for mirrored, side in enumerate((motion, smpl.mirrored(motion))):
                starts[index, mirrored] = total
                blocks.append(torch.from_numpy(features.encode(side)).float())
                interest.append(clip.weight * _interest(activity, prefix_frames, future_frames))
                remaining.append(np.arange(len(motion))[::-1])
                total += len(motion)
    spans: dict[int, list[IntArray]] = {}
    for clip_index, mirrored, start, stop, meaning, steered in pack.labels.tolist():
        if (clip_index, mirrored) in starts:
            now = starts[clip_index, mirrored] + np.arange(start, stop)
            spans.setdefault(meaning, []).append(np.stack([now, np.full_like(now, steered)], 1))

    rng, weights = np.random.default_rng(0), np.concatenate([[], *interest])
    shares = sum(pack.meanings[meaning].share for meaning in spans) or 1.0
    drawn = [np.zeros((0, 3), dtype=int)]
    for meaning, found in spans.items():
        now, steered = np.concatenate(found).T
        chance = weights[now]
        # Steered windows are many, and must leave room for the action as it is without a target.
        if (excess := chance @ steered / max(chance @ (1 - steered), 1e-9)) > 1:
            chance = np.where(steered, chance / excess, chance)
        if chance.any():
            count = int(_DRAWS_PER_FRAME * total * pack.meanings[meaning].share / shares) + 1
            picks = rng.choice(len(now), count, p=chance / chance.sum())
            texts = rng.choice(pack.meanings[meaning].texts, count)
            drawn.append(np.stack([now[picks], texts, steered[picks]], axis=1))
    draws = np.concatenate(drawn)
    if not len(draws):
        raise InputError(
            f'The pack has no labelled "{split}" clip of {prefix_frames + future_frames} frames.'
        )
    now, draws[:, 0] = np.unique(draws[:, 0], return_inverse=True)
    arrays = (now, np.concatenate(remaining)[now], draws, pack.text_features.astype(np.float32))
    tensors = (torch.from_numpy(array).to(device) for array in arrays)
    return Windows(prefix_frames, future_frames, torch.cat(blocks).to(device), *tensors)


def _interest(activity: FloatArray, prefix_frames: int, future_frames: int) -> FloatArray:
    """How often to draw the window whose prefix ends on each frame; 0 where none fits."""
    sums = np.cumsum(np.pad(activity, (1, 0)))
    now = np.arange(prefix_frames - 1, len(activity) - future_frames)
    before = (sums[now + 1] - sums[now + 1 - prefix_frames]) / prefix_frames
    after = (sums[now + 1 + future_frames] - sums[now + 1]) / future_frames
    # Setting off is rare in mocap, and is how nearly every take begins.
    onset = (before < 0.2) & (after > 2 * before + 0.05)
    interest = np.zeros(len(activity))
    interest[now] = np.clip(after, 0.08, 0.6) ** 0.7 * np.where(onset, _ONSET_WEIGHT, 1)
    return interest
