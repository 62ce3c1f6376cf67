"""The bench's part on in-betweens: every engine in the same gaps of held-out mocap."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ....bridge.keys import Key
from ....bridge.shot import Shot
from ....rigs.errors import InputError
from ....rigs.motion import Motion, concatenate
from ...inbetween.estimate import estimate
from ...inbetween.estimator import SPANS
from ...inbetween.gap import Gap
from ...takes import Backend
from ...training.corpus.pack import ADDED, RECORDED, load_pack
from .. import measures

_Cases = Iterator[tuple[str, dict[str, float]]]
_CONTEXT, _AFTER = 10, 4
# In m/s.
_MOVING = 0.6
# For each gap, how many windows are taken from all, and how many more from the moving ones.
_WINDOWS = {5: (240, 120), 15: (240, 120), 30: (240, 120), 45: (60, 30), 90: (40, 20)}
# The default engine is cheap enough to be measured more closely.
_HEADLINE_GAPS, _HEADLINE_WINDOWS = (5, 15, 30), 500
_JOINED_WINDOWS, _VARIED_WINDOWS, _PHYSICAL_WINDOWS, _SEEDS = 60, 10, 12, 3


@dataclass(frozen=True, eq=False)
class Window:
    """Mocap that holds context, a gap, a key and a few more frames."""

    mocap: Motion
    seed: int

    @property
    def key(self) -> int:
        return len(self.mocap) - _AFTER - 1

    @property
    def gap(self) -> Gap:
        return Gap(
            self.mocap[:_CONTEXT], self.mocap[self.key : self.key + 1], self.key - _CONTEXT + 1
        )

    @property
    def shot(self) -> Shot:
        keys, history = (Key(self.key, self.gap.key),), self.gap.before
        return Shot((_CONTEXT, self.key), seed=self.seed, physics="off", history=history, keys=keys)

    def error(self, filled: Motion) -> float:
        return measures.joint_error(filled[:-1], self.mocap[_CONTEXT : self.key])


def windows(clips: Sequence[Motion], gap: int, count: int, moving: bool = False) -> list[Window]:
    """Windows evenly spaced among all that the clips hold, or all in which the root travels."""
    length, found = _CONTEXT + gap + 1 + _AFTER, []
    for clip in clips:
        starts = np.arange(len(clip) - length + 1)
        way = clip.root[starts + _CONTEXT + gap, :2] - clip.root[starts + _CONTEXT - 1, :2]
        fast = np.linalg.norm(way, axis=-1) * clip.fps / (gap + 1) > _MOVING
        found += [(clip, start) for start in starts[fast | (not moving)]]
    picks = np.unique((np.arange(count) + 0.5) * len(found) // count).astype(int)[: len(found)]
    return [Window(found[i][0][found[i][1] :][:length], seed) for seed, i in enumerate(picks)]


def inbetweens(backend: Backend, pack: Path | None, split: str = "test") -> _Cases:
    """Without a pack there is nothing to measure."""
    if pack is None:
        return
    trials = load_pack(pack, (RECORDED[split],)).clips
    clips = [trial.motion for trial in trials]
    if not clips:
        raise InputError(f"{pack} has no {split} trials as recorded. Make it again with `corpus`.")
    backend.warm_up()
    first = [trial.motion for trial in trials if ADDED not in trial.flags]
    for gap in _HEADLINE_GAPS:
        row = f"{gap}-frame gaps, auto, on {_HEADLINE_WINDOWS} windows of each kind"
        yield row, _ratios(backend, clips, gap)
        if 0 < len(first) < len(clips):
            yield f"{row}, first set", _ratios(backend, first, gap)
    for gap, (count, more) in _WINDOWS.items():
        every, moving = windows(clips, gap, count), windows(clips, gap, more, moving=True)
        if every and moving:
            yield from _compared(backend, gap, every, moving)
            yield f"{gap}-frame gaps, joins and seeds", _joins(backend, clips, gap)
    if chosen := windows(clips, 30, _PHYSICAL_WINDOWS):
        yield "30-frame gaps, keys", _key_errors(backend, chosen)


def _ratios(backend: Backend, clips: Sequence[Motion], gap: int) -> dict[str, float]:
    figures = {}
    for name, travels in (("ratio", False), ("ratio, moving", True)):
        if chosen := windows(clips, gap, _HEADLINE_WINDOWS, travels):
            errors = [w.error(backend.make_take(w.shot).motion) for w in chosen]
            figures[name] = sum(errors) / sum(w.error(w.gap.interpolated()) for w in chosen)
    return figures


def _compared(backend: Backend, gap: int, every: list[Window], moving: list[Window]) -> _Cases:
    def made_by(engine: str, control: str = "auto") -> Callable[[Window], Motion]:
        return lambda w: backend.make_take(replace(w.shot, engine=engine, control=control)).motion

    ways: dict[str, Callable[[Window], Motion]] = {
        "mocap": lambda w: w.mocap[_CONTEXT : w.key + 1],
        "interpolation": lambda w: w.gap.interpolated(),
        "linear estimate": lambda w: estimate(backend.models.estimator, w.gap, correct=False),
        "auto": made_by("auto"),
        "amdm": made_by("amdm"),
        "amdm by inpainting": made_by("amdm", "inpaint"),
        "dip": made_by("dip"),
    }
    if gap >= SPANS[-1]:
        del ways["linear estimate"]
    both = every + moving
    plain = np.array([window.error(window.gap.interpolated()) for window in both])
    for name, fill in ways.items():
        started = time.perf_counter()
        filled = [fill(window) for window in both]
        seconds = (time.perf_counter() - started) / len(both)
        errors = np.array([w.error(motion) for w, motion in zip(both, filled, strict=True)])
        count = len(every)
        figures = {
            "error, cm": 100 * errors[:count].mean(),
            "ratio": errors[:count].mean() / plain[:count].mean(),
            "ratio, moving": errors[count:].mean() / plain[count:].mean(),
            "foot slide, moving, cm/s": 100
            * np.median([*map(measures.foot_slide, filled[count:])]),
            "acceleration, m/s2": np.mean([*map(measures.mean_acceleration, filled[:count])]),
            "time for a gap, s": seconds,
        }
        yield f"{gap}-frame gaps, {name}", {key: float(value) for key, value in figures.items()}


def _key_errors(backend: Backend, chosen: list[Window]) -> dict[str, float]:
    figures = {}
    for physics in ("off", "preview"):
        keys = [backend.make_take(replace(w.shot, physics=physics)).report.keys[0] for w in chosen]
        errors = [1000 * key.error for key in keys]
        figures[f"{physics}: error, median, mm"] = float(np.median(errors))
        figures[f"{physics}: error, worst, mm"] = max(errors)
        figures[f"{physics}: angle, median, degrees"] = float(np.median([k.angle for k in keys]))
    return figures


def _joins(backend: Backend, clips: Sequence[Motion], gap: int) -> dict[str, float]:
    """Under ``auto``: pop with mocap on both sides, and how far apart seeds' takes come."""
    pops, spreads = [], []
    for window in windows(clips, gap, min(_JOINED_WINDOWS, _WINDOWS[gap][0])):
        after = window.mocap[window.key + 1 :]
        filled = backend.make_take(replace(window.shot, future=after)).motion
        whole = concatenate([window.gap.before, filled, after])
        pops.append(measures.pop(whole, [_CONTEXT - 1, window.key], window.mocap))
    for window in windows(clips, gap, _VARIED_WINDOWS):
        takes = [
            backend.make_take(replace(window.shot, seed=seed)).motion for seed in range(_SEEDS)
        ]
        for one, other in combinations(takes, 2):
            spreads.append(np.linalg.norm(one.positions - other.positions, axis=-1).max())
    return {
        "pop, median": float(np.median(pops)),
        "pop, worst": max(pops),
        "pop under 1.5, %": 100 * float(np.mean(np.array(pops) < 1.5)),
        "seeds' widest difference, median, cm": 100 * float(np.median(spreads)),
    }
