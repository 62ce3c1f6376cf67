"""What a report says about a shot's prompts."""

from collections.abc import Iterable
from typing import Protocol

from ...bridge.report import Span, Understood
from ...bridge.shot import Beat
from ...rigs.errors import shown
from .names import Names
from .repertoire import IDLE
from .requests import for_task
from .sentences import Sentences, doubts


class Prompts(Protocol):
    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        """What each beat was read as, and warnings about those that are not known."""

    def kind(self, text: str) -> str | None:
        """How its action fills a beat, if that is known and is not by idling or travelling.

        It is a ``change`` of posture, or happens ``once``, or can ``repeat`` in one place.
        """


class RepertoirePrompts:
    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences
        self._words, self._casting = sentences.wording.words, sentences.wording.casting

    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        understood, warnings = [], []
        for beat in beats:
            reading = self._words.read(beat.text)
            reading = for_task(self._casting, reading, beat.task) if beat.task else reading
            understood.append(Understood(beat.text, beat.frames, reading.action))
            if reading.action is None:
                warnings.append(Span(beat.frames, "prompt", doubts(beat.text, reading)[0][1]))
            elif lost := self._lost(beat):
                text = (
                    f"The prompt {shown(beat.text)} asks for {lost}, and as one beat it is only "
                    f"{shown(reading.action)}. Enter it in the panel's prompt field, or give it to "
                    "`bodydouble block`, to have all of it."
                )
                warnings.append(Span(beat.frames, "prompt", text))
        return understood, warnings

    def _lost(self, beat: Beat) -> str | None:
        """What a text says that its beat does not have, as when a script has set it."""
        moments = self._sentences.read(beat.text, Names((), ()))
        steps = [step for moment in moments for step in moment if step.is_own]
        if len(steps) > 1:
            return f"{len(steps)} actions"
        said = {"a count": any((step.measures.count or 1) > 1 for step in steps) and not beat.count}
        said["a speed"] = any(step.speed != 1 for step in steps) and beat.speed == 1
        said["a size"] = any(step.size != 1 for step in steps) and beat.size == 1
        return " and ".join(name for name, is_lost in said.items() if is_lost) or None

    def kind(self, text: str) -> str | None:
        casting, action = self._casting, self._words.read(text).action or IDLE
        kinds = {casting.performances[option // 2].kind for option in casting.options(action)}
        if action == IDLE or "travel" in kinds:
            return None
        return "change" if casting.leads_to(action) else "once" if kinds == {"once"} else "repeat"
