"""How deep a character's forearms and hands are in the rest of its shape."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.shape import DIRECTIONS, TRUNK, bounds, section
from ...rigs.skeleton import Skeleton

# Where these parts end, another begins. With no face there, nothing is pushed out that way.
_OPEN = {**dict.fromkeys([*TRUNK, "neck", "left_hip", "right_hip"], (-1, 1)), "head": (-1,)}
# The forearm and the hand are each tested in this many slices.
_SLICES = 3
IN_HAND = np.repeat([False, True], _SLICES)
PALM = _SLICES + _SLICES // 2
# In arm lengths: how far faces blend into each other, and what is too far off to matter.
_SOFT, FAR = 0.01, 0.15
_MOST_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class _Solid:
    """All that is within ``reaches`` along each of ``normals``, from a joint."""

    joint: int
    normals: NDArray[np.float32]
    reaches: NDArray[np.float32]
    middle: FloatArray
    half: FloatArray


class Flesh:
    """A shape's trunk, head and thighs as solids, and its arms as slices.

    Attributes:
        length: Of an arm, from the shoulder to the wrist.
        middles: Of the slices, from their bones' joints, shape (arms, slices, 3).
    """

    def __init__(self, skeleton: Skeleton) -> None:
        parts = skeleton.shape.parts if skeleton.shape else {}
        self.length = smpl.limb_length(skeleton, smpl.WRISTS[0])
        self.solids = [_solid(name, parts[name]) for name in _OPEN if name in parts]
        slices = [
            [*_slices(skeleton, elbow), *_slices(skeleton, wrist)]
            for elbow, wrist in zip(smpl.ELBOWS, smpl.WRISTS, strict=True)
        ]
        most = max(len(points) for arm in slices for points in arm)
        self.middles = np.array([[bounds(points)[0] for points in arm] for arm in slices])
        padded = [[np.resize(points, (most, 3)) for points in arm] for arm in slices]
        around = np.array(padded) - self.middles[:, :, None]
        self._radii = np.linalg.norm(around, axis=-1).max(axis=-1)
        self._around = np.ascontiguousarray(around.swapaxes(-1, -2), np.float32)

    def depths(
        self, places: FloatArray, turns: FloatArray, positions: FloatArray, world: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Each slice's depth in each solid in arm lengths, and the direction that leads out.

        Args:
            places: Of the slices' middles in the world, shape (frames, arms, slices, 3).
            turns: Their world rotations.
            positions: Of the joints, and ``world`` their rotations.

        Returns:
            Shapes (frames, arms, slices, solids) and (frames, arms, slices, solids, 3).
        """
        depths = np.full((*places.shape[:3], len(self.solids)), -FAR)
        normals = np.zeros((*depths.shape, 3))
        for index, solid in enumerate(self.solids):
            axes = world[:, solid.joint]
            own = (places - positions[:, None, None, solid.joint]) @ axes[:, None]
            outside = np.maximum(np.abs(own - solid.middle) - solid.half, 0)
            near = np.argwhere(np.linalg.norm(outside, axis=-1) - self._radii < FAR * self.length)
            for first in range(0, len(near), _MOST_AT_ONCE):
                frame, arm, piece = at = tuple(near[first : first + _MOST_AT_ONCE].T)
                beyond, out = _way_out(solid, own[at], _SOFT * self.length)
                out = rot.rotate(axes[frame], out)
                inward = -(out[:, None] @ turns[at]).astype(np.float32)
                bulge = (inward @ self._around[arm, piece]).max(axis=(1, 2))
                depths[frame, arm, piece, index] = np.maximum((bulge - beyond) / self.length, -FAR)
                normals[frame, arm, piece, index] = out
        return depths, normals


flesh_of = lru_cache(maxsize=16)(Flesh)


def _solid(name: str, points: FloatArray) -> _Solid:
    normals = DIRECTIONS[~np.isin(DIRECTIONS[:, 2], _OPEN[name])].astype(np.float32)
    reaches = (normals @ points.T).max(axis=1, keepdims=True).astype(np.float32)
    return _Solid(smpl.NAMES.index(name), normals, reaches, *bounds(points))


def _way_out(solid: _Solid, points: FloatArray, soft: float) -> tuple[FloatArray, FloatArray]:
    """How far outside its nearest faces each point is, and their normal, by a softmax."""
    beyond = solid.normals @ points.T.astype(np.float32) - solid.reaches
    shares = np.exp(np.maximum((beyond - beyond.max(axis=0)) / np.float32(soft), -30))
    shares /= shares.sum(axis=0)
    return np.einsum("ij,ij->j", shares, beyond), shares.T @ solid.normals


def _slices(skeleton: Skeleton, joint: int) -> list[FloatArray]:
    """A bone with no flesh is a line."""
    line = np.outer([0, 1], skeleton.offsets[skeleton.children(joint)[0]])
    points = skeleton.shape.parts.get(smpl.NAMES[joint], line) if skeleton.shape else line
    cuts = np.linspace(points[:, 0].min(), points[:, 0].max(), _SLICES + 1)
    return [section(points, (1, 0, 0), *cuts[at : at + 2]) for at in range(_SLICES)]
