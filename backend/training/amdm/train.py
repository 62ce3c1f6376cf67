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
from ..descent import Lesson, optimise, take_up
from ..loop import Budget, Report, checkpoint_of, run_on
from .steps import Footage, draw_left, has_footage, lesson, read_footage, roughened

_FIT_STEPS = 250_000
# The share of a batch that may go on from the model's own frames, reached this far into the run.
_STUDENTS, _STUDENTS_BY = 0.35, 0.4
_STUDENT_FRAMES = 8


def train_amdm(
    pack_path: Path,
    output: Path,
    config: AmdmConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
    base: Base | None = None,
) -> Iterator[Report]:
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
    footage = read_footage(pack, "train", device)
    held_out = read_footage(pack, "val", device) if has_footage(pack, "val") else None
    del pack
    if not fitted:
        _fit(model.space, footage, config.farthest_key)
        ranks.share(model)
    footage = _in_space(model.space, footage)
    held_out = held_out and _in_space(model.space, held_out)

    batches, hours = _Batches(model, footage), round(len(footage.frames) / 2 / FPS / 3600, 2)
    taught = Lesson(
        model,
        batches.loss,
        config.batch,
        config.learning_rate,
        validation=_Batches(model, held_out).loss if held_out else None,
        save=lambda trained: save_amdm(model, output, run | {"hours_of_motion": hours} | trained),
        replayable=True,
    )
    for report in optimise(taught, budget, checkpoint, identity):
        batches.students.fill_(_STUDENTS * min(report.training.spent / _STUDENTS_BY, 1))
        yield report


def _in_space(space: StepSpace, footage: Footage) -> Footage:
    parts = [space.frames(rows) for rows in footage.frames.split(_FIT_STEPS)]
    return replace(footage, frames=torch.cat(parts))


def _fit(space: StepSpace, rows: Footage, farthest_key: int) -> None:
    count = min(_FIT_STEPS, 5 * len(rows.draws))
    space.fit_frames(rows.around(rows.draw(count // 4), -1, 0, 1))
    # What follows is fitted to the space as the weights file will store it.
    space.half().float()
    footage = _in_space(space, rows)
    now = footage.draw(count)
    left = torch.maximum(*(draw_left(footage, now, farthest_key) for _ in range(2)))
    recent = roughened(space, footage.around(now, -1, 0))
    space.fit_steps(*lesson(space, footage, now, left, recent)[:2])
    space.half().float()


class _Batches:
    """Scheduled sampling: some rows of a batch go on from what the model made of the last.

    Attributes:
        students: The share of the rows that may do so.
    """

    def __init__(self, model: Amdm, footage: Footage) -> None:
        self.model, self.footage = model, footage
        now = footage.draws[:1].repeat(model.config.batch)
        self.last = now, torch.ones_like(now), footage.around(now, -1, 0)
        self.students = footage.frames.new_zeros(())

    def loss(self) -> Tensor:
        space, footage = self.model.space, self.footage
        now = footage.draw(self.model.config.batch)
        left = draw_left(footage, now, self.model.config.farthest_key)
        recent = roughened(space, footage.around(now, -1, 0))
        was, was_left, own = self.last
        goes_on = torch.rand(len(now), device=now.device) > 1 / _STUDENT_FRAMES
        goes_on &= (footage.remaining[was] > HORIZONS[-1]) & (was_left != 1)
        goes_on &= torch.arange(len(now), device=now.device) < self.students * len(now)
        now = torch.where(goes_on, was + 1, now)
        left = torch.where(goes_on, (was_left - 1).clamp(min=0), left)
        recent = torch.where(goes_on[:, None, None], own, recent)
        loss, made = self.model.loss(*lesson(space, footage, now, left, recent))
        for kept, latest in zip(self.last, (now, left, made), strict=True):
            kept.copy_(latest)
        return loss
