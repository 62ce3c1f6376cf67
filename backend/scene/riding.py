"""How an animated prop carries a body that is on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ...bridge.props import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, interpolate
from ...rigs.motion import Motion
from .ground import FLOOR, NOTHING, Ground, ground_of
from .props import poses_of, prop_axes

# In metres for the default character: a sole may be this far in the ground, and a body that is
# higher than this over it is not carried.
_SUNK, _ALOFT, _LEVEL = 0.2, 1.0, 0.01


def carriers(props: Sequence[Prop], motion: Motion, seconds: ArrayLike = 0.0) -> IntArray:
    """For each pose at its time, the animated prop that the lower foot is over, or `NOTHING`."""
    found = np.full(len(motion), NOTHING)
    if not any(prop.animation for prop in props):
        return found
    feet, size = _lower_foot(motion), smpl.size(motion.skeleton)
    # A mass takes a prop out of the ground, and leaves the others their numbers and their cache.
    fixed = [replace(prop, animation=None, mass=1) if prop.animation else prop for prop in props]
    still = ground_of(fixed).under(feet, _SUNK * size)
    # Where it is level with other ground, as a lift is with its landing, it is what carries.
    over = np.where(still.prop == FLOOR, np.inf, feet[:, 2] - still.height)
    least = np.minimum(over + _LEVEL * size, _ALOFT * size)
    for at, prop in enumerate(props):
        if prop.animation:
            own = uncarried_points(prop, feet, np.asarray(seconds))
            under = _alone(prop).under(own, _SUNK * size)
            is_on = (under.prop == 0) & (own[:, 2] - under.height < least)
            found[is_on], least[is_on] = at, (own[:, 2] - under.height)[is_on]
    return found


@lru_cache(maxsize=64)
def _alone(prop: Prop) -> Ground:
    return Ground((prop,))


def _lower_foot(motion: Motion) -> FloatArray:
    feet = smpl.sole_positions(motion).mean(axis=2)
    return np.asarray(feet[np.arange(len(feet)), feet[..., 2].argmin(axis=1)])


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
    def of(
        props: Sequence[Prop], plan: Motion, start: float | None = None, on: int | None = None
    ) -> "Ride":
        """For a plan that was made as if the props stood still.

        Args:
            start: Its time, if that is not a frame from now.
            on: What carries it all along, if not whatever it is over.
        """
        found = carriers(props, plan) if on is None else np.full(len(plan), on)
        return Ride._along(props, plan, 1 / plan.fps if start is None else start, found, False)

    @staticmethod
    def taken(props: Sequence[Prop], motion: Motion, start: float, on: int | None = None) -> "Ride":
        """What a motion that starts at this time has had, since the time zero."""
        seconds = start + np.arange(len(motion)) / motion.fps
        found = carriers(props, motion, seconds) if on is None else np.full(len(motion), on)
        return Ride._along(props, motion, start, found, is_carried=True)

    @staticmethod
    def _along(
        props: Sequence[Prop], motion: Motion, start: float, on: IntArray, is_carried: bool
    ) -> "Ride":
        """A body is carried by its feet, and stays upright on whatever tilts."""
        ride = Ride(np.zeros((len(motion), 3)), np.zeros(len(motion)))
        if (on == NOTHING).all():
            return ride
        times = np.append(0, start + np.arange(len(motion)) / motion.fps)
        poses = {at: poses_of(props[at], times) for at in set(on.tolist()) - {NOTHING}}
        shift, turn = np.zeros(3), 0.0
        for frame, (at, foot) in enumerate(zip(on, _lower_foot(motion), strict=True)):
            if at != NOTHING:
                (before, after), (old, new) = (part[frame : frame + 2] for part in poses[at])
                change, heading = new @ old.T, rot.about("Z", turn)
                if is_carried:
                    foot = (before + (foot - after) @ change - shift) @ heading
                place = after + change @ (heading @ foot + shift - before)
                turn += float(np.arctan2(change[1, 0], change[0, 0]))
                shift = place - rot.about("Z", turn) @ foot
            ride.shifts[frame], ride.turns[frame] = shift, turn
        return ride

    def __getitem__(self, frames: slice) -> "Ride":
        return Ride(self.shifts[frames], self.turns[frames])

    def __bool__(self) -> bool:
        return bool(np.abs(self.shifts).max(initial=0) > 1e-9 or self.turns.any())

    def over(self, motion: Motion) -> Motion:
        if not self:
            return motion
        turns, rotations = rot.about("Z", self.turns[: len(motion)]), motion.rotations.copy()
        rotations[:, 0] = turns @ rotations[:, 0]
        root = rot.rotate(turns, motion.root) + self.shifts[: len(motion)]
        return replace(motion, root=root, rotations=rotations)

    @property
    def inverse(self) -> "Ride":
        return Ride(-rot.rotate(rot.about("Z", -self.turns), self.shifts), -self.turns)

    def undone(self, motion: Motion) -> Motion:
        return self.inverse.over(motion)

    def sample(self, frames: FloatArray) -> "Ride":
        """On fractional frames. It has not begun on the frame -1."""
        own = np.pad(np.column_stack([self.shifts, self.turns]), ((1, 0), (0, 0)))
        found = interpolate(frames, np.arange(len(own)) - 1, own)
        return Ride(found[:, :3], found[:, 3])


def as_if_still(props: Sequence[Prop], motion: Motion, start: float) -> Motion:
    """A motion that starts at this time, on the props where they are at the time zero."""
    return Ride.taken(props, motion, start).undone(motion)
