"""What one character is asked for, from now on."""

from dataclasses import dataclass

from ..pin.goals import Goal
from ..scene.props import Scene
from .aims import Aims, Texts


@dataclass(frozen=True, eq=False)
class Directions:
    """Frames are at 30 fps, and frame 0 is the next to be made.

    Attributes:
        scene: With the props among which to steer.
        steady: How many frames pass before a velocity starts or stops, or the take ends.
    """

    texts: Texts
    goals: list[Goal]
    aims: Aims
    scene: Scene
    steady: int
