"""A lock: the parts of some existing motion that a take keeps, while the others are made anew."""

from dataclasses import dataclass, replace

from ..rigs.errors import InputError
from ..rigs.motion import Motion
from . import _checks as check
from .parts import PARTS, REGIONS, regions


@dataclass(frozen=True, eq=False)
class Lock:
    """Locked legs keep the pelvis too, and so their place in the world. Any other part keeps its
    pose on what carries it.

    Attributes:
        motion: A pose for each of the shot's frames, on its character and at its rate.
    """

    parts: tuple[str, ...]
    motion: Motion

    def __post_init__(self) -> None:
        listed = check.items(self.parts, "The parts of the lock", len(PARTS))
        if not listed:
            raise InputError(f"The lock names no part. Use any of: {', '.join(PARTS)}.")
        parts = tuple(check.choice(part, "A part of the lock", PARTS) for part in listed)
        check.store(self, parts=parts)

    @property
    def regions(self) -> frozenset[str]:
        """The spine between locked legs and another locked part is kept, or that would move."""
        own = regions(self.parts)
        return own | {"spine"} if "legs" in own and len(own) > 1 else own

    @property
    def joints(self) -> list[int]:
        return sorted(joint for name in self.regions for joint in REGIONS[name])

    def over(self, motion: Motion, poses: Motion | None = None) -> Motion:
        """The motion with the locked parts of as many poses, which are by default the lock's."""
        poses, rotations = poses or self.motion, motion.rotations.copy()
        rotations[:, self.joints] = poses.rotations[:, self.joints]
        root = poses.root.copy() if "legs" in self.regions else motion.root
        return replace(motion, root=root, rotations=rotations)
