"""Turning hands and feet to the rotations that their goals hold."""

from collections.abc import Sequence

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.ik import limb_of, reach
from ...rigs.motion import Motion
from .easing import Correction
from .goals import Goal

_EASE_SECONDS = 0.6


def turned_to(motion: Motion, goals: Sequence[Goal], fixed: int = 0) -> Motion:
    """A hand turns about its wrist, and a foot about its ball. ``fixed`` frames do not change."""
    for joint in smpl.WRISTS + smpl.TOES:
        wanted = {
            goal.frame + index: rotation
            for goal in goals
            if goal.joint == joint and goal.rotations is not None
            for index, rotation in enumerate(goal.rotations[: len(motion)])
            if fixed - 1 < goal.frame + index <= len(motion) - 1
        }
        if not wanted:
            continue
        at, end = np.array(sorted(wanted)), limb_of(joint)[2]
        own = motion.sample(at).world_rotations[:, end]
        misses = rot.to_rotvec(rot.inverse(own) @ np.array([wanted[frame] for frame in at]))
        # The frame before the first is the past's, from which the turn eases in.
        correction = Correction(at + 1, _EASE_SECONDS * motion.fps, fixed + 1)
        spread = correction.spread(misses, len(motion) + 1)[1:]
        turned = motion.world_rotations[:, end] @ rot.from_rotvec(spread)
        lever = motion.skeleton.offsets[joint] * (joint != end)
        motion = reach(motion, end, motion.positions[:, joint] - turned @ lever, turned)
    return motion
