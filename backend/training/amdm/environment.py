"""The controller's training ground: a batch of characters, each with a random course."""

import numpy as np
import torch
from gymnasium.spaces import Box
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor

from ....rigs import rotations as rot
from ....rigs import smpl
from ...amdm.adapter import Adapter
from ...amdm.controller import ACTION_LIMIT, DECISION_FRAMES, OBSERVED, AmdmController, observe
from ...amdm.inpainting import upright
from ...amdm.model import Amdm, Edit
from ...amdm.rollout import STEERED, draw_noise, roll
from ...amdm.space import COURSE, ROOT, FrameState
from ...amdm.waypoints import Waypoints
from ...diffusion import features
from ...diffusion.features import FPS
from ..control.ppo import BatchEnv

_FRAMES = 144
_FROM_STANDING = 0.3


def random_course(rng: np.random.Generator) -> Waypoints:
    """A target, a winding path or a velocity, in any direction from the origin."""
    kind, bearing = rng.random(), rng.uniform(-np.pi, np.pi)
    if kind < 0.4:
        distance = rng.uniform(0.2, 4)
        frame = min(35 + distance / rng.uniform(0.5, 2) * FPS, _FRAMES - 20)
        heading = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else np.nan
        return Waypoints.through(
            np.array([[frame, *distance * rot.forward(bearing)[:2], heading]]), _FRAMES
        )
    if kind < 0.7:
        frames = np.arange(_FRAMES + FPS)
        knots = np.linspace(0, frames[-1], 5)
        turning = np.interp(frames, knots, rng.normal(0, 0.8, 5)).cumsum() / FPS
        speed = np.interp(frames, knots, [0.3, *rng.uniform(0.4, 1.4, 4) * rng.uniform(0.8, 2)])
        places = (rot.forward(bearing / 2 + turning)[:, :2] * speed[:, None]).cumsum(axis=0) / FPS
        return Waypoints.through(np.column_stack([frames, places, frames * np.nan]), _FRAMES)
    return Waypoints.holding(4.5 * rng.random() ** 1.5 * rot.forward(bearing)[:2], _FRAMES)


class ControlTasks(BatchEnv):
    """A step is one decision. Nothing ends: a character that is done is given another course.

    Attributes:
        recent: Each character's last two frames.
    """

    def __init__(self, model: Amdm, controller: AmdmController, characters: int, seed: int) -> None:
        self._model, self._controller, self._rng = model, controller, np.random.default_rng(seed)
        self._standing = Adapter(model.space, smpl.standing()).recent
        self.recent = self._standing.repeat(characters, 1, 1)
        courses = [random_course(self._rng).to(self.recent.device) for _ in range(characters)]
        self._course = Waypoints(
            *(
                torch.cat(part)
                for part in zip(*((c.legs, c.velocity) for c in courses), strict=True)
            )
        )
        # Staggered, so that every update sees every part of a task.
        starts = self._rng.integers(_FRAMES // DECISION_FRAMES, size=characters) * DECISION_FRAMES
        self._stops = torch.from_numpy(starts + DECISION_FRAMES - 1).to(self.recent.device)
        self._now = torch.full_like(self._stops, -1)
        self._action = self.recent.new_zeros(characters, COURSE)
        actions = Box(-ACTION_LIMIT, ACTION_LIMIT, (COURSE,))
        super().__init__(characters, Box(-np.inf, np.inf, (OBSERVED,)), actions)

    def reset(self) -> NDArray[np.float32]:
        return observe(self._model, self._course, self._now, self.recent).cpu().numpy()

    def step_async(self, actions: NDArray[np.float32]) -> None:
        self._action = self.recent.new_tensor(actions)

    def step_wait(self) -> VecEnvStepReturn:
        model, course, now = self._model, self._course, self._now
        aimed = course.places(now, self.recent[:, 1, :2], now.new_tensor([DECISION_FRAMES]))[0]

        def pilot(index: int, recent: Tensor) -> Edit:
            return self._controller.edit(model, course.wanted(now + index, recent), self._action)

        noise = draw_noise(model, self._rng, DECISION_FRAMES, self.num_envs, STEERED)
        made, _ = roll(model, FrameState.free(self.recent), noise, upright(model.space, pilot))
        made = torch.cat([self.recent, made], dim=1)
        self.recent, self._now = made[:, -2:].clone(), now + DECISION_FRAMES
        rewards = self._rewards(made, aimed[:, 0])
        for index in torch.nonzero(self._now >= self._stops).flatten().tolist():
            self._renew(index)
        never = np.zeros(self.num_envs, dtype=bool)
        return self.reset(), rewards.cpu().numpy(), never, [{} for _ in range(self.num_envs)]

    def _rewards(self, made: Tensor, aimed: Tensor) -> Tensor:
        """For keeping to the course and facing along it, on feet that step and do not slide."""
        # A few centimetres are the sway of any walk.
        astray = ((made[:, -1, :2] - aimed).square().sum(dim=1) + 0.03**2).sqrt()
        askew = self._course.wanted(self._now.clamp(max=_FRAMES - 2), self.recent)[:, 2 * ROOT - 1]
        feet = self._model.space.feet(made[:, 1:])
        slide = feet[..., :2].diff(dim=1).norm(dim=-1).amin(dim=-1) * FPS
        lowest = feet[:, 1:, :, 2].amin(dim=-1)
        footing = (slide * (lowest < 0.06)).clamp(max=1) + 5 * (lowest - 0.06).clamp(min=0)
        effort = self._action.square().mean(dim=1)
        cost = torch.log1p(astray / 0.08) + 0.4 * askew.abs() + 1.5 * footing.mean(dim=1)
        reward: Tensor = 0.3 * (1 - cost - 0.05 * effort)
        return reward

    def _renew(self, index: int) -> None:
        recent = self.recent[index, None]
        stands = self._rng.random() < _FROM_STANDING
        self.recent[index] = (
            self._standing if stands else features.relative(recent, recent[:, 1])
        )[0]
        course = random_course(self._rng)
        self._course.legs[index], self._course.velocity[index] = course.legs[0], course.velocity[0]
        self._now[index], self._stops[index] = -1, _FRAMES - 1
