"""The iLQR tracker: a simulated body that performs plans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from threadpoolctl import ThreadpoolController

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from .body import ROOT_DOFS, planning_body
from .conditions import ORDINARY, Conditions
from .ilqr.controller import Controller
from .ilqr.solver import Budget
from .mjcf import body_size, write_mjcf
from .performance import Performance
from .performer import Performer, check_start
from .plant import FPS as FPS
from .plant import STEPS_PER_FRAME, Plant
from .reference import make_reference
from .rollout import Policy, assist_amount
from .scenery import Scenery

_KNOTS_PER_FRAME = 2
_KNOT = 1 / (FPS * _KNOTS_PER_FRAME)
_SUBSTEPS = STEPS_PER_FRAME // _KNOTS_PER_FRAME
_STILL_TO_GO = np.linspace(1, 0, _SUBSTEPS + 1)[1:, None]
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class _Quality:
    """The horizon and the interval between replans are in frames."""

    assist: bool
    self_collision: bool
    horizon: int
    interval: int
    budget: Budget


_QUALITIES = {
    "preview": _Quality(
        assist=True, self_collision=False, horizon=14, interval=4, budget=Budget(3, 40.0)
    ),
    "final": _Quality(
        assist=False, self_collision=True, horizon=18, interval=2, budget=Budget(3, 10.0)
    ),
}


class Tracker(Performer):
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    A start that reaches below the floor is lifted onto it.

    Args:
        quality: ``preview`` is fast, and may use assist. ``final`` uses it only where the
            conditions allow, and keeps the limbs from passing through each other.
        record: Whether to keep the controls for `record`, which takes 0.2 MB for each second.

    Raises:
        InputError: For an unknown quality, too many props with a mass, a character far from human
            size, or motion that is not at 30 fps on SMPL's joints.
    """

    chunk_frames = 16

    def __init__(
        self,
        start: Motion,
        props: Sequence[Prop] = (),
        quality: str = "preview",
        record: bool = False,
        conditions: Conditions = ORDINARY,
    ) -> None:
        check_start(start, quality)
        self._quality = settings = _QUALITIES[quality]
        self._conditions = conditions
        self._movable = any(prop.mass for prop in props)

        def scene(props: Sequence[Prop], conditions: Conditions) -> str:
            step, assist = _KNOT / _SUBSTEPS, settings.assist or bool(conditions.assist)
            return write_mjcf(
                start.skeleton, props, step, assist, settings.self_collision, conditions
            )

        mjcf = scene(props, conditions)
        foreseen = scene([replace(p, mass=None) for p in props], replace(conditions, pushes=()))
        self._body = planning_body(foreseen, _KNOT, body_size(start.skeleton), conditions.strength)
        self._scenery = Scenery(self._body.model, props)
        self._scratch = mujoco.MjData(self._body.model)
        self._controller = Controller(self._body, settings.budget)
        self._plant = Plant(mjcf, props, conditions.pushes, record)
        super().__init__(self._plant, self._body.model, start, props, settings.horizon)

    def perform(self, plan: Motion, frames: int) -> Performance:
        # The matrices are small, so further threads would only spin.
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            return super().perform(plan, frames)

    def _simulate(self, plan: Motion, frames: int) -> Iterator[float]:
        settings, times = self._quality, (self._frame + np.arange(len(plan))) / FPS
        assistable = self._conditions.allow_assist(times, 1 / FPS) | settings.assist
        self._place_props()
        self._scenery.choose(plan)
        reference = replace(
            make_reference(self._body, self._scratch, plan),
            assistable=np.append(False, np.repeat(assistable, _KNOTS_PER_FRAME)),
        )
        policy = None
        for frame in range(frames):
            since_replan, assist = frame % settings.interval, 0.0
            if since_replan == 0 and not self._unstable:
                first, last = np.array([frame, frame + settings.horizon]) * _KNOTS_PER_FRAME
                knots = min(settings.interval, frames - frame) * _KNOTS_PER_FRAME
                self._place_props()
                window = reference[first : last + 1]
                policy = self._controller.replan(*self._state, window, knots)
            for knot in since_replan * _KNOTS_PER_FRAME + np.arange(_KNOTS_PER_FRAME):
                if policy is None or self._unstable:
                    self._unstable = True
                    break
                assist += self._step(policy, knot, assistable[frame]) / _KNOTS_PER_FRAME
            if not self._unstable:
                self._moment = self._plant.close_frame()
            yield assist

    def _step(self, policy: Policy, knot: int, assistable: bool) -> float:
        """Run the plant for one knot. Returns the assist used."""
        control = policy.act(self._body, knot, *self._state)
        if not assistable:
            control[:ROOT_DOFS] = 0
        # The planner's servos pull from where the joint will be at the end of its long step, so
        # the plant's targets lead up to that along the planned motion.
        travel = _KNOT * policy.qvel[knot + 1]
        travel[:ROOT_DOFS] = 0
        self._unstable = not self._plant.run(control - _STILL_TO_GO * travel)
        return 0.0 if self._unstable else assist_amount(control)

    @property
    def _state(self) -> tuple[FloatArray, FloatArray]:
        """The body's own position and velocity."""
        (qpos, qvel), model = self._plant.state, self._body.model
        return qpos[: model.nq], qvel[: model.nv]

    def _place_props(self) -> None:
        if self._movable:
            self._scenery.place(*self._summary.prop_poses(self._moment.qpos))
