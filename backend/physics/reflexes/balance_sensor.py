"""What a body knows of its own balance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from ....rigs import smpl
from ....rigs.arrays import FloatArray, unit
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ...footing.footholds import DEEPEST_STEP
from ...footing.soles import SUNK
from ...scene.ground import Ground
from ..plant import FPS
from ..poses import to_motion, to_qpos
from ..world import Controller, State


@dataclass(frozen=True, eq=False)
class Balance:
    """A body at one moment.

    Attributes:
        poses: Its present pose, and the one that its velocities lead to a frame later.
        centre: Its centre of mass.
        spin: Its angular momentum about that, for each kilogram.
        floor: The height of the ground under its lower foot, unless that is over a drop.
        rate: How fast it topples as an inverted pendulum: by a factor of e in ``1 / rate`` seconds.
        shove: The velocity that a push which it feels is yet to give it, shape (2,).
        blow: That, and what pushes have just given it.
    """

    poses: Motion
    centre: FloatArray
    velocity: FloatArray
    spin: FloatArray
    floor: float
    rate: float
    shove: FloatArray | float = 0.0
    blow: FloatArray | float = 0.0

    @property
    def height(self) -> float:
        return float(self.centre[2] - self.floor)

    @property
    def heading(self) -> float:
        return float(self.poses.headings[0])

    @property
    def lean(self) -> float:
        """The trunk's angle from upright, in radians."""
        return float(np.arccos(unit(self.poses.positions[0, smpl.NECK] - self.poses.root[0])[2]))

    @property
    def tipping(self) -> FloatArray:
        """The velocity over the ground that the centre would gain if the spin were stopped."""
        least = 0.5 * smpl.size(self.poses.skeleton)
        return np.array([self.spin[1], -self.spin[0]]) / max(self.height, least)

    @property
    def capture(self) -> FloatArray:
        """Where the weight would have to be borne to bring the body to rest."""
        return self.centre[:2] + (self.velocity[:2] + self.tipping) / self.rate

    @property
    def expected(self) -> FloatArray:
        """The capture point, once the shove has been given."""
        return self.capture + self.shove / self.rate


class Bumps:
    """The impulses along X and Y that other bodies have given a body on its latest frames.

    Args:
        telling: The least total, in N s, that a loss of balance is put down to.

    Attributes:
        hit: The last time at which they came to that.
    """

    def __init__(self, telling: float, frames: int) -> None:
        self._telling, self._felt, self.hit = telling, np.zeros((frames, 2)), -np.inf

    @property
    def latest(self) -> FloatArray:
        return np.asarray(self._felt[-1])

    @property
    def total(self) -> FloatArray:
        return np.asarray(self._felt.sum(axis=0))

    def feel(self, impulse: tuple[float, ...], time: float) -> None:
        if any(impulse) or self._felt.any():
            self._felt = np.vstack([self._felt[1:], impulse[:2]])
            self.hit = time if np.linalg.norm(self.total) > self._telling else self.hit


class BalanceSensor:
    def __init__(
        self, controller: Controller[Any], skeleton: Skeleton, ground: Callable[[], Ground]
    ) -> None:
        self._controller, self._skeleton, self._ground = controller, skeleton, ground
        self._scratch = mujoco.MjData(self._model)
        self.mass = float(self._model.body_subtreemass[1])

    @property
    def _model(self) -> mujoco.MjModel:
        """On a set it changes as the body goes, to hold what is near."""
        return self._controller.model

    def of(self, state: State) -> Balance:
        return self._balance(state.qpos, state.qvel)

    def of_plan(self, plan: Motion, frame: int) -> Balance:
        """On one of a plan's frames, or the frame before its first."""
        first, qvel = max(frame, 0), np.empty(self._model.nv)
        qpos, later = to_qpos(self._model, plan.sample([first, first + 1]))
        mujoco.mj_differentiatePos(self._model, qvel, 1 / FPS, qpos, later)
        mujoco.mj_integratePos(self._model, qpos, qvel, (frame - first) / FPS)
        return self._balance(qpos, qvel)

    def _balance(self, qpos: FloatArray, qvel: FloatArray) -> Balance:
        if self._scratch.model is not self._model:
            self._scratch = mujoco.MjData(self._model)
        model, data, later = self._model, self._scratch, qpos.copy()
        data.qpos[:], data.qvel[:] = qpos, qvel
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        mujoco.mj_subtreeVel(model, data)
        mujoco.mj_integratePos(model, later, qvel, 1 / FPS)
        poses = to_motion(model, np.array([qpos, later]), self._skeleton, FPS)
        soles = smpl.sole_positions(poses)[0].reshape(-1, 3)
        centre, size = data.subtree_com[1].copy(), smpl.size(self._skeleton)
        floors = self._ground().under(soles, SUNK * size).height
        bearing = floors[(soles[:, 2] - floors).argmin()]
        floor = float(floors[floors > bearing - DEEPEST_STEP * size].min())
        rate = np.sqrt(-model.opt.gravity[2] / max(centre[2] - floor, 0.7 * size))
        velocity, spin = data.subtree_linvel[1].copy(), data.subtree_angmom[1] / self.mass
        return Balance(poses, centre, velocity, spin, floor, float(rate))
