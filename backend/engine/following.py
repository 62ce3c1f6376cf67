"""A character whose whole motion is known, performed in step with those that are planned."""

from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs.arrays import BoolArray
from ...rigs.motion import Motion, concatenate, extrapolate
from ..diffusion.features import FPS
from ..physics.conditions import conditions_of
from ..physics.rejoining import rejoined
from ..physics.simulate import aimed
from ..physics.tracker import Tracker
from ..script.timeline import Timeline
from ..steering.directions import Directions
from .interface import Outcome, Piece

_TURN, _LOOK_AHEAD = 16, 32


def _led_in(motion: Motion) -> Motion:
    """A pose for each of a shot's frames, after one for the frame before the first."""
    return concatenate([extrapolate(motion.sample([1]), motion[:1]), motion])


def on_clock(motion: Motion, length: int) -> Motion:
    """Such poses at 30 fps: the frame before the first, and then so many."""
    return replace(_led_in(motion).sample(np.arange(length + 1) * motion.fps / FPS), fps=FPS)


def unplanned(shot: Shot) -> Shot:
    """A character's shot, less all that its finished motion has taken care of."""
    plain = replace(shot, loop=False, trim=False, speed=None, motion=None)
    plain = replace(plain, beats=(), paths=(), velocities=(), future=None)
    return replace(plain, engine="auto", limp=shot.limp_ranges)


class Follower:
    """Args:
    timeline: Of its `unplanned` shot. It is given another history.
    motion: A pose for each of the shot's frames.
    """

    def __init__(self, timeline: Timeline, motion: Motion, quality: str) -> None:
        shot, self.timeline = timeline.shot, timeline
        self._asked, self._aim, start = aimed(
            _led_in(motion), shot.props, quality, conditions_of(shot)
        )
        timeline.lead_in(start)
        self.past, self._has_reacted = timeline.history, bool(shot.limp)
        self.tracker: Tracker | None = None

    def ahead(self, asked: Directions, share: float) -> tuple[Motion, int]:
        """What it is to perform next, and for how many frames at the most."""
        rest = self._aim[min(asked.now + 1, len(self._aim) - 1) :]
        if asked.passerby:
            asked.passerby.keeps_to(asked.now, self.past, rest)
        return rest[: _TURN + _LOOK_AHEAD], min(_TURN, asked.steady)

    def observe(self, piece: Piece, now: int) -> Piece:
        """As `simulate` has it, the body is judged by the motion until its reflexes take over."""
        assert self.tracker and piece.trajectory
        done, count = piece.trajectory, len(piece.motion)
        self.past = concatenate([self.past, piece.motion])[count:]
        self._aim = rejoined(self.tracker, done, self._aim, now + 1 + count)
        self._has_reacted |= bool(done.reactions.any())
        plan = done.plan if self._has_reacted else self._asked.sample(now + 1 + np.arange(count))
        return Piece(piece.motion, replace(done, plan=plan))

    def floor_allowed(self) -> BoolArray:
        return np.ones(self.timeline.length, dtype=bool)

    def outcome(self, live: bool) -> Outcome:
        return Outcome(self.tracker.body.opening if self.tracker else None, self.floor_allowed())
