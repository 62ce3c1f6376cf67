"""Bodies that each follow a frame of the library: what their coach sees, does and earns."""

import numpy as np
from numpy.typing import ArrayLike

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.features import FPS
from ...physics.policy import observation
from ...physics.policy.observation import ARMS, NAMES, coasting, columns, turned
from ...physics.policy.outlook import GLANCES, balanced_outlook
from ...physics.policy.reference import FORESEEN, SEEN
from ...physics.policy.regulator import BALANCING, as_changes, feedback
from .library import AHEAD, ClipLibrary

_PACE, _TRAVEL = columns("speed_centre"), columns("speed_pelvis", "speed_centre").reshape(2, 3)
_FEET = columns("place_left_foot", "place_left_heel", "place_right_foot", "place_right_heel")
_FEET_WEIGHTS = np.array([60.0 if NAMES[each].endswith("z") else 8.0 for each in _FEET])
_TILT, _HEIGHT = columns("tilt"), 0
# A body changes clips only for one that fits it clearly better.
_BETTER, _MARGIN = 0.75, 0.7
# How far a clip is bent towards a course, in radians a second and m/s, judged at this mark on it.
_MOST_BEND, _MOST_NUDGE, _MARK = 0.8, 0.2, 3
# The clip's heading gets no further from the body's than this, and its arms likewise, in radians.
_LEASH, _ARM_LEASH = 0.6, 0.15


def leashed(away: FloatArray) -> FloatArray:
    """What to add to servo targets, so that an upper body so far from its clip's takes a moment."""
    changes = away.clip(-_ARM_LEASH, _ARM_LEASH) - away
    changes[:, BALANCING] = 0
    return changes


