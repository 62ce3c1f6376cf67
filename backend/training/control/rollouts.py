"""Diffuse-CLoC's data: frames of simulated bodies, each with the action that was right on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ....rigs.arrays import FloatArray, IntArray
from ...cloc.rolling import MIRROR_MARGIN
from ...cloc.states import Mirror, left_lead, seen_from
from ...diffusion.weights import rebuilding, save_weights
from ...physics.policy.observation import POSE

# The files of a folder that `bodydouble collect` makes.
LIBRARY, COACH, ROLLOUTS = (f"{name}.safetensors" for name in ("library", "coach", "rollouts"))
_KIND = "rollouts"


@dataclass(frozen=True, eq=False)
class Rollouts:
    """Attributes:
    targets: The servo targets before noise was added to them.
    left: How many frames of its rollout come after each frame.
    """

    senses: FloatArray
    spots: FloatArray
    targets: FloatArray
    left: IntArray

    def windows(
        self, starts: IntArray, frames: IntArray, actions: int, rng: np.random.Generator | None
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The senses on some frames, the states so many frames later, and the next actions.

        Args:
            rng: Blurs the moment at which the mirror changes sides. With none, there is no mirror.
        """
        now, later = self.senses[starts].astype(float), starts[:, None] + frames
        margins = rng.uniform(-2, 2, len(starts)) * MIRROR_MARGIN if rng else np.inf
        mirror = Mirror(left_lead(now) > margins)
        states = np.concatenate([self.spots[later], self.senses[:, POSE][later]], axis=-1)
        return (
            mirror.senses(now),
            mirror.states(seen_from(self.spots[starts], states)),
            mirror.actions(self.targets[starts[:, None] + np.arange(actions)]),
        )


def files_of(skill: str) -> tuple[str, str]:
    """The folder's files for a skill: its expert, and that one's rollouts."""
    return f"{skill}.safetensors", f"{skill}.{ROLLOUTS}"


def save_rollouts(rollouts: Rollouts, path: Path) -> None:
    save_weights(path, _KIND, {k: torch.from_numpy(v) for k, v in vars(rollouts).items()}, {})


def load_rollouts(path: Path) -> Rollouts:
    with rebuilding(path, _KIND) as (tensors, _):
        return Rollouts(**{name: tensor.numpy() for name, tensor in tensors.items()})
