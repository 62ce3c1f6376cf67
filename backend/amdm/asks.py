"""A plan's goals as a course for the root and places for the ends of the body."""

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray, excess
from ..diffusion.view import View
from ..pin.goals import Goal
from .space import HORIZONS

_ENDS = [smpl.PELVIS, smpl.HEAD, *smpl.WRISTS, *smpl.TOES]
# How far over the ground each of them may be from the root before the root has to follow.
_LEASHES = (0.0, 0.1, 0.4, 0.4, 0.3, 0.3)
_APPROACH_FRAMES = 3
# The root's own waypoints decide where to stand for this many frames around them.
_SWAY_FRAMES = 15


def marks(view: View, goals: list[Goal]) -> FloatArray:
    """Rows of (frame, end, x, y, z, heading) in the model's view and in the order of time."""
    rows = [
        [goal.frame + index, _ENDS.index(goal.joint), *position, goal.heading]
        for goal in map(view.goal_in, goals)
        for index, position in enumerate(goal.positions.tolist())
    ]
    table = np.array(rows, dtype=float).reshape(-1, 6)
    return table[np.argsort(table[:, 0], kind="stable")]


def waypoints(table: FloatArray) -> FloatArray:
    """Rows of (frame, x, y, heading) for the root, one a frame at most."""
    placed = ~np.isnan(table[:, 2])
    own = table[placed & (table[:, 1] == 0), 0]
    found: dict[float, list[float]] = {}
    place = np.zeros(2)
    for (frame, end, x, y, _, heading), has_place in zip(table, placed, strict=True):
        leads = has_place and not (end and (np.abs(own - frame) < _SWAY_FRAMES).any())
        if leads:
            place = place + excess(np.array([x, y]) - place, _LEASHES[int(end)])
        if leads or not np.isnan(heading):
            earlier = found.get(frame, [np.nan])[-1]
            found[frame] = [frame, *place, earlier if np.isnan(heading) else heading]
    return np.array(list(found.values())).reshape(-1, 4)


def ends(table: FloatArray, frames: int) -> FloatArray:
    """Where each end should be on each frame that the outlook sees, shape (frames, 6, 3)."""
    places = np.full((frames + HORIZONS[0], len(_ENDS), 3), np.nan)
    table = table[(table[:, 0] < len(places)) & ~np.isnan(table[:, 2:5]).all(axis=1)]
    at, end = table[:, 0].round().astype(int), table[:, 1].astype(int)
    # The outlook has passed a mark before the body gets there, so each one lingers.
    for offset in (*range(HORIZONS[0] - 1, 0, -1), *range(-_APPROACH_FRAMES, 1)):
        within = (at + offset >= 0) & (at + offset < len(places))
        places[at[within] + offset, end[within]] = table[within, 2:5]
    places[:, 0, :2] = np.nan
    return places
