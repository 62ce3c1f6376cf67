"""The difference between motion on the ground and the same motion on a level floor at z = 0."""

from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import lowest_point, speeds
from ...rigs.ik import reach, rise_of
from ...rigs.motion import Motion
from ..scene.ground import FLUSH, UP, Ground
from .soles import SUNK, tilts

PELVIS, FEET = 0, slice(1, 3)
SHIFT, TURN, POSTURE = range(3)
_UPPER = [smpl.NECK, *smpl.SHOULDERS]
# In metres and m/s for the default character: a sole this near to the ground and this slow is down.
_NEAR, _SLOW = 0.04, 0.6


@dataclass(frozen=True, eq=False)
class Warp:
    """Attributes:
    values: For the pelvis and each ankle, a `SHIFT` and a `TURN` in the world; and a `POSTURE`,
        which turns the neck or that side's shoulder within its parent. Turns are rotation
        vectors. Its shape is (frames, 3, 3, 3).
    """

    values: FloatArray

    @staticmethod
    def level(height: float, frames: int) -> "Warp":
        return Warp(np.zeros((frames, 3, 3, 3))).moved(height * UP)

    def moved(self, shift: FloatArray) -> "Warp":
        return Warp(self.values + np.outer([1, 0, 0], shift))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, frames: slice) -> "Warp":
        return Warp(self.values[frames])

    @property
    def floor(self) -> FloatArray:
        """The height that the pelvis takes for the floor on each frame."""
        return self.values[:, PELVIS, SHIFT, 2]

    @property
    def is_rigid(self) -> bool:
        """Whether it moves the whole motion as one thing."""
        shifts, turns = self.values[:, :, SHIFT], self.values[:, :, TURN:]
        return bool(max(np.abs(shifts - shifts[-1, -1]).max(), np.abs(turns).max()) < FLUSH)

    def over(self, motion: Motion) -> Motion:
        """A level motion on the ground. The legs follow by IK."""
        shifts = self.values[:, :, SHIFT]
        if self.is_rigid:
            return motion.moved(shifts[:, PELVIS]) if shifts.any() else motion
        turns, rotations = rot.from_rotvec(self.values[:, :, TURN]), motion.rotations.copy()
        rotations[:, 0] = turns[:, PELVIS] @ rotations[:, 0]
        rotations[:, _UPPER] = rot.from_rotvec(self.values[:, :, POSTURE]) @ rotations[:, _UPPER]
        moved = replace(motion, root=motion.root + shifts[:, PELVIS], rotations=rotations)
        for part, ankle in enumerate(smpl.ANKLES, 1):
            foot = turns[:, part] @ motion.world_rotations[:, ankle]
            moved = reach(moved, ankle, motion.positions[:, ankle] + shifts[:, part], foot)
        return moved

    def undone(self, motion: Motion) -> Motion:
        return Warp(-self.values).over(motion)


def measured(ground: Ground, motion: Motion) -> Warp:
    """The warp of any motion that is on the ground, found from where its feet come down."""
    if ground.is_flat:
        return Warp.level(0, len(motion))
    size, soles = smpl.size(motion.skeleton), smpl.sole_positions(motion)
    found, frames = ground.under(soles, SUNK * size), np.arange(len(motion))
    over = soles[..., 2] - found.height
    if np.ptp(found.height) < FLUSH:
        return Warp.level(float(found.height.max()), len(motion))
    down = (over.min(axis=-1) < _NEAR * size) & (
        speeds(soles, motion.fps).min(axis=-1) < _SLOW * size
    )
    if not down.any():
        lowest = motion.root * [1, 1, 0] + np.outer(lowest_point(motion), [0, 0, 1])
        return Warp.level(float(ground.under(lowest, SUNK * size).height.max()), len(motion))

    nearest = over.argmin(axis=-1)[..., None, None]
    turns = tilts(np.take_along_axis(found.normal, nearest, axis=2)[:, :, 0])
    ankles, values = motion.positions[:, smpl.ANKLES], np.zeros((len(motion), 3, 3, 3))
    for side, own in enumerate(down.T):
        for axis in range(3 * own.any()):
            values[:, 1 + side, TURN, axis] = np.interp(frames, frames[own], turns[own, side, axis])
    unturned = rot.rotate(rot.from_rotvec(-values[:, FEET, TURN, None]), soles - ankles[:, :, None])
    lowest = ankles[..., 2] + unturned[..., 2].min(axis=-1)
    stood = lowest - over.min(axis=-1)
    for side, own in enumerate(down.T):
        # A foot that is never put down is over the other's floor.
        source = side if own.any() else 1 - side
        at = down[:, source]
        floor = np.interp(frames, frames[at], stood[at, source])
        values[:, 1 + side, SHIFT, 2] = np.where(own, floor, np.minimum(floor, lowest[:, side]))
    feet = values[:, FEET, SHIFT, 2]
    values[:, PELVIS, SHIFT, 2] = feet.min(axis=1)
    return within_reach(Warp(values), motion)


def within_reach(warp: Warp, motion: Motion) -> Warp:
    """The warp, with the pelvis's floor raised wherever undoing it would overstretch a leg."""
    if warp.is_rigid:
        return warp
    values = warp.values.copy()
    hips = motion.positions[:, smpl.HIPS] - motion.root[:, None]
    hips = rot.rotate(rot.from_rotvec(-values[:, :1, TURN]), hips) + motion.root[:, None]
    legs = hips - values[:, :1, SHIFT] - motion.positions[:, smpl.ANKLES] + values[:, FEET, SHIFT]
    beyond = legs[..., 2] - rise_of(legs, smpl.leg_length(motion.skeleton))
    values[:, PELVIS, SHIFT, 2] += np.maximum(beyond.max(axis=1), 0)
    return Warp(values)
