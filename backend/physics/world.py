"""The simulated world: bodies among props, each driven by a controller, all on one clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from ..scene.scaling import Scaling
from .conditions import ORDINARY, Conditions, Force
from .contacts import Moment, starting_state
from .mjcf import write_mjcf
from .plant import FPS, STEPS_PER_FRAME
from .poses import to_qpos
from .record import Record
from .rollout import assist_amount
from .simulator import MUJOCO, Plant, Simulator
from .summary import Summary
from .trajectory import Trajectory

_Reference = TypeVar("_Reference", contravariant=True)


@dataclass(frozen=True, eq=False)
class State:
    """What a controller is shown.

    Attributes:
        qpos: The body's own, as is ``qvel``.
        props: The positions and the rotations of the props with a mass, as the frame began.
        step: How many steps of the frame have been taken.
    """

    qpos: FloatArray
    qvel: FloatArray
    props: tuple[FloatArray, FloatArray]
    step: int = 0


class Controller(Protocol[_Reference]):
    """Drives one body. Its reference is whatever it is to follow during one frame.

    Attributes:
        model: The body among fixed props only.
        assists: Whether it may use an outside force.
        self_collision: Whether the limbs are to be kept from passing through each other.
    """

    model: mujoco.MjModel
    assists: bool
    self_collision: bool

    def controls(self, state: State, reference: _Reference) -> FloatArray | None:
        """Rows for `Plant.run`, or None if it has blown up. It is asked until the frame is full."""


class TrackingController(Controller[Any], Protocol):
    """A controller that follows plans.

    Attributes:
        look_ahead: How many frames of a plan it reads beyond those that it performs.
        chunk_frames: How much of a whole plan to ask for at a time, so that chunks keep coming.
        thorough: Set while it is to think harder, if it can.
    """

    look_ahead: int
    chunk_frames: int
    thorough: bool

    def references(
        self, state: State, plan: Motion, frames: int, assistable: BoolArray
    ) -> Iterator[Any]:
        """One for each of the first frames of a plan, given on which it may use assist."""

    def forget(self) -> None:
        """Drop what it has worked out ahead, since the body has moved without it."""


class SimulatedBody:
    """One body of a `World`. Once it has blown up, each frame holds the last sound pose.

    Args:
        stage: As for `World`.

    Attributes:
        moment: The end of the latest sound frame.
        opening: The start, as a trajectory of one frame.
    """

    def __init__(
        self,
        plant: Plant,
        controller: Controller[Any],
        start: Motion,
        props: Sequence[Prop],
        stage: float,
    ) -> None:
        self._stage, raised = stage, start.moved((0, 0, stage))
        self._plant, self._controller, self._props = plant, controller, props
        self._summary = Summary(controller.model, [prop.name for prop in props if prop.mass])
        before, now = to_qpos(controller.model, raised.sample([len(start) - 2, len(start) - 1]))
        self.moment = self._seen(plant.reset(*starting_state(plant.model, before, now, 1 / FPS)))
        self.unstable = False
        self._frames: list[tuple[Moment, float, bool]] = [(self.moment, 0.0, False)]
        self._done = -1
        self.opening = self.trajectory(start[-1:])

    @property
    def state(self) -> State:
        (qpos, qvel), model = self._plant.state, self._controller.model
        own = qpos[: model.nq].copy()
        own[2] -= self._stage
        return State(own, qvel[: model.nv], self._summary.prop_poses(self.moment.qpos))

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        return self._plant.record

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""
        self._plant.revise_pushes(pushes)

    def revise_props(self, props: Sequence[Prop]) -> None:
        """A fixed prop that has moved or gone is solid no more."""
        kept = set(props)
        self._plant.dissolve({p.name for p in self._props if not p.mass and p not in kept})

    def step(self, reference: Any) -> None:
        steps, assist = 0, 0.0
        while steps < STEPS_PER_FRAME and not self.unstable:
            controls = self._controller.controls(replace(self.state, step=steps), reference)
            if controls is None or not self._plant.run(controls):
                self.unstable = True
            else:
                steps += len(controls)
                assist += assist_amount(controls[0]) * len(controls) / STEPS_PER_FRAME
        if not self.unstable:
            self.moment = self._seen(self._plant.close_frame())
        self._frames.append((self.moment, assist, self.unstable))

    def trajectory(self, plan: Motion) -> Trajectory:
        """The frames since the last call, on which it was aiming at these poses."""
        (moments, assist, unstable), self._frames = zip(*self._frames, strict=True), []
        start, self._done = self._done, self._done + len(moments)
        summed = self._summary.of(moments, plan, np.array(assist), np.array(unstable))
        return replace(summed, start=start)

    def _seen(self, moment: Moment) -> Moment:
        return moment.seen_from(self._stage, self._controller.model.nq) if self._stage else moment


class World:
    """Each body is simulated with a copy of the props of its own, and touches no other body.

    Args:
        record: Whether to keep the first body's controls, which takes 0.2 MB for each second.
        stage: The height in the simulation of z = 0 in all that it is given and gives back. So
            controllers take a stage's top for the floor, and the real floor still lies below.

    Attributes:
        frame: How many frames have been simulated.
    """

    def __init__(
        self, simulator: Simulator = MUJOCO, record: bool = False, stage: float = 0.0
    ) -> None:
        self._stage = stage
        self.simulator, self._record, self.frame = simulator, record, 0
        self.bodies: list[SimulatedBody] = []

    def add(
        self,
        controller: Controller[Any],
        start: Motion,
        props: Sequence[Prop] = (),
        conditions: Conditions = ORDINARY,
    ) -> SimulatedBody:
        """A body in the last pose of ``start``, moving as its last two frames do.

        A start that reaches below the floor is lifted onto it.
        """
        step, records = 1 / FPS / STEPS_PER_FRAME, self._record and not self.bodies
        raised = Scaling(rise=self._stage).of(props)
        mjcf = write_mjcf(
            start.skeleton, raised, step, controller.assists, controller.self_collision, conditions
        )
        plant = self.simulator.load(mjcf, raised, conditions.pushes, records)
        self.bodies.append(SimulatedBody(plant, controller, start, props, self._stage))
        return self.bodies[-1]

    def step(self, references: Sequence[Any]) -> None:
        """Simulate a frame, given a reference for each body's controller."""
        for body, reference in zip(self.bodies, references, strict=True):
            body.step(reference)
        self.frame += 1
