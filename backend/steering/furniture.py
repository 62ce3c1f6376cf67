"""Which part of a prop a body goes to, to sit or to lean: the best that it has a way to."""

from dataclasses import dataclass

import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ..pin.goals import Goal
from ..scene.floors import CELL, TIGHT
from ..scene.ground import UP, Ground
from ..scene.seats import Seat, seats_on
from .routes import Router
from .search import search

# Lengths are metres for the default character. A wall is felt at these heights.
_HIPS, _SHOULDERS = 0.9, 1.35
_TABLE_HEIGHTS = 0.6, 1.2
# It is flat to within the first for the second to either side, and a hand lies the third onto it.
_FLAT, _ASIDE, _ONTO = 0.05, 0.25, 0.12
_MOST_TRIED = 8
# A raised floor shows at so many of these bearings, a metre from what stands on it.
_AROUND, _LEAST_SEEN = np.linspace(-np.pi, np.pi, 24, endpoint=False), 4


@dataclass(frozen=True, eq=False)
class Support:
    """A stretch of a wall, or of a table's edge.

    Attributes:
        foot: The place on the ground under its middle.
        heading: The way that it faces.
        top: A table's height over that ground, or None for a wall.
    """

    foot: FloatArray
    heading: float
    top: float | None


def standing_at(place: FloatArray) -> Goal:
    """The pelvis over a place on the ground."""
    return Goal(smpl.PELVIS, 0, place * [1, 1, np.nan], floor=float(place[2]))


def floor_under(router: Router, ground: Ground, point: FloatArray, lowest: float) -> float:
    """The highest surface under a point that there is a way onto, as there is onto a landing and
    is not onto a table. It is ``lowest`` if there is none above that."""
    size, found = router.survey.size, ground.columns(point)
    heights = found.height[found.walkable & (found.height > lowest + _FLAT * size)]
    heights = heights[heights < point[2] + _FLAT * size]
    if not len(heights):
        return lowest
    around = ground.under(point + size * rot.forward(_AROUND), _FLAT * size).height
    for height in heights[np.isclose(heights[:, None], around, atol=0.02).sum(1) >= _LEAST_SEEN]:
        for floors in router.survey.maps(router.feet / size, point / size):
            if (first := router.first_spot(floors)) is not None:
                ways = size * floors.places[np.isfinite(search(floors, first)[0])] - point
                is_on = np.abs(ways[:, 2] + point[2] - height) < _FLAT * size
                if (np.hypot(*ways[is_on, :2].T) < 2 * size).any():
                    return float(height)
    return lowest


def best_seat(router: Router, ground: Ground, prop: Prop) -> Seat | None:
    """The nearest of its best seats that there is room to stand in front of."""
    found, size = list[tuple[tuple[bool, ...], float, Seat]](), router.survey.size
    seats = seats_on(prop, ground, size)
    seats.sort(key=lambda seat: (seat.rank, np.linalg.norm(seat.stand - router.feet)))
    # A seat with a back is not sat on sideways for want of room before it.
    seats = [seat for seat in seats if seat.rank[1] <= seats[0].rank[1]]
    for seat in seats[:_MOST_TRIED]:
        if found and seat.rank > found[0][0]:
            break
        route = router.route(standing_at(seat.stand))
        if route and np.linalg.norm((route.end - seat.stand)[:2]) < CELL * size:
            found.append((seat.rank, route.length, seat))
    return min(found, key=lambda each: each[1])[2] if found else None


def best_support(router: Router, ground: Ground, prop: Prop) -> Support | None:
    """The nearest part of a fixed prop that is upright to the shoulders, or is a table's edge."""
    size, index, start = router.survey.size, ground.props.index(prop), router.feet
    *_, floors = router.survey.maps(start / size, np.array(prop.position) / size)
    if (first := router.first_spot(floors)) is None:
        return None
    costs, _ = search(floors, first)
    spots = np.flatnonzero(np.isfinite(costs) & (np.abs(floors.room - TIGHT - 0.12) < CELL))
    spots = spots[costs[spots].argsort()]
    feet = size * floors.places[spots]
    toward = unit(np.pad(size * floors.edges[spots] - feet[:, :2], ((0, 0), (0, 1))))
    onto = np.column_stack([size * floors.edges[spots], feet[:, 2]]) + _ONTO * size * toward
    tops = size * _SHOULDERS - ground.cast(onto + _SHOULDERS * size * UP, -UP).distance
    is_wall = ground.cast(feet + _SHOULDERS * size * UP, toward).distance < 2 * TIGHT * size
    is_table = ~is_wall & (tops > _TABLE_HEIGHTS[0] * size) & (tops < _TABLE_HEIGHTS[1] * size)
    low = np.where(is_table, tops - 0.01 * size, _HIPS * size)[:, None] * UP
    met = ground.cast(feet + low, toward)
    normals = unit(met.normal * [1, 1, 0])
    fits = (is_wall | is_table) & (met.prop == index) & (met.distance < 3 * TIGHT * size)
    under = feet + np.where(fits, met.distance, 0)[:, None] * toward
    high = np.where(is_table[:, None], low, _SHOULDERS * size * UP)
    for side in (-1, 1):
        beside = under + size * (TIGHT * normals + side * _ASIDE * np.cross(normals, UP))
        for height in (low, high):
            gaps = ground.cast(beside + height, -normals).distance
            fits &= np.abs(gaps - TIGHT * size) < (2 if height is low else 1) * _FLAT * size
    fits &= floors.room[floors.at(under / size + (TIGHT + CELL) * normals)] >= TIGHT
    if not fits.any():
        return None
    best = fits.argmax()
    top = float(tops[best]) if is_table[best] else None
    return Support(under[best], float(rot.bearing(normals[best])), top)
