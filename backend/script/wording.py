"""Which action one clause asks for, once its manner and its place are told apart from it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

from ...rigs.motion import Motion
from . import grammar, modifiers
from .cues import Casting
from .repertoire import IDLE, Performance
from .words import Reading, Words

# A reading that is less likely than this is acted, and marked.
SURE = 0.8
_REHEARSED = 64
_ON_THE_WAY = re.compile(
    r" ((over|up|back|on|out|off|down|straight|right) )?"
    r"(to|towards?|for|across|from|past|through|into|along|a?round|away from|out of) "
    r"(?!(the )?(left|right|side)\b|a (stop|halt)).+?(?= (with|like|in|as|on|\w+ly)\b|$)"
)
_CIRCUMSTANCE = re.compile(r" (at|to|towards?|in|on|by|for|from|near|beside|before|with|next) .*")
# As in "comes back", and in "drops into a crouch".
_AWAY = re.compile(r" (back|off|away|in|out|over|on|along|forwards?|ahead)$")
_INTO = re.compile(r"^\w+ (in|into|(down )?to) an? (?=\w+$)")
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

    def plain(self, text: str) -> Reading:
        read = self.words.read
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
        if whole.nearest and self.listed(bare(text)) == whole.nearest[0]:
            return Reading(whole.nearest[0], grammar.side(text))
        if whole.sureness < SURE or whole.action is None:
            gait = read(verb).action if (verb := _AWAY.sub("", text)) != text else None
            is_gait = self.travels(gait) and (gait in whole.nearest[:1] or self.listed(verb))
            if action := gait if is_gait else self.listed(_INTO.sub("", text)):
                return Reading(action, grammar.side(text))
        return whole


def bare(text: str) -> str:
    """Up to where it says where, at whom or with what."""
    return _CIRCUMSTANCE.sub("", text)


def worded(action: str, side: int) -> str:
    return action + {1: " left", -1: " right", 0: ""}[side]
