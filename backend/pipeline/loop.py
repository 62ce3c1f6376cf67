"""The stepping loop: directions go to an engine, and what it makes shapes the next ones."""

from collections.abc import Iterator, Sequence

from ..engine.interface import Engine, Piece
from ..live import Live
from ..physics.world import World
from ..scene.props import Scene
from ..script.beats import Script


def play(
    engine: Engine, cast: Sequence[Script], world: World | None = None, live: Live | None = None
) -> Iterator[list[Piece]]:
    """Yield each turn's piece for each character.

    Args:
        live: Revises the timelines between turns, and may end the take after the first.
    """
    now, pieces = 0, engine.start([script.timeline for script in cast], world)
    while now < cast[0].timeline.length and not (now and live and live.finished):
        if live and (revised := live.collect()):
            for script, solo in zip(cast, revised.solos(), strict=True):
                script.timeline.revise(solo)
            engine.revise()
        directions = [
            script.directions(now, _scene(script, piece), engine.knows_postures)
            for script, piece in zip(cast, pieces, strict=True)
        ]
        pieces = engine.advance(directions)
        yield pieces
        now += len(pieces[0].motion)
        for script, piece in zip(cast, pieces, strict=True):
            script.observe(now, _scene(script, piece))


def _scene(script: Script, piece: Piece) -> Scene:
    props, performance = script.timeline.shot.props, piece.performance
    if performance is None:
        return Scene(piece.motion, props)
    touches = [{(each.joint, each.prop) for each in frame} for frame in performance.contacts]
    return Scene(piece.motion, props, performance.props, touches)
