"""Targets as the planner and the pin solver see them."""

from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion


@dataclass(frozen=True, eq=False)
class Goal:
    """A target on a motion's own clock.

    Attributes:
        frame: An index into the motion, which may be fractional or past its end.
        position: World metres; NaN leaves a coordinate free.
        heading: The pelvis's heading in radians; NaN leaves it free.
    """

    joint: int
    frame: float
    position: FloatArray
    heading: float = np.nan

    @property
    def is_placed(self) -> bool:
        """Whether it says where over the ground to be."""
        return not np.isnan(self.position[:2]).all()

    def shifted(self, frames: float) -> "Goal":
        return replace(self, frame=self.frame + frames)

    def miss(self, motion: Motion) -> FloatArray:
        """From the joint to the goal, with 0 on free coordinates."""
        return np.nan_to_num(self.position - motion.sample([self.frame]).positions[0, self.joint])

    def turn(self, motion: Motion) -> float:
        """The turn that would meet the heading, or 0 if it is free."""
        return float(
            np.nan_to_num(rot.wrap(self.heading - motion.sample([self.frame]).headings[0]))
        )


@dataclass(frozen=True, eq=False)
class Trail:
    """A path: a joint's world positions on the frames from ``start`` on. NaN leaves one free."""

    joint: int
    start: int
    positions: FloatArray


def key_goals(key: Motion, frame: float) -> list[Goal]:
    """A pose as goals: the pelvis's with the heading, then the feet's, head's and wrists'."""
    others = (*smpl.TOES, smpl.HEAD, *smpl.WRISTS)
    pelvis = Goal(smpl.PELVIS, frame, key.root[0], float(key.headings[0]))
    return [pelvis, *(Goal(joint, frame, key.positions[0, joint]) for joint in others)]
