"""Learning what a performance is like, by having the network act it alone."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion
from ..script import stances
from ..script.cues import Casting, Cue, Posed
from ..script.signs import Signs, signs_in
from .library import Library
from .performing import perform, through

# A loop is rehearsed for two passes, and for at least so many frames.
_LOOPED = 100
# The share of an action's signs that poses must have to be that action, and not just like it.
_POSED = 0.7
_signs: WeakKeyDictionary[Library, dict[int, Signs]] = WeakKeyDictionary()


def signs_of(library: Library, casting: Casting, option: int) -> Signs:
    known, own = _signs.setdefault(library, {}), casting.performances[option // 2]
    if option not in known:
        known[option] = signs_in(_acted(library, casting, option, own.frames), own)
    return known[option]


def rehearsed(library: Library, casting: Casting, option: int) -> Motion:
    """An option from its frame 0, on the default character, with a few passes of any loop."""
    own = casting.performances[option // 2]
    frames = own.steady + max(2 * own.period, _LOOPED) if own.loops else own.frames
    return _acted(library, casting, option, frames)


def is_posed(library: Library, casting: Casting, action: str, poses: Motion) -> bool:
    """Whether these poses are the height of some performance of the action."""
    each = (signs_of(library, casting, option) for option in casting.options(action))
    return any(signs.columns and signs.are_in(poses, share=_POSED) for signs in each)


def from_standing(casting: Casting, option: int, rng: np.random.Generator) -> list[Cue]:
    """The way from `smpl.standing` to an option, and then that option at its own tempo."""
    body = Posed(stances.stances(smpl.standing(frames=2))[-1], "standing")
    *way, own = casting.act([option], body, 0, 2**20, rng)
    return [*way, replace(own, tempo=1.0)]


def _acted(library: Library, casting: Casting, option: int, frames: int) -> Motion:
    rng, past = np.random.default_rng(option), smpl.standing(frames=2)
    cues = from_standing(casting, option, rng)
    first, step = cues[-1].when(0) - 1, partial(perform, library, rng=rng)
    return through(cues, past, 0, first + frames, step)[first:]
