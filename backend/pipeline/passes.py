"""The one way from a shot to its take: which passes it needs, and their chunks."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from ...bridge.actor import blaming
from ...bridge.props import Prop
from ...bridge.shot import Shot
from ...bridge.take import Chunk
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..cloc.engine import ClocEngine
from ..diffusion.features import FPS
from ..engine.following import on_clock, unplanned
from ..engine.interface import Engine, Outcome, Piece
from ..engine.planning import PlanningEngine, tracker_of
from ..footing.soles import with_toes_bent
from ..live import Live, Translated
from ..physics.conditions import conditions_of
from ..physics.rewinding import supersede
from ..physics.simulate import Simulation, follow, simulate
from ..physics.simulator import Simulator
from ..physics.trajectory import join, joined_props
from ..physics.world import World
from ..pin.arms import cleared_take
from ..report.frames import Simulated
from ..report.take_report import is_acted
from ..scene.ground import ground_of
from ..scene.riding import Ride
from ..script.beats import Script
from ..script.timeline import Timeline
from .carrying import with_handling
from .cast import together, unchanged, with_touches
from .finish import Draft, finish
from .gaps import Filler
from .handled_keys import from_first_key, on_its_keys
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
        acting = {name: solo for name, solo in cast.items() if name not in shot.partners}
        done = yield from _made(acting, shot.partners, models, simulator, record, live)
        takes = dict(zip(acting, done, strict=True))
        for name, animation in shot.partners.items():
            takes[name] = unchanged(cast[name], animation[: len(done[0].motion)])
        return [takes[name] for name in cast]

    with closing(simulator_for(shot)) as simulator:
        takes = yield from with_looks(shot, made)
    yield together(shot, takes)


def _made(
    cast: dict[str, Shot],
    partners: dict[str, Motion],
    models: Models,
    simulator: Simulator,
    record: bool,
    live: Live | None,
) -> Making:
    """The takes of those who are no partners."""
    setting = Setting(*cast.values())
    setting.check(cast)
    scaling, shot = setting.scaling, cast[""]
    known = {
        name: replace(scaling, character=each.skeleton.scaled(scaling.factor)).of(each)
        for name, each in partners.items()
    }

    def once(seeded: dict[str, Shot]) -> Making:
        own = {name: setting.of(solo) for name, solo in seeded.items()}
        own |= {name: from_first_key(solo) for name, solo in own.items() if solo.handled}
        steering = live and Translated(live, setting.of)
        group = _Group(own, known, models, simulator, record, steering)
        drafts = yield from changed(group.drafts(), partial(setting.chunk, cast))
        motions = known | {name: draft.motion for name, draft in drafts.items()}
        takes = {name: finish(replace(d, others=motions), models) for name, d in drafts.items()}
        return [
            setting.take(solo, with_touches(takes[name], name, drafts, list(known)))
            for name, solo in cast.items()
        ]

    return once(cast) if live or is_acted(shot) else with_retakes(cast, once)


@dataclass(frozen=True)
class _Group:
    """Characters that are made in step, in one world.

    Attributes:
        cast: Each one's own shot, by its name.
        partners: As in `Shot`.
    """

    cast: dict[str, Shot]
    partners: dict[str, Motion]
    models: Models
    simulator: Simulator
    record: bool
    live: Live | None

    def drafts(self) -> Generator[Chunk, None, dict[str, Draft]]:
        """Those whose whole motion can be made beforehand come first. The rest go round them."""
        shot, drafts = self.cast[""], dict[str, Draft]()
        is_simulated = shot.physics != "off" and shot.frame_count > 1
        share, begun = (_FILLING_SHARE if is_simulated else 1.0) / len(self.cast), 0.0
        for name, solo in self.cast.items():
            if solo.motion is not None and not solo.loop:
                drafts[name] = _cleared(layered(Draft(solo, solo.motion), solo, self.models))
            elif (solo.is_keyed or solo.locks_legs) and not (is_acted(solo) or solo.handled):
                with blaming(name):
                    filling = self._filled(solo, share)
                    drafts[name] = yield from changed(filling, partial(_of, name, begun))
                begun += share
        if len(drafts) == len(self.cast) and not is_simulated:
            return drafts
        if drafts and len(self.cast) == 1 and not self.partners:
            return {"": (yield from self._simulated(drafts[""], begun))}
        played = drafts | (yield from self._played(shot, drafts, begun))
        for name, solo in self.cast.items():
            if solo.is_keyed and solo.handled:
                landing = on_its_keys(played[name], Filler(self.models))
                played[name] = yield from changed(landing, partial(_of, name, 0))
        return {name: played[name] for name in self.cast}

    def _filled(self, shot: Shot, share: float) -> Generator[Chunk, None, Draft]:
        if shot.locks_legs:
            draft = yield from on_locked_legs(shot, self.models, share)
        else:
            draft = yield from fill_shot(plain(shot), Filler(self.models), share)
            draft = layered(draft, shot, self.models)
        return _cleared(draft, splays=shot.locks_legs)

    def _played(
        self, shot: Shot, drafts: dict[str, Draft], begun: float
    ) -> Generator[Chunk, None, dict[str, Draft]]:
        """Run the engine. A final take of one that was planned is its preview performed again.

        Args:
            drafts: Under physics, these are performed beside those who are planned.
            begun: The progress of those drafts, or of a preview that has proved to be of no use.
        """
        scripts = [
            Script(Timeline(unplanned(solo) if name in drafts else solo), name=name)
            for name, solo in self.cast.items()
            if name not in drafts or shot.physics != "off"
        ]
        names, length = [script.name for script in scripts], scripts[0].timeline.length
        whole = self.partners | {name: draft.motion for name, draft in drafts.items()}
        known = {name: on_clock(motion, length) for name, motion in whole.items()}
        # A task depends on what the final body does. A push would be no surprise the second time.
        has_task = shot.holding or any(beat.task for beat in shot.beats)
        reacts = self.live or scripts[1:] or shot.pushes or has_task or shot.limp_ranges or begun
        twice = shot.physics == "final" and not (reacts or known or is_acted(shot))
        engine = self._engine(shot, "preview" if twice else shot.physics, names, whole)
        world = None
        if shot.physics != "off":
            world = self._world(self.record and not twice, [known[name] for name in self.partners])
        share, rewinding = _PREVIEW_SHARE if twice else 1.0, None
        if isinstance(engine, PlanningEngine | ClocEngine):
            rewinding = partial(engine.rewinding, lasting=vars(self.models).values())
        turns = play(engine, scripts, world, self.live, rewinding, known)
        made = yield from self._shown(turns, length, begun, share, names=names)
        if twice and made[0].trajectory and made[0].trajectory.reactions.any():
            # No tracker can perform a fall again.
            return (yield from self._played(shot, drafts, share))
        if twice:
            world = self._world(self.record)
            made = [(yield from self._again(scripts[0].timeline, made[0], world))]
        played = dict(zip(names, map(_drafted, scripts, made, engine.outcomes()), strict=True))
        played |= {name: _performed(drafts[name], played[name]) for name in drafts.keys() & names}
        if world:
            played[""] = replace(played[""], record=world.record)
        return played

    def _world(self, record: bool, partners: Sequence[Motion] = ()) -> World:
        return World(self.simulator, record, partners)

    def _engine(
        self, shot: Shot, quality: str, names: Sequence[str], whole: dict[str, Motion]
    ) -> Engine:
        if is_acted(shot):
            return ClocEngine(self.models.cloc, bool(self.live))
        planners = [whole.get(name) or self.models.planner(shot.engine) for name in names]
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
        existing = replace(unplanned(shot), motion=motion, history=None)
        controller, world = controller_for(shot, self.models), self._world(self.record)
        conditions, done = conditions_of(existing), list[Simulation]()

        def turns() -> Iterable[list[Piece]]:
            for event in simulate(
                motion, existing.props, shot.physics, False, conditions, controller, world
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
        names: Sequence[str] = ("",),
    ) -> Generator[Chunk, None, list[Piece]]:
        """Yield chunks whose progress runs from ``begun`` to ``ended``, and return each whole.

        Args:
            after: The time that the first frame follows.
        """
        shown: dict[int, list[Piece]] = {}
        now, progress, props = 0, begun, self.cast[""].props
        for turn in turns:
            now = turn[0].trajectory.start if turn[0].trajectory else now
            pieces = [_with_toes(piece, props, after + (now + 1) / FPS) for piece in turn]
            supersede(shown, now, pieces)
            start, now = after + (now + 1) / FPS, now + len(turn[0].motion)
            progress = max(progress, ended - (ended - begun) * max(1 - now / length, 0))
            for name, piece in zip(names, pieces, strict=True):
                moved = piece.trajectory.props if piece.trajectory else {}
                yield Chunk(piece.motion, start, progress, name, moved)
        return [_joined(pieces) for pieces in zip(*shown.values(), strict=True)]


def _of(name: str, begun: float, chunk: Chunk) -> Chunk:
    return replace(chunk, actor=name, progress=begun + chunk.progress)


def _performed(draft: Draft, played: Draft) -> Draft:
    """A whole motion's draft, with what a body made of it. Toes and hands are not simulated."""
    rotations, ends = played.motion.rotations.copy(), smpl.TOES + smpl.HANDS
    rotations[:, ends] = draft.motion.rotations[:, ends]
    motion = replace(played.motion, rotations=rotations)
    return replace(draft, motion=motion, simulated=played.simulated, reference=draft.motion)


def _with_toes(piece: Piece, props: Sequence[Prop], start: float) -> Piece:
    ride = Ride.taken(props, piece.motion, start)
    bent = with_toes_bent(ground_of(props), ride.undone(piece.motion))
    return replace(piece, motion=ride.over(bent))


def _cleared(draft: Draft, splays: bool = False) -> Draft:
    return replace(draft, motion=cleared_take(draft.shot, draft.motion, splays))


def _joined(pieces: Sequence[Piece]) -> Piece:
    parts = [piece.trajectory for piece in pieces if piece.trajectory]
    motion, held = concatenate([p.motion for p in pieces]), [g for p in pieces for g in p.held]
    carried = joined_props([piece.carried for piece in pieces])
    return Piece(motion, join(parts) if parts else None, carried=carried, held=held)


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
        simulated = Simulated(shot, outcome.opening, whole.trajectory, allowed, outcome.problems)
    draft = Draft(shot, motion, simulated, tasks=script.results, acted=outcome.acted)
    return with_handling(draft, whole, script.timeline)
