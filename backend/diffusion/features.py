"""Motion on the default character as rows of numbers, and back.

A row holds the root's ground position and unwrapped heading; the pelvis's height; and, in that
frame's own heading, 11 joint positions and the first two columns of 20 joints' world rotations.
Rotations make the pose. Positions are there because targets and foot errors are linear in them.
"""

import numpy as np
import torch
from torch import Tensor

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion

FPS = 30.0
PLACED = [smpl.HEAD, *smpl.WRISTS, *smpl.TOES, *smpl.ANKLES, *smpl.KNEES, *smpl.ELBOWS]
_TURNED = [joint for joint in range(len(smpl.NAMES)) if joint not in smpl.TOES + smpl.HANDS]
HEADING, HEIGHT, POSITIONS = 2, 3, 4
_ROTATIONS = POSITIONS + 3 * len(PLACED)
SIZE = _ROTATIONS + 6 * len(_TURNED)


def importance() -> Tensor:
    """How much an error in each column matters, for a metre or a radian of it."""
    joints = np.ones(len(smpl.NAMES))
    joints[smpl.WRISTS] = 0.5
    joints[[smpl.SPINE1, smpl.SPINE2, smpl.NECK, *smpl.COLLARS]] = 0.6
    joints[smpl.HIPS + smpl.KNEES + smpl.ANKLES] = 1.3
    positions = np.full((len(PLACED), 3), 4.0)
    positions[3:7, 2] = 8.0
    columns = [np.array([3.0, 3.0, 1.5, 10.0]), positions.ravel(), joints[_TURNED].repeat(6)]
    return torch.from_numpy(np.concatenate(columns)).float()


def encode(motion: Motion) -> FloatArray:
    """Shape (frames, SIZE), with the root in the world's frame."""
    facing = rot.about("Z", -motion.headings)[:, None]
    positions = rot.rotate(facing, motion.positions[:, PLACED] - motion.root[:, None] * [1, 1, 0])
    axes = (facing @ motion.world_rotations[:, _TURNED])[..., :2]
    root = [motion.root[:, :2], motion.headings[:, None], motion.root[:, 2:]]
    return np.hstack([*root, positions.reshape(len(motion), -1), axes.reshape(len(motion), -1)])


def decode(rows: FloatArray) -> Motion:
    axes = rows[:, _ROTATIONS:].reshape(len(rows), -1, 3, 2)
    world = np.empty((len(rows), len(smpl.NAMES), 3, 3))
    facing = rot.about("Z", rows[:, HEADING, None])
    world[:, _TURNED] = facing @ rot.from_axes(axes[..., 0], axes[..., 1])
    world[:, smpl.TOES + smpl.HANDS] = world[:, smpl.ANKLES + smpl.WRISTS]
    root = rows[:, [0, 1, HEIGHT]]
    return Motion(smpl.SKELETON, FPS, root, smpl.SKELETON.local_rotations(world))


def turned(xy: Tensor, angle: Tensor) -> Tensor:
    """Ground vectors, shape (..., 2), turned about +Z."""
    x, y, cos, sin = xy[..., 0], xy[..., 1], angle.cos(), angle.sin()
    return torch.stack([cos * x - sin * y, sin * x + cos * y], dim=-1)


def relative(rows: Tensor, origin: Tensor) -> Tensor:
    """Rows, shape (batch, frames, columns), with the root as seen from the rows ``origin``."""
    moved = rows[..., :HEIGHT] - origin[:, None, :HEIGHT]
    ground = turned(moved[..., :2], -origin[:, None, HEADING])
    return torch.cat([ground, moved[..., HEADING:], rows[..., HEIGHT:]], dim=-1)
