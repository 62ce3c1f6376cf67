"""A thrown prop by itself, for a take that simulates nothing else."""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from .conditions import Conditions
from .mjcf import write_mjcf
from .plant import STEPS_PER_FRAME

_LONGEST_SECONDS, _AT_REST = 10, 1e-3


def flight(
    prop: Prop, among: Sequence[Prop], before: FloatArray, fps: float, gravity: float
) -> FloatArray:
    """Its poses, shape (frames, 4, 4), from the frame after two of them until it is at rest."""
    props = [prop, *(replace(each, mass=None) for each in among)]
    step, conditions = 1 / fps / STEPS_PER_FRAME, Conditions(gravity)
    model = mujoco.MjModel.from_xml_string(
        write_mjcf(smpl.SKELETON, props, step, False, False, conditions)
    )
    # The scene's body is left to fall out of it.
    model.geom_conaffinity[model.body_rootid[model.geom_bodyid] == 1] = 0
    data, poses = mujoco.MjData(model), []
    own, (earlier, now) = data.joint("prop0"), before
    own.qpos = [*now[:3, 3], *rot.to_quaternion(now[:3, :3])]
    spin = rot.to_rotvec(earlier[:3, :3].T @ now[:3, :3])
    own.qvel = fps * np.append((now - earlier)[:3, 3], spin)
    for _ in range(round(_LONGEST_SECONDS * fps)):
        mujoco.mj_step(model, data, STEPS_PER_FRAME)
        poses.append(np.eye(4))
        poses[-1][:3] = np.column_stack([rot.from_quaternion(own.qpos[3:]), own.qpos[:3]])
        if np.abs(own.qvel).max() < _AT_REST:
            break
    return np.array(poses)
