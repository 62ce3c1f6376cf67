"""The characters of one shot: made side by side, and then gathered into one take."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...bridge.actor import blaming, described
from ...bridge.engines import TRAITS
from ...bridge.report import Span
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ...rigs import smpl
from ..clearance import nearest_parts, overlap
from ..physics.verdict import spells

# Two default characters must be this deep in each other, in metres, to count as passing through.
_GRAZE = 0.03


def side_by_side(
    groups: Mapping[str, Generator[Chunk, None, list[Take]]],
) -> Generator[Chunk, None, list[Take]]:
    """Run groups of characters in turns, and return all their takes in order.

    The one that is least far on goes next, so that a preview shows them all moving.

    Args:
        groups: By the name of each one's first character.
    """
    progress = dict.fromkeys(groups, 0.0)
    takes: dict[str, list[Take]] = {}
    with ExitStack() as stack:
        for chunks in groups.values():
            stack.enter_context(closing(chunks))
        while waiting := [name for name in groups if name not in takes]:
            name = min(waiting, key=progress.__getitem__)
            try:
                with blaming(name):
                    chunk = next(groups[name])
            except StopIteration as end:
                takes[name] = end.value
            else:
                progress[name], actor = chunk.progress, chunk.actor or name
                yield replace(chunk, progress=sum(progress.values()) / len(progress), actor=actor)
    return [take for name in groups for take in takes[name]]


def together(shot: Shot, takes: Sequence[Take]) -> Take:
    """One take from those of `Shot.solos`, with warnings of what their simulations missed."""
    if not shot.others:
        return takes[0]
    cast = dict(zip(shot.names, takes, strict=True))
    movers = {prop: _mover(cast, prop) for prop in takes[0].props}
    spans: dict[str, list[Span]] = defaultdict(list)
    for name, span in (*_collisions(shot, cast), *_idle_touches(shot, cast, movers)):
        spans[name].append(span)
    unshared = [
        "Each character has a simulation of its own, so a prop with a mass answers to one of "
        "them only, and may pass through the others."
    ] * bool(movers)
    own, *others = (warned(take, spans[name], unshared) for name, take in cast.items())
    return replace(
        own,
        props={prop: cast[name].props[prop] for prop, name in movers.items()},
        others={
            actor.name: replace(take, props={})
            for actor, take in zip(shot.others, others, strict=True)
        },
    )


def warned(take: Take, spans: list[Span], general: list[str]) -> Take:
    spans, report = sorted(spans, key=lambda span: span.frames), take.report
    warnings = (*report.warnings, *(span.sentence for span in spans), *general)
    physical = report.physical and not any(span.kind == "collision" for span in spans)
    report = replace(report, physical=physical, warnings=warnings, spans=(*report.spans, *spans))
    return replace(take, report=report)


def _collisions(shot: Shot, cast: dict[str, Take]) -> Iterator[tuple[str, Span]]:
    advice = "Use the engine cloc, which steers them round each other, or keep their ways apart."
    if TRAITS[shot.engine].acts_groups:
        advice = "Leave them more room or time, raise the guidance, or try another seed."
    first = shot.frames[0]
    for pair in combinations(cast, 2):
        one, other = (cast[name].motion for name in pair)
        depths = overlap(one, other)
        graze = _GRAZE * min(smpl.size(one.skeleton), smpl.size(other.skeleton))
        for start, stop in spells(depths > graze, shot.fps):
            parts = nearest_parts(one, other, start + int(depths[start:stop].argmax()))
            for (name, met), (own, theirs) in ((pair, parts), (pair[::-1], parts[::-1])):
                text = (
                    f"The body passes through {described(met)}, by up to "
                    f"{depths[start:stop].max() * 100:.0f} cm, with its {own} in their {theirs}. "
                    f"{advice}"
                )
                yield name, Span((first + start, first + stop - 1), "collision", text)


def _mover(cast: dict[str, Take], prop: str) -> str:
    """Whose simulation of a prop is kept: of those who touch it, the one that takes it farthest.

    A prop that nobody touches may still be knocked by another prop.
    """

    def claim(name: str) -> tuple[bool, float]:
        steps = np.diff(cast[name].props[prop].positions, axis=0)
        return any(_touches(cast[name], prop)), float(np.linalg.norm(steps, axis=-1).sum())

    return max(cast, key=claim)


def _touches(take: Take, prop: str) -> list[bool]:
    return [any(each.prop == prop for each in frame.contacts) for frame in take.report.frames]


def _idle_touches(
    shot: Shot, cast: dict[str, Take], movers: dict[str, str]
) -> Iterator[tuple[str, Span]]:
    first = shot.frames[0]
    for prop, mover in movers.items():
        text = (
            f'The prop "{prop}" does not answer this touch: it moves as {described(mover)} '
            "moved it. Let one character touch it, or make it fixed."
        )
        for name in (name for name in cast if name != mover):
            for start, stop in spells(np.array(_touches(cast[name], prop), dtype=bool), shot.fps):
                yield name, Span((first + start, first + stop - 1), "prop", text)
