"""Targets: where a joint should be on a frame."""

from dataclasses import dataclass

from ..rigs import smpl
from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits
from .paths import TARGET_JOINTS

_Vector = tuple[float, float, float]
_WORLD = (-limits.MAX_DISTANCE, limits.MAX_DISTANCE)
_ANGLES = (-limits.MAX_ANGLE, limits.MAX_ANGLE)


@dataclass(frozen=True)
class Target:
    """Where a joint should be on a frame.

    Attributes:
        position: In the world. ``None`` leaves a coordinate free.
        heading: The way the body faces, in degrees about +Z. 0 faces -Y.
        rotation: Of a hand or a foot from the T-pose, in degrees as Blender's XYZ Euler.
        prop: A prop that it sits on. The three above are then in that prop's own axes.
        character: Likewise another character, of which it sits ``on`` one of SMPL's joints. The
            shot's own goes by ``""``.
        floor: With no height of its own, a height in the storey that is meant, such as its floor's.
    """

    joint: str
    frame: int
    position: tuple[float | None, float | None, float | None] = (None, None, None)
    heading: float | None = None
    name: str = ""
    rotation: _Vector | None = None
    prop: str | None = None
    character: str | None = None
    on: str = "pelvis"
    floor: float | None = None

    def __post_init__(self) -> None:
        check.text(self.name, "A target's name", limits.MAX_NAME)
        owner = f"target {shown(self.name)}" if self.name else "a target"
        check.choice(self.joint, f"The joint of {owner}", TARGET_JOINTS)
        check.store(self, frame=check.frame(self.frame, f"The frame of {owner}"))

        owner = f"target {shown(self.label)}"
        position = check.position(self.position, f"The position of {owner}", limits.MAX_DISTANCE)
        check.store(self, position=position)
        self._check_anchor(owner)
        if self.floor is not None:
            check.store(self, floor=check.number(self.floor, f"The floor of {owner}", *_WORLD))
        if self.rotation is not None:
            if self.joint in ("pelvis", "head"):
                raise InputError(
                    f"The {owner} is for the {self.joint}, and only a hand or a foot takes a "
                    "rotation. Use a heading or a look."
                )
            what = f"The rotation of {owner}"
            check.store(self, rotation=check.vector(self.rotation, what, *_ANGLES))
        if self.heading is not None:
            check.store(
                self, heading=check.number(self.heading, f"The heading of {owner}", *_ANGLES)
            )
        elif self.position == (None, None, None) and self.rotation is None:
            raise InputError(f"The {owner} asks for nothing. Give it a position or a heading.")

    def _check_anchor(self, owner: str) -> None:
        check.choice(self.on, f'The "on" of {owner}', smpl.NAMES)
        named = [name for name in (self.prop, self.character) if name is not None]
        for name in named:
            check.text(name, f"What {owner} sits on", limits.MAX_NAME)
        if len(named) > 1:
            raise InputError(f"The {owner} is on both a prop and a character. Keep one.")
        if self.on != Target.on and self.character is None:
            raise InputError(f'The {owner} is "on" a joint. Name its "character" too.')
        if named and self.position == (None, None, None):
            check.store(self, position=(0.0, 0.0, 0.0))
        elif named and None in self.position:
            raise InputError(f"The {owner} sits on something, so it leaves no coordinate free.")

    @property
    def is_anchored(self) -> bool:
        return self.prop is not None or self.character is not None

    @property
    def label(self) -> str:
        """What messages call this target: its name, or else its joint and frame."""
        return self.name or f"{self.joint} on frame {self.frame}"
