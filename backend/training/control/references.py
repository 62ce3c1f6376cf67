"""What the tracking policy practises on: clips as leads, some with the iLQR tracker's answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.errors import InputError
from ....rigs.motion import Motion
from ...diffusion.features import FPS
from ...diffusion.weights import rebuilding, save_weights
from ...physics.policy.lead import Lead, Leader
from ...physics.policy.regulator import Regulated, regulate
from ...physics.policy.senses import straightened
from ...physics.simulate import prepared
from ..corpus.pack import Clip
from .cores import on_every_core

_KIND = "lessons"
_SHORTEST, _TRACKED_FRAMES, _PIECE_FRAMES = 30, 105, 240
_SEATED = re.compile(r"\b(sit|sits|sitting|stool|stepstool|chair)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Lessons:
    """Attributes:
    left: How many rows of its piece come after each row of the lead.
    answers: What the iLQR tracker did on the lead's first rows, and its gains there.
    """

    lead: Lead
    left: IntArray
    answers: Regulated


def on_flat_ground(clip: Clip) -> bool:
    """A pack leaves out trials on uneven ground, except those that sit on something."""
    return not _SEATED.search(clip.caption)


@cache
def default_leader() -> Leader:
    return Leader(smpl.SKELETON)


def prepare(
    clips: tuple[Clip, ...], tracked_seconds: float, seconds: float, seed: int, output: Path
) -> Iterator[str]:
    """Cut pieces at random, track the first of them, and save. Yields a line after each piece."""
    flat = [clip for clip in clips if on_flat_ground(clip) and len(clip.motion) > _SHORTEST]
    if not flat:
        raise InputError("The pack has no training clip of over a second on flat ground.")
    rng = np.random.default_rng(seed)
    # A long trial repeats itself, so it is drawn less often than its length would have it.
    odds = np.sqrt([len(clip.motion) for clip in flat])

    def pieces(seconds: float, longest: int) -> list[Motion]:
        found: list[Motion] = []
        while sum(map(len, found)) < seconds * FPS:
            motion = flat[rng.choice(len(flat), p=odds / odds.sum())].motion
            start = rng.integers(max(len(motion) - longest, 0) + 1)
            found.append(motion[start : start + longest])
        return found

    leads, answers = [], []
    chosen = pieces(tracked_seconds, _TRACKED_FRAMES)
    for done, (lead, answer) in enumerate(on_every_core(_tracked, chosen), start=1):
        if answer and len(answer.senses) > _SHORTEST // 2:
            leads.append(lead[: len(answer.senses)])
            answers.append(answer)
        yield f"tracked {len(answers)} of {done} pieces, with {len(chosen) - done} to go"
    if not answers:
        raise InputError("The iLQR tracker could follow none of the pack's clips without assist.")
    chosen = pieces(seconds, _PIECE_FRAMES)
    for done, lead in enumerate(on_every_core(_led, chosen), start=1):
        leads.append(lead)
        yield f"prepared {done} of {len(chosen)} pieces"
    left = np.concatenate([np.arange(len(lead))[::-1] for lead in leads])
    arrays = {f"answers.{name}": values for name, values in _joined(answers).items()}
    arrays |= {"left": left, **_joined(leads)}
    save_weights(output, _KIND, {k: torch.from_numpy(v) for k, v in arrays.items()}, {})


def load_lessons(path: Path) -> Lessons:
    with rebuilding(path, _KIND) as (tensors, _):
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        names = [name for name in arrays if name.startswith("answers.")]
        answers = Regulated(**{name.partition(".")[2]: arrays.pop(name) for name in names})
        left = arrays.pop("left")
        return Lessons(Lead(**arrays), left, answers)


def _led(piece: Motion) -> Lead:
    return _lead_of(prepared(piece))


def _tracked(piece: Motion) -> tuple[Lead, Regulated | None]:
    plan = prepared(piece)
    return _lead_of(plan), regulate(plan)


def _lead_of(plan: Motion) -> Lead:
    return Lead(**_joined([default_leader().lead(straightened(plan))[1:]]))


def _joined(parts: list[Lead] | list[Regulated]) -> dict[str, Any]:
    def single(values: FloatArray) -> FloatArray:
        return values.astype(np.float32) if values.dtype == float else values

    return {k: single(np.concatenate([getattr(p, k) for p in parts])) for k in vars(parts[0])}
