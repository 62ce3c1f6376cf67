"""What a report says about a shot's prompts."""

from collections.abc import Iterable
from typing import Protocol

from ...bridge._checks import shown
from ...bridge.report import Span, Understood
from ...bridge.shot import Beat
from .cues import Casting
from .requests import for_task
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
