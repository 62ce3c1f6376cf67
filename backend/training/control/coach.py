"""The coach: a small learned tracker of the library, whose actions Diffuse-CLoC is taught.

The iLQR tracker gives about a hundred corrective actions a second, and its gains hold only close
to one clip. The coach gives thousands, takes pushes, and goes from one clip into another.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ....rigs.arrays import FloatArray
from ...diffusion.weights import rebuilding, save_model
from ...physics.policy.regulator import BALANCING
from .observations import OBSERVED

LAYERS = (320, 224)
_KIND = "coach"


class Coach(nn.Sequential):
    """Its hidden layers, and then its output layer."""

    @torch.no_grad()
    def act(self, observed: FloatArray) -> FloatArray:
        return np.asarray(self(torch.from_numpy(observed)).numpy())


def save_coach(coach: Coach, path: Path, about: dict[str, Any]) -> None:
    save_model(path, _KIND, coach, about)


def load_coach(path: Path) -> Coach:
    first, second = LAYERS
    hidden = nn.Linear(OBSERVED, first), nn.SiLU(), nn.Linear(first, second), nn.SiLU()
    coach = Coach(nn.Sequential(*hidden), nn.Linear(second, len(BALANCING)))
    with rebuilding(path, _KIND) as (tensors, _):
        coach.load_state_dict(tensors)
    return coach
