"""The training loop of every model: a budget of time or steps, checkpoints and resuming."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor

from ...rigs.errors import InputError
from ..diffusion.weights import load_weights, save_weights
from . import ranks
from .bases import Base

_KIND = "checkpoint"
_CHECKPOINT_SECONDS = 120.0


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
        loss: A running mean over recent steps. Under PPO it is the mean reward, negated.
        saved: Whether a checkpoint was written on this step. Only rank 0 writes any.
        batches: How many steps have been taken, over all ranks.
    """

    step: int
    seconds: float
    spent: float
    loss: float
    saved: bool
    batches: int = 0


@dataclass(frozen=True)
class Update:
    """A run's progress, with a line for the user."""

    training: Progress
    line: str

    def __str__(self) -> str:
        return self.line


class Trainer(Protocol):
    """Learns a step at a time, and knows nothing of the clock."""

    def step(self, spent: float) -> tuple[float, str]:
        """Learn once, with this share of the budget used. Returns the recent loss, and a line."""

    def state(self) -> dict[str, Tensor]:
        """All that a checkpoint must hold, the optimiser's moments among it."""

    def restore(self, state: dict[str, Tensor]) -> None: ...

    def export(self, progress: Progress) -> None:
        """Write the weights that takes use."""


def run(
    begin: Callable[[int], Trainer], budget: Budget, checkpoint: Path, identity: dict[str, Any]
) -> Iterator[Update]:
    """Train until the budget is spent, from the checkpoint if there is one.

    Under torchrun every rank starts as rank 0 does, and goes by the mean of all their clocks. So
    all end on the same step.

    Args:
        begin: Makes the trainer. It is given the steps that are done, so that a resumed run need
            not repeat its draws.
        identity: So that a checkpoint of another run is not resumed by mistake.
    """
    ranks.agree({"run": identity, "budget": asdict(budget)})
    fresh: ranks.Saved = {}, {"step": 0, "seconds": 0.0, "batches": 0}
    saved, about = ranks.from_first(
        lambda: read_checkpoint(checkpoint, identity) if checkpoint.exists() else fresh
    )
    step, seconds, batches = about["step"], about["seconds"], about["batches"]
    trainer = begin(step)
    if saved:
        trainer.restore(saved)
    started, saved_at = time.monotonic() - seconds, seconds
    while (spent := budget.spent(step, seconds)) < 1:
        loss, line = trainer.step(spent)
        step, batches = step + 1, batches + ranks.count()
        (seconds,) = ranks.average((), time.monotonic() - started)
        spent = min(budget.spent(step, seconds), 1)
        saving = ranks.rank() == 0 and (spent == 1 or seconds - saved_at >= _CHECKPOINT_SECONDS)
        progress = Progress(step, seconds, spent, loss, saving, batches)
        if saving:
            about = {"run": identity, "step": step, "seconds": seconds, "batches": batches}
            save_weights(checkpoint, _KIND, trainer.state(), about)
            trainer.export(progress)
            saved_at = seconds
        yield Update(progress, f"step {step}, {line}")


def run_on(pack_path: Path, seed: int, base: Base | None = None) -> dict[str, Any]:
    """What identifies a run on a pack, besides its model's settings."""
    run = {"pack_sha256": hashlib.sha256(pack_path.read_bytes()).hexdigest(), "seed": seed}
    return run | {"base": base.record()} if base else run


def checkpoint_of(output: Path) -> Path:
    return output.with_name(output.name + ".checkpoint")


def read_checkpoint(path: Path, run: dict[str, Any]) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors, about = load_weights(path, _KIND)
    if "batches" not in about:
        raise InputError(
            f"{path} was saved by an earlier Body Double, without its optimiser. Start a new run "
            "--from the weights that it last wrote, with another output path."
        )
    if about["run"] != run:
        raise InputError(
            f"{path} belongs to a run with another pack, config or seed, or another base. Use "
            "the same ones to resume it, or another output path to start afresh."
        )
    return tensors, about
