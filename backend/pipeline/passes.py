"""The one way from a shot to its take: which passes it needs, and their chunks."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...bridge.engines import TRAITS
from ...bridge.shot import Shot
from ...bridge.take import Chunk
from ...rigs.ik import bend_toes
from ...rigs.motion import concatenate
from ..cloc.engine import ClocEngine
from ..diffusion.features import FPS
from ..engine.interface import Engine, Outcome, Piece
from ..engine.planning import PlanningEngine, tracker_of
from ..live import Live, Translated
from ..physics.conditions import conditions_of
from ..physics.rewinding import supersede
from ..physics.simulate import Simulation, follow, simulate
from ..physics.simulator import Simulator
from ..physics.trajectory import join
from ..physics.world import World
from ..pin.arms import cleared_take
from ..report.frames import Simulated
from ..report.take_report import is_acted
from ..script.beats import Script
from ..script.timeline import Timeline
from .cast import side_by_side, together
from .finish import Draft, finish
from .gaps import Filler
from .keyed import fill_shot
from .layers import layered, on_locked_legs, plain
from .looks import with_looks
from .loop import play
from .models import Models
from .out_of_memory import Events
from .retakes import Making, changed, with_retakes
from .setting import Setting
from .trackers import controller_for, simulator_for

# The first pass's part of the work: of a final take, and of a keyed take with physics.
_PREVIEW_SHARE, _FILLING_SHARE = 0.4, 0.2


def make(shot: Shot, models: Models, record: bool, live: Live | None) -> Events:
    """Yield chunks, and last the take. Arguments are as for `Backend.generate`."""

    def made(cast: dict[str, Shot]) -> Making:
        tied = any(t.character is not None for solo in cast.values() for t in solo.targets)
        groups = (
            [cast] if tied or TRAITS[shot.engine].acts_groups else [{n: s} for n, s in cast.items()]
        )
        return side_by_side(
            {
                name: _made(group, models, simulator, record and not name, live)
                for group in groups
                for name in [next(iter(group))]
            }
        )

    with closing(simulator_for(shot)) as simulator:
        takes = yield from with_looks(shot, made)
    yield together(shot, takes)


def _made(
    cast: dict[str, Shot], models: Models, simulator: Simulator, record: bool, live: Live | None
) -> Making:
    """A group's takes, made in the setting of its first character."""
    name, shot = next(iter(cast.items()))
    setting = Setting(shot)

    def once(first: Shot) -> Making:
        own = {each: setting.scaling.of(solo) for each, solo in (cast | {name: first}).items()}
        steering = live and Translated(live, setting.scaling.of)
        group = _Group(own, models, simulator, record, steering, setting.stage)
        drafts = yield from changed(group.drafts(), partial(setting.chunk, cast))
        pairs = zip(drafts, cast.values(), strict=True)
        return [setting.take(solo, finish(draft, models)) for draft, solo in pairs]

    return once(shot) if live or is_acted(shot) or len(cast) > 1 else with_retakes(shot, once)


