"""What to say of the looks that a take does not hold, and of locked parts that physics moved."""

from collections.abc import Iterator

import numpy as np

from ...bridge.looks import EASE_SECONDS, Look, by_part
from ...bridge.parts import regions
from ...bridge.report import Span
from ...bridge.shot import Shot
from ...rigs.arrays import BoolArray, IntArray
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..physics.verdict import spells
from ..pin.looks import misses

# In degrees: a look is held within this, and within the next under physics.
_HELD, _HELD_SIMULATED = 10, 15
# In metres: a locked part that is nearer than this to where it was has not moved.
_UNMOVED = 0.001


def spans(shot: Shot, motion: Motion) -> Iterator[Span]:
    """Of a shot whose looks are all at points. A live take's motion may end early."""
    most = _HELD if shot.physics == "off" else _HELD_SIMULATED
    for look in shot.looks:
        first, last = (frame - shot.frames[0] for frame in look.frames)
        if not len(own := motion[first : last + 1]):
            continue
        frames = look.frames[0] + np.arange(len(own))
        errors = misses(own, look.part, look.at(frames)) * _is_due(shot, look, frames)
        for start, stop in spells(errors > most, shot.fps):
            missed = int(frames[start]), int(frames[stop - 1])
            text = f"The look {shown(look.label)} is off by up to {errors[start:stop].max():.0f}"
            yield Span(missed, "missed", f"{text} degrees. {_cause(shot, look, missed)}")


def lock_warnings(shot: Shot, motion: Motion) -> list[str]:
    if shot.lock is None:
        return []
    kept, joints = shot.lock.over(motion), shot.lock.joints
    moved = np.linalg.norm(kept.positions - motion.positions, axis=-1)[:, joints].max()
    return [
        f"Physics moved the locked parts by up to {moved * 100:.0f} cm. To keep them exactly, turn "
        "physics off or snap the take."
    ] * bool(moved > _UNMOVED)


def _is_due(shot: Shot, look: Look, frames: IntArray) -> BoolArray:
    """It takes a moment to turn from the history or the look before, and a nod leaves the line."""
    ease, (first, last) = EASE_SECONDS * shot.fps, shot.frames
    ends = [each.frames[1] for each in by_part(shot.looks)[look.part]]
    free = max([first - 1, *(end for end in ends if end < look.frames[0])])
    due = (frames > free + ease) & (frames < last - ease if shot.future else True)
    for beat in shot.layers if look.part == "head" else ():
        if regions(beat.parts) == {"head"}:
            due &= (frames < beat.frames[0]) | (frames > beat.frames[1] + ease)
    return np.asarray(due)


def _cause(shot: Shot, look: Look, frames: tuple[int, int]) -> str:
    ease = EASE_SECONDS * shot.fps
    if shot.lock and shot.lock.regions & {"spine", look.part}:
        return "The parts that would turn are locked. Unlock them, or move what it is at."
    if any(frames[0] - ease < key.frame < frames[1] + ease for key in shot.keys):
        return "The keys there hold the body another way."
    return "The body cannot turn so far or so fast. Move what it is at, or turn the character."
