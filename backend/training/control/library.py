"""Clips as one graph of frames, and a search for the frame that suits a body's course.

A course is where the pelvis will be on each of the frames `AHEAD`: x, y and heading relative to
its present spot, and height.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.weights import rebuilding, save_weights
from ...physics.policy import observation
from ...physics.policy.observation import columns, turned
from ...physics.policy.reference import PolicyReference
from ...physics.policy.regulator import BALANCING, FED_BACK, Regulated

AHEAD = np.array([5, 10, 15, 20, 25, 30])

_KIND = "library"
# Differences that each count as 1 in a search.
_POSE_UNITS = {
    ("place_pelvis",): 0.05,
    ("tilt",): 0.25,
    ("place_left_foot_x", "place_left_foot_y", "place_right_foot_x", "place_right_foot_y"): 0.1,
    ("place_left_foot_z", "place_right_foot_z", "place_left_heel_z", "place_right_heel_z"): 0.05,
    ("speed_left_sole", "speed_right_sole"): 0.7,
    ("speed_centre",): 0.25,
    ("spin_z",): 1.5,
    ("angle_left_hip_z", "angle_right_hip_z"): 0.4,
}
_MATCHED = np.concatenate([columns(*names) for names in _POSE_UNITS])
_UNITS = np.concatenate([[unit] * len(columns(*names)) for names, unit in _POSE_UNITS.items()])
_COURSE_UNITS = np.array([0.16, 0.16, 0.35, 0.09]) * (1 + np.outer(AHEAD, [1, 1, 0.3, 0]) / 30)
# A regulated clip is a leap if it lifts the pelvis this high, in metres, and otherwise a swivel.
_LEAP = 1.1
# A leap is joined between so many frames before its top, and left so many after it.
_TAKING_OFF, _LANDED = (28, 52), 36
# Taking off this far from where it should, in metres, counts as 1.
_MISPLACED = 0.2
# A swivel lasts while it is this far from its first and last headings, in radians. It is joined so
# many frames before that, and left so many after.
_TURNING, _WINDING_UP, _SETTLED = 0.09, 12, 14
_SOLE_SPEEDS = columns("speed_left_sole", "speed_right_sole")
# A foot that moves this much faster than the other is swinging, in m/s.
_SWING = 0.2
# A search ends nowhere nearer than this to the end of a clip, in frames.
_RUN_OUT = 12


@dataclass(frozen=True, eq=False)
class ClipLibrary:
    """The second half of the frames is the first half mirrored.

    Attributes:
        steps: The move to the next frame: x, y and heading, in the frame's own heading.
        left: How many frames of its clip come after it.
        kinds: What each frame's clip is, as a number.
        targets: The servo targets that give the torques that inverse dynamics asks for, or in a
            regulated clip the iLQR tracker's.
        gains: That tracker's feedback on each frame of those clips, which end the first half.
        gestures: Angles of the `ARMS` from clips of any kind, for bodies to take up as they go.
    """

    senses: FloatArray
    steps: FloatArray
    left: IntArray
    kinds: IntArray
    targets: FloatArray
    gains: FloatArray
    gestures: FloatArray

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def next(self) -> IntArray:
        """Each frame's successor. A clip's last frame goes on in the clip that is most like it."""
        following, ends = np.arange(len(self)) + 1, np.flatnonzero(self.left == 0)
        poses = pose_keys(self.senses)
        for end in ends:
            distances = np.square(poses - poses[end]).sum(axis=1)
            following[end] = np.where(self._open, distances, np.inf).argmin() + 1
        return following

    @cached_property
    def later(self) -> IntArray:
        """The frame that comes so many frames later, shape (frames, the last of `AHEAD` + 1)."""
        frames = [np.arange(len(self))]
        for _ in range(AHEAD[-1]):
            frames.append(self.next[frames[-1]])
        return np.stack(frames, axis=1)

    @cached_property
    def courses(self) -> FloatArray:
        """Shape (frames, len(AHEAD), 4)."""
        steps = self.steps[self.later[:, :-1]]
        headings = steps[..., 2].cumsum(axis=1)
        places = turned(steps[..., :2], headings - steps[..., 2]).cumsum(axis=1)
        heights = self.senses[self.later[:, 1:], :1]
        return np.concatenate([places, headings[..., None], heights], axis=-1)[:, AHEAD - 1]

    @cached_property
    def stepping(self) -> BoolArray:
        """Whether a foot swings within the next third of a second."""
        return np.asarray(np.abs(self._lead[self.later[:, :10]]).max(axis=1) > 2 * _SWING)

    @cached_property
    def left_swings(self) -> BoolArray:
        """Whether the left foot is the one that swings, or that is next to."""
        lead, swings = self._lead[: len(self) // 2], np.zeros(len(self) // 2, dtype=bool)
        for frame in reversed(range(len(lead))):
            clear = abs(lead[frame]) > _SWING or not self.left[frame]
            swings[frame] = lead[frame] > 0 if clear else swings[frame + 1]
        return np.concatenate([swings, ~swings])

    def nearest(self, now: FloatArray, courses: FloatArray) -> IntArray:
        """The frames that best suit bodies with these senses and courses."""
        frames, keys, halves = self._index
        return np.asarray(frames[(_keys(now, courses) @ keys - halves).argmax(axis=1)])

    @cached_property
    def regulated(self) -> BoolArray:
        """Whether each frame is of a clip that has its own feedback: a leap, or a swivel."""
        return np.tile(np.arange(len(self) // 2)[::-1] < len(self.gains), 2)

    @cached_property
    def committed(self) -> BoolArray:
        """Whether it is, and the body has yet to finish that and find its feet."""
        committed = np.zeros(len(self), dtype=bool)
        for clip, top in self._leaps:
            committed[clip[0] : top + _LANDED] = True
        for first, last, _ in self._swivels:
            committed[first : last + _SETTLED] = True
        return committed & self.regulated & (self.left > 0)

    def run_ups(self, now: FloatArray, away: FloatArray) -> IntArray:
        """The frames from which bodies with these senses leap over what is so far ahead."""
        (soonest, latest), gone = _TAKING_OFF, np.hypot(*self.steps[:, :2].T).cumsum()
        frames, tops = np.transpose(
            [(f, top) for clip, top in self._leaps for f in clip if soonest <= top - f <= latest]
        )
        poses = pose_keys(now)[:, None] - pose_keys(self.senses[frames])
        misses = np.square((gone[tops] - gone[frames] - away[:, None]) / _MISPLACED)
        return np.asarray(frames[(np.square(poses).sum(axis=-1) + misses).argmin(axis=1)])

    def swivels(self, turns: FloatArray) -> tuple[IntArray, FloatArray]:
        """The frames from which to turn so far on the spot, and how much more to turn on each."""
        firsts, lasts, own = np.transpose(self._swivels)
        best = np.abs(own - turns[:, None]).argmin(axis=1)
        return firsts[best].astype(int), (turns - own[best]) / (lasts - firsts)[best]

    @property
    def can_leap(self) -> bool:
        return bool(self._leaps)

    @property
    def can_swivel(self) -> bool:
        return bool(self._swivels)

    @cached_property
    def _regulated_clips(self) -> list[IntArray]:
        frames = np.flatnonzero(self.regulated)
        return np.split(frames, np.flatnonzero(self.left[frames] == 0) + 1)[:-1]

    @cached_property
    def _leaps(self) -> list[tuple[IntArray, int]]:
        """Each one's frames and its top, if that has a run-up."""
        tops = [(clip, int(clip[self.senses[clip, 0].argmax()])) for clip in self._regulated_clips]
        return [(c, t) for c, t in tops if self.senses[t, 0] > _LEAP and t - c[0] >= _TAKING_OFF[0]]

    @cached_property
    def _swivels(self) -> list[tuple[int, int, float]]:
        """The frames on which each is joined and ends, and how far it turns."""
        found = []
        for clip in self._regulated_clips:
            gone = self.steps[clip, 2].cumsum()
            turning = clip[np.minimum(np.abs(gone), np.abs(gone - gone[-1])) > _TURNING]
            if self.senses[clip, 0].max() <= _LEAP and len(turning):
                found.append((max(turning[0] - _WINDING_UP, clip[0]), turning[-1], gone[-1]))
        return found

    @cached_property
    def _open(self) -> BoolArray:
        """Whether a search may end on each frame."""
        return np.asarray((self.left > _RUN_OUT) & ~self.regulated)

    def misfit(self, frames: IntArray, now: FloatArray, courses: FloatArray) -> FloatArray:
        """The squared distance that `nearest` minimises."""
        own = _keys(self.senses[frames], self.courses[frames])
        return np.asarray(np.square(own - _keys(now, courses)).sum(axis=1))

    @cached_property
    def _lead(self) -> FloatArray:
        speeds = np.linalg.norm(self.senses[:, _SOLE_SPEEDS].reshape(-1, 2, 3), axis=-1)
        return np.asarray(speeds[:, 0] - speeds[:, 1])

    @cached_property
    def _index(self) -> tuple[IntArray, FloatArray, FloatArray]:
        frames = np.flatnonzero(self._open & (self.left % 2 == 0))
        keys = _keys(self.senses[frames], self.courses[frames])
        return frames, keys.T.copy(), np.square(keys).sum(axis=1) / 2


