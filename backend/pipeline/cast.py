"""The takes of one shot's characters, gathered into one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from ...bridge.actor import described
from ...bridge.engines import NO_ENGINE
from ...bridge.report import Report, Span, TaskResult
from ...bridge.shot import Shot
from ...bridge.take import Take
from ...rigs import smpl
from ...rigs.motion import Motion
from ..clearance import nearest_parts, overlap
from ..physics.verdict import spells
from ..report import touches
from .finish import Draft
from .in_hand import shared_props

_UNTOUCHING = "Isaac Gym simulates each character apart, so they cannot touch. Use MuJoCo for that."


def together(shot: Shot, takes: Sequence[Take]) -> Take:
    """One take from those of `Shot.solos`, with warnings of what no simulation kept apart."""
    if not shot.others:
        return takes[0]
    cast, is_simulated = dict(zip(shot.names, takes, strict=True)), shot.physics != "off"
    is_shared = is_simulated and shot.simulator == "mujoco"
    spans: dict[str, list[Span]] = defaultdict(list)
    for name, span in () if is_shared else _collisions(shot, cast):
        spans[name].append(span)
    general = [_UNTOUCHING] * (is_simulated and not is_shared)
    own, *others = (warned(take, spans[name], general) for name, take in cast.items())
    return replace(
        own,
        props=shared_props(takes, shot.frames[0]),
        others={
            actor.name: replace(take, props={})
            for actor, take in zip(shot.others, others, strict=True)
        },
    )


def unchanged(shot: Shot, animation: Motion) -> Take:
    """A partner's take."""
    return Take(animation, Report(False, False, 0.0, 0.0, (), (), NO_ENGINE, "off", shot.seed))


def with_touches(take: Take, name: str, drafts: dict[str, Draft], partners: Sequence[str]) -> Take:
    """One character's take, with whom it touched in the simulation of all those drafts."""
    if (simulated := drafts[name].simulated) is None:
        return take
    meant = [
        (other if own == name else own, frames)
        for own, draft in drafts.items()
        for other, frames in _meant(draft.shot, draft.tasks)
        if name in (own, other)
    ]
    names = [*drafts, *partners]
    report = replace(take.report, touches=touches.touches(simulated, names))
    report = _without_jolts(report, meant)
    return warned(replace(take, report=report), list(touches.spans(simulated, names, meant)), [])


def _without_jolts(report: Report, meant: Sequence[touches.Meant]) -> Report:
    """Leaving the plan is no fault in a body that was asked to go at another, and got there."""
    touched = {touch.character for touch in report.touches}
    asked = [frames for other, frames in meant if other in touched]
    jolts = [
        span
        for span in report.spans
        if span.kind == "strayed"
        and any(first <= span.frames[0] and span.frames[1] <= last for first, last in asked)
    ]
    said = {span.sentence for span in jolts}
    return replace(
        report,
        spans=tuple(span for span in report.spans if span not in jolts),
        warnings=tuple(text for text in report.warnings if text not in said),
    )


def warned(take: Take, spans: list[Span], general: list[str]) -> Take:
    spans, report = sorted(spans, key=lambda span: span.frames), take.report
    warnings = (*report.warnings, *(span.sentence for span in spans), *general)
    physical = report.physical and not any(span.kind == "collision" for span in spans)
    report = replace(report, physical=physical, warnings=warnings, spans=(*report.spans, *spans))
    return replace(take, report=report)


def _meant(shot: Shot, tasks: Sequence[TaskResult]) -> Iterator[touches.Meant]:
    """Whom a character is asked to touch, and when."""
    for beat in shot.beats:
        if beat.task and beat.task.character is not None:
            # The task before it may have let it start early.
            early = [t.frames[0] for t in tasks if (t.text, t.kind) == (beat.text, beat.task.kind)]
            yield beat.task.character, (min([beat.frames[0], *early]), beat.frames[1])
    for target in shot.targets:
        if target.character is not None:
            yield target.character, (target.frame - round(shot.fps), target.frame + round(shot.fps))


def _collisions(shot: Shot, cast: dict[str, Take]) -> Iterator[tuple[str, Span]]:
    advice = "Leave them more room or time" + ", or turn physics on" * (shot.physics == "off")
    first = shot.frames[0]
    for pair in combinations(cast, 2):
        if set(pair) <= shot.partners.keys():
            continue
        one, other = (cast[name].motion for name in pair)
        depths = overlap(one, other)
        graze = touches.GRAZE * min(smpl.size(one.skeleton), smpl.size(other.skeleton))
        for start, stop in spells(depths > graze, shot.fps):
            parts = nearest_parts(one, other, start + int(depths[start:stop].argmax()))
            for (name, met), (own, theirs) in ((pair, parts), (pair[::-1], parts[::-1])):
                text = (
                    f"The body passes through {described(met)}, by up to "
                    f"{depths[start:stop].max() * 100:.0f} cm, with its {own} in their {theirs}. "
                    f"{advice}."
                )
                yield name, Span((first + start, first + stop - 1), "collision", text)
