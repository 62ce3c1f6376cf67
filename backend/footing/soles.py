"""How a sole rests on the ground."""

from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, arctan2
from ...rigs.contacts import FLESH, lowest_point
from ...rigs.ik import bend_toes
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..scene.ground import Ground

# In metres for the default character. A sole may be sunk so far in what it stands on, and a body
# that is so far off the ground is on something else, or in flight.
SUNK, OFF_THE_FLOOR = 0.08, 0.06
_HALF_WIDTH, HEADROOM = 0.04, 0.9
# The room that a foot would like behind its heel and before its toes.
_BEHIND, _BEFORE = (0.045, 0.02), (0.02, 0.045, 0.08, 0.13)
POINTS = 7
SOLE = slice(len(_BEHIND), len(_BEHIND) + POINTS)


def sole_line(skeleton: Skeleton) -> FloatArray:
    """Points from the heel to the toes' tip, from the ankle, shape (feet, `POINTS`, 3)."""
    heels, balls = smpl.sole_offsets(skeleton).swapaxes(0, 1)
    tips = balls + np.multiply(smpl.TIPS["left_foot"], smpl.size(skeleton))
    return np.linspace(heels, tips, POINTS, axis=1)


def sole_points(motion: Motion) -> FloatArray:
    """Those points in the world, shape (frames, feet, `POINTS`, 3)."""
    turned = rot.rotate(motion.world_rotations[:, smpl.ANKLES, None], sole_line(motion.skeleton))
    return motion.positions[:, smpl.ANKLES, None] + turned


@dataclass(frozen=True, eq=False)
class Rests:
    """How a flat sole would lie in each of some places.

    Attributes:
        height: Of its middle.
        normal: Of its plane.
        gaps: From that plane down to the ground, along both edges of the sole and beyond its ends,
            shape (places, points, 2). The sole's own points are `SOLE`.
        cramped: Whether there is no room to stand there.
    """

    height: FloatArray
    normal: FloatArray
    gaps: FloatArray
    cramped: BoolArray


def rests(ground: Ground, skeleton: Skeleton, middles: FloatArray, heading: float) -> Rests:
    """Lower a sole onto the ground from each of some points, which have shape (places, 3)."""
    size, line = smpl.size(skeleton), sole_line(skeleton)[0, :, 1]
    along = np.concatenate(
        [line[0] + size * np.array(_BEHIND), line, line[-1] - size * np.array(_BEFORE)]
    )
    outline = np.zeros((len(along), 2, 3))
    outline[..., 0] = size * _HALF_WIDTH * np.array([-1, 1])
    outline[..., 1] = (along - line.mean())[:, None]
    outline = rot.rotate(rot.about("Z", heading), outline)
    found = ground.under(middles[:, None, None] + outline, 0)
    # A tread's normal is upright on both sides of its edge, so a step does not tip the foot.
    normal = found.normal[:, SOLE].mean(axis=(1, 2))
    levels = found.height + np.einsum("psx,cx->cps", outline, normal / normal[:, 2:])
    height = levels[:, SOLE].max(axis=(1, 2))
    cramped = (found.headroom[:, SOLE] < HEADROOM * size).any(axis=(1, 2))
    return Rests(height, normal, height[:, None, None] - levels, cramped)


def tilts(normals: FloatArray) -> FloatArray:
    """The rotation vectors that lay a level sole along these planes."""
    x, y, z = np.moveaxis(normals, -1, 0)
    aside = np.hypot(x, y) + 1e-12
    return np.asarray(np.stack([-y, x, 0 * z], axis=-1) * (arctan2(aside, z) / aside)[..., None])


def with_toes_bent(ground: Ground, motion: Motion) -> Motion:
    """The motion with its toes bent up where a raised heel would push them into the ground."""
    if ground.is_flat:
        return bend_toes(motion)
    tips = sole_points(motion)[:, :, -1]
    return bend_toes(motion, ground.under(tips, SUNK * smpl.size(motion.skeleton)).height)


def height_over(ground: Ground, motion: Motion) -> FloatArray:
    """As `lowest_point`, but with each part of the body measured from the ground under it."""
    if ground.is_flat:
        return lowest_point(motion)
    size, others = (
        smpl.size(motion.skeleton),
        np.delete(motion.positions, smpl.ANKLES + smpl.TOES, 1),
    )
    gaps = others[..., 2] - FLESH * size - ground.under(others, 0).height
    return np.minimum(clearance(ground, motion).min(axis=1), gaps.min(axis=1))


def clearance(ground: Ground, motion: Motion) -> FloatArray:
    """How far each sole is over the ground at its nearest, shape (frames, feet)."""
    soles = smpl.sole_positions(motion)
    under = 0.0 if ground.is_flat else ground.under(soles, SUNK * smpl.size(motion.skeleton)).height
    return np.asarray((soles[..., 2] - under).min(axis=-1))
