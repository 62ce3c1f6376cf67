"""Keys: poses that the take passes through on their own frames."""

from dataclasses import dataclass

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from . import _checks as check

# "root" is the pelvis's place in the world. A joint's name is its rotation from its parent.
KEY_PARTS = ("root", *smpl.NAMES)
PINS = ("left_wrist", "right_wrist", "left_ankle", "right_ankle")


@dataclass(frozen=True, eq=False)
class Key:
    """A pose, or some of one, on a frame.

    Attributes:
        pose: One frame, on the shot's character and at its rate.
        parts: Those of `KEY_PARTS` that count. The others are generated.
        pins: Hands and feet that are placed and turned in the world as the pose has them, as IK
            controls are, wherever the rest of the body goes.
    """

    frame: int
    pose: Motion
    parts: tuple[str, ...] = KEY_PARTS
    pins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check.store(self, frame=check.frame(self.frame, "The frame of a key"))
        owner = f"the key on frame {self.frame}"
        for field, valid in (("parts", KEY_PARTS), ("pins", PINS)):
            if getattr(self, field) is not valid:
                listed = check.items(getattr(self, field), f"The {field} of {owner}", len(valid))
                named = {check.choice(n, f"One of the {field} of {owner}", valid) for n in listed}
                check.store(self, **{field: tuple(name for name in valid if name in named)})
        if not self.parts and not self.pins:
            raise InputError(f"The key on frame {self.frame} holds nothing. Name its parts.")
        if len(self.pose) != 1:
            raise InputError(f"The key on frame {self.frame} has {len(self.pose)} poses. Give one.")

    @property
    def is_whole(self) -> bool:
        return len(self.parts) == len(KEY_PARTS)
