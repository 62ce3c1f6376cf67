"""Looks at other characters. Whoever is looked at is made first, so that its way is known."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...bridge.looks import Look
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ...rigs import smpl
from ..report import looks
from ..report.take_report import is_acted
from .cast import warned
from .retakes import Making, changed


def with_looks(shot: Shot, make: Callable[[dict[str, Shot]], Making]) -> Making:
    """Each character's take, with warnings of the looks that it could not hold.

    One that both looks and is looked at is made twice. A look does not change its way.

    Args:
        make: Makes some characters' takes from their own shots, whose looks are all at points.
    """
    cast = dict(zip(shot.names, shot.solos(), strict=True))
    if is_acted(shot) or not any(solo.looks for solo in cast.values()):
        return (yield from make(cast))
    seen = {look.character for solo in cast.values() for look in solo.looks}
    lookers = [name for name, solo in cast.items() if any(map(_is_at_someone, solo.looks))]
    first = [name for name in cast if name in seen or name not in lookers]
    takes: dict[str, Take] = {}
    done, total = 0, len(first) + len(lookers)
    for names in filter(None, (first, lookers)):

        def shown(chunk: Chunk, done: int = done, count: int = len(names)) -> Chunk:
            return replace(chunk, progress=(done + count * chunk.progress) / total)

        made = yield from changed(make({n: _at_points(cast[n], takes) for n in names}), shown)
        takes, done = takes | dict(zip(names, made, strict=True)), done + len(names)
    return [
        warned(takes[name], list(looks.spans(_at_points(solo, takes), takes[name].motion)), [])
        for name, solo in cast.items()
    ]


def _is_at_someone(look: Look) -> bool:
    return look.character is not None


def _at_points(shot: Shot, takes: Mapping[str, Take]) -> Shot:
    """The shot with each look at a character as one at its eyes, or with none before it is made."""

    def placed(look: Look) -> Look:
        if look.character is None:
            return look
        first, last = (frame - shot.frames[0] for frame in look.frames)
        eyes = smpl.eye_positions(takes[look.character].motion[first : last + 1])
        return replace(look, character=None, positions=eyes.tolist(), name=look.label)

    if not any(map(_is_at_someone, shot.looks)):
        return shot
    looks = (placed(look) for look in shot.looks if look.character in (None, *takes))
    return replace(shot, looks=tuple(looks))
