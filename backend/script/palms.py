"""Where a palm is, and the moves that lay it on something that moves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..steering.handling import Handling, Move, still
from . import grasps

# In frames: a hand takes so long to come up, to close the last gap or open it, and to go down.
REACHING, _CLOSING, _LOWERING = 22, 7, 16
# It is given a new place on a surface every so many frames.
_EVERY = 3


@dataclass(frozen=True, eq=False)
class Surface:
    """A point, and the direction out of what it lies on, for each of some frames."""

    points: FloatArray
    normals: FloatArray

    def __getitem__(self, frames: slice) -> "Surface":
        return Surface(self.points[frames], self.normals[frames])


def palm(motion: Motion, wrist: int = smpl.WRISTS[1]) -> Surface:
    axes, (middle, _, thickness) = (
        motion.world_rotations[:, wrist],
        grasps.palm(motion.skeleton, wrist),
    )
    return Surface(motion.positions[:, wrist] + axes @ (middle - [0, 0, thickness]), -axes[..., 2])


def palm_gaps(one: Motion, other: Motion) -> FloatArray:
    """The distance between two characters' right palms on each frame."""
    return np.asarray(np.linalg.norm(palm(one).points - palm(other).points, axis=1))


def laid_on(
    skeleton: Skeleton,
    surfaces: Mapping[int, Surface],
    fingers: FloatArray,
    gap: float,
    frames: range,
    stoops: bool = True,
) -> tuple[Handling, ...]:
    """The palms come up to their surfaces, stay on them, and go down again by `frames_on`.

    Args:
        surfaces: By the wrists.
        fingers: Roughly the way that they are to point.
        gap: How far from its surface a palm comes in, and leaves again.
        frames: The take's, over which they come up. The surfaces' frames follow.
    """
    start, met, last = frames.start, frames.stop, len(next(iter(surfaces.values())).points) - 1

    def move(first: float, stop: float, at: int, away: float = 0.0, stoops: bool = False) -> Move:
        wrists = {
            wrist: grasps.hand_on(skeleton, wrist, on.points[at] + away * normal, normal, fingers)
            for wrist, on in surfaces.items()
            for normal in [on.normals[at]]
        }
        return Move(first, stop, still(np.eye(4)), wrists, stoops=stoops)

    along = (move(met + at - 3, met + at + 2, at) for at in range(_EVERY, last + 1, _EVERY))
    left = met + last + _CLOSING
    down = Move(left - 2, left + _LOWERING)
    # The body stoops once, and then only the arms follow.
    reaching = move(start, max(met - _CLOSING / 2, start + 1), 0, gap, stoops), down
    following = move(met - _CLOSING, met, 0), *along, move(met + last, left, last, gap), down
    return Handling("", reaching), Handling("", following)


def frames_on(handlings: tuple[Handling, ...]) -> int:
    """The take's frame by which the hands are down again."""
    return int(handlings[0].moves[-1].stop)
