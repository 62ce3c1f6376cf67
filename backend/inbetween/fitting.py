"""Turning a whole body's joints a little, so that all of them come near given places."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from .kinematics import ANCESTRY

# In metres: a turn of a radian costs as much as one joint that misses by this.
_STIFFNESS = 0.08
_TURNING = sorted(set(smpl.PARENTS[1:]))
_DAMPING = np.diag(np.repeat([0] + [_STIFFNESS**2] * len(_TURNING), 3))


def nudged(motion: Motion, shifts: FloatArray) -> Motion:
    """One step of damped least squares on each frame. The shifts have shape (frames, 24, 3)."""
    count, size, axes = len(motion), smpl.size(motion.skeleton), np.eye(3)
    places = motion.positions / size
    levers = (places[:, :, None] - places[:, None, _TURNING]) * ANCESTRY[:, _TURNING, None]
    # How each joint moves as the root does, and as each joint above it turns about a world axis.
    turning = np.tensordot(levers, np.cross(axes, axes[:, None]), 1)
    slopes = np.concatenate([np.broadcast_to(axes, turning[:, :, :1].shape), turning], axis=2)
    slopes = slopes.transpose(0, 2, 3, 1, 4).reshape(count, len(_DAMPING), -1)
    wanted = slopes @ shifts.reshape(count, -1, 1) / size
    step = np.linalg.solve(slopes @ slopes.swapaxes(1, 2) + _DAMPING, wanted).reshape(count, -1, 3)
    turns = rot.rotate(rot.inverse(motion.world_rotations[:, _TURNING]), step[:, 1:])
    rotations = motion.rotations.copy()
    rotations[:, _TURNING] @= rot.from_rotvec(turns)
    return replace(motion, root=motion.root + size * step[:, 0], rotations=rotations)
