"""Closing a hand round a prop: each joint bends until the bones beyond it touch."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..rigs import hands
from ..rigs import rotations as rot
from ..rigs.arrays import FloatArray
from ..rigs.motion import Motion
from .props import Prop
from .take import PropMotion

# In seconds: a hand closes so long after it has taken hold, and opens so long before it lets go.
CLOSING = 0.15
_STEPS = 150
# Where the thumb starts and where it would end: opposite the fingers, or else, if the prop is too
# wide for that, beside them.
_OPPOSED = np.radians([(-20, 85, 0, 0), (-5, 35, 20, 25)])
_BESIDE = np.radians([(-40, 5, 0, 0), (-20, 50, 20, 25)])
# Where along each bone a touch is looked for.
_PADS = np.array([0.5, 1.0])[:, None]
# A mesh is held by the planes that touch it from these directions, which are 5 degrees apart.
_RISES, _TURNS = np.radians(np.mgrid[-90:91:5, 0:360:5].reshape(2, -1))
_NORMALS = (rot.about("Z", _TURNS) @ rot.about("Y", _RISES))[..., 0]


def grasp(
    distance: Callable[[FloatArray], FloatArray],
    flat: FloatArray,
    fist: FloatArray,
    joints_of: Callable[[FloatArray], FloatArray] = hands.joint_positions,
    radii: FloatArray | float = hands.RADIUS,
) -> tuple[FloatArray, FloatArray]:
    """A hand's angles as it comes to a surface, and as it lies on that.

    Args:
        distance: From points in the hand's own axes to the surface. It is negative inside.
        joints_of: As `hands.joint_positions`, for this hand.
        radii: How thick the flesh is under each bone, shape (digits, 3).
    """

    def gaps(angles: FloatArray) -> FloatArray:
        joints = joints_of(angles)
        pads = joints[:, :-1, None] + _PADS * np.diff(joints, axis=1)[:, :, None]
        return np.asarray(distance(pads).min(axis=-1) - radii)

    opened, closed = flat.copy(), fist.copy()
    opened[0], closed[0] = _OPPOSED
    if gaps(opened)[0, 1:].min() < -np.mean(radii) / 2:
        opened[0], closed[0] = _BESIDE
    shares = np.zeros((len(hands.DIGITS), 3))
    # A bone that starts in the prop, as under a palm that is pressed on, may stay that deep.
    least, is_free = np.minimum(gaps(opened), 0) - 1e-4, np.ones(shares.shape, bool)

    def shaped(at: FloatArray) -> FloatArray:
        return opened + at[:, [0, 0, 1, 2]] * (closed - opened)

    for _ in range(_STEPS + 3):
        trial = np.minimum(shares + is_free / _STEPS, 1)
        touches = gaps(shaped(trial)) < least
        # A bone that touches stops its own joint and those nearer to the wrist.
        is_free &= ~np.logical_or.accumulate(touches[:, ::-1], axis=1)[:, ::-1]
        shares = np.where(touches.any(axis=1, keepdims=True), shares, trial)
    return opened, shaped(shares)


def distance_in_hand(
    prop: Prop, poses: PropMotion, motion: Motion, at: int, wrist: int, axes: FloatArray
) -> Callable[[FloatArray], FloatArray]:
    """What `grasp` takes as its distance, on one frame.

    Args:
        axes: The hand's own, in its wrist's. Their length is the unit of points and distances.
    """
    axes, unit = motion.world_rotations[at, wrist] @ axes, np.linalg.norm(axes[:, 0])

    def distance(points: FloatArray) -> FloatArray:
        world = points @ axes.T + motion.positions[at, wrist]
        return distance_to(prop, (world - poses.positions[at]) @ poses.rotations[at]) / unit

    return distance


def distance_to(prop: Prop, points: FloatArray) -> FloatArray:
    """From points in a prop's own axes to its surface, or to a mesh's hull. Negative inside."""
    half = np.array(prop.size) / 2
    if prop.shape == "mesh":
        planes = _hull(prop)
        return np.asarray((points @ planes[:, :3].T + planes[:, 3]).max(axis=-1))
    if prop.shape == "sphere":
        return np.asarray((np.linalg.norm(points / half, axis=-1) - 1) * half.min())
    beyond = np.abs(points) - half
    if prop.shape == "cylinder":
        aside = (np.linalg.norm(points[..., :2] / half[:2], axis=-1) - 1) * half[:2].min()
        beyond = np.stack([aside, beyond[..., 2]], axis=-1)
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=-1)
    return np.asarray(outside + np.minimum(beyond.max(axis=-1), 0))


@lru_cache(maxsize=4)
def _hull(prop: Prop) -> FloatArray:
    points = np.asarray(prop.vertices)
    # In pieces, since a dense mesh's heights along every direction would not fit in memory.
    pieces = np.array_split(points, len(points) // 1000 + 1)
    heights = np.max([(piece @ _NORMALS.T).max(axis=0) for piece in pieces], axis=0)
    return np.column_stack([_NORMALS, -heights])
