"""How a prop without a mass moves by itself, as a door or a lift does."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from . import _checks as check
from . import _limits as limits
from .meshes import NO_ROWS, checked_points


@dataclass(frozen=True)
class Animation:
    """Values that are spread evenly over a range of frames. The first and the last hold outside it.

    The prop's own position and rotation are where it is when the shot starts, and these count from
    the values that they have then.

    Attributes:
        offsets: Added to its position. Lists or arrays, which are kept as `Rows`.
        turns: Likewise added to its rotation, in degrees.
        clock: The frame on which the prop has its own position, and the frame rate. A shot sets it.
    """

    frames: tuple[int, int]
    offsets: Any = NO_ROWS
    turns: Any = NO_ROWS
    clock: tuple[float, float] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        owner, most = "the animation", limits.MAX_ANIMATION_POSES
        check.store(
            self,
            frames=check.frame_range(self.frames, owner),
            offsets=checked_points(self.offsets, "offset", owner, limits.MAX_DISTANCE, most),
            turns=checked_points(self.turns, "turn", owner, limits.MAX_ANGLE, most),
        )
        counts = {len(self.offsets), len(self.turns)} - {0}
        if min(counts, default=0) < 2 or self.frames[0] == self.frames[1]:
            raise InputError(
                "An animation needs 2 or more frames, and 2 or more offsets, or turns, or both."
            )

    @property
    def timing(self) -> tuple[float, float]:
        """Its clock. Outside a shot, it starts at once and runs at 30 fps."""
        return self.clock or (self.frames[0], 30)

    def after(self, seconds: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The changes in position and rotation by these times."""
        zero, fps = self.timing
        frames = zero + fps * np.asarray(seconds, float)
        offsets, turns = (
            self._at(rows, frames) - self._at(rows, np.array(zero))
            for rows in (self.offsets, self.turns)
        )
        return offsets, turns

    def _at(self, rows: Any, frames: FloatArray) -> FloatArray:
        if not rows:
            return np.zeros((*frames.shape, 3))
        values, last = np.asarray(rows), len(rows) - 1
        places = np.interp(frames, self.frames, (0, last))
        before = np.minimum(places.astype(int), last - 1)
        return values[before] + (places - before)[..., None] * (values[before + 1] - values[before])
