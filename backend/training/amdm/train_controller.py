"""Training A-MDM's controller by PPO. Needs stable-baselines3, and no motion but the model's."""

import hashlib
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from ...amdm.config import ControllerConfig
from ...amdm.controller import AmdmController, nudged, save_controller
from ...amdm.model import Amdm, load_amdm
from ...amdm.rollout import FREE, draw_noise, roll
from ...amdm.space import COURSE, FrameState
from ..bases import Base
from ..loop import Budget, Progress, Update, checkpoint_of, run
from ..states import learning_state, restore_learning
from .environment import ControlTasks

_WANDER_FRAMES = 30


def train_controller(
    model_path: Path,
    output: Path,
    config: ControllerConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train a controller for an A-MDM model, writing it to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.

    Args:
        base: A controller whose policy to start from. Its gain is measured anew, on this model.
    """
    identity = {"model_sha256": hashlib.sha256(model_path.read_bytes()).hexdigest(), "seed": seed}
    identity |= asdict(config) | ({"base": base.record()} if base else {})
    begin = partial(_Trainer, load_amdm(model_path).to(device), output, config, identity, base)
    yield from run(begin, budget, checkpoint_of(output), identity)


class _Trainer:
    def __init__(
        self,
        model: Amdm,
        output: Path,
        config: ControllerConfig,
        identity: dict[str, Any],
        base: Base | None,
        step: int,
    ) -> None:
        device, seed = next(model.parameters()).device, identity["seed"]
        self._output, self._config, self._identity = output, config, identity
        self._controller = controller = AmdmController(config.width).to(device)
        if base:
            controller.load_state_dict(base.tensors)
        tasks = ControlTasks(model, controller, config.characters, seed + step)
        controller.gain.copy_(_gain(model, tasks.recent, np.random.default_rng(seed)))
        self._batch, self._spent = config.characters * config.decisions, 0.0
        self._rewards: deque[float] = deque(maxlen=10)
        self._ppo = PPO(
            "MlpPolicy",
            tasks,
            lambda _: config.learning_rate * (1 - self._spent),
            n_steps=config.decisions,
            batch_size=self._batch // 4,
            n_epochs=6,
            gamma=0.85,
            gae_lambda=0.85,
            policy_kwargs={"net_arch": [config.width] * 2, "log_std_init": -0.7},
            seed=seed + step,
            device=device,
        )
        self._ppo.set_logger(Logger(None, []))
        self._policy = policy = self._ppo.policy
        if base:
            policy.mlp_extractor.policy_net.load_state_dict(controller.hidden.state_dict())
            policy.action_net.load_state_dict(controller.action.state_dict())

    def step(self, spent: float) -> tuple[float, str]:
        self._spent = spent
        self._ppo.learn(self._batch, reset_num_timesteps=False)
        self._rewards.append(float(self._ppo.rollout_buffer.rewards.mean()))
        reward = float(np.mean(self._rewards))
        return -reward, f"reward {reward:.3f}"

    def state(self) -> dict[str, torch.Tensor]:
        return learning_state(self._policy, self._policy.optimizer)

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        restore_learning(self._policy, self._policy.optimizer, state)

    def export(self, progress: Progress) -> None:
        self._controller.hidden.load_state_dict(self._policy.mlp_extractor.policy_net.state_dict())
        self._controller.action.load_state_dict(self._policy.action_net.state_dict())
        provenance = {
            "decisions": progress.step * self._batch,
            "minutes": round(progress.seconds / 60, 1),
            "device": self._ppo.device.type,
            "reward": -progress.loss,
        }
        save_controller(self._controller, self._output, self._identity | provenance)


def _gain(model: Amdm, recent: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Measure how much of a residual the later denoising steps let through, and invert that."""
    space, noise = model.space, draw_noise(model, rng, _WANDER_FRAMES, len(recent), FREE)
    state = FrameState.free(roll(model, FrameState.free(recent), noise)[0][:, -2:])
    push = space.spread[:COURSE]
    ahead = model.sample(state, noise[0], lambda code, step, _: nudged(model, code, step, push))
    back = model.sample(state, noise[0], lambda code, step, _: nudged(model, code, step, -push))
    moved = (ahead - back)[:, :COURSE].mean(dim=0) / space.scale[:COURSE]
    return 2 * push / moved.maximum(0.2 * push)
