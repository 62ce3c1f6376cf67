"""The training loop: a budget of time or steps, checkpoints, and resuming."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...rigs.errors import InputError
from ..diffusion.weights import load_weights, save_weights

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
        saved: Whether a checkpoint was written on this step.
    """

    step: int
    seconds: float
    spent: float
    loss: float
    saved: bool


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
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return sum(batch_loss().item() for _ in range(_VALIDATION_BATCHES)) / _VALIDATION_BATCHES


def run_on(pack_path: Path, seed: int) -> dict[str, Any]:
    """What identifies a run on a pack, besides its model's settings."""
    return {"pack_sha256": hashlib.sha256(pack_path.read_bytes()).hexdigest(), "seed": seed}


def checkpoint_of(output: Path) -> Path:
    return output.with_name(output.name + ".checkpoint")


def read_checkpoint(path: Path, run: dict[str, Any]) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors, about = load_weights(path, _KIND)
    if about["run"] != run:
        raise InputError(
            f"{path} belongs to a run with another pack, config or seed. Use the same ones to "
            "resume it, or another output path to start afresh."
        )
    return tensors, about


def optimise(
    model: nn.Module,
    batch_loss: Callable[[], Tensor],
    learning_rate: float,
    budget: Budget,
    checkpoint: Path,
    run: dict[str, Any],
) -> Iterator[Progress]:
    """Train with AdamW, from the checkpoint if there is one.

    Args:
        run: Identifies the run, so that a checkpoint of another is not resumed by mistake.
    """
    optimiser = torch.optim.AdamW(
        model.parameters(), learning_rate, betas=(0.9, 0.98), weight_decay=0.03, fused=True
    )
    step, seconds, mean_loss = 0, 0.0, 0.0
    if checkpoint.exists():
        tensors, about = read_checkpoint(checkpoint, run)
        _restore(model, optimiser, tensors)
        step, seconds, mean_loss = about["step"], about["seconds"], about["loss"]
    started, saved_at = time.monotonic() - seconds, seconds
    while (spent := budget.spent(step, seconds)) < 1:
        rate = min((step + 1) / _WARM_UP_STEPS, 1, (1 - spent) / _DECAY_SHARE)
        optimiser.param_groups[0]["lr"] = learning_rate * rate
        loss = batch_loss()
        if not loss.isfinite():
            raise InputError(f"Training diverged on step {step}. Lower the learning_rate.")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        step, seconds = step + 1, time.monotonic() - started
        mean_loss += (loss.item() - mean_loss) / min(step, 200)
        spent = budget.spent(step, seconds)
        saving = spent >= 1 or seconds - saved_at >= _CHECKPOINT_SECONDS
        if saving:
            about = {"run": run, "step": step, "seconds": seconds, "loss": mean_loss}
            save_weights(checkpoint, _KIND, _state(model, optimiser), about)
            saved_at = seconds
        yield Progress(step, seconds, min(spent, 1), mean_loss, saving)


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
