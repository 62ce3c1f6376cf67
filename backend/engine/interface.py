"""What the loop asks of an engine, and what it gets. All motion is at 30 fps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ...bridge.take import PropMotion
from ...rigs.arrays import BoolArray
from ...rigs.motion import Motion
from ..physics.trajectory import Trajectory
from ..physics.verdict import Problem
from ..physics.world import World
from ..script.attempts import Acted
from ..script.timeline import Timeline
from ..steering.directions import Directions


@dataclass(frozen=True, eq=False)
class Piece:
    """Some frames of one character, with their trajectory if a simulated body made them.

    Attributes:
        wanted: The prop that each wrist was to hold on them.
        carried: With physics off, what `props` gives, as ``held`` is what `grips` does.
    """

    motion: Motion
    trajectory: Trajectory | None = None
    wanted: Mapping[int, str] = field(default_factory=dict)
    carried: Mapping[str, PropMotion] = field(default_factory=dict)
    held: Sequence[Mapping[int, str]] = ()

    @property
    def props(self) -> Mapping[str, PropMotion]:
        """What the props that can move did."""
        return self.trajectory.props if self.trajectory else self.carried

    @property
    def grips(self) -> Sequence[Mapping[int, str]]:
        """The prop that each wrist held on each frame. It is empty if none could."""
        return self.trajectory.grips if self.trajectory else self.held


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a report needs to know from the engine that made a character's frames.

    Attributes:
        opening: The simulated body's start, if there is one.
        floor_allowed: As `judge` takes it, for the whole timeline.
        problems: What the engine chose not to do.
    """

    opening: Trajectory | None
    floor_allowed: BoolArray
    acted: Sequence[Acted] = ()
    problems: Sequence[Problem] = ()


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
