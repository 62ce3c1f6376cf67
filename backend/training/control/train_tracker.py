"""Training the tracking policy: distilled from the iLQR tracker, then improved by PPO."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ....rigs.errors import InputError
from ...diffusion.features import FPS
from ...diffusion.settings import check_numbers
from ...physics.policy.network import OBSERVED, TrackingPolicy, save_policy
from ...physics.policy.regulator import BALANCING
from ..bases import Base
from ..corpus.pack import load_pack
from ..loop import Budget, Progress, Update, checkpoint_of, read_checkpoint, run, run_on
from ..states import learning_state, restore_learning
from .difficulty import Difficulty
from .imitation import FRAMES, ImitationEnv, imitate
from .learner import Learner
from .references import load_demonstrations, load_references, prepare
from .tracker_environment import TrackerEnvironment
from .workers import Settings, Workers

# Imitation takes this share of the budget.
_IMITATING = 0.03
# The critic then learns alone for so many updates, or for that share if it is sooner over.
_CRITIC_UPDATES, _CRITIC_ALONE = 20, 0.05
# Each is at the start of the run and at its end.
_CAPS, _UNASSISTED, _NOISE = (1.0, 0.2), (0.1, 0.8), (0.4, 0.22)
# From scratch, the assist has dwindled by this share of the budget.
_WEANED = 0.6
# The share of the cores that simulate when the others have to learn.
_SIMULATING = 0.65


@dataclass(frozen=True)
class TrackerConfig:
    """Attributes:
    tracked_seconds: How much of the pack's motion the iLQR tracker performs.
    seconds: How much of it PPO practises on, at most.
    characters: How many bodies each worker has.
    learning_rate: The highest. It is lowered while updates move the policy too far.
    dip_share: The share of the run, at its end, in which DiP is in the loop.
    cores: How many to use. With 0, as many as torch has threads.
    """

    width: int = 320
    tracked_seconds: float = 600.0
    seconds: float = 9000.0
    characters: int = 192
    learning_rate: float = 2e-4
    dip_share: float = field(default=0.1, metadata={"may_be_zero": True})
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
        base: A policy to go on from, with PPO alone. It is widened to the config's width.
    """
    if base and config.width < (least := len(base.tensors["bias0"])):
        raise InputError(f"width is {config.width}, but {base.path} has {least}. Use no less.")
    settings = {name: value for name, value in asdict(config).items() if name != "cores"}
    identity: dict[str, Any] = run_on(pack_path, seed, base) | {"config": settings}
    if (checkpoint := checkpoint_of(output)).exists():
        # Another run's is refused before minutes go on the references.
        read_checkpoint(checkpoint, identity)
    cut = (0 if base else config.tracked_seconds, config.seconds, seed)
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
        self._learner = learner = Learner(config.width, device)
        self._difficulty = Difficulty(load_references(references).size)
        self._workers: Workers | None = None
        self._frames, self._updates, self._tally = 0, 0, np.zeros(4)
        self._imitating = None if base else _Imitation(references, config.characters, seed, learner)
        if base:
            learner.adopt(base.tensors)

    def step(self, spent: float) -> tuple[float, str]:
        stage = min(spent / _WEANED, 1) if self._imitating else 1
        cap, unassisted = (float(np.interp(stage, (0, 1), ends)) for ends in (_CAPS, _UNASSISTED))
        if self._imitating and spent < _IMITATING:
            tally, more = self._imitating.imitate(cap, unassisted), ""
        else:
            tally, more = self._improve(spent, cap, unassisted)
        self._frames, self._tally = self._frames + int(tally[0]), 0.85 * self._tally + tally
        frames, falls, rewards, assist = self._tally
        return -rewards / frames, (
            f"{self._frames / 1e6:.2f}M frames, reward {rewards / frames:.3f}, "
            f"assist {assist / frames:.1%}, a fall every {frames / FPS / max(falls, 1):.1f} s{more}"
        )

    def _improve(self, spent: float, cap: float, unassisted: float) -> tuple[FloatArray, str]:
        config, learner, difficulty = self._config, self._learner, self._difficulty
        noise, with_dip = float(np.interp(spent, (0, 1), _NOISE)), spent > 1 - config.dip_share
        settings = Settings(learner.policy(), noise, with_dip, cap, unassisted, difficulty.odds())
        if not self._workers:
            count, threads = share_cores(self._cores, self._device)
            self._stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
            self._workers = Workers(
                count, self._references, config.characters, self._seed, settings
            )
            self._stack.callback(self._workers.close)
        self._workers.settings = settings
        trajectories = self._workers.gather()
        difficulty.note(
            np.concatenate([each.visited for each in trajectories]),
            np.concatenate([each.doomed for each in trajectories]),
        )
        alone = self._updates < _CRITIC_UPDATES and spent < _IMITATING + _CRITIC_ALONE
        eagerness = min(1, 1.6 - 1.5 * spent)
        moved = learner.learn(trajectories, 0 if alone else config.learning_rate, eagerness)
        self._updates += 1
        sums = [
            (each.lost.size, each.lost.sum(), each.rewards.sum(), each.assist * each.lost.size)
            for each in trajectories
        ]
        rate = config.learning_rate * learner.throttle * eagerness
        more = f", failing {difficulty.failures.mean():.1%}, KL {moved:.3f} at rate {rate:.1e}"
        return np.sum(sums, axis=0), more

    def state(self) -> dict[str, Tensor]:
        counts = [self._frames, self._updates, self._learner.throttle]
        return learning_state(self._learner, self._learner.optimiser) | {
            "failures": torch.from_numpy(self._difficulty.failures),
            "counts": torch.tensor(counts, dtype=torch.float64),
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_learning(self._learner, self._learner.optimiser, state)
        self._difficulty.failures = state["failures"].numpy()
        frames, updates, self._learner.throttle = state["counts"].tolist()
        self._frames, self._updates = int(frames), int(updates)

    def export(self, progress: Progress) -> None:
        provenance = {k: v for k, v in self._identity.items() if k != "config"}
        provenance |= {"frames": self._frames, "minutes": round(progress.seconds / 60, 1)}
        provenance |= {"threads": self._cores, "device": self._device.type}
        about = {"config": self._identity["config"], "provenance": provenance}
        save_policy(self._learner.policy(), self._output, about)


class _Imitation(ImitationEnv):
    """Bodies in the learner's own process, which keep to the rows that have demonstrations."""

    def __init__(self, references: Path, bodies: int, seed: int, learner: Learner) -> None:
        self._env = TrackerEnvironment(
            load_references(references), bodies, seed, load_demonstrations(references)
        )
        self._learner, self._assist = learner, 0.0
        super().__init__(bodies, OBSERVED)
        learner.adopt(_scales(self._env))
        self._rounds = imitate(learner.actor, self, _NOISE[0], self._env.rng)

    def imitate(self, cap: float, unassisted: float) -> FloatArray:
        """One round. Returns its frames, falls, rewards and assist."""
        self._env.cap, self._env.unassisted = cap, unassisted
        self._scales: TrackingPolicy = self._learner.policy()
        self.tally, self._assist = np.zeros(3), 0.0
        next(self._rounds)
        return np.append(self.tally, self._assist)

    def reset(self) -> FloatArray:
        return self._scales.scaled(self._env.now.observed(self._env.caps))

    def move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray]:
        rewards, lost, ended, assist = self._env.step(actions)
        self._assist += assist.sum()
        return rewards, lost, ended

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        self._env.restart(which, lost)

    def expert_actions(self) -> tuple[FloatArray, BoolArray]:
        return self._env.expert_actions()


def _scales(env: TrackerEnvironment) -> dict[str, Tensor]:
    """The mean and spread of what bodies observe when nothing but noise corrects them."""
    seen, shape = [], (len(env.caps), len(BALANCING))
    for frame in range(2 * FRAMES):
        _, lost, ended, _ = env.step(env.rng.normal(0, _NOISE[0], shape))
        seen.append(env.now.observed(env.caps))
        env.restart(np.flatnonzero(lost | ended | (frame % 16 == 15)), lost)
    spread, mean = torch.std_mean(torch.from_numpy(np.concatenate(seen)), dim=0)
    spread[-1] = 0.5
    # They are saved in half precision, so they are learnt with in it too.
    return {"mean": mean.half(), "spread": (spread + 0.005).half()}
