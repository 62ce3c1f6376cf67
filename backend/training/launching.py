"""Starting the training run of any model by its name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import torch

from ...rigs.errors import InputError
from ...rigs.formats.files import check_outputs
from ..amdm import config as amdm
from ..cloc import config as cloc
from ..diffusion.settings import load_settings
from ..dip import config as dip
from ..inbetween import estimator
from . import ranks
from .amdm.train import train_amdm
from .bases import Config, load_base
from .control.rollouts import COACH, LIBRARY, ROLLOUTS
from .control.train_cloc import train_cloc
from .dip.train import train_dip
from .gaps.train import train_gaps
from .loop import Budget, Update, checkpoint_of

Trained = Literal["dip", "amdm", "controller", "gaps", "cloc", "tracker"]


def train(
    engine: Trained,
    source: Path,
    output: Path,
    config: str,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    keys_for: Path | None = None,
    base: str | Path | None = None,
) -> Iterator[Update]:
    """Train a model by its name, together with the other ranks if torchrun started this one.

    Args:
        source: A pack. For the controller it is the weights that it steers, and for Diffuse-CLoC
            a folder that `collect` has filled.
        base: Weights to fine-tune, or ``shipped``.
    """
    if keys_for and engine != "dip":
        raise InputError(f'--keys-for teaches DiP keys. It does not apply to "{engine}".')
    if keys_for and base:
        raise InputError(
            "--keys-for trains only the keys, and --from everything. Give one of them."
        )
    if not source.exists():
        raise InputError(f"There is no {source} to train on.")
    if engine in ("controller", "tracker"):
        ranks.refuse_several(f"The {engine}")
    kind = "amdm controller" if engine == "controller" else engine
    start = load_base(base, kind, output) if base else None
    collected = (source / name for name in (LIBRARY, COACH, ROLLOUTS))
    check_outputs(
        {"the weights": output, "the checkpoint": checkpoint_of(output)},
        [source, *collected, keys_for, Path(config) if Path(config).suffix else None],
    )

    def settings(presets: Mapping[str, Config]) -> Config:
        return start.config(config, presets["default"]) if start else load_settings(config, presets)

    common = budget, ranks.join(device), seed
    match engine:
        case "dip":
            return train_dip(source, output, settings(dip.PRESETS), *common, keys_for, start)
        case "amdm":
            return train_amdm(source, output, settings(amdm.PRESETS), *common, start)
        case "gaps":
            # A base has no trajectory network unless its settings name one.
            presets = {"default": estimator.EstimatorConfig()} if start else estimator.PRESETS
            return train_gaps(source, output, settings(presets), *common, start)
        case "cloc":
            return train_cloc(source, output, settings(cloc.PRESETS), *common, start)
        case "controller":
            sizes = settings(amdm.CONTROLLER_PRESETS)
            with needing_extra("Training the controller"):
                from .amdm.train_controller import train_controller
            return train_controller(source, output, sizes, *common, start)
        case "tracker":
            from .control.train_tracker import PRESETS, train_tracker

            return train_tracker(source, output, settings(PRESETS), *common, start)


@contextmanager
def needing_extra(work: str) -> Iterator[None]:
    """For importing what only the ``train`` extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f'{work} needs {error.name}. Install "bodydouble[train]".') from error
