"""Choose the frames that need keys, by what leaving the others out does to joints in the world."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, interpolate
from ...rigs.contacts import stance_mask
from ...rigs.motion import Motion

_BASE = [smpl.PELVIS, *smpl.HIPS, *smpl.KNEES, *smpl.ANKLES, *smpl.TOES]
_ARMS = zip(smpl.COLLARS, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS, smpl.HANDS, strict=True)
# A planted foot stays still only while the pelvis and the legs have their keys on the same frames.
GROUPS = (_BASE, [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD], *map(list, _ARMS))
# A hand moves with three of the groups.
_SHARE = 1 / 3
# In metres: how far a planted foot may stray, and the reach at which a joint's turn is judged.
_PLANTED, _LEVER = 0.001, 0.15


def needed_frames(
    motion: Motion, joints: list[int], tolerance: float, places: Sequence[FloatArray] = ()
) -> BoolArray:
    """Split at the worst frame until straight lines between the keys are near enough.

    Args:
        joints: One of `GROUPS`.
        places: The locations of the group's controls in metres, which are interpolated too.
    """
    count, every = len(motion), np.arange(len(motion))
    allowed = np.full((count, len(smpl.NAMES)), tolerance * _SHARE)
    for feet in (smpl.ANKLES, smpl.TOES):
        allowed[:, feet] = np.where(stance_mask(motion), _PLANTED, allowed[:, feet])
    keyed = np.isin(every, [0, count - 1])
    while not keyed.all():
        frames = np.flatnonzero(keyed)
        at = np.interp(every, frames, np.arange(len(frames)))
        keys = replace(motion, root=motion.root[frames], rotations=motion.rotations[frames])
        thin, rotations = keys.sample(at), motion.rotations.copy()
        rotations[:, joints] = thin.rotations[:, joints]
        root = thin.root if smpl.PELVIS in joints else motion.root
        shifts = replace(motion, root=root, rotations=rotations).positions - motion.positions
        errors = (np.linalg.norm(shifts, axis=-1) / allowed).max(axis=1)
        turns = rot.to_rotvec(rot.inverse(rotations[:, joints]) @ motion.rotations[:, joints])
        strays = [_LEVER * np.linalg.norm(turns, axis=-1).max(axis=1)]
        for place in places:
            lines = interpolate(every, frames, place[frames])
            strays.append(np.linalg.norm(lines - place, axis=-1))
        errors = np.maximum(errors, np.max(strays, axis=0) / (tolerance * _SHARE))
        errors[keyed] = 0
        worst = np.array([a + errors[a:b].argmax() for a, b in pairwise(frames)])
        if errors.max() <= 1:
            break
        keyed[worst[errors[worst] > 1]] = True
    return keyed
