"""Drawing A-MDM's training steps from a pack."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ....rigs import smpl
from ....rigs.errors import InputError
from ...amdm.model import returning
from ...amdm.space import COURSE, HORIZONS, ROOT, FrameState, StepSpace
from ...diffusion import features
from ..corpus.pack import Pack

_DRAWS_PER_FRAME = 3
_KEYED = 0.4
_ROUGHENED = 0.6
# A path has none of the pelvis's sway, so the model must not count on seeing it in the course.
_COURSE_BLUR = (0.015, 0.015, 0.05, 0.03, 0.03, 0.07, 0.05, 0.05, 0.1)


@dataclass(frozen=True)
class Dataset:
    """Every clip of a split and its mirror image, end to end.

    Attributes:
        frames: Feature rows, or those as a space's frames.
        remaining: How many frames each one's clip has after it.
        draws: Frames, each as often as it should be trained on.
    """

    frames: Tensor
    remaining: Tensor
    draws: Tensor

    def draw(self, count: int) -> Tensor:
        return self.draws[torch.randint(len(self.draws), (count,), device=self.draws.device)]

    def around(self, now: Tensor, *offsets: int) -> Tensor:
        return self.frames[now[:, None] + now.new_tensor(offsets)]


def has_clips(pack: Pack, split: str) -> bool:
    return any(clip.split == split and len(clip.motion) > HORIZONS[-1] + 1 for clip in pack.clips)


def read_dataset(pack: Pack, split: str, device: torch.device) -> Dataset:
    if not has_clips(pack, split):
        raise InputError(f'The pack has no "{split}" clip of {HORIZONS[-1] + 2} frames.')
    blocks, chances = [], []
    for clip in pack.clips:
        if clip.split == split and len(clip.motion) > HORIZONS[-1] + 1:
            # A slice, so that the pack's own clips do not keep their kinematics cached.
            for side in (clip.motion[:], smpl.mirrored(clip.motion)):
                blocks.append(torch.from_numpy(features.encode(side)).float())
                chances.append(clip.weight * _interest(blocks[-1]))
    remaining = torch.cat([torch.arange(len(block)).flip(0) for block in blocks])
    total = torch.cat(chances).double().cumsum(dim=0)
    count = _DRAWS_PER_FRAME * len(total)
    draws = torch.searchsorted(total, (torch.arange(count).double() + 0.5) * total[-1] / count)
    return Dataset(torch.cat(blocks).to(device), remaining.to(device), draws.to(device))


def _interest(rows: Tensor) -> Tensor:
    """How often to draw each frame; 0 where no step fits.

    With no text to say otherwise, the model drifts to what it has seen most. That should be an
    upright body that gets about, above all one that sets off, stops and turns, and that gets up
    more readily than it goes down.
    """
    span = HORIZONS[-1]
    now, later = rows[1:-span], rows[1 + span :]
    speed = (rows[1:, :2] - rows[:-1, :2]).norm(dim=1) * features.FPS
    pace = (later[:, :2] - now[:, :2]).norm(dim=1) * features.FPS / span
    change = (speed[span:] - speed[:-span]).abs()
    turn = (later[:, features.HEADING] - now[:, features.HEADING]).abs()
    doing = 0.3 + pace.clamp(max=2.5) + 2 * change.clamp(max=1) + turn.clamp(max=1.5)
    head, *wrists = (rows[:, features.POSITIONS + 3 * joint + 2] for joint in range(3))
    plain = (head > 1.35) & (torch.maximum(*wrists) < 1.25)
    plainness = plain.float().unfold(0, span, 1).mean(dim=1)[2:]
    interest = torch.zeros(len(rows))
    sinks = (head[1:-span] - head[1 + span :] - 0.1).clamp(0, 0.3) / 0.3
    interest[1:-span] = doing * (0.25 + 0.75 * plainness**2) * (1 - 0.6 * sinks)
    return interest


def draw_left(dataset: Dataset, now: Tensor, farthest: int) -> Tensor:
    """The frames left to a key for a share of the draws, and 0 for the others."""
    chance, spot = torch.rand(2, len(now), device=now.device)
    left = (farthest * spot**1.7).long() + 1
    return torch.minimum(left, dataset.remaining[now]) * (chance < _KEYED)


def roughened(space: StepSpace, recent: Tensor) -> Tensor:
    """The frames, many of them knocked off their pose, their speed and the floor."""
    chance, size = torch.rand(2, len(recent), 1, device=recent.device)
    level = (chance < _ROUGHENED) * 2.5 * 0.04**size
    offset, drift = torch.randn_like(recent).unbind(1)
    lift = torch.zeros_like(space.mean)
    lift[: 3 * len(features.PLACED) + 1 : 3] = 1
    offset = 4 * space.jolt * offset
    offset[:, ROOT:] += 0.025 * torch.randn_like(level) * (lift * space.weights @ space.basis.T)
    offset[:, :ROOT] = 0
    return recent + level[:, None] * torch.stack([offset - space.jolt * drift, offset], dim=1)


def supervised(
    space: StepSpace, dataset: Dataset, now: Tensor, left: Tensor, recent: Tensor
) -> tuple[FrameState, Tensor, Tensor]:
    """States, right steps and strides, for frames ``recent`` that have strayed from the dataset.

    The right step eases back to the dataset. One that jumped back would teach the model to jitter.
    """
    true = dataset.around(now, -1, 0, 1)
    following = returning(recent, true)
    outlook = space.outlook(recent[:, 1], dataset.around(now, *HORIZONS))
    outlook[:, :COURSE] += torch.randn_like(outlook[:, :COURSE]) * outlook.new_tensor(_COURSE_BLUR)
    steps = torch.cat([outlook, space.step_to(recent, following)], dim=1)
    return (
        FrameState(recent, dataset.frames[now + left], left),
        steps,
        space.feet(true[:, 1:]).diff(dim=1)[:, 0],
    )
