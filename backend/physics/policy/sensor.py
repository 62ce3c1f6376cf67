"""Reading a policy's senses from MuJoCo."""

import re
from functools import cache

import mujoco
import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray, arctan2
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ...footing.soles import SUNK
from ...scene.ground import Ground
from ..mjcf import write_mjcf
from ..poses import to_motion, to_qpos
from .observation import ANGLES, JOINTS, RATES, SERVOS, SIDES, columns, straightened, turned

_HALF_SOLE = np.array([0.04, 0, 0])
# A corner of a sole this far over the floor reads as half touching it, in metres.
_TOUCH = 0.008
_TILT, _SPEED, _SPIN = columns("tilt"), columns("speed_pelvis"), columns("spin")
_TOUCHES = columns("touch")
_READ = ("qpos", "qvel", "xpos", "xmat", "subtree_com", "subtree_linvel", "subtree_angmom")


class Sensor:
    """Reads the senses of bodies of one model, which may lack the joints that no policy drives.

    Attributes:
        actuators: The model's actuator for each of `SERVOS`.
        dofs: Its degree of freedom.
    """

    def __init__(self, model: mujoco.MjModel, skeleton: Skeleton = smpl.SKELETON) -> None:
        self._model, self._scratch = model, mujoco.MjData(model)
        self.actuators = np.array([model.actuator(name).id for name in SERVOS])
        joints = model.actuator_trnid[self.actuators, 0]
        self._is_ball = model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_BALL
        within = self._is_ball * model.actuator_gear[self.actuators, :3].argmax(axis=1)
        self.dofs: IntArray = model.jnt_dofadr[joints] + within
        self._hinges = model.jnt_qposadr[joints[~self._is_ball]]
        self._balls = model.jnt_qposadr[joints[self._is_ball][::3], None] + np.arange(4)
        self._ends = [model.body(name).id for name in JOINTS[:3]]
        self._ankles = [model.body(f"{side}_ankle").id for side in SIDES]
        soles = smpl.sole_offsets(skeleton)
        corners = (soles[:, :, None] + [_HALF_SOLE, -_HALF_SOLE]).reshape(2, 4, 3)
        toes = skeleton.offsets[smpl.TOES, None]
        self._foot_points = np.concatenate([toes, soles[:, :1], corners], axis=1)

    def refresh(self, data: mujoco.MjData) -> None:
        """Bring what `read` needs up to date: a step leaves it as it was at the step's start."""
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_comPos(self._model, data)
        mujoco.mj_comVel(self._model, data)
        mujoco.mj_subtreeVel(self._model, data)

    def read(self, datas: list[mujoco.MjData]) -> tuple[FloatArray, FloatArray]:
        """Each refreshed body's senses, and its spot: x, y and heading in the world."""
        return self._sensed([np.array([getattr(data, name) for data in datas]) for name in _READ])

    def of(
        self, qpos: FloatArray, qvel: FloatArray, ground: Ground | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """The senses and spots of a body in each of these states. Its soles feel the ground."""
        data = self._scratch
        fields = [getattr(data, name) for name in _READ]
        arrays = [np.empty((len(qpos), *field.shape)) for field in fields]
        for row, (data.qpos[:], data.qvel[:]) in enumerate(zip(qpos, qvel, strict=True)):
            self.refresh(data)
            for array, field in zip(arrays, fields, strict=True):
                array[row] = field
        return self._sensed(arrays, ground)

    def _sensed(
        self, arrays: list[FloatArray], ground: Ground | None = None
    ) -> tuple[FloatArray, FloatArray]:
        qpos, qvel, places, axes, centres, speeds, momenta = arrays
        count, (w, x, y, z) = len(qpos), qpos[:, 3:7].T
        heading, level = rot.wrap(2 * arctan2(z, w)), np.hypot(w, z) / 2 + 1e-9
        angles = np.empty((count, len(SERVOS)))
        angles[:, ~self._is_ball] = qpos[:, self._hinges]
        angles[:, self._is_ball] = _rotvecs(qpos[:, self._balls]).reshape(count, -1)
        feet = self._foot_points @ rot.inverse(axes[:, self._ankles].reshape(count, 2, 3, 3))
        feet += places[:, self._ankles, None]
        points = [places[:, self._ends], feet[:, :, 0], centres[:, 1:2], feet[:, :, 1]]
        vectors = [
            np.concatenate(points, axis=1) - qpos[:, None, :3] * [1, 1, 0],
            *(qvel[:, None, :3], speeds[:, [1, *self._ankles]], momenta[:, 1:2]),
        ]
        own = turned(np.concatenate(vectors, axis=1), -heading[:, None]).reshape(count, -1)
        under = ground.under(feet[:, :, 2:], SUNK).height if ground else 0
        senses = [
            np.column_stack([qpos[:, 2], (w * x + z * y) / level, (w * y - z * x) / level]),
            *(angles, own[:, :15], own[:, 24:27], qvel[:, 3:6], qvel[:, self.dofs]),
            *(own[:, 15:24], own[:, 27:]),
            _TOUCH / (_TOUCH + np.maximum(feet[:, :, 2:, 2] - under, 0).reshape(count, -1)),
        ]
        return np.hstack(senses), np.column_stack([qpos[:, :2], heading])

    def place(
        self, data: mujoco.MjData, senses: FloatArray, spot: FloatArray | None = None
    ) -> None:
        """Put a body in the state that has these senses, by default over the origin, facing -Y."""
        qpos, qvel, angles, half = data.qpos, data.qvel, senses[ANGLES], senses[_TILT] / 2
        qpos[:7] = 0, 0, senses[0], np.sqrt(np.maximum(1 - half @ half, 0)), *half, 0
        qpos[self._hinges] = angles[~self._is_ball]
        turns = angles[self._is_ball].reshape(-1, 3)
        angle = np.linalg.norm(turns, axis=1, keepdims=True)
        qpos[self._balls] = np.hstack([np.cos(angle / 2), turns * np.sinc(angle / 2 / np.pi) / 2])
        qvel[:3], qvel[3:6], qvel[self.dofs] = senses[_SPEED], senses[_SPIN], senses[RATES]
        if spot is not None:
            turn = np.array([np.cos(spot[2] / 2), 0, 0, np.sin(spot[2] / 2)])
            mujoco.mju_mulQuat(qpos[3:7], turn, qpos[3:7].copy())
            qpos[:2], qvel[:3] = spot[:2], turned(qvel[:3], spot[2])


def sole_heights(senses: FloatArray) -> FloatArray:
    """Each foot's heel and ball over the ground, from their touch, shape (frames, 2, 2)."""
    return _TOUCH / senses[:, _TOUCHES].reshape(-1, 2, 2, 2).max(axis=3) - _TOUCH


def sense_poses(poses: Motion) -> tuple[FloatArray, FloatArray]:
    """The senses and spots of the default body at rest in each of these poses."""
    model = default_body()
    return Sensor(model).of(to_qpos(model, straightened(poses)), np.zeros((len(poses), model.nv)))


def sensed_motion(senses: FloatArray, spots: FloatArray) -> Motion:
    """The default body's poses at 30 fps, from its senses and spots."""
    model = default_body()
    sensor, data, qpos = Sensor(model), mujoco.MjData(model), np.empty((len(spots), model.nq))
    for pose, each, spot in zip(qpos, senses, spots, strict=True):
        sensor.place(data, each, spot)
        pose[:] = data.qpos
    return to_motion(model, qpos, smpl.SKELETON, 30)


@cache
def default_body() -> mujoco.MjModel:
    """The default body on an empty floor, to look things up in."""
    return mujoco.MjModel.from_xml_string(bare_mjcf(0.01))


def bare_mjcf(timestep: float, hands: bool = True) -> str:
    """The default body on an empty floor.

    Args:
        hands: Whether they collide. If not it leans on its wrists, as it does on flat palms.
    """
    mjcf = write_mjcf(smpl.SKELETON, (), timestep, False, False)
    return mjcf if hands else re.sub(r'(<geom name="\w+_wrist")', r'\1 conaffinity="0"', mjcf)


def _rotvecs(quaternions: FloatArray) -> FloatArray:
    w, xyz = quaternions[..., :1], quaternions[..., 1:]
    sine = np.linalg.norm(xyz, axis=-1, keepdims=True) + 1e-12
    return np.asarray(np.copysign(2, w) * np.arctan2(sine, np.abs(w)) * xyz / sine)
