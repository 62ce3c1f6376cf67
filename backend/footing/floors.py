"""Which floor a goal is reached from. That need not be what is under it, such as a table's top."""

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, capped
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..pin.goals import Goal, highest
from ..scene.ground import STEEPEST, Ground
from .footholds import DEEPEST_STEP, HIGHEST_STEP
from .soles import HEADROOM, SUNK

# Lengths are metres for the default character.
_SPACING, _MOST_SAMPLES = 0.08, 200
# The body stands so far short of a hand's goal, or of a seat: what a pelvis is this low over.
_SHORT, _SEATED = 0.4, 0.3
# A goal may be this much higher than a standing body reaches, and still be jumped for.
_JUMP = 0.6
# The least rise of a step, and the length within which two steps make a flight.
_RISER, _FLIGHT = 0.09, 0.8


def floors_for(ground: Ground, skeleton: Skeleton, here: FloatArray, goal: Goal) -> FloatArray:
    """A height for each of the goal's frames.

    It is where a straight walk to the goal would end, if the goal can be reached from there.

    Args:
        here: The place on the ground where the body is.
    """
    size, points = smpl.size(skeleton), np.where(np.isnan(goal.positions), here, goal.positions)
    first, z = points[0], goal.position[2]
    short = first - capped((first - here) * [1, 1, 0], _SHORT * size)
    floor, before = (_walked(ground, size, here, end) for end in (first, short))
    is_seat = goal.joint == smpl.PELVIS and z - floor < _SEATED * size <= z - before
    floor = before if is_seat or goal.joint in smpl.WRISTS else floor
    top = highest(skeleton, goal.joint) + _JUMP * size
    if goal.is_placed and not -SUNK * size < z - floor < top:
        found = ground.columns(first)
        below = found.height[found.walkable & (found.height < z + SUNK * size)]
        floor = min(below[z - below < top - _JUMP * size], default=max(below, default=floor))
    if len(points) == 1:
        return np.array([floor])
    return _along(ground, size, floor, points)


def _walked(ground: Ground, size: float, start: FloatArray, end: FloatArray) -> float:
    count = min(int(np.linalg.norm((end - start)[:2]) / (_SPACING * size)) + 2, _MOST_SAMPLES)
    return float(_along(ground, size, start[2], np.linspace(start, end, count))[-1])


def _along(ground: Ground, size: float, floor: float, points: FloatArray) -> FloatArray:
    """The floor's height at each point in turn. It holds wherever there is no step to take."""
    found, floors = ground.columns(points), []
    roomy = found.walkable & (found.headroom > HEADROOM * size)
    down, up = DEEPEST_STEP * size, HIGHEST_STEP * size
    for heights in np.where(roomy, found.height, np.nan).tolist():
        floor = max([each for each in heights if -down < each - floor < up], default=floor)
        floors.append(floor)
    return np.array(floors)


def start_on(ground: Ground, poses: Motion) -> float:
    """The height of the floor for a body that is put where the last of these poses is."""
    if ground.is_flat:
        return 0.0
    feet = smpl.sole_positions(poses[-1:])
    return float(np.median(ground.under(feet, HIGHEST_STEP * smpl.size(poses.skeleton)).height))


def on_stairs(way: FloatArray, size: float) -> BoolArray:
    """Which of a line of close points on the ground have more than one riser near them."""
    rises, lengths = np.abs(np.diff(way[:, 2])), np.linalg.norm(np.diff(way[:, :2], axis=0), axis=1)
    along = np.append(0, np.cumsum(lengths))
    risers = along[1:][(rises > _RISER * size) & (rises > STEEPEST * lengths)]
    # Where the line starts, the risers behind it are not known.
    windows = np.maximum(along - _FLIGHT * size / 2, 0)[:, None] + [0, _FLIGHT * size]
    return np.asarray(np.diff(np.searchsorted(risers, windows))[:, 0] > 1)
