"""A character with a pot belly and a huge head, made of ellipsoids."""

from dataclasses import replace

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
