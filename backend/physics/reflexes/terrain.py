"""The ground as a staggering body's feet find it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.skeleton import Skeleton
from ...footing.footholds import DEEPEST_STEP, unsteadiness
from ...footing.soles import SUNK, Rests, rests
from ...scene.ground import UP, Ground

# Lengths are metres at the default size. A foothold is looked for this far from the wanted place.
_AROUND = np.vstack(
    [
        np.zeros(3),
        *(far * rot.forward(np.arange(8) * np.pi / 4) for far in np.arange(0.03, 0.46, 0.03)),
    ]
)
# Beside the square of that distance: the weight of a foothold's unsteadiness, which is as much as
# will do below the second; that of the square of its rise; and the cost of changing a step's tread.
_CARE, _STEADY, _RISE, _WAVERED = 0.15, 0.03, 0.3, 0.06
_TREAD = 0.06


@dataclass(frozen=True, eq=False)
class Terrain:
    """Attributes:
    heading: The way that its feet point.
    """

    ground: Ground
    skeleton: Skeleton
    heading: float

    def planes(self, middles: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The heights and normals of soles that are lowered from these points."""
        middles = np.asarray(middles)
        if self.ground.is_flat:
            return np.zeros(len(middles)), np.tile(UP, (len(middles), 1))
        found = self._rests(middles)
        return found.height, found.normal

    def under(self, soles: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The height of the ground under the middle of each sole, and the sole's least over it."""
        middles = soles.mean(axis=1)
        floors, normals = self.planes(middles + UP * SUNK * smpl.size(self.skeleton))
        return floors, lowest(soles - middles[:, None] * (1 - UP), normals) - floors

    def foothold(self, wanted: FloatArray, other: float, aim: float) -> FloatArray | None:
        """The middle of a whole sole on the ground near a place, if there is any within a step.

        Args:
            other: The height of the foot that bears the weight meanwhile.
            aim: The height that this one is already making for, or NaN.
        """
        if self.ground.is_flat:
            return np.append(wanted, 0)
        size = smpl.size(self.skeleton)
        for around in (_AROUND[:1], _AROUND):
            places = np.append(wanted, other + 2 * DEEPEST_STEP * size) + size * around
            found = self._rests(places)
            rises, unsteady = (found.height - other) / size, unsteadiness(found, size)
            wavers = np.abs(found.height - aim) > _TREAD * size
            costs = np.sum(around**2, axis=1) + _CARE * unsteady + _WAVERED * wavers
            costs += _RISE * rises**2
            costs[np.abs(rises) > DEEPEST_STEP] = np.inf
            if costs.min() < _CARE * _STEADY:
                break
        best = costs.argmin()
        return np.append(places[best, :2], found.height[best]) if costs[best] < np.inf else None

    def _rests(self, middles: FloatArray) -> Rests:
        return rests(self.ground, self.skeleton, middles, self.heading)


def lowest(points: FloatArray, normals: FloatArray) -> FloatArray:
    """The least height of each foot's points over a plane through the origin."""
    return np.asarray(np.sum(points * (normals / normals[..., 2:])[..., None, :], axis=-1).min(-1))
