"""Looks: what a character turns its head to, points at or aims at, over a range of frames."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..rigs.arrays import FloatArray, interpolate
from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits

LOOK_PARTS = ("head", "left_arm", "right_arm", "upper_body")
# How long a character takes to turn to a look, before its frames, and away again after them.
EASE_SECONDS = 0.5

_Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Look:
    """Something to face on every frame of a range. It is given in one of three ways.

    Attributes:
        position: A point in the world.
        positions: A point that moves: evenly spaced in time from the first frame to the last.
        character: The name of another character of the shot, whose head it is. The shot's own
            goes by ``""``.
        part: The ``head`` looks, and an arm points. The ``upper_body`` aims whatever its hands
            hold out, and looks too.
    """

    frames: tuple[int, int]
    position: _Vector | None = None
    positions: tuple[_Vector, ...] = ()
    character: str | None = None
    part: str = "head"
    name: str = ""

    def __post_init__(self) -> None:
        check.text(self.name, "A look's name", limits.MAX_NAME)
        owner = f"look {shown(self.name)}" if self.name else "a look"
        check.choice(self.part, f"The part of {owner}", LOOK_PARTS)
        check.store(self, frames=check.frame_range(self.frames, owner))
        owner, world = (
            f"look {shown(self.label)}",
            (-limits.MAX_DISTANCE, limits.MAX_DISTANCE),
        )
        listed = check.items(
            self.positions, f"The position list of {owner}", limits.MAX_PATH_POINTS
        )
        if sum((self.position is not None, bool(listed), self.character is not None)) != 1:
            raise InputError(
                f'The {owner} needs exactly one of "position", "positions" and "character".'
            )
        points = (check.vector(p, f"Position {i} of {owner}", *world) for i, p in enumerate(listed))
        check.store(self, positions=tuple(points))
        if self.position is not None:
            what = f"The position of {owner}"
            check.store(self, position=check.vector(self.position, what, *world))
        if self.character is not None:
            check.text(self.character, f"The character of {owner}", limits.MAX_NAME)

    @property
    def label(self) -> str:
        """What messages call this look: its name, or else its part and frames."""
        return self.name or f"{self.part} on frames {self.frames[0]} to {self.frames[1]}"

    @property
    def wrists(self) -> tuple[str, ...]:
        """Those whose places it depends on."""
        sides = [side for side in ("left", "right") if self.part in (f"{side}_arm", "upper_body")]
        return tuple(f"{side}_wrist" for side in sides)

    def at(self, frames: ArrayLike) -> FloatArray:
        """The point on these frames, shape (frames, 3). A look at a character has none."""
        points = np.array(self.positions or [self.position], dtype=float)
        return interpolate(frames, np.linspace(*self.frames, len(points)), points)


def by_part(looks: Iterable[Look]) -> dict[str, list[Look]]:
    """Each part's looks, in order. The head has those of the upper body too."""
    found: dict[str, list[Look]] = {}
    for look in sorted(looks, key=lambda look: look.frames):
        for part in (look.part, "head") if look.part == "upper_body" else (look.part,):
            found.setdefault(part, []).append(look)
    return found


def look_part(look: Look, frames: tuple[int, int]) -> Look:
    """The stretch of a look that is on these of its frames, inclusive."""
    moving = look.at(range(frames[0], frames[1] + 1)).tolist() if look.positions else ()
    return replace(look, frames=frames, positions=moving)
