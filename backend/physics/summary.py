"""A simulation's moments as a trajectory."""

from collections.abc import Sequence

import mujoco
import numpy as np

from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from .contacts import TRUNK, Moment
from .poses import to_motion
from .trajectory import Trajectory

# In metres at the default size: what a trunk touches this little over the soles is the ground.
_AT_THE_FEET = 0.05


class Summary:
    """Args:
    model: The body among fixed props only.
    movable: The names of the simulation's props that have a mass, in order.
    """

    def __init__(self, model: mujoco.MjModel, movable: Sequence[str]) -> None:
        self._model, self._scratch, self._movable = model, mujoco.MjData(model), movable

    def prop_poses(self, qpos: FloatArray) -> tuple[FloatArray, FloatArray]:
        # Animated props come after them.
        loose = qpos[..., self._model.nq :][..., : 7 * len(self._movable)]
        free = loose.reshape(*qpos.shape[:-1], len(self._movable), 7)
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
        motion = to_motion(model, qpos, plan.skeleton, plan.fps)
        return Trajectory(
            motion=motion,
            plan=plan,
            assist=assist,
            unstable=unstable,
            centres=centres,
            reactions=np.zeros(len(moments), dtype=int),
            grips=tuple(moment.grips for moment in moments),
            contacts=tuple(moment.contacts for moment in moments),
            meetings=tuple(moment.meetings for moment in moments),
            props={
                name: PropMotion(positions[:, index], rotations[:, index])
                for index, name in enumerate(self._movable)
            },
            penetration=np.array([moment.penetration for moment in moments]),
            overloaded=np.array([moment.overloaded for moment in moments]),
            grounded=self._grounded(moments, motion),
            slide=np.array([moment.slide for moment in moments]),
        )

    def _grounded(self, moments: Sequence[Moment], motion: Motion) -> BoolArray:
        grounded, loose = np.array([m.grounded for m in moments]), (None, *self._movable)
        for frame, moment in enumerate(moments):
            if own := [c for c in moment.contacts if c.joint in TRUNK and c.prop not in loose]:
                soles = smpl.sole_positions(motion[frame : frame + 1])[..., 2].min()
                over = min(each.position[2] for each in own) - soles
                grounded[frame] |= over < _AT_THE_FEET * smpl.size(motion.skeleton)
        return grounded
