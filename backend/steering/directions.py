"""All that one character is asked for. Frames are at 30 fps, and frame 0 is the next to be made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...bridge.directions import Task
from ...bridge.shot import Beat
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import FARTHEST, Goal
from ..scene.props import Scene
from .crowd import Passerby
from .handling import Handling


class Notes(NamedTuple):
    """A director's notes on a performance, as in `Beat`."""

    times: int | None = None
    speed: float = 1.0
    size: float = 1.0

    @classmethod
    def on(cls, beat: Beat | None) -> "Notes":
        return cls(beat.count, beat.speed, beat.size) if beat else cls()


class ActionSpan(NamedTuple):
    """A beat's text, or None between beats, with the frames that it has left."""

    text: str | None
    frames: int
    notes: Notes = Notes()


@dataclass(frozen=True, eq=False)
class Directions:
    """Attributes:
    spans: The present one and those to come.
    goals: Each is on one frame.
    paths: Goals over a range of frames, of which some may start in later plans.
    velocity: The ground velocity to hold now, in the world, in m/s, shape (2,).
    steady: How many frames pass before a velocity starts or stops, or the take ends.
    key: The next key: one pose in the world, on the character.
    key_frame: Its frame, which may lie far beyond the plan.
    control: As in `Shot`.
    variation: How much of the sampling noise to use on the way to a key, from 0 to 1.
    simulated: Whether a simulated body is to perform them.
    now: The take's frame that is frame 0 here.
    task: The task of the present beat, if the present text is that beat's own.
    scene: The latest frames, among the props to steer round.
    handlings: What the hands do with props. Their frames are the take's.
    passerby: Keeps it clear of the other characters, if there are any.
    gives_way: Whether it is meant to fall when another character hits it.
    strikes: Whether it is about to hit another, and so is ready for the recoil.
    """

    spans: Sequence[ActionSpan] = (ActionSpan(None, FARTHEST),)
    goals: list[Goal] = field(default_factory=list)
    paths: Sequence[Goal] = ()
    velocity: FloatArray | None = None
    steady: int = FARTHEST
    key: Motion | None = None
    key_frame: int = 0
    control: str = "auto"
    variation: float = 1.0
    simulated: bool = False
    now: int = 0
    task: Task | None = None
    scene: Scene | None = None
    handlings: Sequence[Handling] = ()
    passerby: Passerby | None = None
    gives_way: bool = False
    strikes: bool = False

    @property
    def text(self) -> str | None:
        return self.spans[0].text

    @property
    def frames(self) -> int:
        """How many the present span has left."""
        return self.spans[0].frames

    @classmethod
    def to_act(cls, text: str | None, frames: int, *goals: Goal) -> "Directions":
        return cls([ActionSpan(text, frames)], list(goals))


UNDIRECTED = Directions()
