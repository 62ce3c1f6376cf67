"""One report for a take of which a part has been generated again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...bridge.report import Hold, Report

TIMED_RESULTS = (
    "targets",
    "tasks",
    "spans",
    "frames",
    "keys",
    "gaps",
    "paths",
    "understood",
    "touches",
    "holds",
)


def without(report: Report, first: float, last: float) -> Report:
    """Less the results that bear on these frames."""
    fields: Any = {
        name: tuple(
            e for e in getattr(report, name) if _frames(e)[1] < first or _frames(e)[0] > last
        )
        for name in TIMED_RESULTS
    }
    fields["holds"] = tuple(
        replace(hold, frames=(int(start), int(end)))
        for hold in report.holds
        for begun, ended in [hold.frames]
        for start, end in ((begun, min(ended, first - 1)), (max(begun, last + 1), ended))
        if start <= end
    )
    return replace(report, **fields)


def amended(earlier: Report | None, part: Report, first: float, last: float) -> Report:
    """The earlier report, with the part's in place of what it says of these frames."""
    if earlier is None:
        return part
    rest = without(earlier, first, last)

    def merged(name: str) -> tuple[Any, ...]:
        before = [entry for entry in getattr(rest, name) if _frames(entry)[1] < first]
        after = [entry for entry in getattr(rest, name) if _frames(entry)[0] > last]
        return (*before, *getattr(part, name), *after)

    fields: dict[str, Any] = {name: merged(name) for name in TIMED_RESULTS}
    fields["holds"] = joined_holds(fields["holds"])
    kept = [span for span in earlier.spans if span in fields["spans"] and span not in part.spans]
    texts = tuple(span.text for span in kept)
    warnings = (*(text for text in earlier.warnings if text.endswith(texts)), *part.warnings)
    if not part.frames or (np.diff([frame.frame for frame in fields["frames"]]) != 1).any():
        fields["frames"] = part.frames
    assists = [frame.assist for frame in fields["frames"]] or [0.0]
    return replace(
        part,
        fell=part.fell or any(span.kind == "fall" for span in kept),
        physical=part.physical and earlier.physical,
        assist_mean=float(np.mean(assists)),
        assist_peak=max(part.assist_peak, *assists),
        warnings=warnings,
        **fields,
    )


def joined_holds(holds: Sequence[Hold]) -> tuple[Hold, ...]:
    """With each that goes on from another made part of that one."""
    ends: dict[tuple[str, str, int], Hold] = {}
    for hold in holds:
        (first, last), hand = hold.frames, (hold.prop, hold.joint)
        earlier = ends.pop((*hand, first - 1), hold)
        ends[*hand, last] = replace(hold, frames=(earlier.frames[0], last))
    return tuple(sorted(ends.values(), key=lambda hold: hold.frames))


def _frames(entry: Any) -> tuple[int, int]:
    return entry.frames if hasattr(entry, "frames") else (entry.frame, entry.frame)
