"""The hierarchical controller: a policy that adds residuals to the model's denoising steps."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..devices import constant
from ..diffusion import features
from ..diffusion.weights import rebuilding, save_model
from .model import Amdm, Edit
from .rollout import Pilot
from .space import COURSE, HORIZONS, ROOT, FrameState
from .waypoints import Waypoints

DECISION_FRAMES = 4
OBSERVED = 2 * COURSE + ROOT + 24 + 4
ACTION_LIMIT = 3.0
_KIND = "amdm controller"
_FARTHEST = 4.0
_PACES = tuple(25 / horizon for horizon in HORIZONS for _ in range(ROOT))


class AmdmController(nn.Module):
    """A residual on the outlook's course: a proportional term, plus what PPO has learned.

    Attributes:
        gain: The residual that moves each coefficient of the course by 1.
    """

    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("gain", torch.ones(COURSE))
        self.hidden = nn.Sequential(
            nn.Linear(OBSERVED, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
        )
        self.action = nn.Linear(width, COURSE)
        nn.init.zeros_(self.action.weight)
        nn.init.zeros_(self.action.bias)

    def forward(self, observed: Tensor) -> Tensor:
        action: Tensor = self.action(self.hidden(observed))
        return action.clamp(-ACTION_LIMIT, ACTION_LIMIT)

    def pilot(self, model: Amdm, course: Waypoints) -> Pilot:
        action = self.gain

        def pilot(index: int, recent: Tensor) -> Edit:
            nonlocal action
            now = torch.full((len(recent),), index - 1, device=recent.device)
            if index % DECISION_FRAMES == 0:
                action = self(observe(model, course, now, recent))
            return self.edit(model, course.wanted(now, recent), action)

        return pilot

    def edit(self, model: Amdm, wanted: Tensor, action: Tensor) -> Edit:
        space, residual = model.space, None

        def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
            nonlocal residual
            # All the steps of a frame have the same guess.
            if residual is None:
                error = space.outlook_code(wanted, guess, slice(0, COURSE), _FARTHEST)
                residual = self.gain * (error + action * space.spread[:COURSE])
            return nudged(model, code, step, residual)

        return edit


def nudged(model: Amdm, code: Tensor, step: int, residual: Tensor) -> Tensor:
    """The residual counts for less on each step, since late ones can no longer be made natural."""
    weight = (step + 1) / model.config.diffusion_steps
    return torch.cat([code[:, :COURSE] + weight * residual, code[:, COURSE:]], dim=1)


def observe(model: Amdm, course: Waypoints, now: Tensor, recent: Tensor) -> Tensor:
    """What the policy sees: the course, where the body is bound, its feet and the next waypoint."""
    space, wanted = model.space, course.wanted(now, recent)
    guess = space.guess(FrameState.free(recent))
    seen = features.relative(recent, recent[:, 1])
    feet = space.feet(seen)
    leg = course.legs.expand(len(now), -1, -1)[torch.arange(len(now), device=now.device), now + 1]
    way = features.turned(leg[:, 4:6] - recent[:, 1, :2], -recent[:, 1, features.HEADING])
    seconds = (leg[:, 3] - now).clamp(min=0)[:, None] / features.FPS
    holds = ~course.velocity.expand(len(now), -1)[:, :1].isnan()
    observed = [
        wanted * constant(_PACES, now.device),
        space.outlook_code(wanted, guess, slice(0, COURSE), _FARTHEST) / space.spread[:COURSE] / 2,
        seen[:, 0, :ROOT] * 25,
        feet[:, 1].flatten(1) * 4,
        (feet[:, 1] - feet[:, 0]).flatten(1) * 15,
        torch.tanh(torch.cat([way * 4, seconds], dim=1)) * ~holds,
        holds,
    ]
    return torch.cat(observed, dim=1)


def save_controller(controller: AmdmController, path: Path, provenance: dict[str, Any]) -> None:
    save_model(path, _KIND, controller, {"width": controller.width, "provenance": provenance})


def load_controller(path: Path) -> AmdmController:
    with rebuilding(path, _KIND) as (tensors, about):
        controller = AmdmController(about["width"])
        controller.load_state_dict(tensors)
    return controller.eval().requires_grad_(False)
