"""What a report says about a shot's prompts."""

import math
from collections.abc import Iterable
from typing import Protocol

from ...bridge._checks import shown
from ...bridge.report import Span, Understood
from ...bridge.shot import Beat
from ..diffusion.features import FPS
from .cues import Casting
from .requests import Shortfall, for_task
from .timeline import Timeline
from .words import Words


class Prompts(Protocol):
    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        """What each beat was read as, and warnings about those that are not known."""


class RepertoirePrompts:
    def __init__(self, words: Words, casting: Casting) -> None:
        self._words, self._casting = words, casting

    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        understood, warnings = [], []
        for beat in beats:
            reading = self._words.read(beat.text)
            reading = for_task(self._casting, reading, beat.task) if beat.task else reading
            understood.append(Understood(beat.text, beat.frames, reading.action))
            if reading.action is None:
                text = (
                    f"The prompt {shown(beat.text)} is not an action that the model knows, so the "
                    "character idles. The nearest it knows: "
                    f"{', '.join(map(shown, reading.nearest))}."
                )
                warnings.append(Span(beat.frames, "prompt", text))
        return understood, warnings


def too_short(timeline: Timeline, shortfalls: Iterable[Shortfall]) -> list[Span]:
    """A warning for each beat that ended before its action could be acted."""
    warnings = []
    for each in shortfalls:
        beat, _, _ = timeline.beat_at(each.start)
        if beat and beat in timeline.shot.beats and not beat.task:
            needed = math.ceil(each.needed * timeline.shot.fps / FPS)
            text = (
                f"The beat ends before {shown(each.action)} has been acted, even in a hurry. From "
                f"the pose that it starts in, it needs at least {needed} frames."
            )
            warnings.append(Span(beat.frames, "timing", text))
    return warnings
