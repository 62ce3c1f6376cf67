"""What the earlier clauses of a line tell of a later one: the thing in hand, and what "it" is."""

import re
from dataclasses import replace

from .. import grammar
from ..words import Reading
from .wording import DOUBTFUL, FOR_ANY_THING, SURE, Wording, bare

_OBJECT = re.compile(r"\w+ (\w+ )?(the|an?|his|her|their|some) (\w+ )*?(?P<noun>\w+)( up| out)?")
_WITH_THINGS = ("weapon", "sport", "handling", "everyday", "work")


class Context:
    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._object: str | None = None
        self._tools: list[str] = []

    def reread(self, alone: Reading, text: str) -> Reading:
        """A clause's reading in the light of those before it, which it then joins."""
        reading = self._with_tool(alone, text) or self._with_object(alone, text)
        found = _OBJECT.fullmatch(bare(text))
        self._object = found["noun"] if found else self._object
        if self._wording.category(reading.action) in _WITH_THINGS:
            named = [found["noun"]] if found else []
            name = (reading.action or "").partition(" and ")[0]
            self._tools = [*named, *name.split()[1:][-1:], *self._tools]
        return reading

    def _with_tool(self, alone: Reading, text: str) -> Reading | None:
        """After "aims a rifle", both "fires" and "fires two rounds" fire that."""
        wording, verb = self._wording, [word for word in bare(text).split() if word != "it"]
        if wording.category(alone.action) == "weapon" and not _OBJECT.fullmatch(" ".join(verb)):
            does, *tool = (alone.action or "").split()
            verb = verb if set(tool) & set(text.split()) else [does]
        elif alone.action and wording.category(alone.action) not in _WITH_THINGS:
            return None
        if len(grammar.meant(verb)) > 2 or _OBJECT.fullmatch(" ".join(verb)):
            return None
        actions = (wording.listed(" ".join([*verb, tool])) for tool in self._tools)
        action = next((own for own in actions if wording.category(own) in _WITH_THINGS), None)
        return Reading(action, grammar.side(text)) if action else None

    def _with_object(self, alone: Reading, text: str) -> Reading:
        """After "takes off her coat", "hangs it up" may not be about a phone."""
        if not self._object or "it" not in text.split()[1:3] or alone.action in FOR_ANY_THING:
            return alone
        full = self._wording.plain(re.sub(r"\bit\b", f"the {self._object}", text))
        if full.action and full.sureness > SURE:
            return full
        if alone.action and alone.action != full.action:
            return replace(alone, nearest=alone.nearest or full.nearest, sureness=DOUBTFUL)
        return alone
