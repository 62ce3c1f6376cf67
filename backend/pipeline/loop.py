"""The stepping loop: directions go to an engine, and what it makes shapes the next ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..engine.interface import Engine, Piece
from ..live import Live
from ..physics.world import World
from ..scene.props import Scene
from ..script.beats import Script

# From what makes the next turn, and the object whose state that changes, to the turns.
Turns = Callable[[Callable[[], list[Piece] | None], object], Iterable[list[Piece]]]


def play(
    engine: Engine,
    cast: Sequence[Script],
    world: World | None = None,
    live: Live | None = None,
    rewinding: Turns | None = None,
) -> Iterator[list[Piece]]:
    """Yield each turn's piece for each character.

    Args:
        live: Revises the timelines between turns, and may end the take after the first.
        rewinding: Takes the turns, some of them more than once.
    """
    loop = _Loop(engine, cast, world)
    loop.revise(live)
    for pieces in rewinding(loop.turn, loop) if rewinding else iter(loop.turn, None):
        yield pieces
        if live and live.finished:
            return
        loop.revise(live)


class _Loop:
    def __init__(self, engine: Engine, cast: Sequence[Script], world: World | None) -> None:
        self._engine, self._cast, self._now = engine, cast, 0
        self._pieces = engine.start([script.timeline for script in cast], world)

    @property
    def _is_over(self) -> bool:
        return self._now >= self._cast[0].timeline.length

    def revise(self, live: Live | None) -> None:
        if live and not self._is_over and (revised := live.collect()):
            for script, solo in zip(self._cast, revised.solos(), strict=True):
                script.timeline.revise(solo)
            self._engine.revise()

    def turn(self) -> list[Piece] | None:
        if self._is_over:
            return None
        directions = [
            script.directions(self._now, self._scene(script, piece), self._engine.knows_postures)
            for script, piece in zip(self._cast, self._pieces, strict=True)
        ]
        self._pieces = pieces = self._engine.advance(directions)
        self._now += len(pieces[0].motion)
        for script, piece in zip(self._cast, pieces, strict=True):
            script.observe(self._now, self._scene(script, piece))
        return pieces

    def _scene(self, script: Script, piece: Piece) -> Scene:
        props, trajectory = script.timeline.shot.props, piece.trajectory
        cast = zip(self._cast, self._pieces, strict=True)
        others = {other.name: own.motion for other, own in cast if other is not script}
        if trajectory is None:
            return Scene(piece.motion, props, others=others)
        touches = [{(each.joint, each.prop) for each in frame} for frame in trajectory.contacts]
        return Scene(piece.motion, props, trajectory.props, touches, others)
