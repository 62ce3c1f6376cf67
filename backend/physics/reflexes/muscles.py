"""Slack muscles, made of the servos' targets alone so that a record replays them.

A servo gives no torque when its target is where the joint is heading. Tone is the share of the way
from that target to the one that a firm body would use.
"""

from collections.abc import Iterable

import mujoco
import numpy as np

from ....bridge.parts import joints_of
from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.motion import Motion
from ..anatomy import SERVO_LAG
from ..kernels.arrays import ROOT_DOFS
from ..plant import FPS, STEPS_PER_FRAME
from ..poses import to_qpos
from ..world import State

_STEP = 1 / FPS / STEPS_PER_FRAME
# What a slack joint's tissues still do, as shares of its servo's stiffness and damping.
_PASSIVE_STIFFNESS, _PASSIVE_DAMPING = 0.004, 0.05
# Tone falls with this power of limpness. Arms and necks have far more than their weight needs, and
# would not be seen to loosen otherwise.
_POWERS = {"legs": 1.5, "spine": 2.0, "head": 5.0, "left_arm": 4.0, "right_arm": 4.0}


class Muscles:
    """Args:
    steps: How many of the plant's steps each row of targets is held for.

    Attributes:
        joints: The SMPL joint of each servo.
        rest: The angles that the tissues draw them to.
    """

    def __init__(self, model: mujoco.MjModel, rest: Motion, steps: int) -> None:
        self._model, self.steps = model, steps
        bodies = model.dof_bodyid[ROOT_DOFS:]
        self.joints: IntArray = np.array([smpl.NAMES.index(model.body(b).name) for b in bodies])
        self._powers = sum(power * self.of([region]) for region, power in _POWERS.items())
        self.rest = self.angles(rest)[0]

    def of(self, parts: Iterable[str]) -> FloatArray:
        """1 for each servo of these parts, and 0 for the others."""
        return np.isin(self.joints, joints_of(parts)).astype(float)

    def tones(self, limpness: FloatArray) -> FloatArray:
        """Each servo's tone, when it is this limp."""
        return np.asarray((1 - limpness) ** self._powers)

    def angles(self, poses: Motion) -> FloatArray:
        """What the servos measure in each pose."""
        return np.array([self._lengths(qpos) for qpos in to_qpos(self._model, poses)])

    def loosened(self, state: State, firm: FloatArray, tone: FloatArray) -> FloatArray:
        """A firm body's row of controls, with each servo's torque multiplied by its tone."""
        slack, row = self._slack(state), firm.copy()
        row[ROOT_DOFS:] = slack + tone * (firm[ROOT_DOFS:] - slack)
        return np.tile(row, (self.steps, 1))

    def toward(self, state: State, angles: FloatArray, tone: FloatArray) -> FloatArray:
        """Controls that draw the joints to some angles, with that share of their stiffness."""
        pull = tone * (angles - self._lengths(state.qpos))
        drag = np.sqrt(tone) * SERVO_LAG / 2 * state.qvel[ROOT_DOFS:]
        row = np.append(np.zeros(ROOT_DOFS), self._slack(state) + pull - drag)
        return np.tile(row, (self.steps, 1))

    def _slack(self, state: State) -> FloatArray:
        lengths = self._lengths(state.qpos)
        # The integrator takes a servo's force at the end of each step.
        lead = (1 - _PASSIVE_DAMPING) * SERVO_LAG + (self.steps + 1) / 2 * _STEP
        # Tissues stiffen as they are stretched, which unfolds a body that has landed on its legs.
        stretch = lengths - self.rest
        return lengths + lead * state.qvel[ROOT_DOFS:] - _PASSIVE_STIFFNESS * (stretch + stretch**3)

    def _lengths(self, qpos: FloatArray) -> FloatArray:
        lengths = np.empty(self._model.nv)
        mujoco.mj_differentiatePos(self._model, lengths, 1.0, self._model.qpos0, qpos)
        return lengths[ROOT_DOFS:]
