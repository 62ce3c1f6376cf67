"""Moving hands and feet without disturbing what is already right."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep, unit
from ...rigs.ik import reach
from ...rigs.motion import Motion

# In metres: over this much movement, a limb that was bent backwards becomes an ordinary one.
_UNBEND = 0.02
# As a share of its length, how far a leg is from straight when its knee does half of what is asked.
_NEARLY_STRAIGHT = 0.01


def move_end(
    motion: Motion, end: int, goals: FloatArray, turned: FloatArray | None = None
) -> Motion:
    """As `reach`, but a limb that need not move keeps a pose that IK would not give it."""
    moved, still = reach(motion, end, goals, turned), reach(motion, end, motion.positions[:, end])
    middle = smpl.PARENTS[end]
    limb = [smpl.PARENTS[middle], middle, end]
    odd = rot.to_rotvec(rot.inverse(still.rotations[:, limb]) @ motion.rotations[:, limb])
    distance = np.linalg.norm(goals - motion.positions[:, end], axis=-1)
    kept = 1 - smoothstep(distance / (_UNBEND * smpl.size(motion.skeleton)))
    rotations = moved.rotations.copy()
    rotations[:, limb] @= rot.from_rotvec(odd * kept[:, None, None])
    return replace(moved, rotations=rotations)


def ease_legs(motion: Motion, ankles: FloatArray) -> Motion:
    """Aim the legs at ankle positions, shape (frames, 2, 3), without snapping a straight knee."""
    hips, now = motion.positions[:, smpl.HIPS], motion.positions[:, smpl.ANKLES]
    lengths = np.linalg.norm(motion.skeleton.offsets[[smpl.KNEES, smpl.ANKLES]], axis=-1).sum(
        axis=0
    )
    has, wants = (np.linalg.norm(each - hips, axis=-1) for each in (now, ankles))
    slack = np.maximum(1 - np.maximum(has, wants) / lengths, 0)
    length = has + (wants - has) * slack / (slack + _NEARLY_STRAIGHT)
    for side, ankle in enumerate(smpl.ANKLES):
        leg = unit(ankles[:, side] - hips[:, side]) * length[:, side, None]
        motion = move_end(motion, ankle, hips[:, side] + leg)
    return motion


def within_reach(motion: Motion, held: dict[int, FloatArray]) -> Motion:
    """Bring the body toward those ankles' positions that its legs would not reach."""
    root = motion.root.copy()
    for _ in range(4):
        for ankle, goals in held.items():
            knee = smpl.PARENTS[ankle]
            length = np.linalg.norm(motion.skeleton.offsets[[knee, ankle]], axis=-1).sum()
            leg = goals - (motion.positions[:, smpl.PARENTS[knee]] - motion.root + root)
            root += unit(leg) * np.maximum(np.linalg.norm(leg, axis=-1) - length, 0)[:, None]
    return replace(motion, root=root)
