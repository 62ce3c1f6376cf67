"""A simulation's moments as a trajectory."""

from collections.abc import Sequence

import mujoco
import numpy as np

from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from .contacts import Moment
from .poses import to_motion
from .trajectory import Trajectory


class Summary:
    """Args:
    model: The body among fixed props only.
    movable: The names of the simulation's props that have a mass, in order.
    """

    def __init__(self, model: mujoco.MjModel, movable: Sequence[str]) -> None:
        self._model, self._scratch, self._movable = model, mujoco.MjData(model), movable

    def prop_poses(self, qpos: FloatArray) -> tuple[FloatArray, FloatArray]:
        free = qpos[..., self._model.nq :].reshape(*qpos.shape[:-1], len(self._movable), 7)
        if not self._movable:
            return free[..., :3], np.empty((*free.shape[:-1], 3, 3))
        return free[..., :3], rot.from_quaternion(free[..., 3:])

    def of(
        self, moments: Sequence[Moment], plan: Motion, assist: FloatArray, unstable: BoolArray
    ) -> Trajectory:
        model, scratch = self._model, self._scratch
        qpos, centres = np.array([moment.qpos for moment in moments]), np.empty((len(moments), 3))
        for centre, pose in zip(centres, qpos, strict=True):
            scratch.qpos[:] = pose[: model.nq]
            mujoco.mj_kinematics(model, scratch)
            mujoco.mj_comPos(model, scratch)
            centre[:] = scratch.subtree_com[1]
        positions, rotations = self.prop_poses(qpos)
        return Trajectory(
            motion=to_motion(model, qpos, plan.skeleton, plan.fps),
            plan=plan,
            assist=assist,
            unstable=unstable,
            centres=centres,
            reactions=np.zeros(len(moments), dtype=int),
            contacts=tuple(moment.contacts for moment in moments),
            meetings=tuple(moment.meetings for moment in moments),
            props={
                name: PropMotion(positions[:, index], rotations[:, index])
                for index, name in enumerate(self._movable)
            },
            penetration=np.array([moment.penetration for moment in moments]),
            overloaded=np.array([moment.overloaded for moment in moments]),
            grounded=np.array([moment.grounded for moment in moments]),
            slide=np.array([moment.slide for moment in moments]),
        )
