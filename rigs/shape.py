"""The flesh on a character's bones: a convex piece for each part of the body."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FloatArray

TRUNK = ("pelvis", "spine1", "spine2", "spine3")
_LIMBS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
# Each is named for the joint that it turns with. A foot includes its toes, and a hand its fingers.
PARTS = (*TRUNK, "neck", "head", *(f"{s}_{part}" for s in ("left", "right") for part in _LIMBS))
MOST_SPREAD = 45.0

_RISE, _TURN = np.meshgrid(
    np.radians([-90, -60, -40, -20, 0, 20, 40, 60, 90]), np.arange(16) * np.pi / 8, indexing="ij"
)
# Rings of directions from straight down to straight up, shape (rings, 16, 3).
GLOBE = np.dstack([np.cos(_TURN) * np.cos(_RISE), np.sin(_TURN) * np.cos(_RISE), np.sin(_RISE)])
DIRECTIONS = GLOBE.reshape(-1, 3)[15:-15]


@dataclass(frozen=True, eq=False)
class Shape:
    """Attributes:
    parts: For any of `PARTS`, points whose convex hull it is. They are in metres from its joint,
        in the rest pose, with shape (points, 3).
    spread: How many degrees further out a hanging arm is held than the body needs.
    """

    parts: Mapping[str, FloatArray] = field(default_factory=dict)
    spread: float = 0.0

    def scaled(self, factor: float) -> "Shape":
        return replace(self, parts={name: points * factor for name, points in self.parts.items()})


def outermost(points: FloatArray, directions: FloatArray = DIRECTIONS) -> FloatArray:
    """Those points that reach farthest in one of the directions."""
    return points[np.unique((directions @ points.T).argmax(axis=1))] if len(points) else points


def bounds(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The middle and the half extents of the box round some points."""
    return (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2


def section(points: FloatArray, axis: ArrayLike, start: float, stop: float) -> FloatArray:
    """The piece of a convex hull that lies between two distances along a unit axis."""
    along = points @ np.asarray(axis, dtype=float)
    start, stop = np.clip([start, stop], along.min(), along.max())
    found = [points[(start <= along) & (along <= stop)]]
    for cut in (start, stop):
        under, over = np.nonzero((along < cut)[:, None] & (along > cut))
        share = (cut - along[under]) / (along[over] - along[under])
        found.append(points[under] + share[:, None] * (points[over] - points[under]))
    return outermost(np.vstack(found))
