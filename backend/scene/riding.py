"""How an animated prop carries a body that is on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.props import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.motion import Motion
from .ground import NOTHING, ground_of
from .props import poses_of, prop_axes

# In metres for the default character: a sole may be this far in the ground, and a body that is
# higher than this over it is not carried.
_SUNK, _ALOFT = 0.2, 1.0


def carriers(props: Sequence[Prop], motion: Motion) -> IntArray:
    """On each frame, the animated prop that the lower foot is over, or `NOTHING`."""
    if not any(prop.animation for prop in props):
        return np.full(len(motion), NOTHING)
    feet, size = smpl.sole_positions(motion).mean(axis=2), smpl.size(motion.skeleton)
    lower = feet[np.arange(len(feet)), feet[..., 2].argmin(axis=1)]
    under = ground_of(props).under(lower, _SUNK * size)
    moves = np.array([*(prop.animation is not None for prop in props), False, False])
    is_on = moves[under.prop] & (lower[:, 2] - under.height < _ALOFT * size)
    return np.where(is_on, under.prop, NOTHING)


def carried_points(prop: Prop, points: FloatArray, seconds: FloatArray) -> FloatArray:
    """Where points that are fixed to a prop are at these times."""
    positions, axes = poses_of(prop, seconds)
    return positions + rot.rotate(axes, (points - prop.position) @ prop_axes(prop))


def uncarried_points(prop: Prop, points: FloatArray, seconds: FloatArray) -> FloatArray:
    """The inverse of `carried_points`."""
    positions, axes = poses_of(prop, seconds)
    return prop.position + rot.rotate(rot.inverse(axes), points - positions) @ prop_axes(prop).T


@dataclass(frozen=True, eq=False)
class Ride:
    """For each frame, a turn about Z and then a shift, as `Motion.moved` takes them."""

    shifts: FloatArray
    turns: FloatArray

    @staticmethod
    def of(props: Sequence[Prop], plan: Motion) -> "Ride":
        """For a plan that starts a frame from now, and was made as if the props stood still."""
        ride = Ride(np.zeros((len(plan), 3)), np.zeros(len(plan)))
        shift, turn = np.zeros(3), 0.0
        for frame, at in enumerate(carriers(props, plan)):
            if at != NOTHING:
                positions, axes = poses_of(props[at], np.array([frame, frame + 1]) / plan.fps)
                change, root = axes[1] @ axes[0].T, plan.root[frame]
                place = rot.about("Z", turn) @ root + shift
                # It is carried by its feet, and stays upright on whatever tilts.
                down = np.array(
                    [0, 0, smpl.sole_positions(plan[frame : frame + 1])[..., 2].min() - root[2]]
                )
                place = positions[1] + change @ (place + down - positions[0]) - down
                turn += float(rot.to_rotvec(change)[2])
                shift = place - rot.about("Z", turn) @ root
            ride.shifts[frame], ride.turns[frame] = shift, turn
        return ride

    def __bool__(self) -> bool:
        return bool(np.abs(self.shifts).max(initial=0) > 1e-9 or self.turns.any())

    def over(self, motion: Motion) -> Motion:
        turns, rotations = rot.about("Z", self.turns[: len(motion)]), motion.rotations.copy()
        rotations[:, 0] = turns @ rotations[:, 0]
        root = rot.rotate(turns, motion.root) + self.shifts[: len(motion)]
        return replace(motion, root=root, rotations=rotations)

    def undone(self, motion: Motion) -> Motion:
        return Ride(-rot.rotate(rot.about("Z", -self.turns), self.shifts), -self.turns).over(motion)
