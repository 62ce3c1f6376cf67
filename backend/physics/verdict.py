"""Whether what a tracker did counts as physical."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ..scene.props import as_from
from .balance import toppling
from .geoms import body_size
from .overlaps import overlaps
from .trajectory import Reaction, Trajectory, join

_ASTRAY = 0.1
_MAX_PENETRATION = 0.005
_MAX_OVERLOADED = 0.01
# In metres at the default size, on any one frame: inside the floor, a prop or itself.
_DEEPEST = 0.03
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
        rise: As in a report's spans, and likewise ``arc``.
    """

    start: float
    end: float
    kind: str
    text: str
    rise: float = 0.0
    arc: tuple[float, ...] = ()


@dataclass(frozen=True)
class Verdict:
    fell: bool
    physical: bool
    assist_mean: float
    assist_peak: float
    warnings: tuple[Problem, ...]


def judge(
    trajectories: Sequence[Trajectory],
    floor_allowed: bool | BoolArray = False,
    props: Sequence[Prop] = (),
) -> Verdict:
    """The verdict on a take's consecutive trajectories.

    Args:
        floor_allowed: Whether the shot asks the character to lie or sit on the floor, for the whole
            take or for each frame. The plans cannot tell: in a closed loop they follow a body that
            collapses. Where it is allowed, a plan must still be down there too.
        props: Those that it was performed among.
    """
    take = join(trajectories)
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
    found += _inside(take, props, ~(fallen | take.unstable))
    let_fall = take.reactions[-1] == Reaction.LET_FALL
    if not (fallen[-1] or take.unstable[-1] or take.assist[-1] or let_fall):
        text = (
            "The take ends with the body already toppling: its weight has left its feet, and "
            "nothing is there to catch it. Add a prop under it, or end on a balanced pose."
        )
        found += [(span, "toppling", text) for span in runs(toppling(take, props))]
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


def _inside(
    take: Trajectory, props: Sequence[Prop], up: BoolArray
) -> Iterator[tuple[tuple[int, int], str, str]]:
    """For each spell while the body is ``up``, the two things that are deepest in each other."""
    size = body_size(take.motion.skeleton)
    # A set takes time to pose among, and a body that never sank in needs none.
    sank = (take.penetration > _DEEPEST * size / 2).any()
    near = as_from(props, (take.start + 1) / take.motion.fps) if sank else ()
    found = overlaps(take.motion, near, take.props)
    for is_own in (False, True):
        pairs = [each for each in found if each.is_own == is_own]
        depths = np.reshape([found[each] for each in pairs], (len(pairs), len(take.motion)))
        deep = depths.max(axis=0, initial=0) > _DEEPEST * size
        # What the simulation dissolved, or never had, is no fault of the body's.
        deep &= is_own | (take.penetration > _DEEPEST * size / 2)
        for start, stop in spells(deep & up, take.motion.fps):
            peaks = depths[:, start:stop].max(axis=1)
            pair = pairs[peaks.argmax()]
            text = (
                f"{pair.part.capitalize()} is up to {peaks.max() * 100:.0f} cm inside {pair.other}."
            )
            yield (start, stop), "penetration", text


def _extent(mask: BoolArray) -> tuple[int, int]:
    frames = np.flatnonzero(mask)
    return int(frames[0]), int(frames[-1]) + 1


def _describe_fall(take: Trajectory, span: slice) -> str:
    if Reaction.KNOCKED_DOWN in take.reactions[span]:
        if any(take.meetings[max(span.start - round(take.motion.fps), 0) : span.start + 1]):
            return (
                "Another character knocks this one down. Try another seed. If it is meant to fall, "
                "give the shove a size of 2, or add a limp range from the touch on."
            )
        return (
            "The push knocks the character down. Use less force, or if it is meant to fall, "
            "add a limp range from the push on."
        )
    if take.grounded[span].any():
        return "The body fell."
    return f"The body fell away from the plan, by up to {take.errors[span].max() * 100:.0f} cm."


def _describe_assist(assist: FloatArray) -> str:
    return (
        "The character cannot keep its balance here, so an outside force held it up, with up to "
        f"{assist.max():.0%} of its weight."
    )


def _describe_straying(errors: FloatArray) -> str:
    return (
        f"The body strays up to {errors.max() * 100:.0f} cm from the motion that was asked for, "
        "which needs more strength or balance than it has."
    )
