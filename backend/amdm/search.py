"""Task-oriented sampling: try many short futures in one batch, and go on from the best."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..diffusion import features
from .model import Amdm
from .rollout import STEERED, Pilot, draw_noise, roll
from .space import COURSE, HORIZONS, ROOT, FrameState
from .waypoints import Waypoints

# Rates candidates, higher being better. It is given the index of their first frame, their frames
# after the two that lead in, and their last step.
Score = Callable[[int, Tensor, Tensor], Tensor]

LOOK_FRAMES = 8
_CANDIDATES = 32
_BOLDEST = 3.0


def search(
    model: Amdm,
    state: FrameState,
    frames: int,
    score: Score,
    rng: np.random.Generator,
    pilot: Pilot | None = None,
) -> Tensor:
    """The frames after one state, shape (frames, frame size)."""
    made = state.recent[0]
    for first in range(0, frames, LOOK_FRAMES):
        noise = draw_noise(model, rng, LOOK_FRAMES, _CANDIDATES, STEERED)
        # Each candidate holds one course throughout, or they would all end up in the same place.
        held = rng.standard_normal((_CANDIDATES, ROOT))
        held *= np.linspace(0, _BOLDEST, _CANDIDATES)[:, None]
        noise[..., :COURSE] = noise.new_tensor(np.tile(held, len(HORIZONS)))
        recent = made[-2:].expand(_CANDIDATES, -1, -1)
        left = (state.left - first).clamp(min=0).expand(_CANDIDATES)
        start = FrameState(recent, state.key.expand(_CANDIDATES, -1), left)
        tried, step = roll(model, start, noise, pilot, first)
        best = score(first, torch.cat([recent, tried], dim=1), step).argmax(0, keepdim=True)
        made = torch.cat([made, tried[best][0]])
    return made[2 : 2 + frames]


def course_score(course: Waypoints) -> Score:
    """Near the course and facing along it, both now and in the outlook."""

    def score(first: int, tried: Tensor, step: Tensor) -> Tensor:
        now = torch.tensor([first - 1], device=tried.device)
        wanted = course.wanted(now, tried[:1, :2]).view(len(HORIZONS), ROOT)
        # The last step starts on the first horizon, so its own first is about the second.
        then = features.relative(tried[..., :ROOT], tried[:, 1])[:, 1 + HORIZONS[0], None]
        outlook = step[:, :COURSE].view(len(step), -1, ROOT)
        # Going on as between its last two horizons, this is where it is on the last of ours.
        share = (HORIZONS[2] - HORIZONS[0] - HORIZONS[1]) / (HORIZONS[2] - HORIZONS[1])
        later = torch.stack([outlook[:, 0], outlook[:, 1].lerp(outlook[:, 2], share)], dim=1)
        ground = features.turned(later[..., :2], then[..., features.HEADING])
        expected = torch.cat([then, then + torch.cat([ground, later[..., 2:]], dim=-1)], dim=1)
        missed = (expected - wanted) * wanted.new_tensor([1, 1, 0.25])
        cost: Tensor = missed.norm(dim=-1) @ wanted.new_tensor(HORIZONS).rsqrt()
        return -cost

    return score
