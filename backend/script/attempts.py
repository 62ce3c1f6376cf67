"""An action that was cast for a beat: fitting it into the time, and what a take must show of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...bridge.parts import mirrored, regions
from ...bridge.shot import Beat
from ..diffusion.features import FPS
from .cues import FASTEST_TEMPO, Casting, Cue
from .repertoire import IDLE, Performance
from .requests import Schedule
from .signs import Signs
from .timeline import Timeline

# In a short beat, the action's moment falls this share of the way through.
_DUE = 0.6
# So many frames into its loop, a performance has lost all trace of how it was begun.
_STEADY = 30


@dataclass(frozen=True, eq=False)
class Attempt:
    """One action as a planner cast it. Frames are on the take's clock.

    Attributes:
        start: Its beat's first frame.
        stop: The frame after the last on which it is acted, which may be after its beat.
        needed: The frames that its beat would need, if it has too few. Otherwise 0.
        signs: Gives what tells it, unless it is a gait or targets reshape it.
        unheeded: As in `Schedule`.
    """

    cue: Cue
    performance: Performance
    start: int
    stop: int
    needed: int = 0
    signs: Callable[[], Signs] | None = None
    unheeded: tuple[str, ...] = ()

    @property
    def regions(self) -> frozenset[str]:
        """Those of the body that act it."""
        parts = self.performance.parts
        return regions(mirrored(parts) if self.cue.mirrored else parts)

    def core(self) -> tuple[int, int | None]:
        """The first frame that a cycle of it may use, and any frame that the cycle must hold."""
        cue, own = self.cue, self.performance
        since = max(cue.when(own.steady + _STEADY) if own.loops else cue.start, 0)
        if self.signs is None or not (signs := self.signs()).columns:
            return since, None if own.loops else cue.when(own.climax)
        moment = cue.when(signs.moment)
        while own.loops and moment < since + own.period / 2:
            moment += round(own.period / cue.tempo)
        return since, moment


@dataclass(frozen=True, eq=False)
class Acted:
    """An attempt, with its inclusive frames in the shot, and its beat if that is a layer."""

    attempt: Attempt
    frames: tuple[int, int]
    layer: Beat | None = None


def in_shot(attempt: Attempt, timeline: Timeline) -> Acted:
    first, last = (timeline.shot_frame(at / FPS) for at in (attempt.start + 1, attempt.stop))
    return Acted(attempt, (first, last))


def attempt(
    casting: Casting,
    signs: Callable[[Cue], Signs],
    made: Schedule,
    action: str,
    beat: tuple[int, int],
    shaped: bool,
) -> Attempt | None:
    """None if the schedule has nothing to act, as when a standing body is told to stand up.

    Args:
        beat: Its start and stop.
        shaped: Whether targets place a limb or set a height in it.
    """
    (start, stop), cues = beat, (*made.gesture, *made.cues)
    cue = next((cue for cue in cues if casting.performances[cue.index].action == action), None)
    if cue is None or action == IDLE:
        return None
    own, shown = casting.performances[cue.index], casting.shown_by(cue)
    if casting.leads_to(action):
        # A change of posture is finished after its beat.
        stop = max(stop, cue.when(own.frames))
    elif shown > stop and own.kind != "travel" and signs(cue).columns:
        shown = cue.when(signs(cue).moment)
    shown = max(shown, made.counted)
    needed = shown - start if shown > stop else 0
    told = None if shaped or own.kind == "travel" else partial(signs, cue)
    return Attempt(cue, own, start, stop, needed, told, made.unheeded)


def fitted(cue: Cue, signs: Signs, earliest: int, stop: int) -> Cue:
    """A cue whose moment would come too late, with its waiting cut and its wind-up begun early.

    Args:
        earliest: The frame before which it may not start.
    """
    due = cue.start + _DUE * (stop - cue.start)
    if not signs.columns or cue.when(signs.moment) <= due:
        return cue
    lead = cue.lead - signs.onset
    frames = signs.moment + lead
    tempo = float(np.clip(frames / max(due - earliest, 1), 1, FASTEST_TEMPO))
    start = int(np.clip(round(due - frames / tempo), earliest, cue.start))
    return replace(cue, start=start, lead=lead, tempo=tempo)
