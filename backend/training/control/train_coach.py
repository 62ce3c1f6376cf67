"""The coach, whose actions Diffuse-CLoC is taught: the tracking policy, trained on by PPO.

It learns to take hard pushes with no assist, and to go from one clip into another.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs.arrays import BoolArray, FloatArray
from ...diffusion.features import FPS
from ...physics.policy.network import KIND, OBSERVED, save_policy
from ...physics.policy.observation import columns
from ...physics.policy.regulator import BALANCING
from ..bases import load_base
from ..loop import Budget, Progress, Update, checkpoint_of, run
from ..states import learning_state, restore_learning
from .coach_environment import CoachEnvironment
from .learner import Learner, Trajectories
from .library import ClipLibrary

_BODIES, _FRAMES, _LIFE = 256, 32, 240
_RATE, _NOISE = 2e-4, 0.35
# The critic learns alone for this share of the budget.
_CRITIC_ALONE = 0.03
# The strongest push in newtons, at the start and from half way.
_PUSHES = (220.0, 380.0)
# Feet that are nearer than this over the ground, in metres, brush. It costs so much when they meet.
_ROOM, _BRUSHING = 0.12, 4.0
_FEET = np.array(
    [[columns(f"place_{side}_{end}")[:2] for end in ("heel", "foot")] for side in ("left", "right")]
)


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


def _between_feet(senses: FloatArray) -> FloatArray:
    """The least distance over the ground, from heel, arch or ball to the other foot's."""
    heels, balls = senses[:, _FEET].transpose(2, 1, 0, 3)
    left, right = np.linspace(heels, balls, 3, axis=2)
    return np.asarray(np.linalg.norm(left[:, None] - right[:, :, None], axis=-1).min(axis=(1, 2)))


class _Trainer:
    def __init__(
        self, library: ClipLibrary, output: Path, identity: dict[str, Any], step: int
    ) -> None:
        self._output, self._identity, seed = output, identity, identity["seed"] + step
        self._env = CoachEnvironment(library, _BODIES, seed, torch.get_num_threads())
        torch.manual_seed(seed)
        base = load_base("shipped", KIND, output).tensors
        self._learner, self._tally = Learner(len(base["bias0"])), np.zeros(3)
        self._learner.adopt(base)

    def step(self, spent: float) -> tuple[float, str]:
        self._env.push = float(np.interp(spent, (0, 0.5), _PUSHES))
        done = self._practise()
        self._learner.learn(done, _RATE * (spent >= _CRITIC_ALONE), min(1, 1.6 - 1.5 * spent))
        self._tally = 0.85 * self._tally + (done.lost.size, done.lost.sum(), done.rewards.sum())
        frames, falls, rewards = self._tally
        reward, between = rewards / frames, frames / FPS / max(falls, 1)
        return -reward, f"reward {reward:.3f}, a fall every {between:.1f} s"

    def _practise(self) -> Trajectories:
        env, policy, shape = self._env, self._learner.policy(), (_FRAMES, _BODIES)
        observed: FloatArray = np.empty((_FRAMES + 1, _BODIES, OBSERVED), np.float32)
        draws = env.rng.standard_normal((*shape, len(BALANCING)), np.float32)
        actions, rewards, lost = np.float32(_NOISE) * draws, np.empty(shape), np.empty(shape, bool)
        ended = env.rng.random(shape) < 1 / _LIFE
        for frame in range(_FRAMES):
            observed[frame] = policy.scaled(env.following.observe(*env.state))
            actions[frame] += policy.act_on_scaled(observed[frame])
            rewards[frame], lost[frame] = self._move(actions[frame])
            env.restart(np.flatnonzero(lost[frame] | ended[frame]))
            env.steer()
        observed[-1] = policy.scaled(env.following.observe(*env.state))
        return Trajectories(observed, actions, rewards, lost, ended & ~lost, _NOISE)

    def _move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Simulate a frame. Returns the rewards, and who is lost."""
        env, following, before = self._env, self._env.following, self._env.crowd.efforts
        env.move(following.targets(*env.state, actions))
        (likeness, lost), efforts = following.judge(*env.state), env.crowd.efforts
        # The crowd's servos have no limit, so going near one must cost.
        strain = np.square(np.maximum(np.abs(efforts) - 0.7, 0)).sum(axis=1)
        strain += 0.1 * np.square(efforts - before).sum(axis=1)
        # Nor do its legs collide, as they do in a take.
        strain += np.square(np.maximum(1 - _between_feet(env.crowd.senses) / _ROOM, 0)) * _BRUSHING
        return np.where(lost, 0, (0.3 + 0.7 * likeness) * np.exp(-strain)), lost

    def state(self) -> dict[str, torch.Tensor]:
        return learning_state(self._learner, self._learner.optimiser)

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        restore_learning(self._learner, self._learner.optimiser, state)

    def export(self, progress: Progress) -> None:
        about = {"run": self._identity, "step": progress.step, "seconds": progress.seconds}
        save_policy(self._learner.policy(), self._output, about)
