"""A character with a pot belly and a huge head, made of ellipsoids."""

from dataclasses import replace

import numpy as np

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.shape import DIRECTIONS, Shape

# Each part's middle from its joint, and its half extents.
PARTS = {
    "pelvis": ((0, -0.02, 0), (0.27, 0.24, 0.16)),
    "spine1": ((0, -0.04, 0.04), (0.29, 0.26, 0.2)),
    "spine3": ((0, 0, 0.04), (0.2, 0.17, 0.15)),
    "head": ((0, 0, 0.28), (0.33, 0.33, 0.3)),
    **{
        f"{side}_{name}": ((sign * x, y, z), half)
        for side, sign in (("left", 1), ("right", -1))
        for name, (x, y, z), half in (
            ("elbow", (0.125, 0, 0), (0.14, 0.05, 0.05)),
            ("wrist", (0.08, 0, 0), (0.09, 0.06, 0.04)),
            ("hip", (0, 0, -0.2), (0.12, 0.12, 0.24)),
            ("knee", (0, 0, -0.2), (0.1, 0.1, 0.22)),
        )
    },
}
SHAPE = Shape({name: DIRECTIONS * half + middle for name, (middle, half) in PARTS.items()})
STOUT = replace(smpl.SKELETON, shape=SHAPE)


def skin(motion, name):
    joint = smpl.NAMES.index(name)
    turned = SHAPE.parts[name] @ rot.inverse(motion.world_rotations[:, joint])
    return turned + motion.positions[:, None, joint]


def depths(motion, limbs=("left_elbow", "left_wrist", "right_elbow", "right_wrist")):
    """Nearly in metres, on each frame. It is negative outside."""
    points, found = np.hstack([skin(motion, name) for name in limbs]), []
    for name in ("pelvis", "spine1", "spine3", "head"):
        joint, (middle, half) = smpl.NAMES.index(name), PARTS[name]
        own = (points - motion.positions[:, None, joint]) @ motion.world_rotations[:, joint]
        found.append((1 - np.linalg.norm((own - middle) / half, axis=-1)).max(axis=1) * min(half))
    return np.max(found, axis=0)
