"""Finding the scene's objects and characters in a clause."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .clauses import PREPOSITIONS
from .grammar import DETERMINERS, is_manner, listed

_NAME_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*")
# What artists add to a name, and nobody says.
_TAGS = listed("sm geo mesh obj prop rig armature lod low high grp")
_PEOPLE = listed("him her them")
_RELATIONS = {"toward": "to", "towards": "to", "for": "to", "onto": "on", "into": "in"}
_RELATIONS |= dict.fromkeys(("beside", "near", "by", "before"), "beside")
_RELATIONS |= dict.fromkeys(("up", "down", "out", "off", "next", "like"), "")


@dataclass(frozen=True)
class Mention:
    """Attributes:
    names: All that the words could mean. There is none if the scene has no such thing.
    relation: ``to``, ``at``, ``on``, ``in``, ``from``, ``beside`` and so on, or "" for an object.
    span: Its words' start and stop in the clause.
    """

    words: str
    names: tuple[str, ...]
    relation: str
    span: tuple[int, int]


class Names:
    """It remembers what was last named, for "it" and "him"."""

    def __init__(self, objects: Iterable[str], characters: Iterable[str]) -> None:
        self.characters, objects = tuple(characters), tuple(objects)
        self._spellings: dict[tuple[str, ...], dict[int, list[str]]] = {}
        for name in (*objects, *self.characters):
            whole = tuple(word.casefold() for word in _NAME_WORD.findall(name))
            said = _said(name)
            ways = [whole, said, ("".join(said),), said[-1:], said[: name in self.characters]]
            for rank, words in enumerate(ways):
                self._spellings.setdefault(words, {}).setdefault(max(rank, 1), []).append(name)
        self._spellings.pop((), None)
        self._written = [n for n in (*objects, *self.characters) if re.search(r"[._]", n)]
        self._person: tuple[str, ...] = self.characters if len(self.characters) == 1 else ()
        self._things: list[Mention] = []

    def spelled_out(self, line: str) -> str:
        """A line in which "Chair.002" has become words, and so ends no sentence."""
        for name in sorted(self._written, key=len, reverse=True):
            words = " ".join(_NAME_WORD.findall(name))
            line = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", words, line, flags=re.IGNORECASE)
        return line

    def __contains__(self, word: object) -> bool:
        """Whether a word is a character's name."""
        return any(name in self.characters for name in self.called([str(word)]))

    def called(self, words: Sequence[str]) -> tuple[str, ...]:
        """Those that the words name best."""
        ranks = self._spellings.get(tuple(word.removesuffix("'s") for word in words), {})
        return tuple(dict.fromkeys(ranks[min(ranks)])) if ranks else ()

    def noun(self, mention: Mention) -> str:
        """What a wording would call it."""
        if mention.names[0] in self.characters:
            return "someone"
        return f"the {_said(mention.names[0])[-1]}" if mention.words == "it" else mention.words

    def mentions(self, words: Sequence[str]) -> list[Mention]:
        """What follows a clause's verb: the scene's things, and places that it lacks."""
        found, at = [], 1
        while at < len(words):
            stop, names = self._at(words, at)
            if names and names[0] in self.characters:
                self._person = names
            elif not names and words[at - 1] == "the" and words[at - 2] in PREPOSITIONS:
                stop = _phrase_end(words, at)
                if any(self._at(words, later)[1] for later in range(at + 1, stop)):
                    stop = at
            if stop > at:
                start, relation = _lead(words, at)
                found.append(Mention(" ".join(words[at:stop]), names, relation, (start, stop)))
            at = max(stop, at + 1)
        self._things = [m for m in found if m.names and m.names != self._person] or self._things
        return found

    def _at(self, words: Sequence[str], at: int) -> tuple[int, tuple[str, ...]]:
        word, following = words[at], "".join(words[at + 1 : at + 2])
        is_object = word != "her" or not following or following in PREPOSITIONS | DETERMINERS
        if word == "it" or (word in _PEOPLE and (is_object or is_manner(following))):
            # After "carries the box to the shelf", "drops it" is the box and "on it" the shelf.
            things = [each.names for each in self._things] or [()]
            thing = things[-1 if words[at - 1] in PREPOSITIONS else 0]
            names = thing if word == "it" else self._person
            return at + bool(names), names
        for stop in range(min(at + 5, len(words)), at, -1):
            # In "takes a bow" and "does a box step", the word is no prop.
            if (names := self.called(words[at:stop])) and words[at - 1] != "a":
                return stop, names
        return at, ()


def _said(name: str) -> tuple[str, ...]:
    words = [word.casefold() for word in _NAME_WORD.findall(name)]
    return tuple(word for word in words if not word.isdigit() and word not in _TAGS) or (name,)


def _phrase_end(words: Sequence[str], at: int) -> int:
    ends = (i for i in range(at + 1, len(words)) if words[i] in PREPOSITIONS or is_manner(words[i]))
    return next(ends, len(words))


def _lead(words: Sequence[str], at: int) -> tuple[int, str]:
    """Where the phrase round a name starts, and how the verb stands to it."""
    near = range(at - 1, max(at - 4, 0), -1)
    start = next((i for i in near if words[i] in DETERMINERS or words[i] in PREPOSITIONS), at)
    start += start < at and words[start] in PREPOSITIONS
    before, pair = words[start - 1], " ".join(words[max(start - 2, 0) : start])
    if before not in PREPOSITIONS:
        return start, ""
    relations = {"away from": "away", "next to": "beside", "front of": "beside", "out of": "from"}
    relation = relations.get(pair) or _RELATIONS.get(before, before)
    return start - bool(relation) - (pair in relations), relation
