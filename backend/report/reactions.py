"""What a report says, and leaves unsaid, where the body followed its reflexes."""

from collections.abc import Iterable, Sequence

from ...bridge.report import Span
from ..physics.reflexes.episodes import FALLS
from ..physics.trajectory import Reaction
from .frames import Simulated

_OF_THE_PLAN = ("impossible", "unsupported", "strayed", "blocked")


def told(simulated: Simulated, spans: Sequence[Span]) -> list[Span]:
    """The simulation's spans, less the faults of a plan that the body was not held to."""
    shot, own = simulated.shot, simulated.frames_in(Reaction.STAGGER, *FALLS)
    kept = [span for span in spans if span.kind not in _OF_THE_PLAN or not _meets(span, own)]
    if shot.motion is None:
        return kept
    last = shot.frames[1]
    text = "The character staggers, and the rest of the motion goes on from where it ends up."
    staggers = simulated.frames_in(Reaction.STAGGER)
    falls = simulated.frames_in(*FALLS)
    kept += [Span(f, "strayed", text) for f in staggers if not any(f[1] <= s for s, _ in falls)]
    firm = max((each.frames[1] for each in shot.limp), default=last) + 1
    if firm <= last and any(end == last for _, end in simulated.frames_in(Reaction.LET_FALL)):
        text = (
            "The character stays down after its limp range, since the motion does not get up from "
            'there. Generate a beat such as "get up" to follow it.'
        )
        kept.append(Span((firm, last), "strayed", text))
    return kept


def unexcused(simulated: Simulated | None, misses: Iterable[Span]) -> list[Span]:
    """Of beats whose action does not show, those in which the body was not let fall."""
    falls = simulated.frames_in(Reaction.LET_FALL) if simulated else []
    return [span for span in misses if not _meets(span, [(first, first) for first, _ in falls])]


def _meets(span: Span, ranges: Sequence[tuple[int, int]]) -> bool:
    return any(first <= span.frames[1] and span.frames[0] <= last for first, last in ranges)
