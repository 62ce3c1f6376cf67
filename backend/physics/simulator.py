"""What a simulator must do for the policies, which need no derivatives. `conformance` checks it.

States are in the coordinates of the scene's MJCF, whichever simulator steps it: the body first and
then the props with a mass, quaternions as wxyz, and a free body's spin in its own axes.
"""

from collections.abc import Sequence
from typing import Protocol

import mujoco

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from .conditions import Force
from .contacts import Moment as Moment
from .plant import Plant
from .record import Record


class World(Protocol):
    """One body among its props."""

    @property
    def model(self) -> mujoco.MjModel:
        """The scene, to look things up in."""

    @property
    def state(self) -> tuple[FloatArray, FloatArray]:
        """Every position and velocity."""

    @property
    def record(self) -> Record | None:
        """The simulation since its reset, if that was asked for."""

    def reset(self, qpos: FloatArray, qvel: FloatArray) -> Moment:
        """Start from a state, at time zero."""

    def step(self, targets: FloatArray, assist: FloatArray | None = None) -> Moment | None:
        """Hold the servos' targets for a frame at 30 fps. None if the simulation blows up.

        Args:
            assist: A force on the pelvis in the world's axes and a torque in its own, in body
                weights. The scene must have been written with assist.
        """

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""

    def dissolve(self, names: set[str]) -> None:
        """Let the body pass through these fixed props from now on."""


class Simulator(Protocol):
    def load(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> World:
        """The scene that `write_mjcf` made for these props and pushes."""

    def close(self) -> None:
        """End every world that was loaded."""


class Mujoco:
    def load(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> World:
        return Plant(mjcf, props, pushes, record)

    def close(self) -> None:
        pass


MUJOCO = Mujoco()
