"""Motion to MuJoCo's joint coordinates, and back."""

import mujoco
import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from .anatomy import SEGMENTS, Segment
from .mjcf import joint_zero

# A limb bent less than about this (in radians) is too straight to say which way it bends.
_STRAIGHT = 0.15


def to_qpos(model: mujoco.MjModel, motion: Motion) -> FloatArray:
    """The nearest poses that the body can take, shape (frames, nq), continuous in time."""
    rotations = motion.rotations.copy()
    for joint in smpl.KNEES + smpl.ELBOWS:
        _make_hinge(rotations, motion.skeleton, joint)
    qpos = np.empty((len(motion), model.nq))
    qpos[:, :3] = motion.root
    qpos[:, 3:7] = rot.continuous(rot.to_quaternion(rotations[:, 0]))
    for joint, segment, columns in _layout(model):
        local = rotations[:, joint]
        low, high = np.radians([(axis.low, axis.high) for axis in segment.axes]).T
        if segment.ball:
            turn = rot.to_rotvec(joint_zero(segment.name).T @ local)
            angle = np.minimum(np.linalg.norm(turn, axis=-1, keepdims=True), high[0])
            qpos[:, columns] = np.hstack([np.cos(angle / 2), unit(turn) * np.sin(angle / 2)])
        else:
            order = _order(segment)
            order += "".join(name for name in "XYZ" if name not in order)
            angles = rot.to_euler(local, order)[:, : len(low)]
            middle = (low + high) / 2
            qpos[:, columns] = np.clip(middle + rot.wrap(angles - middle), low, high)
    return qpos


def to_motion(model: mujoco.MjModel, qpos: FloatArray, skeleton: Skeleton, fps: float) -> Motion:
    """The poses of ``qpos``, with straight toes and hands."""
    rotations = np.tile(np.eye(3), (len(qpos), len(skeleton), 1, 1))
    rotations[:, 0] = rot.from_quaternion(qpos[:, 3:7])
    for joint, segment, columns in _layout(model):
        if segment.ball:
            rotations[:, joint] = joint_zero(segment.name) @ rot.from_quaternion(qpos[:, columns])
        else:
            rotations[:, joint] = rot.from_euler(qpos[:, columns], _order(segment))
    return Motion(skeleton, fps, qpos[:, :3].copy(), rotations)


def _order(segment: Segment) -> str:
    return "".join(axis.name for axis in segment.axes)


def _layout(model: mujoco.MjModel) -> list[tuple[int, Segment, slice]]:
    """Each jointed segment with its SMPL index and its columns of qpos."""
    layout = []
    for name, segment in SEGMENTS.items():
        if segment.axes:
            first = model.jnt_qposadr[model.body(name).jntadr[0]]
            count = 4 if segment.ball else len(segment.axes)
            layout.append((smpl.NAMES.index(name), segment, slice(first, first + count)))
    return layout


def _make_hinge(rotations: FloatArray, skeleton: Skeleton, joint: int) -> None:
    """Make a knee or elbow a pure hinge in place, keeping the pose of the foot or hand.

    The upper bone twists until the hinge lies across the bend; the end joint takes what is left.
    """
    parent, (child,) = skeleton.parents[joint], skeleton.children(joint)
    (hinge,) = SEGMENTS[smpl.NAMES[joint]].axes
    axis = np.eye(3)["XYZ".index(hinge.name)]
    upper, lower = unit(skeleton.offsets[[joint, child]])
    wanted = rot.rotate(rotations[:, joint], lower)

    bend = rot.angle_about(axis, lower, wanted)
    sideways = np.linalg.norm(rot.rotate(rot.about(hinge.name, bend), lower) - wanted, axis=-1)
    direction = np.where(np.abs(bend) > sideways, np.sign(bend), np.sign(hinge.low + hinge.high))
    bent = rot.rotate(rot.about(hinge.name, direction * np.hypot(bend, sideways)), lower)
    clearly_bent = 1 - np.exp(-(bend**2 + sideways**2) / _STRAIGHT**2 / 4)
    twist = rot.from_rotvec(upper * (clearly_bent * rot.angle_about(upper, bent, wanted))[:, None])
    untwisted = rot.rotate(rot.inverse(twist), wanted)
    turn = rot.about(hinge.name, rot.angle_about(axis, lower, untwisted))

    rotations[:, child] = rot.inverse(twist @ turn) @ rotations[:, joint] @ rotations[:, child]
    rotations[:, parent] = rotations[:, parent] @ twist
    rotations[:, joint] = turn
