"""Steering any planner along a route, by giving it a path to follow."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ..pin.goals import Goal, key_goals, next_place
from ..pin.paths import ground_path
from ..scene.survey import Survey
from .directions import Directions
from .openings import about_to_move, up_to_movers
from .routes import Route, Router
from .waypoints import TRAVELLING, Gait, ground_velocity

# Lengths are metres for the default character. A plan that covers less than this stays on the spot.
_STILL, _LOOK_AHEAD = 0.15, 2.0
# An action that is no gait may cover so much as it sways, or as it settles after a walk.
_SWAYING = 0.4
# A route is found afresh for a body that is this far off it, or has come this far along it.
_STRAYED, _STALE = 0.4, 10.0
# Its last stretch is left to the planner, which knows how to stop and to turn on a mark.
_LAST_STRETCH = 0.6
# In m/s: with time to spare a body goes no slower than the first, and arrives early.
_SLOWEST, _FASTEST = 0.8, 6.0
# A live body goes at most so many times the pace of the straight way, or else at so many m/s.
_HURRIED, _UNHURRIED = 1.3, 1.0
# It waits for a door to open if the way round is longer by so many metres.
_WORTH_A_WAIT = 2.0
# In m/s^2 and radians a second; and the seconds that are kept for stopping.
_ACCELERATION, _TURN_RATE, _STOPPING = 1.5, np.radians(140), 0.7


class Following:
    """Keeps to one route for as long as it serves, so that a body does not change its mind."""

    def __init__(self) -> None:
        self._wanted: object = None
        self._route: Route | None = None

    def to(self, router: Router, goal: Goal) -> Route | None:
        """What is left of the way to a goal."""
        if direct := router.direct(goal):
            return direct
        wanted = goal.joint, np.append(goal.position, goal.floor).round(2).tobytes()
        return self.kept(router, wanted, lambda: router.route(goal))

    def kept(
        self, router: Router, wanted: object, find: Callable[[], Route | None]
    ) -> Route | None:
        survey, size = router.survey, router.survey.size
        if (wanted, survey.props) == self._wanted:
            if self._route is None:
                return None
            rest = self._route.rest(router.feet)
            is_on = np.linalg.norm((rest.points[0] - router.feet) * [1, 1, 0.5]) < _STRAYED * size
            if is_on and self._route.length - rest.length < _STALE * size:
                return rest
        self._wanted, self._route = (wanted, survey.props), find()
        return self._route


class Detours:
    """Watches the plans of one take. The shot's own paths are followed wherever they lead.

    Args:
        gait: Tells how a text travels.
        is_live: Whoever steers a live take times its goals as the crow flies, so the body is late
            rather than racing there.
    """

    def __init__(self, gait: Callable[[str | None], Gait], is_live: bool = False) -> None:
        self._gait, self._is_live, self._horizon = gait, is_live, 0
        # The way as things stand, and that which there will be when doors have opened.
        self._following, self._foreseen = Following(), Following()
        # The text and the last frame of the span that is being led to a goal.
        self._led: tuple[str | None, int] | None = None
        # A walk with nowhere to go: its text, its direction, and where its detour began.
        self._course: tuple[str | None, FloatArray, bytes] | None = None

    def plan(
        self,
        make: Callable[[Directions], Motion],
        going: Callable[[Directions], Directions | None],
        asked: Directions,
    ) -> tuple[Motion, Directions | None]:
        """The next plan, and the directions that led it along a route if any did.

        Args:
            make: Gives a plan. It is called once while a route is followed, and otherwise may be
                called again when its first plan has shown where the body would go.
            going: As `Planner.going`.
        """
        goes_on = self._led == (asked.text, asked.now + asked.frames)
        planned = None if goes_on else make(asked)
        detour = self._instead(planned, asked, going(asked))
        return make(detour or asked) if detour or not planned else planned, detour

    def _instead(
        self, planned: Motion | None, asked: Directions, going: Directions | None
    ) -> Directions | None:
        course, self._course, self._led = self._course, None, None
        self._horizon = horizon = len(planned) if planned else self._horizon
        if not (asked.scene and going) or any(path.start < horizon for path in asked.paths):
            return None
        if Survey(asked.scene).is_empty:
            return None
        router, past = Router(asked.scene), asked.scene.body
        if goal := _destination(going, horizon):
            places = self._to_goal(router, past, going, goal)
            self._led = None if places is None else (asked.text, asked.now + asked.frames)
        else:
            places = self._onward(router, past, planned, asked, course) if planned else None
        if places is None:
            return None
        # A goal that is due before the body can be there would drag it through what is in the way.
        goals = [each for each in asked.goals if not _is_missed(each, places[:horizon], past)]
        key = asked.key if asked.key_frame < horizon else None
        return replace(asked, goals=goals, paths=(ground_path(places),), velocity=None, key=key)

    def _to_goal(
        self, router: Router, past: Motion, asked: Directions, goal: Goal
    ) -> FloatArray | None:
        gait, size = self._gait(asked.text), router.survey.size
        if asked.frames <= goal.frame and gait.pace <= TRAVELLING:
            return None
        route = self._following.to(router, goal)
        route, free = self._through_doors(route, asked, goal) or (route, route)
        if route is None or free is None:
            if asked.key:
                return None
            way = np.nan_to_num(goal.position - router.feet)
            return self._along(router.up_to(way), past, _SLOWEST * size, gait)
        if free is route and (route.is_direct or route.length < _LAST_STRETCH * size):
            return None
        # Each beat covers its share of the way, by its own pace.
        frames, left = 0.0, goal.frame + 1
        for text, length, _ in asked.spans:
            frames += min(length, max(left, 0)) * max(self._gait(text).pace, 0.05)
            left -= length
        seconds = frames / max(gait.pace, 0.05) / past.fps - _STOPPING
        seconds -= (
            abs(np.nan_to_num(rot.wrap(goal.heading - route.bearings[1] + gait.bearing)))
            / _TURN_RATE
            / 2
        )
        seconds -= _turning(route, past, gait)
        least, most = _SLOWEST * size, _FASTEST * size
        if self._is_live:
            way = np.append(goal.position[:2], route.end[2]) - router.feet
            straight = float(np.linalg.norm(np.nan_to_num(way))) * past.fps / max(goal.frame, 1)
            most = min(max(_HURRIED * straight, _UNHURRIED * size), most)
        seconds = np.clip(seconds, route.seconds(most), route.seconds(least))
        pace = brentq(lambda pace: route.seconds(pace) - seconds, least, most, xtol=0.01)
        return self._along(free, past, pace, gait)

    def _through_doors(
        self, now: Route | None, asked: Directions, goal: Goal
    ) -> tuple[Route, Route] | None:
        """A much shorter way that animated props will open in time, and what is free of it now."""
        scene = asked.scene
        if scene is None or (now and now.is_direct):
            return None
        seconds = (goal.frame + 1) / scene.body.fps
        if not (movers := about_to_move(scene, seconds)):
            return None
        rest = [prop for prop in scene.props if prop not in movers]
        route = self._foreseen.to(Router(replace(scene, props=rest)), goal)
        if route is None or (now and now.length < route.length + _WORTH_A_WAIT * scene.size):
            return None
        free = up_to_movers(route, movers, seconds)
        return (route, free) if free else None

    def _onward(
        self,
        router: Router,
        past: Motion,
        planned: Motion,
        asked: Directions,
        course: tuple[str | None, FloatArray, bytes] | None,
    ) -> FloatArray | None:
        """A walk with no goal goes round what is in its way, and then resumes its direction."""
        here, size, gait = router.feet[:2], router.survey.size, self._gait(asked.text)
        covered = float(np.linalg.norm(planned.root[:, :2] - here, axis=1).max())
        walks = gait.pace > TRAVELLING or asked.velocity is not None
        if covered < (_STILL if walks else _SWAYING) * size:
            return None
        course = course if course and course[0] == asked.text else None
        way = course[1] if course else unit(planned.root[-1, :2] - here)
        pace = max(covered * past.fps / len(planned), gait.pace * size * (asked.text is not None))
        if asked.velocity is not None and asked.velocity.any():
            way, pace = unit(asked.velocity), float(np.linalg.norm(asked.velocity))
        ahead = max(_LOOK_AHEAD * size, 2 * covered)
        seen = here + way * min(ahead, covered * max(asked.frames / len(planned), 1))
        is_open = router.is_open(seen)
        if is_open and not course and asked.velocity is None:
            # A plan that sets off sways too much to show its line.
            way = rot.forward(planned.headings.mean() + gait.bearing)[:2]
        if is_open and walks and (flight := router.flight(here + way * ahead)):
            self._course, route = (asked.text, way, here.tobytes()), flight
        elif is_open and not course:
            return None
        elif is_open:
            route = Route(np.column_stack([[here, here + way * 2 * ahead], [0, 0]]), size)
        else:
            self._course = asked.text, way, course[2] if course else here.tobytes()
            found = self._following.kept(router, self._course[2], lambda: router.onward(way, ahead))
            route = found if found and found.length > ahead / 2 else router.onward(way, ahead)
        return self._along(route, past, pace, gait)

    def _along(self, route: Route, past: Motion, pace: float, gait: Gait) -> FloatArray:
        """The pelvis's places on two plans' frames. The second shows which way to face."""
        speeds, size = route.speeds(pace), smpl.size(past.skeleton)
        hardest = _ACCELERATION * max(size, pace)
        speed = max(
            float(
                ground_velocity(past.sample(np.arange(-5, 0) + len(past)))
                @ rot.forward(route.bearings[0])[:2]
            ),
            0,
        )
        waits, along, covered = _turning(route, past, gait) * past.fps, 0.0, []
        for frame in range(2 * self._horizon):
            braking = np.sqrt(2 * hardest * max(route.length - along, 0))
            wanted = min(float(np.interp(along, route.distances, speeds)), braking)
            speed = min(wanted, speed + (frame >= waits) * hardest / past.fps)
            along += speed / past.fps
            covered.append(along)
        return route.at(covered)[:, :2]


def _turning(route: Route, past: Motion, gait: Gait) -> float:
    """The seconds for which a body turns before it can set off."""
    turn = abs(rot.wrap(route.bearings[0] - gait.bearing - past.headings[-1]))
    return float(max(turn - np.pi / 3, 0) / _TURN_RATE)


def _destination(asked: Directions, horizon: int) -> Goal | None:
    """The next place to be. While a velocity is held, only one within the plan counts."""
    places = asked.goals + [path.at(0) for path in asked.paths]
    places += key_goals(asked.key, asked.key_frame)[:1] if asked.key else []
    return next_place(goal for goal in places if asked.velocity is None or goal.frame < horizon)


def _is_missed(goal: Goal, places: FloatArray, past: Motion) -> bool:
    if not goal.is_placed or goal.frame >= len(places):
        return False
    gap = np.linalg.norm(np.nan_to_num(goal.position[:2] - places[max(goal.start, 0)]))
    return bool(gap > _LAST_STRETCH * smpl.size(past.skeleton) * (1 + (goal.joint != smpl.PELVIS)))
