"""What a tracker did, and whether that counts as physical."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.motion import Motion, concatenate

_LOST = 0.5
_ASTRAY = 0.1
_SUNK, _SUNK_SECONDS = 0.3, 0.5
_MAX_PENETRATION = 0.005
_MAX_OVERLOADED = 0.01
# A plan lies or sits on the floor when a joint of its trunk is this low, at the default size.
_LOW_TRUNK = 0.25
_TRUNK = [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD]
# Spells of one problem with less than this between them, in seconds, share a warning.
_GAP = 0.5


@dataclass(frozen=True, eq=False)
class Performance:
    """Simulated frames, with a value for each frame in every array.

    Attributes:
        plan: The poses that the body was aiming at.
        assist: Outside force on the pelvis as a fraction of body weight, plus outside torque
            counted as the force at 0.3 m. Exactly zero where there was none.
        penetration: The body's deepest point inside the floor or a prop, in metres.
        overloaded: The fraction of the frame's steps with a torque over 1.05 of its limit.
        grounded: Whether the head, trunk or pelvis touches the floor.
        unstable: Whether the simulation has blown up. Such frames hold the last sound pose.
    """

    motion: Motion
    plan: Motion
    assist: FloatArray
    penetration: FloatArray
    overloaded: FloatArray
    grounded: BoolArray
    unstable: BoolArray

    @cached_property
    def errors(self) -> FloatArray:
        """The mean distance of the joints from the plan's on each frame, in metres."""
        return np.asarray(
            np.linalg.norm(self.motion.positions - self.plan.positions, axis=-1).mean(axis=1)
        )

    @property
    def fell(self) -> bool:
        """Whether these frames alone show a fall from their plan. `judge` has the last word."""
        return bool(_fallen(self, floor_allowed=True).any() or self.unstable.any())


@dataclass(frozen=True)
class Problem:
    """A warning about a span of time. The first performed frame is at ``1 / fps`` seconds.

    Attributes:
        start: The time of the first frame concerned, in seconds.
        end: The time of the last one.
        text: A sentence that does not mention the span, so that the caller can give it in frames.
    """

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Verdict:
    fell: bool
    physical: bool
    assist_mean: float
    assist_peak: float
    warnings: tuple[Problem, ...]


def join(performances: Sequence[Performance]) -> Performance:
    """Consecutive performances as one."""
    arrays = ("assist", "penetration", "overloaded", "grounded", "unstable")
    return Performance(
        motion=concatenate([part.motion for part in performances]),
        plan=concatenate([part.plan for part in performances]),
        **{name: np.concatenate([getattr(part, name) for part in performances]) for name in arrays},
    )


def judge(performances: Sequence[Performance], floor_allowed: bool | BoolArray = False) -> Verdict:
    """The verdict on a take's consecutive performances.

    Args:
        floor_allowed: Whether the shot asks the character to lie or sit on the floor, for the whole
            take or for each frame. The plans cannot tell: in a closed loop they follow a body that
            collapses. Where it is allowed, a plan must still be down there too.
    """
    take = join(performances)
    fps, everything = take.motion.fps, (0, len(take.motion))
    fallen = _fallen(take, floor_allowed) & ~take.unstable
    found = [(span, "The body fell.") for span in _spells(fallen, fps)]
    found += [
        (span, "The simulation became unstable, so the last sound pose is held.")
        for span in runs(take.unstable)
    ]
    found += [
        (span, _describe_assist(take.assist[slice(*span)]))
        for span in _spells(take.assist > 0, fps)
    ]
    if (depth := take.penetration.mean()) >= _MAX_PENETRATION:
        deep = np.flatnonzero(take.penetration >= _MAX_PENETRATION)
        text = f"The body sinks into the floor or a prop, by {depth * 1000:.0f} mm on average."
        found.append(((int(deep[0]), int(deep[-1]) + 1), text))
    if (share := take.overloaded.mean()) >= _MAX_OVERLOADED:
        found.append((everything, f"Joints exceed their strength {share:.0%} of the time."))
    physical = not found
    # A body can stay up, physically, by doing something other than the plan.
    found += [
        (span, _describe_straying(take.errors[slice(*span)]))
        for span in _spells(
            (take.errors > _ASTRAY * smpl.size(take.plan.skeleton)) & ~take.unstable, fps
        )
    ]
    return Verdict(
        fell=bool(fallen.any() or take.unstable.any()),
        physical=physical,
        assist_mean=float(take.assist.mean()),
        assist_peak=float(take.assist.max()),
        warnings=tuple(
            Problem((start + 1) / fps, stop / fps, text) for (start, stop), text in sorted(found)
        ),
    )


def _fallen(take: Performance, floor_allowed: bool | BoolArray) -> BoolArray:
    plan = take.plan
    plan_is_down = plan.positions[:, _TRUNK, 2].min(axis=1) < _LOW_TRUNK * smpl.size(plan.skeleton)
    fallen = (take.errors > _LOST) | (take.grounded & ~(plan_is_down & floor_allowed))
    for start, stop in runs(plan.root[:, 2] - take.motion.root[:, 2] > _SUNK):
        fallen[start:stop] |= stop - start >= _SUNK_SECONDS * plan.fps
    return np.asarray(fallen)


def _spells(mask: BoolArray, fps: float) -> list[tuple[int, int]]:
    spells: list[tuple[int, int]] = []
    for start, stop in runs(mask):
        if spells and start - spells[-1][1] < _GAP * fps:
            start = spells.pop()[0]
        spells.append((start, stop))
    return spells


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
