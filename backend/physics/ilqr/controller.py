"""The iLQR as a body's controller."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ....bridge.shot import Prop
from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ..body import planning_body
from ..conditions import Conditions
from ..geoms import body_size
from ..kernels.arrays import ROOT_DOFS
from ..loads import Loading
from ..mjcf import write_mjcf
from ..plant import FPS, STEPS_PER_FRAME
from ..reference import Reference, make_reference
from ..rollout import Policy
from ..scenery import Scenery
from ..vicinity import Vicinity, balls_of
from ..world import State
from .carriage import Carriage
from .cost import poise
from .replanning import Replanner
from .solver import Iterations

_KNOTS_PER_FRAME = 2
_KNOT = 1 / (FPS * _KNOTS_PER_FRAME)
_SUBSTEPS = STEPS_PER_FRAME // _KNOTS_PER_FRAME
_STILL_TO_GO = np.linspace(1, 0, _SUBSTEPS + 1)[1:, None]
# In metres. A plan that travels needs new pieces of the set anyway, so few are fetched ahead.
_SLACK = 0.1


@dataclass(frozen=True)
class _Quality:
    """The horizon and the interval between replans are in frames."""

    assist: bool
    self_collision: bool
    horizon: int
    interval: int
    budget: Iterations


_QUALITIES = {
    "preview": _Quality(
        assist=True, self_collision=False, horizon=14, interval=4, budget=Iterations(3, 40.0)
    ),
    "final": _Quality(
        assist=False, self_collision=True, horizon=18, interval=2, budget=Iterations(3, 10.0)
    ),
}
_QUALITIES["auto"] = replace(_QUALITIES["final"], assist=True)


@dataclass(frozen=True, eq=False)
class _Frame:
    """Attributes:
    window: The horizon of the latest replan, of which ``knots`` are to be performed.
    knot: The frame's first knot in that window.
    """

    window: Reference
    knots: int
    knot: int
    assistable: bool


class IlqrController:
    """A `TrackingController` for MuJoCo. Except in a preview, the limbs touch each other."""

    chunk_frames, thorough, poised = 16, False, False

    def __init__(
        self, skeleton: Skeleton, props: Sequence[Prop], quality: str, conditions: Conditions
    ) -> None:
        settings = _QUALITIES[quality]
        self.look_ahead, self._interval = settings.horizon, settings.interval
        self.assists = settings.assist or bool(conditions.assist)
        self.self_collision, unpushed = settings.self_collision, replace(conditions, pushes=())
        self._mjcf = write_mjcf(
            skeleton, props, _KNOT, self.assists, self.self_collision, unpushed, still=True
        )
        self._size, self._vigour = body_size(skeleton), conditions.strength
        self._vicinity, self._gravity = Vicinity(props), np.array([0, 0, -conditions.gravity])
        self._carriage = Carriage(props) if any(prop.animation for prop in props) else None
        self._compile()
        self._replanner = Replanner(self._body, settings.budget)
        self._policy: Policy | None = None

    def references(
        self, state: State, plan: Motion, frames: int, assistable: BoolArray
    ) -> Iterator[_Frame]:
        now = state.frame / FPS
        if state.revision != self._vicinity.revision:
            self._vicinity.revise(state.revision)
        if self._vicinity and self._vicinity.gather(*balls_of(plan, now + 1 / FPS), _SLACK):
            self._compile()
            self._replanner.move_into(self._body)
        if self._carriage:
            if self._carriage.board(plan, now):
                self.forget()
            plan = plan.moved(-self._carriage.origin(now + np.arange(1, len(plan) + 1) / FPS))
        self._place_props(state)
        self._scenery.choose(plan)
        self._loading.set(state.loads)
        if self.poised:
            poise(self._body)
        reference = replace(
            make_reference(self._body, self._scratch, plan),
            assistable=np.append(False, np.repeat(assistable, _KNOTS_PER_FRAME)),
        )
        for start in range(0, frames, self._interval):
            first, last = np.array([start, start + self.look_ahead]) * _KNOTS_PER_FRAME
            window, count = reference[first : last + 1], min(self._interval, frames - start)
            for at, allowed in enumerate(assistable[start : start + count]):
                yield _Frame(window, count * _KNOTS_PER_FRAME, at * _KNOTS_PER_FRAME, allowed)

    def controls(self, state: State, reference: _Frame) -> FloatArray | None:
        """Those of one knot."""
        knot, now = reference.knot + state.step // _SUBSTEPS, self._on_board(state)
        if knot == 0:
            self._place_props(state)
            self._policy = self._replanner.replan(
                *now, reference.window, reference.knots, self.thorough
            )
        if self._policy is None:
            return None
        control = self._policy.act(self._body, knot, *now)
        if not reference.assistable:
            control[:ROOT_DOFS] = 0
        # The planner's servos pull from where the joint will be at the end of its long step, so
        # the plant's targets lead up to that along the planned motion.
        travel = _KNOT * self._policy.qvel[knot + 1]
        travel[:ROOT_DOFS] = 0
        return np.asarray(control - _STILL_TO_GO * travel)

    def forget(self) -> None:
        self._replanner.forget()

    def _compile(self) -> None:
        mjcf = self._vicinity.added_to(self._mjcf)
        self._body = body = planning_body(mjcf, _KNOT, self._size, self._vigour)
        self.model, self._scratch = body.model, mujoco.MjData(body.model)
        self._vicinity.dissolve(body.model)
        self._scenery = Scenery(body.model, self._vicinity.props)
        self._loading = Loading(body)

    def _place_props(self, state: State) -> None:
        self._scenery.place(*state.props)
        if self._carriage:
            now = state.frame / FPS
            self._scenery.animate(now, self._carriage.origin(np.array(now)))
            self._body.model.opt.gravity[:] = self._gravity - self._carriage.acceleration(now)

    def _on_board(self, state: State) -> tuple[FloatArray, FloatArray]:
        if not self._carriage:
            return state.qpos, state.qvel
        now = (state.frame + state.step / STEPS_PER_FRAME) / FPS
        qpos, qvel = state.qpos.copy(), state.qvel.copy()
        qpos[:3] -= self._carriage.origin(np.array(now))
        qvel[:3] -= self._carriage.velocity(now)
        return qpos, qvel
