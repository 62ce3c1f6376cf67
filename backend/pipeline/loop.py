"""The stepping loop: directions go to an engine, and what it makes shapes the next ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..engine.interface import Engine, Piece
from ..live import Live
from ..physics.world import World
from ..scene.props import Scene, as_from
from ..script.beats import Script
from ..script.pairs import Pairs
from ..steering.crowd import crowd_of
from .carrying import Carrying, first_grips

# From what makes the next turn, and the object whose state that changes, to the turns.
Turns = Callable[[Callable[[], list[Piece] | None], object], Iterable[list[Piece]]]


def play(
    engine: Engine,
    cast: Sequence[Script],
    world: World | None = None,
    live: Live | None = None,
    rewinding: Turns | None = None,
    known: Mapping[str, Motion] | None = None,
) -> Iterator[list[Piece]]:
    """Yield each turn's piece for each character.

    Args:
        live: Revises the timelines between turns, and may end the take after the first.
        rewinding: Takes the turns, some of them more than once.
        known: The whole motion of each character that has one, at 30 fps from the frame before the
            first. It need not be of the cast.
    """
    loop = _Loop(engine, cast, world, known or {})
    loop.revise(live)
    for pieces in rewinding(loop.turn, loop) if rewinding else iter(loop.turn, None):
        yield pieces
        if live and live.finished:
            return
        loop.revise(live)


class _Loop:
    def __init__(
        self,
        engine: Engine,
        cast: Sequence[Script],
        world: World | None,
        known: Mapping[str, Motion],
    ) -> None:
        self._engine, self._cast, self._now, self._known = engine, cast, 0, known
        self._pieces = engine.start([script.timeline for script in cast], world)
        self._carrying = Carrying([] if world else [script.timeline for script in cast])
        self._apart = [name for name in known if name not in (script.name for script in cast)]
        self._pairs = Pairs(cast, known)
        self._crowd = crowd_of(self._latest()) if len(cast) + len(self._apart) > 1 else {}

    @property
    def _is_over(self) -> bool:
        return self._now >= self._cast[0].timeline.length

    def revise(self, live: Live | None) -> None:
        if live and not self._is_over and (revised := live.collect()):
            solos = dict(zip(revised.names, revised.solos(), strict=True))
            for script in self._cast:
                script.timeline.revise(solos[script.name])
            self._engine.revise()

    def turn(self) -> list[Piece] | None:
        if self._is_over:
            return None
        for name in self._apart:
            coming = self._known[name][self._now :]
            self._crowd[name].keeps_to(self._now, coming[:1], coming[1:])
        directions = {
            script.name: replace(asked, passerby=self._crowd.get(script.name))
            for script, scene in zip(self._cast, self._scenes(), strict=True)
            for asked in [script.directions(self._now, scene, self._engine.knows_postures)]
        }
        directions = self._pairs.over(self._now, directions)
        self._pieces = pieces = self._carrying.through(self._engine.advance([*directions.values()]))
        self._now += len(pieces[0].motion)
        for script, scene in zip(self._cast, self._scenes(), strict=True):
            script.observe(self._now, scene)
        self._pairs.observe(self._now, self._latest())
        return pieces

    def _latest(self) -> dict[str, Motion]:
        """Every character's frames of the last turn."""
        frames = self._now - np.arange(len(self._pieces[0].motion))[::-1]
        own = {s.name: piece.motion for s, piece in zip(self._cast, self._pieces, strict=True)}
        return own | {name: self._known[name].sample(frames) for name in self._apart}

    def _scenes(self) -> Iterator[Scene]:
        latest, grips = self._latest(), dict[str, Mapping[int, str]]()
        for script, piece in zip(self._cast, self._pieces, strict=True):
            later = piece.grips[-1] if piece.grips else {}
            grips[script.name] = later if self._now else first_grips(script.timeline.shot)
        for script, piece in zip(self._cast, self._pieces, strict=True):
            props, done = as_from(script.timeline.shot.props, self._now / FPS), piece.trajectory
            others = {name: motion for name, motion in latest.items() if name != script.name}
            contacts = done.contacts if done else ()
            rest = (own for name, own in grips.items() if name != script.name)
            yield Scene(
                piece.motion,
                props,
                piece.props,
                [{(each.joint, each.prop) for each in frame} for frame in contacts],
                others,
                grips=grips[script.name],
                taken=frozenset(name for own in rest for name in own.values()),
                offered={name: o.name for o in self._cast for name in o.offers(script.name)},
            )
