"""The little English that reading a prompt needs: negations, sides, postures, verbs and stems."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import pairwise


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_EMPHATIC = re.compile(
    r"\b(can'?t|cannot|couldn'?t|won'?t|never|don'?t|doesn'?t) (stops?|help( but)?|resist)\b"
    r"|\bnot only\b"
)
# A negation reaches to the end of its clause.
_NEGATED = re.compile(
    r"\b(((do|does|did|is|are|was|were|will|must|should|can|could) )?(not|never)"
    r"|neither|no longer|cannot"
    r"|\w+n't|dont|doesnt|without|instead of|rather than|(refus|declin)(e|es|ed|ing) to"
    r"|(no( more)?|stop|stops|stopped|quits?|ceases?|finish|finishes) (?=\w+ing\b))\b"
    r".*?(?=[,;.:!—]|\s-\s|\b(but|and|then|just|instead|only)\b|$)"
)
_SIDE = re.compile(
    r"\b((?P<left>left|anti-?clockwise|counter-?clockwise)|right|clockwise)(wards?)?\b"
)
_NO_SIDE = re.compile(
    r"\b(all right|right (away|now|here|there|up|down|back|over|in|into)|left and right)\b"
)
_SIDED_LIMB = re.compile(
    r"\b((with|using|on|to|toward|towards) )?((the|his|her|their|your|its) )?(left|right)(wards?)?"
    r"([- ]?(handed|footed)| (side)\b)?\b"
)
_SIDEWAYS = re.compile(
    r"(look|glanc|step|jump|hop|leap)\w* (to )?((the|his|her|their|your) )?(left|right)\W*"
)
_SEATED = re.compile(r"\b(seated|sitting|sits|sat)\b(?! on the (floor|ground))")
_STANDING = re.compile(r"\b(stands?|standing)\b")
_FILLER = listed(
    "a an the he she they it him her them his hers their its your you i my we is are was were be "
    "been being has have had does do did doing someone somebody person man woman character figure "
    "guy please some then just very really of to that this and so someone's"
)
_CLAUSE_END = re.compile(r'[,;:.!?()"—]')
_SUBORDINATORS = listed("as while when because before after until once if")
PRONOUNS = listed("he she they i we you someone somebody everyone everybody")
DETERMINERS = listed("a an the his her their its my your our two three both some")
_AUXILIARIES = listed("is are was were has can")
_FINITE = re.compile(r"([^s']s|sses|ed)$")
_PASSIVE = re.compile(
    r"\b(is|are|was|were|be|being|been|gets?|got|getting) (\w+ly )?"
    r"(?=(\w+[^e]ed|hit|shot|struck|thrown|cut|beaten|blown|caught)\b)"
)
# A subject may hold a link, as in "a man in black", and ends before a joint.
_LINKS = frozenset({"and", "in", "of", "with"})
_JOINTS = _SUBORDINATORS | listed(
    "at on into onto across along through toward towards from for by over under behind beside "
    "near past like to"
)
# Words that start to say where, when or why. "On" and "over" more often belong to the action.
_CIRCUMSTANCES = _JOINTS - {"on", "onto", "over", "under", "like"} | {"in"}
IRREGULAR = dict(
    pair.split(":")
    for pair in "ran:run sat:sit fell:fall fallen:fall stood:stand threw:throw thrown:throw "  # noqa: SIM905
    "took:take gave:give got:get knelt:kneel lying:lie lay:lie dying:die shook:shake caught:catch "
    "swung:swing drank:drink ate:eat crept:creep leapt:leap shot:shoot held:hold feet:foot "
    "bent:bend spun:spin swept:sweep wept:weep dug:dig drew:draw rose:rise goes:go "
    "struck:strike flung:fling sank:sink slid:slide strode:stride slept:sleep spoke:speak "
    "wrote:write drove:drive swam:swim fled:flee went:go came:come himself:self herself:self "
    "themselves:self yourself:self oneself:self itself:self".split()
)
_COUNTING = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
NUMBERS = {word: number for number, word in enumerate(_COUNTING.split(), 1)}
NUMBERS |= {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "hundred": 100}
NUMBERS |= {"couple": 2, "few": 3, "several": 4, "dozen": 12}
_NOT_MANNER = listed("fly apply reply rally belly family butterfly jelly silly ugly elderly only")
_LONGEST_SUBJECT, _REMEMBERED = 8, 8192


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def affirmed(text: str) -> str:
    """A plain text without what it says not to do."""
    return _NEGATED.sub(" ", _EMPHATIC.sub(" ", text))


def is_manner(word: str) -> bool:
    return len(word) > 4 and word.endswith("ly") and word not in _NOT_MANNER


def is_stopping(word: str) -> bool:
    return stem(word) in ("stop", "halt")


def side(text: str) -> int:
    """1 if a plain text says left, -1 if it says right, and 0 for neither or both."""
    named = {1 if found["left"] else -1 for found in _SIDE.finditer(_NO_SIDE.sub(" ", text))}
    return sum(named)


def is_sideways(text: str) -> bool:
    """Whether a plain text's side is a direction, as in "look left", and not a limb."""
    return bool(_SIDEWAYS.fullmatch(text))


