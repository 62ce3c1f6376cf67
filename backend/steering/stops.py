"""Coming to rest on a mark."""

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import capped
from ...rigs.motion import Motion
from ..pin.goals import Goal
from .waypoints import Gait

# In frames: the body is on its mark so long before the mark's frame, and held so long after it.
_SETTLED, _HELD = 3, 45
_EVERY = 3
# A model takes so many frames to shed each m/s, and lags by as many at the least.
_BRAKING, _LAG = 8, 10
# In metres: its last step lands so far past its goal, and it does not turn toward one this near.
_OVERSTEP, _NEAR = 0.06, 0.6


def early(past: Motion, mark: Goal, gait: Gait) -> Goal:
    """The mark as a model must be given it, to be still there on its frame."""
    frames, size = max(_BRAKING * gait.pace, _LAG), smpl.size(past.skeleton)
    way = np.nan_to_num(mark.position - past.root[-1]) * [1, 1, 0]
    heading = mark.heading
    if np.isnan(heading):
        far = np.linalg.norm(way) > _NEAR * size
        heading = float(rot.bearing(way) - gait.bearing if far else past.headings[-1])
    frame = max(mark.frame - frames, min(mark.frame, _LAG))
    return Goal(mark.joint, frame, mark.position - capped(way, _OVERSTEP * size), heading)


def holds(mark: Goal, horizon: int) -> list[Goal]:
    """Goals that keep the pelvis over a mark from just before its frame, which may be past."""
    first = max(mark.frame - _SETTLED, min(mark.frame, 2 * _EVERY) if mark.frame >= 0 else _EVERY)
    frames = np.arange(first, min(horizon, mark.frame + _HELD), _EVERY)
    return [Goal(smpl.PELVIS, frame, mark.position * [1, 1, np.nan]) for frame in frames]
