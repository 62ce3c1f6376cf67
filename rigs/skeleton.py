"""A tree of joints, and forward kinematics on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import FloatArray
from .rotations import inverse, rotate
from .shape import Shape


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints in an order that puts each parent before its children.

    At rest every joint's axes are the world's.

    Attributes:
        parents: Each joint's parent index, -1 for the root.
        offsets: Each joint's rest position from its parent, shape (joints, 3). The root's is its
            rest position in the world.
        shape: The flesh on a character's bones. With none, it is an ordinary adult's.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]
    offsets: FloatArray
    shape: Shape | None = None

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        return self.names.index(name)

    def children(self, joint: int) -> list[int]:
        return [child for child, parent in enumerate(self.parents) if parent == joint]

    def below(self, joint: int) -> list[int]:
        """This joint, and all that hang from it."""
        found = {joint}
        for other in range(joint + 1, len(self)):
            if self.parents[other] in found:
                found.add(other)
        return sorted(found)

    def path(self, joint: int) -> list[int]:
        """The joints from the root down to this one."""
        path = [joint]
        while path[-1] > 0:
            path.append(self.parents[path[-1]])
        return path[::-1]

    def scaled(self, factor: float) -> "Skeleton":
        shape = self.shape and self.shape.scaled(factor)
        return replace(self, offsets=self.offsets * factor, shape=shape)

    @cached_property
    def rest_positions(self) -> FloatArray:
        return self.world_positions(np.tile(np.eye(3), (len(self), 1, 1)), self.offsets[0])

    def world_rotations(self, local: FloatArray) -> FloatArray:
        """Chain parent-relative rotations of shape (..., joints, 3, 3)."""
        world = local.copy()
        for joint, parent in enumerate(self.parents[1:], start=1):
            world[..., joint, :, :] = world[..., parent, :, :] @ local[..., joint, :, :]
        return world

    def local_rotations(self, world: FloatArray) -> FloatArray:
        """The inverse of `world_rotations`."""
        local = world.copy()
        local[..., 1:, :, :] = inverse(world[..., self.parents[1:], :, :]) @ world[..., 1:, :, :]
        return local

    def world_positions(
        self, world_rotations: FloatArray, root: FloatArray, offsets: FloatArray | None = None
    ) -> FloatArray:
        """Joint positions, shape (..., joints, 3). ``offsets`` replaces the rest offsets."""
        offsets = self.offsets if offsets is None else offsets
        bones = rotate(world_rotations[..., self.parents[1:], :, :], offsets[..., 1:, :])
        positions = np.concatenate([root[..., None, :], bones], axis=-2)
        for joint, parent in enumerate(self.parents[1:], start=1):
            positions[..., joint, :] += positions[..., parent, :]
        return positions
