"""Hands that bear weight: keeping them out of the floor, and a body that stands on them on it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import smpl
from ...rigs.arrays import runs, smoothstep
from ...rigs.contacts import lowest_point
from ...rigs.ik import reach
from ...rigs.motion import Motion

# In metres for the default character: a palm's half thickness, and how far under its pelvis the
# hands of a body that stands on them are.
_PALM, _UNDER = 0.025, 0.4
# The cosine of a body that is face down, and the most that its hands hover when they carry it.
_PRONE, _HOVER = 0.7, 0.25
# In seconds. No flip is upside down for so long.
_LONGEST_FLIGHT = 0.6
_FADE_FRAMES = 6


def on_hands(motion: Motion) -> Motion:
    """A plan whose hands rest on the floor where they carry it. Its start is changed least."""
    size, fade = smpl.size(motion.skeleton), smoothstep((np.arange(len(motion)) + 1) / _FADE_FRAMES)
    heights = motion.positions[..., 2]
    gaps = np.minimum(heights[:, smpl.WRISTS], heights[:, smpl.HANDS]) - _PALM * size
    lowest, drop = gaps.min(axis=1), np.zeros(len(motion))
    _, face_down, upright = motion.rotations[:, 0, 2].T
    stands = (upright < 0) & (lowest < motion.root[:, 2] - _UNDER * size)
    leans = (face_down > _PRONE) & (lowest < _HOVER * size)
    room = np.minimum(lowest, lowest_point(motion) + _PALM * size)
    for start, stop in runs(stands | leans):
        if stop - start > _LONGEST_FLIGHT * motion.fps:
            drop[start:stop] = np.maximum(room[start:stop], 0)
    if drop.any():
        drop = gaussian_filter1d(drop, 1.5, mode="nearest") * fade
        motion, gaps = motion.moved(np.outer(drop, [0, 0, -1])), gaps - drop[:, None]
    for wrist, lift in zip(smpl.WRISTS, np.maximum(-gaps, 0).T * fade, strict=True):
        if lift.any():
            motion = reach(motion, wrist, motion.positions[:, wrist] + np.outer(lift, [0, 0, 1]))
    return motion
