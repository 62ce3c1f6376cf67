"""What the backend gives back: chunks while it works, then the take with its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..rigs.arrays import FloatArray
from ..rigs.motion import Motion
from .report import Report


@dataclass(frozen=True, eq=False)
class PropMotion:
    """A prop's world position, shape (frames, 3), and rotation, shape (frames, 3, 3)."""

    positions: FloatArray
    rotations: FloatArray


@dataclass(frozen=True)
class Chunk:
    """A disposable preview of part of the take.

    Attributes:
        motion: At its own rate, whatever the shot's is.
        start: The time of its first pose, on the clock of `Shot.seconds`.
        progress: How much of the job is done, from 0 to 1.
        actor: The name of the character that it shows, or ``""`` for the shot's own.
        props: What the props with a mass do on its frames.
        retake: If the take is being made again, a sentence that says so, and why.
    """

    motion: Motion
    start: float
    progress: float
    actor: str = ""
    props: Mapping[str, "PropMotion"] = field(default_factory=dict)
    retake: str = ""


@dataclass(frozen=True)
class Take:
    """The finished motion: one pose for each of the shot's frames, on the shot's character.

    Attributes:
        props: What each prop with a mass did on those frames, by its name.
        others: The take of each of the shot's other characters, by its name.
        hands: The fingers on those frames, as `rigs.hands` describes. ``None`` leaves them be.
    """

    motion: Motion
    report: Report
    props: Mapping[str, PropMotion] = field(default_factory=dict)
    others: Mapping[str, "Take"] = field(default_factory=dict)
    hands: FloatArray | None = None

    @property
    def fell(self) -> bool:
        """Whether any of its characters did."""
        return any(each.report.fell for each in self.by_name.values())

    @property
    def by_name(self) -> dict[str, "Take"]:
        """Every character's take, by `Shot.names`: this one under ``""``, and then the others."""
        return {"": self, **self.others}
