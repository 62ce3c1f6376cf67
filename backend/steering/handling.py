"""What a character's hands are asked to do with a prop. A pose is a matrix of shape (4, 4)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion

# Actions that are done with whatever a hand holds. Any other leaves that hand carrying it.
USING = re.compile(r"drink|^eat|phone|brush teeth|comb hair")
_LENDING = 14
# From a plan to the prop's pose on each of its frames, or to one pose for them all.
Placer = Callable[[Motion], FloatArray]


def pose(position: ArrayLike, axes: FloatArray) -> FloatArray:
    shape = np.broadcast_shapes(np.shape(position)[:-1], axes.shape[:-2])
    matrices = np.tile(np.eye(4), (*shape, 1, 1))
    matrices[..., :3, :3], matrices[..., :3, 3] = axes, position
    return matrices


def pose_of(motion: Motion, joint: int) -> FloatArray:
    return pose(motion.positions[:, joint], motion.world_rotations[:, joint])


def shifted(poses: FloatArray, offset: ArrayLike) -> FloatArray:
    return pose(poses[..., :3, 3] + np.asarray(offset), poses[..., :3, :3])


def still(placed: FloatArray) -> Placer:
    return lambda _: placed


def blended(start: FloatArray, end: FloatArray, shares: FloatArray) -> FloatArray:
    position = start[..., :3, 3] + shares[:, None] * (end - start)[..., :3, 3]
    return pose(position, rot.slerp(start[..., :3, :3], end[..., :3, :3], shares))


@dataclass(frozen=True, eq=False)
class Move:
    """Between two frames the hands ease from wherever they were to their places on a prop.

    Attributes:
        wrists: Each one's pose in the prop's axes. One that is left out goes back to the plan.
        load: The mass, in the body's own masses, that the body balances by then.
        stoops: Whether the body bends to bring the place within reach.
        lean: Otherwise, how far the trunk leans forward by then, in radians.
        force: What the prop does to the hands besides weighing on them, in the body's own weights.
    """

    start: float
    stop: float
    place: Placer | None = None
    wrists: Mapping[int, FloatArray] = field(default_factory=dict)
    load: float = 0.0
    stoops: bool = True
    lean: float = 0.0
    force: FloatArray = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True, eq=False)
class Handling:
    """Attributes:
    moves: In the order of their starts, on the take's clock. They may overlap.
    grips: The wrists that are to take hold once they touch it, and to keep hold.
    aim: The place on the ground that it is being thrown at.
    middle: Where its middle then is, in the axes of the first of those wrists.
    is_carried: Whether the last move is one that can be kept up through any beat.
    is_grounded: Whether it is moved along the floor or on its hinge, and so never carried.
    offered_to: The character that it is held out to.
    """

    prop: str
    moves: tuple[Move, ...] = ()
    grips: tuple[int, ...] = ()
    aim: FloatArray | None = None
    is_carried: bool = False
    is_grounded: bool = False
    offered_to: str | None = None
    middle: FloatArray = field(default_factory=lambda: np.zeros(3))

    @property
    def side(self) -> int:
        """1 or -1 while the left or the right hand alone carries it, and otherwise 0."""
        return self.is_carried * sum(1 if w == smpl.WRISTS[0] else -1 for w in self.grips)

    def lent(self, start: int, stop: int) -> "Handling":
        """With a hand that carries it left to the plan on these frames."""
        if not self.side:
            return self
        again = replace(self.moves[-1], start=stop - _LENDING / 2, stop=stop + _LENDING)
        return replace(self, moves=(*self.moves, Move(start, start + _LENDING), again))
