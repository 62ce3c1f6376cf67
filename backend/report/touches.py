"""Who touched whom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...bridge.actor import described
from ...bridge.report import Span, Touch
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ..physics.overlaps import part_name
from ..physics.plant import FPS
from ..physics.verdict import spells
from .frames import Simulated

# In metres for the default character: how deep two bodies may be in each other.
GRAZE = 0.03

# The other character, and the frames on which the two are meant to touch.
Meant = tuple[str, tuple[int, int]]


def touches(simulated: Simulated, names: Sequence[str]) -> tuple[Touch, ...]:
    """Args:
    names: Of the bodies of its world, and then of the partners.
    """
    found = (
        Touch(names[other], part, theirs, _frames(simulated, *span))
        for (other, part, theirs), depths in _depths(simulated).items()
        for span in runs(~np.isnan(depths))
    )
    return tuple(sorted(found, key=lambda touch: touch.frames))


def spans(simulated: Simulated, names: Sequence[str], meant: Sequence[Meant]) -> Iterator[Span]:
    """A warning for each time that it touches another by accident, or is deep in another."""
    found, most = _depths(simulated), GRAZE * smpl.size(simulated.shot.character)
    for other in sorted({other for other, _, _ in found}):
        parts = [key[1:] for key in found if key[0] == other]
        depths = np.array([found[other, *key] for key in parts])
        touching: BoolArray = ~np.isnan(depths)
        for start, stop in spells(touching.any(axis=0), FPS):
            first, last = frames = _frames(simulated, start, stop)
            own, theirs = map(part_name, parts[touching[:, start].argmax()])
            text = f"The {own} touches the {theirs} of {described(names[other])}"
            is_meant = any(n == names[other] and a <= last and first <= b for n, (a, b) in meant)
            if (deepest := np.nanmax(depths[:, start:stop])) > most:
                text += f", and the two are up to {deepest * 100:.0f} cm in each other."
                advice = "Try another seed." if is_meant else "Place them farther apart."
                yield Span(frames, "collision", f"{text} {advice}")
            elif not is_meant:
                yield Span(frames, "touch", f"{text}. If it should not, leave them more room.")


def _depths(simulated: Simulated) -> dict[tuple[int, str, str], FloatArray]:
    """For each other body and each two parts, the depth on each frame, or NaN."""
    meetings = simulated.trajectory.meetings
    found: dict[tuple[int, str, str], FloatArray] = defaultdict(
        lambda: np.full(len(meetings), np.nan)
    )
    for index, frame in enumerate(meetings):
        for each in frame:
            found[each.other, each.part, each.theirs][index] = each.depth
    return found


def _frames(simulated: Simulated, start: int, stop: int) -> tuple[int, int]:
    return simulated.frames_of((start + 1) / FPS, stop / FPS)
