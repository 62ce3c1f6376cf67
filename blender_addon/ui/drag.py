"""What a drag in the Timeline's lanes does to the panel."""

from typing import Any

from ...bridge.parts import clash, is_layer
from ...bridge.ripple import Ripple
from ..properties.parts import listed_parts
from ..takes.ripple import Timing
from .lane import Frames, Grip, carried, dragged, drawn


def ranges_of(shot: Any) -> list[Frames]:
    return [(beat.frame_start, beat.frame_end) for beat in shot.beats]


class Drag:
    """Args:
    grip: What is held. With nothing, a new beat is drawn from the frame ``start``.
    """

    def __init__(self, shot: Any, grip: Grip | None, start: int) -> None:
        self._shot, self._grip, self._start = shot, grip, start
        self._before, self._timing, self._active = ranges_of(shot), Timing(shot), shot.active_beat
        parts = [listed_parts(beat.parts) for beat in shot.beats]
        own = parts[grip.index] if grip else ()
        self._leads = not is_layer(own)
        # Only beats that need the same parts are in each other's way.
        self._rivals = [index for index, other in enumerate(parts) if clash(own, other)]
        if grip:
            shot.active_beat = grip.index

    def to(self, shift: int) -> None:
        """Show the drag as it is so many frames from where it began."""
        grip, before = self._grip, [self._before[index] for index in self._rivals]
        if grip is None:
            self._draw(drawn(before, self._start, shift))
        elif grip.part == "end" and self._leads:
            first, last = self._before[grip.index]
            self._timing.ripple(Ripple(first, last, max(last + shift, first)))
        else:
            after = dragged(before, Grip(self._rivals.index(grip.index), grip.part), shift)
            for index, frames in zip(self._rivals, after, strict=True):
                beat = self._shot.beats[index]
                beat.frame_start, beat.frame_end = frames
            if self._leads:
                self._timing.carry(lambda frame: carried(frame, before, after))

    def cancel(self) -> None:
        self.to(0)
        self._shot.active_beat = self._active

    def has_changed(self) -> bool:
        return ranges_of(self._shot) != self._before

    def _draw(self, frames: Frames) -> None:
        beats, count = self._shot.beats, len(self._before)
        if len(beats) > count:
            beats.remove(count)
        self._shot.active_beat = count if frames[1] > frames[0] else self._active
        if frames[1] > frames[0]:
            beat = beats.add()
            beat.frame_start, beat.frame_end = frames
