"""What a tracker did, frame by frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...bridge.report import Contact
from ...bridge.take import PropMotion
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray, runs
from ...rigs.contacts import lowest_point
from ...rigs.motion import Motion, concatenate
from .contacts import Meeting

_LOST = 0.5
_SUNK, _SUNK_SECONDS = 0.3, 0.5
# A plan lies or sits on the floor when a joint of its trunk is this near to its lowest part.
_LOW_TRUNK = 0.25
# A body that leaves the floor this long after its plan is late, and has not fallen.
_LATE_SECONDS = 0.3
_TRUNK = [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD]
_ARRAYS = (
    *("assist", "penetration", "overloaded", "grounded", "unstable", "slide", "centres"),
    "reactions",
)


class Reaction(IntEnum):
    """What a body's reflexes are doing. A fall lasts until the body sets about `RISING`."""

    NONE = 0
    STAGGER = 1
    KNOCKED_DOWN = 2
    LET_FALL = 3
    RISING = 4


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Simulated frames, with a value for each frame in every array.

    Attributes:
        plan: The poses that the body was aiming at.
        assist: Outside force on the pelvis as a fraction of body weight, plus outside torque
            counted as the force at 0.3 m. Exactly zero where there was none.
        penetration: The body's deepest point inside the floor or a prop, in metres.
        overloaded: The fraction of the frame's steps with a torque over 1.05 of its limit.
        grounded: Whether the head, trunk or pelvis touches the floor, or a fixed prop at the level
            of the feet.
        unstable: Whether the simulation has blown up. Such frames hold the last sound pose.
        slide: How fast the steadiest sole that is in contact slips, in m/s.
        centres: The body's centre of mass.
        contacts: What the body touched at any moment since the frame before.
        props: The motion of each prop with a mass, by its name.
        reactions: Each frame's `Reaction`.
        start: How many frames its world had simulated before these.
        meetings: As ``contacts``, but with other bodies.
        grips: The prop that each wrist holds.
    """

    motion: Motion
    plan: Motion
    assist: FloatArray
    penetration: FloatArray
    overloaded: FloatArray
    grounded: BoolArray
    unstable: BoolArray
    slide: FloatArray
    centres: FloatArray
    contacts: tuple[tuple[Contact, ...], ...]
    props: Mapping[str, PropMotion]
    reactions: IntArray
    start: int = 0
    meetings: tuple[tuple[Meeting, ...], ...] = ()
    grips: tuple[Mapping[int, str], ...] = ()

    @cached_property
    def errors(self) -> FloatArray:
        """The mean distance of the joints from the plan's on each frame, in metres."""
        return np.asarray(
            np.linalg.norm(self.motion.positions - self.plan.positions, axis=-1).mean(axis=1)
        )

    @property
    def fell(self) -> bool:
        """Whether these frames alone show a fall from their plan. `judge` has the last word."""
        return bool(self.fallen(floor_allowed=True).any() or self.unstable.any())

    def fallen(self, floor_allowed: bool | BoolArray) -> BoolArray:
        """The frames on which the body has fallen. `judge` explains ``floor_allowed``."""
        plan = self.plan
        trunk = plan.positions[:, _TRUNK, 2].min(axis=1) - lowest_point(plan)
        down = trunk < _LOW_TRUNK * smpl.size(plan.skeleton)
        for _, stop in runs(down):
            down[stop : stop + round(_LATE_SECONDS * plan.fps)] = True
        allowed = (down & floor_allowed) | (self.reactions >= Reaction.LET_FALL)
        fallen = (self.errors > _LOST) | (self.grounded & ~allowed)
        fallen |= self.reactions == Reaction.KNOCKED_DOWN
        for start, stop in runs(plan.root[:, 2] - self.motion.root[:, 2] > _SUNK):
            fallen[start:stop] |= stop - start >= _SUNK_SECONDS * plan.fps
        return np.asarray(fallen)


def joined_props(parts: Sequence[Mapping[str, PropMotion]]) -> dict[str, PropMotion]:
    return {
        name: PropMotion(
            np.concatenate([part[name].positions for part in parts]),
            np.concatenate([part[name].rotations for part in parts]),
        )
        for name in parts[0]
    }


def join(parts: Sequence[Trajectory]) -> Trajectory:
    """Consecutive trajectories as one."""
    if len(parts) == 1:
        return parts[0]
    return Trajectory(
        motion=concatenate([part.motion for part in parts]),
        plan=concatenate([part.plan for part in parts]),
        contacts=tuple(frame for part in parts for frame in part.contacts),
        meetings=tuple(frame for part in parts for frame in part.meetings),
        grips=tuple(frame for part in parts for frame in part.grips),
        props=joined_props([part.props for part in parts]),
        start=parts[0].start,
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS},
    )
