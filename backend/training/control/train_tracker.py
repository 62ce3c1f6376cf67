"""Training the tracking policy: distilled from the iLQR tracker, then PPO with DiP in the loop."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.features import FPS
from ...diffusion.settings import check_numbers
from ...diffusion.weights import SHIPPED, save_weights
from ...dip.library import Library
from ...dip.model import load_dip
from ...physics.policy.network import OBSERVED, TrackingPolicy, save_policy
from ...physics.policy.regulator import BALANCING
from ..bases import Base
from ..corpus.pack import load_pack
from ..loop import Budget, Progress, checkpoint_of, read_checkpoint, run_on
from .imitation import FRAMES, Practice, imitate, make_ppo
from .planned import Beats, Rehearsal
from .references import load_lessons, prepare
from .tracker_environment import Mimicry

_CHECKPOINT_SECONDS = 60.0
# Shares of the budget: imitation ends at the first, and the critic alone learns until the second.
_IMITATING, _CRITIC_ALONE = 0.03, 0.04
# Each is at the start of the run and at its end.
_CAPS, _UNASSISTED, _NOISE = (1.0, 0.2), (0.1, 0.6), (0.4, 0.25)


@dataclass(frozen=True)
class TrackerConfig:
    """Attributes:
    tracked_seconds: How much of the pack's motion the iLQR tracker performs.
    seconds: How much more of it PPO practises on.
    characters: How many bodies practise at once.
    """

    width: int = 320
    tracked_seconds: float = 600.0
    seconds: float = 9000.0
    characters: int = 192
    learning_rate: float = 2e-4

    def __post_init__(self) -> None:
        check_numbers(self)


PRESETS = {"default": TrackerConfig()}


@dataclass(frozen=True)
class TrackerProgress:
    """The run's progress. The loss is the mean reward, negated."""

    training: Progress
    line: str

    def __str__(self) -> str:
        return self.line


class _Practice(Practice):
    """Attributes:
    assist: The sum over the frames in the tally.
    """

    def __init__(self, mimicry: Mimicry, scales: TrackingPolicy) -> None:
        self.mimicry, self._scales, self.assist = mimicry, scales, 0.0
        super().__init__(len(mimicry.caps), OBSERVED)

    def reset(self) -> FloatArray:
        return self._scales.scaled(self.mimicry.now.observed(self.mimicry.caps))

    def move(self, actions: FloatArray) -> tuple[FloatArray, BoolArray, BoolArray]:
        rewards, lost, ended, assist = self.mimicry.step(actions)
        self.assist += assist.sum()
        return rewards, lost, ended

    def restart(self, which: IntArray, lost: BoolArray) -> None:
        self.mimicry.restart(which, lost)

    def answers(self) -> tuple[FloatArray, BoolArray]:
        return self.mimicry.answers()


