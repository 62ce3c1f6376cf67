"""The learned tracker: a simulated body that performs plans under the tracking policy."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....bridge.shot import Prop
from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion
from ..body import ROOT_DOFS
from ..conditions import ORDINARY, Conditions
from ..mjcf import body_size, write_mjcf
from ..performer import Performer, check_start
from ..plant import FPS, STEPS_PER_FRAME
from ..rollout import ASSIST_CAP, assist_amount
from ..simulator import MUJOCO, Simulator
from .lead import GLANCES, Lead, Leader
from .network import Straying, TrackingPolicy


class LearnedTracker(Performer):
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
        world = simulator.load(mjcf, props, conditions.pushes, record)
        super().__init__(world, leader.model, start, props, GLANCES[-1])

    def _simulate(self, plan: Motion, frames: int) -> Iterator[float]:
        lead, times = self._leader.lead(plan), (self._frame + np.arange(frames)) / FPS
        caps = ASSIST_CAP * (self._conditions.allow_assist(times, 1 / FPS) | self._anywhere)
        for frame in range(frames):
            row = slice(frame, frame + 1)
            yield 0.0 if self._unstable else self._step(lead[row], caps[row])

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
