"""Routes: the way that a body walks to a goal, through doors, round furniture and by the stairs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from ...bridge.engines import GroundLimits
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray, capped, excess, interpolate, unit
from ..footing.climbing import STAIR_PACE
from ..footing.floors import on_stairs
from ..pin.goals import Goal
from ..scene.floors import CELL, HEADROOM, ROOMY, STEP, TIGHT, Floors
from ..scene.ground import UP
from ..scene.props import Scene
from ..scene.survey import FARTHEST, Survey
from .course import REACH
from .search import distances, search, traced, walked

# In m/s for the default character: the pace in the open for which a route is given its time.
ROUTE_PACE = 1.05
# Lengths are metres for the default character. A way is level that rises and falls by less.
_LEVEL = 0.1
# How far a body may be from where there is room to stand, and how far down it will step.
_HEMMED, _LEDGE = 0.9, 0.42
# How far over the ground from a goal the way may end, and how far below what the goal is on.
_BESIDE, _ARMS_LENGTH, _TABLE, _SHELF = 0.9, 1.3, 1.2, 2.2
# A floor is meant by any height down to this far below it.
_SUNK = 0.3
# What it costs, in metres of walking, to end a metre short of a goal, and to end off its floor.
_SHORT, _OFF_ITS_FLOOR = 20.0, 1e3
# A goal is reached for from this height, and may lie this deep inside something.
_SHOULDER, _BURIED = 1.3, 0.3
# A walk with no goal looks this far for open ground, and will go this far out of its way.
_ONWARD, _OUT_OF_ITS_WAY = 8.0, 12.0
# With no way on, it stops this far before it would run out of room.
_SHY = 0.25
# The slowest and the fastest pace on stairs in m/s, the m/s^2 of slowing for them, and those
# that a corner allows.
_ON_STAIRS, _BRAKING, _CORNERING = (0.3, 0.85), 1.0, 1.2
# Its direction at a place is taken over this much of it.
_GLANCE = 0.35


@dataclass(frozen=True, eq=False)
class Route:
    """Attributes:
    points: On the ground, in the world, shape (points, 3).
    size: The character's.
    is_direct: Whether it is straight and level, so that a body needs no leading along it.
    """

    points: FloatArray
    size: float
    is_direct: bool = False

    @cached_property
    def distances(self) -> FloatArray:
        return distances(self.points)

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @property
    def end(self) -> FloatArray:
        return np.asarray(self.points[-1])

    @property
    def bearings(self) -> FloatArray:
        """Those in which it sets off and arrives."""
        glance = _GLANCE * self.size
        first, last = np.diff(self.at([0, glance, self.length - glance, self.length]), axis=0)[::2]
        return rot.bearing([first, last])

    def at(self, along: ArrayLike) -> FloatArray:
        return interpolate(along, self.distances, self.points)

    def rest(self, feet: FloatArray) -> "Route":
        """From its point that is nearest to a body's feet."""
        along = np.linspace(0, self.length, 4 * len(self.points))
        nearest = along[np.linalg.norm(self.at(along) - feet, axis=1).argmin()]
        later = self.distances > min(nearest + 0.01, self.length - 1e-9)
        return replace(self, points=np.vstack([self.at(nearest), self.points[later]]))

    def speeds(self, pace: float) -> FloatArray:
        """At each point, for a body with this pace in the open. It slows for stairs and corners."""
        own, size = self.distances, self.size
        behind, ahead = (self.at(own + shift * size) for shift in (-_GLANCE, _GLANCE))
        back, on = (unit(way[:, :2]) for way in (self.points - behind, ahead - self.points))
        bends = np.linalg.norm(on - back, axis=1) * (back.any(axis=1) & on.any(axis=1)) / _GLANCE
        most = size * np.sqrt(_CORNERING * max(pace / size, 1) / np.maximum(bends, 1e-6))
        climbing = np.clip(STAIR_PACE * pace, *np.multiply(_ON_STAIRS, size))
        stairs = np.append(own[on_stairs(self.points, size)], np.inf)
        before = stairs[np.searchsorted(stairs, own)] - own
        most = np.minimum(most, np.sqrt(climbing**2 + 2 * _BRAKING * size * before))
        return np.asarray(gaussian_filter1d(np.minimum(pace, most), 1.5))

    def seconds(self, pace: float) -> float:
        return float(np.sum(np.diff(self.distances) / self.speeds(pace)[1:]))