def train_tracker(
    pack_path: Path,
    output: Path,
    config: TrackerConfig,
    budget: Budget,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[TrackerProgress]:
    """Train on the CPU, writing to ``output`` at every checkpoint. The same call resumes.

    The budget starts once the lessons, which are kept beside the output, have been prepared.

    Args:
        base: A policy to go on from, with PPO alone.
    """
    run: dict[str, Any] = run_on(pack_path, seed, base) | {"config": asdict(config)}
    pack, dip = load_pack(pack_path, ("train",)), load_dip(SHIPPED / "dip.safetensors")
    cut = (config.tracked_seconds, config.seconds, seed)
    name = "-".join([run["pack_sha256"][:8], *(f"{each:.0f}" for each in cut)])
    beats, kept = Beats(Library(dip)), output.with_name(f"{name}.lessons")
    checkpoint, about = checkpoint_of(output), {"step": 0, "seconds": 0.0}
    saved: dict[str, torch.Tensor] = {}
    if checkpoint.exists():
        saved, about = read_checkpoint(checkpoint, run)
    if not kept.exists():
        for line in prepare(pack.clips, *cut, kept):
            yield TrackerProgress(Progress(0, 0.0, 0.0, 0.0, False), line)
    del pack
    step, seconds = int(about["step"]), about["seconds"]
    mimicry = Mimicry(load_lessons(kept), config.characters, seed + step, torch.get_num_threads())
    known = saved or (base.tensors if base else _scales(mimicry))
    scales = {name: known[name].half().float() for name in ("mean", "spread")}
    practice = _Practice(mimicry, TrackingPolicy({k: v.numpy() for k, v in scales.items()}))

    def rate() -> float:
        return config.learning_rate * min(1, 1.6 - 1.5 * budget.spent(step, seconds))

    ppo = make_ppo(practice, (config.width, config.width * 7 // 10), _NOISE[0], rate, seed + step)
    actor = nn.Sequential(ppo.policy.mlp_extractor.policy_net, ppo.policy.action_net)
    linear = [layer for layer in actor.modules() if isinstance(layer, nn.Linear)]
    weights = {f"{k}{i}": v for i, each in enumerate(linear) for k, v in each.state_dict().items()}
    if saved:
        ppo.policy.load_state_dict({k: v for k, v in saved.items() if k not in scales})
    elif base:
        for name, tensor in weights.items():
            tensor.copy_(base.tensors[name])
    imitation = imitate(actor, practice, _NOISE[0], mimicry.rng)

    started, saved_at, tally = time.monotonic() - seconds, seconds, np.zeros(4)
    while (spent := budget.spent(step, seconds)) < 1:
        stage = 1.0 if base else spent
        mimicry.cap, mimicry.unassisted, noise = (
            first + stage * (last - first) for first, last in (_CAPS, _UNASSISTED, _NOISE)
        )
        ppo.policy.log_std.fill_(np.log(noise))
        if spent < _IMITATING and not base:
            next(imitation)
        else:
            mimicry.rehearse = partial(Rehearsal, beats, mimicry.rng)
            actor.requires_grad_(spent >= _CRITIC_ALONE)
            ppo.learn(config.characters * FRAMES, reset_num_timesteps=False)
        step, seconds = step + 1, time.monotonic() - started
        tally = 0.85 * tally + np.append(practice.tally, practice.assist)
        practice.tally, practice.assist = np.zeros(3), 0.0
        spent = budget.spent(step, seconds)
        saving = spent >= 1 or seconds - saved_at >= _CHECKPOINT_SECONDS
        if saving:
            progress = {"run": run, "step": step, "seconds": seconds}
            save_weights(checkpoint, "checkpoint", ppo.policy.state_dict() | scales, progress)
            provenance = {k: v for k, v in run.items() if k != "config"}
            provenance |= {"frames": step * config.characters * FRAMES}
            provenance |= {"minutes": round(seconds / 60, 1), "threads": torch.get_num_threads()}
            policy = TrackingPolicy({k: v.numpy() for k, v in (scales | weights).items()})
            save_policy(policy, output, {"config": asdict(config), "provenance": provenance})
            saved_at = seconds
        frames, falls, rewards, assist = tally
        yield TrackerProgress(
            Progress(step, seconds, min(spent, 1), -rewards / frames, saving),
            f"update {step}, reward {rewards / frames:.3f}, assist {assist / frames:.1%}, "
            f"a fall every {frames / FPS / max(falls, 1):.0f} s",
        )


def _scales(mimicry: Mimicry) -> dict[str, torch.Tensor]:
    """The mean and spread of what bodies observe when nothing but noise corrects them."""
    seen, shape = [], (len(mimicry.caps), len(BALANCING))
    for frame in range(2 * FRAMES):
        _, lost, ended, _ = mimicry.step(mimicry.rng.normal(0, _NOISE[0], shape))
        seen.append(mimicry.now.observed(mimicry.caps))
        mimicry.restart(np.flatnonzero(lost | ended | (frame % 16 == 15)), lost)
    spread, mean = torch.std_mean(torch.from_numpy(np.concatenate(seen)), dim=0)
    spread[-1] = 0.5
    return {"mean": mean, "spread": spread + 0.005}
