"""Training A-MDM on a pack. Needs only torch, numpy and safetensors."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor

from ...amdm.config import AmdmConfig
from ...amdm.model import Amdm, save_amdm
from ...amdm.space import HORIZONS, StepSpace
from ...diffusion.features import FPS
from .. import ranks
from ..bases import Base
from ..corpus.pack import load_pack
from ..descent import Objective, optimise, take_up
from ..loop import Budget, Update, checkpoint_of, run_on
from .steps import Dataset, draw_left, has_clips, read_dataset, roughened, supervised
from .strays import find_strays

_FIT_STEPS = 250_000
# The share of a batch that may go on from the model's own frames, reached this far into the run.
_STUDENTS, _STUDENTS_BY = 0.35, 0.4
_STUDENT_FRAMES = 8
# One row in so many starts from a stray. So many batches of them are found every so many steps.
_STRAYED, _STRAYS, _STRAYS_EVERY = 10, 8, 400


def train_amdm(
    pack_path: Path,
    output: Path,
    config: AmdmConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Update]:
    """Train, writing usable weights to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.
    """
    pack = load_pack(pack_path, ("train", "val"))
    torch.manual_seed(seed)
    model = Amdm(config).to(device)
    run = run_on(pack_path, seed, base)
    checkpoint = checkpoint_of(output)
    identity = run | {"config": asdict(config)}
    fitted = take_up(model.load_state_dict, checkpoint, identity, base)
    dataset = read_dataset(pack, "train", device)
    held_out = read_dataset(pack, "val", device) if has_clips(pack, "val") else None
    del pack
    if not fitted:
        _fit(model.space, dataset, config.farthest_key)
        ranks.share(model)
    dataset = _in_space(model.space, dataset)
    held_out = held_out and _in_space(model.space, held_out)

    batches, hours = _Batches(model, dataset), round(len(dataset.frames) / 2 / FPS / 3600, 2)
    objective = Objective(
        model,
        batches.loss,
        config.batch,
        config.learning_rate,
        validation=_Batches(model, held_out).loss if held_out else None,
        save=lambda trained: save_amdm(model, output, run | {"hours_of_motion": hours} | trained),
        replayable=True,
        soap=True,
    )
    for report in optimise(objective, budget, checkpoint, identity):
        batches.students.fill_(_STUDENTS * min(report.training.spent / _STUDENTS_BY, 1))
        if report.training.step % _STRAYS_EVERY == _STRAYS_EVERY // 4:
            batches.stray()
        yield report


def _in_space(space: StepSpace, dataset: Dataset) -> Dataset:
    parts = [space.frames(rows) for rows in dataset.frames.split(_FIT_STEPS)]
    return replace(dataset, frames=torch.cat(parts))


def _fit(space: StepSpace, rows: Dataset, farthest_key: int) -> None:
    count = min(_FIT_STEPS, 5 * len(rows.draws))
    space.fit_frames(rows.around(rows.draw(count // 4), -1, 0, 1))
    # What follows is fitted to the space as the weights file will store it.
    space.half().float()
    dataset = _in_space(space, rows)
    now = dataset.draw(count)
    left = torch.maximum(*(draw_left(dataset, now, farthest_key) for _ in range(2)))
    recent = roughened(space, dataset.around(now, -1, 0))
    space.fit_steps(*supervised(space, dataset, now, left, recent)[:2])
    space.half().float()


class _Batches:
    """Scheduled sampling: some rows of a batch go on from what the model made of the last.

    Attributes:
        students: The share of the rows that may do so.
    """

    def __init__(self, model: Amdm, dataset: Dataset) -> None:
        self.model, self.dataset = model, dataset
        now = dataset.draws[:1].repeat(model.config.batch)
        self.last = now, torch.ones_like(now), dataset.around(now, -1, 0)
        self.students = dataset.frames.new_zeros(())
        now = dataset.draw(_STRAYS * model.config.batch)
        self._strays = now, dataset.around(now, -1, 0)

    def stray(self) -> None:
        """Find where the model drifts to now."""
        found = find_strays(self.model, self.dataset, len(self._strays[0]))
        for kept, latest in zip(self._strays, found, strict=True):
            kept.copy_(latest)

    def loss(self) -> Tensor:
        space, dataset = self.model.space, self.dataset
        now = dataset.draw(self.model.config.batch)
        left = draw_left(dataset, now, self.model.config.farthest_key)
        recent = roughened(space, dataset.around(now, -1, 0))
        # Every so many rows, so that some of them are students and go on.
        rows = slice(None, None, _STRAYED)
        drawn = torch.randint_like(now[rows], len(self._strays[0]))
        now[rows], recent[rows], left[rows] = *(each[drawn] for each in self._strays), 0
        was, was_left, own = self.last
        goes_on = torch.rand(len(now), device=now.device) > 1 / _STUDENT_FRAMES
        goes_on &= (dataset.remaining[was] > HORIZONS[-1]) & (was_left != 1)
        goes_on &= torch.arange(len(now), device=now.device) < self.students * len(now)
        now = torch.where(goes_on, was + 1, now)
        left = torch.where(goes_on, (was_left - 1).clamp(min=0), left)
        recent = torch.where(goes_on[:, None, None], own, recent)
        loss, made = self.model.loss(*supervised(space, dataset, now, left, recent))
        for kept, latest in zip(self.last, (now, left, made), strict=True):
            kept.copy_(latest)
        return loss
