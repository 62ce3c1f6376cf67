"""The tracker: a simulated body that performs plans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate
from ._body import ROOT_DOFS, planning_body
from ._controller import Controller
from ._ilqr import Budget
from ._mjcf import write_mjcf
from ._plant import Plant, Stretch
from ._poses import extrapolate, to_motion, to_qpos
from ._reference import make_reference
from ._rollout import Policy, assist_amount
from .record import Record
from .verdict import Performance

FPS = 30
_KNOTS_PER_FRAME = 2
_KNOT = 1 / (FPS * _KNOTS_PER_FRAME)
_SUBSTEPS = 8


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


class Tracker:
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    A start that reaches below the floor is lifted onto it.

    Args:
        quality: ``preview`` is fast, and may use assist. ``final`` never does, and keeps the limbs
            from passing through each other.
        record: Whether to keep the controls for `record`, which takes 0.2 MB for each second.

    Raises:
        InputError: For an unknown quality, a prop with a mass, a character far from human size, or
            motion that is not at 30 fps on SMPL's joints.
    """

    def __init__(
        self,
        start: Motion,
        props: Sequence[Prop] = (),
        quality: str = "preview",
        record: bool = False,
    ) -> None:
        if quality not in _QUALITIES:
            raise InputError(
                f'Physics quality "{quality}" is not available. '
                f"Use one of: {', '.join(_QUALITIES)}."
            )
        _check(start, "The starting motion")
        self._quality = settings = _QUALITIES[quality]
        self._skeleton = start.skeleton
        mjcf = write_mjcf(
            start.skeleton, props, _KNOT / _SUBSTEPS, settings.assist, settings.self_collision
        )
        self._body = planning_body(mjcf, _KNOT)
        self._scratch = mujoco.MjData(self._body.model)
        self._controller = Controller(self._body, settings.budget, settings.assist)
        before, now = to_qpos(self._body.model, start.sample([len(start) - 2, len(start) - 1]))
        self._plant = Plant(mjcf, before, now, 1 / FPS)
        self._pose = self._plant.data.qpos.copy()
        self._unstable = False
        self._start = Record(
            mjcf, self._pose, self._plant.data.qvel.copy(), np.empty((0, self._plant.model.nu))
        )
        self._controls: list[FloatArray] | None = [] if record else None

    @property
    def pose(self) -> Motion:
        """The body's present pose, as one frame."""
        return to_motion(self._body.model, self._pose[None], self._skeleton, FPS)

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        if self._controls is None:
            return None
        return replace(self._start, ctrl=np.concatenate([self._start.ctrl, *self._controls]))

    def perform(self, plan: Motion, frames: int) -> Performance:
        """Perform the first ``frames`` of a plan whose first pose follows the body's present one.

        The rest of the plan is look-ahead, of which 18 frames are enough. The last pose of a plan
        shorter than ``frames`` holds. Once the simulation has blown up, every frame is marked
        unstable and holds the last sound pose.
        """
        _check(plan, "The plan")
        if not np.allclose(plan.skeleton.offsets, self._skeleton.offsets):
            raise InputError("The plan's bone lengths are not the body's. Retarget it first.")
        if frames < 1:
            raise InputError(f"Cannot perform {frames} frames. Ask for 1 or more.")
        settings, data = self._quality, self._plant.data
        if len(plan) == frames == 1:
            # One pose has no velocity of its own, and holding it would mean stopping dead.
            plan = concatenate([plan, extrapolate(self.pose, plan)])
        plan = plan.sample(np.arange(np.clip(len(plan), frames, frames + settings.horizon)))
        reference = make_reference(self._body, self._scratch, plan)

        poses = np.empty((frames, self._body.model.nq))
        assist, penetration, overloaded = np.zeros((3, frames))
        grounded, unstable = np.zeros((2, frames), dtype=bool)
        policy = None
        for frame in range(frames):
            since_replan = frame % settings.interval
            if since_replan == 0 and not self._unstable:
                first, last = np.array([frame, frame + settings.horizon]) * _KNOTS_PER_FRAME
                knots = min(settings.interval, frames - frame) * _KNOTS_PER_FRAME
                window = reference[first : last + 1]
                policy = self._controller.replan(data.qpos, data.qvel, window, knots)
            for knot in since_replan * _KNOTS_PER_FRAME + np.arange(_KNOTS_PER_FRAME):
                outcome = None if policy is None or self._unstable else self._step(policy, knot)
                if outcome is None:
                    self._unstable = True
                    break
                stretch, amount = outcome
                assist[frame] += amount / _KNOTS_PER_FRAME
                overloaded[frame] += stretch.overloaded / _KNOTS_PER_FRAME
                penetration[frame], grounded[frame] = stretch.penetration, stretch.grounded
            else:
                self._pose = data.qpos.copy()
            poses[frame], unstable[frame] = self._pose, self._unstable
        motion = to_motion(self._body.model, poses, self._skeleton, FPS)
        return Performance(
            motion, plan[:frames], assist, penetration, overloaded, grounded, unstable
        )

    def _step(self, policy: Policy, knot: int) -> tuple[Stretch, float] | None:
        """Run the plant for one knot. Returns what happened and the assist used."""
        data = self._plant.data
        control = policy.act(self._body, knot, data.qpos, data.qvel)
        # The planner's servos pull from where the joint will be at the end of its long step, so
        # the plant's targets lead up to that along the planned motion.
        travel = _KNOT * policy.qvel[knot + 1]
        travel[:ROOT_DOFS] = 0
        controls = control - np.linspace(1, 0, _SUBSTEPS + 1)[1:, None] * travel
        controls = controls[:, -self._plant.model.nu :]
        if self._controls is not None:
            self._controls.append(controls)
        stretch = self._plant.run(controls)
        return None if stretch is None else (stretch, assist_amount(control))


def _check(motion: Motion, what: str) -> None:
    if motion.skeleton.names != smpl.NAMES:
        raise InputError(f"{what} is not on SMPL's 24 joints. Retarget it first.")
    if motion.fps != FPS:
        raise InputError(f"{what} is at {motion.fps:g} fps. Resample it to {FPS}.")
    if not len(motion):
        raise InputError(f"{what} has no frames. Give it 1 or more.")
    if not (np.isfinite(motion.root).all() and np.isfinite(motion.rotations).all()):
        raise InputError(f"{what} holds a value that is not a finite number.")
