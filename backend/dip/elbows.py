"""Elbows that seem to bend backward, because a recording has the upper arm twisted right round."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep, unit
from ...rigs.ik import reach
from ...rigs.motion import Motion
from ..physics.mjcf import joint_zero

# In radians either way from the middle of a shoulder's range: the most that a person twists an
# upper arm, and the twist from which its elbow would be seen to bend the wrong way.
_MOST_TWIST, _INVERTED = np.radians([120, 145])


def twists(motion: Motion) -> FloatArray:
    """How far each upper arm is turned about its own length, in radians, shape (frames, 2)."""
    zeros = np.array([joint_zero(smpl.NAMES[joint]) for joint in smpl.SHOULDERS])
    turns = rot.to_quaternion(rot.inverse(zeros) @ motion.rotations[:, smpl.SHOULDERS])
    along = np.sum(turns[..., 1:] * unit(motion.skeleton.offsets[smpl.ELBOWS]), axis=-1)
    return 2 * np.arctan2(np.abs(along), np.abs(turns[..., 0]))


def unbent(motion: Motion) -> Motion:
    """With such an arm straight, and pointing where it did."""
    shares = smoothstep((twists(motion) - _MOST_TWIST) / (_INVERTED - _MOST_TWIST))
    for side in np.flatnonzero(shares.any(axis=0)):
        shoulder, elbow, wrist = smpl.SHOULDERS[side], smpl.ELBOWS[side], smpl.WRISTS[side]
        rotations = motion.rotations.copy()
        rotations[:, elbow] = rot.slerp(rotations[:, elbow], np.eye(3), shares[:, side])
        straighter = replace(motion, rotations=rotations)
        was, now = (m.positions[:, wrist] - m.positions[:, shoulder] for m in (motion, straighter))
        way = unit(was) * np.linalg.norm(now, axis=1, keepdims=True)
        motion = reach(straighter, wrist, motion.positions[:, shoulder] + way)
    return motion
