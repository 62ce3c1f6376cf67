"""How deep a character's hands, forearms and elbows are in the rest of its shape."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.shape import DIRECTIONS, TRUNK, bounds, section
from ...rigs.skeleton import Skeleton

# Where these parts end, another begins. With no face there, nothing is pushed out that way.
_OPEN = {**dict.fromkeys([*TRUNK, "neck", "left_hip", "right_hip"], (-1, 1)), "head": (-1,)}
# The slices of an arm that are tested: the bone, from the upper arm, and shares of its length.
_SLICES = (
    (0, 0.85, 1.0),
    *((1, start, start + 0.25) for start in (0.0, 0.25, 0.5, 0.75)),
    *((2, start, start + 1 / 3) for start in (0.0, 1 / 3, 2 / 3)),
)
BONES = np.array([bone for bone, _, _ in _SLICES])
# In arm lengths: how far faces blend into each other, and what is too far off to matter.
_SOFT, FAR = 0.01, 0.3
_MOST_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class _Solid:
    """All that is within ``reaches`` along each of ``normals``, from a joint."""

    joint: int
    normals: FloatArray
    reaches: FloatArray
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
        slices = [[_slice(skeleton, side, *each) for each in _SLICES] for side in (0, 1)]
        most = max(len(points) for arm in slices for points in arm)
        self.middles = np.array([[bounds(points)[0] for points in arm] for arm in slices])
        padded = [[np.resize(points, (most, 3)) for points in arm] for arm in slices]
        self._around = np.array(padded) - self.middles[:, :, None]
        self._radii = np.linalg.norm(self._around, axis=-1).max(axis=-1)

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
            apart = (np.abs(own - solid.middle) - solid.half).max(axis=-1) - self._radii
            near = np.argwhere(apart < FAR * self.length)
            for first in range(0, len(near), _MOST_AT_ONCE):
                frame, arm, piece = at = tuple(near[first : first + _MOST_AT_ONCE].T)
                beyond = own[at] @ solid.normals.T - solid.reaches
                lower = (beyond - beyond.max(axis=1, keepdims=True)) / (_SOFT * self.length)
                shares = np.exp(np.maximum(lower, -30).astype(np.float32))
                shares = shares / shares.sum(axis=1, keepdims=True, dtype=float)
                out = rot.rotate(axes[frame], shares @ solid.normals)
                inward = -(out[:, None] @ turns[at]).swapaxes(1, 2)
                bulge = (self._around[arm, piece] @ inward).max(axis=(1, 2))
                depth = (bulge - np.einsum("ij,ij->i", shares, beyond)) / self.length
                depths[frame, arm, piece, index] = np.maximum(depth, -FAR)
                normals[frame, arm, piece, index] = out
        return depths, normals


flesh_of = lru_cache(maxsize=16)(Flesh)


def _solid(name: str, points: FloatArray) -> _Solid:
    normals = DIRECTIONS[~np.isin(DIRECTIONS[:, 2], _OPEN[name])]
    reaches = (normals @ points.T).max(axis=1)
    return _Solid(smpl.NAMES.index(name), normals, reaches, *bounds(points))


def _slice(skeleton: Skeleton, side: int, bone: int, start: float, stop: float) -> FloatArray:
    """A bone with no flesh is a line."""
    joint = (smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS)[bone][side]
    line = np.outer([0, 1], skeleton.offsets[skeleton.children(joint)[0]])
    points = skeleton.shape.parts.get(smpl.NAMES[joint], line) if skeleton.shape else line
    axis = np.array([1.0 - 2 * side, 0, 0])
    length = ((points if joint in smpl.WRISTS else line) @ axis).max()
    # The forearm's skin reaches a little past both its joints.
    low, high = -np.inf if start == 0 else start * length, np.inf if stop > 0.99 else stop * length
    return section(points, axis, low, high)
