"""Targets and paths as the planner and the pin solver see them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.ik import limb_of
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton

# How many frames ahead a model can be given a goal.
FARTHEST = 64
# In metres for the default character: what straight knees and a stretch add to a joint's height.
_STRETCH = 0.02


@dataclass(frozen=True, eq=False)
class Goal:
    """Where a joint should be on one or more frames, on a motion's own clock.

    Attributes:
        frame: The first, which may be past the motion's end. A target's may be fractional.
        positions: World metres, with a row for each frame. NaN leaves a coordinate free.
        heading: The pelvis's heading in radians; NaN leaves it free.
        rotations: A hand's or a foot's in the world, with one for each frame.
        floor: As a `Target`'s, or NaN.
    """

    joint: int
    frame: float
    positions: FloatArray
    heading: float = np.nan
    rotations: FloatArray | None = None
    floor: float = np.nan

    def __post_init__(self) -> None:
        object.__setattr__(self, "positions", self.positions.reshape(-1, 3))
        if self.rotations is not None:
            object.__setattr__(self, "rotations", self.rotations.reshape(-1, 3, 3))

    @property
    def position(self) -> FloatArray:
        """On its first frame."""
        return np.asarray(self.positions[0])

    @property
    def start(self) -> int:
        return int(self.frame)

    @property
    def stop(self) -> int:
        return self.start + len(self.positions)

    def at(self, index: int) -> "Goal":
        """One of its frames, counted from its first."""
        turned = None if self.rotations is None else self.rotations[index]
        return Goal(self.joint, self.frame + index, self.positions[index], rotations=turned)

    @property
    def is_placed(self) -> bool:
        """Whether it says where over the ground to be."""
        return not np.isnan(self.position[:2]).all()

    def shifted(self, frames: float) -> "Goal":
        return replace(self, frame=self.frame + frames)

    def under(self, height: float) -> "Goal":
        """The same goal, no higher than this."""
        return replace(self, positions=np.minimum(self.positions, [np.inf, np.inf, height]))

    def miss(self, motion: Motion) -> FloatArray:
        """From the joint to the goal, with 0 on free coordinates."""
        return np.nan_to_num(self.position - motion.sample([self.frame]).positions[0, self.joint])

    def turn(self, motion: Motion) -> float:
        """The turn that would meet the heading, or 0 if it is free."""
        return float(
            np.nan_to_num(rot.wrap(self.heading - motion.sample([self.frame]).headings[0]))
        )

    def twist(self, motion: Motion) -> float:
        """The angle from the hand or the foot to its rotation, or 0 if that is free."""
        if self.rotations is None:
            return 0.0
        own = motion.sample([self.frame]).world_rotations[0, limb_of(self.joint)[2]]
        return float(rot.angle_between(own, self.rotations[0]))


def next_place(goals: Iterable[Goal]) -> Goal | None:
    """The first that says where to be. Of several on one frame, the pelvis's does."""
    placed = (goal for goal in goals if goal.is_placed)
    return min(placed, key=lambda goal: (goal.frame, goal.joint), default=None)


def highest(skeleton: Skeleton, joint: int) -> float:
    """How high a joint can be put by a body that stands on the floor."""
    top, limb = joint, 0.0
    if joint in (*smpl.WRISTS, *smpl.TOES):
        top, _, end = limb_of(joint)
        limb = smpl.limb_length(skeleton, end)
    return float(skeleton.rest_positions[top, 2] + limb + _STRETCH * smpl.size(skeleton))


def in_reach(goals: list[Goal], skeleton: Skeleton) -> list[Goal]:
    """The goals to show a model, which would float up to one that is too high."""
    return [goal.under(highest(skeleton, goal.joint)) for goal in goals]


def key_goals(key: Motion, frame: float) -> list[Goal]:
    """A pose as goals: the pelvis's with the heading, then the feet's, head's and wrists'."""
    others = (*smpl.TOES, smpl.HEAD, *smpl.WRISTS)
    pelvis = Goal(smpl.PELVIS, frame, key.root[0], float(key.headings[0]))
    return [pelvis, *(Goal(joint, frame, key.positions[0, joint]) for joint in others)]
