"""The iLQR tracker: a simulated body that performs plans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import mujoco
import numpy as np
from threadpoolctl import ThreadpoolController

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate, extrapolate
from ._body import ROOT_DOFS, planning_body
from ._contacts import starting_state
from ._controller import Controller
from ._ilqr import Budget
from ._mjcf import body_size, write_mjcf
from ._plant import FPS as FPS
from ._plant import STEPS_PER_FRAME, Plant
from ._poses import to_qpos
from ._reference import make_reference
from ._rollout import Policy, assist_amount
from ._scenery import Scenery
from ._summary import Summary
from .conditions import ORDINARY, Conditions, Force
from .performance import Performance
from .record import Record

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


class Performer(Protocol):
    """What a take needs of a tracker. `Tracker` describes each part.

    Attributes:
        chunk_frames: How much of a whole plan to ask for at a time, so that chunks keep coming.
    """

    opening: Performance
    chunk_frames: int

    @property
    def record(self) -> Record | None: ...

    def revise_pushes(self, pushes: Sequence[Force]) -> None: ...

    def perform(self, plan: Motion, frames: int) -> Performance: ...


class Tracker:
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    A start that reaches below the floor is lifted onto it.

    Args:
        quality: ``preview`` is fast, and may use assist. ``final`` uses it only where the
            conditions allow, and keeps the limbs from passing through each other.
        record: Whether to keep the controls for `record`, which takes 0.2 MB for each second.

    Attributes:
        opening: The start, as a performance of one frame.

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
        self._movable = [prop.name for prop in props if prop.mass]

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
        self._summary = Summary(self._body.model, self._movable)
        self._controller = Controller(self._body, settings.budget)
        before, now = to_qpos(self._body.model, start.sample([len(start) - 2, len(start) - 1]))
        self._plant = plant = Plant(mjcf, props, conditions.pushes, record)
        self._moment = plant.reset(*starting_state(plant.model, before, now, 1 / FPS))
        self._frame, self._unstable = 0, False
        self.opening = self._summary.of([self._moment], start[-1:], np.zeros(1), np.zeros(1, bool))
        self._pose = self.opening.motion

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        return self._plant.record

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""
        self._plant.revise_pushes(pushes)

    def perform(self, plan: Motion, frames: int) -> Performance:
        """Perform the first ``frames`` of a plan whose first pose follows the body's present one.

        The rest of the plan is look-ahead, of which 18 frames are enough. The last pose of a plan
        shorter than ``frames`` holds. Once the simulation has blown up, every frame is marked
        unstable and holds the last sound pose.
        """
        plan = part_to_perform(plan, frames, self._quality.horizon, self._pose)
        # The matrices are small, so further threads would only spin.
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            return self._perform(plan, frames)

    def _perform(self, plan: Motion, frames: int) -> Performance:
        settings, times = self._quality, (self._frame + np.arange(len(plan))) / FPS
        assistable = self._conditions.allow_assist(times, 1 / FPS) | settings.assist
        self._place_props()
        self._scenery.choose(plan)
        reference = replace(
            make_reference(self._body, self._scratch, plan),
            assistable=np.append(False, np.repeat(assistable, _KNOTS_PER_FRAME)),
        )
        moments, assist, unstable = [], np.zeros(frames), np.zeros(frames, dtype=bool)
        policy = None
        for frame in range(frames):
            since_replan = frame % settings.interval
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
                assist[frame] += self._step(policy, knot, assistable[frame]) / _KNOTS_PER_FRAME
            if not self._unstable:
                self._moment = self._plant.close_frame()
            moments.append(self._moment)
            unstable[frame] = self._unstable
        self._frame += frames
        performance = self._summary.of(moments, plan[:frames], assist, unstable)
        self._pose = performance.motion[-1:]
        return performance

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


def check_start(start: Motion, quality: str) -> None:
    if quality not in _QUALITIES:
        raise InputError(
            f'Physics quality "{quality}" is not available. Use one of: {", ".join(_QUALITIES)}.'
        )
    _check(start, "The starting motion")


def part_to_perform(plan: Motion, frames: int, look_ahead: int, pose: Motion) -> Motion:
    """A plan for a body in ``pose``, checked, and cut or held to the length that is needed."""
    _check(plan, "The plan")
    if not np.allclose(plan.skeleton.offsets, pose.skeleton.offsets):
        raise InputError("The plan's bone lengths are not the body's. Retarget it first.")
    if frames < 1:
        raise InputError(f"Cannot perform {frames} frames. Ask for 1 or more.")
    if len(plan) == frames == 1:
        # One pose has no velocity of its own, and holding it would mean stopping dead.
        plan = concatenate([plan, extrapolate(pose, plan)])
    return plan.sample(np.arange(np.clip(len(plan), frames, frames + look_ahead)))


def _check(motion: Motion, what: str) -> None:
    if motion.skeleton.names != smpl.NAMES:
        raise InputError(f"{what} is not on SMPL's 24 joints. Retarget it first.")
    if motion.fps != FPS:
        raise InputError(f"{what} is at {motion.fps:g} fps. Resample it to {FPS}.")
    if not len(motion):
        raise InputError(f"{what} has no frames. Give it 1 or more.")
    if not (np.isfinite(motion.root).all() and np.isfinite(motion.rotations).all()):
        raise InputError(f"{what} holds a value that is not a finite number.")
