"""Synthetic motion for tests of code that must work on any motion."""

from dataclasses import replace

import numpy as np

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import Motion


def tumbling(frames=20, seed=0, skeleton=smpl.SKELETON):
    """Smooth, large rotations of every joint, none of them natural."""
    rng = np.random.default_rng(seed)
    time = np.arange(frames)[:, None, None] / 30
    turns = rng.normal(0, 0.6, (24, 3)) + time * rng.normal(0, 1, (24, 3))
    turns[:, smpl.HANDS] = 0
    return Motion(skeleton, 30.0, rng.normal(size=3) + time[:, 0], rot.from_rotvec(turns))


def stepping(frames=120, speed=0.8, skeleton=smpl.SKELETON):
    """Steps along -Y whose planted feet are exactly still, one stride a second."""
    time = np.arange(frames) / 30
    motion = smpl.standing(skeleton, frames)
    ankles = motion.positions[0, smpl.ANKLES]
    rotations = motion.rotations.copy()
    rotations[:, smpl.ELBOWS[0]] = rot.about("Z", -0.6 - 0.4 * np.sin(2 * np.pi * time))
    motion = replace(motion, rotations=rotations).moved(np.outer(-speed * time, [0, 1, 0]))
    motion = motion.moved((0, 0, -0.05))
    for side, ankle in enumerate(smpl.ANKLES):
        cycle, phase = np.divmod(time + side / 2, 1)
        swing = np.clip((phase - 0.6) / 0.4, 0, 1)
        along = speed * (cycle + swing**2 * (3 - 2 * swing) - side / 2 + 0.3)
        path = np.stack([0 * time, -along, 0.1 * np.sin(np.pi * swing)], axis=1)
        motion = reach(motion, ankle, ankles[side] + path)
    return motion
