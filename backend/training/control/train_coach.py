"""Training the coach: it imitates the library's regulator, and then improves by PPO."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.features import FPS
from ..loop import Budget, Progress, Update, checkpoint_of, run
from ..states import learning_state, restore_learning
from .coach import LAYERS, Coach, save_coach
from .coach_environment import CoachEnvironment
from .imitation import FRAMES, ImitationEnv, imitate, make_ppo
from .library import ClipLibrary
from .observations import OBSERVED

_BODIES, _LIFE = 192, 240
_RATE = 1.5e-4
# Shares of the budget: imitation ends at the first, and the critic alone learns until the second.
_IMITATING, _CRITIC_ALONE = 0.08, 0.095
# The regulator's actions are learnt only where the body is at least this like its clip.
_NEAR = 0.45
_NOISE = 0.4
# The strongest push in newtons, at the start and from half way.
_PUSHES = (120.0, 380.0)


class _Imitation(ImitationEnv):
    def __init__(self, env: CoachEnvironment) -> None:
        self.env, self._likeness = env, np.ones(_BODIES)
        super().__init__(_BODIES, OBSERVED)

    def reset(self) -> FloatArray:
        return self.env.following.observe(*self.env.state)

    def move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray]:
        env, following = self.env, self.env.following
        before = env.crowd.efforts
        env.move(following.targets(env.crowd.senses, actions))
        self._likeness, lost = following.judge(*env.state)
        efforts = env.crowd.efforts
        # The crowd's servos have no limit, so going near one must cost.
        strain = np.square(np.maximum(np.abs(efforts) - 0.7, 0)).sum(axis=1)
        strain += 0.1 * np.square(efforts - before).sum(axis=1)
        rewards = np.where(lost, 0, (0.3 + 0.7 * self._likeness) * np.exp(-strain))
        return rewards, lost, ~lost & (env.rng.random(_BODIES) < 1 / _LIFE)

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        self.env.restart(which)
        self.env.steer()

    def expert_actions(self) -> tuple[FloatArray, BoolArray]:
        return self.env.following.regulated(*self.env.state), self._likeness > _NEAR


def train_coach(
    library: ClipLibrary, output: Path, budget: Budget, identity: dict[str, Any]
) -> Iterator[Update]:
    """Train a coach, writing it to ``output`` at every checkpoint. The same call resumes.

    Args:
        identity: Identifies the library, and holds the seed.
    """
    begin = partial(_Trainer, library, output, identity)
    for report in run(begin, budget, checkpoint_of(output), identity):
        yield Update(report.training, f"coach {report}")


class _Trainer:
    def __init__(
        self, library: ClipLibrary, output: Path, identity: dict[str, Any], step: int
    ) -> None:
        self._output, self._identity, seed = output, identity, identity["seed"] + step
        self._imitating = imitating = _Imitation(
            CoachEnvironment(library, _BODIES, seed, torch.get_num_threads())
        )
        self._rate, self._tally = _RATE, np.zeros(3)
        self._ppo = make_ppo(imitating, LAYERS, _NOISE, lambda: self._rate, seed)
        self._policy = policy = self._ppo.policy
        self._coach = Coach(policy.mlp_extractor.policy_net, policy.action_net)
        self._rounds = imitate(self._coach, imitating, _NOISE, imitating.env.rng)

    def step(self, spent: float) -> tuple[float, str]:
        imitating, self._rate = self._imitating, _RATE * min(1, 1.6 - 1.5 * spent)
        imitating.env.commands = spent >= _IMITATING
        imitating.env.push = float(np.interp(spent, (_IMITATING, 0.5), _PUSHES))
        self._coach.requires_grad_(not _IMITATING <= spent < _CRITIC_ALONE)
        if spent < _IMITATING:
            next(self._rounds)
        else:
            self._ppo.learn(_BODIES * FRAMES, reset_num_timesteps=False)
        self._tally, imitating.tally = 0.85 * self._tally + imitating.tally, np.zeros(3)
        frames, falls, rewards = self._tally
        reward, between = rewards / frames, frames / FPS / max(falls, 1)
        return -reward, f"reward {reward:.3f}, a fall every {between:.0f} s"

    def state(self) -> dict[str, torch.Tensor]:
        return learning_state(self._policy, self._policy.optimizer)

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        restore_learning(self._policy, self._policy.optimizer, state)

    def export(self, progress: Progress) -> None:
        about = {"run": self._identity, "step": progress.step, "seconds": progress.seconds}
        save_coach(self._coach, self._output, about)
