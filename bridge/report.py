"""A take's report: what was met, what was missed, and what the simulation did on each frame."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

_Vector = tuple[float, float, float]


@dataclass(frozen=True)
class TargetResult:
    """How close the take came to one target.

    Attributes:
        error: Metres, over the coordinates that the target sets.
        heading_error: Degrees, or ``None`` if the target sets no heading.
        rotation_error: Likewise for a hand's or a foot's rotation.
    """

    name: str
    joint: str
    frame: int
    error: float
    heading_error: float | None
    met: bool
    rotation_error: float | None = None


@dataclass(frozen=True)
class KeyResult:
    """How close the take came to one key, by the worst of the parts that the key holds.

    Attributes:
        error: Metres.
        angle: Degrees.
    """

    frame: int
    error: float
    angle: float
    met: bool


@dataclass(frozen=True)
class PathResult:
    """How closely the take followed one path, in metres."""

    name: str
    joint: str
    frames: tuple[int, int]
    mean_error: float
    worst_error: float
    met: bool


@dataclass(frozen=True)
class GapResult:
    """What filled an inclusive range of frames between keys: an engine's name, or ``hold``.

    Attributes:
        once: The texts of the actions that happen only once and did so here.
    """

    frames: tuple[int, int]
    engine: str
    once: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskResult:
    """How one beat's task went.

    Attributes:
        frames: Those that the beat took in the end, inclusive.
        cause: Why it could not be done, if no other try would do it either.
    """

    text: str
    kind: str
    frames: tuple[int, int]
    done: bool
    cause: str = ""


@dataclass(frozen=True)
class Hold:
    """An inclusive range of frames on which a hand, named by its wrist, holds a prop."""

    prop: str
    joint: str
    frames: tuple[int, int]


@dataclass(frozen=True)
class Touch:
    """An inclusive range of frames on which a body part is on a part of another character.

    Attributes:
        character: The other's name, which for the shot's own is ``""``.
        joint: That of the part, and ``on`` that of the other's.
    """

    character: str
    joint: str
    on: str
    frames: tuple[int, int]


@dataclass(frozen=True)
class Understood:
    """The action that one beat's text was read as, or ``None`` if it is unknown."""

    text: str
    frames: tuple[int, int]
    action: str | None


@dataclass(frozen=True)
class Span:
    """A warning about an inclusive range of the shot's frames.

    Attributes:
        kind: One word, such as ``fall``, ``assist``, ``impossible`` or ``missed``.
        rise: Of a flight that has the wrong height for its time, how far free fall would take the
            centre of mass above the line from take-off to landing, in metres.
        arc: How far above that line the plan has it, at even steps from one to the other.
        lacks: Of a range that is too short, how many more frames it needs.
    """

    frames: tuple[int, int]
    kind: str
    text: str
    rise: float = 0.0
    arc: tuple[float, ...] = ()
    lacks: int = 0

    @property
    def sentence(self) -> str:
        """The text with its frames, as a report's ``warnings`` have it."""
        first, last = self.frames
        return (f"Frame {first}: " if first == last else f"Frames {first} to {last}: ") + self.text


@dataclass(frozen=True)
class Contact:
    """A body part, named by its joint, that touches a prop, or the floor if ``prop`` is None."""

    joint: str
    prop: str | None
    position: _Vector


@dataclass(frozen=True)
class FrameReport:
    """The simulation on one frame.

    Attributes:
        assist: As a fraction of body weight.
        error: The joints' mean distance from the plan, in metres.
        slide: How fast the steadiest sole that is in contact slips, in m/s.
        penetration: The body's deepest point inside the floor or a prop, in metres.
    """

    frame: int
    assist: float
    error: float
    slide: float
    penetration: float
    fallen: bool
    centre_of_mass: _Vector
    contacts: tuple[Contact, ...]


@dataclass(frozen=True)
class Report:
    """What was met, what was missed, and where physics needed help.

    Attributes:
        physical: The take was simulated with no fall and no assist.
        assist_mean: The helping force as a fraction of body weight, as is ``assist_peak``.
        warnings: Every warning as a sentence. Those about particular frames are in ``spans`` too.
        frames: One for each frame of the shot, or none without physics.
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
    tasks: tuple[TaskResult, ...] = ()
    spans: tuple[Span, ...] = ()
    frames: tuple[FrameReport, ...] = ()
    keys: tuple[KeyResult, ...] = ()
    gaps: tuple[GapResult, ...] = ()
    paths: tuple[PathResult, ...] = ()
    understood: tuple[Understood, ...] = ()
    holds: tuple[Hold, ...] = ()
    touches: tuple[Touch, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The report in JSON's own types, even where it was built from numpy's."""
        data = _plain(asdict(self))
        for kind, name in (("targets", "rotation_error"), ("tasks", "cause")):
            for entry in (each for each in data[kind] if each[name] in (None, "")):
                del entry[name]
        for span in data["spans"]:
            if not span["arc"]:
                del span["rise"], span["arc"]
            if not span["lacks"]:
                del span["lacks"]
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Report":
        """The inverse of `to_dict`."""
        return _built(cls, data)


_ENTRIES = {
    (Report, "targets"): TargetResult,
    (Report, "keys"): KeyResult,
    (Report, "gaps"): GapResult,
    (Report, "paths"): PathResult,
    (Report, "understood"): Understood,
    (Report, "holds"): Hold,
    (Report, "touches"): Touch,
    (Report, "tasks"): TaskResult,
    (Report, "spans"): Span,
    (Report, "frames"): FrameReport,
    (FrameReport, "contacts"): Contact,
}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _built(kind: type, data: Mapping[str, Any]) -> Any:
    fields = {**data}
    for name, value in fields.items():
        if entry := _ENTRIES.get((kind, name)):
            fields[name] = tuple(_built(entry, part) for part in value)
        elif isinstance(value, list):
            fields[name] = tuple(value)
    return kind(**fields)
