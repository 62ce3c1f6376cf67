"""`bodydouble train` for a machine that has only torch, numpy and safetensors."""

import argparse
from pathlib import Path
from typing import get_args

from ...rigs.errors import InputError
from ..devices import choose_device
from .launching import Trained, train
from .loop import Budget

parser = argparse.ArgumentParser(prog="python -m bodydouble.backend.training", description=__doc__)
parser.add_argument("pack", type=Path)
parser.add_argument("-o", "--output", type=Path, required=True)
parser.add_argument("--engine", choices=get_args(Trained), default="dip")
parser.add_argument("--from", dest="base")
parser.add_argument("--keys-for", type=Path)
parser.add_argument("--config", default="default")
parser.add_argument("--minutes", type=float, default=60.0)
parser.add_argument("--steps", type=int)
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()
try:
    budget, device = Budget(given.minutes, given.steps), choose_device(given.device, training=True)
    files, starts = (given.pack, given.output, given.config), (given.keys_for, given.base)
    for progress in train(given.engine, *files, budget, device, given.seed, *starts):
        if progress.training.saved:
            print(f"{progress.training.spent:.0%}: {progress}", flush=True)
except InputError as error:
    parser.exit(2, f"{error}\n")
