"""Moving the panel's beats, and all that is timed by them."""

from collections.abc import Callable, Iterable
from typing import Any

from ...bridge.ripple import Ripple
from .retiming import TIMED

_NAMES = {plural: names for plural, (_, names) in TIMED.items()}


class Timing:
    """The frames that a shot's panel has now, from which each step of a drag is made afresh."""

    def __init__(self, shot: Any) -> None:
        self._shot = shot
        self._frames = {
            (plural, index): tuple(getattr(entry, name) for name in names)
            for plural, names in _NAMES.items()
            for index, entry in enumerate(getattr(shot, plural))
        }

    def ripple(self, ripple: Ripple) -> None:
        for (plural, index), frames in self._frames.items():
            is_range = _NAMES[plural][-1] == "frame_end" and frames[0] <= frames[1]
            moved = ripple.frames((frames[0], frames[1])) if is_range else map(ripple.frame, frames)
            self._set(plural, index, moved)

    def carry(self, move: Callable[[int], int]) -> None:
        """Move the targets, paths and looks alone."""
        for (plural, index), frames in self._frames.items():
            if plural in ("targets", "paths", "looks"):
                self._set(plural, index, map(move, frames))

    def _set(self, plural: str, index: int, frames: Iterable[int]) -> None:
        entry = getattr(self._shot, plural)[index]
        for name, frame in zip(_NAMES[plural], frames, strict=True):
            if getattr(entry, name) != frame:
                setattr(entry, name, frame)