class Router:
    """Finds ways for a scene's body. It is cheap to make, as maps are kept from one to the next.

    Args:
        feet: Where the ways start, on the ground, if not where the body is.
        limits: As for a `Survey`.
    """

    def __init__(
        self, scene: Scene, feet: FloatArray | None = None, limits: GroundLimits | None = None
    ) -> None:
        self._size, self.survey = scene.size, Survey(scene, limits)
        self.feet = scene.feet if feet is None else feet
        self._start = self.feet / self._size

    def route(self, goal: Goal) -> Route | None:
        """To where the body stands for a goal, or None if there is no way.

        A pelvis goal that is on furniture is come to from the nearest side that has room.
        """
        if direct := self.direct(goal):
            return direct
        point = self.point(goal)
        for floors in self.survey.maps(self._start, point):
            if (start := self.first_spot(floors)) is None:
                return self._straight(point)
            costs, before = search(floors, start)
            if (ending := self.ending(floors, costs, goal)) is not None:
                spot, end = ending
                return self._route(walked(floors, traced(before, spot), self._start, end))
        # A step down may be deeper than one that can be climbed.
        is_there = self._is_under(floors, goal, floors.along(self._start, point)[0][-1, 2])
        return self._straight(point) if is_there and self.is_open(point * self._size) else None

    def direct(self, goal: Goal) -> Route | None:
        """The straight way to a goal, if that is level and has room."""
        point, start = self.point(goal), self._start
        way = excess(np.append((point - start)[:2], 0), REACH[goal.joint])
        end = start + way
        if self.survey.is_empty:
            return self._straight(end)
        floors = next(self.survey.maps(start, point))
        line, spots = floors.along(start, start + capped(way, FARTHEST))
        is_level = np.ptp(line[:, 2]) < _LEVEL and _has_room(floors, line, spots, ROOMY - 0.05)
        if is_level and (self._is_far(point) or self._is_under(floors, goal, line[-1, 2])):
            is_seen = goal.joint == smpl.PELVIS or self._sees(floors, line[-1:], point)[0]
            return self._straight(end) if is_seen or self._is_far(point) else None
        return None

    def stand(self, point: FloatArray, joint: int = smpl.WRISTS[1]) -> FloatArray | None:
        """The place on the ground from which a joint reaches a point, if there is a way to one."""
        route = self.route(Goal(joint, 0, np.asarray(point, float)))
        return route.end if route else None

    def is_open(self, end: FloatArray) -> bool:
        """Whether a body can walk straight to over a point, be that by steps or down a ledge."""
        if self.survey.is_empty:
            return True
        start, end = self._start, np.append(end[:2] / self._size, 0)
        floors = self._strip(start, end)
        line, spots = floors.along(start, end)
        if _has_room(floors, line, spots, TIGHT + 0.07):
            return True
        line, spots = floors.along(start, end + unit((end - start) * (1 - UP)) * ROOMY)
        rises = np.diff(line[:, 2])
        if self.survey.limits or (spots == floors.nowhere).any() or rises.max() > STEP:
            return False
        return bool(-_LEDGE < rises.min() < -STEP)

    def is_plain(self, goal: Goal, rise: float) -> bool:
        """Whether a straight walk leads to a goal's storey, and rises and falls by no more."""
        if self.survey.is_empty:
            return True
        point = self.point(goal)
        floors = self._strip(self._start, point)
        line, _ = floors.along(self._start, point)
        is_level = np.ptp(line[:, 2]) <= rise and self._is_under(floors, goal, line[-1, 2])
        return bool(is_level) and self.is_open(point * self._size)

    def _strip(self, start: FloatArray, end: FloatArray) -> Floors:
        """A map of little more than a straight way, which on a large set is quicker to make."""
        return next(self.survey.maps(start, end, margins=(ROOMY + CELL,)))

    def flight(self, end: FloatArray) -> Route | None:
        """The straight way to over a point, if there are stairs on it."""
        if self.survey.is_empty:
            return None
        start, end = self._start, np.append(end[:2] / self._size, 0)
        line, _ = self._strip(start, end).along(start, end)
        return self._route(line) if on_stairs(line, 1.0).any() else None

    def onward(self, way: FloatArray, ahead: float) -> Route:
        """For a walk with no goal: back onto its line after so many metres, or as far as can be."""
        start, way, ahead = self._start, np.append(way[:2], 0), ahead / self._size
        floors = next(self.survey.maps(start, start + way * (ahead + _ONWARD)))
        line, spots = floors.along(start, start + way * (ahead + _ONWARD))
        if (first := self.first_spot(floors)) is None:
            return self._straight(line[-1])
        costs, before = search(floors, first)
        along = distances(line)
        # Past a table, the line has yet to come down to the floor again.
        level = floors.at(line * [1, 1, 0] + start * [0, 0, 1])
        spots = np.where(np.isinf(costs[spots]), level, spots)
        fits = (along >= ahead) & (costs[spots] < along + _OUT_OF_ITS_WAY)
        if not fits.any():
            return self.up_to(way)
        spot = spots[fits][(floors.room[spots] - along / 20)[fits].argmax()]
        return self._route(walked(floors, traced(before, spot), start, floors.places[spot]))

    def up_to(self, way: FloatArray) -> Route:
        """Straight on, to a step short of the first thing that there is no room to pass."""
        end = self._start + np.append(unit(way[:2]), 0) * _ONWARD
        floors = next(self.survey.maps(self._start, end))
        line, spots = floors.along(self._start, end)
        room = floors.room[spots]
        stops = np.append(room[1:] < min(TIGHT, room[0]), True).argmax()
        return self._route(line[[0, max(stops - round(_SHY / CELL), 0)]])

    def ending(
        self, floors: Floors, costs: FloatArray, goal: Goal
    ) -> tuple[int, FloatArray] | None:
        """Of the spots that have a cost, the best from which to meet a goal, and where to stop."""
        point, is_pelvis = self.point(goal), goal.joint == smpl.PELVIS
        spots = np.flatnonzero(np.isfinite(costs))
        places = floors.places[spots]
        gaps = np.hypot(*(places[:, :2] - point[:2]).T)
        if self._is_far(point):
            out = np.hypot(*(places[:, :2] - self._start[:2]).T) > FARTHEST - 1
            spot = spots[np.where(out, costs[spots] + 1.2 * gaps, np.inf).argmin()]
            return (spot, np.append(point[:2], floors.places[spot, 2])) if out.any() else None
        fits = gaps < (_BESIDE if is_pelvis else _ARMS_LENGTH)
        fits &= self._is_under(floors, goal, places[:, 2])
        fits[fits] = self._sees(floors, places[fits], point)
        if not fits.any():
            return None
        spots, places, gaps = spots[fits], places[fits], gaps[fits]
        under = floors.at(places * [0, 0, 1] + [*point[:2], 0])
        is_on = (under != floors.nowhere) & (np.abs(floors.places[under, 2] - places[:, 2]) < STEP)
        is_on &= is_pelvis & (gaps < TIGHT + 0.05)
        short = _SHORT * np.maximum(gaps - REACH[goal.joint], 0) + _OFF_ITS_FLOOR * ~is_on
        best = (costs[spots] + short).argmin()
        return spots[best], np.append(
            point[:2] if is_on[best] else places[best, :2], places[best, 2]
        )

    def under(self, goal: Goal) -> FloatArray:
        """The place on the ground that a goal is over, whether or not there is a way to it."""
        point = self.point(goal)
        level = self.level(next(self.survey.maps(point, point)), goal)
        return self._size * np.append(point[:2], self._start[2] if np.isnan(level) else level)

    def point(self, goal: Goal) -> FloatArray:
        """A goal's position on the maps."""
        point = goal.position / self._size
        return np.where(np.isnan(point), self._start * [1, 1, np.nan], point)

    def _is_far(self, point: FloatArray) -> bool:
        return bool(np.linalg.norm((point - self._start)[:2]) > FARTHEST)

    def level(self, floors: Floors, goal: Goal) -> float:
        """The height of what a goal is over, or NaN if it may be on any storey."""
        point = self.point(goal)
        height = goal.floor / self._size + _SUNK if np.isnan(point[2]) else point[2]
        if np.isnan(height):
            return np.nan
        under = float(floors.solids.under(np.append(point[:2], height)))
        return min(under, height) if np.isfinite(under) else float(floors.solids.lows.min())

    def _is_under(self, floors: Floors, goal: Goal, heights: FloatArray) -> BoolArray:
        """Whether floors at these heights are of a goal's storey."""
        level, depth = self.level(floors, goal), _TABLE if goal.joint == smpl.PELVIS else _SHELF
        top = np.fmin(level + HEADROOM, self.point(goal)[2] + _SUNK)
        return np.asarray(np.isnan(level) | ((level - depth < heights) & (heights < top)))

    @staticmethod
    def _sees(floors: Floors, places: FloatArray, point: FloatArray) -> BoolArray:
        """Whether no wall is between a body at each of these places and a point."""
        shoulders = places + _SHOULDER * UP
        ways = excess(np.nan_to_num(point - shoulders), _BURIED)
        lines = shoulders + np.linspace(0, 1, 30)[:, None, None] * ways
        return np.asarray(~floors.solids.hold(lines).any(axis=0))

    def first_spot(self, floors: Floors) -> int | None:
        """The nearest with room to stand. A body that is far from any is not on foot."""
        apart = floors.places - self._start
        gaps = np.hypot(apart[:, 0], apart[:, 1]) + 2 * np.maximum(np.abs(apart[:, 2]) - STEP, 0)
        gaps[floors.room < TIGHT] = np.inf
        return int(gaps.argmin()) if gaps.min() < _HEMMED else None

    def _straight(self, end: FloatArray) -> Route:
        return self._route(np.array([self._start, [*end[:2], self._start[2]]]), True)

    def _route(self, points: FloatArray, is_direct: bool = False) -> Route:
        return Route(self._size * points, self._size, is_direct)


def _has_room(floors: Floors, line: FloatArray, spots: IntArray, wanted: float) -> bool:
    """Whether a straight line can be walked, with that much room or as much as at its ends."""
    room, along = floors.room[spots], distances(line)
    least = min(wanted, room[0], room[-1]) - 0.03
    is_inner = np.minimum(along, along[-1] - along) > TIGHT
    is_whole = (spots != floors.nowhere).all() and np.abs(np.diff(line[:, 2])).max() <= STEP
    return bool(is_whole and (room >= np.where(is_inner, max(least, TIGHT - 0.03), least)).all())
