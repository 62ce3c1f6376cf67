"""A hand's shape over a range of frames, in place of the one that the action would give it."""

from dataclasses import dataclass

from . import _checks as check

HAND_SHAPES = ("relaxed", "open", "fist", "point", "pinch", "grip")
HANDS = ("both", "left", "right")


@dataclass(frozen=True)
class HandShape:
    """The hand has the shape on every frame of the range. Of two that overlap, the later counts."""

    frames: tuple[int, int]
    shape: str
    hand: str = "both"

    def __post_init__(self) -> None:
        first, last = check.frame_range(self.frames, "a hand shape")
        check.store(self, frames=(first, last))
        check.choice(self.shape, f"The hand shape on frames {first} to {last}", HAND_SHAPES)
        check.choice(self.hand, f"The hand of the shape on frames {first} to {last}", HANDS)
