"""A skill's expert: a regulated clip, in which a loop lasts as long as it is wanted."""

from dataclasses import dataclass, fields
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
        onward: Each frame's successor for a body that leaves a loop, and for one that stays in it.
        joins: Whether a body may take the clip up on each frame.
        ends: Whether it may be handed back.
    """

    senses: FloatArray
    targets: FloatArray
    gains: FloatArray
    sway: FloatArray
    onward: IntArray
    joins: BoolArray
    ends: BoolArray

    def nearest(self, now: FloatArray) -> tuple[IntArray, FloatArray]:
        """The frames to join that best suit these senses, and their misfits."""
        frames = np.flatnonzero(self.joins)
        misfits = cdist(pose_keys(now), pose_keys(self.senses[frames]), "sqeuclidean")
        return frames[misfits.argmin(axis=1)], misfits.min(axis=1)

    def act(
        self, frames: IntArray, now: FloatArray, turns: FloatArray, hurry: FloatArray
    ) -> FloatArray:
        """Servo targets for bodies that are to turn so far, and go so much faster than the clip."""
        errors, targets = now - self.senses[frames], self.targets[frames]
        errors[:, _FORWARD] += hurry
        askew = rot.wrap(-turns - self.sway[frames]).clip(-_LEASH, _LEASH)
        targets[:, BALANCING] += feedback(self.gains[frames], askew, errors)
        return targets + leashed(-errors[:, ANGLES])


def looped(
    clip: Regulated, steady: range, lasts: range, kept: slice | None, ending: int = 0
) -> Expert | None:
    """A clip with a loop among its ``steady`` frames, which ends on one of ``lasts``.

    Args:
        kept: The frames to keep. By default they are the loop's.
        ending: On how many of the last of those a body may be handed back.
    """
    pairs = [(a, b) for a in steady for b in lasts if _LOOPS[0] <= b - a <= _LOOPS[1]]
    if not pairs:
        return None
    keys = np.hstack([pose_keys(clip.senses), 5 * clip.senses[:, ANGLES]])
    first, last = min(pairs, key=lambda pair: np.square(keys[pair[0]] - keys[pair[1]]).sum())
    kept = kept or slice(first, last + 1)
    sway = rot.wrap(clip.spots[:, 2] - rot.bearing((clip.spots[last] - clip.spots[first])[:2]))
    senses, frames = clip.senses[kept], np.arange(len(sway[kept]))
    onward, loop = np.minimum(frames + 1, frames[-1]), np.array([last, first]) - kept.start
    # The two frames are alike, so a body may leave or stay on coming to either.
    forked = np.where(np.isin(onward, loop)[:, None], loop, onward[:, None])
    # An upright body that is coming to a halt has no step left with which to right itself.
    joins = ((-senses[:, _FORWARD] > _STRIDING) | (senses[:, 0] < _BENT)) & (frames < loop[0])
    ends = frames[::-1] < ending
    return Expert(senses, clip.targets[kept], clip.gains[kept], sway[kept], forked, joins, ends)


def save_expert(expert: Expert, path: Path) -> None:
    save_weights(
        path, _KIND, {f.name: torch.tensor(getattr(expert, f.name)) for f in fields(expert)}, {}
    )


def load_expert(path: Path) -> Expert:
    with rebuilding(path, _KIND) as (tensors, _):
        return Expert(**{name: tensor.numpy() for name, tensor in tensors.items()})
