"""Taking the jolts out of a filled gap, while its keys and the motion around it stay."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.ik import bend_for
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from .gap import Gap
from .limbs import move_end

# Weights of jerk against change, for steps of 1/30 s.
_SEAM_WEIGHT, _GENTLE_WEIGHT, _KNEE_WEIGHT = 20.0, 2.0, 30.0
_SEAM_SECONDS, _FULL_WEIGHT_SECONDS = 0.1, 0.7
# In metres. On a nearly straight leg, so little is several degrees of the knee.
_FOOT_GIVES = 0.0012


def smooth_seams(gap: Gap, filled: Motion, gently: bool = False) -> Motion:
    """Make speed and acceleration run on unbroken where the gap meets the motion beside it."""
    whole, start = _in_context(gap, filled)
    away = np.abs(np.arange(len(whole) - 3)[:, None] + 1.5 - [start, start + gap.steps]).min(axis=1)
    weight = _GENTLE_WEIGHT if gently else _SEAM_WEIGHT
    weights = weight * np.exp(-((away / (_SEAM_SECONDS * whole.fps)) ** 2))
    quaternions = rot.continuous(rot.to_quaternion(whole.rotations)).reshape(len(whole), -1)
    values = _least_jerk(gap, np.hstack([whole.root, quaternions]), start, weights)
    rotations = rot.from_quaternion(values[:, 3:].reshape(gap.steps, -1, 4))
    return replace(filled, root=values[:, :3], rotations=rotations)


def calm_knees(gap: Gap, filled: Motion) -> Motion:
    """Round off the snap with which IK straightens a leg, as far as its foot can give."""
    whole, start = _in_context(gap, filled)
    upper, lower = np.linalg.norm(whole.skeleton.offsets[[smpl.KNEES, smpl.ANKLES]], axis=-1)
    legs = whole.positions[:, smpl.ANKLES] - whole.positions[:, smpl.HIPS]
    bends = bend_for(upper, lower, np.linalg.norm(legs, axis=-1))
    bends = _least_jerk(gap, bends, start, _KNEE_WEIGHT)
    legs, most = legs[start + 1 :][: gap.steps], _FOOT_GIVES * smpl.size(whole.skeleton)
    lengths = np.sqrt(upper**2 + lower**2 + 2 * upper * lower * np.cos(bends))
    longer = most * np.tanh((lengths - np.linalg.norm(legs, axis=-1)) / most)
    goals = filled.positions[:, smpl.ANKLES] + unit(legs) * longer[..., None]
    for side, ankle in enumerate(smpl.ANKLES):
        filled = move_end(filled, ankle, goals[:, side])
    return filled


def _in_context(gap: Gap, filled: Motion) -> tuple[Motion, int]:
    """The gap with a few frames on either side, and the index of its start among them."""
    before = gap.before[-3:]
    return concatenate([before, filled, gap.following[:2]]), len(before) - 1


def _least_jerk(
    gap: Gap, values: FloatArray, start: int, weights: FloatArray | float
) -> FloatArray:
    """The rows after ``start`` and up to the key, changed a little to have less jerk."""
    if len(values) > 3:
        # A short gap is all seam, and would lose its own shape.
        share = min(gap.seconds / _FULL_WEIGHT_SECONDS, 1) ** 2 * (gap.key.fps / FPS) ** 6
        shape, free = (len(values) - 3, len(values)), slice(start + 1, start + gap.steps)
        jerk = sparse.diags_array([-1.0, 3, -3, 1], offsets=range(4), shape=shape)
        cost = sparse.csc_array(
            jerk.T @ sparse.diags_array(weights * np.full(shape[0], share)) @ jerk
        )
        system = sparse.csc_array(cost[free, free] + sparse.eye_array(gap.steps - 1))
        values[free] -= splu(system).solve(cost[free] @ values)
    return values[start + 1 :][: gap.steps]
