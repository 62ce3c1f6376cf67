"""Where a palm is, and the way of a wrist that lays it on something."""

from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep, unit
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..physics.geoms import Capsule, geoms_of
from ..pin.goals import Goal

# In frames: how long a hand takes to come up, and of those, to close the last gap.
REACHING, _CLOSING = 22, 6


@dataclass(frozen=True, eq=False)
class Surface:
    """A point, and the direction out of what it lies on, for each of some frames."""

    points: FloatArray
    normals: FloatArray

    def __getitem__(self, frames: slice) -> "Surface":
        return Surface(self.points[frames], self.normals[frames])


def solid(skeleton: Skeleton, joint: int) -> Capsule:
    """That of a hand or of a part of the trunk, as it is simulated."""
    capsule = geoms_of(skeleton).fitted[smpl.NAMES[joint]]
    assert isinstance(capsule, Capsule)
    return capsule


def palm(motion: Motion, wrist: int) -> Surface:
    axes = motion.world_rotations[:, wrist]
    return Surface(
        motion.positions[:, wrist] + axes @ _offset(motion.skeleton, wrist), -axes[..., 2]
    )


def palm_gaps(one: Motion, other: Motion, wrist: int = smpl.WRISTS[1]) -> FloatArray:
    """The distance between two characters' palms on each frame."""
    return np.asarray(np.linalg.norm(palm(one, wrist).points - palm(other, wrist).points, axis=1))


def laid_on(
    body: Motion,
    wrist: int,
    surface: Surface,
    fingers: FloatArray,
    gap: float,
    lead: int = REACHING,
) -> Goal:
    """A path from the body's last pose, which meets a surface after ``lead`` frames and follows it.

    Args:
        fingers: Roughly the way that they are to point.
        gap: How far from the surface the palm comes in, and leaves again.
    """
    frames = np.arange(lead + len(surface.points) + _CLOSING)
    on = np.clip(frames - lead, 0, len(surface.points) - 1)
    # In a T-pose the palm faces -Z, and the left hand's fingers point along +X.
    back = surface.normals[on]
    along = unit(fingers - back * (back @ fingers)[:, None]) * (
        1 if wrist == smpl.WRISTS[0] else -1
    )
    axes = np.stack([along, np.cross(back, along), back], axis=-1)
    away = smoothstep((lead - frames) / _CLOSING) + smoothstep((frames - lead - on) / _CLOSING)
    places = surface.points[on] + gap * away[:, None] * back - axes @ _offset(body.skeleton, wrist)
    up, start = smoothstep((frames + 1) / max(lead - _CLOSING / 2, 1)), body.positions[-1, wrist]
    turned = rot.slerp(body.world_rotations[-1:, wrist], axes, np.minimum(1.3 * up, 1))
    return Goal(wrist, 0, start + up[:, None] * (places - start), rotations=turned)


def _offset(skeleton: Skeleton, wrist: int) -> FloatArray:
    hand = solid(skeleton, wrist)
    return np.asarray(hand.ends.mean(axis=0) - [0, 0, hand.radius])
