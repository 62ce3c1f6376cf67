"""Practising bodies on the iLQR tracker's own soft floor, where each frame has derivatives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray
from ...physics.body import planning_body, tree_of
from ...physics.ilqr.derivatives import transitions
from ...physics.kernels.arrays import ROOT_DOFS, Rollout
from ...physics.kernels.stepping import Law, follow
from ...physics.memory import memory_of
from ...physics.plant import FPS
from ...physics.policy.crowd import Crowd, driven_body
from ...physics.policy.regulator import BALANCING
from ...physics.rollout import empty_rollout

_STEPS = 2
_KNOT = 1 / FPS / _STEPS
_MOST_CONTACTS = 16


@dataclass(frozen=True, eq=False)
class Slopes:
    """The derivatives of one body's frames, each at its start.

    Attributes:
        steps: The next frame's state by the servo targets and this one's, as `transitions` has it.
        axes: Each degree of freedom's turn and shift, about the centre of mass, shape (T, n, 6).
        centre: The centre of mass by each degree of freedom, shape (T, n, 3).
    """

    steps: FloatArray
    axes: FloatArray
    centre: FloatArray


class SoftCrowd(Crowd):
    """It keeps so many ``frames``, and must then be asked for their `slopes`."""

    def __init__(self, count: int, frames: int) -> None:
        super().__init__(count)
        spec = driven_body()
        spec.compiler.fusestatic = True
        # A long step pulls from where a joint ends, and not from its mean place. That is damping.
        for servo in spec.actuators:
            servo.biasprm[2] += servo.gainprm[0] * _KNOT / 2
        spec.compile()
        body, planned = (
            planning_body(spec.to_xml(), _KNOT),
            np.union1d(range(ROOT_DOFS), self.dofs[BALANCING]),
        )
        self.body = replace(body, tree=tree_of(body.model, planned))
        model, knots = self.body.model, frames * _STEPS
        self._datas = [mujoco.MjData(model) for _ in range(count)]
        self._chest = model.body("spine3").id
        self._rollouts = [empty_rollout(model, knots, _MOST_CONTACTS) for _ in range(count)]
        self._controls = np.zeros((count, knots, model.nv))
        self._rest = np.tile(model.qpos0, (knots, 1)), np.zeros((knots, model.nv))
        self._gains = np.zeros((knots, 0, 2 * len(planned)), np.float32)
        self._begin()

    def _begin(self) -> None:
        self._knot = 0
        self._notes: list[Iterator[bool]] = [
            follow(
                self.body.tree, Law(*self._rest, controls, self._gains), memory_of(data), _KNOT, out
            )
            for controls, data, out in zip(self._controls, self._datas, self._rollouts, strict=True)
        ]

    def _simulate(self, controls: FloatArray, pushes: FloatArray, helped: FloatArray) -> None:
        model, qpos, qvel = self.body.model, self._qpos, self._qvel
        self._controls[:, self._knot : self._knot + _STEPS, ROOT_DOFS:] = controls[:, None]
        self._knot += _STEPS
        for index, (data, note) in enumerate(zip(self._datas, self._notes, strict=True)):
            position, velocity = data.qpos, data.qvel
            position[:], velocity[:] = qpos[index], qvel[index]
            data.xfrc_applied[self._chest, :3], data.qfrc_applied[:6] = pushes[index], helped[index]
            for _ in range(_STEPS):
                next(note, None)
                mujoco.mj_step(model, data)
            qpos[index], qvel[index] = position, velocity
        self.senses, self.spots = self._benches[0][1].of(qpos, qvel)

    def slopes(self) -> Iterator[Slopes]:
        """Each body's. Those of a frame after which it was placed afresh mean nothing."""
        for note, rollout in zip(self._notes, self._rollouts, strict=True):
            next(note, None)
            yield self._slopes(rollout)
            rollout.limits[:], rollout.touching[:] = 0, 0
        self._begin()

    def _slopes(self, rollout: Rollout) -> Slopes:
        steps, servos = transitions(self.body, rollout), len(self.body.steered)
        first, second = steps[::2], steps[1::2]
        whole = second[..., servos:] @ first
        whole[..., :servos] += second[..., :servos]
        axes = rollout.axes[:-1:_STEPS, self.body.planned]
        # The first moment and the mass of all that each degree of freedom moves.
        moved = self.body.tree.moves.T @ rollout.inertias[::_STEPS, :, 6:]
        centre = axes[..., 3:] * moved[..., 3:] + np.cross(axes[..., :3], moved[..., :3])
        return Slopes(whole, axes, centre / moved[:, :1, 3:])
