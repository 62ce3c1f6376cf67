"""One report for a take of which a part has been generated again."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...bridge.report import Report


def amended(earlier: Report | None, part: Report, first: float, last: float) -> Report:
    """The earlier report, with the part's in place of what it says of these frames."""
    if earlier is None:
        return part

    def merged(name: str) -> tuple[Any, ...]:
        old = getattr(earlier, name)
        before = [entry for entry in old if _frames(entry)[1] < first]
        return (*before, *getattr(part, name), *(e for e in old if _frames(e)[0] > last))

    names = ("targets", "tasks", "spans", "frames", "keys", "gaps", "paths", "understood")
    fields: dict[str, Any] = {name: merged(name) for name in names}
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


def _frames(entry: Any) -> tuple[int, int]:
    return entry.frames if hasattr(entry, "frames") else (entry.frame, entry.frame)
