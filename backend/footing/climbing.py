"""How people climb: medians over the steps on stairs in the corpus's train split.

`tools/measure_climbing.py` prints them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion


@dataclass(frozen=True)
class Climbing:
    """Attributes:
    lean: How many degrees further forward the trunk is than on the level.
    head: How many degrees down the head looks.
    travel: The share of its way that the ball of a foot has covered, at even times of its swing.
    rise: Likewise, the share of its change in height.
    pitch: Likewise, how many degrees its toes point down.
    """

    lean: float
    head: float
    travel: tuple[float, ...]
    rise: tuple[float, ...]
    pitch: tuple[float, ...]

    def swing(self, shares: FloatArray) -> FloatArray:
        """The travel, the rise and the pitch in radians, at these shares of a swing's time."""
        return np.asarray(self._curves(shares))

    @cached_property
    def _curves(self) -> PchipInterpolator:
        curves = np.array([self.travel, self.rise, np.radians(self.pitch)])
        return PchipInterpolator(np.linspace(0, 1, len(self.rise)), curves, 1)


UPSTAIRS = Climbing(
    lean=5.9,
    head=27,
    travel=(0, 0.01, 0.04, 0.14, 0.33, 0.56, 0.8, 0.97, 1),
    rise=(0, 0.05, 0.29, 0.67, 0.99, 1.11, 1.11, 1.08, 1),
    pitch=(22, 39, 51, 56, 44, 23, 6, -1, 2),
)
DOWNSTAIRS = Climbing(
    lean=-2.9,
    head=29,
    travel=(0, 0.04, 0.18, 0.38, 0.63, 0.85, 0.99, 1, 1),
    rise=(0, -0.06, -0.13, 0.03, 0.35, 0.6, 0.8, 0.94, 1),
    pitch=(41, 53, 50, 44, 27, 18, 17, 17, 7),
)
# In m/s for the default character: how fast the pelvis rises or sinks on those stairs.
CLIMBING_SPEED = 0.22
# A climber takes steps at 0.84 of the level's rate, and a 30 cm tread in place of a 55 cm step.
STRETCH = 0.55 / 0.3
STAIR_PACE = 0.84 / STRETCH
# In degrees: the range of `arm_swing` during a step up.
ARM_SWING = 9


def arm_swing(motion: Motion) -> FloatArray:
    """Half the angle by which the left upper arm hangs further forward than the right."""
    arms = motion.positions[:, smpl.ELBOWS] - motion.positions[:, smpl.SHOULDERS]
    ahead = np.einsum("fsx,fx->fs", arms, rot.forward(motion.headings))
    left, right = np.arctan2(ahead, np.linalg.norm(arms[..., 2:], axis=-1)).T
    return np.asarray(left - right) / 2
