"""Targets as the planner and the pin solver see them."""

from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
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