@dataclass(frozen=True)
class _Group:
    """Characters that are made in step, in one world.

    Attributes:
        cast: Each one's own shot, by its name.
        stage: As for a `World`.
    """

    cast: dict[str, Shot]
    models: Models
    simulator: Simulator
    record: bool
    live: Live | None
    stage: float

    def drafts(self) -> Generator[Chunk, None, list[Draft]]:
        shot = next(iter(self.cast.values()))
        if shot.motion is not None and not shot.loop:
            draft = layered(Draft(shot, shot.motion), shot, self.models)
            return [(yield from self._simulated(_cleared(draft), 0.0))]
        if is_acted(shot) or not (shot.is_keyed or shot.locks_legs):
            return (yield from self._played(shot))
        share = 1.0 if shot.physics == "off" else _FILLING_SHARE
        if shot.locks_legs:
            draft = yield from on_locked_legs(shot, self.models, share)
        else:
            draft = yield from fill_shot(plain(shot), Filler(self.models), share)
            draft = layered(draft, shot, self.models)
        draft = _cleared(draft, splays=shot.locks_legs)
        if shot.physics == "off" or shot.frame_count < 2:
            return [draft]
        return [(yield from self._simulated(draft, share))]

    def _played(self, shot: Shot, begun: float = 0.0) -> Generator[Chunk, None, list[Draft]]:
        """Run the engine. A final take that was planned is its preview performed again.

        Args:
            begun: The progress of a preview that has proved to be of no use.
        """
        scripts = [Script(Timeline(solo), name=name) for name, solo in self.cast.items()]
        # A task depends on what the final body does. A push would be no surprise the second time.
        has_task = any(beat.task for beat in shot.beats)
        reacts = self.live or scripts[1:] or shot.pushes or has_task or shot.limp_ranges or begun
        twice = shot.physics == "final" and not (reacts or is_acted(shot))
        engine = self._engine(shot, "preview" if twice else shot.physics)
        world = None if shot.physics == "off" else self._world(self.record and not twice)
        share, length = _PREVIEW_SHARE if twice else 1.0, scripts[0].timeline.length
        rewinding = None
        if isinstance(engine, PlanningEngine) and len(scripts) == 1:
            rewinding = partial(engine.rewinding, lasting=vars(self.models).values())
        turns = play(engine, scripts, world, self.live, rewinding)
        made = yield from self._shown(turns, length, begun, share)
        if twice and made[0].trajectory and made[0].trajectory.reactions.any():
            # No tracker can perform a fall again.
            return (yield from self._played(shot, share))
        if twice:
            world = self._world(self.record)
            made = [(yield from self._again(scripts[0].timeline, made[0], world))]
        drafts = list(map(_drafted, scripts, made, engine.outcomes()))
        motions = {name: draft.motion for name, draft in zip(self.cast, drafts, strict=True)}
        own, *others = (replace(draft, others=motions) for draft in drafts)
        return [replace(own, record=world.record if world else None), *others]

    def _world(self, record: bool) -> World:
        return World(self.simulator, record, self.stage)

    def _engine(self, shot: Shot, quality: str) -> Engine:
        if is_acted(shot):
            return ClocEngine(self.models.cloc)
        planners = [self.models.planner(shot.engine) for _ in self.cast]
        controller = controller_for(shot, self.models)
        return PlanningEngine(planners, controller, quality, bool(self.live), leads_in=True)

    def _again(
        self, timeline: Timeline, preview: Piece, world: World
    ) -> Generator[Chunk, None, Piece]:
        assert preview.trajectory
        tracker = tracker_of(timeline, "final", controller_for(timeline.shot, self.models), world)
        turns = ([Piece(p.motion, p)] for p in follow(tracker, preview.trajectory.motion))
        (final,) = yield from self._shown(turns, timeline.length, _PREVIEW_SHARE, 1.0)
        assert final.trajectory
        # A pose that is held after a blow-up is easy to perform, but it is not the take.
        unstable = final.trajectory.unstable | preview.trajectory.unstable
        return Piece(final.motion, replace(final.trajectory, unstable=unstable))

    def _simulated(self, draft: Draft, begun: float) -> Generator[Chunk, None, Draft]:
        """Simulate a shot's own motion, or its in-betweens."""
        shot, motion = draft.shot, draft.motion
        planned: dict[str, Any] = {"beats": (), "paths": (), "velocities": (), "loop": False}
        planned |= {"limp": shot.limp_ranges, "trim": False, "speed": None}
        existing = replace(shot, motion=motion, history=None, future=None, **planned)
        controller, world = controller_for(shot, self.models), self._world(self.record)
        conditions, done = conditions_of(existing), list[Simulation]()

        def turns() -> Iterable[list[Piece]]:
            for event in simulate(
                motion, shot.props, shot.physics, False, conditions, controller, world
            ):
                if isinstance(event, Simulation):
                    done.append(event)
                else:
                    yield [Piece(event.motion, event)]

        length = (shot.frame_count - 1) / shot.fps * FPS
        yield from self._shown(turns(), length, begun, 1.0, shot.seconds(shot.frames[0]))
        simulated = Simulated(existing, done[0].opening, done[0].trajectory, floor_allowed=True)
        return replace(
            draft,
            motion=done[0].motion,
            simulated=simulated,
            record=done[0].record,
            reference=motion,
        )

    def _shown(
        self,
        turns: Iterable[Sequence[Piece]],
        length: float,
        begun: float,
        ended: float,
        after: float = 0.0,
    ) -> Generator[Chunk, None, list[Piece]]:
        """Yield chunks whose progress runs from ``begun`` to ``ended``, and return each whole.

        Args:
            after: The time that the first frame follows.
        """
        shown: dict[int, list[Piece]] = {}
        now, progress = 0, begun
        for turn in turns:
            now = turn[0].trajectory.start if turn[0].trajectory else now
            pieces = [replace(piece, motion=bend_toes(piece.motion)) for piece in turn]
            supersede(shown, now, pieces)
            start, now = after + (now + 1) / FPS, now + len(turn[0].motion)
            progress = max(progress, ended - (ended - begun) * max(1 - now / length, 0))
            for name, piece in zip(self.cast, pieces, strict=True):
                yield Chunk(piece.motion, start, progress, name)
        return [_joined(pieces) for pieces in zip(*shown.values(), strict=True)]


def _cleared(draft: Draft, splays: bool = False) -> Draft:
    return replace(draft, motion=cleared_take(draft.shot, draft.motion, splays))


def _joined(pieces: Sequence[Piece]) -> Piece:
    parts = [piece.trajectory for piece in pieces if piece.trajectory]
    return Piece(concatenate([piece.motion for piece in pieces]), join(parts) if parts else None)


def _drafted(script: Script, whole: Piece, outcome: Outcome) -> Draft:
    """What an engine made, on the shot's own frames."""
    if is_acted(script.timeline.shot) and whole.trajectory:
        # The default body acted it, so this is the last step in fitting it to the character.
        fitted = cleared_take(script.timeline.shot, whole.motion, splays=True)
        whole = Piece(fitted, replace(whole.trajectory, motion=fitted))
    motion, simulated = script.timeline.on_shot_frames(whole.motion), None
    first = script.timeline.shot.frames[0]
    shot = script.timeline.shot.within(range(first, first + len(motion)))
    if whole.trajectory and outcome.opening:
        allowed = outcome.floor_allowed[: len(whole.motion)]
        simulated = Simulated(shot, outcome.opening, whole.trajectory, allowed)
    return Draft(shot, motion, simulated, tasks=script.results, acted=outcome.acted)
