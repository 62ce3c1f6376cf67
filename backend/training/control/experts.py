"""A skill's expert: one regulated clip, with a loop in it that lasts as long as it is wanted."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.distance import cdist

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...diffusion.weights import rebuilding, save_weights
from ...physics.policy.observation import ANGLES, columns
from ...physics.policy.regulator import BALANCING, Regulated, feedback
from .library import pose_keys
from .observations import leashed

_KIND = "expert"
# In frames: the shortest and the longest loop.
_LOOPS = (16, 64)
_FORWARD = columns("speed_pelvis_y")[0]
# The feedback holds for errors of up to this in the heading, in radians.
_LEASH = 0.25
# A clip is joined where it goes faster than this, in m/s, or has its pelvis lower, in metres.
_STRIDING, _BENT = 0.75, 0.62


@dataclass(frozen=True, eq=False)
class Expert:
    """The first three are as in a `Regulated`.

    Attributes:
        sway: How far the heading is from the way that the clip goes.
        loop: Two frames that are alike. From either, a body goes on from the first to stay in the
            loop, and from the second to leave it.
    """

    senses: FloatArray
    targets: FloatArray
    gains: FloatArray
    sway: FloatArray
    loop: IntArray

    def __len__(self) -> int:
        return len(self.senses)

    def after(self, frames: IntArray, stays: BoolArray) -> IntArray:
        forks = np.isin(frames + 1, self.loop)
        return np.where(forks, np.where(stays, *self.loop), np.minimum(frames + 1, len(self) - 1))

    def nearest(self, now: FloatArray) -> tuple[IntArray, FloatArray]:
        """The frames on which to join it that best suit these senses, and their misfits."""
        frames, keys = self._joins
        misfits = cdist(pose_keys(now), keys, "sqeuclidean")
        return frames[misfits.argmin(axis=1)], misfits.min(axis=1)

    @cached_property
    def _joins(self) -> tuple[IntArray, FloatArray]:
        """An upright body that is coming to a halt has no step left with which to right itself."""
        own = self.senses[: self.loop[1]]
        frames = np.flatnonzero((-own[:, _FORWARD] > _STRIDING) | (own[:, 0] < _BENT))
        return frames, pose_keys(own[frames])

    def act(
        self, frames: IntArray, now: FloatArray, turns: FloatArray, hurry: FloatArray
    ) -> FloatArray:
        """Servo targets for bodies that are to turn so far, and go so much faster than the clip."""
        errors, targets = now - self.senses[frames], self.targets[frames]
        errors[:, _FORWARD] += hurry
        askew = (-turns - self.sway[frames]).clip(-_LEASH, _LEASH)
        targets[:, BALANCING] += feedback(self.gains[frames], askew, errors)
        return targets + leashed(-errors[:, ANGLES])


def looped(clip: Regulated, steady: range, ends: range, kept: slice | None) -> Expert | None:
    """An expert whose loop is among a clip's ``steady`` frames, and ends on one of ``ends``.

    Args:
        kept: The frames to keep. By default they are the loop's.
    """
    pairs = [(a, b) for a in steady for b in ends if _LOOPS[0] <= b - a <= _LOOPS[1]]
    if not pairs:
        return None
    keys = np.hstack([pose_keys(clip.senses), 5 * clip.senses[:, ANGLES]])
    first, last = min(pairs, key=lambda pair: np.square(keys[pair[0]] - keys[pair[1]]).sum())
    sway = rot.wrap(clip.spots[:, 2] - rot.bearing((clip.spots[last] - clip.spots[first])[:2]))
    kept = kept or slice(first, last + 1)
    parts = (each[kept] for each in (clip.senses, clip.targets, clip.gains, sway))
    return Expert(*parts, loop=np.array([first, last]) - kept.start)


def save_expert(expert: Expert, path: Path) -> None:
    save_weights(
        path, _KIND, {f.name: torch.tensor(getattr(expert, f.name)) for f in fields(expert)}, {}
    )


def load_expert(path: Path) -> Expert:
    with rebuilding(path, _KIND) as (tensors, _):
        return Expert(**{name: tensor.numpy() for name, tensor in tensors.items()})
