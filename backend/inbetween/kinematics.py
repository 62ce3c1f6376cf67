"""Differentiable kinematics of the default character, on wxyz quaternions.

The batch is the last axis, after joints and components: (joints, 4, batch). Every operation is then
a few long vector instructions, where a batch of 3 x 3 matrices would be many short ones.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl

# For each joint, 1 at itself and at every joint that carries it.
ANCESTRY = np.eye(len(smpl.NAMES))
for _joint, _parent in enumerate(smpl.PARENTS[1:], start=1):
    ANCESTRY[_joint] += ANCESTRY[_parent]


def multiply(a: Tensor, b: Tensor) -> Tensor:
    return _tables(a.device)[0] @ _outer(a, b)


def inverse(turns: Tensor) -> Tensor:
    return torch.cat([turns[..., :1, :], -turns[..., 1:, :]], dim=-2)


def from_rotvec(rotvecs: Tensor) -> Tensor:
    half = (rotvecs.square().sum(dim=-2, keepdim=True) + 1e-12).sqrt() / 2
    return torch.cat([half.cos(), rotvecs * (half.sin() / half / 2)], dim=-2)


def to_rotvec(turns: Tensor) -> Tensor:
    """Axis times angle, the short way round. The quaternions need not have length 1."""
    w, axes = turns[..., :1, :], turns[..., 1:, :]
    sine = (axes.square().sum(dim=-2, keepdim=True) + 1e-12).sqrt()
    return axes * (2 * torch.atan2(sine, w.abs()) / sine).copysign(w)


def heading(turns: Tensor) -> Tensor:
    """As `rotations.heading`, though not wrapped."""
    return 2 * torch.atan2(turns[..., 3, :], turns[..., 0, :])


def about_z(angles: Tensor) -> Tensor:
    zero = torch.zeros_like(angles)
    return torch.stack([(angles / 2).cos(), zero, zero, (angles / 2).sin()], dim=-2)


def turned(points: Tensor, angles: Tensor) -> Tensor:
    """Points of shape (..., 3, batch), turned about +Z."""
    x, y, z = points.unbind(dim=-2)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([cos * x - sin * y, sin * x + cos * y, z], dim=-2)


def positions(root: Tensor, turns: Tensor) -> Tensor:
    """World positions, shape (24, 3, batch), from the root's and from local rotations."""
    _, bones, ancestry = _tables(root.device)
    local, world = turns.unbind(), [turns[0]]
    for joint in range(1, smpl.HANDS[0]):
        is_end = joint in (*smpl.TOES, smpl.HEAD)
        above = world[smpl.PARENTS[joint]]
        world.append(above if is_end else multiply(above, local[joint]))
    parents = torch.stack([world[parent] for parent in smpl.PARENTS[1:]])
    return root + torch.tensordot(ancestry, bones @ _outer(parents, parents), dims=1)


def _outer(a: Tensor, b: Tensor) -> Tensor:
    return (a.unsqueeze(-2) * b.unsqueeze(-3)).flatten(-3, -2)


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The product and each turned bone as linear maps of outer products; and the joints' chains."""
    product = np.zeros((4, 4, 4))
    product[range(4), 0, range(4)] = product[range(4), range(4), 0] = 1
    for i, j, k in ((1, 2, 3), (2, 3, 1), (3, 1, 2)):
        product[0, i, i], product[k, i, j], product[k, j, i] = -1, 1, -1
    offsets = np.pad(smpl.SKELETON.offsets[1:], ((0, 0), (1, 0)))
    bones = np.einsum("omb,mav,jv,b->joab", product, product, offsets, [1, -1, -1, -1])[:, 1:]
    arrays = product.reshape(4, 16), bones.reshape(-1, 3, 16), ANCESTRY[:, 1:]
    with torch.inference_mode(False):
        a, b, c = (torch.tensor(array, dtype=torch.float32, device=device) for array in arrays)
    return a, b, c