class Following:
    """Each method takes the bodies' present senses, and their headings in the world.

    The coach is a tracking policy, and sees what that does. It keeps to its frame's pace and not to
    a place, so it is told that it is in the right one.

    Attributes:
        frames: The library's frame that each body should be in now.
        gestures: Angles for each body's `ARMS`, in place of its clip's.
        gesturing: How far each of those takes over from the clip, from 0 to 1.
    """

    def __init__(self, library: ClipLibrary, count: int) -> None:
        self.library, self.frames = library, np.zeros(count, dtype=np.int64)
        self._aims, self._bends, self._nudges = *np.zeros((2, count)), np.zeros((count, 2))
        self.gestures, self.gesturing = np.zeros((2, count, len(ARMS)))

    @property
    def committed(self) -> BoolArray:
        return np.asarray(self.library.committed[self.frames])

    def start(
        self, which: IntArray, frames: IntArray, headings: FloatArray, bends: ArrayLike = 0
    ) -> None:
        self.frames[which], self._aims[which] = frames, headings
        self._bends[which], self._nudges[which] = bends, 0

    def steer(
        self, which: IntArray, now: FloatArray, headings: FloatArray, courses: FloatArray
    ) -> None:
        """Give some bodies the frames that suit their courses. The arrays are of those only."""
        free = ~self.committed[which]
        which, now, headings, courses = which[free], now[free], headings[free], courses[free]
        library, best = self.library, self.library.nearest(now, courses)
        old = library.misfit(self.frames[which], now, courses)
        changes = library.misfit(best, now, courses) < _BETTER * old - _MARGIN
        changes |= library.regulated[self.frames[which]]
        self.start(which[changes], best[changes], headings[changes])
        frames, askew = self.frames[which], rot.wrap(self._aims[which] - headings)
        stepping, own, wanted = library.stepping[frames], library.courses[frames], courses[:, _MARK]
        bend = (wanted[:, 2] - askew - own[:, _MARK, 2]) / AHEAD[_MARK]
        self._bends[which] = stepping * bend.clip(-_MOST_BEND / FPS, _MOST_BEND / FPS)
        bent = turned(own[:, _MARK, :2], askew + self._bends[which] * AHEAD[_MARK] / 2)
        nudge = (wanted[:, :2] - bent) * FPS / AHEAD[_MARK]
        size = np.maximum(np.linalg.norm(nudge, axis=1), _MOST_NUDGE)
        self._nudges[which] = nudge * (stepping * _MOST_NUDGE / size)[:, None]

    def advance(self, headings: FloatArray) -> None:
        self._aims += self.library.steps[self.frames, 2] + self._bends
        self._aims = headings + rot.wrap(self._aims - headings).clip(-_LEASH, _LEASH)
        self.frames = self.library.next[self.frames]

    def observe(self, now: FloatArray, headings: FloatArray) -> FloatArray:
        library, flip = self.library, self._flipped
        wanted, nudges = self._wanted(), self._nudges * np.where(flip[:, None], [-1, 1], 1)
        errors = np.where(flip[:, None], observation.mirrored(now - wanted), now - wanted)
        frames = (self.frames + flip * (len(library) // 2)) % len(library)
        later, sign = library.later[frames, : GLANCES[-1] + 1], np.where(flip, -1, 1)
        own, glimpses = library.senses[frames], library.senses[later[:, GLANCES, None], FORESEEN]
        pulls = library.targets[frames] - coasting(own + library.senses[later[:, 1]]) / 2
        own[:, _TRAVEL[:, :2]] += nudges[:, None]
        glimpses[..., -3:-1] += nudges[:, None]
        turns = (library.steps[later, 2] + (sign * self._bends)[:, None]).cumsum(axis=1)
        parts = [own[:, SEEN], pulls[:, BALANCING], glimpses.reshape(len(now), -1)]
        parts += [turns[:, GLANCES - 1], errors[:, SEEN]]
        parts.append(np.outer(sign * rot.wrap(headings - self._aims), [0, 0, 1, 0]))
        parts.append(balanced_outlook(library.senses, later))
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def targets(self, now: FloatArray, headings: FloatArray, actions: FloatArray) -> FloatArray:
        """Servo targets for the coach's actions, which correct the clip's own.

        Leaps and swivels are beyond the coach, so they are left to the feedback of their own clips.
        """
        targets = self.library.targets[self.frames] + as_changes(actions, self._flipped)
        targets[:, ARMS] += self.gesturing * (self.gestures - targets[:, ARMS])
        wanted = self.library.senses[self.frames][:, observation.ANGLES]
        wanted[:, ARMS] += self.gesturing * (self.gestures - wanted[:, ARMS])
        targets += leashed(wanted - now[:, observation.ANGLES])
        own = np.flatnonzero(self.committed)
        targets[own] = self._regulated(own, now[own], headings[own])
        return targets

    def _regulated(self, which: IntArray, now: FloatArray, headings: FloatArray) -> FloatArray:
        library, half = self.library, len(self.library) // 2
        copied, frames = np.divmod(self.frames[which], half)
        errors = np.where(copied[:, None], observation.mirrored(now), now) - library.senses[frames]
        askew = (1 - 2 * copied) * rot.wrap(headings - self._aims[which])
        targets = library.targets[frames]
        targets[:, BALANCING] += feedback(library.gains[frames - half], askew, errors)
        return np.where(copied[:, None], observation.mirrored_servos(targets), targets)

    def judge(self, now: FloatArray, headings: FloatArray) -> tuple[FloatArray, BoolArray]:
        """How like its frame each body is, from 0 to 1, and whether it is past saving."""
        wanted = self._wanted()
        squares = np.square(now - wanted)
        pace, tilt = squares[:, _PACE].sum(axis=1), squares[:, _TILT].sum(axis=1)
        angles = squares[:, observation.ANGLES[BALANCING]].sum(axis=1)
        askew = rot.wrap(headings - self._aims) ** 2
        costs = [5 * pace, 10 * askew]
        costs += [squares[:, _FEET] @ _FEET_WEIGHTS, 15 * tilt + 80 * squares[:, _HEIGHT] + angles]
        lost = (now[:, _HEIGHT] < wanted[:, _HEIGHT] - 0.22) | (tilt > 0.5) | (pace > 4)
        # A clip's feedback holds only near it.
        lost |= self.committed & ((tilt > 0.15) | (pace > 0.5) | (askew > 0.25))
        return np.exp(-np.array(costs)).T @ [0.3, 0.15, 0.3, 0.25], lost | ~np.isfinite(pace)

    @property
    def _flipped(self) -> BoolArray:
        return self.library.left_swings[self.frames]

    def _wanted(self) -> FloatArray:
        wanted = self.library.senses[self.frames]
        wanted[:, _TRAVEL[:, :2]] += self._nudges[:, None]
        return wanted
