"""The default body in a take's simulation, driven by a policy a frame at a time."""

from collections.abc import Sequence

import numpy as np

from ....bridge.shot import Prop
from ....rigs import smpl
from ....rigs.arrays import FloatArray, smoothstep
from ....rigs.motion import Motion
from ..body import ROOT_DOFS
from ..conditions import ORDINARY, Conditions, Force
from ..contacts import Moment, starting_state
from ..mjcf import write_mjcf
from ..performance import Performance
from ..plant import FPS, STEPS_PER_FRAME
from ..poses import to_motion, to_qpos
from ..record import Record
from ..simulator import MUJOCO, Simulator
from ..summary import Summary
from .senses import ANGLES, columns
from .sensor import Sensor, default_body

# The joints that no policy drives take this many frames to straighten.
_STRAIGHTENING = 20
# A body has collapsed when its pelvis or its head is this low, in metres.
_LOW, _HEIGHTS = 0.35, columns("place_pelvis_z", "place_head_z")


class Driven:
    """Starts as a `Tracker` does. Nothing assists it, and once it has collapsed it goes limp.

    Attributes:
        senses: The body's, now.
        spot: Its x, y and heading.
        opening: The start, as a performance of one frame.
    """

    def __init__(
        self,
        start: Motion,
        props: Sequence[Prop] = (),
        record: bool = False,
        conditions: Conditions = ORDINARY,
        simulator: Simulator = MUJOCO,
    ) -> None:
        mjcf = write_mjcf(smpl.SKELETON, props, 1 / FPS / STEPS_PER_FRAME, False, False, conditions)
        before, now = to_qpos(default_body(), start.sample([len(start) - 2, len(start) - 1]))
        self._world = world = simulator.load(mjcf, props, conditions.pushes, record)
        self._props, self._sensor = props, Sensor(world.model)
        self._summary = Summary(default_body(), [prop.name for prop in props if prop.mass])
        self._moment = world.reset(*starting_state(world.model, before, now, 1 / FPS))
        self._frame, self._unstable = 0, False
        # Right for hinges, which are all that the policy leaves out.
        self._first_angles = now[default_body().jnt_qposadr[default_body().dof_jntid[ROOT_DOFS:]]]
        self.collapsed = False
        self._frames: list[tuple[Moment, FloatArray, bool]] = []
        self._close_frame()
        self.opening = self.performance()

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        return self._world.record

    def revise(self, props: Sequence[Prop], pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A fixed prop that has moved or gone is solid no more."""
        kept = set(props)
        self._world.dissolve({p.name for p in self._props if not p.mass and p not in kept})
        self._world.revise_pushes(pushes)

    def step(self, targets: FloatArray | None) -> None:
        """Hold targets for the `SERVOS` for a frame. With none, the servos only damp."""
        self._frame += 1
        if not self._unstable:
            control = self._first_angles * (1 - smoothstep(np.array(self._frame / _STRAIGHTENING)))
            control[self._sensor.actuators] = self.senses[ANGLES] if targets is None else targets
            moment = self._world.step(control)
            self._moment, self._unstable = moment or self._moment, moment is None
        self._close_frame()

    def performance(self) -> Performance:
        """The frames since the last call.

        A policy has no plan to stray from, so the plan is the motion itself, and after a collapse
        the body standing where it went down.
        """
        (moments, plans, unstable), self._frames = zip(*self._frames, strict=True), []
        plan = to_motion(default_body(), np.array(plans), smpl.SKELETON, FPS)
        return self._summary.of(moments, plan, np.zeros(len(plan)), np.array(unstable))

    def _close_frame(self) -> None:
        if not self._unstable:
            qpos, qvel = self._world.state
            (self.senses,), (self.spot,) = self._sensor.of(qpos[None], qvel[None])
        if not self.collapsed:
            low = self.senses[_HEIGHTS].min() < _LOW
            self.collapsed = bool(low or self._moment.grounded or self._unstable)
            self._plan = self._moment.qpos[: default_body().nq]
            if self.collapsed:
                standing = smpl.standing().moved((*self.spot[:2], 0), self.spot[2])
                self._plan = to_qpos(default_body(), standing)[0]
        self._frames.append((self._moment, self._plan, self._unstable))
