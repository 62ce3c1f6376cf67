"""What the backend gives back: chunks while it works, then the take with its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..rigs.motion import Motion


@dataclass(frozen=True)
class TargetResult:
    """How close the take came to one target.

    Attributes:
        error: Metres, over the coordinates that the target sets.
        heading_error: Degrees, or ``None`` if the target sets no heading.
    """

    name: str
    joint: str
    frame: int
    error: float
    heading_error: float | None
    met: bool


@dataclass(frozen=True)
class Report:
    """What was met, what was missed, and where physics needed help.

    Attributes:
        physical: The take was simulated with no fall and no assist.
        assist_mean: The helping force as a fraction of body weight, as is ``assist_peak``.
    """

    fell: bool
    physical: bool
    assist_mean: float
    assist_peak: float
    warnings: tuple[str, ...]
    targets: tuple[TargetResult, ...]
    engine: str
    physics: str
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The report in JSON's own types, even where it was built from numpy's."""
        return {
            "fell": bool(self.fell),
            "physical": bool(self.physical),
            "assist_mean": float(self.assist_mean),
            "assist_peak": float(self.assist_peak),
            "warnings": list(self.warnings),
            "targets": [_target_to_dict(target) for target in self.targets],
            "engine": self.engine,
            "physics": self.physics,
            "seed": int(self.seed),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Report":
        """The inverse of `to_dict`."""
        targets = tuple(TargetResult(**target) for target in data["targets"])
        return cls(**{**data, "warnings": tuple(data["warnings"]), "targets": targets})


def _target_to_dict(target: TargetResult) -> dict[str, Any]:
    return {
        "name": target.name,
        "joint": target.joint,
        "frame": int(target.frame),
        "error": float(target.error),
        "heading_error": None if target.heading_error is None else float(target.heading_error),
        "met": bool(target.met),
    }


@dataclass(frozen=True)
class Chunk:
    """A disposable preview of part of the take.

    Attributes:
        motion: At its own rate, whatever the shot's is.
        start: The time of its first pose, on the clock of `Shot.seconds`.
        progress: How much of the job is done, from 0 to 1.
    """

    motion: Motion
    start: float
    progress: float


@dataclass(frozen=True)
class Take:
    """The finished motion: one pose for each of the shot's frames, on the shot's character."""

    motion: Motion
    report: Report
