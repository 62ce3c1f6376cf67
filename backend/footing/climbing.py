"""How people climb: medians over the steps on stairs in the corpus's train split.

`tools/measure_climbing.py` prints them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...rigs.arrays import FloatArray


@dataclass(frozen=True)
class Climbing:
    """Attributes:
    lean: How many degrees further forward the trunk is than on the level.
    travel: The share of its way that the ball of a foot has covered, at even times of its swing.
    rise: Likewise, the share of its change in height.
    pitch: Likewise, how many degrees its toes point down.
    """

    lean: float
    travel: tuple[float, ...]
    rise: tuple[float, ...]
    pitch: tuple[float, ...]

    def swing(self, shares: FloatArray) -> FloatArray:
        """The travel, the rise and the pitch in radians, at these shares of a swing's time."""
        curves = np.array([self.travel, self.rise, np.radians(self.pitch)])
        return np.asarray(PchipInterpolator(np.linspace(0, 1, len(self.rise)), curves, 1)(shares))


UPSTAIRS = Climbing(
    lean=5.9,
    travel=(0, 0.01, 0.04, 0.14, 0.33, 0.56, 0.8, 0.97, 1),
    rise=(0, 0.05, 0.29, 0.67, 0.99, 1.11, 1.11, 1.08, 1),
    pitch=(22, 39, 51, 56, 44, 23, 6, -1, 2),
)
DOWNSTAIRS = Climbing(
    lean=-2.9,
    travel=(0, 0.04, 0.18, 0.38, 0.63, 0.85, 0.99, 1, 1),
    rise=(0, -0.06, -0.13, 0.03, 0.35, 0.6, 0.8, 0.94, 1),
    pitch=(41, 53, 50, 44, 27, 18, 17, 17, 7),
)
# In m/s for the default character: how fast the pelvis rises or sinks on those stairs.
CLIMBING_SPEED = 0.22
