"""The clock, checkpoints and resuming of the runs that learn by PPO."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..diffusion.weights import save_weights
from .loop import Budget, Progress, read_checkpoint

_CHECKPOINT_SECONDS = 60.0


@dataclass(frozen=True)
class Report:
    """A run's progress, with a line for the user. The loss is the mean reward, negated."""

    training: Progress
    line: str

    def __str__(self) -> str:
        return self.line


class Trainer(Protocol):
    """Learns a step at a time, and knows nothing of the clock."""

    def step(self, spent: float) -> tuple[float, str]:
        """Learn once, with this share of the budget used. Returns the mean reward, and a line."""

    def state(self) -> dict[str, Tensor]:
        """All that a checkpoint must hold, the optimiser's moments among it."""

    def restore(self, state: dict[str, Tensor]) -> None: ...

    def export(self, progress: Progress) -> None:
        """Write the weights that takes use."""


def run(
    begin: Callable[[int], Trainer], budget: Budget, checkpoint: Path, identity: dict[str, Any]
) -> Iterator[Report]:
    """Train until the budget is spent, from the checkpoint if there is one.

    Args:
        begin: Makes the trainer. It is given the steps that are done, to add to its seed, so that
            a resumed run does not repeat its draws.
        identity: So that a checkpoint of another run is not resumed by mistake.
    """
    saved, step, seconds = None, 0, 0.0
    if checkpoint.exists():
        saved, about = read_checkpoint(checkpoint, identity)
        step, seconds = int(about["step"]), about["seconds"]
    trainer = begin(step)
    if saved:
        trainer.restore(saved)
    started, saved_at = time.monotonic() - seconds, seconds
    while (spent := budget.spent(step, seconds)) < 1:
        reward, line = trainer.step(spent)
        step, seconds = step + 1, time.monotonic() - started
        spent = min(budget.spent(step, seconds), 1)
        saving = spent == 1 or seconds - saved_at >= _CHECKPOINT_SECONDS
        progress = Progress(step, seconds, spent, -reward, saving)
        if saving:
            about = {"run": identity, "step": step, "seconds": seconds}
            save_weights(checkpoint, "checkpoint", trainer.state(), about)
            trainer.export(progress)
            saved_at = seconds
        yield Report(progress, f"update {step}, {line}")


def learning_state(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    """A model's tensors under their own names, and its optimiser's."""
    tensors = dict(model.state_dict())
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    return tensors


def restore_learning(
    model: nn.Module, optimiser: torch.optim.Optimizer, saved: dict[str, Tensor]
) -> None:
    """Load a `learning_state`. If it has no moments, the optimiser starts afresh."""
    model.load_state_dict({name: saved[name] for name in model.state_dict()})
    state = optimiser.state_dict()
    for key, tensor in saved.items():
        match key.split("/"):
            case ["optimiser", index, name]:
                state["state"].setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(state)
