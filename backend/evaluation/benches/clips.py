"""The bench's part on existing motion: simulating a pack's test clips."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....bridge.shot import Shot
from ....rigs.contacts import lowest_point
from ...takes import Backend
from ...training.corpus.pack import Clip, load_pack
from .. import measures

_FRAMES = 150


def openings(pack: Path, split: str) -> list[Clip]:
    """The first 5 s of every trial in a split."""
    firsts = {clip.name: clip for clip in reversed(load_pack(pack, (split,)).clips)}
    return [replace(clip, motion=clip.motion[:_FRAMES]) for clip in firsts.values()]


def drawn(count: int, sample: int | None) -> list[int]:
    """So many indices below a count, the same each time. A larger sample holds a smaller."""
    return list(np.random.default_rng(0).permutation(count)[:sample].tolist())


def on_clips(
    backend: Backend, pack: Path | None, physics: str, sample: int | None, split: str = "test"
) -> Iterator[tuple[str, dict[str, float]]]:
    """The first 5 s of every trial in the split. Without a pack there is nothing to measure."""
    if pack is None:
        return
    rows, clips = [], openings(pack, split)
    for index in drawn(len(clips), sample):
        given, started = clips[index].motion, time.perf_counter()
        take = backend.make_take(Shot((1, len(given)), physics=physics, motion=given))
        seconds, got = time.perf_counter() - started, take.motion
        flies = lowest_point(given).max() > 0.04
        slides = (np.nan, np.nan) if flies else map(measures.foot_slide, (given, got))
        rows.append(
            [
                take.report.physical,
                take.report.fell,
                np.linalg.norm(got.positions - given.positions, axis=-1).mean(),
                np.mean([frame.penetration for frame in take.report.frames]),
                measures.mean_acceleration(got) / measures.mean_acceleration(given),
                seconds * given.fps / len(given),
                *slides,
            ]
        )
    if not rows:
        return
    physical, fell, error, penetration, jitter, cost, slide_in, slide_out = np.array(rows, float).T
    figures = {
        "clips": len(rows),
        "physical": physical.sum(),
        "falls": fell.sum(),
        "joint error, mean, mm": 1000 * error.mean(),
        "joint error, median, mm": 1000 * np.median(error),
        "penetration, mean, mm": 1000 * penetration.mean(),
        "jitter, median": np.median(jitter),
        "foot slide in, median, cm/s": 100 * np.nanmedian(slide_in),
        "foot slide out, median, cm/s": 100 * np.nanmedian(slide_out),
        "wall time per second, s": np.median(cost),
    }
    yield (
        f"{split} clips, physics {physics}",
        {name: float(value) for name, value in figures.items()},
    )
