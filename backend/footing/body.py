"""The body over feet that have been laid: where its pelvis goes, and how it holds itself."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, smoothstep
from ...rigs.ik import rise_of
from ...rigs.motion import Motion
from ..scene.ground import FLUSH, UP
from .climbing import ARM_SWING, CLIMBING_SPEED, DOWNSTAIRS, UPSTAIRS, arm_swing
from .warp import FEET, PELVIS, POSTURE, SHIFT, TURN

# Weights beside a curve's acceleration, for steps of 1/30 s: of the pelvis's place over the feet,
# of its height, of the trunk's and the head's lean, of the arms' swing, and of what must be met.
_PLACE, _HEIGHT, _LEAN, _ARMS, _MUST = 0.06, 0.12, 0.03, 0.15, 30.0
# In flight, acceleration weighs so much more.
_FLYING = 10.0
# The share of a leg's length to which it may be straightened, and that where the feet are on floors
# so many metres apart. A straighter knee would pop.
_STRAIGHTEST, _ON_STAIRS, _APART = 0.99, 0.98, 0.08
# Swings that are so many frames apart are one climb.
_BETWEEN = 15
# In metres: the heights of a pelvis that is up on its legs, and of one that is down.
_UP, _DOWN = 0.75, 0.5


class Body:
    """Writes the rest of a warp's values, whose feet are done, after its first ``fixed`` frames.

    Args:
        wanted: What they must be on some frames, and NaN elsewhere.
        tilts: Of the ground under the feet. A body that is down on it tilts too.
    """

    def __init__(
        self,
        motion: Motion,
        values: FloatArray,
        wanted: FloatArray,
        fixed: int,
        flying: BoolArray,
        tilts: FloatArray,
    ) -> None:
        self._motion, self._values, self._wanted, self._fixed = motion, values, wanted, fixed
        self._size = smpl.size(motion.skeleton)
        self._tilts = tilts * smoothstep((_UP - motion.root[:, 2:] / self._size) / (_UP - _DOWN))
        stiff = np.where(flying[1:-1], _FLYING, 1.0)[:, None]
        bends = stiff * np.diff(np.eye(len(motion)), 2, axis=0)
        self._bends = (bends.T @ bends)[fixed:]

    def bear(self, carried: FloatArray, climbing: FloatArray) -> None:
        """Lean with the ground's rise. On stairs, watch the steps and quieten the arms.

        Args:
            carried: Each foot's, as a `Foot` has it. ``climbing`` is the sum of both.
        """
        motion, rises = self._motion, np.gradient(carried[..., 2].mean(axis=1))
        climb = np.clip(rises * motion.fps / (CLIMBING_SPEED * self._size), -1.5, 1.5)
        lean = np.radians(np.abs(climb) * np.where(climb > 0, UPSTAIRS.lean, DOWNSTAIRS.lean))
        aside = np.cross(UP, rot.forward(motion.headings))
        for axis in (0, 1):
            self._smooth((PELVIS, TURN, axis), aside[:, axis] * lean + self._tilts[:, axis], _LEAN)
        stairs = maximum_filter1d(np.abs(climbing).clip(0, 1), _BETWEEN)
        stairs = gaussian_filter1d(stairs, _BETWEEN / 3, mode="nearest")
        bowed = np.arcsin(motion.world_rotations[:, smpl.HEAD, 2, 1].clip(-1, 1)) + lean
        wanted = np.radians(UPSTAIRS.head if climbing.sum() > 0 else DOWNSTAIRS.head)
        self._smooth((PELVIS, POSTURE, 0), stairs * np.maximum(wanted - bowed, 0), _LEAN)
        swing = arm_swing(motion)
        swing *= stairs * (1 - np.radians(ARM_SWING) / max(np.ptp(swing), np.radians(ARM_SWING)))
        for part, way in ((1, 1), (2, -1)):
            self._smooth((part, POSTURE, 0), way * swing, _ARMS)

    def carry(self, carried: FloatArray, bearing: BoolArray) -> None:
        """Take the pelvis smoothly over the feet, low enough for the ``bearing`` legs to reach."""
        motion, values, middle = self._motion, self._values, carried.mean(axis=1)
        for axis in (0, 1):
            self._smooth((PELVIS, SHIFT, axis), middle[:, axis], _PLACE)
        root, length = motion.root[:, None], smpl.leg_length(motion.skeleton)
        hips, ankles = motion.positions[:, smpl.HIPS], motion.positions[:, smpl.ANKLES]
        longest = np.maximum(np.linalg.norm(hips - ankles, axis=-1), _STRAIGHTEST * length)
        middle[:, 2] += np.cross(self._tilts, motion.root - ankles.mean(axis=1))[:, 2]
        apart = smoothstep(np.ptp(carried[..., 2], axis=1) / (_APART * self._size))
        longest += apart[:, None] * (_ON_STAIRS * length - longest)
        hips = root + rot.rotate(rot.from_rotvec(values[:, :1, TURN]), hips - root)
        legs = hips + values[:, :1, SHIFT] * [1, 1, 0] - ankles - values[:, FEET, SHIFT]
        ceiling = np.where(bearing, rise_of(legs, longest) - legs[..., 2], np.inf).min(axis=1)
        heights, must = values[:, PELVIS, SHIFT, 2], self._wanted[:, PELVIS, SHIFT, 2]
        for _ in heights:
            self._smooth((PELVIS, SHIFT, 2), middle[:, 2], _HEIGHT)
            over = np.where(np.isnan(must), heights - ceiling, 0)[self._fixed :]
            if over.max() < FLUSH * self._size:
                break
            worst = self._fixed + int(over.argmax())
            must[worst] = ceiling[worst]

    def _smooth(self, curve: tuple[int, int, int], near: FloatArray, weight: float) -> None:
        """Make one curve the smoothest that keeps near to some values."""
        fixed, (part, kind, axis) = self._fixed, curve
        own, must = self._values[:, part, kind, axis], self._wanted[:, part, kind, axis]
        weights = np.where(np.isnan(must), weight, _MUST)[fixed:] ** 2
        pulls = weights * np.where(np.isnan(must), near, must)[fixed:]
        pulls -= self._bends[:, :fixed] @ own[:fixed]
        own[fixed:] = np.linalg.solve(self._bends[:, fixed:] + np.diag(weights), pulls)
