"""Training the coach: it imitates the library's regulator, and then improves by PPO."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import nn

from ...rigs.arrays import FloatArray
from ..diffusion.features import FPS
from ..diffusion.weights import save_weights
from ..physics.regulator import BALANCING
from .coach import LAYERS, Coach, save_coach
from .drills import Drills
from .following import OBSERVED
from .library import Library
from .loop import Budget, Progress, checkpoint_of, read_checkpoint
from .ppo import BatchEnv

_BODIES, _FRAMES, _LIFE = 192, 48, 240
_CHECKPOINT_SECONDS = 60.0
# Shares of the budget: imitation ends at the first, and the critic alone learns until the second.
_IMITATING, _CRITIC_ALONE = 0.08, 0.095
# The regulator's actions are learnt only where the body is at least this like its clip.
_NEAR = 0.45
_NOISE = 0.4
# The strongest push in newtons, at the start and from half way.
_PUSHES = (120.0, 380.0)


@dataclass(frozen=True)
class CoachProgress:
    """The run's progress. The loss is the mean reward, negated."""

    training: Progress
    seconds_per_fall: float

    def __str__(self) -> str:
        return (
            f"coach update {self.training.step}, reward {-self.training.loss:.3f}, "
            f"a fall every {self.seconds_per_fall:.0f} s"
        )


class _Practice(BatchEnv):
    """Attributes:
    tally: The frames, falls and rewards so far.
    """

    def __init__(self, drills: Drills) -> None:
        self.render_mode, self.drills, self.tally = None, drills, np.zeros(3)
        self.likeness = np.ones(_BODIES)
        actions = Box(-8, 8, (len(BALANCING),))
        super().__init__(_BODIES, Box(-np.inf, np.inf, (OBSERVED,)), actions)

    def reset(self) -> FloatArray:
        return self.drills.following.observe(*self.drills.state)

    def step_async(self, actions: FloatArray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        drills, following = self.drills, self.drills.following
        before = drills.crowd.efforts
        drills.move(following.targets(drills.crowd.senses, self._actions))
        self.likeness, lost = following.judge(*drills.state)
        efforts = drills.crowd.efforts
        # The crowd's servos have no limit, so going near one must cost.
        strain = np.square(np.maximum(np.abs(efforts) - 0.7, 0)).sum(axis=1)
        strain += 0.1 * np.square(efforts - before).sum(axis=1)
        rewards = np.where(lost, 0, (0.3 + 0.7 * self.likeness) * np.exp(-strain))
        self.tally += len(lost), lost.sum(), rewards.sum()
        old = ~lost & (drills.rng.random(_BODIES) < 1 / _LIFE)
        infos: list[dict[str, Any]] = [{} for _ in range(_BODIES)]
        last = self.reset() if old.any() else None
        for index in np.flatnonzero(old):
            assert last is not None
            infos[index] = {"terminal_observation": last[index], "TimeLimit.truncated": True}
        drills.restart(np.flatnonzero(lost | old))
        drills.lead()
        return self.reset(), rewards / 4, lost | old, infos


def train_coach(
    library: Library, output: Path, budget: Budget, run: dict[str, Any]
) -> Iterator[CoachProgress]:
    """Train a coach, writing it to ``output`` at every checkpoint. The same call resumes.

    Args:
        run: Identifies the library, and holds the seed.
    """
    checkpoint, about = checkpoint_of(output), {"step": 0, "seconds": 0.0}
    saved: dict[str, torch.Tensor] = {}
    if checkpoint.exists():
        saved, about = read_checkpoint(checkpoint, run)
    step, seconds = int(about["step"]), about["seconds"]
    practice = _Practice(Drills(library, _BODIES, run["seed"] + step, torch.get_num_threads()))
    ppo = PPO(
        "MlpPolicy",
        practice,
        lambda _: 1.5e-4 * min(1, 1.6 - 1.5 * budget.spent(step, seconds)),
        n_steps=_FRAMES,
        batch_size=_BODIES * _FRAMES // 8,
        n_epochs=4,
        gamma=0.965,
        gae_lambda=0.9,
        max_grad_norm=5.0,
        policy_kwargs={
            "net_arch": {"pi": list(LAYERS), "vf": [256, 128]},
            "activation_fn": nn.SiLU,
            "log_std_init": np.log(_NOISE),
        },
        seed=run["seed"] + step,
        device="cpu",
    )
    ppo.set_logger(Logger(None, []))
    policy = ppo.policy
    if saved:
        policy.load_state_dict(saved)
    policy.log_std.requires_grad_(False)
    coach = Coach(policy.mlp_extractor.policy_net, policy.action_net)
    imitation = _imitate(coach, practice)

    started, saved_at, tally = time.monotonic() - seconds, seconds, np.zeros(3)
    while (spent := budget.spent(step, seconds)) < 1:
        practice.drills.errands = spent >= _IMITATING
        practice.drills.push = float(np.interp(spent, (_IMITATING, 0.5), _PUSHES))
        coach.requires_grad_(not _IMITATING <= spent < _CRITIC_ALONE)
        if spent < _IMITATING:
            next(imitation)
        else:
            ppo.learn(_BODIES * _FRAMES, reset_num_timesteps=False)
        step, seconds = step + 1, time.monotonic() - started
        tally, practice.tally = 0.85 * tally + practice.tally, np.zeros(3)
        spent = budget.spent(step, seconds)
        saving = spent >= 1 or seconds - saved_at >= _CHECKPOINT_SECONDS
        if saving:
            progress = {"run": run, "step": step, "seconds": seconds}
            save_weights(checkpoint, "checkpoint", policy.state_dict(), progress)
            save_coach(coach, output, progress)
            saved_at = seconds
        frames, falls, rewards = tally
        training = Progress(step, seconds, min(spent, 1), -rewards / frames, saving)
        yield CoachProgress(training, frames / FPS / max(falls, 1))


def _imitate(coach: Coach, practice: _Practice) -> Iterator[None]:
    """DAgger: the regulator labels what the coach runs into. Yields after each round."""
    optimiser, drills = torch.optim.AdamW(coach.parameters(), fused=True), practice.drills
    seen, labels, lead = torch.empty(0, OBSERVED), torch.empty(0, len(BALANCING)), 1.0
    while True:
        observed, rounds = practice.reset(), []
        for _ in range(_FRAMES):
            wanted, near = drills.following.regulated(*drills.state), practice.likeness > _NEAR
            rounds.append(np.hstack([observed, wanted], dtype=np.float32)[near])
            actions = lead * wanted + (1 - lead) * coach.act(observed)
            noisy = actions + drills.rng.normal(0, _NOISE, actions.shape)
            observed = np.asarray(practice.step(noisy)[0])
        new = torch.from_numpy(np.concatenate(rounds))
        seen, labels = torch.cat([seen, new[:, :OBSERVED]]), torch.cat([labels, new[:, OBSERVED:]])
        optimiser.param_groups[0]["lr"] = 2e-4 + 2e-3 * lead
        for batch in torch.randint(len(seen), (300, 384)):
            optimiser.zero_grad()
            nn.functional.smooth_l1_loss(coach(seen[batch]), labels[batch], beta=0.5).backward()
            optimiser.step()
        lead *= 0.92
        yield
