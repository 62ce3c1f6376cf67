"""Training Diffuse-CLoC on a folder made by `bodydouble collect`.

The whole model first learns the coach's rollouts, which needs only torch, numpy and safetensors.
Its reflex then learns from the policy's own rollouts, relabelled, which needs MuJoCo too.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from ....rigs.arrays import IntArray
from ....rigs.errors import InputError
from ...cloc.config import ClocConfig
from ...cloc.model import Cloc, save_cloc
from ...cloc.rolling import ACTION_LEVELS, STATE_LEVELS, rolling_levels
from ...cloc.states import FORESEEN, ROOT
from ...devices import has_fast_bfloat16
from ...diffusion.features import FPS
from .. import ranks
from ..bases import Base
from ..descent import Objective, optimise, take_up
from ..loop import Budget, Update, checkpoint_of, run_on
from .rollouts import ROLLOUTS, Rollouts, load_rollouts

_FITTED = 20_000
# The shares of the samples with every level its own and with a key. The rest have rolling levels.
_SCATTERED, _KEYED = 0.2, 0.2
# The reflex learns from this many of the latest frames, in so many batches for each new frame.
_KEPT, _REFLEX_BATCH, _BATCHES_PER_FRAME = 2_000_000, 1024, 2
# Frames of leaps, swivels and stoops are drawn this many times as often as others.
_HARD = 3
_FIRST_FRAMES = 60
# The coach has a hand in the rollouts for this share of the relabelling.
_WEANING = 0.1


def train_cloc(
    folder: Path,
    output: Path,
    config: ClocConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train, writing usable weights to ``output`` at every checkpoint. The same call resumes."""
    if not (folder / ROLLOUTS).is_file():
        raise InputError(f"{folder} has no {ROLLOUTS}. Make it with `bodydouble collect`.")
    if config.relabel == 1 and not base:
        raise InputError("With relabel at 1 only the reflex learns. Add --from, or use less.")
    torch.manual_seed(seed)
    model = Cloc(config).to(device)
    if base:
        model.load_state_dict(base.tensors)
    model.coarse = has_fast_bfloat16(device)
    run, first = run_on(folder / ROLLOUTS, seed, base), 1 - config.relabel
    provenance: dict[str, Any] = run | {"device": device.type}
    stages = ("rollouts", imitate, 0, first), ("relabelled", relabel, first, config.relabel)
    for name, stage, begun, share in stages[not first :]:
        part = Budget(budget.minutes * share, budget.steps and max(round(budget.steps * share), 1))
        for progress in stage(model, folder, part, output, run | asdict(config)):
            done = progress.training
            if done.saved:
                provenance[name] = {"steps": done.step, "minutes": round(done.seconds / 60, 1)}
                save_cloc(model, output, provenance)
            yield replace(progress, training=replace(done, spent=begun + share * done.spent))


def imitate(
    model: Cloc, folder: Path, budget: Budget, output: Path, run: dict[str, Any]
) -> Iterator[Update]:
    """Teach the whole model to denoise windows of the coach's rollouts."""
    windows, checkpoint = _Windows(model, load_rollouts(folder / ROLLOUTS)), checkpoint_of(output)
    if not take_up(model.load_state_dict, checkpoint, run) and "base" not in run:
        windows.fit()
    objective = Objective(model, windows.loss, model.config.batch, model.config.learning_rate)
    yield from optimise(objective, budget, checkpoint, run)


def relabel(
    model: Cloc, folder: Path, budget: Budget, output: Path, run: dict[str, Any]
) -> Iterator[Update]:
    """DAgger (Ross et al. 2011) on the reflex. The rest is fixed, so its cues can be kept."""
    try:
        from .relabel import Relabelling
    except ModuleNotFoundError as error:
        raise InputError(
            f'Relabelling needs {error.name}. Install "bodydouble[train]", and run the same '
            "command to resume."
        ) from error

    rollouts, coached = (
        Relabelling(model, folder, run["seed"] + ranks.rank(), run["relabel"] == 1),
        1.0,
    )
    cue_count, seen, calls = model.reflex.cue_count, 0, 0
    size = cue_count + model.actions.spread.shape[1]
    kept = torch.empty(_KEPT, size, dtype=torch.half, device=model.device)

    def loss() -> Tensor:
        nonlocal seen, calls
        for _ in range(int(calls % _BATCHES_PER_FRAME == 0) if calls else _FIRST_FRAMES):
            cues, right, hard = rollouts.step(coached)
            new = torch.cat([cues, right], dim=1).repeat_interleave(1 + (_HARD - 1) * hard, dim=0)
            kept[(seen + torch.arange(len(new))) % _KEPT], seen = new.half(), seen + len(new)
        calls += 1
        batch = kept[torch.randint(min(seen, _KEPT), (_REFLEX_BATCH,))].float()
        with model.precision():
            actions = model.reflex(batch[:, :cue_count])
        return smooth_l1_loss(actions, batch[:, cue_count:], beta=0.5)

    checkpoint = checkpoint_of(output.with_name(f"{output.name}.reflex"))
    objective = Objective(model.reflex, loss, _REFLEX_BATCH, model.config.learning_rate / 2)
    tally = np.zeros(2)
    for report in optimise(objective, budget, checkpoint, run):
        coached = max(0.7 * (1 - report.training.spent / _WEANING), 0)
        tally = 0.999 * tally + (rollouts.frames, rollouts.falls)
        rollouts.frames = rollouts.falls = 0
        upright = tally[0] / FPS / max(tally[1], 1)
        yield replace(report, line=f"relabelling {report}, a fall every {upright:.0f} s")


