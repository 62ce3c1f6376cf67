"""The bench's part on trackers: the policy, the iLQR and plain PD on the same clips."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ....rigs.motion import Motion
from ...physics.ilqr.controller import IlqrController
from ...physics.policy.controller import PolicyController
from ...physics.simulate import Simulation, simulate
from ...physics.tracker import MakeController
from ...takes import Backend
from ...training.control.references import on_flat_ground
from .. import measures
from .clips import openings

_CAPS = {"preview": "assist capped at one body weight", "final": "no assist"}


def trackers_on_clips(
    backend: Backend, pack: Path | None, names: Sequence[str], split: str = "test"
) -> Iterator[tuple[str, dict[str, float]]]:
    """The first 5 s of every flat-ground trial in the split. It needs a pack."""
    if pack is None:
        return
    clips = [clip.motion for clip in openings(pack, split) if on_flat_ground(clip)]
    trackers: dict[str, MakeController] = {
        "policy": partial(PolicyController, backend.models.tracking_policy),
        "plain PD": partial(PolicyController, None),
        "iLQR": IlqrController,
    }
    for name in names if clips else ():
        for quality, cap in _CAPS.items():
            yield f"{split} clips, {name}, {cap}", tracked(clips, trackers[name], quality)


def tracked(clips: Sequence[Motion], tracker: MakeController, quality: str) -> dict[str, float]:
    """A clip is finished if the body never falls. Assist and errors are of the finished ones."""
    rows, seconds = [], 0.0
    with threadpool_limits(1):
        for clip in clips:
            started = time.perf_counter()
            *_, done = simulate(clip, quality=quality, controller=tracker)
            seconds += time.perf_counter() - started
            assert isinstance(done, Simulation)
            if not done.verdict.fell:
                error = np.linalg.norm(done.motion.positions - clip.positions, axis=-1).mean()
                jitter = measures.mean_acceleration(done.motion) / measures.mean_acceleration(clip)
                rows.append([done.verdict.physical, done.verdict.assist_mean, error, jitter])
    figures = {
        "clips": len(clips),
        "finished, %": 100 * len(rows) / len(clips),
        "times real time, one core": sum(len(clip) / clip.fps for clip in clips) / seconds,
    }
    if rows:
        physical, assist, error, jitter = np.array(rows, float).T
        figures |= {
            "physical, %": 100 * physical.sum() / len(clips),
            "mean assist, % of weight": 100 * assist.mean(),
            "joint error, mean, mm": 1000 * error.mean(),
            "jitter, median": np.median(jitter),
            "each within 10% and 60 mm, %": 100 * sum((assist < 0.1) & (error < 0.06)) / len(clips),
        }
    return {name: float(value) for name, value in figures.items()}
