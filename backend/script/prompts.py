"""What a report says about a shot's prompts."""

from collections.abc import Iterable
from typing import Protocol

from ...bridge._checks import shown
from ...bridge.report import Span, Understood
from ...bridge.shot import Beat
from .cues import Casting
from .repertoire import IDLE
from .requests import for_task
from .words import Words


class Prompts(Protocol):
    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        """What each beat was read as, and warnings about those that are not known."""

    def kind(self, text: str) -> str | None:
        """How its action fills a beat, if that is known and is not by idling or travelling.

        It is a ``change`` of posture, or happens ``once``, or can ``repeat`` in one place.
        """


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

    def kind(self, text: str) -> str | None:
        casting, action = self._casting, self._words.read(text).action or IDLE
        kinds = {casting.performances[option // 2].kind for option in casting.options(action)}
        if action == IDLE or "travel" in kinds:
            return None
        return "change" if casting.leads_to(action) else "once" if kinds == {"once"} else "repeat"
