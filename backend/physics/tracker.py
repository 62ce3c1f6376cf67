"""A simulated body that performs plans."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate, extrapolate
from ...rigs.skeleton import Skeleton
from .conditions import ORDINARY, Conditions
from .ilqr.controller import IlqrController
from .plant import FPS
from .record import Record
from .reflexes.controller import Reflexes
from .reflexes.episodes import PlanMeaning
from .simulator import MUJOCO
from .trajectory import Reaction, Trajectory
from .world import TrackingController, World

_QUALITIES = ("auto", "preview", "final")
# In seconds after a push: for so long, whatever happens to the body is put down to it.
_AFTERMATH = 2.0
_LIBRARIES = ThreadpoolController()


# From the character, the props, the quality and the conditions.
MakeController = Callable[[Skeleton, Sequence[Prop], str, Conditions], TrackingController]


@dataclass(frozen=True)
class Remedy:
    """How frames are to be made on another try.

    Attributes:
        sample: Which of the planner's samples to take. The shot's own is 0.
        gentle: Whether a plan that sets off from rest is eased in.
        thorough: Whether the controller is to think harder.
        assist: Whether it may use assist, where it would lose the plan without.
    """

    sample: int = 0
    gentle: bool = False
    thorough: bool = False
    assist: bool = False


class Tracker:
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    Args:
        quality: ``preview`` is fast, and may use assist anywhere. ``final`` uses it only where the
            conditions allow. ``auto`` is ``final`` that a `Rewinder` may allow assist.
        record: Whether to keep the controls for `record`, which takes 0.2 MB for each second.
        world: To put the body in, in place of one of its own. That then decides on the record.

    Attributes:
        rewinds: Whether it is for a `Rewinder`. No snapshot holds another simulator than MuJoCo,
            so there ``auto`` has assist on offer from the start.
        remedy: For the next frames.

    Raises:
        InputError: For an unknown quality, too many props with a mass, a character far from human
            size, or motion that is not at 30 fps on SMPL's joints.
    """

    def __init__(
        self,
        start: Motion,
        props: Sequence[Prop] = (),
        quality: str = "preview",
        record: bool = False,
        conditions: Conditions = ORDINARY,
        controller: MakeController = IlqrController,
        world: World | None = None,
    ) -> None:
        if quality not in _QUALITIES:
            valid = ", ".join(_QUALITIES)
            raise InputError(f'Physics quality "{quality}" is not available. Use one of: {valid}.')
        _check(start, "The starting motion")
        self.world = world or World(record=record)
        self.rewinds = quality == "auto" and self.world.simulator is MUJOCO
        self._conditions, self._anywhere = conditions, quality == "preview"
        self.props, self.remedy = props, Remedy(assist=quality == "auto" and not self.rewinds)
        self.controller = controller(start.skeleton, props, quality, conditions)
        self.reflexes = Reflexes(self.controller, start.skeleton, props, conditions, self.world)
        self.intent = PlanMeaning()
        self.body = self.world.add(self.reflexes, start, props, conditions)
        self._latest: Trajectory | None = None

    @property
    def latest(self) -> Trajectory:
        """The last trajectory."""
        return self._latest or self.body.opening

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        return self.world.record

    @property
    def is_assisted(self) -> bool:
        """Whether a remedy's assist is in use. The controller withdraws it by degrees."""
        return self.remedy.assist and bool(self.latest.assist[-1])

    @property
    def is_reacting(self) -> bool:
        """Whether the latest frames answer a push or make a fall, and so are no failure."""
        times = np.arange(self.latest.start, self.world.frame + 1) / FPS
        follows = np.isin(self.latest.reactions, (Reaction.NONE, Reaction.RISING)).all()
        pushed = self.reflexes.conditions.pushed(times, _AFTERMATH).any()
        bumped = self.reflexes.was_bumped(times[0] - _AFTERMATH)
        return bool(pushed or bumped or self.intent.falls or not follows)

    def revise(self, conditions: Conditions) -> None:
        """Go on with the pushes and the limp ranges of these conditions."""
        self.body.revise_pushes(conditions.pushes)
        self.reflexes.revise(conditions)

    def perform(self, plan: Motion, frames: int) -> Trajectory:
        """Perform the first ``frames`` of a plan whose first pose follows the body's present one.

        The rest of the plan is look-ahead, of which 18 frames are enough. The last pose of a plan
        shorter than ``frames`` holds. Once the simulation has blown up, every frame is marked
        unstable and holds the last sound pose.
        """
        return self.perform_together([self], [plan], frames)[0]

    @staticmethod
    def perform_together(
        trackers: Sequence["Tracker"], plans: Sequence[Motion], frames: int
    ) -> list[Trajectory]:
        """As `perform`, for all the bodies of one world."""
        if frames < 1:
            raise InputError(f"Cannot perform {frames} frames. Ask for 1 or more.")
        cast = [(each, each._padded(p, frames)) for each, p in zip(trackers, plans, strict=True)]
        # The matrices are small, so further threads would only spin.
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            for references in zip(*(each._references(p, frames) for each, p in cast), strict=True):
                trackers[0].world.step(references)
        done = [each.reflexes.told(each.body.trajectory(plan[:frames])) for each, plan in cast]
        for each, trajectory in zip(trackers, done, strict=True):
            each._latest = trajectory
        return done

    def _padded(self, plan: Motion, frames: int) -> Motion:
        _check(plan, "The plan")
        pose = self.latest.motion[-1:]
        if not np.allclose(plan.skeleton.offsets, pose.skeleton.offsets):
            raise InputError("The plan's bone lengths are not the body's. Retarget it first.")
        if len(plan) == frames == 1:
            # One pose has no velocity of its own, and holding it would mean stopping dead.
            plan = concatenate([plan, extrapolate(pose, plan)])
        seen = np.clip(len(plan), frames, frames + self.controller.look_ahead)
        return plan.sample(np.arange(seen))

    def _references(self, plan: Motion, frames: int) -> Iterator[Any]:
        times = (self.world.frame + np.arange(len(plan))) / FPS
        assistable = self._conditions.allow_assist(times, 1 / FPS) | self._anywhere
        if self.remedy.assist:
            bumped = self.reflexes.was_bumped(times[0] - _AFTERMATH)
            assistable |= ~(self.reflexes.conditions.pushed(times, _AFTERMATH) | bumped)
        self.controller.thorough = self.remedy.thorough
        self.controller.poised = self.reflexes.conditions.has_gesture(times[0], times[-1])
        return self.reflexes.references(self.body, plan, frames, assistable, self.intent)


def _check(motion: Motion, what: str) -> None:
    if motion.skeleton.names != smpl.NAMES:
        raise InputError(f"{what} is not on SMPL's 24 joints. Retarget it first.")
    if motion.fps != FPS:
        raise InputError(f"{what} is at {motion.fps:g} fps. Resample it to {FPS}.")
    if not len(motion):
        raise InputError(f"{what} has no frames. Give it 1 or more.")
    if not (np.isfinite(motion.root).all() and np.isfinite(motion.rotations).all()):
        raise InputError(f"{what} holds a value that is not a finite number.")
