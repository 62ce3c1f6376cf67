"""The frame of reference in which the optimiser plans, which goes along with a lift.

The optimiser takes the ground to be still, so it is shown the world as one sees it who rides along.
"""

from collections.abc import Sequence

import numpy as np

from ....bridge.props import Prop
from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion
from ...scene.ground import NOTHING
from ...scene.props import as_from
from ...scene.riding import carried_points, carriers

# Velocities and accelerations are taken over this many seconds to each side.
_NEAR, _WIDE = 1 / 30, 0.1


class Carriage:
    def __init__(self, props: Sequence[Prop]) -> None:
        self._props, self._since = props, 0.0
        self._prop: Prop | None = None
        self._point, self._origin = np.zeros(3), np.zeros(3)

    def board(self, plan: Motion, seconds: float) -> bool:
        """Go along with what a plan starts on, which is after this time. True if that is a jolt."""
        velocity, self._origin = self.velocity(seconds), self.origin(np.array(seconds))
        (at,) = carriers(self._props, plan[:1], seconds + 1 / plan.fps)
        self._prop = None if at == NOTHING else as_from([self._props[at]], seconds)[0]
        self._point, self._since = plan.root[0], seconds
        return bool(np.linalg.norm(self.velocity(seconds) - velocity) > 0.1)

    def origin(self, seconds: FloatArray) -> FloatArray:
        """Where it is in the world at these times."""
        if self._prop is None:
            return self._origin + np.zeros((*seconds.shape, 3))
        points = carried_points(self._prop, self._point, seconds - self._since)
        return self._origin + points - self._point

    def velocity(self, seconds: float) -> FloatArray:
        before, after = self.origin(seconds + np.array([-_NEAR, _NEAR]))
        return (after - before) / (2 * _NEAR)

    def acceleration(self, seconds: float) -> FloatArray:
        """Over the next moments."""
        before, now, after = self.origin(seconds + _WIDE * np.arange(3))
        return (before - 2 * now + after) / _WIDE**2
