"""The little English that reading a prompt needs: negations, sides, postures and word stems."""

import re

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_EMPHATIC = re.compile(
    r"\b(can'?t|cannot|couldn'?t|won'?t) (stop|help( but)?|resist)\b|\bnot only\b"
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
_SEATED = re.compile(r"\b(seated|sitting|sits|sat)\b(?! on the (floor|ground))")
_STANDING = re.compile(r"\b(stands?|standing)\b")
_FILLER = frozenset(
    "a an the he she they it him her them his hers their its your you i my we is are was were be "  # noqa: SIM905
    "been being has have had does do did doing someone somebody person man woman character figure "
    "guy himself herself themselves yourself please some then just very really of to that this "
    "and so".split()
)
# Words before which a sentence's main part may end, and after which it may begin.
_JOINTS = frozenset(
    "as while when because before after until at in on into onto with across along through toward "  # noqa: SIM905
    "towards from for by over under behind beside near past like and to".split()
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in "ran:run sat:sit fell:fall fallen:fall stood:stand threw:throw thrown:throw "  # noqa: SIM905
    "took:take gave:give got:get knelt:kneel lying:lie lay:lie dying:die shook:shake caught:catch "
    "swung:swing drank:drink ate:eat crept:creep leapt:leap shot:shoot held:hold feet:foot "
    "bent:bend spun:spin swept:sweep wept:weep dug:dig drew:draw rose:rise goes:go".split()
)
_MOST_PARTS = 8


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def affirmed(text: str) -> str:
    """A plain text without what it says not to do."""
    return _NEGATED.sub(" ", _EMPHATIC.sub(" ", text))


def side(text: str) -> int:
    """1 if a plain text says left, -1 if it says right, and 0 for neither or both."""
    named = {1 if found["left"] else -1 for found in _SIDE.finditer(_NO_SIDE.sub(" ", text))}
    return sum(named)


def posture(text: str) -> str | None:
    return "seated" if _SEATED.search(text) else "standing" if _STANDING.search(text) else None


def words(text: str) -> list[str]:
    """A plain text's words, without its sides."""
    return _WORD.findall(_SIDED_LIMB.sub(" ", text))


def meant(words: list[str]) -> tuple[str, ...]:
    """The words that carry meaning."""
    return tuple(word for word in words if word not in _FILLER)


def stems(words: list[str]) -> tuple[str, ...]:
    return tuple(map(_stem, meant(words)))


def parts(words: list[str]) -> list[str]:
    """The whole, and the stretches of it that may be the action without who and where."""
    starts = [0]
    while starts[0] < len(words) - 1 and words[starts[0]] in _FILLER:
        starts[0] += 1
    verbs = [i for i, w in enumerate(words[:6]) if i > starts[0] and re.search(r"[^s']s$", w)]
    starts += verbs[:2]
    stops = [len(words), *(i for i, word in enumerate(words) if word in _JOINTS)]
    found = (" ".join(words[start:stop]) for stop in stops for start in starts if stop > start)
    return list(dict.fromkeys(found))[:_MOST_PARTS]


def _stem(word: str) -> str:
    word = _IRREGULAR.get(word, word.removesuffix("'s"))
    word = re.sub(r"(?<=..)(ies|ied|ily)$", "y", word)
    word = re.sub(r"(?<=...)(ly|ing|ed|es|(?<!s)s)$", "", word)
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)e$", "", word))
