"""HumanML3D's features (Guo et al. 2022), to and from joint positions.

Positions here are in the data set's own space: 20 fps, Y up, metres, SMPL's first 22 joints.
A heading is a turn about +Y, and 0 faces +Z.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, arctan2, unit

FPS, JOINTS, SIZE = 20.0, 22, 263
_SMOOTHING_FRAMES = 20
_CONTACTS, _STILL_SQUARED = [7, 10, 8, 11], 0.002
_GROUND = np.array([1.0, 0, 1])
_PARENTS = list(smpl.PARENTS[1:JOINTS])
# Legs, spine and arms each start from the inverse heading, which is kept in the pelvis's place.
_PREVIOUS = [0 if joint in smpl.COLLARS else smpl.PARENTS[joint] for joint in range(1, JOINTS)]
_AXES = np.tile([0.0, -1, 0], (JOINTS, 1))
_AXES[[1, 13]], _AXES[[2, 14]] = (1, 0, 0), (-1, 0, 0)
_AXES[[3, 6, 9, 12]], _AXES[[10, 11, 15]] = (0, 1, 0), (0, 0, 1)


def smoothed_headings(joints: FloatArray) -> FloatArray:
    """The heading in which each frame is encoded. The hips count backwards, as in the data set."""
    hips, shoulders = (joints[:, a] - joints[:, b] for a, b in (smpl.HIPS, smpl.SHOULDERS))
    forward = np.cross([0, 1, 0], unit(hips - shoulders))
    forward = gaussian_filter1d(forward, _SMOOTHING_FRAMES, axis=0, mode="nearest")
    return arctan2(forward[:, 0], forward[:, 2])


def encode(joints: FloatArray, headings: FloatArray) -> FloatArray:
    """A row for each frame but the last, since a row holds the step to the next frame."""
    facing, steps = rot.about("Y", -headings)[:, None], np.diff(joints, axis=0)
    bones = rot.between(_AXES[1:], joints[:, 1:] - joints[:, _PARENTS])
    turns = rot.inverse(np.concatenate([facing, bones], axis=1)[:, _PREVIOUS]) @ bones
    columns = [
        -rot.wrap(np.diff(headings)) / 2,
        rot.rotate(facing[1:, 0], steps[:, 0])[:, [0, 2]],
        joints[:-1, 0, 1],
        rot.rotate(facing, joints[:, 1:] - joints[:, :1] * _GROUND)[:-1],
        np.swapaxes(turns[:-1, ..., :2], -1, -2),
        rot.rotate(facing[:-1], steps),
        np.sum(steps[:, _CONTACTS] ** 2, axis=-1) < _STILL_SQUARED,
    ]
    return np.hstack([column.reshape(len(steps), -1) for column in columns])


def decode(rows: FloatArray) -> FloatArray:
    """Joint positions, shape (frames, JOINTS, 3), that start over the origin with heading 0."""
    facing = rot.about("Y", np.append(0, -2 * np.cumsum(rows[:-1, 0])))
    steps = rot.rotate(facing[1:], np.insert(rows[:-1, 1:3], 1, 0, axis=1))
    ground = np.cumsum(np.vstack([np.zeros(3), steps]), axis=0)
    local = np.zeros((len(rows), JOINTS, 3))
    local[:, 0, 1], local[:, 1:] = rows[:, 3], rows[:, 4 : 1 + 3 * JOINTS].reshape(len(rows), -1, 3)
    return rot.rotate(facing[:, None], local) + ground[:, None]
