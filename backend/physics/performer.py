"""What the trackers share: a body in a world, which is given plans and sums up what it did."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate, extrapolate
from .conditions import Force
from .contacts import starting_state
from .performance import Performance
from .plant import FPS
from .poses import to_qpos
from .record import Record
from .simulator import World
from .summary import Summary

_QUALITIES = ("preview", "final")


class Performer(ABC):
    """A body that starts in the last pose of ``start``, moving as its last two frames do.

    Args:
        model: The same body among fixed props only.
        look_ahead: How many frames of a plan it reads beyond those that it performs.

    Attributes:
        opening: The start, as a performance of one frame.
        chunk_frames: How much of a whole plan to ask for at a time, so that chunks keep coming.
    """

    chunk_frames: int

    def __init__(
        self,
        world: World,
        model: mujoco.MjModel,
        start: Motion,
        props: Sequence[Prop],
        look_ahead: int,
    ) -> None:
        self._world, self._look_ahead = world, look_ahead
        self._summary = Summary(model, [prop.name for prop in props if prop.mass])
        before, now = to_qpos(model, start.sample([len(start) - 2, len(start) - 1]))
        self._moment = world.reset(*starting_state(world.model, before, now, 1 / FPS))
        self._frame = 0
        self._unstable = False
        self.opening = self._summary.of([self._moment], start[-1:], np.zeros(1), np.zeros(1, bool))
        self._pose = self.opening.motion

    @property
    def record(self) -> Record | None:
        """The simulation so far, if it was asked for."""
        return self._world.record

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""
        self._world.revise_pushes(pushes)

    def perform(self, plan: Motion, frames: int) -> Performance:
        """Perform the first ``frames`` of a plan whose first pose follows the body's present one.

        The rest of the plan is look-ahead, of which 18 frames are enough. The last pose of a plan
        shorter than ``frames`` holds. Once the simulation has blown up, every frame is marked
        unstable and holds the last sound pose.
        """
        _check(plan, "The plan")
        if not np.allclose(plan.skeleton.offsets, self._pose.skeleton.offsets):
            raise InputError("The plan's bone lengths are not the body's. Retarget it first.")
        if frames < 1:
            raise InputError(f"Cannot perform {frames} frames. Ask for 1 or more.")
        if len(plan) == frames == 1:
            # One pose has no velocity of its own, and holding it would mean stopping dead.
            plan = concatenate([plan, extrapolate(self._pose, plan)])
        plan = plan.sample(np.arange(np.clip(len(plan), frames, frames + self._look_ahead)))
        rows = [(self._moment, used, self._unstable) for used in self._simulate(plan, frames)]
        moments, assist, unstable = zip(*rows, strict=True)
        performance = self._summary.of(moments, plan[:frames], np.array(assist), np.array(unstable))
        self._frame, self._pose = self._frame + frames, performance.motion[-1:]
        return performance

    @abstractmethod
    def _simulate(self, plan: Motion, frames: int) -> Iterator[float]:
        """Yield each frame's assist, with ``_moment`` and ``_unstable`` brought up to date."""


def check_start(start: Motion, quality: str) -> None:
    if quality not in _QUALITIES:
        raise InputError(
            f'Physics quality "{quality}" is not available. Use one of: {", ".join(_QUALITIES)}.'
        )
    _check(start, "The starting motion")


def _check(motion: Motion, what: str) -> None:
    if motion.skeleton.names != smpl.NAMES:
        raise InputError(f"{what} is not on SMPL's 24 joints. Retarget it first.")
    if motion.fps != FPS:
        raise InputError(f"{what} is at {motion.fps:g} fps. Resample it to {FPS}.")
    if not len(motion):
        raise InputError(f"{what} has no frames. Give it 1 or more.")
    if not (np.isfinite(motion.root).all() and np.isfinite(motion.rotations).all()):
        raise InputError(f"{what} holds a value that is not a finite number.")
