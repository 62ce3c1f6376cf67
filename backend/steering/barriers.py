"""Why there is no way to a goal: a gap that is too narrow, a floor with no stairs, or walls."""

from collections.abc import Iterable

import numpy as np

from ...rigs.arrays import FloatArray, IntArray
from ...rigs.errors import shown
from ..footing.footholds import DEEPEST_LEAP
from ..pin.goals import Goal
from ..scene.floors import CELL, HEADROOM, STEP, TIGHT, Floors
from ..scene.ground import UP
from ..scene.survey import Survey
from .routes import Router
from .search import search, traced

_MOST_NAMED = 4


def barrier(router: Router, goal: Goal) -> str:
    """What to say of a goal to which the router has found no route, with advice."""
    survey, size, point = router.survey, router.survey.size, router.point(goal)
    *_, floors = survey.maps(router.feet / size, point)
    start = router.first_spot(floors) or 0
    costs, before = search(floors, start, 2 * CELL)
    if ending := router.ending(floors, costs, goal):
        way = traced(before, ending[0])
        spot = way[floors.room[way].argmin()]
        place, edge = floors.places[spot], floors.edges[spot]
        width = 2 * np.linalg.norm(place[:2] - edge) - CELL / 2
        (x, y, z), names = size * place, _named(survey, floors, np.array([spot]))
        return (
            f"The gap past {names} at ({x:.1f}, {y:.1f}, {z:.1f}) m is "
            f"about {100 * size * width:.0f} cm wide, and the character needs "
            f"{100 * size * (2 * TIGHT + CELL):.0f} cm. Widen it."
        )
    reached = np.flatnonzero(np.isfinite(costs))
    level, heights = router.level(floors, goal), floors.places[reached, 2]
    if (apart := np.abs(heights - level).min()) > STEP:
        return (
            f"It is on a floor that is {size * apart:.1f} m from the nearest height that can be "
            f"walked to. Add stairs or a ramp with steps of up to {100 * size * STEP:.0f} cm and "
            f"{size * HEADROOM:.2f} m of headroom."
        )
    return f"It is shut off by {_walls(survey, floors, reached, point)}. Leave a gap, or move it."


def dead_end(router: Router, way: FloatArray) -> str:
    """What to say of a walk that has no way on in a direction, with advice."""
    survey, size = router.survey, router.survey.size
    start, ahead = router.feet / size, (router.feet + way) / size
    floors = next(survey.maps(start, ahead))
    line, spots = floors.along(start, ahead)
    is_off = (spots[1:] == floors.nowhere) | (np.abs(np.diff(line[:, 2])) > STEP)
    edge = np.append(line[is_off.argmax() + 1, :2], line[is_off.argmax(), 2])
    drop = float(edge[2] - floors.solids.under(edge + HEADROOM * UP))
    if is_off.any() and drop > STEP:
        jump = ', or give it the beat "jump down from a ledge" there' * (drop <= DEEPEST_LEAP)
        return f"It stops at the edge of a drop of {size * drop:.1f} m. Add stairs or a ramp{jump}."
    costs, _ = search(floors, router.first_spot(floors) or 0)
    walls = _walls(survey, floors, np.flatnonzero(np.isfinite(costs)), ahead)
    return f"It is walled in by {walls}. Leave a gap, or give it a target."


def _walls(survey: Survey, floors: Floors, reached: IntArray, point: FloatArray) -> str:
    """The props that bound some spots, those nearest to a point first."""
    rim = reached[floors.room[reached] < TIGHT + CELL]
    away = np.linalg.norm(np.nan_to_num(floors.places[rim] - point), axis=1)
    return _named(survey, floors, rim[away.argsort()])


def listed(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last


def _named(survey: Survey, floors: Floors, spots: IntArray) -> str:
    """The props that make these spots' edges."""
    names = survey.met(np.column_stack([floors.edges[spots], floors.places[spots, 2]]))
    more = ["others"] * (len(names) > _MOST_NAMED)
    return listed([*map(shown, names[:_MOST_NAMED]), *more]) if names else "the edge of the floor"
