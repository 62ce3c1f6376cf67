"""Keeping the skin of a rig's feet out of the ground.

A take knows only a heel and a ball for each foot. A longer or wider shoe rolls on its own edge, so
its toes bend further and its ankle rises.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, smoothstep
from ..contacts import lowest_point, speeds
from ..motion import Motion
from ..shape import outermost

# For the default character, in metres: how far a sole may sink, as a soft one would give.
GIVE = 0.01
_HALF_WIDTH, _STILL_SPEED, _MOST_BEND = 0.045, 0.2, np.radians(45)
_DIRECTIONS = np.array(list(product((-1, -0.4, -0.15, 0, 0.15, 0.4, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Shoe:
    """The outermost points of a flat foot's skin, in the character's axes, shape (points, 3).

    Attributes:
        foot: From the ankle.
        toes: From the toes' joint. There are none on a foot that cannot bend.
        ball: That joint, from the ankle.
    """

    foot: FloatArray
    toes: FloatArray
    ball: FloatArray

    @property
    def points(self) -> FloatArray:
        """All of them, from the ankle."""
        return np.vstack([self.foot, self.toes + self.ball])


def outline(points: FloatArray) -> FloatArray:
    """The points of a foot's skin on which it can stand or roll."""
    return outermost(points, _DIRECTIONS)


def foot_heights(motion: Motion) -> FloatArray:
    """The lowest corner of each foot as the take has it, shape (frames, feet)."""
    soles, size = smpl.sole_positions(motion)[..., 2], smpl.size(motion.skeleton)
    tips = motion.world_rotations[:, smpl.TOES, 2] @ smpl.TIPS["left_foot"] * size
    edges = np.abs(motion.world_rotations[:, smpl.ANKLES, 2, 0]) * _HALF_WIDTH * size
    return np.minimum(soles.min(axis=-1), soles[..., 1] + tips) - edges


def ground_heights(motion: Motion) -> FloatArray:
    """The height of what the motion stands on, on each frame: the floor, a stage or a stair."""
    size, soles = smpl.size(motion.skeleton), smpl.sole_positions(motion)
    points = soles.reshape(len(motion), -1, 3)
    frames, lowest = np.arange(len(motion)), points[..., 2].argmin(axis=1)
    heights = points[frames, lowest, 2]
    stands = speeds(points, motion.fps)[frames, lowest] < _STILL_SPEED * size
    stands &= heights <= lowest_point(motion)
    if len(motion) < 2 or not stands.any():
        return np.zeros(len(motion))
    return np.interp(frames, frames[stands], np.maximum(heights[stands], 0))


def clearing(
    shoe: Shoe, turns: FloatArray, heights: FloatArray, ground: FloatArray, size: float
) -> FloatArray:
    """How far to bend the toes up, and then to raise the ankle, shape (frames, 2).

    Args:
        turns: The world rotations of the foot and of its toes, shape (2, frames, 3, 3).
        heights: Of the ankle, and the take's own `foot_heights`, shape (2, frames). A shoe is
            left as deep as that.
        size: The character's.
    """
    (foot, toes), (height, own) = turns, heights
    level = np.minimum(own, ground) - GIVE * size
    # A foot that the take itself has deep in the ground is not standing on it.
    matters = smoothstep((own - ground) / (0.05 * size) + 1.6)

    def depth(axes: FloatArray, points: FloatArray, origin: FloatArray) -> FloatArray:
        return level - origin - (axes[:, 2] @ points.T).min(axis=1, initial=1e6)

    ball, bend = height + foot[:, 2] @ shoe.ball, np.zeros(len(height))
    if len(shoe.toes):
        # They bend as far as level, unless they are curled under.
        pitch = np.arcsin(np.clip(toes[:, 2, 1], 0, 1))
        room = np.minimum(pitch, _MOST_BEND) * smoothstep(toes[:, 2, 2] / 0.3)
        now, bent = (depth(t, shoe.toes, ball) for t in (toes, toes @ rot.about("X", -room)))
        bend = room * np.clip(now / np.maximum(now - bent, 0.01 * size), 0, 1)
    sunk = depth(foot, shoe.foot, height), depth(toes @ rot.about("X", -bend), shoe.toes, ball)
    return np.stack([bend, np.maximum(np.maximum(*sunk), 0)], axis=1) * matters[:, None]
