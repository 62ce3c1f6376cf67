"""Whether what a tracker did counts as physical."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from .performance import Performance, join

_ASTRAY = 0.1
_MAX_PENETRATION = 0.005
_MAX_OVERLOADED = 0.01
# Spells of one problem with less than this between them, in seconds, share a warning.
_GAP = 0.5


@dataclass(frozen=True)
class Problem:
    """A warning about a span of time. The first performed frame is at ``1 / fps`` seconds.

    Attributes:
        start: The time of the first frame concerned, in seconds.
        end: The time of the last one.
        kind: One word, as in a report's spans.
        text: A sentence that does not mention the span, so that the caller can give it in frames.
    """

    start: float
    end: float
    kind: str
    text: str


@dataclass(frozen=True)
class Verdict:
    fell: bool
    physical: bool
    assist_mean: float
    assist_peak: float
    warnings: tuple[Problem, ...]


def judge(performances: Sequence[Performance], floor_allowed: bool | BoolArray = False) -> Verdict:
    """The verdict on a take's consecutive performances.

    Args:
        floor_allowed: Whether the shot asks the character to lie or sit on the floor, for the whole
            take or for each frame. The plans cannot tell: in a closed loop they follow a body that
            collapses. Where it is allowed, a plan must still be down there too.
    """
    take = join(performances)
    fps = take.motion.fps
    fallen = take.fallen(floor_allowed) & ~take.unstable
    found = [(span, "fall", _describe_fall(take, slice(*span))) for span in spells(fallen, fps)]
    found += [
        (span, "unstable", "The simulation became unstable, so the last sound pose is held.")
        for span in runs(take.unstable)
    ]
    found += [
        (span, "assist", _describe_assist(take.assist[slice(*span)]))
        for span in spells(take.assist > 0, fps)
    ]
    if (depth := take.penetration.mean()) >= _MAX_PENETRATION:
        text = f"The body sinks into the floor or a prop, by {depth * 1000:.0f} mm on average."
        found.append((_extent(take.penetration >= _MAX_PENETRATION), "penetration", text))
    if (share := take.overloaded.mean()) >= _MAX_OVERLOADED:
        text = f"Joints exceed their strength {share:.0%} of the time."
        found.append((_extent(take.overloaded > 0), "overloaded", text))
    physical = not found
    # A body can stay up, physically, by doing something other than the plan.
    astray = (take.errors > _ASTRAY * smpl.size(take.plan.skeleton)) & ~take.unstable
    found += [
        (span, "strayed", _describe_straying(take.errors[slice(*span)]))
        for span in spells(astray, fps)
    ]
    return Verdict(
        fell=bool(fallen.any() or take.unstable.any()),
        physical=physical,
        assist_mean=float(take.assist.mean()),
        assist_peak=float(take.assist.max()),
        warnings=tuple(
            Problem((start + 1) / fps, stop / fps, kind, text)
            for (start, stop), kind, text in sorted(found)
        ),
    )


def spells(mask: BoolArray, fps: float) -> list[tuple[int, int]]:
    """The start and stop of each run of true frames, with short gaps closed."""
    found: list[tuple[int, int]] = []
    for start, stop in runs(mask):
        if found and start - found[-1][1] < _GAP * fps:
            start = found.pop()[0]
        found.append((start, stop))
    return found


def _extent(mask: BoolArray) -> tuple[int, int]:
    frames = np.flatnonzero(mask)
    return int(frames[0]), int(frames[-1]) + 1


def _describe_fall(take: Performance, span: slice) -> str:
    if take.grounded[span].any():
        return "The body fell."
    return f"The body fell away from the plan, by up to {take.errors[span].max() * 100:.0f} cm."


def _describe_assist(assist: FloatArray) -> str:
    return (
        "The plan has too little support here, so an outside force helped with up to "
        f"{assist.max():.0%} of the body's weight."
    )


def _describe_straying(errors: FloatArray) -> str:
    return (
        f"The body strays up to {errors.max() * 100:.0f} cm from the plan, which has too little "
        "support here or needs more strength or balance than the body has."
    )
