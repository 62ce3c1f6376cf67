"""A beat of a take gets another length, and all that comes after it moves with its end."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...bridge.report import Report
from ..blender import keyframes
from ..blender.curves import own_curves
from .ledger import Ledger
from .reports import TIMED_RESULTS, without
from .settings import remember

# Each of the panel's lists, what tells its entries apart, and its properties that are frames.
TIMED = {
    "beats": ("text", ("frame_start", "frame_end")),
    "targets": ("empty", ("frame_start", "frame")),
    "paths": ("empty", ("frame_start", "frame_end")),
    "looks": ("object", ("frame_start", "frame_end")),
    "pushes": ("empty", ("frame",)),
    "limps": ("frame_start", ("frame_start", "frame_end")),
    "hand_shapes": ("shape", ("frame_start", "frame_end")),
    "assists": ("frame_start", ("frame_start", "frame_end")),
}


@dataclass(frozen=True)
class Retiming:
    """The take's frames from ``first`` to ``last`` become ``by`` more. It holds no Blender data.

    Attributes:
        moves: The frames in the panel that follow: each one's list, entry, property and value.
    """

    first: int
    last: int
    by: int
    moves: tuple[tuple[str, int, str, int], ...] = ()

    def frame(self, frame: int) -> int:
        return frame + self.by * (frame > self.last)

    def with_moves(self, rig: Object, made_from: Mapping[str, Any]) -> "Retiming":
        """Find what the panel still has where the take does. The rest the animator has moved."""
        moves = [
            (plural, index, name, saved[name])
            for plural, (_, names) in TIMED.items()
            for index, saved in enumerate(as_taken(rig, made_from, plural))
            for name in (names if saved else ())
            if self.last < saved[name] == getattr(getattr(rig.bodydouble, plural)[index], name)
        ]
        return replace(self, moves=tuple(moves))

    def move_panel(self, rig: Object, back: bool = False) -> None:
        for plural, index, name, frame in self.moves:
            old, new = (frame + self.by, frame) if back else (frame, frame + self.by)
            for entry in getattr(rig.bodydouble, plural)[index : index + 1]:
                if getattr(entry, name) == old:
                    setattr(entry, name, new)

    def move_keys(self, item: Object) -> None:
        """In its active Action. Keys within the beat, such as the fingers', are spread over it."""
        for curve in own_curves(item):
            keys = keyframes.read(curve)
            share = np.interp(keys["co"][:, 0], (self.first - 1, self.last), (0, 1))
            for name in keyframes.POINTS:
                keys[name][:, 0] += self.by * share
            keyframes.write(curve, keys)

    def move_passages(self, ledger: Ledger) -> None:
        ledger.passages = [
            replace(each, first=self.frame(each.first), last=self.frame(each.last))
            for each in ledger.passages
        ]

    def report(self, report: Report) -> Report:
        """What it says of later frames moves, and what it says of the beat's is left out."""

        def moved(entry: Any) -> Any:
            if hasattr(entry, "frames"):
                return replace(entry, frames=tuple(map(self.frame, entry.frames)))
            return replace(entry, frame=self.frame(entry.frame))

        kept = without(report, self.first, self.last)
        fields: Any = {name: tuple(map(moved, getattr(kept, name))) for name in TIMED_RESULTS}
        return replace(kept, warnings=tuple(span.sentence for span in fields["spans"]), **fields)


def as_taken(rig: Object, made_from: Mapping[str, Any], plural: str) -> list[Any]:
    """For each entry of one of the panel's lists, what the take has of it, or None if it is new."""
    entries, (key, names) = remember(rig)["settings"][plural], TIMED[plural]
    # Redoing one beat leaves the others on the frames that they had, whatever the panel says.
    saved = {**made_from["settings"], **made_from.get("taken", {})}.get(plural, [])
    if len(saved) == len(entries):
        return list(saved)
    return [
        min(
            (each for each in saved if each[key] == entry[key]),
            key=lambda each: abs(each[names[0]] - entry[names[0]]),
            default=None,
        )
        for entry in entries
    ]
