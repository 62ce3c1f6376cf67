"""Motion: a skeleton's poses at a steady rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import rotations as rot
from .arrays import FloatArray, smoothstep
from .skeleton import Skeleton

# Interpolation needs many times its result's memory, so it takes this many frames at a time.
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Motion:
    """Poses of a skeleton. Slicing gives a range of frames.

    Attributes:
        root: The root joint's world position in metres, shape (frames, 3).
        rotations: Each joint's rotation relative to its parent (the root's to the world), shape
            (frames, joints, 3, 3). The identity everywhere is the rest pose.
    """

    skeleton: Skeleton
    fps: float
    root: FloatArray
    rotations: FloatArray

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, frames: slice) -> "Motion":
        return replace(self, root=self.root[frames], rotations=self.rotations[frames])

    @cached_property
    def world_rotations(self) -> FloatArray:
        return self.skeleton.world_rotations(self.rotations)

    @cached_property
    def positions(self) -> FloatArray:
        """World joint positions, shape (frames, joints, 3)."""
        return self.skeleton.world_positions(self.world_rotations, self.root)

    @cached_property
    def headings(self) -> FloatArray:
        """The root's heading on each frame in radians, unwrapped.

        A body that is upside down has none, and keeps the heading with which it turned over.
        """
        headings = np.unwrap(rot.heading(self.rotations[:, 0]))
        trust = smoothstep((self.rotations[:, 0, 2, 2] + 0.7) / 0.4)
        if (trust < 1).any():
            for frame in range(1, len(self)):
                turn = rot.wrap(headings[frame] - headings[frame - 1])
                headings[frame] = headings[frame - 1] + trust[frame] * turn
        return headings

    def with_world_rotations(self, world: FloatArray) -> "Motion":
        return replace(self, rotations=self.skeleton.local_rotations(world))

    def moved(self, offset: ArrayLike = (0, 0, 0), turn: float = 0.0) -> "Motion":
        """Turn by ``turn`` radians about the world's Z axis, then shift by ``offset``."""
        turned = rot.about("Z", turn)
        rotations = self.rotations.copy()
        rotations[:, 0] = turned @ rotations[:, 0]
        root = self.root @ turned.T + np.asarray(offset, dtype=float)
        return replace(self, root=root, rotations=rotations)

    def sample(self, frames: ArrayLike) -> "Motion":
        """The poses at fractional frame indices. The first and last poses hold outside."""
        at = np.clip(np.asarray(frames, dtype=float), 0, len(self) - 1)
        if len(at) > _BLOCK:
            return concatenate([*map(self.sample, np.split(at, range(_BLOCK, len(at), _BLOCK)))])
        before = np.floor(at).astype(int)
        after = np.minimum(before + 1, len(self) - 1)
        fraction = (at - before)[:, None]
        if not fraction.any():
            return replace(self, root=self.root[before], rotations=self.rotations[before])
        return replace(
            self,
            root=self.root[before] + fraction * (self.root[after] - self.root[before]),
            rotations=rot.slerp(self.rotations[before], self.rotations[after], fraction),
        )

    def resampled(self, fps: float) -> "Motion":
        """The same movement at another rate, from the same first pose."""
        # The margin keeps the last frame of a file whose frame time was rounded.
        count = int((len(self) - 1) * fps / self.fps + 0.02) + 1
        return replace(self.sample(np.arange(count) * self.fps / fps), fps=fps)


def concatenate(motions: Sequence[Motion]) -> Motion:
    """Motions of one skeleton and rate, one after another."""
    return replace(
        motions[0],
        root=np.concatenate([motion.root for motion in motions]),
        rotations=np.concatenate([motion.rotations for motion in motions]),
    )


def extrapolate(first: Motion, second: Motion) -> Motion:
    """The poses as far beyond ``second`` as that is from ``first``."""
    rotations = second.rotations @ rot.inverse(first.rotations) @ second.rotations
    return replace(second, root=2 * second.root - first.root, rotations=rotations)