def make_library(
    clips: Sequence[tuple[int, PolicyReference | Regulated]], gestures: FloatArray
) -> ClipLibrary:
    """A library of clips, each with its kind."""
    clips = sorted(clips, key=lambda each: isinstance(each[1], Regulated))
    gains = [clip.gains[:-1] for _, clip in clips if isinstance(clip, Regulated)]

    def joined(name: str) -> FloatArray:
        return np.concatenate([getattr(clip, name)[:-1] for _, clip in clips], dtype=np.float32)

    moves = np.concatenate([np.diff(clip.spots, axis=0) for _, clip in clips])
    steps = np.column_stack([turned(moves[:, :2], -joined("spots")[:, 2]), rot.wrap(moves[:, 2])])
    lengths, own = [len(clip.spots) - 1 for _, clip in clips], joined("senses")
    return ClipLibrary(
        senses=np.concatenate([own, observation.mirrored(own)]),
        steps=np.concatenate([steps, steps * [-1, 1, -1]]),
        left=np.concatenate([np.arange(length)[::-1] for length in lengths * 2]),
        kinds=np.tile(np.repeat([kind for kind, _ in clips], lengths), 2),
        targets=np.concatenate([joined("targets"), observation.mirrored_servos(joined("targets"))]),
        gains=np.concatenate([np.empty((0, len(BALANCING), len(FED_BACK) + 1)), *gains]),
        gestures=gestures,
    )


def save_library(library: ClipLibrary, path: Path, about: dict[str, Any]) -> None:
    tensors = {each.name: torch.from_numpy(getattr(library, each.name)) for each in fields(library)}
    save_weights(path, _KIND, tensors, about)


def load_library(path: Path) -> ClipLibrary:
    with rebuilding(path, _KIND) as (tensors, _):
        return ClipLibrary(**{name: tensor.numpy() for name, tensor in tensors.items()})


def pose_keys(senses: FloatArray) -> FloatArray:
    """What a search compares of a body's state, in units that each count alike."""
    return np.asarray(senses[:, _MATCHED] / _UNITS)


def _keys(now: FloatArray, courses: FloatArray) -> FloatArray:
    parts = [pose_keys(now), (courses / _COURSE_UNITS).reshape(-1, _COURSE_UNITS.size)]
    return np.concatenate(parts, axis=1, dtype=np.float32)
