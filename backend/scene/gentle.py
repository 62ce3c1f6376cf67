"""The floors that are left to a walker who takes only low steps and gentle slopes."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...bridge.engines import GroundLimits
from ...rigs.arrays import BoolArray, IntArray
from .floors import CELL, Floors, spread

# What rises within so many cells is one step, however it is bevelled.
_STEP_CELLS = 3
# The map's heights and slopes are true to within this share. A slope is taken over so many metres.
_LEEWAY, _STRIDE = 1.03, 0.8


@lru_cache(maxsize=4)
def gentle(floors: Floors, limits: GroundLimits) -> Floors:
    """The same spots. Those that are beyond the limits have no room, and no link leads to them."""
    heights, spots = floors.places[:, 2], np.arange(len(floors.places))
    hops = next_to = np.where(floors.links == floors.nowhere, spots, floors.links)
    barred = np.zeros(len(spots), bool)
    for _ in range(_STEP_CELLS):
        barred |= (np.abs(heights[hops] - heights) > _LEEWAY * limits.step).any(axis=0)
        hops = np.take_along_axis(next_to, hops, axis=1)
    # A slope rises on both sides of a spot, as a step does not. One as low as a step is let pass.
    rises, steepest = heights[next_to] - heights, np.tan(np.radians(limits.slope))
    slopes = np.minimum(np.abs(rises[:2]), np.abs(rises[2:])) * (rises[:2] * rises[2:] < 0) / CELL
    is_tall = np.ptp(heights[hops], axis=0) > limits.step
    barred |= is_tall & (np.linalg.norm(slopes, axis=0) > _LEEWAY * steepest)
    # Low steps that come close together are a slope too.
    slopes = replace(floors, links=_without(floors, barred)).slopes
    barred |= np.linalg.norm(slopes, axis=1) > steepest + limits.step / _STRIDE

    links, room, edges = _without(floors, barred), floors.room.copy(), floors.edges.copy()
    ways, rim = np.nonzero(links != floors.links)
    room[rim], edges[rim] = CELL, floors.places[floors.links[ways, rim], :2]
    room[barred] = 0
    allowed = room - np.linalg.norm(floors.places[:, :2] - edges, axis=1)
    spread(floors.places, links, room, edges, allowed.clip(0))
    return replace(floors, links=links, room=room, edges=edges)


def _without(floors: Floors, barred: BoolArray) -> IntArray:
    return np.where(barred | barred[floors.links], floors.nowhere, floors.links)
