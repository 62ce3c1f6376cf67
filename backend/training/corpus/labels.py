"""A repertoire's tables: which frames of which trials perform which action, and its wordings."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ....bridge.parts import PARTS
from ....rigs.errors import InputError, shown
from ...script.repertoire import KINDS, POSTURES, SIDES, Action, Performance
from .performances import LONGEST
from .tables import Row, read_table

SHIPPED_LABELS = Path(__file__).parents[2] / "script" / "labels"
_SHORTEST = 6


@dataclass(frozen=True)
class Label:
    """A performance's frames in its trial, at 30 fps. The last is included."""

    first: int
    last: int
    performance: Performance
    place: str


@dataclass(frozen=True)
class Labels:
    """Attributes:
    by_trial: The labels of each trial's name.
    unknown: As in `Repertoire`.
    """

    by_trial: dict[str, list[Label]]
    actions: dict[str, Action]
    unknown: tuple[str, ...]


def read_labels(folder: Path) -> Labels:
    """``performances.csv``, and ``actions.csv`` and ``unknown.csv`` if the folder has them."""
    by_trial = defaultdict(list)
    columns = ("clip", "first", "last", "action", "kind", "start", "end")
    for row in read_table(folder / "performances.csv", columns):
        by_trial[row["clip"]].append(_label(row))
    actions, unknown = {}, []
    if (folder / "actions.csv").exists():
        for row in read_table(folder / "actions.csv", ("action", "wordings")):
            wordings = tuple(filter(None, map(str.strip, row["wordings"].split("|"))))
            actions[row["action"]] = Action(row["action"], row["category"], wordings)
    if (folder / "unknown.csv").exists():
        unknown = [row["text"] for row in read_table(folder / "unknown.csv", ("text",))]
    return Labels(dict(by_trial), actions, tuple(unknown))


def _label(row: Row) -> Label:
    def one_of(column: str, word: str, valid: Collection[str]) -> str:
        if word not in valid:
            raise InputError(
                f"{row.place} has {shown(word)} as its {column}. "
                f"Use one of: {', '.join(filter(None, valid))}."
            )
        return word

    first, last = int(row.number("first", 0)), int(row.number("last", 0))
    steady = int(row.number("steady", first))
    if not (row["action"] and first <= steady <= last and _SHORTEST <= last - first <= LONGEST):
        raise InputError(
            f"{row.place} needs an action, and a last frame {_SHORTEST} to {LONGEST} frames after "
            "its first, with any steady frame between them."
        )
    parts = tuple(one_of("parts", part, PARTS) for part in row["parts"].lower().split())
    performance = Performance(
        f"{row['clip']}:{first}-{last}",
        row["action"],
        one_of("kind", row["kind"].lower(), KINDS),
        SIDES[one_of("side", row["side"].lower(), SIDES)],
        parts or Performance.parts,
        one_of("start", row["start"].lower(), POSTURES),
        one_of("end", row["end"].lower(), POSTURES),
        steady=steady - first,
        askew=(math.remainder(math.radians(row.number("facing", 0)), math.tau), 0.0),
        size=row.number("size", 1) or 1.0,
        layered=bool(one_of("layered", row["layered"].lower(), ("yes", ""))),
    )
    return Label(first, last, performance, row.place)
