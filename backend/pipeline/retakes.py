"""Making a take again when it has missed something that another seed may not."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ...bridge.report import Report, Span
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ..report.causes import ANOTHER_SEED

_TRIES = 3
# In seconds. A longer take has so many marks that another would only miss other ones.
_LONGEST = 60

_T = TypeVar("_T")
_Shown = TypeVar("_Shown")
# It returns a take for each of the characters that are made in step.
Making = Generator[Chunk, None, list[Take]]


def with_retakes(cast: dict[str, Shot], make: Callable[[dict[str, Shot]], Making]) -> Making:
    """The first takes that miss nothing by chance, or else the best of a few tries.

    A retake's chunks go through the shot again while the progress waits. Only those who missed get
    another seed. It follows from their own, which is the one that the report gives.
    """
    best, tries, shots = (yield from make(cast)), 1, list(cast.values())
    is_fixed = any(shot.pushes or shot.motion or shot.locks_legs for shot in shots)
    if is_fixed or shots[0].frame_count > _LONGEST * shots[0].fps:
        return best
    kept = cast
    while tries < _TRIES and any(_chance_misses(take.report) for take in best):
        reseeded = {
            name: _reseeded(shot, tries) if _chance_misses(take.report) else kept[name]
            for (name, shot), take in zip(cast.items(), best, strict=True)
        }
        miss = next(span for take in best for span in _chance_misses(take.report))
        why = f"Try {tries + 1} of {_TRIES}. {miss.text.rpartition('. ')[0]}."
        again = yield from changed(make(reseeded), partial(replace, progress=1.0, retake=why))
        best, kept = (again, reseeded) if _faults(again) < _faults(best) else (best, kept)
        tries += 1
    return [_as_best(take, shot, tries) for take, shot in zip(best, shots, strict=True)]


def _reseeded(shot: Shot, tries: int) -> Shot:
    seeds = np.random.default_rng([shot.seed, _TRIES]).integers(2**31, size=_TRIES - 1)
    return replace(shot, seed=int(seeds[tries - 1]))


def _as_best(take: Take, shot: Shot, tries: int) -> Take:
    said = [f"This is the best of {tries} tries."] * bool(_chance_misses(take.report))
    report = replace(take.report, seed=shot.seed, warnings=(*take.report.warnings, *said))
    return replace(take, report=report)


def _chance_misses(report: Report) -> list[Span]:
    return [s for s in report.spans if s.kind == "missed" and s.text.endswith(ANOTHER_SEED)]


def _faults(takes: list[Take]) -> tuple[int, int, float]:
    reports = [take.report for take in takes]
    missed = sum(target.error for each in reports for target in each.targets if not target.met)
    spans = sum(span.kind == "missed" for each in reports for span in each.spans)
    return sum(each.fell for each in reports), spans, missed


def changed(
    making: Generator[_Shown, None, _T], change: Callable[[_Shown], _Shown]
) -> Generator[_Shown, None, _T]:
    """The same work, with each of its chunks changed."""
    with closing(making):
        while True:
            try:
                yield change(next(making))
            except StopIteration as end:
                return end.value
