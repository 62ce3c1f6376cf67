"""Giving a director's notes to cues that are already cast, so that the performance is the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion
from ..steering.directions import Notes
from .cues import FASTEST_TEMPO, Casting, Cue
from .repertoire import IDLE
from .requests import Schedule, with_sequel
from .sizing import sizing
from .stances import FADE_OVERLAP
from .strokes import Strokes, flights_in, strokes_in

# In frames: how long a counted hold is held and let go, and the breath between two whole strokes.
_HELD, _LET_GO, _BREATH = 12, 14, 4
# The share of the way to the next stroke at which a loop is left. A gait brakes before its last.
_LEAVING, _BRAKING = 0.4, -0.3
# In frames: peaks this near to a whole pass apart are the same stroke.
_SAME = 3
# A performance is acted in full from this frame of it on.
_WHOLE = FADE_OVERLAP + 4
# A flight is too low to be seen for so many frames at each end.
_EDGE = 2
# Strokes this even are as good as any. For each share by which they are not, so many frames count.
_EVEN, _DOUBT = 0.9, 400.0


@dataclass(frozen=True)
class Noting:
    """Args:
    rehearse: Gives an option, with a few passes of any loop, as the planner acts it.
    stop: The frame by which a count should be done.
    """

    casting: Casting
    rehearse: Callable[[int], Motion]
    notes: Notes
    stop: int
    rng: np.random.Generator

    def doubt(self, option: int) -> float:
        """What counts against an option whose strokes an onlooker might count differently."""
        own = self.casting.performances[option // 2]
        if not self.notes.times or own.kind in ("hold", "travel") or own.start != own.end:
            return 0.0
        # A mirror image has the same strokes.
        return _DOUBT * max(_EVEN - self._strokes(option // 2 * 2).evenness, 0)

    def needs(self, option: int) -> int | None:
        """The frames in which an option makes its count and is at rest again, if it can count."""
        own, counted = self.casting.performances[option // 2], None
        if self.notes.times:
            counted = self._counted(Cue(0, option // 2), self.notes.times)
        if counted is None:
            return None
        return counted[0][-1].start + _LET_GO if own.loops else counted[0][-1].when(own.frames)

    def given(self, made: Schedule, action: str) -> Schedule:
        """The schedule with the notes on its gesture if it has one, and otherwise on its cues."""
        each = (self.casting.performances[cue.index] for cue in made.gesture or made.cues)
        size = next((own.size for own in each if own.action == action), 1.0)
        notes = self.notes._replace(size=size * self.notes.size)
        made = replace(self, notes=notes)._given(made, action)
        asked = (note for note in made.unheeded if note != "size" or self.notes.size != 1)
        return replace(made, unheeded=tuple(asked))

    def _given(self, made: Schedule, action: str) -> Schedule:
        cues, (times, speed, size) = list(made.gesture or made.cues), self.notes
        if not cues or self.notes == Notes():
            return made
        names = [self.casting.performances[cue.index].action for cue in cues]
        first, anchor = names.index(action) if action in names else None, made.anchor
        unheeded, counted = [], 0
        if anchor is None:
            cues = self._at_speed(cues, speed, action)
        if times and first is not None and (strokes := self._counted(cues[first], times)):
            cues, counted = [*cues[:first], *strokes[0]], strokes[1]
            start = cues[0].start
            hurry = min((counted - start) / max(self.stop - start, 1), FASTEST_TEMPO)
            if hurry > 1 and anchor is None and speed == 1:
                hurry = min(hurry, FASTEST_TEMPO / cues[first].tempo)
                cues = self._at_speed(cues, hurry, action)
                counted = start + int((counted - start) / hurry)
            cues = list(with_sequel(self.casting, cues, self.stop, 0, self.rng))
        elif times and times > 1:
            unheeded.append("count")
        if size != 1:
            placed = anchor is not None and anchor.joint != smpl.PELVIS
            cues = cues if placed else self._at_size(cues, action)
            unheeded += ["size"] * (not any(cue.sizing for cue in cues))
        if anchor is None and (speed, size) != (1, 1):
            cues, counted = self._in_free_fall(cues, action, counted)
        made = replace(made, counted=counted, unheeded=tuple(unheeded))
        return (
            replace(made, gesture=tuple(cues)) if made.gesture else replace(made, cues=tuple(cues))
        )

    def _strokes(self, option: int) -> Strokes:
        return strokes_in(self.rehearse(option), self.casting.performances[option // 2])

    def _at_speed(self, cues: Sequence[Cue], speed: float, action: str) -> list[Cue]:
        """The idling that follows an action starts sooner or later, and keeps its own tempo."""
        start, retimed = cues[0].start, []
        for cue in cues:
            idles = self.casting.performances[cue.index].action == IDLE != action
            tempo = cue.tempo * (1 if idles else speed)
            retimed.append(
                replace(cue, start=start + round((cue.start - start) / speed), tempo=tempo)
            )
        return retimed

    def _at_size(self, cues: Sequence[Cue], action: str) -> list[Cue]:
        performances = self.casting.performances
        own = {cue.option: cue for cue in cues if performances[cue.index].action == action}
        sizings = {
            option: sizing(self.rehearse(option), performances[cue.index], self.notes.size)
            for option, cue in own.items()
        }
        return [replace(cue, sizing=sizings.get(cue.option)) for cue in cues]

    def _in_free_fall(self, cues: list[Cue], action: str, counted: int) -> tuple[list[Cue], int]:
        """Gravity takes no notes: a flight lasts as long as its height needs."""
        retimed, late, due = [], 0, counted
        for cue, following in zip(cues, [*cues[1:], None], strict=True):
            own = self.casting.performances[cue.index]
            retimed.append(replace(cue, start=cue.start + late))
            falling = self.notes.size**-0.5 if cue.sizing else 1.0
            for up, down in (
                flights_in(self.rehearse(cue.option), own) if own.action == action else ()
            ):
                if up - _EDGE <= -cue.lead or (
                    following and cue.when(down + _EDGE) >= following.start
                ):
                    continue
                for frame, tempo in ((up - _EDGE, falling), (down + _EDGE, cue.tempo)):
                    retimed.append(
                        replace(cue, start=retimed[-1].when(frame), lead=-frame, tempo=tempo)
                    )
                late = retimed[-1].start - cue.when(down + _EDGE)
            due = counted + late if cue.start < counted else due
        return retimed, due

    def _counted(self, cue: Cue, times: int) -> tuple[list[Cue], int] | None:
        """Cues that make so many strokes and stop, and the frame by which the last is made."""
        own = self.casting.performances[cue.index]
        if own.start != own.end or own.action == IDLE:
            return None
        if own.kind == "hold":
            return self._held(cue, times)
        strokes = self._strokes(cue.option // 2 * 2)
        if not own.loops:
            return _once(cue, strokes, times)
        if len(peaks := list(strokes.peaks)) < 2:
            return None
        # The first stroke must not be lost in the way into the loop.
        cue = replace(cue, lead=cue.lead + max(_WHOLE - peaks[0], 0) * (own.kind != "travel"))
        again = [peak for peak in peaks if peak > peaks[-1] - own.period + _SAME]
        passes = range(1, times // len(again) + 2)
        peaks += [peak + own.period * each for each in passes for peak in again]
        leaving = _BRAKING if own.kind == "travel" else _LEAVING
        end = cue.when(peaks[times - 1] + leaving * (peaks[times] - peaks[times - 1]))
        return [cue, *self._rest(cue, end)], cue.when(peaks[times - 1])

    def _held(self, cue: Cue, times: int) -> tuple[list[Cue], int]:
        cues, steady = [cue], self.casting.performances[cue.index].steady
        for _ in range(times - 1):
            rest = self._rest(cue, cues[-1].when(steady + _HELD))
            cues += [*rest, replace(cue, start=rest[-1].when(_LET_GO))]
        return [*cues, *self._rest(cue, cues[-1].when(steady + _HELD))], cues[-1].when(steady)

    def _rest(self, cue: Cue, start: int) -> list[Cue]:
        body = self.casting.after(cue)
        nearest = self.casting.idle(body, start, self.rng)
        return nearest or self.casting.idle(body, start, self.rng, "standing")


def _once(cue: Cue, strokes: Strokes, times: int) -> tuple[list[Cue], int]:
    """One wind-up and one recovery, with the clock put back or on between them."""
    cues, peaks = [cue], strokes.peaks

    def cut(leaves: float, resumes: float) -> None:
        cues.append(replace(cue, start=cues[-1].when(leaves), lead=-resumes))

    if len(peaks) == 1:
        for _ in range(times - 1):
            cut(strokes.moves[1] + _BREATH, strokes.moves[0] - 2 * _BREATH)
    elif times < len(peaks):
        cut(peaks[times - 1], peaks[-1])
    else:
        left = times - len(peaks)
        while left:
            back = min(left, len(peaks) - 1)
            cut(peaks[-1], peaks[-1 - back])
            left -= back
    return cues, cues[-1].when(peaks[-1])
