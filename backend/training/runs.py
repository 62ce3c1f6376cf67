"""Starting the training run of any model by its name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol

import torch

from ...rigs.errors import InputError
from ..amdm import config as amdm
from ..cloc import config as cloc
from ..diffusion.settings import load_settings
from ..dip.config import load_config
from ..inbetween.estimator import PRESETS
from .loop import Budget, Progress
from .train_amdm import train_amdm
from .train_cloc import train_cloc
from .train_dip import train_dip
from .train_gaps import train_gaps

Trained = Literal["dip", "amdm", "controller", "gaps", "cloc"]


class Update(Protocol):
    """Where a run stands. As text, it is a line for the user."""

    @property
    def training(self) -> Progress: ...


def train(
    engine: Trained,
    source: Path,
    output: Path,
    config: str,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    keys_for: Path | None = None,
) -> Iterator[Update]:
    """Train a model by its name.

    Args:
        source: A pack. For the controller it is the weights that it steers, and for Diffuse-CLoC
            a folder that `collect` has filled.
    """
    if keys_for and engine != "dip":
        raise InputError(f'--keys-for teaches DiP keys. It does not apply to "{engine}".')
    match engine:
        case "dip":
            return train_dip(source, output, load_config(config), budget, device, seed, keys_for)
        case "amdm":
            return train_amdm(source, output, amdm.load_config(config), budget, device, seed)
        case "gaps":
            return train_gaps(source, output, load_settings(config, PRESETS), budget, device, seed)
        case "cloc":
            sizes = load_settings(config, cloc.PRESETS)
            return train_cloc(source, output, sizes, budget, device, seed)
        case "controller":
            settings = amdm.load_controller_config(config)
            try:
                from .train_controller import train_controller
            except ModuleNotFoundError as error:
                raise InputError(
                    f'Training the controller needs {error.name}. Install "bodydouble[train]".'
                ) from error
            return train_controller(source, output, settings, budget, device, seed)
