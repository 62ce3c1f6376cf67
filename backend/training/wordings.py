"""Sentences as animators write them, spun from the lexicon. All of them are model-labelled."""

import random
import re
from functools import cache
from itertools import product

from .lexicon import LEXICON

_SIDES = {"left": "right", "right": "left", "counterclockwise": "clockwise"}
_SIDES |= {"clockwise": "counterclockwise", "anticlockwise": "clockwise"}
_SIDES |= {"leftward": "rightward", "rightward": "leftward"}
_SIDE = re.compile(
    r"\b((left|right(?! angle))(ward)?|(counter[- ]?|anti[- ]?)?clockwise)\b", re.IGNORECASE
)
# Who does it, where and why say nothing of the action, and a reader has to learn that they do not.
_SUBJECTS = {
    "their": "a person|someone|the character|a figure|the player|the guard|"
    "a kid|our hero|the villain",
    "his": "he|a man|the man|the boy|a guy|the knight|the detective|a worker|the king|the pirate|"
    "the soldier|a sailor",
    "her": "she|a woman|the woman|the girl|the heroine|the teacher|a nurse|the queen|the witch",
}
_OPENINGS = "please|now|then|start to|try to|have the character|make him|make her|begin to"
_ENDINGS = (
    "in the room|in the street|on the stage|in the park|in the hallway|for a while|for a moment|"
    "for the camera|once more|in the dark|outside|near the door|in the kitchen|at night|"
    "in the yard|"
    "at the gate|by the fountain|behind the car|after the news|before the others arrive|"
    "in this shot|in the rain|by the window|on the beach|as the others watch|when the bell rings"
)
_MOST_CHOICES = 14
_IRREGULAR = {"have": ("has", "having"), "be": ("is", "being"), "lie": ("lies", "lying")}


def swap_sides(text: str) -> str:
    """The caption of the mirrored motion."""
    return _SIDE.sub(lambda word: _SIDES[re.sub("[- ]", "", word[0].lower())], text)


@cache
def wordings(action: str, side: int = 0) -> tuple[str, ...]:
    """The ways to ask for an action, the plainest first.

    Args:
        action: A name in the lexicon. Any other is its own only wording.
        side: 1 for those that say left, -1 for right, and 0 for those that name no side.
    """
    if side < 0:
        return tuple(map(swap_sides, wordings(action, 1)))
    rng, plain, dressed = random.Random(action), [], []
    for pattern in filter(None, (action, *LEXICON.get(action, "").split("|"))):
        for text in _choices(pattern, rng):
            if _names_a_side(text) == bool(side):
                plain.append(text.lstrip("=").replace("~", ""))
                dressed += _sentences(text, rng)
    return tuple(dict.fromkeys(plain + dressed))


def every_wording() -> list[str]:
    return [text for action in LEXICON for side in (0, 1, -1) for text in wordings(action, side)]


def _names_a_side(text: str) -> bool:
    return len(_SIDE.findall(text)) == 1


def _choices(pattern: str, rng: random.Random) -> list[str]:
    parts = [part.split("/") for part in re.split(r"[()]", pattern)]
    first, *others = (" ".join("".join(chosen).split()) for chosen in product(*parts))
    return [first, *rng.sample(others, min(len(others), _MOST_CHOICES))]


def _sentences(command: str, rng: random.Random) -> list[str]:
    """A command told of somebody, and in one other form."""
    if command.startswith("="):
        return []
    owner = rng.choice(list(_SUBJECTS))
    subject, ending = rng.choice(_SUBJECTS[owner].split("|")), rng.choice(_ENDINGS.split("|"))
    told = re.sub(r"\byourself\b", "themselves", re.sub(r"\byour\b", owner, command))
    told = re.sub(r"\byou\b", "they", told)
    does, doing = (_inflected(told, form) for form in (0, 1))
    asked = command.replace("~", "")
    others = [
        doing,
        f"{subject} is {doing}",
        f"{rng.choice(_OPENINGS.split('|'))} {asked}",
        f"{asked} {ending}",
    ]
    return [f"{subject} {does}" + rng.choice(["", ".", f" {ending}"]), rng.choice(others)]


def _inflected(command: str, form: int) -> str:
    return re.sub(r"^(\w+)|(\w+)~", lambda verb: _forms(verb[1] or verb[2])[form], command)


def _forms(verb: str) -> tuple[str, str]:
    """The third person and the present participle."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    third = re.sub(r"(?<=[^aeiou])y$", "ie", verb) + "e" * verb.endswith(
        ("s", "sh", "ch", "x", "o")
    )
    stem = re.sub(r"^((?:s?qu|[^aeiou]*)[aeiou]([^aeiouwxy]))$", r"\1\2", verb)
    return third + "s", re.sub(r"(?<=[^eo])e$", "", stem) + "ing"
