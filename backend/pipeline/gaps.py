"""Filling one gap: choosing an engine, and landing what it gives on the key."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.engines import TRAITS, chosen
from ...bridge.report import TaskResult
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.contacts import is_upright
from ...rigs.motion import Motion, concatenate
from ..dip.rehearsal import is_posed
from ..engine.planning import PlanningEngine
from ..footing.soles import with_toes_bent
from ..inbetween.directions import breaks_hold, part_of
from ..inbetween.estimate import estimate
from ..inbetween.estimator import SPANS
from ..inbetween.gap import Gap
from ..inbetween.holds import is_hold, is_on_the_spot, is_slow_change, settled
from ..inbetween.landing import land, over_ground, planted
from ..pin.goals import key_goals
from ..scene.ground import ground_of
from ..scene.props import Scene
from ..script.attempts import Acted
from ..script.beats import Script
from ..script.timeline import Timeline
from ..steering.routes import Router
from .loop import play
from .models import Models
from .retakes import changed
from .rides import held_still, led_in, props_on, ride_of

# In frames at 30 fps: a shorter gap has no room to show a text or to steer.
_DIRECTED_FROM = 12
# A shorter one has no room for steps of its own choosing.
_CLIMBED_FROM = 30
# Frames times the variation's square: below this, only the likeliest motion is worth having.
_VARIED_FROM = 8
# A pelvis height in metres. A-MDM has seen little of bodies on the floor, and thrashes there.
_ON_THE_FLOOR = 0.35
# In metres too: the least height over its feet of a head that does not crawl, the least way that is
# a walk, and the most that level ground rises and falls.
_CRAWLING, _A_WALK, _EVEN = 0.9, 1.0, 0.02
_STOREY = 1.5
# A longer gap is planned a second at a time, so that it streams and can be cancelled.
_STREAMED_FROM = 150
# So many of a long gap's last frames are the estimate's, which alone sees what follows the key.
_ARRIVING = 18
# In a longer gap the estimate's feet hover by a few millimetres.
_CLOSE = 40
# What a report names in place of an engine, for a gap that the estimator filled.
_ESTIMATE = "estimate"


@dataclass(frozen=True, eq=False)
class GapMotion:
    """The frames after a gap's start, at the shot's rate, and the engine that made them."""

    motion: Motion
    engine: str
    tasks: tuple[TaskResult, ...] = ()
    acted: Sequence[Acted] = ()


# Yields previews at 30 fps.
Filling = Generator[Motion, None, GapMotion]


class Filler:
    """In each call, ``start`` is the shot's frame on which the gap's first known pose lies."""

    def __init__(self, models: Models) -> None:
        self.models = models

    def fill(self, shot: Shot, gap: Gap, start: int) -> Filling:
        """The gap's frames and then its key."""
        if (ride := ride_of(shot, gap, start)) is None:
            return (yield from self._fill(shot, gap, start))
        shown = 0

        def carried(piece: Motion) -> Motion:
            nonlocal shown
            frames, shown = shown + np.arange(1, len(piece) + 1), shown + len(piece)
            at = frames.astype(float) * gap.steps / gap.clock_steps - 1
            return ride.sample(at).over(piece)

        made = yield from changed(self._fill(*held_still(shot, gap, start, ride), start), carried)
        return replace(made, motion=ride.over(made.motion))

    def _fill(self, shot: Shot, gap: Gap, start: int) -> Filling:
        end = start + gap.steps
        acts = breaks_hold(shot, start, end)
        if is_hold(gap.before[-1:], gap.key) and not acts:
            yield gap.on_clock().interpolated()
            return GapMotion(gap.interpolated(), "hold")
        if gap.after and gap.wait > 1 and is_hold(gap.key, gap.after):
            held = not breaks_hold(shot, end, end + gap.wait)
            gap = replace(gap, after=gap.key.sample([0, 0, 0]), wait=1) if held else gap
        # The shot is lowered by a floor that it lacks, and what a model sees by any floor.
        lacked, floor = gap.floors(ground_of(props_on(shot, start)))
        placed, lowered = gap.raised(-lacked), gap.raised(-floor)
        own, clock = part_of(shot, start, placed, lacked), lowered.on_clock()
        directed = _is_directed(own, placed.on_clock() if floor != lacked else clock)
        engine = _choose(shot.engine, own, clock, directed)
        rise = np.array([0, 0, floor - lacked])
        goals = [replace(goal, positions=goal.positions - rise) for goal in Timeline(own).goals]
        far = clock.steps > _STREAMED_FROM and not is_slow_change(gap)
        at_once = engine == _ESTIMATE or TRAITS[engine].fills_gaps
        if not at_once or far or directed:
            made = yield from self._play(own, engine, clock.key.moved(rise), lacked)
            draft = _stretched(made.motion, clock.steps).moved(-rise)
            if at_once and not directed:
                draft = planted(clock, self._arriving(clock, draft), goals)
            landed = land(clock, draft, goals)
        else:
            if clock.steps > SPANS[-1] and is_slow_change(gap):
                # A slow change of pose is a quicker one slowed down. A slow walk is not.
                clock = lowered.on_clock(most=SPANS[-1])
            is_close = engine == _ESTIMATE and clock.steps <= _CLOSE and not goals
            draft = planted(clock, self._draft(own, clock, engine), goals, is_close)
            landed = land(clock, draft, goals, is_close)
            made = GapMotion(landed, engine)
            yield _stretched(landed.moved((0, 0, floor)), gap.clock_steps)
        landed = over_ground(ground_of(own.props), clock.before.moved(rise), landed.moved(rise))
        landed = gap.from_clock(landed.moved((0, 0, lacked)))
        return replace(made, motion=settled(gap, landed, acts))

    def go_on(self, shot: Shot, before: Motion, start: int) -> Filling:
        """The rest of the shot, where no key follows."""
        gap = Gap(before, before[-1:], shot.frames[1] - start)
        still, engine = replace(gap, before=led_in(shot, before, start)), chosen(shot.engine)
        lacked, _ = still.floors(ground_of(props_on(shot, start)))
        own = part_of(shot, start, gap.raised(-lacked), lacked)
        played = yield from self._play(own, engine, None, lacked)
        return replace(played, motion=gap.from_clock(played.motion.moved((0, 0, lacked))))

    def kind_of(self, shot: Shot, text: str) -> str | None:
        """As `Prompts.kind` gives it, if the shot's engine reads text."""
        return self.models.prompts().kind(text) if TRAITS[shot.engine].knows_actions else None

    def is_posed(self, text: str, poses: Motion) -> bool:
        """Whether the poses show a text's action, which has a kind."""
        models = self.models
        return is_posed(models.library, models.casting, models.words.read(text).action or "", poses)

    def _draft(self, own: Shot, gap: Gap, engine: str) -> Motion:
        guide = estimate(self.models.estimator, gap) if gap.steps <= SPANS[-1] else None
        if guide and engine == _ESTIMATE:
            return guide
        amdm, rng = self.models.amdm, np.random.default_rng(own.seed)
        if own.control == "inpaint":
            return amdm.ease(gap.before, gap.key, gap.steps, rng)
        made = amdm.fill(gap.before, gap.key, gap.steps, rng, own.variation, guide, gap.following)
        return made if guide else self._arriving(gap, made)

    def _arriving(self, gap: Gap, draft: Motion) -> Motion:
        way = draft[:-_ARRIVING]
        arrival = estimate(self.models.estimator, replace(gap, before=way, steps=_ARRIVING))
        return concatenate([way, arrival])

    def _play(self, own: Shot, engine: str, key: Motion | None, lacked: float) -> Filling:
        script, pieces = Script(Timeline(own), key), []
        planning = PlanningEngine([self.models.planner(engine)])
        for (piece,) in play(planning, [script]):
            pieces.append(with_toes_bent(ground_of(own.props), piece.motion))
            yield pieces[-1].moved((0, 0, lacked))
        acted = planning.outcomes()[0].acted
        return GapMotion(concatenate(pieces), engine, tuple(script.results), acted)


