"""The simulated world: bodies among props, each driven by a controller, all on one clock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from ..scene.scaling import Scaling
from .cast_mjcf import at_own_tempo, cast_pushes, joined
from .conditions import ORDINARY, Conditions, Force
from .contacts import Moment, starting_state
from .grips import with_grips
from .kernels.arrays import ROOT_DOFS
from .loads import Load
from .mjcf import write_mjcf
from .partner import Partner
from .plant import FPS, STEPS_PER_FRAME, MujocoPlant
from .poses import to_qpos
from .record import Record
from .rollout import assist_amount
from .simulator import MUJOCO, Plant, Simulator
from .summary import Summary
from .trajectory import Trajectory
from .vicinity import UNREVISED, Revision

_Reference = TypeVar("_Reference", contravariant=True)


@dataclass(frozen=True, eq=False)
class State:
    """What a controller is shown.

    Attributes:
        qpos: The body's own, as is ``qvel``.
        props: The positions and the rotations of the props with a mass, as the frame began.
        step: How many steps of the frame have been taken.
        loads: What its hands bear.
        frame: How many frames have been simulated.
        revision: What has become of the fixed props.
    """

    qpos: FloatArray
    qvel: FloatArray
    props: tuple[FloatArray, FloatArray]
    step: int = 0
    loads: tuple[Load, ...] = ()
    frame: int = 0
    revision: Revision = UNREVISED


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
        poised: Set while it is to leave the upper body to a gesture, if it can.
    """

    look_ahead: int
    chunk_frames: int
    thorough: bool
    poised: bool

    def references(
        self, state: State, plan: Motion, frames: int, assistable: BoolArray
    ) -> Iterator[Any]:
        """One for each of the first frames of a plan, given on which it may use assist."""

    def forget(self) -> None:
        """Drop what it has worked out ahead, since the body has moved without it."""


class SimulatedBody:
    """One body of a `World`. Once it has blown up, each frame holds the last sound pose.

    Arguments are as for `World.add`.

    Attributes:
        pushes: As the simulation has them.
    """

    def __init__(
        self,
        world: "World",
        controller: Controller[Any],
        start: Motion,
        props: Sequence[Prop],
        conditions: Conditions,
        scale: float,
    ) -> None:
        self._world, self._controller, self._first, self._scale = world, controller, start, scale
        self.props, self.conditions = props, conditions
        self.pushes = self._scaled(conditions.pushes)
        self._summary = Summary(controller.model, [prop.name for prop in props if prop.mass])
        self.start = to_qpos(controller.model, start.sample([len(start) - 2, len(start) - 1]))
        self.start[:, :3] *= scale
        self._revision, self._seen = UNREVISED, (UNREVISED, UNREVISED)
        self.unstable, self._assist, self._done = False, 0.0, -1
        self._loads: tuple[Load, ...] = ()
        self._frames: list[tuple[Moment, float, bool]] = []

    def mjcf(self, props: Sequence[Prop], pushed: bool) -> str:
        """Its scene, if it were alone among these props."""
        skeleton, controller, scale = self._first.skeleton, self._controller, self._scale
        skeleton = skeleton if scale == 1 else skeleton.scaled(scale)
        conditions = replace(self.conditions, pushes=self.pushes * pushed)
        step, assists = 1 / FPS / STEPS_PER_FRAME, controller.assists
        text = write_mjcf(skeleton, props, step, assists, controller.self_collision, conditions)
        return text if scale == 1 else at_own_tempo(text, scale)

    def enter(self, plant: Plant, index: int, moment: Moment) -> None:
        """Be this one of a plant's bodies."""
        self.plant, self._index = plant, index
        self.close_frame(moment)
        self._opening = self.trajectory(self._first[-1:])

    @property
    def opening(self) -> Trajectory:
        """The start, as a trajectory of one frame."""
        self._world.begin()
        return self._opening

    @property
    def moment(self) -> Moment:
        """The end of the latest sound frame."""
        self._world.begin()
        return self._moment

    @property
    def state(self) -> State:
        props, model = self._summary.prop_poses(self.moment.qpos), self._controller.model
        (qpos, qvel), at = self.plant.state, self._index
        own, speeds = qpos[at * model.nq :][: model.nq].copy(), qvel[at * model.nv :][: model.nv]
        if self._scale != 1:
            own[:3] /= self._scale
            speeds = np.append(speeds[:3] / self._scale, speeds[3:])
        return State(own, speeds, props, 0, self._loads, self._world.frame, self._in_force())

    def hold(
        self, grips: Mapping[int, str], loads: tuple[Load, ...], aim: FloatArray | None = None
    ) -> None:
        """From now on each of these wrists holds its prop, once it touches that, and no other.

        Args:
            aim: Where a prop that is let go is being thrown.
        """
        self._world.begin()
        self._loads = loads
        if isinstance(self.plant, MujocoPlant):
            self.plant.grips.want(self._index, grips, aim)

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""
        self.pushes = self._scaled(pushes)
        self._world.revise_pushes()

    def revise_props(self, props: Sequence[Prop]) -> None:
        """Go on with the fixed props where these are."""
        self._world.begin()
        self._revision = Revision.between(self.props, props)
        added = Scaling(self._scale).of(self._revision.added)
        self.plant.revise_props(replace(self._revision, added=added))

    def _in_force(self) -> Revision:
        if (own := self.plant.revision) != self._seen[0]:
            names = {prop.name for prop in own.added}
            added = tuple(prop for prop in self._revision.added if prop.name in names)
            self._seen = own, replace(own, added=added)
        return self._seen[1]

    def controls(self, step: int, reference: Any) -> FloatArray | None:
        """Its actuators' controls from this step of the frame on, or None if it has blown up."""
        rows = self._controller.controls(replace(self.state, step=step), reference)
        if rows is None:
            return None
        self._assist += assist_amount(rows[0]) * len(rows) / STEPS_PER_FRAME
        return rows if self._controller.assists else rows[:, ROOT_DOFS:]

    def close_frame(self, moment: Moment | None) -> None:
        """End a frame, which has no moment if the simulation has blown up."""
        own, self.unstable = self._controller.model.nq, moment is None
        if moment:
            self._moment = moment if self._scale == 1 else moment.scaled(1 / self._scale, own)
        self._frames.append((self._moment, self._assist, self.unstable))
        self._assist = 0.0

    def trajectory(self, plan: Motion) -> Trajectory:
        """The frames since the last call, on which it was aiming at these poses."""
        (moments, assist, unstable), self._frames = zip(*self._frames, strict=True), []
        start, self._done = self._done, self._done + len(moments)
        summed = self._summary.of(moments, plan, np.array(assist), np.array(unstable))
        return replace(summed, start=start)

    def _scaled(self, pushes: Sequence[Force]) -> tuple[Force, ...]:
        factor = self._scale**4
        return tuple(
            replace(push, newtons=(factor * x, factor * y, factor * z))
            for push in pushes
            for x, y, z in [push.newtons]
        )


