"""Training Diffuse-CLoC on a folder made by `bodydouble collect`.

The whole model first learns the coach's rollouts, which needs only torch, numpy and safetensors.
Its reflex then learns from the policy's own rollouts, relabelled, which needs MuJoCo too.
A skill is added to trained weights by a run of its own, in the same two stages.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from ....rigs.arrays import IntArray
from ....rigs.errors import InputError
from ...cloc.config import ClocConfig
from ...cloc.model import Cloc, Denoiser, save_cloc
from ...cloc.rolling import ACTION_LEVELS, STATE_LEVELS, rolling_levels
from ...cloc.states import FORESEEN, ROOT
from ...devices import has_fast_bfloat16
from ...diffusion.features import FPS
from .. import ranks
from ..bases import Base
from ..descent import Objective, optimise, take_up
from ..loop import Budget, Update, checkpoint_of, run_on
from .rollouts import ROLLOUTS, Rollouts, files_of, load_rollouts

_FITTED = 20_000
# The shares of the samples with every level its own and with a key. The rest have rolling levels.
_SCATTERED, _KEYED = 0.2, 0.2
# The reflex learns from this many of the latest frames, in so many batches for each new frame.
_KEPT, _REFLEX_BATCH, _BATCHES_PER_FRAME = 2_000_000, 1024, 2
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
    rollouts = folder / (files_of(config.skill)[1] if config.skill else ROLLOUTS)
    if not rollouts.is_file():
        raise InputError(
            f"{folder} has no {rollouts.name}. Make it with `bodydouble collect`, from a pack that "
            "has such motion."
        )
    if config.skill and not base:
        raise InputError("A skill is added to a policy that walks. Add --from.")
    torch.manual_seed(seed)
    model = Cloc(replace(config, skill="")).to(device)
    if base:
        model.load_state_dict(base.tensors)
    is_new = config.skill not in model.skills if config.skill else not base
    if config.relabel == 1 and is_new:
        raise InputError("With relabel at 1 only the reflex learns. Add --from, or use less.")
    learner: Denoiser = model
    if config.skill:
        learner = model.add_skill(config.skill) if is_new else model.skills[config.skill]
        if is_new:
            learner.config = replace(learner.config, learning_rate=ClocConfig.learning_rate)
    for name, skill in model.skills.items():
        skill.requires_grad_(name == config.skill)
    learner.coarse = has_fast_bfloat16(device)
    run, first = run_on(rollouts, seed, base), 1 - config.relabel
    provenance: dict[str, Any] = run | {"device": device.type, "skill": config.skill}
    stages = (
        ("rollouts", partial(imitate, learner, rollouts, is_new), 0, first),
        ("relabelled", partial(relabel, model, folder), first, config.relabel),
    )
    # A run that began before there were skills has no such setting.
    settings = run | {name: value for name, value in asdict(config).items() if value}
    for name, stage, begun, share in stages[not first :]:
        part = Budget(budget.minutes * share, budget.steps and max(round(budget.steps * share), 1))
        for progress in stage(part, output, settings):
            done = progress.training
            if done.saved:
                provenance[name] = {"steps": done.step, "minutes": round(done.seconds / 60, 1)}
                save_cloc(model, output, provenance)
            yield replace(progress, training=replace(done, spent=begun + share * done.spent))


def imitate(
    model: Denoiser, rollouts: Path, is_new: bool, budget: Budget, output: Path, run: dict[str, Any]
) -> Iterator[Update]:
    """Teach a whole denoiser to denoise windows of its teacher's rollouts."""
    windows, checkpoint = _Windows(model, load_rollouts(rollouts)), checkpoint_of(output)
    if not take_up(model.load_state_dict, checkpoint, run) and is_new:
        windows.fit()
    objective = Objective(model, windows.loss, model.config.batch, model.config.learning_rate)
    yield from optimise(objective, budget, checkpoint, run)


class _Examples:
    """The latest rows that a network is to learn from."""

    def __init__(self, like: Tensor) -> None:
        self._rows, self._seen = like.new_empty(_KEPT, like.shape[1], dtype=torch.half), 0

    def add(self, rows: Tensor) -> None:
        self._rows[(self._seen + torch.arange(len(rows))) % _KEPT] = rows.half()
        self._seen += len(rows)

    def draw(self, inputs: int) -> tuple[Tensor, Tensor]:
        batch = self._rows[torch.randint(min(self._seen, _KEPT), (_REFLEX_BATCH,))].float()
        return batch[:, :inputs], batch[:, inputs:]


def relabel(
    model: Cloc, folder: Path, budget: Budget, output: Path, run: dict[str, Any]
) -> Iterator[Update]:
    """DAgger (Ross et al. 2011) on a reflex and any gate. The rest is fixed, so cues are kept."""
    try:
        from .relabel import Relabelling
        from .relabel_skill import SkillRelabelling
    except ModuleNotFoundError as error:
        raise InputError(
            f'Relabelling needs {error.name}. Install "bodydouble[train]", and run the same '
            "command to resume."
        ) from error

    seed, skill = run["seed"] + ranks.rank(), model.skills.get(run.get("skill", ""))
    rollouts = (
        SkillRelabelling(model, run["skill"], folder, seed)
        if skill
        else Relabelling(model, folder, seed)
    )
    learner, coached, calls, kept = skill or model, 1.0, 0, list[_Examples]()

    def loss() -> Tensor:
        nonlocal calls, kept
        for _ in range(int(calls % _BATCHES_PER_FRAME == 0) if calls else _FIRST_FRAMES):
            new = rollouts.step(coached)
            kept = kept or [_Examples(rows) for rows in new]
            for examples, rows in zip(kept, new, strict=True):
                examples.add(rows)
        calls += 1
        cues, right = kept[0].draw(learner.reflex.cue_count)
        with learner.precision():
            actions = learner.reflex(cues)
        total = smooth_l1_loss(actions, right, beta=0.5)
        if skill:
            signs, wanted = kept[1].draw(skill.sign_count)
            total = total + binary_cross_entropy_with_logits(skill.gate(signs), wanted)
        return total

    checkpoint = checkpoint_of(output.with_name(f"{output.name}.reflex"))
    taught = nn.ModuleList([skill.reflex, skill.gate]) if skill else model.reflex
    rate = learner.config.learning_rate * (1 if skill else 0.5)
    objective = Objective(taught, loss, _REFLEX_BATCH, rate)
    tally = np.zeros(2)
    for report in optimise(objective, budget, checkpoint, run):
        coached = max(0.7 * (1 - report.training.spent / _WEANING), 0)
        tally = 0.999 * tally + (rollouts.frames, rollouts.falls)
        rollouts.frames = rollouts.falls = 0
        upright = tally[0] / FPS / max(tally[1], 1)
        yield replace(report, line=f"relabelling {report}, a fall every {upright:.0f} s")


class _Windows:
    def __init__(self, model: Denoiser, rollouts: Rollouts) -> None:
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
        blur = rng if self._model.mirrors else None
        arrays = self._rollouts.windows(starts, frames, self._model.config.actions, blur)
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
