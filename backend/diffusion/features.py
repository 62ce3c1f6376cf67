"""Motion on the default character as rows of numbers, and back.

A row holds the root's ground position and unwrapped heading; the pelvis's height; and, in that
frame's own heading, 11 joint positions and the first two columns of 20 joints' world rotations.
Rotations make the pose. Positions are there because targets and foot errors are linear in them.
"""

from collections.abc import Sequence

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


def columns(*joints: int) -> list[int]:
    """The columns of some of the `PLACED` joints' positions."""
    return [POSITIONS + 3 * PLACED.index(joint) + axis for joint in joints for axis in range(3)]


def columns_of(joints: Sequence[int]) -> list[int]:
    """Every column that says where one of the joints is, or how it is turned."""
    turns = [
        _ROTATIONS + 6 * _TURNED.index(j) + k for j in joints if j in _TURNED for k in range(6)
    ]
    return columns(*(joint for joint in joints if joint in PLACED)) + turns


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


def sureness(rows: FloatArray, joints: Sequence[int]) -> FloatArray:
    """On each frame, how whole the least whole of the joints' rotations is, from 0 to about 1.

    Rows that are blended between opposite rotations pass through none at all.
    """
    axes = rows[:, _ROTATIONS:].reshape(len(rows), -1, 3, 2)[:, [*map(_TURNED.index, joints)]]
    return np.asarray(np.linalg.norm(np.cross(axes[..., 0], axes[..., 1]), axis=-1).min(axis=1))


def turned(xy: Tensor, angle: Tensor) -> Tensor:
    """Ground vectors, shape (..., 2), turned about +Z."""
    x, y, cos, sin = xy[..., 0], xy[..., 1], angle.cos(), angle.sin()
    return torch.stack([cos * x - sin * y, sin * x + cos * y], dim=-1)


def relative(rows: Tensor, origin: Tensor) -> Tensor:
    """Rows, shape (batch, frames, columns), with the root as seen from the rows ``origin``."""
    moved = rows[..., :HEIGHT] - origin[:, None, :HEIGHT]
    ground = turned(moved[..., :2], -origin[:, None, HEADING])
    return torch.cat([ground, moved[..., HEADING:], rows[..., HEIGHT:]], dim=-1)


def stepwise(rows: Tensor) -> Tensor:
    """One motion's rows with the root as each frame's step, along the heading of the frame before.

    Such rows can be repeated, mirrored and blended freely. The first takes the second's step.
    """
    change = rows[:, :HEIGHT].diff(dim=0)
    steps = torch.cat([turned(change[:, :2], -rows[:-1, HEADING]), change[:, HEADING:]], dim=1)
    first = steps[:1] if len(steps) else rows.new_zeros(1, HEIGHT)
    return torch.cat([torch.cat([first, steps]), rows[:, HEIGHT:]], dim=1)


def integrate_(steps: Tensor, now: int) -> Tensor:
    """Turn stepwise windows, in place, into rows whose root is seen from their frame ``now``."""
    heading = steps[..., HEADING].cumsum(dim=1)
    heading = heading - heading[:, now, None]
    ground = turned(steps[..., :2], heading - steps[..., HEADING]).cumsum(dim=1)
    steps[..., :2], steps[..., HEADING] = ground - ground[:, now, None], heading
    return steps


def mirrored(rows: Tensor) -> Tensor:
    """Rows of either form, with left and right swapped."""
    opposite = [[smpl.OPPOSITE[joint] for joint in joints] for joints in (PLACED, _TURNED)]
    turns = [_ROTATIONS + 6 * _TURNED.index(joint) + k for joint in opposite[1] for k in range(6)]
    signs = [-1, 1, -1, 1] + [-1, 1, 1] * len(PLACED) + [1, -1, -1, 1, -1, 1] * len(_TURNED)
    return rows[..., [*range(POSITIONS), *columns(*opposite[0]), *turns]] * rows.new_tensor(signs)
