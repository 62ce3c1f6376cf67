"""The simulation whose motion the user gets: short steps and clamped torques.

Its state is set once, and from then on only `mujoco.mj_step` changes it.
"""

from dataclasses import dataclass

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray
from ._body import ROOT_DOFS
from ._rollout import is_sound

_TRUNK = ("pelvis", "spine1", "spine2", "spine3", "neck", "head")
_OVERLOAD = 1.05
_FLOOR = 0


@dataclass(frozen=True, eq=False)
class Stretch:
    """What happened over some steps.

    Attributes:
        overloaded: The fraction of steps on which a torque was beyond its limit.
        penetration: At the last step, the deepest point inside the floor or a prop, in metres.
        grounded: At the last step, whether the head, trunk or pelvis touched the floor.
    """

    overloaded: float
    penetration: float
    grounded: bool


class Plant:
    """Starts in the pose ``now``, lifted out of the floor, moving as it did since ``before``."""

    def __init__(self, mjcf: str, before: FloatArray, now: FloatArray, seconds: float) -> None:
        self.model = model = mujoco.MjModel.from_xml_string(mjcf)
        self.data = mujoco.MjData(model)
        self._servos = slice(ROOT_DOFS - model.nv, None)
        self._limits = _OVERLOAD * model.actuator_forcerange[self._servos, 1]
        self._trunk = np.isin(range(model.ngeom), [model.geom(name).id for name in _TRUNK])
        self.data.qpos[:] = now
        self.data.qpos[2] += _depth_in_floor(model, now)
        mujoco.mj_differentiatePos(model, self.data.qvel, seconds, before, now)

    def run(self, controls: FloatArray) -> Stretch | None:
        """Take a step for each row of controls. Returns None if the simulation blows up."""
        model, data = self.model, self.data
        forces = np.empty((len(controls), model.nv))
        for control, force in zip(controls, forces, strict=True):
            data.ctrl[:] = control
            mujoco.mj_step(model, data)
            if not is_sound(data.qvel):
                return None
            # The clamp acts on a servo's force at the start of the step, and the integrator adds
            # to that. What the joints really got is the rest of the equation of motion.
            mujoco.mj_mulM(model, data, force, data.qacc)
            force += data.qfrc_bias - data.qfrc_constraint
        geoms = data.contact.geom
        outside = (model.geom_bodyid[geoms] == 0).any(axis=1)
        return Stretch(
            overloaded=float((np.abs(forces[:, self._servos]) > self._limits).any(axis=1).mean()),
            penetration=-float(data.contact.dist[outside].min(initial=0)),
            grounded=bool(self._trunk[geoms[(geoms == _FLOOR).any(axis=1)]].any()),
        )


def _depth_in_floor(model: mujoco.MjModel, qpos: FloatArray) -> float:
    probe = mujoco.MjData(model)
    probe.qpos[:] = qpos
    mujoco.mj_kinematics(model, probe)
    mujoco.mj_collision(model, probe)
    return -float(probe.contact.dist[(probe.contact.geom == _FLOOR).any(axis=1)].min(initial=0))
