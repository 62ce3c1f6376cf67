"""Learning the signs of a performance, by having the network act it alone."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion
from ..script import stances
from ..script.cues import Body, Casting, Cue
from ..script.signs import Signs, signs_in
from .library import Library
from .performing import perform, through

# The share of an action's signs that poses must have to be that action, and not just like it.
_POSED = 0.7
_rehearsed: WeakKeyDictionary[Library, dict[int, Signs]] = WeakKeyDictionary()


def signs_of(library: Library, casting: Casting, option: int) -> Signs:
    known = _rehearsed.setdefault(library, {})
    if option not in known:
        known[option] = _rehearse(library, casting, option)
    return known[option]


def is_posed(library: Library, casting: Casting, action: str, poses: Motion) -> bool:
    """Whether these poses are the height of some performance of the action."""
    each = (signs_of(library, casting, option) for option in casting.options(action))
    return any(signs.columns and signs.are_in(poses, _POSED) for signs in each)


def from_standing(casting: Casting, option: int, rng: np.random.Generator) -> list[Cue]:
    """The way from `smpl.standing` to an option, and then that option at its own tempo."""
    body = Body(stances.stances(smpl.standing(frames=2))[-1], "standing")
    *way, own = casting.act([option], body, 0, 2**20, rng)
    return [*way, replace(own, tempo=1.0)]


def _rehearse(library: Library, casting: Casting, option: int) -> Signs:
    rng, past = np.random.default_rng(option), smpl.standing(frames=2)
    own, cues = casting.performances[option // 2], from_standing(casting, option, rng)
    first, step = cues[-1].when(0) - 1, partial(perform, library, rng=rng)
    return signs_in(through(cues, past, 0, first + own.frames, step)[first:], own)
