"""Moving hands and feet without disturbing what is already right."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, excess, smoothstep, unit
from ...rigs.ik import limb_of, reach
from ...rigs.motion import Motion

# In metres: over this much movement, a limb that was bent backwards becomes an ordinary one.
_UNBEND = 0.02
# As a share of its length, how far a leg is from straight when its knee does half of what is asked.
_NEARLY_STRAIGHT = 0.02


def move_end(
    motion: Motion, end: int, goals: FloatArray, turned: FloatArray | None = None
) -> Motion:
    """As `reach`, but a limb that need not move keeps a pose that IK would not give it."""
    moved, still = reach(motion, end, goals, turned), reach(motion, end, motion.positions[:, end])
    limb = list(limb_of(end))
    odd = rot.to_rotvec(rot.inverse(still.rotations[:, limb]) @ motion.rotations[:, limb])
    distance = np.linalg.norm(goals - motion.positions[:, end], axis=-1)
    kept = 1 - smoothstep(distance / (_UNBEND * smpl.size(motion.skeleton)))
    rotations = moved.rotations.copy()
    rotations[:, limb] @= rot.from_rotvec(odd * kept[:, None, None])
    return replace(moved, rotations=rotations)


def within_reach(motion: Motion, held: dict[int, FloatArray]) -> Motion:
    """Move the body so that its legs reach those ankles' positions, and no knee snaps to do it."""
    if not held:
        return motion
    root = motion.root + np.mean([_beyond_knee(motion, *each) for each in held.items()], axis=0)
    for _ in range(4):
        for ankle, goals in held.items():
            leg = goals - (motion.positions[:, limb_of(ankle)[0]] - motion.root + root)
            root += excess(leg, smpl.limb_length(motion.skeleton, ankle))
    return replace(motion, root=root)


def _beyond_knee(motion: Motion, ankle: int, goals: FloatArray) -> FloatArray:
    """The part of a leg's change in length that a nearly straight knee should not take up."""
    hip = motion.positions[:, limb_of(ankle)[0]]
    has, wants = (np.linalg.norm(end - hip, axis=-1) for end in (motion.positions[:, ankle], goals))
    slack = np.maximum(1 - np.maximum(has, wants) / smpl.limb_length(motion.skeleton, ankle), 0)
    return unit(goals - hip) * ((wants - has) / (1 + slack / _NEARLY_STRAIGHT))[:, None]
