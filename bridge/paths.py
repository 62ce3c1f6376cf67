"""What a shot may ask for over a range of frames: a path to follow, or a speed to hold."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..rigs.arrays import FloatArray, interpolate
from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits

# SMPL's joints, so a foot is the ball of the foot.
TARGET_JOINTS = ("pelvis", "head", "left_wrist", "right_wrist", "left_foot", "right_foot")

_Point = tuple[float | None, float | None, float | None]


@dataclass(frozen=True)
class JointPath:
    """Where a joint should be on every frame of a range: a curve, or a target that moves.

    Attributes:
        positions: In the world, evenly spaced in time from the first frame to the last. ``None``
            leaves a coordinate free, and must do so in all of them.
    """

    joint: str
    frames: tuple[int, int]
    positions: tuple[_Point, ...]
    name: str = ""

    def __post_init__(self) -> None:
        check.text(self.name, "A path's name", limits.MAX_NAME)
        owner = f"path {shown(self.name)}" if self.name else "a path"
        check.choice(self.joint, f"The joint of {owner}", TARGET_JOINTS)
        check.store(self, frames=check.frame_range(self.frames, owner))
        owner = f"path {shown(self.label)}"
        listed = check.items(
            self.positions, f"The position list of {owner}", limits.MAX_PATH_POINTS
        )
        positions = tuple(
            check.position(point, f"Position {index} of {owner}", limits.MAX_DISTANCE)
            for index, point in enumerate(listed)
        )
        free = {tuple(part is None for part in point) for point in positions}
        if len(free) > 1:
            raise InputError(f"The positions of {owner} must all leave the same coordinates free.")
        if free <= {(True, True, True)}:
            raise InputError(f"The {owner} asks for nothing. Give it positions.")
        check.store(self, positions=positions)

    @property
    def label(self) -> str:
        """What messages call this path: its name, or else its joint and frames."""
        return self.name or f"{self.joint} on frames {self.frames[0]} to {self.frames[1]}"

    def at(self, frames: ArrayLike) -> FloatArray:
        """Positions on these frames, shape (frames, 3), with NaN for a free coordinate."""
        points = np.array(self.positions, dtype=float)
        return interpolate(frames, np.linspace(*self.frames, len(points)), points)


@dataclass(frozen=True)
class Velocity:
    """A speed and a direction to hold over a range of frames.

    Attributes:
        speed: In m/s.
        heading: The way to go, in degrees about +Z. 0 is -Y.
    """

    frames: tuple[int, int]
    speed: float
    heading: float = 0.0

    def __post_init__(self) -> None:
        most = limits.MAX_ANGLE
        check.store(
            self,
            frames=check.frame_range(self.frames, "a velocity"),
            speed=check.number(self.speed, "The speed of a velocity", 0, limits.MAX_SPEED),
            heading=check.number(self.heading, "The heading of a velocity", -most, most),
        )


def path_part(path: JointPath, frames: tuple[int, int]) -> JointPath:
    """The stretch of a path that is on these of its frames, inclusive."""
    if frames == path.frames:
        return path
    points = path.at(range(frames[0], frames[1] + 1))
    listed = np.where(np.isnan(points), np.array(None), points).tolist()
    return replace(path, frames=frames, positions=listed)
