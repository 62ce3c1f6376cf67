"""What a shot asks of one character, as guidance costs on each frame."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...bridge.engines import TRAITS
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, capped, unit
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..scene.obstacles import outlines_of
from ..scene.props import Scene
from ..steering.course import REACH, Course, course_of
from ..steering.crowd import FRAMES
from ..steering.detours import Following
from ..steering.directions import Directions
from ..steering.routes import Router
from . import costs, pursuit
from .arms import reaching
from .costs import UPRIGHT
from .keys import KeyStates
from .passages import FLAT, Passages, without
from .plan import Cost, Plan
from .pursuit import STROLL, Command, Walker, Way
from .states import POINTS

# The weights of the costs at a guidance of 1.
_COURSE, _HEIGHT, _JOINT, _OBSTACLE, _OTHERS = 1.0, 0.9, 0.3, 0.08, 0.25
# The lowest that the pelvis is asked to go, in metres.
_LOWEST = 0.55
# The policy's feet give way very little, so it stands nearer to their goals than a planner does.
_REACH = REACH | dict.fromkeys(smpl.TOES, 0.15)
# How far below the pelvis a joint reaches, in metres.
_DROPS = {"head": -0.55, "wrist": 0.2, "foot": 1.0, "pelvis": 0.0}
# A target holds its joint for this many frames on either side, and a crouch takes this many.
_HOLD, _CROUCHING = 10, 20
# In metres: obstacles that are overhead repel nothing, and a route this short is no route.
_OVERHEAD, _LAST_STRETCH = 1.8, 0.2
# The pace in m/s from which it has learned to leap and to duck.
_RUN_UP = 1.2
# A swivel that moves the body this far, in metres, is a stumble.
_STUMBLE = 0.35
# A swivel of less than this, in radians, goes best if it is asked for briskly, and a wider gently.
_WIDE = 2.2
# The policy trails a way round other characters by about so many frames, so it is led by as many.
_LAG = 10
# A target that is due within so many frames has its say in the way between two keys.
_TARGETED = 60
_GOALS_AHEAD, _NEARBY, _LOOK_AHEAD = 40, 3.0, 3.0


class Guide:
    """`look` takes in the shot and the scene, and `costs` follows that for the next few frames.

    Attributes:
        pace: The share of the pace that is asked for at which to go.
        contrary: Whether to ask for a swivel in the way that seldom goes best.
        passing: The passages that are near.
        fastest: The most that is asked for until the next look, in m/s.
    """

    def __init__(self, keys: KeyStates, strength: float) -> None:
        self._keys, self._strength, self._following = keys, strength, Following()
        self._targets: list[Goal] = []
        self._visited: FloatArray = np.full(2, np.inf)
        self._swivel: FloatArray | None = None
        self.passages, self.pace, self.passing = Passages(_router), 1.0, frozenset[str]()
        self.contrary = False

    def look(self, asked: Directions, scene: Scene, floor: float = 0.0) -> None:
        """The heights of what is asked are counted from ``floor`` already."""
        here, now = scene.here, asked.now
        self._body, self._paths, self._looked = (
            scene.body[-1:].moved((0, 0, -floor)),
            asked.paths,
            now,
        )
        # A goal that has just passed is still let go of gently.
        passed = [goal for goal in self._targets if goal.frame <= now - 1]
        self._targets = _around(passed, now) + [goal.shifted(now) for goal in asked.goals]
        recent = _around(self._targets + self._keys.goals, now)
        self._goals = [goal.shifted(1 - now) for goal in recent]
        ahead = [goal.shifted(-1) for goal in self._goals if goal.frame > 0]
        course = course_of(self._body, replace(asked, goals=ahead), round(FPS), _REACH)
        self._due = [goal.frame for goal in course.places]
        self.passages.look(scene, floor, course)
        self._heed(scene, floor)
        router = _router(without(scene, self.passages.taken))
        self._command = self._travel(here, course, router)
        # A fast run neither turns sharply nor stops short.
        winds = isinstance(self._command, Way) and self._command.winds
        is_tight = winds or self.passages.taken
        self.fastest = _RUN_UP if self.passing else pursuit.JOG if is_tight else np.inf
        is_led = any(goal.frame < _TARGETED for goal in asked.goals)
        if self._keys.course and course.places and not is_led and router.direct(course.places[0]):
            self._command = self._keys.course.over(self._command, now - 1)
        for path in course.paths:
            places = self.passages.short_of(scene, path.positions[:, :2])
            self._command = pursuit.along(places, path.start + 1, self._command)

    def _heed(self, scene: Scene, floor: float) -> None:
        """Make the costs of the obstacles that are near."""
        self._repulsions: list[Cost] = []
        self.passing, self._creeps = frozenset(), False
        if obstacles := [prop for prop in scene.props if prop.avoid and not prop.faces]:
            outlines, names = outlines_of(scene, obstacles), [prop.name for prop in obstacles]
            outlines = replace(outlines, heights=outlines.heights - floor)
            near = outlines.depths(scene.here) > -_NEARBY
            near &= (outlines.heights[:, 0] < _OVERHEAD) & (outlines.heights[:, 1] > FLAT)
            taken = np.array([name in self.passages.taken for name in names])
            self.passing = frozenset(compress(names, near & taken))
            low = compress(names, near & taken & costs.is_crawled(outlines.heights[:, 0]))
            self._creeps = not self.passages.ahead.isdisjoint(low)
            if (solid := near & ~taken).any():
                weight = _OBSTACLE * self._strength
                self._repulsions.append(costs.Obstacles(outlines.only(solid), weight))
            if taken.any():
                self._repulsions.append(
                    costs.Passing(outlines.only(taken), costs.PASSING * self._pull)
                )

    @property
    def turn(self) -> float | None:
        """Which way it set out to swivel, in radians, for as long as it keeps to that spot."""
        return None if self._swivel is None else self._turn

    def has_stumbled(self, walker: Walker) -> bool:
        """Whether a swivel has carried it off a place where it was to stay. It says so once."""
        if self._swivel is None:
            return False
        stays = np.hypot(*self._command(self._swivel, 0)[0]) < pursuit.STAYING
        is_off = np.linalg.norm(walker.place - self._swivel) > _STUMBLE
        if is_off or not stays:
            self._swivel = None
        return bool(is_off and stays)

    def meant(self, walker: Walker) -> tuple[FloatArray, list[float]]:
        """Its places on `FRAMES` if it were alone, and the frames of its goals."""
        later = pursuit.walked(walker, self._command, FRAMES[1:] + 1)[:, :2]
        return np.vstack([walker.place, later]), self._due

    def veer(self, places: FloatArray) -> None:
        """Follow these, from the next frame on, unless the shot has a path of its own."""
        if not any(path.start < FPS for path in self._paths):
            self._command = pursuit.along(places, 1 - _LAG, self._command)

    def costs(
        self, now: int, plan: Plan, walker: Walker, others: Sequence[FloatArray]
    ) -> Iterator[Cost]:
        """Args:
        others: Each other character's planned places on the plan's frames.
        """
        strength, since = self._strength, now - self._looked
        pull, frames = self._pull, plan.frames + since
        attainable = pursuit.attainable(float(np.hypot(*walker.velocity)))

        def command(place: FloatArray, frame: float) -> tuple[FloatArray, float]:
            velocity, heading = self._command(place, frame + since)
            if self._creeps and np.hypot(*velocity) > pursuit.STAYING / 2:
                velocity = pursuit.CREEP * unit(velocity)
            return capped(self.pace * capped(velocity, self.fastest), attainable), heading

        if others:
            yield costs.Others(np.array(others), _OTHERS * strength)
        if turn := pursuit.swivel_of(walker, command):
            if self._swivel is None:
                self._swivel, self._turn = walker.place, turn
            is_brisk = (abs(self._turn) < _WIDE) != self.contrary
            more = np.sign(turn) * (pursuit.BRISKLY if is_brisk else pursuit.GENTLY)
            course = pursuit.swivelled(walker, turn + more, plan.frames)
        else:
            course = pursuit.walked(walker, command, plan.frames)
        yield costs.waypoint(course, len(POINTS), _COURSE * pull)
        places = np.column_stack([np.full((len(frames), 2), np.nan), self._heights(frames)])
        yield costs.joint_at(plan, 0, places, np.full(len(frames), _HEIGHT * pull))
        yield from self._repulsions
        for joint, places, weights in self._limbs(frames, plan):
            yield costs.joint_at(plan, joint, places, _JOINT * pull * weights)

    def with_arms(self, now: int, plan: Plan, keys: FloatArray) -> FloatArray:
        """States to inpaint: these, and where they are free, arms that reach for their goals."""
        for point, places, weights in self._limbs(plan.frames + now - self._looked, plan):
            if POINTS[point].endswith("wrist"):
                arm = reaching(self._body, plan, point, places, self._pull * weights)
                keys = np.where(np.isnan(keys), arm, keys)
        return keys

    @property
    def _pull(self) -> float:
        """A pull of more than 1 overshoots, so the pulls level off while the repulsions grow."""
        return 1.5 * self._strength / (0.5 + self._strength)

    def _travel(self, here: FloatArray, course: Course, router: Router) -> Command:
        if course.velocity is not None and not course.places:
            speed, way = float(np.linalg.norm(course.velocity)), unit(course.velocity)
            end = here + way * max(_LOOK_AHEAD, 2 * speed, speed * speed)
            if speed and not router.is_open(end):
                around = router.onward(way, float(np.linalg.norm(end - here)))
                return Way(around.points[:, :2], np.inf, speed=speed, winds=True)
            return Way(np.stack([here, end]), np.inf, speed=speed)
        goals = course.places + [path.at(0) for path in course.paths if path.start > 0]
        stops = [goal.shifted(1) for goal in sorted(goals, key=lambda goal: goal.frame)]
        if not stops:
            return pursuit.stand
        stop, onward = stops[0], None
        end = np.where(np.isnan(stop.position[:2]), here, stop.position[:2])
        route, corners = self._following.to(router, stop), np.stack([here, end])
        if not route and not router.is_open(end):
            route = router.up_to(end - here)
            corners, end = route.points[:, :2], route.end[:2]
        elif route and not route.is_direct and route.length > _LAST_STRETCH:
            corners, end = route.points[:, :2], route.end[:2]
        if later := [each for each in stops if each.frame >= stop.frame + _HOLD / 2]:
            pace = (later[0].position - stop.position)[:2] * FPS / (later[0].frame - stop.frame)
            onward = pace if np.linalg.norm(pace) > STROLL / 2 else None
        if np.linalg.norm(end - here) < pursuit.TURNING:
            self._visited = end
        arrived = bool(np.linalg.norm(end - self._visited) < pursuit.TURNING)
        return Way(
            corners, stop.frame, stop.heading, onward, arrived=arrived, winds=len(corners) > 2
        )

    def _heights(self, frames: IntArray) -> FloatArray:
        """The pelvis's heights that the targets and paths call for, and upright elsewhere."""
        marks = [(goal.frame, _pelvis_height(goal.joint, goal.position[2])) for goal in self._goals]
        for path in self._paths:
            heights = _pelvis_height(path.joint, path.positions[: 2 * round(FPS) : 4, 2])
            marks += zip(path.start + 1 + 4 * np.arange(len(heights)), heights, strict=True)
        marks = sorted((frame, height) for frame, height in marks if not np.isnan(height))
        if not marks:
            return np.full(len(frames), UPRIGHT)
        at, heights = np.array(marks, dtype=float).T
        # Between two marks the body keeps the higher one's height, until the lower one is near.
        after = np.searchsorted(at, frames)
        around = np.concatenate([[UPRIGHT], heights, [UPRIGHT]])
        usual = np.minimum(np.maximum(around[after], around[after + 1]), UPRIGHT)
        nearness = 1 - np.abs(frames[:, None] - at).min(axis=1) / _CROUCHING
        return usual + nearness.clip(0, 1) * (np.interp(frames, at, heights) - usual)

    def _limbs(self, frames: IntArray, plan: Plan) -> Iterator[tuple[int, FloatArray, FloatArray]]:
        """Each limb that is asked to be somewhere, with its places and weights on these frames."""
        for index, name in list(enumerate(POINTS))[1:]:
            joint, places, weights = (
                smpl.NAMES.index(name),
                plan.points[:, index].copy(),
                0.0 * frames,
            )
            for goal in (goal for goal in self._goals if goal.joint == joint):
                own = (2 - 2 * np.abs(frames - goal.frame) / _HOLD).clip(0, 1)
                places[own > weights], weights = goal.position, np.maximum(own, weights)
            for path in (path for path in self._paths if path.joint == joint):
                at = frames - 1 - path.start
                on = (at >= 0) & (at < len(path.positions))
                places[on], weights[on] = path.positions[at[on]], 1
            if weights.any():
                yield index, places, weights


def _router(scene: Scene) -> Router:
    return Router(scene, limits=TRAITS["cloc"].ground)


def _around(goals: list[Goal], now: int) -> list[Goal]:
    """Those that are nearest in time to the present, which is frame ``now - 1``, in order."""
    goals = sorted(goals, key=lambda goal: goal.frame)
    first = bisect_left(goals, now - 1.0, key=lambda goal: goal.frame)
    return goals[max(first - _GOALS_AHEAD // 4, 0) : first + _GOALS_AHEAD]


def _pelvis_height(joint: int, heights: FloatArray) -> FloatArray:
    """How high to carry the pelvis for a joint to be at these heights. NaN is any height."""
    wanted = np.maximum(heights + _DROPS[smpl.NAMES[joint].split("_")[-1]], _LOWEST)
    return np.where((joint == smpl.PELVIS) | (wanted < UPRIGHT), wanted, np.nan)