def posture(text: str) -> str | None:
    return "seated" if _SEATED.search(text) else "standing" if _STANDING.search(text) else None


def words(text: str) -> list[str]:
    """A plain text's words, without its sides."""
    return _WORD.findall(_SIDED_LIMB.sub(" ", text))


def meant(words: list[str]) -> tuple[str, ...]:
    """The words that carry meaning."""
    return tuple(word for word in words if word not in _FILLER)


def stems(words: list[str]) -> tuple[str, ...]:
    """The stems of the words that carry meaning. "Is punched" has that of "gets" before its own."""
    return tuple(map(stem, meant(_PASSIVE.sub("gets ", " ".join(words)).split())))


def openers(texts: Iterable[str]) -> set[str]:
    """The stems of the first words of plain texts, which for wordings are mostly verbs."""
    return {stem(text.partition(" ")[0]) for text in texts}


def predicate(text: str, verbs: Container[str]) -> list[str]:
    """A plain text's words from its main verb on, or all of them if it has no subject.

    Args:
        verbs: The stems that may be verbs.
    """
    clauses = [own for own in map(words, _CLAUSE_END.split(text)) if own]
    for at, clause in enumerate(clauses):
        verb = None if clause[0] in _SUBORDINATORS else _after_subject(clause, verbs)
        if verb is not None:
            return [word for own in (clause[verb:], *clauses[at + 1 :]) for word in own]
    return words(text)


def gist(predicate: list[str]) -> str:
    """A predicate as a wording would have it: without where, when or why, or "his" and "her"."""
    stops = (at for at, word in enumerate(predicate) if at and word in _CIRCUMSTANCES)
    kept = predicate[: next(stops, None)]
    return " ".join(word for word in kept if word not in ("his", "her", "their"))


def _after_subject(clause: list[str], verbs: Container[str]) -> int | None:
    """The place of the verb that follows a clause's subject, if it has both."""
    first = clause[0]
    if stem(first) in verbs and first not in DETERMINERS | PRONOUNS:
        # It is an order, as in "throw stones", unless that word is a name: "Jack slugs the thief".
        has_object = len(clause) > 2 and clause[2] in DETERMINERS
        return 1 if has_object and _FINITE.search(clause[1]) and not _FINITE.search(first) else None
    kept = [(at, w) for at, w in enumerate(clause[:_LONGEST_SUBJECT]) if not at or w[-2:] != "ly"]
    for (_, before), (at, word) in pairwise(kept):
        if before in PRONOUNS or word in _AUXILIARIES:
            return at
        if word in _JOINTS:
            break
        is_noun = before in DETERMINERS | _LINKS or before.endswith("'s")
        # A plural subject's verb has no ending.
        finite = _FINITE.search(word) or word in IRREGULAR or _FINITE.search(before)
        if finite and not is_noun and word not in DETERMINERS | _LINKS and stem(word) in verbs:
            return at
    return None


@lru_cache(_REMEMBERED)
def stem(word: str) -> str:
    word = IRREGULAR.get(word, word.removesuffix("'s"))
    word = re.sub(r"(?<=..)(ies|ied|ily)$", "y", word)
    word = re.sub(r"(?<=...)(ly|ing|ed|es|(?<!s)s)$", "", word)
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)e$", "", word))


def asks_to_climb(text: str) -> bool:
    """Whether the words of a gait or a jump are about going up or down something."""
    return bool(re.search(r"stair|\b(the steps|ramp|ledge|height)\b", text, re.IGNORECASE))
