"""A shot acted by the policy: every character in its own simulation, all in step."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.ik import bend_toes
from ...rigs.motion import Motion
from ..cloc.fitting import for_default_body, on_character
from ..cloc.guide import Guide
from ..cloc.keys import Keys, led_in, on_keys
from ..cloc.model import Cloc
from ..cloc.plan import total
from ..cloc.rolling import Rolling
from ..cloc.steering import Walker
from ..diffusion.features import FPS
from ..live import Live
from ..physics.performance import Performance, join
from ..physics.policy.driven import Driven
from ..physics.policy.senses import columns, turned
from ..physics.simulator import MUJOCO, Simulator
from ..report.frames import Staged, conditions_of
from ..report.making import make_report
from ..scene.props import Scene
from ..script.timeline import Timeline
from .finish import cut_short, with_record

# The frames of a chunk, which is also how often routes and live revisions are looked at.
_CHUNK = 8
_PACE = columns("speed_centre")[:2]


def act(
    policy: Cloc,
    shot: Shot,
    record: bool = False,
    live: Live | None = None,
    simulator: Simulator = MUJOCO,
) -> Generator[Chunk, None, list[Take]]:
    """Yield chunks for each character in turn, and return a take for each of `Shot.solos`."""
    cast = [
        _Character(policy, solo, record and not at, simulator)
        for at, solo in enumerate(shot.solos())
    ]
    now, length = 0, cast[0].timeline.length
    while now < length and not (now and live and live.finished):
        if live and (revised := live.collect()):
            for character, solo in zip(cast, revised.solos(), strict=True):
                character.revise(solo)
        start, stop = now, min(now + _CHUNK, length)
        for character in cast:
            character.look(start)
        for frame in range(start, stop):
            seen = [character.outlook() for character in cast]
            for at, character in enumerate(cast):
                character.step(frame, seen[:at] + seen[at + 1 :])
        now = stop
        for name, character in zip(shot.names, cast, strict=True):
            yield Chunk(character.latest(), (start + 1) / FPS, now / length, name)
    return [character.take() for character in cast]


class _Character:
    """Attributes:
    timeline: The shot's own. The body follows a second one, in its own world.
    """

    def __init__(self, policy: Cloc, shot: Shot, record: bool, simulator: Simulator) -> None:
        self.timeline, self._size = Timeline(led_in(shot)), smpl.size(shot.character)
        self._shot, self._own = shot, Timeline(for_default_body(self.timeline.shot))
        own, self._stride = self._own.shot, policy.config.stride
        self._body = Driven(self._own.history, own.props, record, conditions_of(own), simulator)
        self._rolling = Rolling(policy, 1, np.random.default_rng(shot.seed))
        self._keys = Keys(self._own)
        self._guide = Guide(self._own, self._keys.goals)
        self._last = self._body.opening
        self._parts: list[Performance] = []

    def revise(self, shot: Shot) -> None:
        self.timeline.revise(shot)
        self._own.revise(for_default_body(shot))
        self._body.revise(self._own.obstacles, conditions_of(self._own.shot).pushes)

    def look(self, now: int) -> None:
        self._guide.look(now, Scene(self._last.motion, self._own.obstacles, self._last.props))

    def outlook(self) -> tuple[Walker, FloatArray]:
        """Where it is and plans to be, in the shot's world, for the others to avoid."""
        walker, rolling = self._walker(), self._rolling
        places = rolling.plan.points[0, :, 0, :2]
        if rolling.fresh[0] or self._body.collapsed:
            places = np.broadcast_to(walker.place, places.shape)
        return _scaled((walker, places), self._size)

    def step(self, now: int, others: Sequence[tuple[Walker, FloatArray]]) -> None:
        body, rolling = self._body, self._rolling
        if body.collapsed:
            body.step(None)
            return
        plan, costs, keys = rolling.plan, [], None
        plan = replace(plan, points=plan.points[0], headings=plan.headings[0])
        if self._own.shot.guidance:
            others = [_scaled(other, 1 / self._size) for other in others]
            costs = list(self._guide.costs(now, plan, self._walker(), others))
            keys = self._keys.at(now - 1 + plan.frames, self._stride / 2)
            keys = (keys if rolling.fresh[0] else self._guide.with_arms(now, plan, keys))[None]
        slope = total(costs, plan)
        slope = replace(slope, points=slope.points[None], headings=slope.headings[None])
        body.step(rolling.step(body.senses[None], body.spot[None], slope, keys).targets[0])

    def latest(self) -> Motion:
        """The frames since the last call."""
        self._last = self._body.performance()
        self._parts.append(on_character(self._last, self._shot.character))
        return bend_toes(self._parts[-1].motion)

    def take(self) -> Take:
        whole = join(self._parts)
        simulated = self.timeline.on_shot_frames(bend_toes(whole.motion))
        shot = cut_short(replace(self.timeline.shot, history=self._shot.history), len(simulated))
        opening = on_character(self._body.opening, shot.character)
        staged = Staged(shot, opening, whole, floor_allowed=False)
        motion = on_keys(shot, simulated) if shot.snap else simulated
        report = make_report(shot, motion, staged)
        if motion is not simulated:
            report = replace(report, physical=False)
        return with_record(Take(motion, report, staged.props()), self._body.record)

    def _walker(self) -> Walker:
        senses, spot = self._body.senses, self._body.spot
        return Walker(spot[:2], turned(senses[_PACE], spot[2]), spot[2])


def _scaled(outlook: tuple[Walker, FloatArray], scale: float) -> tuple[Walker, FloatArray]:
    walker, places = outlook
    return Walker(scale * walker.place, scale * walker.velocity, walker.heading), scale * places
