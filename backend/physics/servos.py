"""Keeping the torque that each servo really gives within its limit.

MuJoCo clamps a servo's force at the start of a step, and the integrator adds to that. So in an
impact a joint can get more than it has, and the step has to be taken again with a gentler target.
"""

import mujoco
import numpy as np

from ...rigs.arrays import BoolArray, FloatArray
from .kernels.arrays import ROOT_DOFS

# As shares of the limit: the most that a step may give, and what an eased one aims at.
_OVERLOAD, _EASED = 1.05, 0.9


class Servos:
    """Those of every body in a model. A partner has none.

    Attributes:
        dofs: How many degrees of freedom those bodies have. They come first in the state.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        own = int((model.body_rootid[model.dof_bodyid] == 1).sum())
        self._controls = np.flatnonzero(model.actuator_biasprm[:, 1] < 0)
        self._bodies = len(self._controls) // (own - ROOT_DOFS)
        self.dofs = own * self._bodies
        self._driven = np.flatnonzero(np.arange(self.dofs) % own >= ROOT_DOFS)
        self._gains = model.actuator_gainprm[self._controls, 0]
        self._limits = model.actuator_forcerange[self._controls, 1]
        self._most = np.full(model.nv, np.inf)
        self._most[self._driven] = _OVERLOAD * self._limits

    def ease(self, control: FloatArray, force: FloatArray, tries: int) -> bool:
        """Move back the targets of the servos that gave too much. Returns whether any did."""
        if not np.count_nonzero(beyond := np.abs(force) > self._most):
            return False
        torques = force[self._driven]
        excess = (torques - np.sign(torques) * _EASED * self._limits) * beyond[self._driven]
        # A light part gives way within the step, so it feels only some of the change.
        control[self._controls] -= 2**tries * excess / self._gains
        return True

    def overloaded(self, forces: FloatArray) -> BoolArray:
        """For each step's forces, the bodies in which a servo gave too much."""
        beyond = (np.abs(forces) > self._most)[:, : self.dofs]
        return np.asarray(beyond.reshape(len(forces), self._bodies, -1).any(axis=2))
