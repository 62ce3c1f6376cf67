"""Where the body touches a level floor at z = 0."""

import numpy as np

from . import smpl
from .arrays import BoolArray, FloatArray, runs
from .motion import Motion

FLESH = 0.05
# In metres: the least height over its feet of a pelvis that walks.
_UPRIGHT = 0.75


def lowest_point(motion: Motion) -> FloatArray:
    """The height of the body's lowest part on each frame: a sole, or the flesh around a joint."""
    others = np.delete(motion.positions[..., 2], smpl.ANKLES + smpl.TOES, axis=1)
    soles = smpl.sole_positions(motion)[..., 2].min(axis=(1, 2))
    return np.minimum(soles, others.min(axis=1) - FLESH * smpl.size(motion.skeleton))


def speeds(positions: FloatArray, fps: float) -> FloatArray:
    """Speed on each frame of points whose frames are on the first axis."""
    if len(positions) < 2:
        return np.zeros(positions.shape[:-1])
    return np.linalg.norm(np.gradient(positions, 1 / fps, axis=0), axis=-1)


def stance_mask(motion: Motion) -> BoolArray:
    """Mark the frames on which each foot should be planted, shape (frames, feet).

    It is lenient about sliding, since its purpose is to find the feet that need planting.
    """
    size = smpl.size(motion.skeleton)
    soles = smpl.sole_positions(motion) / size
    height = soles[..., 2].min(axis=-1)
    speed = speeds(soles, motion.fps).min(axis=-1)
    travel = speeds(motion.root[:, :2] / size, motion.fps)[:, None]
    planted = (height < 0.035) & (speed < 0.25 + 0.3 * travel)
    # However fast it slides, the one foot that is on the floor is what carries the body.
    badness = speed + 15 * height
    carries = (badness == badness.min(axis=1, keepdims=True)) & (height < 0.02)
    planted |= carries & (speed < 0.8 + 0.4 * travel) & ~planted.any(axis=1, keepdims=True)
    for foot in planted.T:
        for start, stop in runs(~foot):
            foot[start:stop] = stop - start < 0.08 * motion.fps and start > 0 and stop < len(foot)
    return planted


def is_upright(poses: Motion) -> bool:
    feet = smpl.sole_positions(poses)[..., 2].min(axis=(1, 2))
    return bool((poses.root[:, 2] - feet).min() > _UPRIGHT * smpl.size(poses.skeleton))
