"""`bodydouble train` for a machine that has only torch, numpy and safetensors."""

import argparse
from pathlib import Path

from ...rigs.errors import InputError
from ..devices import choose_device
from ..dip.config import load_config
from .loop import Budget
from .train_dip import train_dip

parser = argparse.ArgumentParser(prog="python -m bodydouble.backend.training", description=__doc__)
parser.add_argument("pack", type=Path)
parser.add_argument("-o", "--output", type=Path, required=True)
parser.add_argument("--config", default="default")
parser.add_argument("--minutes", type=float, default=60.0)
parser.add_argument("--steps", type=int)
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()
try:
    budget, device = Budget(given.minutes, given.steps), choose_device(given.device)
    config = load_config(given.config)
    for progress in train_dip(given.pack, given.output, config, budget, device, given.seed):
        if progress.training.saved:
            print(f"{progress.training.spent:.0%}: {progress}", flush=True)
except InputError as error:
    parser.exit(2, f"{error}\n")
