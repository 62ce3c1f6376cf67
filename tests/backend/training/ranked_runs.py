"""What each rank of test_ranks.py does, in a folder of its own, as if on its own machine."""

import contextlib
import io
import itertools
import json
import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

ABSENT = "scipy transformers huggingface_hub typer rich mujoco zmq stable_baselines3"
sys.modules.update(dict.fromkeys(ABSENT.split()))

import torch  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

from bodydouble.backend.training import descent, loop  # noqa: E402
from bodydouble.backend.training.control import train_cloc  # noqa: E402
from bodydouble.backend.training.launching import train  # noqa: E402

RANK, CPU = int(os.environ["RANK"]), torch.device("cpu")
models, starts, notes = [], [], {}


def command(name, source, engine, *more):
    """Run the command, and keep what it printed and the model that it trained."""
    sys.argv = ["", f"../{source}", "-o", f"output/{name}", "--engine", engine, "--device", "cpu"]
    sys.argv += ["--config", f"../{engine}.toml", "--steps", "6", *more]
    printed, earlier = io.StringIO(), len(models)
    with (
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module("bodydouble.backend.training")
    notes[name] = printed.getvalue()
    if models[earlier:]:
        for file, state in ((name, models[-1].state_dict()), (f"{name} start", starts[-1])):
            save_file({key: tensor.contiguous() for key, tensor in state.items()}, file)


def toy():
    """One weight, a loss whose slope differs by rank, and clocks that run at different speeds."""
    model, draws, slopes = torch.nn.Linear(1, 1, bias=False), [], []

    def loss():
        draws.append(torch.rand(()).item())
        return model.weight.sum() * (1, 5)[RANK]

    clock = SimpleNamespace(monotonic=itertools.count(1000 * RANK, (5, 15)[RANK]).__next__)
    with patch.object(loop, "time", clock):
        objective = descent.Objective(model, loss, 1, 0.1)
        for _ in descent.optimise(objective, loop.Budget(1), Path("output/toy"), {"seed": 0}):
            slopes.append(model.weight.grad.item())
    notes["toy"] = {"draws": draws, "slopes": slopes, "weight": model.weight.item()}


def watched(objective, *more):
    models.append(objective.model)
    starts.append({name: tensor.clone() for name, tensor in objective.model.state_dict().items()})
    return begin(objective, *more)


os.chdir(str(RANK))
begin, seed, descent._Descent = descent._Descent, torch.manual_seed, watched
train_cloc._FITTED = 400

# Other hardware would give another start and another fit, as this does.
with patch.object(torch, "manual_seed", lambda number: seed(number + RANK)):
    command("dip", "pack.npz", "dip")
    command("amdm", "pack.npz", "amdm")
    command("gaps", "pack.npz", "gaps")
    command("cloc", "", "cloc")
command("tuned", "pack.npz", "gaps", "--from", "../base")
with patch.object(loop, "_CHECKPOINT_SECONDS", 0):
    files = Path("../pack.npz"), Path("output/resumed"), "../gaps.toml"
    list(itertools.islice(train("gaps", *files, loop.Budget(60, 6), CPU, base="../base"), 2))
command("resumed", "pack.npz", "gaps", "--from", "../base")
command("resumed wrongly", "pack.npz", "amdm", "-o", "output/resumed")
command("unlike", "pack.npz", "amdm", "--seed", str(RANK))
command("ppo", "base", "controller")
toy()
Path("notes.json").write_text(json.dumps(notes))
