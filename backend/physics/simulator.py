"""What a simulator must do for a `World`. `conformance` checks it.

States are in the coordinates of the scene's MJCF, whichever simulator steps it: the bodies first
and then the props with a mass, quaternions as wxyz, and a free body's spin in its own axes.
"""

from collections.abc import Sequence
from typing import Protocol

import mujoco

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from .conditions import Force
from .contacts import Moment
from .plant import MujocoPlant
from .record import Record
from .vicinity import Revision


class Plant(Protocol):
    """Bodies among their props. What it gives as a list has an entry for each body."""

    @property
    def model(self) -> mujoco.MjModel:
        """The scene, to look things up in."""

    @property
    def state(self) -> tuple[FloatArray, FloatArray]:
        """Every position and velocity."""

    @property
    def record(self) -> Record | None:
        """The simulation since its reset, if that was asked for."""

    def reset(self, qpos: FloatArray, qvel: FloatArray) -> list[Moment]:
        """Start from a state, at time zero."""

    def run(self, controls: FloatArray) -> bool:
        """Take a step for each row. False if the simulation blows up.

        Args:
            controls: Each row is the assist, and then the servos' targets. The assist is a force on
                the pelvis in the world's axes and a torque in its own, in body weights, and counts
                only in a scene that was written with it. Only MuJoCo takes any but `held` rows,
                or several bodies, whose controls are then side by side.
        """

    def close_frame(self) -> list[Moment]:
        """Sum up the steps since the last frame."""

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""

    @property
    def revision(self) -> Revision:
        """As much of the latest as is in force."""

    def revise_props(self, revision: Revision) -> None:
        """Go on among these fixed props. Each becomes solid once no body is in it."""


class Simulator(Protocol):
    def load(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> Plant:
        """The scene that `write_mjcf` made for these props and pushes."""

    def close(self) -> None:
        """End every plant that was loaded."""


class Mujoco:
    def load(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> Plant:
        return MujocoPlant(mjcf, props, pushes, record)

    def close(self) -> None:
        pass


MUJOCO = Mujoco()
