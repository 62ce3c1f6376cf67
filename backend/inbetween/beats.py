"""Sharing a beat among the gaps that its keys cut it into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...bridge._limits import MAX_BEATS
from ...bridge.shot import Beat, Shot
from ...rigs import smpl
from ...rigs.motion import Motion
from ..footing.warp import measured
from ..scene.ground import ground_of
from .strip import Strip

# In metres: a pelvis that rises or sinks by this much from key to key has changed its posture.
_NEW_POSTURE = 0.15


def shared_out(
    shot: Shot,
    strip: Strip,
    kind_of: Callable[[str], str | None],
    is_posed: Callable[[str, Motion], bool],
) -> tuple[Beat, ...]:
    """The shot's beats, each cut to the gaps in which it is to be acted.

    What happens once does so in one gap, or in none if the keys inside its beat show it. What goes
    on in one place is acted in every gap, between equal keys too. A gait is left whole: it tells
    how to get from key to key, and keeps a hold.

    Args:
        kind_of: As `Prompts.kind` gives it.
        is_posed: Whether poses show a text's action.
    """
    keyed = sorted(key.frame for key in shot.keys if key.is_whole)
    beats: list[Beat] = []
    for beat in shot.beats:
        first, last = beat.frames
        cuts = [first, *(frame for frame in keyed if first < frame < last), last]
        parts = [(a + (a != first), b) for a, b in pairwise(cuts)]
        kind = None if beat.task or len(parts) == 1 else kind_of(beat.text)
        inner = np.subtract(cuts[1:-1], strip.first_frame)
        if kind == "once" and is_posed(beat.text, _level(shot, strip.motion.sample(inner))):
            continue
        beats += (replace(beat, frames=part) for part in _acted(strip, beat, parts, kind))
    return tuple(beats) if len(beats) <= MAX_BEATS else shot.beats


def _acted(
    strip: Strip, beat: Beat, parts: Sequence[tuple[int, int]], kind: str | None
) -> Iterator[tuple[int, int]]:
    def suits(part: tuple[int, int]) -> tuple[bool, int]:
        ends = [part[0] - (part[0] != beat.frames[0]), part[1]]
        indices = [frame - strip.first_frame for frame in ends]
        rise = abs(strip.motion.root[indices[1], 2] - strip.motion.root[indices[0], 2])
        changes = strip.known[indices].all() and rise > _NEW_POSTURE * size
        return bool(changes and kind == "change"), part[1] - part[0]

    size = smpl.size(strip.motion.skeleton)
    if kind in ("once", "change"):
        yield max(parts, key=suits)
    else:
        yield from parts if kind == "repeat" else [beat.frames]


def _level(shot: Shot, poses: Motion) -> Motion:
    return measured(ground_of(shot.props), poses).undone(poses)
