"""Beats: what a character does, in words, over a range of frames."""

from dataclasses import dataclass

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits
from .directions import Task
from .parts import PARTS, is_layer


@dataclass(frozen=True)
class Beat:
    """What the character does over an inclusive range of frames.

    A beat with a ``task`` ends as soon as that is done, and the next beat then starts early.

    Attributes:
        parts: The parts of the body that do it. With none, the whole body does. A beat without
            the legs is a layer: it rides on whatever the rest of the body is doing.
        count: How many times it is done. ``None`` leaves that to the action.
        speed: A factor on the performance's tempo.
        size: A factor on its amplitude.
        limp: How limp its parts are, as a `Limp` range's amount.
    """

    text: str
    frames: tuple[int, int]
    task: Task | None = None
    parts: tuple[str, ...] = ()
    count: int | None = None
    speed: float = 1.0
    size: float = 1.0
    limp: float = 0.0

    def __post_init__(self) -> None:
        text = check.text(self.text, "A beat's prompt", limits.MAX_PROMPT)
        first, last = check.frame_range(self.frames, f"beat {shown(text)}")
        if not text.strip():
            raise InputError(
                f"The prompt for frames {first} to {last} is empty. "
                'Say what the character does, such as "walk forward".'
            )
        owner = f"beat {shown(text)}"
        parts = check.items(self.parts, f"The parts of {owner}", len(PARTS))
        check.store(
            self,
            frames=(first, last),
            parts=tuple(check.choice(part, f"A part of {owner}", PARTS) for part in parts),
            speed=check.number(self.speed, f"The speed of {owner}", *limits.NOTE),
            size=check.number(self.size, f"The size of {owner}", *limits.NOTE),
            limp=check.number(self.limp, f'The "limp" of {owner}', 0, 1),
        )
        if self.count is not None:
            what = f"The count of {owner}"
            check.store(self, count=check.integer(self.count, what, 1, limits.MAX_COUNT))
        if self.task is not None and self.is_layer:
            raise InputError(f"The {owner} has a task, which needs the legs. Remove its parts.")

    @property
    def is_layer(self) -> bool:
        return is_layer(self.parts)
