"""Training by gradient descent on a loss, in one process or in several ranks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...rigs.errors import InputError
from . import loop, ranks
from .bases import Base
from .gradients import Loss, differentiated
from .loop import Budget, Progress, Update, read_checkpoint
from .soap import REFIT_EVERY, Soap
from .states import learning_state, model_state, restore_learning

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6
_RECENT_STEPS = 200
_VALIDATION_BATCHES = 16


@dataclass(frozen=True)
class Objective:
    """What a model learns from, and how its weights are written.

    Attributes:
        loss: Of a new batch of ``batch`` samples on each call.
        validation: The same on the validation split, if there is one.
        save: Writes the weights, and is given what is known of their training.
        replayable: As for `differentiated`.
        soap: Use `Soap` in place of AdamW. It needs fewer steps, and each costs more.
    """

    model: nn.Module
    loss: Loss
    batch: int
    learning_rate: float
    validation: Loss | None = None
    save: Callable[[dict[str, Any]], None] | None = None
    replayable: bool = False
    soap: bool = False


def optimise(
    objective: Objective, budget: Budget, checkpoint: Path, run: dict[str, Any]
) -> Iterator[Update]:
    """Each rank draws batches of its own, and all take their mean gradient."""
    seed = run.get("seed", 0)
    return loop.run(lambda done: _Descent(objective, seed, done), budget, checkpoint, run)


class _Descent:
    def __init__(self, objective: Objective, seed: int, done: int) -> None:
        self._objective, self._seed, self._done = objective, seed, done
        model, self._device = objective.model, next(objective.model.parameters()).device
        ranks.share(model)
        kind = Soap if objective.soap else partial(torch.optim.AdamW, fused=True)
        self._optimiser = kind(model.parameters(), betas=(0.9, 0.98), weight_decay=0.03)
        self._learn = differentiated(model, objective.loss, objective.replayable)
        self._loss, self._validated = 0.0, ""

    def step(self, spent: float) -> tuple[float, str]:
        rate = min((self._done + 1) / _WARM_UP_STEPS, 1, (1 - spent) / _DECAY_SHARE)
        self._optimiser.param_groups[0]["lr"] = self._objective.learning_rate * rate
        # A checkpoint holds one CPU generator, which serves neither several ranks nor a GPU.
        if ranks.count() > 1 or self._device.type != "cpu":
            entropy = np.random.SeedSequence(self._seed, spawn_key=(ranks.rank(), self._done))
            torch.manual_seed(entropy.generate_state(1).item())
        own = self._learn().item()
        (loss,) = ranks.average(self._objective.model.parameters(), own)
        if not math.isfinite(loss):
            raise InputError(f"Training diverged on step {self._done}. Lower the learning_rate.")
        self._optimiser.step()
        self._done += 1
        # Two machines fit slightly different axes, so their weights would drift apart.
        if self._objective.soap and ranks.count() > 1 and self._done % REFIT_EVERY == 0:
            ranks.share(self._objective.model)
        self._loss += (loss - self._loss) / min(self._done, _RECENT_STEPS)
        return self._loss, f"loss {self._loss:.3f}{self._validated}"

    def state(self) -> dict[str, Tensor]:
        own = {
            "random": torch.get_rng_state(),
            "loss": torch.tensor(self._loss, dtype=torch.double),
        }
        return learning_state(self._objective.model, self._optimiser) | own

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_learning(self._objective.model, self._optimiser, state)
        torch.set_rng_state(state["random"])
        self._loss = float(state.get("loss", 0))

    def export(self, progress: Progress) -> None:
        objective, held_out = self._objective, None
        if objective.validation:
            objective.model.eval()
            held_out = steady_loss(objective.validation)
            objective.model.train()
            self._validated = f", last validation {held_out:.3f}"
        if objective.save:
            objective.save(
                {
                    "samples": progress.batches * objective.batch,
                    "minutes": round(progress.seconds / 60, 1),
                    "device": self._device.type,
                    "loss": progress.loss,
                    "validation_loss": held_out,
                }
            )


@torch.no_grad()
def steady_loss(batch_loss: Loss) -> float:
    """The mean loss of some batches, on the same draws and noise every time."""
    # Left to itself, this would start CUDA on the other ranks' GPUs too.
    with torch.random.fork_rng(
        [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    ):
        torch.manual_seed(0)
        return sum(batch_loss().item() for _ in range(_VALIDATION_BATCHES)) / _VALIDATION_BATCHES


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
