"""Targets: where a joint should be on a frame."""

from dataclasses import dataclass

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits
from .paths import TARGET_JOINTS

_Vector = tuple[float, float, float]
_ANGLES = (-limits.MAX_ANGLE, limits.MAX_ANGLE)


@dataclass(frozen=True)
class Target:
    """Where a joint should be on a frame.

    Attributes:
        position: In the world. ``None`` leaves a coordinate free.
        heading: The way the body faces, in degrees about +Z. 0 faces -Y.
    """

    joint: str
    frame: int
    position: tuple[float | None, float | None, float | None] = (None, None, None)
    heading: float | None = None
    name: str = ""

    def __post_init__(self) -> None:
        check.text(self.name, "A target's name", limits.MAX_NAME)
        owner = f"target {shown(self.name)}" if self.name else "a target"
        check.choice(self.joint, f"The joint of {owner}", TARGET_JOINTS)
        check.store(self, frame=check.frame(self.frame, f"The frame of {owner}"))

        owner = f"target {shown(self.label)}"
        position = check.position(self.position, f"The position of {owner}", limits.MAX_DISTANCE)
        check.store(self, position=position)
        if self.heading is not None:
            check.store(
                self, heading=check.number(self.heading, f"The heading of {owner}", *_ANGLES)
            )
        elif position == (None, None, None):
            raise InputError(f"The {owner} asks for nothing. Give it a position or a heading.")

    @property
    def label(self) -> str:
        """What messages call this target: its name, or else its joint and frame."""
        return self.name or f"{self.joint} on frame {self.frame}"
