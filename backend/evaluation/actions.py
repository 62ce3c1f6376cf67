"""Geometric tests of whether a take from a standing start shows the action asked for.

They are for 4 s takes of the default character, and play no part in choosing takes.
"""

from collections.abc import Callable

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs
from ...rigs.contacts import lowest_point, speeds
from ...rigs.motion import Motion
from .measures import footsteps, travel


def _in_heading(motion: Motion, joints: list[int], origins: list[int]) -> FloatArray:
    """From the origins to the joints, with x to the body's left and y behind it."""
    spans = motion.positions[:, joints] - motion.positions[:, origins]
    return rot.rotate(rot.about("Z", -motion.headings)[:, None], spans)


def _flights(motion: Motion, clearance: float) -> int:
    return len(runs(lowest_point(motion) > clearance))


def _upright(motion: Motion) -> bool:
    return bool(motion.positions[:, smpl.HEAD, 2].min() > 1.2)


def _walks(motion: Motion) -> bool:
    """Over 2 m forward, in at least 4 steps, with a foot always down."""
    forward = motion.root[0, 1] - motion.root[-1, 1]
    return (
        forward > 2 and footsteps(motion) >= 4 and not _flights(motion, 0.04) and _upright(motion)
    )


def _runs(motion: Motion) -> bool:
    """Over 2 m/s in the last two seconds, in steps, and leaving the ground at least 3 times."""
    fast = travel(motion[-round(2 * motion.fps) :]) > 4
    return fast and footsteps(motion) >= 7 and _flights(motion, 0.02) >= 3 and _upright(motion)


def _jumps(motion: Motion) -> bool:
    """Both feet clear the floor by 10 cm with the pelvis 10 cm above standing, and land again."""
    lowest = lowest_point(motion)
    up = np.flatnonzero((lowest > 0.1) & (motion.root[:, 2] > motion.root[0, 2] + 0.1))
    return bool(len(up) and lowest[up[0] :].min() < 0.02)


def _sits(motion: Motion) -> bool:
    """It ends at seat height, trunk up, with the knees and feet out in front."""
    end = motion[-round(motion.fps / 2) :]
    legs = _in_heading(end, smpl.KNEES + smpl.ANKLES, [smpl.PELVIS] * 4)[..., 1].mean(axis=0)
    height = end.root[:, 2]
    trunk = end.positions[:, smpl.HEAD, 2] - height
    in_front = legs[:2].mean() < -0.25 and legs[2:].mean() < -0.15
    return bool(height.min() > 0.35 and height.max() < 0.75 and in_front and trunk.min() > 0.35)


def _punches(motion: Motion) -> bool:
    """A fist near shoulder height moves out at over 1 m/s to most of the arm's length."""
    arms = _in_heading(motion, smpl.WRISTS, smpl.SHOULDERS)
    length = np.linalg.norm(arms, axis=-1)
    outward = np.gradient(length, 1 / motion.fps, axis=0)
    thrown = (outward > 1) & (length > 0.4) & (np.abs(arms[..., 2]) < 0.2) & (arms[..., 1] < -0.2)
    return bool(thrown.any()) and _upright(motion)


def _waves(motion: Motion) -> bool:
    """One hand is above its shoulder for a second and turns back 3 times; the other stays low."""
    hands = _in_heading(motion, smpl.HANDS, smpl.SHOULDERS)
    for hand, other in (hands.swapaxes(0, 1), hands.swapaxes(0, 1)[::-1]):
        raised = hand[hand[:, 2] > 0, :2]
        if len(raised) >= motion.fps and np.median(other[:, 2]) < -0.2:
            along = np.linalg.svd(np.diff(raised, axis=0))[2][0]
            velocity = np.diff(raised @ along) * motion.fps
            if np.count_nonzero(np.diff(np.sign(velocity[np.abs(velocity) > 0.15]))) >= 3:
                return travel(motion) < 0.5 and _upright(motion)
    return False


def _stands(motion: Motion) -> bool:
    """The pelvis stays within 10 cm, no step is taken, and no joint is usually over 0.2 m/s."""
    strays = np.linalg.norm(motion.root - motion.root[0], axis=1).max() > 0.1
    fastest = np.median(speeds(motion.positions, motion.fps).max(axis=1))
    return bool(not strays and not footsteps(motion) and fastest < 0.2)


ACTION_TESTS: dict[str, Callable[[Motion], bool]] = {
    "walk forward": _walks,
    "run": _runs,
    "jump": _jumps,
    "sit down": _sits,
    "punch": _punches,
    "wave": _waves,
    "stand still": _stands,
}
