"""What a line tells besides the character's motion: others, the scene, the mind and mere looks."""

import re

from ..grammar import DETERMINERS, PRONOUNS, listed
from .clauses import Clause
from .names import Names

POSSESSIVES = listed("his her their")
LEANING = re.compile(r"lean(s|ed|t|ing)?( back| \w+ly)* (on|against|over|upon) ")
LOOKING = re.compile(
    r"(look|glanc|star|gaz|watch|peer|glar|eye|squint|see|notic|spot|stud[yi])(e|es|s|ed|ing)?\b"
)
# A look that has an object, which is no part of the character.
AT_SOMETHING = re.compile(r"\w+ (\w+ly )?(at |towards? )?((the|an?) \w|(him|her|them|it)$)")
# What goes on in the mind or in the story, and shows in no motion.
_UNSEEN = re.compile(
    r"(hear|heard|see|saw(?= (him|her|them))|notic|spot|reali[sz]|remember|recogni[sz]|sens|know"
    r"|forget|decid|want)(e|es|s|ed|d|ing)?\b|(miss|fail)(es|s|ed|ing)?( it)?$"
    r"|(it's|it is|there's|there is|nothing happens)\b|no \w+$"
)
# As a subject, these are the scene's doing and not the character's.
_SCENERY = listed(
    "door doors phone bell doorbell alarm light lights music car train bus ball wind rain gun shot"
)


def is_another(clause: Clause, actor: list[str] | None, names: Names) -> bool:
    """The first main clause is about the character, whatever it is called there."""
    subject = clause.subject
    if not subject or subject[0] in PRONOUNS | POSSESSIVES:
        return False
    is_thing = subject[-1] in _SCENERY or (names.called(subject[-1:]) and subject[-1] not in names)
    is_setting = subject[0] in DETERMINERS and bool(clause.link != "then" or is_thing or actor)
    if actor and actor[0] not in PRONOUNS:
        return subject[-1] not in actor
    return is_setting or (actor is not None and subject[-1] in names)


def is_unseen(clause: Clause, names: Names) -> bool:
    """ "Sees the door" is a look, though, where the scene has a door."""
    text = " ".join(clause.words)
    is_look = LOOKING.match(text) and any(names.called([word]) for word in clause.words[1:])
    return bool(_UNSEEN.match(text)) and not is_look and not clause.asides
