"""Coming to rest on a mark."""

from dataclasses import replace

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..pin.goals import Goal
from ..pin.solver import pin

# In frames: the body is on its mark so long before the mark's frame, and held so long after it.
_SETTLED, HELD_FRAMES = 3, 45
_CONTEXT, _EVERY = 3, 3
# A model takes so many frames to shed each m/s, and lags by as many at the least.
_BRAKING, _LAG = 8, 10


def early(mark: Goal, pace: float) -> Goal:
    """The mark as a model must be given it, to be still there on its frame."""
    frames = max(_BRAKING * pace, _LAG)
    return replace(mark, frame=max(mark.frame - frames, min(mark.frame, _LAG)))


def held(past: Motion, planned: Motion, mark: Goal) -> Motion:
    """The plan with the pelvis kept over a mark from just before its frame, which may be past."""
    first = max(mark.frame - _SETTLED, min(mark.frame, 2 * _EVERY) if mark.frame >= 0 else _EVERY)
    frames = np.arange(first, min(len(planned), mark.frame + HELD_FRAMES), _EVERY)
    if not len(frames):
        return planned
    place = mark.position * [1, 1, np.nan]
    goals = [Goal(smpl.PELVIS, frame + _CONTEXT, place) for frame in frames]
    return pin(concatenate([past[-_CONTEXT:], planned]), goals, _CONTEXT)[_CONTEXT:]
