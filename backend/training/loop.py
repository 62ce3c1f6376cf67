"""The training loop: a budget of time or steps, checkpoints, resuming, and several ranks."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...rigs.errors import InputError
from ..diffusion.weights import load_weights, save_weights
from . import ranks
from .bases import Base
from .gradients import differentiated

_KIND = "checkpoint"
_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6
_CHECKPOINT_SECONDS = 120.0
_VALIDATION_BATCHES = 16


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever limit comes first. Both count across resumptions."""

    minutes: float
    steps: int | None = None

    def __post_init__(self) -> None:
        if not self.minutes > 0 or (self.steps is not None and self.steps < 1):
            raise InputError("The minutes and the steps of a training run must be above 0.")

    def spent(self, step: int, seconds: float) -> float:
        return max(seconds / 60 / self.minutes, step / self.steps if self.steps else 0)


@dataclass(frozen=True)
class Progress:
    """Where a run stands after a step.

    Attributes:
        spent: The share of the budget that is used.
        loss: A running mean over recent steps.
        saved: Whether a checkpoint was written on this step. Only rank 0 writes any.
        batches: How many `optimise` has learned from, over all ranks.
    """

    step: int
    seconds: float
    spent: float
    loss: float
    saved: bool
    batches: int = 0


@dataclass(frozen=True)
class Validated:
    """The loop's progress, with the latest loss on the validation split if there is one."""

    training: Progress
    validation_loss: float | None

    def __str__(self) -> str:
        text = f"step {self.training.step}, loss {self.training.loss:.3f}"
        return text + (f", validation {self.validation_loss:.3f}" if self.validation_loss else "")


@torch.no_grad()
def steady_loss(batch_loss: Callable[[], Tensor]) -> float:
    """The mean loss of some batches, on the same draws and noise every time."""
    # Left to itself, this would start CUDA on the other ranks' GPUs too.
    with torch.random.fork_rng(
        [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    ):
        torch.manual_seed(0)
        return sum(batch_loss().item() for _ in range(_VALIDATION_BATCHES)) / _VALIDATION_BATCHES


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    has = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(has.get("amx_bf16") or has.get("avx512_bf16"))


def run_on(pack_path: Path, seed: int, base: Base | None = None) -> dict[str, Any]:
    """What identifies a run on a pack, besides its model's settings."""
    run = {"pack_sha256": hashlib.sha256(pack_path.read_bytes()).hexdigest(), "seed": seed}
    return run | {"base": base.record()} if base else run


def checkpoint_of(output: Path) -> Path:
    return output.with_name(output.name + ".checkpoint")


def read_checkpoint(path: Path, run: dict[str, Any]) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors, about = load_weights(path, _KIND)
    if about["run"] != run:
        raise InputError(
            f"{path} belongs to a run with another pack, config or seed, or another base. Use "
            "the same ones to resume it, or another output path to start afresh."
        )
    return tensors, about


def take_up(
    load: Callable[[dict[str, Tensor]], object],
    checkpoint: Path,
    run: dict[str, Any],
    base: Base | None = None,
) -> bool:
    """Load the model of rank 0's checkpoint, or else the base. False if there is neither.

    The model's linear parts are then still to be fitted.
    """
    ranks.agree(run)

    def read() -> ranks.Saved:
        if checkpoint.exists():
            return model_state(read_checkpoint(checkpoint, run)[0]), {}
        return base.tensors if base else {}, {}

    if tensors := ranks.from_first(read)[0]:
        load(tensors)
    return bool(tensors)


def optimise(
    model: nn.Module,
    batch_loss: Callable[[], Tensor],
    learning_rate: float,
    budget: Budget,
    checkpoint: Path,
    run: dict[str, Any],
    replayable: bool = False,
) -> Iterator[Progress]:
    """Train with AdamW, from the checkpoint if there is one.

    Under torchrun every rank starts as rank 0 does, draws batches of its own, and takes the mean
    of all their gradients and clocks. So all hold the same weights, and end on the same step.

    Args:
        run: Identifies the run, so that a checkpoint of another is not resumed by mistake.
        replayable: As for `differentiated`.
    """
    optimiser = torch.optim.AdamW(
        model.parameters(), learning_rate, betas=(0.9, 0.98), weight_decay=0.03, fused=True
    )
    ranks.agree({"run": run, "budget": asdict(budget)})
    fresh = _state(model, optimiser), {"step": 0, "seconds": 0.0, "loss": 0.0}
    tensors, about = ranks.from_first(
        lambda: read_checkpoint(checkpoint, run) if checkpoint.exists() else fresh
    )
    _restore(model, optimiser, tensors)
    step, seconds, mean_loss = about["step"], about["seconds"], about["loss"]
    batches = int(about.get("batches") or step)
    # A checkpoint holds one CPU generator, which serves neither several ranks nor a GPU.
    reseeds = ranks.count() > 1 or not next(model.parameters()).is_cpu
    learn = differentiated(model, batch_loss, replayable)
    started, saved_at = time.monotonic() - seconds, seconds
    while (spent := budget.spent(step, seconds)) < 1:
        rate = min((step + 1) / _WARM_UP_STEPS, 1, (1 - spent) / _DECAY_SHARE)
        optimiser.param_groups[0]["lr"] = learning_rate * rate
        if reseeds:
            entropy = np.random.SeedSequence(run.get("seed", 0), spawn_key=(ranks.rank(), step))
            torch.manual_seed(entropy.generate_state(1).item())
        own_loss = learn().item()
        loss, seconds = ranks.average(model.parameters(), own_loss, time.monotonic() - started)
        if not math.isfinite(loss):
            raise InputError(f"Training diverged on step {step}. Lower the learning_rate.")
        optimiser.step()
        step, batches = step + 1, batches + ranks.count()
        mean_loss += (loss - mean_loss) / min(step, 200)
        spent = budget.spent(step, seconds)
        saving = ranks.rank() == 0 and (spent >= 1 or seconds - saved_at >= _CHECKPOINT_SECONDS)
        if saving:
            about = {"run": run, "step": step, "seconds": seconds, "loss": mean_loss}
            save_weights(checkpoint, _KIND, _state(model, optimiser), about | {"batches": batches})
            saved_at = seconds
        yield Progress(step, seconds, min(spent, 1), mean_loss, saving, batches)


def model_state(checkpoint: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix("model/"): v for k, v in checkpoint.items() if k.startswith("model/")}


def _state(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    return tensors | {"random": torch.get_rng_state()}


def _restore(model: nn.Module, optimiser: torch.optim.Optimizer, saved: dict[str, Tensor]) -> None:
    model.load_state_dict(model_state(saved))
    state = optimiser.state_dict()
    for key, tensor in saved.items():
        match key.split("/"):
            case ["optimiser", index, name]:
                state["state"].setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(state)
    torch.set_rng_state(saved["random"])
