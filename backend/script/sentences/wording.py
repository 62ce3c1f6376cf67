"""Which action one clause asks for, once its manner and its place are told apart from it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ....rigs.motion import Motion
from .. import grammar
from ..cues import Casting
from ..repertoire import IDLE, TAUGHT, Performance
from ..words import Reading, Words
from . import modifiers

# A reading that is less likely than this is acted, and marked.
SURE = 0.8
# What a reading is given when a rule, and not the action reader, has cause to doubt it.
DOUBTFUL = 0.5
# These are done alike to whatever thing.
FOR_ANY_THING = (
    "pick up",
    "pick up from table",
    "take object",
    "put down",
    "hand over",
    "throw",
    "catch",
)
# The similarity of a clause to its action's wordings under which it is a loose way to say it, and
# the lead of another action's at which even a wording has two meanings.
_LOOSE, _RIVAL = 0.6, 0.1
_REHEARSED = 64
_ON_THE_WAY = re.compile(
    r" (?!(?<=steps )back)((over|up|back|on|out|off|down|straight|right) )?"
    r"(to|towards?|for|across|from|past|through|into|along|a?round|away from|out of) "
    r"(?!(the )?(left|right|side)\b|a (stop|halt)).+?(?= (with|like|in|as|on|\w+ly)\b|$)"
)
_CIRCUMSTANCE = re.compile(r" (at|to|towards?|in|on|by|for|from|near|beside|before|with|next) .*")
# As in "comes back", and in "drops into a crouch".
_AWAY = re.compile(r" (back|off|away|in|out|over|on|along|forwards?|ahead)$")
_INTO = re.compile(r"^\w+ (in|into|(down )?to|(?<=goes )for) an? (?=\w+$)")
# Here the verb says little, and what follows it says what is done.
_MAKING_WAY = re.compile(r"^(mak\w+|made) (his|her|their) way\b")
_CONSTRUCTIONS = {
    "lie down": r"(drop|get)\w* (down )?(on)?to the (floor|ground)$",
    "stand up": r"(?!look|glanc|point|drop|throw)\w+ (back |up )*to (his|her|their) feet\b",
    "kneel": r"(?!bend|put|bring)\w+ (down )?(on)?to (one knee|(his|her|their) knees)\b",
    "sit down": r"\w+ (\w+self|down) (on|in)(to)? \w+ (\w*chair|seat|stool|bench|sofa|couch)\b",
}
_GIVING = re.compile(r"^(\w+) (him|her|them|someone) (the|an?) (?P<what>.*)")
_THING = re.compile(r"(?<= )(the|an?) \w+( \w+)??(?=( up| down| away| over)?$)")
_PLAIN_GAITS = ("walk", "run", "jog")


@dataclass(frozen=True)
class Styled:
    """Attributes:
    unused: Words of manner that neither the action nor a factor shows.
    """

    reading: Reading
    speed: float = 1.0
    size: float = 1.0
    unused: tuple[str, ...] = ()


class Wording:
    """Args:
    rehearse: As for `Noting`.
    """

    def __init__(self, words: Words, casting: Casting, rehearse: Callable[[int], Motion]) -> None:
        self.words, self.casting, self.rehearse = words, casting, lru_cache(_REHEARSED)(rehearse)
        self.categories = {each.name: each.category for each in casting.repertoire.actions}
        self._stems: dict[str | None, set[str]] = defaultdict(set)
        for text, action in casting.repertoire.phrases:
            self._stems[action].update(grammar.stems(grammar.words(grammar.plain(text))))

    def performances(self, action: str | None, side: int = 0) -> list[Performance]:
        options = self.casting.options(action or IDLE, side)
        return [self.casting.performances[option // 2] for option in options]

    def category(self, action: str | None) -> str | None:
        return self.categories.get(action or "")

    def travels(self, action: str | None) -> bool:
        return any(each.kind == "travel" for each in self.performances(action))

    def posture_after(self, action: str | None, posture: str) -> str:
        each = self.performances(action)
        if action in (None, IDLE) or (posture == "seated" and any(p.is_gesture for p in each)):
            return posture
        own = [p for p in each if p.start == posture] or each
        return self.casting.leads_to(action) or own[0].end

    def listed(self, text: str) -> str | None:
        """The action of which a text is a wording, if it is one."""
        return self.words.read(text).action if self.words.is_listed(text) else None

    def styled(self, text: str, moods: Collection[str]) -> Styled:
        """A manner chooses an action that has it, such as "walk slowly", or else is a factor.

        Args:
            moods: The text's words that say how it is done.
        """
        unhurried, speed = modifiers.speed(text)
        unsized, size = modifiers.size(unhurried)
        unused = tuple(word for word in unsized.split() if word in moods)
        plain = self.plain(" ".join(word for word in unsized.split() if word not in unused))
        if unsized == text and not unused:
            return Styled(plain)
        styled = self.plain(re.sub(r"\b(bigg|larg|long)er\b", "big", text))
        is_gait = plain.action in _PLAIN_GAITS and self.travels(styled.action)
        is_gait &= self.category(styled.action) == self.category(plain.action)
        is_own = self.words.is_listed(text) or (is_gait and styled.sureness > SURE)
        if styled.action not in (None, plain.action) and (is_own or plain.action is None):
            return Styled(styled, speed, size) if unused else Styled(styled)
        is_surer = styled.action == plain.action and styled.sureness > plain.sureness
        return Styled(styled if is_surer else plain, speed, size, unused if plain.action else ())

    def checked(self, text: str, reading: Reading) -> Reading:
        """Doubt a reading that does not name its action and is far from its usual wordings."""
        action = reading.action
        if action in (None, IDLE) or self.travels(action) or self.category(action) == TAUGHT:
            return reading
        if set(grammar.stems((action or "").split()[:1])) & set(grammar.stems(text.split())):
            return reading
        is_listed = self.words.is_listed(text)
        if not (is_listed or reading.nearest):
            # A rule has borne it out.
            return reading
        likeness = self.words.evidence(text)[1][: len(self.categories), 0]
        own = likeness[list(self.categories).index(action or IDLE)]
        if likeness.max() - own > _RIVAL if is_listed else own < _LOOSE:
            return replace(reading, nearest=tuple(self.words.nearest(text, 3)), sureness=DOUBTFUL)
        return reading

    def plain(self, text: str) -> Reading:
        read, text = self.words.read, _MAKING_WAY.sub("walks", text)
        if self.words.is_listed(text):
            return read(text)
        if self.travels(gait := self.listed(_INTO.sub("", text))):
            return Reading(gait, grammar.side(text))
        # Where a gait goes says nothing of its style, and would hide it.
        going = _ON_THE_WAY.sub("", text)
        goes = going != text and self.travels(read(going).action)
        if goes and (way := self.plain(going)).sureness > SURE:
            return way
        # A reading is sure if the clause gives the same without where it is done.
        whole = read(text)
        for action, pattern in _CONSTRUCTIONS.items():
            is_own = self.category(whole.action) == "posture" and whole.sureness > SURE
            if action in self.categories and re.match(pattern, text) and not is_own:
                return Reading(action, grammar.side(text))
        if whole.nearest and self.listed(bare(text)) == whole.nearest[0]:
            return Reading(whole.nearest[0], grammar.side(text))
        if whole.sureness < SURE or whole.action is None:
            gait = read(verb).action if (verb := _AWAY.sub("", text)) != text else None
            is_gait = self.travels(gait) and (gait in whole.nearest[:1] or self.listed(verb))
            if found := gait if is_gait else self.listed(_INTO.sub("", text)):
                return Reading(found, grammar.side(text))
            others = (own for own in self._paraphrased(text, whole) if own.action)
            if best := max(others, key=lambda own: own.sureness, default=None):
                return replace(best, side=grammar.side(text))
        # "Orders a drink" is near to "drink" by its object alone.
        stem = next(iter(grammar.stems(text.split())), None)
        if whole.action and stem not in self._stems[whole.action]:
            return replace(whole, sureness=min(whole.sureness, DOUBTFUL))
        return whole

    def _paraphrased(self, text: str, whole: Reading) -> Iterator[Reading]:
        """The readings of simpler ways to say a text, where the text's own bears them out."""
        read = self.words.read
        short = bare(text)
        # "Looks down at his hands" needs its end, and "nods off at his desk" does not.
        named = set(grammar.stems((whole.action or "").split()[-1:]))
        is_needed = named & set(grammar.stems(text[len(short) :].split()))
        if (action := None if is_needed else self.listed(short)) and " " in short:
            yield replace(whole, action=action, sureness=1 if action in whole.nearest else DOUBTFUL)
        elif action and action == whole.nearest[0] and not whole.action:
            yield replace(whole, action=action, sureness=DOUBTFUL)
        given = _GIVING.sub(r"\1 something to someone", short)
        anything = read(general := _THING.sub("something", given))
        if (found := _GIVING.match(short)) and (action := self.listed(found["what"])):
            # "Gives him a shove" hands nothing over.
            yield replace(whole, action=action, sureness=DOUBTFUL)
        elif general != short and anything.action in FOR_ANY_THING and anything.sureness > SURE:
            is_near = anything.action in whole.nearest[:2]
            yield replace(whole, action=anything.action, sureness=1 if is_near else DOUBTFUL)
        verb = _ON_THE_WAY.sub("", text)
        if verb != text and " " not in verb:
            gait = read(f"{verb} to the door")
            if self.travels(gait.action):
                yield gait
            elif not (whole.action or self.words.is_listed(verb)) and self.travels(
                whole.nearest[0]
            ):
                yield replace(whole, action=whole.nearest[0], sureness=DOUBTFUL)


def bare(text: str) -> str:
    """Up to where it says where, at whom or with what."""
    return _CIRCUMSTANCE.sub("", text)


def worded(action: str, side: int) -> str:
    return action + {1: " left", -1: " right", 0: ""}[side]
