"""Training the coach: it imitates the library's regulator, and then improves by PPO."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.features import FPS
from ...diffusion.weights import save_weights
from ..loop import Budget, Progress, checkpoint_of, read_checkpoint
from .coach import LAYERS, Coach, save_coach
from .coach_environment import Drills
from .imitation import FRAMES, Practice, imitate, make_ppo
from .library import Library
from .observations import OBSERVED

_BODIES, _LIFE = 192, 240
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


class _Practice(Practice):
    def __init__(self, drills: Drills) -> None:
        self.drills, self._likeness = drills, np.ones(_BODIES)
        super().__init__(_BODIES, OBSERVED)

    def reset(self) -> FloatArray:
        return self.drills.following.observe(*self.drills.state)

    def move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray]:
        drills, following = self.drills, self.drills.following
        before = drills.crowd.efforts
        drills.move(following.targets(drills.crowd.senses, actions))
        self._likeness, lost = following.judge(*drills.state)
        efforts = drills.crowd.efforts
        # The crowd's servos have no limit, so going near one must cost.
        strain = np.square(np.maximum(np.abs(efforts) - 0.7, 0)).sum(axis=1)
        strain += 0.1 * np.square(efforts - before).sum(axis=1)
        rewards = np.where(lost, 0, (0.3 + 0.7 * self._likeness) * np.exp(-strain))
        return rewards, lost, ~lost & (drills.rng.random(_BODIES) < 1 / _LIFE)

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        self.drills.restart(which)
        self.drills.lead()

    def answers(self) -> tuple[FloatArray, BoolArray]:
        return self.drills.following.regulated(*self.drills.state), self._likeness > _NEAR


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

    def rate() -> float:
        return 1.5e-4 * min(1, 1.6 - 1.5 * budget.spent(step, seconds))

    ppo = make_ppo(practice, LAYERS, _NOISE, rate, run["seed"] + step)
    policy = ppo.policy
    if saved:
        policy.load_state_dict(saved)
    coach = Coach(policy.mlp_extractor.policy_net, policy.action_net)
    imitation = imitate(coach, practice, _NOISE, practice.drills.rng)

    started, saved_at, tally = time.monotonic() - seconds, seconds, np.zeros(3)
    while (spent := budget.spent(step, seconds)) < 1:
        practice.drills.errands = spent >= _IMITATING
        practice.drills.push = float(np.interp(spent, (_IMITATING, 0.5), _PUSHES))
        coach.requires_grad_(not _IMITATING <= spent < _CRITIC_ALONE)
        if spent < _IMITATING:
            next(imitation)
        else:
            ppo.learn(_BODIES * FRAMES, reset_num_timesteps=False)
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
