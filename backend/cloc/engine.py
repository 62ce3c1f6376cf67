"""Diffuse-CLoC as an engine: it plans and acts at once, and characters give way to each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..engine.interface import Outcome, Piece
from ..physics.conditions import conditions_of
from ..physics.policy.observation import PACE, columns, turned
from ..physics.poses import to_motion, to_qpos
from ..physics.simulator import MUJOCO
from ..physics.verdict import Problem
from ..physics.world import World
from ..scene.ground import ground_of
from ..scene.props import Scene
from ..script.timeline import Timeline
from ..steering.directions import Directions
from ..steering.passing import side_walls
from .controller import ClocController, Guidance
from .fitting import for_default_body, on_character, scaled_directions
from .guide import Guide
from .keys import KeyStates, led_in
from .model import Cloc
from .plan import total
from .pursuit import JOG, Walker
from .retrying import retried
from .rolling import Rolling

# The frames of a turn, which is how often routes and live revisions are looked at.
_TURN = 8
# A body has collapsed when its pelvis or its head is this low, in metres.
_LOW, _HEIGHTS = 0.35, columns("place_pelvis_z", "place_head_z")
# A key that the root misses by more than this, in metres, is worth another try.
_MISSED = 0.25
# A stumble is as bad as a miss by this much, so a try that only stumbles beats one that falls.
_STUMBLED = 1.0


class ClocEngine:
    """An `Engine` that needs a world.

    Args:
        live: A turn is final once it is given.
    """

    knows_postures = False

    def __init__(self, policy: Cloc, live: bool = False) -> None:
        self._policy, self._live = policy, live

    def start(self, cast: Sequence[Timeline], world: World | None) -> list[Piece]:
        self._world = world or World()
        alone = len(cast) == 1 and not self._world.has_partners
        self._cast = [
            _Character(self._policy, timeline, self._world, alone, self._rewinds)
            for timeline in cast
        ]
        for character in self._cast:
            character.open()
        return [Piece(each.opening.motion, each.opening) for each in self._cast]

    def advance(self, directions: Sequence[Directions]) -> list[Piece]:
        for character, own in zip(self._cast, directions, strict=True):
            character.look(own)
            # With no second try, a leap or a fast run is too likely to end in a fall.
            while not self._rewinds and (risky := character.passages):
                character.refuse(risky)
                character.look(own)
            if not self._rewinds:
                character.hold_back()
        start = self._world.frame
        for now in range(start, min(start + _TURN, self._cast[0].timeline.length)):
            seen = [character.outlook() for character in self._cast]
            self._world.step(
                [c.guidance(now, seen[:at] + seen[at + 1 :]) for at, c in enumerate(self._cast)]
            )
            for character in self._cast:
                character.observe()
        return [character.latest() for character in self._cast]

    def rewinding(
        self, turn: Callable[[], list[Piece] | None], state: object, lasting: Iterable[object]
    ) -> Iterable[list[Piece]]:
        """A take's turns. Arguments are as for `retried`."""
        if not self._rewinds:
            return iter(turn, None)
        return retried(turn, lambda: self._world.frame, self._cast, state, [*lasting, self._policy])

    @property
    def _rewinds(self) -> bool:
        return not self._live and self._world.simulator is MUJOCO

    def revise(self) -> None:
        for character in self._cast:
            character.revise()

    def outcomes(self) -> list[Outcome]:
        return [
            Outcome(each.opening, np.zeros(each.timeline.length, bool), problems=each.problems)
            for each in self._cast
        ]


