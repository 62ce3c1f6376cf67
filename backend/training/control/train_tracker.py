"""Training the tracking policy: it acts, and the iLQR says what it should have done."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....rigs.errors import InputError
from ...diffusion.features import FPS
from ...diffusion.settings import check_numbers
from ...physics.policy.network import save_policy
from ...physics.policy.regulator import BALANCING
from ..bases import Base
from ..corpus.pack import load_pack
from ..loop import Budget, Progress, Update, checkpoint_of, read_checkpoint, run, run_on
from ..states import learning_state, restore_learning
from .difficulty import Difficulty
from .references import References, load_references, prepare
from .student import Student
from .tracker_environment import FRAMES, TrackerEnvironment
from .workers import Settings, Workers

# Each is at the start of a run from scratch, and from `_WEANED` of its budget on.
_CAPS, _UNASSISTED, _WEANED = (1.0, 0.2), (0.1, 0.9), 0.2
# On actions, at the start of the run and at its end.
_NOISE = (0.2, 0.1)
_DECAY_SHARE = 0.6
# The share of the cores that simulate when the others have to learn.
_SIMULATING = 0.65


@dataclass(frozen=True)
class TrackerConfig:
    """Attributes:
    seconds: How much of the pack's motion it practises on, at most.
    characters: How many bodies each worker has.
    dip_share: The share of the run, at its end, in which DiP is in the loop.
    cores: How many to use. With 0, as many as torch has threads.
    """

    width: int = 512
    seconds: float = 9000.0
    characters: int = 48
    learning_rate: float = 1e-3
    dip_share: float = field(default=0.4, metadata={"may_be_zero": True})
    cores: int = field(default=0, metadata={"may_be_zero": True})

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.dip_share > 1:
            raise InputError(f"dip_share is {self.dip_share}. Use a number from 0 to 1.")


PRESETS = {"default": TrackerConfig()}


def train_tracker(
    pack_path: Path,
    output: Path,
    config: TrackerConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train, writing to ``output`` at every checkpoint. The same call resumes.

    The budget starts once the references, which are kept beside the output, have been prepared.

    Args:
        device: The learner's. Bodies and their policy are always on the CPU.
        base: A policy to go on from. It is widened to the config's width.
    """
    if base and config.width < (least := len(base.tensors["bias0"])):
        raise InputError(f"width is {config.width}, but {base.path} has {least}. Use no less.")
    settings = {name: value for name, value in asdict(config).items() if name != "cores"}
    identity: dict[str, Any] = run_on(pack_path, seed, base) | {"config": settings}
    if (checkpoint := checkpoint_of(output)).exists():
        # Another run's is refused before minutes go on the references.
        read_checkpoint(checkpoint, identity)
    cut = (config.seconds, seed)
    name = "-".join([identity["pack_sha256"][:8], *(f"{each:.0f}" for each in cut)])
    if not (references := output.with_name(f"{name}.leads")).exists():
        for line in prepare(load_pack(pack_path, ("train",)), *cut, references, config.cores):
            yield Update(Progress(0, 0.0, 0.0, 0.0, False), line)
    with ExitStack() as stack:

        def begin(step: int) -> _Trainer:
            return _Trainer(references, output, config, identity, device, seed + step, base, stack)

        yield from run(begin, budget, checkpoint, identity)


def share_cores(cores: int, device: torch.device) -> tuple[int, int]:
    """How many workers there are, and how many threads the learner has."""
    workers = max(int(cores * _SIMULATING) if device.type == "cpu" else cores - 1, 1)
    return workers, max(cores - workers, 1)


class _Trainer:
    """Args:
    stack: Ends the workers.
    """

    def __init__(
        self,
        references: Path,
        output: Path,
        config: TrackerConfig,
        identity: dict[str, Any],
        device: torch.device,
        seed: int,
        base: Base | None,
        stack: ExitStack,
    ) -> None:
        self._references, self._output, self._config, self._seed = references, output, config, seed
        self._identity, self._device, self._stack = identity, device, stack
        self._cores = config.cores or torch.get_num_threads()
        torch.manual_seed(seed)
        self._student, loaded = Student(config.width, device), load_references(references)
        self._student.adopt(_scales(loaded, config.characters, seed))
        if base:
            self._student.adopt(base.tensors)
        self._difficulty, self._weaned = Difficulty(loaded.hardness), bool(base)
        self._workers: Workers | None = None
        self._frames, self._tally = 0, np.zeros(4)

    def step(self, spent: float) -> tuple[float, str]:
        config, student, difficulty = self._config, self._student, self._difficulty
        stage = 1 if self._weaned else spent / _WEANED
        cap, unassisted = (float(np.interp(stage, (0, 1), ends)) for ends in (_CAPS, _UNASSISTED))
        noise, with_dip = float(np.interp(spent, (0, 1), _NOISE)), spent > 1 - config.dip_share
        settings = Settings(student.policy(), noise, with_dip, cap, unassisted, difficulty.odds())
        if not self._workers:
            count, threads = share_cores(self._cores, self._device)
            self._stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
            self._workers = Workers(
                count, self._references, config.characters, self._seed, settings
            )
            self._stack.callback(self._workers.close)
        self._workers.settings = settings
        for each in self._workers.gather():
            difficulty.note(each.visited, each.doomed)
            loss = student.learn(each, config.learning_rate * min(1, (1 - spent) / _DECAY_SHARE))
            self._frames += int(each.tally[0])
            self._tally = 0.97 * self._tally + np.append(each.tally, loss * each.tally[0])
        frames, falls, distances, losses = self._tally
        return losses / frames, (
            f"{self._frames / 1e6:.2f}M frames, loss {losses / frames:.3f}, "
            f"{1000 * distances / frames:.0f} mm off, a fall every "
            f"{frames / FPS / max(falls, 1):.1f} s, failing {difficulty.failures.mean():.1%}"
        )

    def state(self) -> dict[str, Tensor]:
        return learning_state(self._student, self._student.optimiser) | {
            "failures": torch.from_numpy(self._difficulty.failures),
            "frames": torch.tensor(self._frames),
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_learning(self._student, self._student.optimiser, state)
        self._difficulty.failures, self._frames = state["failures"].numpy(), int(state["frames"])

    def export(self, progress: Progress) -> None:
        provenance = {k: v for k, v in self._identity.items() if k != "config"}
        provenance |= {"frames": self._frames, "minutes": round(progress.seconds / 60, 1)}
        provenance |= {"threads": self._cores, "device": self._device.type}
        about = {"config": self._identity["config"], "provenance": provenance}
        save_policy(self._student.policy(), self._output, about)


def _scales(references: References, bodies: int, seed: int) -> dict[str, Tensor]:
    """The mean and spread of what bodies observe when nothing but noise corrects them."""
    env, seen = TrackerEnvironment(references, bodies, seed), []
    for frame in range(FRAMES):
        lost, ended = env.step(env.rng.normal(0, _NOISE[0], (bodies, len(BALANCING))))
        seen.append(env.now.observed(env.caps))
        env.restart(np.flatnonzero(lost | ended | (frame % 16 == 15)), lost)
    spread, mean = torch.std_mean(torch.from_numpy(np.concatenate(seen)), dim=0)
    # They are saved in half precision, so they are learnt with in it too.
    return {"mean": mean.half(), "spread": (spread + 0.005).half()}
