"""Rotations as matrices of shape (..., 3, 3). Quaternions are wxyz; angles are radians."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FloatArray, arctan2, unit


def inverse(matrices: FloatArray) -> FloatArray:
    return np.swapaxes(matrices, -1, -2)


def rotate(matrices: FloatArray, vectors: ArrayLike) -> FloatArray:
    """Apply rotations to vectors of shape (..., 3)."""
    return (matrices @ np.asarray(vectors, dtype=float)[..., None])[..., 0]


def _quaternion_terms() -> FloatArray:
    """What each product of two of a quaternion's components adds to each entry of its matrix."""
    w, x, y, z = np.eye(4)
    xx, yy, zz, xy, xz, yz = map(np.outer, (x, y, z, x, x, y), (x, y, z, y, z, z))
    wx, wy, wz = map(np.outer, (w, w, w), (x, y, z))
    rows = [
        [-yy - zz, xy - wz, xz + wy],
        [xy + wz, -xx - zz, yz - wx],
        [xz - wy, yz + wx, -xx - yy],
    ]
    return 2 * np.reshape(rows, (9, 16)).T


_QUATERNION_TERMS, _IDENTITY = _quaternion_terms(), np.eye(3)


def from_quaternion(quaternions: ArrayLike) -> FloatArray:
    q = unit(np.asarray(quaternions, dtype=float))
    # One matrix product is several times faster than nine entries that are worked out apart.
    products = (q[..., :, None] * q[..., None, :]).reshape(-1, 16)
    return _IDENTITY + (products @ _QUATERNION_TERMS).reshape(*q.shape[:-1], 3, 3)


