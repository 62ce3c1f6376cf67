"""Making a take again when it has missed something that another seed may not."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...bridge.report import Report
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ..report.causes import ANOTHER_SEED

_TRIES = 3
# In seconds. A longer take has so many marks that another would only miss other ones.
_LONGEST = 60

_T = TypeVar("_T")
# It returns a take for each of the characters that are made in step.
Making = Generator[Chunk, None, list[Take]]


def with_retakes(shot: Shot, make: Callable[[Shot], Making]) -> Making:
    """One character's first take that misses nothing by chance, or else the best of a few.

    A retake's chunks go through the shot again while the progress waits. Its seed follows from the
    shot's, which is the one that the report gives.
    """
    takes = yield from make(shot)
    if shot.frame_count > _LONGEST * shot.fps or shot.pushes or shot.motion or shot.locks_legs:
        return takes
    seeds = np.random.default_rng([shot.seed, _TRIES]).integers(2**31, size=_TRIES - 1).tolist()
    for seed in seeds:
        if not _chance_misses(min(takes, key=_faults).report):
            break
        again = make(replace(shot, seed=seed))
        takes += yield from changed(again, lambda chunk: replace(chunk, progress=1.0))
    best = min(takes, key=_faults)
    said = [f"This is the best of {len(takes)} tries."] * bool(_chance_misses(best.report))
    report = replace(best.report, seed=shot.seed, warnings=(*best.report.warnings, *said))
    return [replace(best, report=report)]


def _chance_misses(report: Report) -> int:
    return sum(s.kind == "missed" and s.text.endswith(ANOTHER_SEED) for s in report.spans)


def _faults(take: Take) -> tuple[bool, int, float]:
    report = take.report
    missed = sum(target.error for target in report.targets if not target.met)
    return report.fell, sum(span.kind == "missed" for span in report.spans), missed


def changed(
    making: Generator[Chunk, None, _T], change: Callable[[Chunk], Chunk]
) -> Generator[Chunk, None, _T]:
    """The same work, with each of its chunks changed."""
    with closing(making):
        while True:
            try:
                yield change(next(making))
            except StopIteration as end:
                return end.value
