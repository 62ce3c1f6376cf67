"""The prompt suite: wordings that nothing may be trained or tuned on, each with its check."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...bridge.shot import Beat, Prop, Shot
from ...rigs.motion import Motion
from ..training.corpus.tables import read_table
from .checks import CHECKS

_FPS = 30
# How a body gets into the posture that a line starts in, and in how many frames.
_LEAD_INS = {"seated": ("sit down", 105), "lying": ("lie down", 195)}
_SEAT = Prop("Seat", "box", (0, 0.5, 0.21), (0.6, 0.5, 0.42))


@dataclass(frozen=True)
class SuitePrompt:
    """A beat's text.

    Attributes:
        check: The name of the test that its frames must pass. A line that is unknown has none.
        actions: Those that would look right.
        start: The body's posture when it begins.
    """

    text: str
    check: str = ""
    actions: tuple[str, ...] = ()
    seconds: float = 4.0
    start: str = "standing"


@cache
def suite() -> tuple[SuitePrompt, ...]:
    """The known lines, and then the unknown."""
    rows = read_table(Path(__file__).with_name("suite.csv"), ("text", "check", "start"))
    return tuple(
        SuitePrompt(
            row["text"],
            row["check"],
            tuple(filter(None, map(str.strip, row["actions"].split("|")))),
            row.number("seconds", SuitePrompt.seconds),
            row["start"],
        )
        for row in rows
    )


def shot_of(line: SuitePrompt, seed: int) -> Shot:
    """Under default settings, with a seat behind a character that sits."""
    text, before = _LEAD_INS.get(line.start, ("", 0))
    beats = [Beat(text, (1, before))] if before else []
    last = before + round(line.seconds * _FPS)
    sits = line.start == "seated" or (line.check.startswith("sit") and "floor" not in line.check)
    beats.append(Beat(line.text, (before + 1, last)))
    return Shot((1, last), _FPS, seed, beats=tuple(beats), props=(_SEAT,) * sits)


def shows(line: SuitePrompt, motion: Motion) -> bool:
    """Whether the line's own frames, which are the take's last, pass its check."""
    return CHECKS[line.check](motion[-round(line.seconds * _FPS) :])


def wording(text: str) -> str:
    """A text's words without case or punctuation, which make no new wording."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def word_runs(text: str) -> set[tuple[str, ...]]:
    """Each run of three words."""
    words = wording(text).split()
    return set(zip(words, words[1:], words[2:], strict=False))