def to_quaternion(matrices: FloatArray) -> FloatArray:
    """Unit quaternions with ``w >= 0``."""
    xx, xy, xz, yx, yy, yz, zx, zy, zz = np.moveaxis(
        matrices.reshape(*matrices.shape[:-2], 9), -1, 0
    )
    # Each row is the quaternion times one of its own components; the largest is the stable one.
    entries = [
        *(1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        *(zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        *(xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        *(yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    ]
    rows = np.stack(entries, axis=-1).reshape(*matrices.shape[:-2], 4, 4)
    best = np.argmax(np.diagonal(rows, axis1=-2, axis2=-1), axis=-1)
    quaternions = unit(np.take_along_axis(rows, best[..., None, None], axis=-2)[..., 0, :])
    return np.where(quaternions[..., :1] < 0, -quaternions, quaternions)


def continuous(quaternions: FloatArray) -> FloatArray:
    """Flip signs along the first axis so that neighbours interpolate the short way round."""
    flips = np.sum(quaternions[1:] * quaternions[:-1], axis=-1, keepdims=True) < 0
    signs = np.cumprod(np.where(flips, -1.0, 1.0), axis=0)
    return np.concatenate([quaternions[:1], quaternions[1:] * signs])


def from_rotvec(rotvecs: ArrayLike) -> FloatArray:
    rotvecs = np.asarray(rotvecs, dtype=float)
    half = np.linalg.norm(rotvecs, axis=-1, keepdims=True) / 2
    return from_quaternion(
        np.concatenate([np.cos(half), rotvecs * np.sinc(half / np.pi) / 2], axis=-1)
    )


def to_rotvec(matrices: FloatArray) -> FloatArray:
    """Axis times angle, with the angle in [0, pi]."""
    quaternions = to_quaternion(matrices)
    axes = quaternions[..., 1:]
    sine = np.linalg.norm(axes, axis=-1, keepdims=True)
    return unit(axes) * 2 * arctan2(sine, quaternions[..., :1])


def about(axis: str, angles: ArrayLike) -> FloatArray:
    """Rotations about the axis ``"X"``, ``"Y"`` or ``"Z"``."""
    angles = np.asarray(angles, dtype=float)
    i = "XYZ".index(axis)
    j, k = (i + 1) % 3, (i + 2) % 3
    matrices = np.zeros((*angles.shape, 3, 3))
    matrices[..., i, i] = 1
    matrices[..., j, j] = matrices[..., k, k] = np.cos(angles)
    matrices[..., k, j] = np.sin(angles)
    matrices[..., j, k] = -matrices[..., k, j]
    return matrices


def from_euler(angles: FloatArray, order: str) -> FloatArray:
    """Intrinsic Euler angles, as in BVH: ``"ZXY"`` is ``Rz @ Rx @ Ry``."""
    matrices = np.broadcast_to(np.eye(3), (*angles.shape[:-1], 3, 3))
    for index, axis in enumerate(order):
        matrices = matrices @ about(axis, angles[..., index])
    return matrices


def to_euler(matrices: FloatArray, order: str) -> FloatArray:
    """The inverse of `from_euler` for three different axes; the middle angle is within 90 deg."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1.0 if (j - i) % 3 == 1 else -1.0
    first = arctan2(-sign * matrices[..., j, k], matrices[..., k, k])
    # Taking the other two from what the first leaves keeps the result exact in gimbal lock.
    rest = about(order[0], -first) @ matrices
    second = arctan2(sign * rest[..., i, k], rest[..., k, k])
    third = arctan2(sign * rest[..., j, i], rest[..., j, j])
    return np.stack([first, second, third], axis=-1)


def from_axes(x: FloatArray, y: FloatArray) -> FloatArray:
    """The rotation whose first column is along ``x`` and whose second is nearest to ``y``."""
    x = unit(x)
    z = unit(np.cross(x, y))
    return np.stack(np.broadcast_arrays(x, np.cross(z, x), z), axis=-1)


def between(start: ArrayLike, end: ArrayLike) -> FloatArray:
    """The shortest rotation that turns the direction ``start`` into the direction ``end``."""
    a, b = np.broadcast_arrays(unit(np.asarray(start, float)), unit(np.asarray(end, float)))
    w = 1 + np.sum(a * b, axis=-1, keepdims=True)
    across = np.cross(a, np.eye(3)[np.argmin(np.abs(a), axis=-1)])
    axis = np.where(w < 1e-12, across, np.cross(a, b))
    return from_quaternion(np.concatenate([w, axis], axis=-1))


def angle_between(a: FloatArray, b: FloatArray) -> FloatArray:
    """The angle of the shortest rotation from each of ``a`` to its ``b``."""
    return np.linalg.norm(to_rotvec(inverse(a) @ b), axis=-1)


def angle_about(axis: FloatArray, start: FloatArray, end: FloatArray) -> FloatArray:
    """The turn about a unit axis that brings the vector ``start`` nearest to ``end``."""
    along = np.sum(start * axis, axis=-1) * np.sum(end * axis, axis=-1)
    # The small bias makes the answer zero when both lie along the axis.
    cosine = np.sum(start * end, axis=-1) - along + 1e-12
    return np.arctan2(np.sum(np.cross(start, end) * axis, axis=-1), cosine)


def slerp(start: FloatArray, end: FloatArray, fraction: ArrayLike) -> FloatArray:
    step = to_rotvec(inverse(start) @ end)
    return start @ from_rotvec(step * np.asarray(fraction, dtype=float)[..., None])


def heading(matrices: FloatArray) -> FloatArray:
    """The turn about +Z that is left when the tilt is taken out. 0 faces -Y.

    Unlike the direction of the forward axis, this stays defined for a body that lies down.
    """
    return np.arctan2(
        matrices[..., 1, 0] - matrices[..., 0, 1], matrices[..., 0, 0] + matrices[..., 1, 1]
    )


def bearing(vectors: ArrayLike) -> FloatArray:
    """The heading that faces along vectors of shape (..., 2) or (..., 3)."""
    vectors = np.asarray(vectors, dtype=float)
    return arctan2(vectors[..., 0], -vectors[..., 1])


def forward(headings: ArrayLike) -> FloatArray:
    """The level unit vectors, shape (..., 3), along which these headings face."""
    return -about("Z", headings)[..., 1]


def wrap(angles: ArrayLike) -> FloatArray:
    """The same angles in [-pi, pi)."""
    return (np.asarray(angles, dtype=float) + np.pi) % (2 * np.pi) - np.pi


# Turns Y up with the body facing +Z (BVH, SMPL) into Z up with the body facing -Y.
Y_UP_TO_Z_UP: FloatArray = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
