"""Moving the panel's beats, and all that is timed by them."""

from collections.abc import Callable, Iterable
from typing import Any

from ...bridge.ripple import Ripple

_RANGE = ("frame_start", "frame_end")
_TIMED = dict.fromkeys(("beats", "paths", "looks", "assists"), _RANGE)
_TIMED |= {"targets": ("frame_start", "frame"), "pushes": ("frame",)}


class Timing:
    """The frames that a shot's panel has now, from which each step of a drag is made afresh."""

    def __init__(self, shot: Any) -> None:
        self._shot = shot
        self._frames = {
            (plural, index): tuple(getattr(entry, name) for name in names)
            for plural, names in _TIMED.items()
            for index, entry in enumerate(getattr(shot, plural))
        }

    def ripple(self, ripple: Ripple) -> None:
        for (plural, index), frames in self._frames.items():
            is_range = _TIMED[plural] == _RANGE and frames[0] <= frames[1]
            moved = ripple.frames((frames[0], frames[1])) if is_range else map(ripple.frame, frames)
            self._set(plural, index, moved)

    def carry(self, move: Callable[[int], int]) -> None:
        """Move the targets, paths and looks alone."""
        for (plural, index), frames in self._frames.items():
            if plural in ("targets", "paths", "looks"):
                self._set(plural, index, map(move, frames))

    def _set(self, plural: str, index: int, frames: Iterable[int]) -> None:
        entry = getattr(self._shot, plural)[index]
        for name, frame in zip(_TIMED[plural], frames, strict=True):
            if getattr(entry, name) != frame:
                setattr(entry, name, frame)
