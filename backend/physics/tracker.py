"""The tracker: a simulated body that performs plans."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ._body import ROOT_DOFS, planning_body
from ._ilqr import Optimiser
from ._mjcf import write_mjcf
from ._plant import Plant, Stretch
from ._poses import to_motion, to_qpos
from ._reference import Reference, make_reference
from ._rollout import Policy, assist_amount
from .verdict import Performance

FPS = 30
_KNOTS_PER_FRAME = 2
_KNOT = 1 / (FPS * _KNOTS_PER_FRAME)
# Assist is offered once the pelvis is foreseen to stray this far from the plan, in metres. Its
# price then moves between these bounds to keep it there, and above them it is withdrawn.
_LEEWAY = 0.08
_CHEAPEST, _DEAREST = 30.0, 3000.0


@dataclass(frozen=True)
class _Quality:
    """Horizon and replanning interval are in frames; iterations are the most for one replan."""

    assist: bool
    self_collision: bool
    horizon: int
    interval: int
    iterations: int
    new_plan_iterations: int
    substeps: int


_QUALITIES = {"preview": _Quality(True, False, 14, 2, 1, 3, 8)}


class Tracker:
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    A start that reaches below the floor is lifted onto it.

    Raises:
        InputError: For an unknown quality, a prop with a mass, or motion that is not at 30 fps on
            SMPL's joints.
    """

    def __init__(self, start: Motion, props: Sequence[Prop] = (), quality: str = "preview") -> None:
        if quality not in _QUALITIES:
            raise InputError(
                f'Physics quality "{quality}" is unknown. Use one of: {", ".join(_QUALITIES)}.'
            )
        _check(start, "The starting motion")
        self._quality = settings = _QUALITIES[quality]
        self._skeleton = start.skeleton
        mjcf = write_mjcf(
            start.skeleton,
            props,
            _KNOT / settings.substeps,
            settings.assist,
            settings.self_collision,
        )
        self._plant = Plant(mjcf)
        self._body = planning_body(mjcf, _KNOT)
        self._scratch = mujoco.MjData(self._body.model)
        self._optimiser = Optimiser(self._body, self._scratch)
        self._unstable = False
        self._assist_price: float | None = None

        model, data = self._plant.model, self._plant.data
        before, now = to_qpos(model, start.sample([len(start) - 2, len(start) - 1]))
        mujoco.mj_differentiatePos(model, data.qvel, 1 / FPS, before, now)
        now[2] += self._plant.depth_in_floor(now)
        data.qpos[:] = self._pose = now

    def perform(self, plan: Motion, frames: int) -> Performance:
        """Perform the first ``frames`` of a plan whose first pose follows the body's present one.

        The rest of the plan is look-ahead, of which half a second is used. The last pose of a plan
        shorter than ``frames`` holds.
        """
        _check(plan, "The plan")
        if frames < 1:
            raise InputError(f"Cannot perform {frames} frames. Ask for 1 or more.")
        settings = self._quality
        plan = plan.sample(np.arange(np.clip(len(plan), max(frames, 2), frames + settings.horizon)))
        reference = make_reference(self._body, self._scratch, plan)

        poses = np.empty((frames, self._body.model.nq))
        assist, penetration, overloaded = np.zeros((3, frames))
        grounded, unstable = np.zeros((2, frames), dtype=bool)
        policy = None
        for frame in range(frames):
            if frame % settings.interval == 0 and not self._unstable:
                policy = self._replan(reference, frame, frames)
            first = frame % settings.interval * _KNOTS_PER_FRAME
            for knot in range(first, first + _KNOTS_PER_FRAME):
                outcome = None if policy is None or self._unstable else self._step(policy, knot)
                if outcome is None:
                    self._unstable = True
                    break
                stretch, amount = outcome
                assist[frame] += amount / _KNOTS_PER_FRAME
                overloaded[frame] += stretch.overloaded / _KNOTS_PER_FRAME
                penetration[frame], grounded[frame] = stretch.penetration, stretch.grounded
            else:
                self._pose = self._plant.data.qpos.copy()
            poses[frame], unstable[frame] = self._pose, self._unstable
        motion = to_motion(self._body.model, poses, self._skeleton, FPS)
        return Performance(
            motion, plan[:frames], assist, penetration, overloaded, grounded, unstable
        )

    def _replan(self, reference: Reference, frame: int, frames: int) -> Policy | None:
        settings, data = self._quality, self._plant.data
        first = frame * _KNOTS_PER_FRAME
        window = reference[first : first + settings.horizon * _KNOTS_PER_FRAME + 1]
        iterations = settings.iterations if frame else settings.new_plan_iterations
        policy = self._optimiser.improve(
            data.qpos, data.qvel, window, iterations, self._assist_price
        )
        if policy is not None and settings.assist:
            stray = np.linalg.norm(policy.qpos[:, :3] - window.qpos[:, :3], axis=1).max()
            price = (self._assist_price or _DEAREST) * np.clip(
                (_LEEWAY / max(stray, 1e-6)) ** 3, 0.05, 4
            )
            if price < _DEAREST and self._assist_price is None:
                policy = self._optimiser.improve(data.qpos, data.qvel, window, 2, price)
            self._assist_price = max(price, _CHEAPEST) if price < _DEAREST else None
        self._optimiser.advance(min(settings.interval, frames - frame) * _KNOTS_PER_FRAME)
        return policy

    def _step(self, policy: Policy, knot: int) -> tuple[Stretch, float] | None:
        """Run the plant for one knot. Returns what happened and the assist used."""
        data, substeps = self._plant.data, self._quality.substeps
        control = policy.act(self._body, knot, data.qpos, data.qvel)
        amount = assist_amount(control)
        # The planner's servos pull towards where the joint will be at the end of its long step, so
        # the plant's targets lead up to that along the planned motion.
        travel: FloatArray = _KNOT * policy.qvel[knot + 1]
        travel[:ROOT_DOFS] = 0
        controls = control - np.linspace(1, 0, substeps + 1)[1:, None] * travel
        stretch = self._plant.run(controls[:, -self._plant.model.nu :])
        return None if stretch is None else (stretch, amount)


def _check(motion: Motion, what: str) -> None:
    if motion.skeleton.names != smpl.NAMES:
        raise InputError(f"{what} is not on SMPL's 24 joints. Retarget it first.")
    if motion.fps != FPS:
        raise InputError(f"{what} is at {motion.fps:g} fps. Resample it to {FPS}.")
    if not len(motion):
        raise InputError(f"{what} has no frames. Give it 1 or more.")
    if not (np.isfinite(motion.root).all() and np.isfinite(motion.rotations).all()):
        raise InputError(f"{what} holds a value that is not a finite number.")
