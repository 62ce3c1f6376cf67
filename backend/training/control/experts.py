"""A skill's expert: regulated clips, in which a loop lasts as long as it is wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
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
        sway: How far the heading is from the one that the clip is making for.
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

    def nearest(
        self, now: FloatArray, turns: FloatArray, weight: float
    ) -> tuple[IntArray, FloatArray]:
        """The frames to join for bodies that are to turn so far, and their misfits.

        Args:
            weight: On the square of the turn that a frame would leave undone.
        """
        frames = np.flatnonzero(self.joins)
        misfits = cdist(pose_keys(now), pose_keys(self.senses[frames]), "sqeuclidean")
        misfits += weight * np.square(turns[:, None] + self.sway[frames])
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


def played(clip: Regulated, kept: slice, heading: float, ending: int) -> Expert:
    """Some frames of a clip that makes for a heading. So many of the last are its end."""
    sway = np.unwrap(clip.spots[:, 2]) - heading
    senses, *others = (each[kept] for each in (clip.senses, clip.targets, clip.gains, sway))
    left = np.arange(len(senses))[::-1]
    onward = np.tile(np.arange(len(senses)) + (left > 0), (2, 1)).T
    return Expert(senses, others[0], others[1], others[2], onward, left >= ending, left < ending)


def looped(
    clip: Regulated, steady: range, lasts: range, kept: slice | None, ending: int = 0
) -> Expert | None:
    """A clip with a loop among its ``steady`` frames, which ends on one of ``lasts``.

    Args:
        kept: The frames to keep. By default they are the loop's.
    """
    pairs = [(a, b) for a in steady for b in lasts if _LOOPS[0] <= b - a <= _LOOPS[1]]
    if not pairs:
        return None
    keys = np.hstack([pose_keys(clip.senses), 5 * clip.senses[:, ANGLES]])
    first, last = min(pairs, key=lambda pair: np.square(keys[pair[0]] - keys[pair[1]]).sum())
    kept = kept or slice(first, last + 1)
    way = float(rot.bearing((clip.spots[last] - clip.spots[first])[:2]))
    expert, loop = played(clip, kept, way, ending), np.array([first, last]) - kept.start
    # The two frames are alike, so a body may stay or leave on coming to either.
    expert.onward[np.isin(expert.onward[:, 0], loop)] = loop[::-1]
    # An upright body that is coming to a halt has no step left with which to right itself.
    joins = (-expert.senses[:, _FORWARD] > _STRIDING) | (expert.senses[:, 0] < _BENT)
    joins[loop[1] :] = False
    return replace(expert, sway=rot.wrap(expert.sway), joins=joins)


def joined(experts: Sequence[Expert]) -> Expert:
    """One expert with the clips of several."""
    starts = np.cumsum([0, *(len(each.sway) for each in experts[:-1])])
    moved = [replace(e, onward=e.onward + at) for e, at in zip(experts, starts, strict=True)]
    return Expert(*(np.concatenate([getattr(e, f.name) for e in moved]) for f in fields(Expert)))


def save_expert(expert: Expert, path: Path) -> None:
    save_weights(
        path, _KIND, {f.name: torch.tensor(getattr(expert, f.name)) for f in fields(expert)}, {}
    )


def load_expert(path: Path) -> Expert:
    with rebuilding(path, _KIND) as (tensors, _):
        return Expert(**{name: tensor.numpy() for name, tensor in tensors.items()})
