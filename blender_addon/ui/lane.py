"""Beats as blocks in a lane of frames: what the pointer is on, and what a drag does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...bridge.parts import is_layer

Frames = tuple[int, int]
Parts = tuple[str, ...]


@dataclass(frozen=True)
class Grip:
    """The part of a beat that is held."""

    index: int
    part: Literal["start", "end", "body"]


def lanes_of(parts: Sequence[Parts]) -> dict[Parts, list[int]]:
    """From the bottom up, each lane's parts and the indices of its beats, given each beat's parts.

    The beats that lead the body are in the first, and layers on the same parts share one.
    """
    lanes: dict[Parts, list[int]] = {(): []}
    for index, own in enumerate(parts):
        lanes.setdefault(own if is_layer(own) else (), []).append(index)
    return dict(sorted(lanes.items()))


def grip_at(beats: Sequence[Frames], frame: float, margin: float) -> Grip | None:
    """A block reaches half a frame past its beat's ends, so that neighbours touch.

    Args:
        margin: How far into a block its ends can be gripped, in frames.
    """
    for index, (first, last) in enumerate(beats):
        left, right = first - 0.5, last + 0.5
        if left <= frame < right:
            edge = min(margin, (right - left) / 3)
            if frame < left + edge:
                return Grip(index, "start")
            return Grip(index, "end" if frame > right - edge else "body")
    return None


def dragged(beats: Sequence[Frames], grip: Grip, shift: int) -> list[Frames]:
    """The beats after a drag by this many frames. They never come to overlap.

    A beat that is moved stops at its neighbours. An end that is pulled into one shortens it.
    """
    result, (first, last) = list(beats), beats[grip.index]
    others = [index for index in range(len(beats)) if index != grip.index]
    before = max((i for i in others if beats[i][1] < first), key=beats.__getitem__, default=None)
    after = min((i for i in others if beats[i][0] > last), key=beats.__getitem__, default=None)
    if grip.part == "body":
        low, high = _room(beats, first, last)
        shift = int(min(max(shift, low - first), high - last))
        first, last = first + shift, last + shift
    elif grip.part == "start":
        first = min(first + shift, last)
        if before is not None:
            first = max(first, beats[before][0] + 1)
            result[before] = beats[before][0], min(beats[before][1], first - 1)
    else:
        last = max(last + shift, first)
        if after is not None:
            last = min(last, beats[after][1] - 1)
            result[after] = max(beats[after][0], last + 1), beats[after][1]
    result[grip.index] = first, last
    return result


def carried(frame: int, before: Sequence[Frames], after: Sequence[Frames]) -> int:
    """Where a frame goes when the beats are dragged: it keeps its place within its beat."""
    for (first, last), (start, end) in zip(before, after, strict=False):
        if first <= frame <= last:
            return end - round((last - frame) * (end - start) / max(last - first, 1))
    return frame


def drawn(beats: Sequence[Frames], start: int, shift: int) -> Frames:
    """A new beat that is pulled out from a free frame, as far as there is room."""
    low, high = _room(beats, start, start)
    end = int(min(max(start + shift, low), high))
    return min(start, end), max(start, end)


def _room(beats: Sequence[Frames], first: int, last: int) -> tuple[float, float]:
    low = max((end + 1 for _, end in beats if end < first), default=-math.inf)
    return low, min((start - 1 for start, _ in beats if start > last), default=math.inf)
