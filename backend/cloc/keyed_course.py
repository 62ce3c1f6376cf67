"""The way through keys that are near in time, which say how to go as well as where."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, capped
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..pin.goals import Goal
from .pursuit import EASE, Command

# Keys that are more frames apart than this leave it open how to get from one to the next.
_NEAR = 60
# A way that is within this of the keys' heading, in radians, is walked forward.
_SLANT = 0.9
# In m/s: its fastest walks backward and sideways, and the slowest in which it faces its way.
_BACKWARD, _SIDEWAYS, _WALKING = 1.5, 0.9, 0.6
# It makes up what it is off the way in so many seconds, at no more than so many m/s.
_CATCHING_UP, _HASTE = 0.5, 1.0


class KeyedCourse:
    """A spline from the last frame of a history through some keys, on the timeline's clock.

    Args:
        keys: The pelvis's goals in order, each with whether its pose stands.
        length: The take's. If that ends on a key, the body has no need to stop there.
    """

    def __init__(self, history: Motion, keys: Sequence[tuple[Goal, bool]], length: int) -> None:
        start = history.sample([len(history) - 2, len(history) - 1])
        self._frames = frames = np.array([-1, *(key.frame for key, _ in keys)], float)
        self._places = np.array([start.root[-1, :2], *(key.position[:2] for key, _ in keys)])
        self._headings = np.array([start.headings[-1], *(key.heading for key, _ in keys)])
        self._turns, spans = rot.wrap(np.diff(self._headings)), np.diff(frames)
        chords = np.diff(self._places, axis=0) / spans[:, None] * FPS
        speeds = np.linalg.norm(chords, axis=1)
        # A key is passed at no more than twice the pace on either side, or the way would loop.
        most = 2 * np.minimum(speeds, np.append(speeds[1:], np.inf))
        paces = capped(np.gradient(self._places, frames, axis=0)[1:] * FPS, most[:, None])
        paces[[stands for _, stands in keys]] = 0
        paces = np.vstack([np.diff(start.root[:, :2], axis=0) * history.fps, paces]) / FPS
        self._spline, self._onward = CubicHermiteSpline(frames, self._places, paces), paces[-1]

        slants = rot.wrap(rot.bearing(chords) - self._headings[:-1] - self._turns / 2)
        self._is_forward = ~(np.abs(slants) > _SLANT)
        efforts = np.hypot(np.cos(slants).clip(max=0) / _BACKWARD, np.sin(slants) / _SIDEWAYS)
        self._is_kept = (spans <= _NEAR) & (self._is_forward | (speeds * efforts < 1))
        self._end = np.inf if frames[-1] >= length - 1 else frames[-1]

    def miss(self, frame: int, place: FloatArray) -> float:
        """How far a place is from the key on a frame. With no key there it is 0."""
        keyed = self._places[1:][np.rint(self._frames[1:]) == frame]
        return float(np.linalg.norm(keyed - place, axis=1).min()) if len(keyed) else 0.0

    def over(self, otherwise: Command, present: int) -> Command:
        """To keep to the spline, between those keys where a body can."""
        frames = self._frames

        def command(place: FloatArray, frame: float) -> tuple[FloatArray, float]:
            span = int(np.searchsorted(frames[1:-1], present + frame, "right"))
            if present + frame >= self._end or not self._is_kept[span]:
                return otherwise(place, frame)
            at = present + frame + np.array([0, EASE * FPS])
            beyond = np.outer(np.maximum(at - frames[-1], 0), self._onward)
            now, soon = self._spline(at.clip(-1, frames[-1])) + beyond
            pace = (soon - now) / EASE
            velocity = pace + capped((now - place) / _CATCHING_UP, _HASTE)
            if self._is_forward[span] and np.hypot(*(lead := pace + velocity)) > 2 * _WALKING:
                return velocity, float(rot.bearing(lead))
            gone = np.interp(at[1], frames[span : span + 2], (0, 1))
            return velocity, float(self._headings[span] + gone * self._turns[span])

        return command
