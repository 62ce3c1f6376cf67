"""What a line says of two characters, put as the one clause that asks for a paired beat."""

import re

from .names import Names

# The sizes of a hard shove, and of one that is to knock its victim down.
_HARD, _FELLING = 1.3, 2.0
_HARDLY = r"hard(er)?|violently|roughly|forcefully|savagely|with all \w+ (might|strength)"
_DOWN = r"(down|over(?! to)|(on)?to the (ground|floor)|off \w+ feet|flat|sprawling|flying)\b"
_WHO = r"(?:the )?\w+(?: \d+)?"
_BOTH = re.compile(
    rf"\b(?P<one>{_WHO}) and (?P<other>{_WHO}) (?P<verb>shake hands|high[ -]five|talk|chat)\b"
    r"(?! (with|to) )",
    re.IGNORECASE,
)
_VERBS = {"shake": "shakes hands with {}", "high": "gives {} a high five"}
_GIVING = re.compile(
    rf"\bg[ia]ves? (?P<who>{_WHO}) an? (?P<how>\w+ )?(shove|push)\b", re.IGNORECASE
)
_MANNERS = dict.fromkeys(("hard", "big", "violent", "rough", "mighty"), " hard")
_MANNERS |= dict.fromkeys(("little", "small", "gentle", "light", "playful"), " gently")
_KNOCKING = re.compile(rf"\bknock(s|ed)? (?P<who>{_WHO}) {_DOWN}", re.IGNORECASE)
# A shove, and the rest of the sentence that tells what it does to its victim.
_OUTCOME = re.compile(
    rf"\b(?P<shove>(shov|push)\w* (?P<who>{_WHO})[\w ]*?)[,.;!]? (and |so |that |then |until )*"
    rf"(?P<outcome>(?P<subject>{_WHO}) (\w+ly )?(fall|fell|go|went|topple|tumble|hit|stagger"
    rf"|stumble|reel|is knocked)|(knock|send)\w* ((?P=who)|him|her) {_DOWN})"
    r"(?P<rest>(?:(?!,? (and |then |as |while )+(?-i:[A-Z]|s?he\b))[^.;!])*)",
    re.IGNORECASE,
)
_FALLING = re.compile(rf"\b(fall|fell|topple|tumble|hits? the (ground|floor))|\b{_DOWN}")
_RISING = re.compile(r"\b(gets?|got|stands?|stood)( back)? up\b")


def as_one_part(line: str, names: Names) -> str:
    """ "Anna shoves Ben. Ben falls" is "Anna shoves Ben to the ground"."""

    def is_another(who: str) -> bool:
        return who.lower() in ("him", "her") or who.lower().removeprefix("the ").split()[0] in names

    def both(found: re.Match[str]) -> str:
        own, other = sorted(found.group("one", "other"), key=is_another)
        verb = _VERBS.get(re.split("[ -]", found["verb"].lower())[0], "talks to {}").format(other)
        return f"{own} {verb}" if is_another(other) and not is_another(own) else found[0]

    def outcome(found: re.Match[str]) -> str:
        told = (found["outcome"] + found["rest"]).lower()
        is_told = re.search(r"\b(stagger|stumble|reel)", told) or _FALLING.search(told)
        who, subject = found["who"].lower(), (found["subject"] or "who").lower()
        is_victim = subject in (who, "he", "she", "who")
        is_victim |= who in ("him", "her") and is_another(subject)
        if not (is_told and is_victim and is_another(who)):
            return found[0]
        # That stays, for the note that it is another's part.
        later = f". {subject} gets up" * bool(_RISING.search(told) and is_another(subject))
        return found["shove"] + " to the ground" * bool(_FALLING.search(told)) + later

    def knocking(found: re.Match[str]) -> str:
        return f"shoves {found['who']} to the ground" if is_another(found["who"]) else found[0]

    def giving(found: re.Match[str]) -> str:
        manner = _MANNERS.get((found["how"] or "").strip().lower(), "")
        return f"shoves {found['who']}{manner}" if is_another(found["who"]) else found[0]

    line = _GIVING.sub(giving, _BOTH.sub(both, line))
    return _KNOCKING.sub(knocking, _OUTCOME.sub(outcome, line))


def shove_size(said: str, size: float) -> float:
    """From a shove's own words, and the size that they have been read as having."""
    if re.search(rf"\b{_DOWN}(?! (the|a) )", said):
        return _FELLING
    if re.search(r"\b(gently|lightly|softly|playfully)\b", said):
        return min(size, 1 / _HARD)
    return _HARD if size > 1 or re.search(rf"\b({_HARDLY})\b", said) else size
