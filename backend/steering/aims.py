"""What the loop asks of an engine. Frames are at 30 fps, and frame 0 follows the past's last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...bridge.directions import Task
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import Goal, Trail

# How many frames ahead a model can be given a goal.
FARTHEST = 64
# The present text and those to come, each with the frames that it has left.
Texts = Sequence[tuple[str | None, int]]


@dataclass(frozen=True, eq=False)
class Aims:
    """What a plan should do besides its text and its goals.

    Attributes:
        trails: What is left of the shot's paths, of which some may start in later plans.
        velocity: The ground velocity to hold now, in the world, in m/s, shape (2,).
        key: The next key: one pose in the world, on the past's skeleton.
        key_frame: Its frame, which may lie far beyond the plan.
        control: As in `Shot`.
        variation: How much of the sampling noise to use on the way to a key, from 0 to 1.
        simulated: Whether a simulated body is to perform the plan.
        now: The take's frame on which the plan starts.
        task: The task of the present beat, if the present text is that beat's own.
    """

    trails: tuple[Trail, ...] = ()
    velocity: FloatArray | None = None
    key: Motion | None = None
    key_frame: int = 0
    control: str = "auto"
    variation: float = 1.0
    simulated: bool = False
    now: int = 0
    task: Task | None = None


NO_AIMS = Aims()


class Planner(Protocol):
    """Attributes:
    knows_postures: Whether it gets up by itself, with no goal to pull it.
    """

    knows_postures: bool

    def plan(
        self,
        past: Motion,
        texts: Texts,
        goals: list[Goal],
        rng: np.random.Generator,
        aims: Aims = NO_AIMS,
    ) -> Motion:
        """About a second that follows ``past``, on its skeleton and before pinning."""

    def on_floor(self, texts: Texts) -> list[tuple[int, int]]:
        """The starts and stops between which a finished take's texts asked to be on the floor."""
