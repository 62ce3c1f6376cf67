"""What a clause says of how often, how long, how far, how fast and how big."""

import re
from dataclasses import dataclass

from .grammar import NUMBERS

_DIGITS = r"\d{1,6}(?:\.\d+)?"
_WORDS = "|".join(NUMBERS)
_NUMBER = rf"(?:a )?(?P<number>{_DIGITS}|(?:{_WORDS})(?:[ -](?:{_WORDS}))?)(?: of)?"
_AMOUNT = (
    rf"(?:(?:for|about|around|roughly|another|by|after) )*(?:{_NUMBER}|(?P<half>half )?an?)"
    r"(?: (?:more|full|whole))?"
)
_SECONDS = {"second": 1.0, "sec": 1.0, "s": 1.0, "minute": 60.0, "min": 60.0}
_METRES = {"metre": 1.0, "meter": 1.0, "m": 1.0, "yard": 0.9144, "feet": 0.3048, "ft": 0.3048}
_METRES |= {"centimetre": 0.01, "centimeter": 0.01, "cm": 0.01}
_VAGUE = re.compile(
    r"\b((for|after) a (brief |short )?(moment|beat|bit|pause)|briefly|momentarily)\b"
    r"|\b(?P<long>awhile|for a long (time|moment)|for some time)\b"
)
_MOMENT, _WHILE = 2.0, 6.0
_TIMES = re.compile(rf"\b{_NUMBER} (more )?times?\b( in a row)?|\bx(?P<by>\d{{1,3}})\b")
_ONCE = re.compile(r"(?<!\bat )\b(once|twice|thrice)\b( more| again| in a row)?")
# "Throws two jabs" counts its action, and "fights with two swords" does not.
_COUNTED = re.compile(
    r"^(?P<verb>(do|does|did|doing|(thr[eo]w|tak|took|giv|mak|perform|land|execut|deliver|fir"
    rf"|turn)\w*) )?{_NUMBER} (more )?(?=\w)(?!(hand|arm|foot|feet|leg)\w*\b)"
)
_STEPS = re.compile(rf"\b(for )?{_NUMBER} (?P<kind>(\w+ ){{0,2}}?)(steps|paces|strides)\b")
_FAST, _SLOW, _BIG, _SMALL = 1.35, 0.7, 1.3, 0.7
_SPEEDS = {
    _FAST: "quick(ly|er)?|fast(er)?|rapid(ly)?|swift(ly)?|brisk(ly)?|hast(y|ily)|hurried(ly)?"
    "|frantic(ally)?|urgently|sharply",
    _SLOW: "slow(ly|er)?|leisurely|lazily|unhurriedly|gradually|sluggishly",
}
_SIZES = {
    _BIG: "big(ger)?|larger?|huge(ly)?|wide(ly|r)?|broad(ly|er)?|deep(ly|er)?|higher|harder|longer"
    "|exaggerated(ly)?|wildly|vigorously|enthusiastically|grandly|energetically|emphatically",
    _SMALL: "small(er)?|little|tiny|slight(ly)?|subtle|subtly|gentle|gently|soft(ly|er)?|lightly"
    "|faint(ly)?|weak(ly)?|barely|short(er)?",
}
_DEGREE = r"(?P<degree>very|really|much|extremely|a (bit|little)|slightly)"
# An adjective is a note only on the action itself: "a big wave", and not "the big box".
_OF_THE_ACTION = (
    r"(?= (\w+ )?(steps?|strides?|paces?|waves?|nods?|bows?|jumps?|hops?|leaps?|kicks?|punch(es)?"
    r"|shrugs?|swings?|turns?|spins?|claps?|jabs?|squats?|gestures?|shakes?|walk|run|jog)\b)"
)
# What is left of "with bigger steps".
_NO_STEPS = re.compile(r"(^(takes? )?| (with|in) )(steps|strides|paces)\b")
_ENDS = r"(?=$| (and|to|toward|towards|at|with|for|on|in|across|left|right|forward)\b)"


@dataclass(frozen=True)
class Measures:
    """Each is None where the clause does not say.

    Attributes:
        frames: A length that is given in the shot's frames.
        steps: A distance that is given in steps.
    """

    count: int | None = None
    seconds: float | None = None
    frames: float | None = None
    metres: float | None = None
    steps: float | None = None
    degrees: float | None = None


def measured(text: str) -> tuple[str, Measures]:
    """A plain text without its numbers, and what they measure."""
    text, seconds = _amount(text, _SECONDS)
    text, frames = _amount(text, {"frame": 1.0})
    text, metres = _amount(text, _METRES)
    text, degrees = _amount(text, {"degree": 1.0})
    count = steps = None
    if seconds is None and (found := _VAGUE.search(text)):
        text, seconds = _without(text, found), _WHILE if found["long"] else _MOMENT
    if found := _STEPS.search(text):
        kind = f"with {found['kind']}steps" if found["kind"] else ""
        text, steps = _without(text, found, kind), _value(found)
    if found := _TIMES.search(text):
        text, count = _without(text, found), round(float(found["by"] or _value(found)))
    elif found := _ONCE.search(text):
        text, count = _without(text, found), 1 + ("once", "twice", "thrice").index(found[1])
    elif found := _COUNTED.search(text):
        text, count = _without(text, found, found["verb"] or ""), round(_value(found))
    return text, Measures(count, seconds, frames, metres, steps, degrees)


def speed(text: str) -> tuple[str, float]:
    """A plain text without what it says of the tempo, and that as a factor."""
    return _factor(text, _SPEEDS)


def size(text: str) -> tuple[str, float]:
    """A plain text without what it says of the amplitude, and that as a factor."""
    return _factor(text, _SIZES)


def unmodified(text: str) -> list[str]:
    """A plain text's words without its numbers, its speed and its size."""
    return size(speed(measured(text)[0])[0])[0].split()


def _factor(text: str, words: dict[float, str]) -> tuple[str, float]:
    for factor, pattern in words.items():
        word = rf"\b({_DEGREE} )?(more )?(a (?=little$))?({pattern})\b"
        if found := re.search(rf"{word}((?<=ly)|{_ENDS}|{_OF_THE_ACTION})", text):
            degree = found["degree"] or ""
            power = 0.5 if degree.startswith(("a ", "slight")) else 1.4 if degree else 1
            rest = _NO_STEPS.sub(lambda of: "" if of.start() else "walk", _without(text, found))
            return rest, round(factor**power, 2)
    return text, 1.0


def _amount(text: str, units: dict[str, float]) -> tuple[str, float | None]:
    # A letter is a unit only after digits, and "a second time" is no length.
    pattern = rf"\b{_AMOUNT}(?:[ -]|(?<=\d))(?P<unit>{'|'.join(units)})s?\b(?! time)"
    found = re.search(pattern + r"(?P<more> and a half)?", text)
    if found is None:
        return text, None
    amount = _value(found) if found["number"] else 0.5 if found["half"] else 1.0
    return _without(text, found), (amount + 0.5 * bool(found["more"])) * units[found["unit"]]


def _value(found: re.Match[str]) -> float:
    if found["number"][0].isdigit():
        return float(found["number"])
    first, *rest = (NUMBERS[word] for word in re.split("[ -]", found["number"]))
    return float(first * 100 if rest == [100] else first + sum(rest))


def _without(text: str, found: re.Match[str], instead: str = "") -> str:
    return " ".join(f"{text[: found.start()]} {instead} {text[found.end() :]}".split())
