"""One performance acted by itself, with no shot around it."""

from functools import partial

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..dip.library import Library
from ..dip.performing import perform, through
from ..dip.rehearsal import from_standing
from ..engine.planning import pinned
from ..script.cues import Casting
from ..steering.directions import UNDIRECTED

_KEPT_FRAMES, _PAST_FRAMES, _SHORTEST_LOOP, _SETTING_OFF = 24, 60, 60, 30


def performed(library: Library, casting: Casting, index: int) -> Motion:
    """The performance's own frames, after getting to it from standing, with the feet pinned."""
    rng, past = np.random.default_rng(index), smpl.standing(frames=2)
    own, cues = casting.performances[index], from_standing(casting, 2 * index, rng)
    first = cues[-1].when(0) - 1 + _SETTING_OFF * (own.kind == "travel")
    stop, made = first + max(own.frames, _SHORTEST_LOOP * own.loops), past[:0]
    step, frames = partial(perform, library, rng=rng), library.main.config.future_frames
    while len(made) < stop:
        planned = through(cues, past, len(made), frames, step)
        kept = pinned(past, planned, UNDIRECTED)[:_KEPT_FRAMES]
        past, made = concatenate([past, kept])[-_PAST_FRAMES:], concatenate([made, kept])
    return made[first:stop]
