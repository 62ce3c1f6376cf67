"""What a step has to do with the things that it names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ....rigs.arrays import FloatArray
from ....rigs.errors import shown
from ...scene.places import Place
from ..grammar import asks_to_climb
from .moments import Step
from .names import Mention
from .story import LEANING
from .wording import Wording

_TAKING = re.compile(r"pick up|lift box|take object")
_STRIKING = re.compile(r"(?<!soccer )\b(kick|punch|jab|uppercut|chop|backfist)$")
_AIMING = re.compile(r"aim |shoot (arrow|pistol|rifle)|fire ")
# These are done at arm's length, and anything else from where the character is.
_HANDS_ON = ("handling", "work", "everyday", "music")
_STILL = ("idle", "posture")
_CLOSE = re.compile(r"shake hands|high five|comfort|massage|hand over|lie down|sleep")
# The tasks that these become when they are done with someone.
PAIRED_ACTIONS = {"shake hands": "shake_hands", "high five": "high_five", "talk": "talk"}
_SHOVING = re.compile(r"(\w+ly )?(shov(e|es|ed|ing)|push(es|ed|ing)?)\b")
_GOING = {"to": "go", "at": "go", "in": "go", "on": "go", "beside": "go", "after": "go", "": "go"}
_GOING |= dict.fromkeys(("past", "around", "round", "through", "behind", "over"), "pass")
_GOING |= {"away": "leave"}
_WAYS = ("go", "climb")


@dataclass(frozen=True, eq=False)
class Intent:
    """Attributes:
    kind: To ``go`` to the place, ``pass``, ``leave``, ``climb`` or ``face`` it, ``look`` at it,
        ``sit`` or ``lean`` on it, ``take`` it or ``strike`` it. Or a task that is one of `PAIRED`.
    part: The one that looks, as in `Look`.
    """

    kind: str
    place: Place
    part: str = "head"
    is_movable: bool = False

    def joint(self, step: Step) -> str:
        """The hand or the foot that touches it."""
        limb = "foot" if "kick" in (step.action or "") else "wrist"
        return f"{'left' if step.side > 0 else 'right'}_{limb}"


class Surroundings:
    """Args:
    movable: The names of the props that have a mass.
    """

    def __init__(self, wording: Wording, places: Iterable[Place], movable: Iterable[str]) -> None:
        self.places = {place.name: place for place in places}
        self._wording, self._movable = wording, set(movable)

    def intent(self, step: Step, here: FloatArray) -> Intent | None:
        """The step's notes come to say what is missing from the scene, or is not used."""
        if (met := self._met(step)) or step.action is None:
            return met
        asked = [(kind, each) for each in step.mentions if (kind := self._kind(step, each))]
        # In "carries the box to the shelf", the shelf is the place.
        asked.sort(key=lambda pair: (not pair[1].names, pair[0] in _WAYS and not pair[1].relation))
        if not asked:
            return None
        kind, mention = asked[0]
        if not mention.names:
            if mention.relation in ("to", "at") or kind == "sit":
                missing = f"Nothing in the scene is called {shown(mention.words)}."
                step.notes.append(("scene", missing))
            return None
        places = [self.places[name] for name in mention.names]
        place = min(places, key=lambda each: float(np.linalg.norm(each.centre[:2] - here)))
        if place.surrounds(here):
            return None
        if len(places) > 1:
            which = f"{shown(mention.words)} is taken to be the nearest, {shown(place.name)}."
            step.notes.append(("scene", which))
        part = "upper_body" if _AIMING.match(step.action) else "head"
        if step.action == "point":
            part = "left_arm" if step.side > 0 else "right_arm"
        return Intent(kind, place, part, place.name in self._movable)

    def _met(self, step: Step) -> Intent | None:
        """The paired beat that a step of the whole body asks for, with whom it names."""
        for mention in (each for each in step.mentions if each.names and not step.parts):
            place, is_object = self.places[mention.names[0]], not mention.relation
            kind = PAIRED_ACTIONS.get(step.action or "")
            # Whoever is talked about is not talked to.
            kind = None if is_object and kind == "talk" else kind
            kind = "shove" if is_object and _SHOVING.match(step.text) else kind
            if kind and place.is_character and mention.relation in ("", "with", "to"):
                return Intent(kind, place)
        return None

    def _kind(self, step: Step, mention: Mention) -> str | None:
        action, relation = step.action or "", mention.relation
        category = self._wording.category(action)
        is_person = bool(mention.names) and self.places[mention.names[0]].is_character
        if self._wording.travels(action):
            is_load = not relation and action.startswith(("carry", "dribble", "run with"))
            if not relation and asks_to_climb(f"the {mention.words}"):
                return "climb"
            return None if is_load else _GOING.get(relation)
        if LEANING.match(step.text) and mention.names and not is_person:
            return "lean"
        if step.text == "stop":
            return "go"
        if relation in ("from", "away", "with", "like"):
            return None
        if action in ("turn", "turn around"):
            return "face"
        if step.looks or action == "point" or _AIMING.match(action):
            return "look" if step.looks or relation else None
        if action in ("sit down", "perch on stool"):
            return "sit" if relation in ("on", "in", "") and not is_person else "go"
        if step.parts:
            return "look" if is_person or relation in ("at", "to") else None
        if not is_person and _TAKING.match(action):
            return "go" if relation else "take"
        if not is_person and _STRIKING.search(action):
            return "strike"
        is_thrown = action.startswith(("throw", "take photo", "film"))
        if _CLOSE.match(action) or category == "fight" or (category in _HANDS_ON and not is_thrown):
            # What is drunk or read is in the hand already.
            return "go" if relation or is_person or category in ("handling", "fight") else None
        if is_person or relation in ("to", "of") or (relation == "at" and category not in _STILL):
            return "look"
        return "go" if relation in ("at", "beside", "on") else None
