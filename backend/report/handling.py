"""Whether what was carried stayed upright."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...bridge.report import Hold, Span, TaskResult
from ...bridge.shot import Shot
from ...bridge.take import PropMotion
from ...rigs.errors import shown
from ..physics.verdict import spells
from ..script.attempts import Acted
from ..steering.handling import USING
from .causes import ANOTHER_SEED

_SPILT = np.radians(25)


def spans(
    shot: Shot,
    moved: Mapping[str, PropMotion],
    holds: Sequence[Hold],
    tasks: Sequence[TaskResult],
    acted: Sequence[Acted],
) -> Iterator[Span]:
    """A warning for each time that a prop tips, unless it is being thrown or used."""
    frames = np.arange(shot.frames[0], shot.frames[1] + 1)
    excused = [task.frames for task in tasks if task.kind == "throw"]
    excused += [each.frames for each in acted if USING.search(each.attempt.performance.action)]
    for name in sorted({hold.prop for hold in holds}):
        tilts, rotations = np.zeros(len(frames)), moved[name].rotations
        for first, last in (np.subtract(h.frames, frames[0]) for h in holds if h.prop == name):
            upward = rotations[first : last + 1, 2] @ rotations[first, 2]
            tilts[first : last + 1] = np.arccos(upward.clip(-1, 1))
        for first, last in excused:
            tilts[(first <= frames) & (frames <= last + shot.fps)] = 0
        for start, stop in spells(tilts > _SPILT, shot.fps):
            advice = f"Ask for calmer motion there, {ANOTHER_SEED}"
            for key in (key for key in shot.keys if key.frame in frames[start:stop]):
                advice = f"Turn the hand in the key on frame {key.frame}."
            text = (
                f"{shown(name)} tips by {np.degrees(tilts[start:stop].max()):.0f} degrees while it "
                f"is carried. {advice}"
            )
            yield Span((int(frames[start]), int(frames[stop - 1])), "missed", text)
