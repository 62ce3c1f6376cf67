"""An upper body for legs that are locked: the planner is led along them, a few frames at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...bridge.locks import Lock
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..diffusion.view import is_unposed
from ..pin.easing import join
from ..pin.goals import FARTHEST, Goal
from ..script.timeline import Timeline
from .footing import Footing
from .planner import Planner

# In frames: in a longer turn, the arms would fall out of step with the legs.
_TURN = 6
# In metres for the default character: a history that ends farther from the legs is not theirs.
_APART = 0.3


def over_legs(timeline: Timeline, legs: Motion, planner: Planner) -> Iterator[Motion]:
    """Yield the whole timeline in pieces, each of which goes on from the legs as they really are.

    Args:
        legs: A pose for each of the shot's frames.
    """
    shot, lock = timeline.shot, Lock(("legs",), legs)
    size, past, rng = smpl.size(shot.character), timeline.history, np.random.default_rng(shot.seed)

    def poses(start: int, count: int) -> Motion:
        return replace(legs.sample((start + 1 + np.arange(count)) * shot.fps / FPS - 1), fps=FPS)

    is_apart = np.linalg.norm(past.root[-1] - legs.root[0]) > _APART * size
    if shot.history is None or is_unposed(past) or is_apart:
        past = lock.over(smpl.standing(shot.character, len(past)), poses(-len(past), len(past)))
        timeline.lead_in(past)
    now = 0
    while now < timeline.length:
        ahead = poses(now, FARTHEST)
        way = Goal(smpl.PELVIS, 0, ahead.root * [1, 1, np.nan])
        asked = replace(timeline.directions(now), paths=(way,))
        count = min(_TURN, asked.frames)
        # The lock puts the legs back on the ground.
        footing = Footing(past, shot.props)
        planned = join(footing.past, planner.plan(footing.past, footing.level(asked), rng))
        piece = lock.over(planned[:count], ahead[:count])
        past, now = concatenate([past, piece])[count:], now + count
        yield piece
