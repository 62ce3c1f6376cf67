"""What the loop asks of an engine, and what it gets. All motion is at 30 fps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...rigs.arrays import BoolArray
from ...rigs.motion import Motion
from ..physics.trajectory import Trajectory
from ..physics.world import World
from ..script.attempts import Acted
from ..script.timeline import Timeline
from ..steering.directions import Directions


@dataclass(frozen=True, eq=False)
class Piece:
    """Some frames of one character, with their trajectory if a simulated body made them."""

    motion: Motion
    trajectory: Trajectory | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a report needs to know from the engine that made a character's frames.

    Attributes:
        opening: The simulated body's start, if there is one.
        floor_allowed: As `judge` takes it, for the whole timeline.
    """

    opening: Trajectory | None
    floor_allowed: BoolArray
    acted: Sequence[Acted] = ()


class Engine(Protocol):
    """Makes one take of a cast, all in step. Each list has an entry for each character.

    Attributes:
        knows_postures: Whether a character gets up by itself, with no goal to pull it.
    """

    knows_postures: bool

    def start(self, cast: Sequence[Timeline], world: World | None) -> list[Piece]:
        """Put the characters in the world, which is None with physics off, and give their pasts.

        It may give a timeline another history.
        """

    def advance(self, directions: Sequence[Directions]) -> list[Piece]:
        """The next frames: as many as it likes to make at once, and as many for each."""

    def revise(self) -> None:
        """Take up the pushes and the props of the timelines, which a live take has revised."""

    def outcomes(self) -> list[Outcome]:
        """Asked for when the take has ended."""