class World:
    """Bodies that touch each other and share their props. All are added before any is looked at.

    Only MuJoCo holds several. In another simulator each has a plant and props of its own, and
    there are no partners.

    Args:
        record: Whether to keep the controls, which takes 0.2 MB a second for each body.
        partners: Motions at 30 fps, from the start on, that are solid and never give way. A
            `Meeting` counts them after the bodies.

    Attributes:
        frame: How many frames have been simulated.
    """

    def __init__(
        self,
        simulator: Simulator = MUJOCO,
        record: bool = False,
        partners: Sequence[Motion] = (),
    ) -> None:
        self.simulator, self._record, self.frame = simulator, record, 0
        self.bodies: list[SimulatedBody] = []
        self._partners = [Partner(motion) for motion in partners if simulator is MUJOCO]
        # The bodies of each plant.
        self._casts: list[list[SimulatedBody]] = []

    def add(
        self,
        controller: Controller[Any],
        start: Motion,
        props: Sequence[Prop] = (),
        conditions: Conditions = ORDINARY,
        scale: float = 1.0,
    ) -> SimulatedBody:
        """A body in the last pose of ``start``, moving as its last two frames do.

        A start that reaches below the floor is lifted onto it.

        Args:
            props: The same for every body.
            scale: The body is simulated so much larger than its start, its conditions and its
                controller have it, and sees the world as so much smaller.
        """
        assert not self._casts, "The simulation has begun."
        self.bodies.append(SimulatedBody(self, controller, start, props, conditions, scale))
        return self.bodies[-1]

    def begin(self) -> None:
        """Load the bodies into the simulator, unless they are there."""
        if not self._casts:
            shares = self.simulator is MUJOCO
            self._casts = [self.bodies] if shares else [[body] for body in self.bodies]
            for bodies in self._casts:
                self._load(bodies)

    @property
    def has_partners(self) -> bool:
        return bool(self._partners)

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        self.begin()
        return self.bodies[0].plant.record

    def revise_pushes(self) -> None:
        """Go on with the pushes that the bodies have now."""
        self.begin()
        for bodies in self._casts:
            bodies[0].plant.revise_pushes(cast_pushes([body.pushes for body in bodies]))

    def step(self, references: Sequence[Any]) -> None:
        """Simulate a frame, given a reference for each body's controller."""
        self.begin()
        asked = dict(zip(self.bodies, references, strict=True))
        for bodies in self._casts:
            sound = not bodies[0].unstable and self._run(bodies, asked)
            moments = bodies[0].plant.close_frame() if sound else [None] * len(bodies)
            for body, moment in zip(bodies, moments, strict=False):
                body.close_frame(moment)
        self.frame += 1

    def _load(self, bodies: Sequence[SimulatedBody]) -> None:
        first, *others = bodies
        props, partners = first.props, self._partners
        pushes = cast_pushes([body.pushes for body in bodies])
        mjcf = first.mjcf(props, pushed=not (others or partners))
        if others or partners:
            texts = [mjcf, *(body.mjcf((), pushed=False) for body in others)]
            mjcf = joined(texts, [partner.mjcf for partner in partners], pushes)
        mjcf = with_grips(mjcf, props, [body.conditions for body in bodies])
        plant = self.simulator.load(mjcf, props, pushes, self._record)
        before, now = np.hstack([body.start for body in bodies] + [each.start for each in partners])
        moments = plant.reset(*starting_state(plant.model, before, now, 1 / FPS))
        for index, body in enumerate(bodies):
            body.enter(plant, index, moments[index])

    def _run(self, bodies: Sequence[SimulatedBody], asked: dict[SimulatedBody, Any]) -> bool:
        """A frame's steps. Each controller is asked again when its own rows have run out."""
        plant, width, step = bodies[0].plant, bodies[0].start.shape[1], 0
        rows: list[FloatArray] = [np.empty(0)] * len(bodies)
        for at, partner in enumerate(self._partners, len(bodies)):
            rows.append(partner.controls(plant.state[0][at * width :][:width], self.frame))
        while step < STEPS_PER_FRAME:
            for at, body in enumerate(bodies):
                if not len(rows[at]):
                    if (more := body.controls(step, asked[body])) is None:
                        return False
                    rows[at] = more
            count = min(map(len, rows))
            if not plant.run(np.hstack([each[:count] for each in rows])):
                return False
            rows, step = [each[count:] for each in rows], step + count
        return True