class _Windows:
    def __init__(self, model: Cloc, rollouts: Rollouts) -> None:
        self._model, self._rollouts, config = model, rollouts, model.config
        self._starts = np.flatnonzero(rollouts.left >= config.horizon)
        self._marks = config.stride * np.arange(1, config.states + 1)
        if not len(self._starts):
            raise InputError("No rollout lasts a second. Collect more frames, with a better coach.")

    @torch.no_grad()
    def fit(self) -> None:
        model = self._model
        now, states, actions = self._draw(_FITTED, np.arange(model.config.horizon + 1), _rng())
        model.senses.fit(now)
        model.states.fit(model.senses(now), states)
        model.actions.fit(model.senses(now), actions)

    def loss(self) -> Tensor:
        model, config, rng = self._model, self._model.config, _rng()
        ahead = self._marks - rng.integers(config.stride)
        now, states, actions = self._draw(config.batch, np.append(ahead, self._marks), rng)
        sensed, soon = model.senses(now), torch.arange(config.actions, device=model.device)
        frames, marks, levels = (
            torch.from_numpy(each).to(model.device)
            for each in (ahead, self._marks, self._levels(ahead, rng))
        )
        outlook = model.states.residuals(sensed, marks, states[:, config.states :])
        states = model.states.residuals(sensed, frames, states[:, : config.states])
        actions = model.actions.residuals(sensed, soon, actions)
        noisy = (
            noising.noised(
                clean, own, clean.new_empty(*own.shape, len(noising.projection)).normal_()
            )
            for noising, clean, own in (
                (model.state_noise, states, levels[:, : config.states]),
                (model.action_noise, actions, levels[:, config.states :]),
            )
        )
        clean = model(sensed, frames, *noisy, levels)
        emphasised = (clean.states - states) @ model.state_noise.projection.T
        return (
            4 * smooth_l1_loss(emphasised, torch.zeros_like(emphasised))
            + smooth_l1_loss(clean.actions, actions, beta=0.5)
            + smooth_l1_loss(clean.actions[:, 0], actions[:, 0], beta=0.5)
            + smooth_l1_loss(clean.outlook[..., ROOT], outlook[..., ROOT], beta=0.5)
            + smooth_l1_loss(clean.outlook, outlook[..., FORESEEN], beta=0.5)
        )

    def _draw(self, count: int, frames: IntArray, rng: np.random.Generator) -> list[Tensor]:
        starts = self._starts[rng.integers(len(self._starts), size=count)]
        arrays = self._rollouts.windows(starts, frames, self._model.config.actions, rng)
        return [torch.as_tensor(a, dtype=torch.float32, device=self._model.device) for a in arrays]

    def _levels(self, frames: IntArray, rng: np.random.Generator) -> IntArray:
        config = self._model.config
        count, top, soon = config.batch, config.levels, np.arange(config.actions)
        usual = np.append(
            rolling_levels(frames, config.horizon, STATE_LEVELS, top),
            rolling_levels(soon, config.actions - 1, ACTION_LEVELS, top),
        )
        shifts = rng.normal(0, 0.15 * top, (count, 1)) + rng.normal(
            0, 0.05 * top, (count, len(usual))
        )
        levels = np.rint(usual + shifts * (usual < top)).clip(1, top).astype(np.int64)
        scattered = rng.random(count) < _SCATTERED
        levels[scattered] = rng.integers(1, top + 1, levels.shape)[scattered]
        # A take starts with no plan at all.
        levels[: count // 32] = top
        keyed = np.flatnonzero(rng.random(count) < _KEYED)
        levels[keyed, rng.integers(config.states, size=len(keyed))] = 0
        return levels


def _rng() -> np.random.Generator:
    """Drawn from torch's generator, whose state a checkpoint keeps."""
    return np.random.default_rng(int(torch.randint(2**62, ())))
