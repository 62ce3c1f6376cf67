"""A beat gets another length: what is within it keeps its place there, and the rest follows."""

from dataclasses import dataclass, replace
from typing import Any

from ..rigs.errors import InputError
from .shot import Shot

_RANGES = ("beats", "paths", "velocities", "looks", "limp", "hands")
_POINTS = ("targets", "pushes", "keys")


@dataclass(frozen=True)
class Ripple:
    """The frames from ``first`` to ``last`` come to end on ``end``."""

    first: int
    last: int
    end: int

    def frame(self, frame: int) -> int:
        if not self.first <= frame <= self.last:
            return frame + (self.end - self.last) * (frame > self.last)
        share = (self.last - frame) / max(self.last - self.first, 1)
        return self.end - round(share * (self.end - self.first))

    def frames(self, frames: tuple[int, int]) -> tuple[int, int]:
        """Ranges that touched still do."""
        start = self._edge(frames[0])
        return start, max(self._edge(frames[1] + 1) - 1, start)

    def _edge(self, frame: int) -> int:
        length = self.last - self.first + 1
        share = min(max((frame - self.first) / length, 0), 1)
        return frame + round(share * (self.end - self.last))


def retimed(shot: Shot, beat: int, frames: int) -> Shot:
    """The shot in which one of its own character's beats, counted from 0, has so many frames.

    Later beats move, with their targets, looks, paths, pushes and keys. A layer moves nothing.
    """
    if not 0 <= beat < len(shot.beats):
        raise InputError(f"The shot has {len(shot.beats)} beats, so there is no such beat.")
    if frames < 1:
        raise InputError(f"A beat cannot have {frames} frames. Give it 1 or more.")
    own = shot.beats[beat]
    ripple = Ripple(*own.frames, own.frames[0] + frames - 1)
    if own.is_layer:
        beats = [*shot.beats]
        beats[beat] = replace(own, frames=ripple.frames(own.frames))
        last = max(shot.frames[1], ripple.end)
        return replace(shot, frames=(shot.frames[0], last), beats=tuple(beats))
    moved: dict[str, Any] = {"assist": tuple(map(ripple.frames, shot.assist))}
    for name in _RANGES:
        moved[name] = [replace(e, frames=ripple.frames(e.frames)) for e in getattr(shot, name)]
    for name in _POINTS:
        moved[name] = [replace(e, frame=ripple.frame(e.frame)) for e in getattr(shot, name)]
    # The other characters keep their timing, and so their frames.
    last = max(ripple.frame(shot.frames[1]), shot.frames[1] if shot.others else ripple.end)
    return replace(shot, frames=(shot.frames[0], last), **moved)
