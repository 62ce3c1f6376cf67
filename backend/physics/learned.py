"""The learned tracker: a simulated body that performs plans under the tracking policy."""

from collections.abc import Sequence

import numpy as np

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ._body import ROOT_DOFS
from ._contacts import starting_state
from ._mjcf import body_size, write_mjcf
from ._plant import FPS, STEPS_PER_FRAME
from ._poses import to_qpos
from ._rollout import ASSIST_CAP, assist_amount
from ._summary import Summary
from .conditions import ORDINARY, Conditions, Force
from .lead import GLANCES, Lead, Leader
from .performance import Performance
from .policy import Straying, TrackingPolicy
from .record import Record
from .simulator import MUJOCO, Simulator
from .tracker import check_start, part_to_perform


class LearnedTracker:
    """Starts and performs as a `Tracker` does, in any simulator. Limbs pass through each other.

    Args:
        policy: With None the servos only aim at the plan, which is plain PD.
        quality: ``preview`` may use assist anywhere, and ``final`` where the conditions allow.
    """

    # Each call prepares its look-ahead again, which is much of so cheap a tracker's work.
    chunk_frames = 64

    def __init__(
        self,
        start: Motion,
        props: Sequence[Prop] = (),
        quality: str = "preview",
        record: bool = False,
        conditions: Conditions = ORDINARY,
        *,
        policy: TrackingPolicy | None,
        simulator: Simulator = MUJOCO,
    ) -> None:
        check_start(start, quality)
        self._policy, self._conditions, self._anywhere = policy, conditions, quality == "preview"
        self._size = body_size(start.skeleton)
        step, assist = 1 / FPS / STEPS_PER_FRAME, self._anywhere or bool(conditions.assist)
        mjcf = write_mjcf(start.skeleton, props, step, assist, False, conditions)
        self._leader = leader = Leader(start.skeleton, conditions)
        self._summary = Summary(leader.model, [prop.name for prop in props if prop.mass])
        before, now = to_qpos(leader.model, start.sample([len(start) - 2, len(start) - 1]))
        self._world = world = simulator.load(mjcf, props, conditions.pushes, record)
        self._moment = world.reset(*starting_state(world.model, before, now, 1 / FPS))
        self._frame, self._unstable = 0, False
        self.opening = self._summary.of([self._moment], start[-1:], np.zeros(1), np.zeros(1, bool))
        self._pose = self.opening.motion

    @property
    def record(self) -> Record | None:
        return self._world.record

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        self._world.revise_pushes(pushes)

    def perform(self, plan: Motion, frames: int) -> Performance:
        plan = part_to_perform(plan, frames, GLANCES[-1], self._pose)
        lead, times = self._leader.lead(plan), (self._frame + np.arange(frames)) / FPS
        caps = ASSIST_CAP * (self._conditions.allow_assist(times, 1 / FPS) | self._anywhere)
        moments, assist, unstable = [], np.zeros(frames), np.zeros(frames, dtype=bool)
        for frame in range(frames):
            if not self._unstable:
                assist[frame] = self._step(lead[frame : frame + 1], caps[frame : frame + 1])
            moments.append(self._moment)
            unstable[frame] = self._unstable
        self._frame += frames
        performance = self._summary.of(moments, plan[:frames], assist, unstable)
        self._pose = performance.motion[-1:]
        return performance

    def _step(self, lead: Lead, caps: FloatArray) -> float:
        """Simulate a frame. Returns the assist used."""
        leader, (qpos, qvel) = self._leader, self._world.state
        sensed = leader.sense(qpos[None, : leader.model.nq], qvel[None, : leader.model.nv])
        now, targets = Straying(*sensed, lead), lead.targets[0].copy()
        if self._policy:
            actions = self._policy.act(now.observed(caps))
            targets[leader.sensor.actuators] += now.corrections(actions)[0]
        assist = now.assist(caps, self._size)[0] if caps[0] else np.zeros(ROOT_DOFS)
        moment = self._world.step(targets, assist)
        self._moment, self._unstable = moment or self._moment, moment is None
        return 0.0 if self._unstable else assist_amount(assist)
