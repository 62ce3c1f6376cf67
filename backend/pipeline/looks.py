"""Looks at other characters. The shot is made without them first, so that every way is known."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...bridge.looks import Look
from ...bridge.shot import Shot
from ...bridge.take import Chunk
from ...rigs import smpl
from ...rigs.motion import Motion
from ..report import looks
from ..report.take_report import is_acted
from .cast import warned
from .retakes import Making, changed


def with_looks(shot: Shot, make: Callable[[dict[str, Shot]], Making]) -> Making:
    """Each character's take, with warnings of the looks that it could not hold.

    Args:
        make: Makes all the characters' takes from their own shots, whose looks are all at points.
    """
    cast = dict(zip(shot.names, shot.solos(), strict=True))
    if is_acted(shot) or not any(solo.looks for solo in cast.values()):
        return (yield from make(cast))
    seen = {look.character for solo in cast.values() for look in solo.looks} - {None}
    motions, passes = shot.partners, 1 + bool(seen - shot.partners.keys())
    for done in range(passes):

        def shown(chunk: Chunk, done: int = done) -> Chunk:
            return replace(chunk, progress=(done + chunk.progress) / passes)

        placed = {name: _at_points(solo, motions) for name, solo in cast.items()}
        takes = dict(zip(cast, (yield from changed(make(placed), shown)), strict=True))
        motions = {name: take.motion for name, take in takes.items()}
    return [
        warned(takes[name], list(looks.spans(_at_points(solo, motions), motions[name])), [])
        for name, solo in cast.items()
    ]


def _is_at_someone(look: Look) -> bool:
    return look.character is not None


def _at_points(shot: Shot, motions: Mapping[str, Motion]) -> Shot:
    """The shot with each look at a character as one at its eyes, or with none before it is made."""

    def placed(look: Look) -> Look:
        if look.character is None:
            return look
        first, last = (frame - shot.frames[0] for frame in look.frames)
        eyes = smpl.eye_positions(motions[look.character][first : last + 1])
        return replace(look, character=None, positions=eyes.tolist(), name=look.label)

    if not any(map(_is_at_someone, shot.looks)):
        return shot
    looks = (placed(look) for look in shot.looks if look.character in (None, *motions))
    return replace(shot, looks=tuple(looks))