class _Character:
    """The default body acts for it: alone among props scaled to that body, or else resized."""

    def __init__(
        self, policy: Cloc, timeline: Timeline, world: World, alone: bool, rewinds: bool
    ) -> None:
        shot = led_in(timeline.shot)
        timeline.lead_in(Timeline(shot).history)
        own = Timeline(for_default_body(shot))
        self.timeline, self._size, self._props = timeline, smpl.size(shot.character), own.shot.props
        self._rolling = Rolling(policy, 1, np.random.default_rng(shot.seed))
        self._controller = ClocController(self._rolling, own.history, ground_of(self._props))
        # It learned with legs that do not collide, so they may trip it. That needs another try.
        self._controller.self_collision = rewinds
        self._alone, conditions = alone, conditions_of(own.shot)
        props, scale = (self._props, 1.0) if alone else (shot.props, self._size)
        self._body = world.add(self._controller, own.history, props, conditions, scale)
        self._keys, self._stride = KeyStates(own), policy.config.stride
        self._guide = Guide(self._keys, shot.guidance)
        self.problems: list[Problem] = []
        self.trouble, self._world = 0.0, world

    @property
    def passages(self) -> frozenset[str]:
        return frozenset(self._guide.passages.taken)

    @property
    def passing(self) -> frozenset[str]:
        return self._guide.passing

    def vary(self, sample: int, pace: float) -> None:
        self._guide.pace, self._guide.contrary = pace, bool(sample % 2)
        if sample:
            self._rolling.resample((self.timeline.shot.seed, self._world.frame, sample))

    def refuse(self, names: frozenset[str]) -> None:
        self._guide.passages.refused |= names
        now = (self._world.frame + 1) / FPS
        for name in sorted(names):
            text = (
                f"Diffuse-CLoC could not be sure of getting over or under {shown(name)}, so the "
                "character goes round it, or stops. Leave it more room, or try another seed."
            )
            self.problems.append(Problem(now, now, "blocked", text))

    def hold_back(self) -> None:
        self._guide.fastest = min(self._guide.fastest, JOG)

    def open(self) -> None:
        """Take in the start, once every body is in the world."""
        self._collapsed, self._last = False, self._body.opening
        self._aimed: list[FloatArray] = []
        self._touched: set[str | None] = {prop.name for prop in self._props}
        self.observe()
        opening = replace(self._last, plan=self._take_plan())
        self.opening = on_character(opening, self.timeline.shot.character)

    def revise(self) -> None:
        own = for_default_body(replace(self.timeline.shot, props=self.timeline.obstacles))
        self._props = own.props
        self._body.revise_props(own.props if self._alone else self.timeline.obstacles)
        self._body.revise_pushes(conditions_of(own).pushes)

    def look(self, directions: Directions) -> None:
        scene = Scene(self._last.motion, self._props, self._last.props)
        floor, self.trouble = self._controller.floor, 0.0
        self._guide.look(scaled_directions(directions, 1 / self._size, floor), scene, floor)
        if (own := directions.passerby) and directions.scene:
            (meant, due), size = self._guide.meant(self._walker), self._size
            scene = directions.scene
            walls = partial(side_walls, scene)
            places = own.round(directions.now, scene.body, size * meant, due, walls)
            if places is not None:
                self._guide.veer(places / size)

    def outlook(self) -> FloatArray:
        """Where it plans to be in the shot's world, for the others to avoid."""
        places = self._rolling.plan.points[0, :, 0, :2]
        if self._rolling.fresh[0] or self._collapsed:
            places = np.broadcast_to(self._walker.place, places.shape)
        return self._size * places

    def guidance(self, now: int, others: Sequence[FloatArray]) -> Guidance | None:
        if self._collapsed:
            return None
        rolling = self._rolling
        plan, costs, keys = rolling.plan, [], None
        plan = replace(plan, points=plan.points[0], headings=plan.headings[0])
        if self.timeline.shot.guidance:
            others = [other / self._size for other in others]
            costs = list(self._guide.costs(now, plan, self._walker, others))
            rolling.swivel(self._guide.turn)
            keys = self._keys.at(now - 1 + plan.frames, self._stride / 2)
            keys = (keys if rolling.fresh[0] else self._guide.with_arms(now, plan, keys))[None]
        slope = total(costs, plan)
        slope = replace(slope, points=slope.points[None], headings=slope.headings[None])
        return Guidance(slope, keys)

    def observe(self) -> None:
        """Take in a frame.

        The policy has no plan to stray from, so the pose that it is said to aim at is its own, and
        after a collapse that of standing where it went down.
        """
        body, model = self._body, self._controller.model
        if not body.unstable:
            senses, spot = self._controller.sense(body.state)
            self._walker = Walker(spot[:2], turned(senses[PACE], spot[2]), spot[2])
            self._is_down = senses[_HEIGHTS].min() < _LOW or body.moment.grounded
        if not self._collapsed:
            self._collapsed = bool(self._is_down or body.unstable)
            self._aim = body.moment.qpos[: model.nq]
            touched = {each.prop for each in body.moment.contacts}
            avoided = {prop.name for prop in self._props if prop.avoid and not prop.animation}
            bumps, self._touched = touched & avoided - self._touched, touched
            is_guided = self.timeline.shot.guidance
            has_hit = touched & self.passing or (bumps and is_guided)
            if self._collapsed or has_hit:
                self.trouble = np.inf
            elif self._guide.has_stumbled(self._walker):
                self.trouble += _STUMBLED
            elif self._keys.course and is_guided and not self.passing:
                miss = self._keys.course.miss(self._world.frame - 1, self._walker.place)
                self.trouble = max(self.trouble, miss * (miss > _MISSED))
            if self._collapsed:
                place = (*self._walker.place, self._controller.floor)
                standing = smpl.standing().moved(place, self._walker.heading)
                self._aim = to_qpos(model, standing)[0]
        self._aimed.append(self._aim)

    def latest(self) -> Piece:
        """The frames since the last call."""
        self._last = self._body.trajectory(self._take_plan())
        done = on_character(self._last, self.timeline.shot.character)
        return Piece(done.motion, done)

    def _take_plan(self) -> Motion:
        aimed, self._aimed = np.array(self._aimed), []
        return to_motion(self._controller.model, aimed, smpl.SKELETON, FPS)
