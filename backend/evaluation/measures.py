"""Measures of motion quality. The floor is at z = 0."""

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion

_FOOT_JOINTS = smpl.ANKLES + smpl.TOES


def foot_slide(motion: Motion) -> float:
    """The median horizontal speed of the slowest ankle or toe, in m/s. For takes with no flight."""
    steps = np.diff(motion.positions[:, _FOOT_JOINTS, :2], axis=0)
    return float(np.median(np.linalg.norm(steps, axis=-1).min(axis=1)) * motion.fps)


def floating(motion: Motion) -> float:
    """The 90th percentile of the lowest ankle or toe's height, in metres."""
    return float(np.percentile(motion.positions[:, _FOOT_JOINTS, 2].min(axis=1), 90))


def travel(motion: Motion) -> float:
    """The distance over the ground from the first pose to the last, in metres."""
    return float(np.linalg.norm((motion.root[-1] - motion.root[0])[:2]))


def footsteps(motion: Motion) -> int:
    """How many times a foot swings past the other by at least 15 cm."""
    gap = motion.positions[:, smpl.ANKLES[0], :2] - motion.positions[:, smpl.ANKLES[1], :2]
    lead = gap[:, 0] * np.sin(motion.headings) - gap[:, 1] * np.cos(motion.headings)
    leaders = np.sign(lead[np.abs(lead) > 0.15])
    return int(np.count_nonzero(np.diff(leaders, prepend=0)))


def mean_acceleration(motion: Motion) -> float:
    """The joints' mean acceleration in m/s^2. Divided by mocap's, it is the jitter."""
    changes = np.diff(motion.positions, 2, axis=0)
    return float(np.linalg.norm(changes, axis=-1).mean() * motion.fps**2)
