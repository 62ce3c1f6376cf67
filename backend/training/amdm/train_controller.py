"""Training A-MDM's controller by PPO. Needs stable-baselines3, and no motion but the model's."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from ...amdm.config import ControllerConfig
from ...amdm.controller import Controller, nudged, save_controller
from ...amdm.model import Amdm, load_amdm
from ...amdm.rollout import FREE, draw_noise, roll
from ...amdm.space import COURSE, State
from ...diffusion.weights import save_weights
from ..bases import Base
from ..loop import Budget, Progress, checkpoint_of, read_checkpoint
from .environment import ControlTasks

_CHECKPOINT_SECONDS = 60.0
_WANDER_FRAMES = 30


@dataclass(frozen=True)
class ControllerProgress:
    """The run's progress. A step is one PPO update, and the loss is the mean reward, negated."""

    training: Progress

    def __str__(self) -> str:
        return f"update {self.training.step}, reward {-self.training.loss:.3f}"


def train_controller(
    model_path: Path,
    output: Path,
    config: ControllerConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[ControllerProgress]:
    """Train a controller for an A-MDM model, writing it to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.

    Args:
        base: A controller whose policy to start from. Its gain is measured anew, on this model.
    """
    model, controller = load_amdm(model_path).to(device), Controller(config.width).to(device)
    run = {"model_sha256": hashlib.sha256(model_path.read_bytes()).hexdigest(), "seed": seed}
    checkpoint, identity = checkpoint_of(output), run | asdict(config)
    if base:
        controller.load_state_dict(base.tensors)
        identity["base"] = base.record()
    saved: dict[str, torch.Tensor] = {}
    about = {"step": 0, "seconds": 0.0, "loss": 0.0}
    if checkpoint.exists():
        saved, about = read_checkpoint(checkpoint, identity)
    step, seconds, loss = int(about["step"]), about["seconds"], about["loss"]
    tasks = ControlTasks(model, controller, config.characters, seed + step)
    controller.gain.copy_(_gain(model, tasks.recent, np.random.default_rng(seed)))
    batch = config.characters * config.decisions
    ppo = PPO(
        "MlpPolicy",
        tasks,
        lambda _: config.learning_rate * (1 - budget.spent(step, seconds)),
        n_steps=config.decisions,
        batch_size=batch // 4,
        n_epochs=6,
        gamma=0.85,
        gae_lambda=0.85,
        policy_kwargs={"net_arch": [config.width] * 2, "log_std_init": -0.7},
        seed=seed + step,
        device=device,
    )
    ppo.set_logger(Logger(None, []))
    if saved:
        ppo.policy.load_state_dict(saved)
    elif base:
        ppo.policy.mlp_extractor.policy_net.load_state_dict(controller.hidden.state_dict())
        ppo.policy.action_net.load_state_dict(controller.action.state_dict())

    started, saved_at = time.monotonic() - seconds, seconds
    while budget.spent(step, seconds) < 1:
        ppo.learn(batch, reset_num_timesteps=False)
        step, seconds = step + 1, time.monotonic() - started
        loss += (-float(ppo.rollout_buffer.rewards.mean()) - loss) / min(step, 10)
        spent = budget.spent(step, seconds)
        saving = spent >= 1 or seconds - saved_at >= _CHECKPOINT_SECONDS
        if saving:
            progress = {"run": identity, "step": step, "seconds": seconds, "loss": loss}
            save_weights(checkpoint, "checkpoint", ppo.policy.state_dict(), progress)
            controller.hidden.load_state_dict(ppo.policy.mlp_extractor.policy_net.state_dict())
            controller.action.load_state_dict(ppo.policy.action_net.state_dict())
            provenance = {
                "decisions": step * batch,
                "minutes": round(seconds / 60, 1),
                "device": device.type,
                "reward": -loss,
            }
            save_controller(controller, output, identity | provenance)
            saved_at = seconds
        yield ControllerProgress(Progress(step, seconds, min(spent, 1), loss, saving))


def _gain(model: Amdm, recent: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Measure how much of a residual the later denoising steps let through, and invert that."""
    space, noise = model.space, draw_noise(model, rng, _WANDER_FRAMES, len(recent), FREE)
    state = State.free(roll(model, State.free(recent), noise)[0][:, -2:])
    push = space.spread[:COURSE]
    ahead = model.sample(state, noise[0], lambda code, step, _: nudged(model, code, step, push))
    back = model.sample(state, noise[0], lambda code, step, _: nudged(model, code, step, -push))
    moved = (ahead - back)[:, :COURSE].mean(dim=0) / space.scale[:COURSE]
    return 2 * push / moved.maximum(0.2 * push)
