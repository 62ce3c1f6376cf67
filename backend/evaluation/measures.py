"""Measures of motion quality. The floor is at z = 0."""

from collections.abc import Sequence

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion

_FOOT_JOINTS = smpl.ANKLES + smpl.TOES


def foot_slide(motion: Motion) -> float:
    """The median horizontal speed of the slowest ankle or toe, in m/s. For takes with no flight."""
    steps = np.diff(motion.positions[:, _FOOT_JOINTS, :2], axis=0)
    return float(np.median(np.linalg.norm(steps, axis=-1).min(axis=1)) * motion.fps)


def floating(motion: Motion) -> float:
    """The 90th percentile of the lowest ankle or toe's height, in metres."""
    return float(np.percentile(motion.positions[:, _FOOT_JOINTS, 2].min(axis=1), 90))


def lean(motion: Motion) -> float:
    """The most that the line from the pelvis to the head leans, in degrees."""
    x, y, z = (motion.positions[:, smpl.HEAD] - motion.root).T
    return float(np.degrees(np.arctan2(np.hypot(x, y), z).max()))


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
    return float(_accelerations(motion).mean())


def pop(motion: Motion, frames: Sequence[int], mocap: Motion | None = None) -> float:
    """The largest joint acceleration within 2 frames of any of these keys or seams, as a ratio.

    It is divided by the same figure for ``mocap``, or else by the 95th percentile over the
    motion's frames of that largest acceleration.

    Args:
        frames: Indices into the motion.
    """
    near = np.abs(np.arange(1, len(motion) - 1)[:, None] - frames).min(axis=1) <= 2
    peaks = _accelerations(motion).max(axis=1)
    usual = np.percentile(peaks, 95) if mocap is None else _accelerations(mocap)[near].max()
    return float(peaks[near].max() / max(usual, 1e-6))


def joint_error(motion: Motion, other: Motion) -> float:
    """The mean distance between the two motions' joints in the world, in metres."""
    return float(np.linalg.norm(motion.positions - other.positions, axis=-1).mean())


def turning(motion: Motion, joints: list[int]) -> float:
    """The root mean square of how fast these joints turn on their parents, in radians a second."""
    own = motion.rotations[:, joints]
    steps = rot.to_rotvec(own[1:] @ rot.inverse(own[:-1]))
    return float(np.sqrt(np.mean(np.sum(steps**2, axis=-1))) * motion.fps)


def head_tilt(motion: Motion) -> float:
    """The most that the face points above the horizon, in degrees."""
    return float(np.degrees(np.arcsin(-motion.world_rotations[:, smpl.HEAD, 2, 1].min())))


def gait_figures(motions: Sequence[Motion]) -> dict[str, float]:
    """What the benches give for any takes that walk."""
    slides = [100 * foot_slide(motion) for motion in motions]
    return {
        "takes": len(motions),
        "foot slide, median, cm/s": float(np.median(slides)),
        "foot slide, worst, cm/s": max(slides),
        "float, median, cm": float(np.median([100 * floating(m) for m in motions])),
        "joint acceleration, m/s2": float(np.median([*map(mean_acceleration, motions)])),
    }


def _accelerations(motion: Motion) -> FloatArray:
    return np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1) * motion.fps**2
