"""Teaching a policy for simulated bodies: it imitates the iLQR tracker."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import nn

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...physics.policy.regulator import BALANCING
from .ppo import BatchEnv

FRAMES = 48


class ImitationEnv(BatchEnv):
    """Bodies whose `BALANCING` servos a policy corrects. `reset` only observes them.

    Attributes:
        tally: The frames, falls and rewards so far.
    """

    def __init__(self, bodies: int, observed: int) -> None:
        self.render_mode, self.tally = None, np.zeros(3)
        super().__init__(bodies, Box(-np.inf, np.inf, (observed,)), Box(-8, 8, (len(BALANCING),)))

    def move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray]:
        """Simulate a frame. Returns the rewards, who is lost, and who else is to start again."""
        raise NotImplementedError

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        raise NotImplementedError

    def expert_actions(self) -> tuple[FloatArray, BoolArray]:
        """The iLQR tracker's action for each body, and whether it holds there."""
        raise NotImplementedError

    def step_async(self, actions: FloatArray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, lost, ended = self.move(self._actions)
        self.tally += len(lost), lost.sum(), rewards.sum()
        infos: list[dict[str, Any]] = [{} for _ in lost]
        if ended.any():
            last = np.asarray(self.reset())
            for index in np.flatnonzero(ended):
                infos[index] = {"terminal_observation": last[index], "TimeLimit.truncated": True}
        self.restart(np.flatnonzero(lost | ended), lost)
        return self.reset(), rewards / 4, lost | ended, infos


def imitate(
    actor: nn.Module, env: ImitationEnv, noise: float, rng: np.random.Generator
) -> Iterator[None]:
    """DAgger: the iLQR tracker's gains label what the actor runs into. Yields after each round."""
    optimiser, rounds, expert = torch.optim.AdamW(actor.parameters(), fused=True), [], 1.0
    device = next(actor.parameters()).device
    while True:
        observed = np.asarray(env.reset())
        for _ in range(FRAMES):
            wanted, near = env.expert_actions()
            rounds.append(np.hstack([observed, wanted], dtype=np.float32)[near])
            own = actor(torch.from_numpy(observed).to(device)).detach().cpu().numpy()
            actions = expert * wanted + (1 - expert) * own + rng.normal(0, noise, own.shape)
            observed = np.asarray(env.step(actions)[0])
        rounds = [np.concatenate(rounds)]
        seen, labels = torch.from_numpy(rounds[0]).to(device).split(observed.shape[1], dim=1)
        optimiser.param_groups[0]["lr"] = 2e-4 + 2e-3 * expert
        for batch in torch.randint(len(seen), (300, 384)).to(device):
            optimiser.zero_grad()
            nn.functional.smooth_l1_loss(actor(seen[batch]), labels[batch], beta=0.5).backward()
            optimiser.step()
        expert *= 0.92
        yield