def _is_directed(own: Shot, gap: Gap) -> bool:
    if gap.steps < _DIRECTED_FROM:
        return False
    if own.beats or own.targets or own.paths or own.velocities:
        return True
    # Keys at the two ends of a turning flight may be one over the other.
    is_upstairs = abs(gap.key.root[0, 2] - gap.before.root[-1, 2]) > _STOREY * smpl.size(
        own.character
    )
    if not own.props or (is_on_the_spot(gap) and not is_upstairs):
        return False
    walks = _is_a_walk(gap)
    scene = Scene(gap.before, [prop for prop in own.props if walks or prop.avoid])
    rise = _EVEN if gap.steps >= _CLIMBED_FROM else np.inf
    return not Router(scene).is_plain(key_goals(gap.key, gap.steps)[0], rise)


def _is_a_walk(gap: Gap) -> bool:
    """A body that crawls, or that sits down near by, is meant to be in among the furniture."""
    ends = concatenate([gap.before[-1:], gap.key])
    size, feet = smpl.size(ends.skeleton), smpl.sole_positions(ends)[..., 2].min(axis=(1, 2))
    head = (ends.positions[:, smpl.HEAD, 2] - feet) / size
    is_far = np.linalg.norm(np.diff(ends.root[:, :2], axis=0)) > _A_WALK * size
    return bool(is_upright(ends) or (is_far and head.max() > _CRAWLING))


def _choose(asked: str, own: Shot, gap: Gap, directed: bool) -> str:
    """The engine for a gap. docs/reference/benchmarks.md compares them."""
    if asked != "auto":
        return asked
    if directed:
        return "dip"
    if gap.steps > SPANS[-1] and not is_slow_change(gap):
        return "amdm"
    lowest = min(gap.before.root[-1, 2], gap.key.root[0, 2]) / smpl.size(own.character)
    varies = own.variation**2 * gap.steps >= _VARIED_FROM and lowest > _ON_THE_FLOOR
    return "amdm" if varies else _ESTIMATE


def _stretched(motion: Motion, steps: int) -> Motion:
    """The same movement, to the same last pose, in another number of frames."""
    return motion.sample(np.arange(1, steps + 1) * len(motion) / steps - 1)
