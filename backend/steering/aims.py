"""What a planner is asked for. Frames are at 30 fps, and frame 0 follows the past's last."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...bridge.directions import Task
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import Trail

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
