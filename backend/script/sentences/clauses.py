"""Cutting a line into clauses, and putting them in the order in which they happen."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .. import grammar
from ..grammar import DETERMINERS, PRONOUNS, listed

_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_TOKEN = re.compile(r"\d+\.\d+|[^\W_]+(?:['-][^\W_]+)*|[.;:!?\n]|[,()—\N{EN DASH}]|\s-+\s|&|\+")
# A screenplay's scene heading, and what it says of a character in brackets after the name.
_HEADING = re.compile(r"\b(INT|EXT)\b[./A-Z\d'\N{EN DASH}— -]*(\.|$)|(?<=[A-Z]{2}) \(.*?\)", re.M)
_STOPS = frozenset(".;:!?\n")
_AT_ONCE = "simultaneously"
_THE_ACTOR = "(him|her|them|the character)"
# Ways to say a link, each with the one word that stands for it.
_SYNONYMS = (
    (r"^(first|firstly)\b|\b(after (that|which|this)|afterwards?|followed by|only to)\b", "then"),
    (r"\b(next(?! to\b)(?<!the next)|finally|lastly|eventually)\b|-?>|→", "then"),
    (r"\b(whilst|meanwhile|all the while)\b|\+", "while"),
    (r"\b(as soon as|having|upon|once(?= (s?he|they|i|the)\b))", "after"),
    (r"\b(for )?a (little |short )?while\b", "awhile"),
    (r"\b(at the same time|simultaneously)\b", _AT_ONCE),
    (r",? (taking|using)(?= (\w+ ){1,2}(steps|strides)\b)", "with"),
    (r"\b(that|where)(?= (s?he|they)\b)", "then"),
    (r"\b(go(es)? )?from an? (\w+) (in)?to(?= an? )", r"\3 then"),
    ("&", "and"),
    # These say nothing: a title's full stop, and how an order is introduced.
    (r"\b(dr|mr|mrs|ms|st|sgt|prof)\.", ""),
    (r"^\s*((can|could) you |please )+", ""),
    (rf"^\s*((i|we)('d like| want| need)|have|make|let|tell) {_THE_ACTOR}( to)? (?!way)", ""),
    (r"\bwho (is|was|has been)\b", ""),
    (r"\b(s?he|they)('s|'re)(?= \w+ing\b)", r"\1 is"),
    (r"\b(s?he|they)'ll\b", r"\1"),
    (r"\b(trying|careful|so as|taking care) not to\b", "not"),
    (r"\b(\d{1,3})x\b", r"\1 times"),
)
_LINKS = listed("and then but so until while as when before after")
_SUBORDINATE = {"as": "while", "when": "after"} | {w: w for w in ("while", "before", "after")}
_AUXILIARIES = listed("is are was were am will should must can has have had")
_NEGATIONS = re.compile(r"\w+n't|not|never|no|neither|cannot|dont|doesnt|without|instead|rather")
# These only say that the verb after them begins or goes on.
_ASPECT = re.compile(
    r"^(((start|begin|keep|continue|resume|proceed|decide|tr[yi]|attempt|manage|need)\w*|began|kept"
    r"|carries on|carry on|goes on|bursts? out|(takes?|sets?) off)"
    r"( on)? (to (?!the |a )|(?=\w+ing\b))"
    r"|(goes|go|comes?) (?=\w+ing\b)|(goes|go) to (?=sleep|sit|lie|stand|pick)"
    r"|((goes|go|gets?) back|returns?) to (?=\w+ing\b))"
)
_PAIRS = (
    "back forth",
    "to fro",
    "up down",
    "round round",
    "over over",
    "again again",
    "left right",
)
_BODY = listed("hands hand arms arm head eyes knees legs shoulders fists chin face back feet")
_BARE_BODY = [[part] for part in _BODY]
_SUBJECTS = listed("he she they")
_ADVERBS = listed(
    "now just also still again first very too even soon later both all only well then"
)
PREPOSITIONS = listed(
    "to toward towards at on onto in into across along through from for by over under behind "
    "beside near past like with around round of off out up down away against before after next"
)
_PARTICLES = listed("in out off around round away by along about down up past over")
_NOT_VERBS = DETERMINERS | PREPOSITIONS - {"round"} | listed("left right one once twice it this")
_NOUNS = listed(
    "building ceiling railing landing painting opening clearing crossing morning evening dining "
    "living parking something nothing anything everything thing king ring swing spring string "
    "work bed school stage camera side music attention rest safety shore face cover"
)

# The commas and links before some words, and those words.
_Piece = tuple[list[str], list[str]]


@dataclass
class Clause:
    """Attributes:
    words: From its verb on, and then any adverbs that came before that.
    link: How it stands to its main clause: ``then``, ``while``, ``before`` or ``after``.
    leads: Whether that main clause comes after it.
    asides: Phrases without a verb that commas or "and" set beside it.
    is_joined: Whether nothing but "and" or "to" is between it and the clause before.
    """

    words: list[str]
    subject: list[str] = field(default_factory=list)
    link: str = "then"
    leads: bool = False
    asides: list[list[str]] = field(default_factory=list)
    is_joined: bool = False


class Splitter:
    """Args:
    phrases: The repertoire's wordings, from which the verbs are known.
    is_phrase: Whether some words are, as they stand, the wording of one action.
    carries: Whether a verb is a way to go or to stay, during which something else may be done.
    """

    def __init__(
        self,
        phrases: Sequence[str],
        is_phrase: Callable[[Sequence[str]], bool],
        carries: Callable[[str], bool],
    ) -> None:
        openings = [grammar.plain(text).split()[:2] for text in phrases]
        self._verbs = {grammar.stem(own[0]) for own in openings}
        self._sure_verbs = {grammar.stem(own[0]) for own in openings if _is_third(own[0])}
        self._openings = {tuple(map(grammar.stem, own)) for own in openings}
        self._is_phrase, self._carries = is_phrase, carries

    def split(self, line: str, people: Container[str] = ()) -> list[list[Clause]]:
        """The line's moments in order. Each is one clause, or several that happen at once.

        Args:
            people: Words that are characters' names.
        """
        sentences = (self._clauses(pieces, people) for pieces in _sentences(line))
        return [moment for clauses in sentences for moment in _in_order(clauses)]

    def _clauses(self, pieces: list[_Piece], people: Container[str]) -> list[Clause]:
        found: list[Clause] = []
        early: list[list[str]] = []
        for joint, words in self._with_subject(pieces, people):
            last = found[-1] if found else None
            both = [*last.words, *joint, *words] if last else []
            if last and joint in (["and"], ["then"]) and self._is_idiom(last, joint, words):
                last.words = both
            elif clause := self._clause(joint, words, last, people):
                if clause.subject and joint == [","] and all(map(_is_lead_in, found)):
                    early += [own for each in found for own in (each.words, *each.asides)]
                    found = []
                if early and "then" in joint and early[0][0] not in PREPOSITIONS:
                    # "A cartwheel, then a backflip" has no verb.
                    found, early = [Clause(own) for own in early], []
                clause.asides, early = early, []
                found += self._parted(clause)
            elif self._is_listed_action(joint if last else [",", *joint], words):
                link = next((word for word in joint if word in ("before", "after")), "then")
                found.append(Clause(words, link=link, leads=link != "then" and not last))
            elif last and not {",", "and", "then"} & set(joint):
                last.words = both
            else:
                (last.asides if last else early).append([w for w in joint if w != ","] + words)
        if not found:
            return [Clause([w for w in words if w not in _LINKS] or words) for words in early]
        if all(_is_participle(clause.words[0]) and not clause.subject for clause in found):
            for clause, (joint, _) in zip(found, pieces, strict=False):
                clause.link = clause.link if _SUBORDINATE.keys() & joint else "then"
        return found

    def _with_subject(self, pieces: list[_Piece], people: Container[str]) -> list[_Piece]:
        """ "Tom, out of breath, sits" is "out of breath, Tom sits"."""
        verb = next((at for at, (_, words) in enumerate(pieces) if _is_third(words[0])), 0)
        if verb < 2 or any(joint != [","] for joint, _ in (pieces[1], pieces[verb])):
            return pieces
        joint, name = pieces[0]
        is_name = name[0] in DETERMINERS or (len(name) == 1 and not self._is_sure(name[0]))
        between = (self._after_subject(words, people) for _, words in pieces[:verb])
        if joint or not is_name or any(between):
            return pieces
        joined = ([","], name + pieces[verb][1])
        return [([], pieces[1][1]), *pieces[2:verb], joined, *pieces[verb + 1 :]]

    def _is_idiom(self, last: Clause, joint: list[str], words: list[str]) -> bool:
        """As "back and forth" is, or "trips and falls"."""
        pair = f"{last.words[-1]} {words[0]}"
        is_pair = pair in _PAIRS and joint == ["and"]
        return is_pair or self._is_phrase([*last.words, *joint, *words])

    def _is_listed_action(self, joint: list[str], words: list[str]) -> bool:
        """As in "a nod and a shrug", or "does a jump, two squats"."""
        is_counted = words[0] in ("a", "an", *grammar.NUMBERS) or words[0].isdigit()
        nouns = [word for word in words[1:] if word not in (*grammar.NUMBERS, "of", "more")]
        is_action = "steps" in nouns or self._is_phrase(nouns[-2:])
        if words[0] in ("once", "twice"):
            return "and" in joint
        return is_counted and is_action and bool({",", "and"} & set(joint))

    def _clause(
        self, joint: list[str], words: list[str], last: Clause | None, people: Container[str]
    ) -> Clause | None:
        subordinate = next((_SUBORDINATE[w] for w in reversed(joint) if w in _SUBORDINATE), None)
        start = next((at for at, word in enumerate(words) if not _is_adverb(word)), len(words))
        adverbs, words = words[:start], words[start:]
        verb = self._after_subject(words, people) if words else 0
        subject, words = words[:verb], words[verb:]
        has_auxiliary = False
        while len(words) > 1 and (_is_adverb(words[0]) or self._is_auxiliary(words)):
            has_auxiliary |= not _is_adverb(words[0])
            adverbs, words = adverbs + words[:1] * _is_adverb(words[0]), words[1:]
        said, has_aspect = _ASPECT.subn("", " ".join(words))
        words = said.split()
        is_next = "then" in joint and not subordinate
        if not (words or subject or is_next):
            return None
        if not (subject or is_next or has_aspect or self._is_verb(words, joint, last)):
            return None
        # "Crossing the road" has a verb, though a crossing is a thing.
        has_object = said.partition(" ")[0].endswith("ing") and DETERMINERS & set(words[1:2])
        is_participle = _is_participle("".join(words[:1])) or bool(has_object)
        if (subordinate or "until" in joint) and not (subject or is_participle):
            return None
        link = subordinate or "then"
        if not (subordinate or subject or has_auxiliary or is_next) and is_participle:
            link = last.link if last and "and" in joint and last.link == "while" else "then"
            link = link if "and" in joint else "while"
        elif joint[-1:] == ["when"] and last and last.subject and _is_participle(last.words[0]):
            # "He is walking when he trips."
            link, subordinate = "then", None
        leads = link != "then" and (last is None or last.leads or "then" in joint)
        leads |= bool(subordinate) and bool({"and", "but"} & set(joint))
        words = words + [word for word in adverbs if word not in _ADVERBS - {"very", "again"}]
        return Clause(words or adverbs, subject, link, leads, is_joined=joint == ["and"])

    def _is_auxiliary(self, words: list[str]) -> bool:
        """Not in "is punched", "has a seat" or "is not running", where it has a meaning."""
        if words[0] not in _AUXILIARIES or _NEGATIONS.fullmatch(words[1]):
            return False
        following = next((word for word in words[1:] if not _is_adverb(word)), "")
        return _is_participle(following) or words[0] in ("will", "should", "must", "can")

    def _is_verb(self, words: list[str], joint: list[str], last: Clause | None) -> bool:
        """Whether a piece without a subject starts with a verb."""
        first, following = words[0], "".join(words[1:2])
        if first in _AUXILIARIES or _NEGATIONS.fullmatch(first):
            return True
        if first in _NOT_VERBS or first[0].isdigit():
            return False
        if first in _BODY and not following.startswith(("the", "over", "for", "to", "it", "away")):
            takes_object = following in DETERMINERS or words[2:3] in (["a"], ["the"])
            if last and not takes_object and not (following and self._is_phrase(words[:2])):
                return False
        is_known = grammar.stem(first) in self._verbs
        if last is None:
            return not (first.endswith("ed") and len(words) == 1)
        if _is_participle(first) or (first.endswith("ing") and following in DETERMINERS):
            return True
        if _is_third(last.words[0]):
            return _is_third(first) or (first in grammar.IRREGULAR and "and" in joint)
        # After "the cup and", a word that is not known as a verb is another noun.
        return is_known or "," in joint or not DETERMINERS & set(last.words[-2:])

    def _after_subject(self, words: list[str], people: Container[str]) -> int:
        """How many of the words are a subject."""
        first = words[0]
        if first in PRONOUNS:
            return int(len(words) > 1)
        if first in _AUXILIARIES | PREPOSITIONS or _NEGATIONS.fullmatch(first):
            return 0
        is_phrase = first in DETERMINERS
        if not is_phrase and first not in people and grammar.stem(first) in self._verbs:
            # "Bob nods" has a subject, and "shake hands" has none.
            opening = tuple(map(grammar.stem, words[:2]))
            if _is_third(first) or _is_participle(first) or opening in self._openings:
                return 0
            second = next((word for word in words[1:] if not _is_adverb(word)), "")
            return int(_is_third(second) and second not in _BODY and self._is_sure(second))
        places = []
        for at, (before, word) in enumerate(pairwise(words[:9]), 1):
            if word in PREPOSITIONS - {"in", "of", "with" * is_phrase} or (
                word in DETERMINERS and at == 1 and not is_phrase
            ):
                break
            if before not in DETERMINERS and not before.endswith("'s") and not _is_adverb(word):
                if word in _AUXILIARIES or _NEGATIONS.fullmatch(word) or word in ("does", "did"):
                    places.append((0, at))
                elif _is_third(word) or word.endswith("ed") or word in grammar.IRREGULAR:
                    places.append((0 if self._is_sure(word) and word[-2:] != "ed" else 1, at))
                elif before in _BODY and _is_third(before) and self._is_sure(word):
                    places.append((0, at))
                elif is_phrase and (_is_third(before) or before == "them") and self._is_sure(word):
                    places.append((2, at))
        rank, verb = min(places, default=(0, 0))
        is_verb_itself = _is_third(first) and rank and first not in people and not is_phrase
        is_number = first[0].isdigit() or any(word in grammar.NUMBERS for word in words[:2])
        if is_verb_itself or _is_participle(first) or (is_number and verb == len(words) - 1):
            return 0
        while verb > 1 and _is_adverb(words[verb - 1]):
            verb -= 1
        return verb

    def _is_sure(self, word: str) -> bool:
        return grammar.stem(word) in self._sure_verbs

    def _parted(self, clause: Clause) -> Iterator[Clause]:
        """Part "runs off screaming" and "kneels to pray", which have no word between clauses."""
        words = clause.words
        if not self._is_phrase(words):
            for at, (before, word) in enumerate(pairwise(words), 1):
                if _NEGATIONS.fullmatch(before):
                    break
                if word in _NOUNS or word in _NOT_VERBS:
                    continue
                is_free = before not in DETERMINERS | PREPOSITIONS - _PARTICLES
                if _is_participle(word) and is_free and not grammar.is_stopping(before):
                    later, cut = Clause(words[at:], link="while"), at
                elif before == "to" and self._is_sure(word) and not _is_third(word):
                    later, cut = Clause(words[at:], is_joined=True), at - 1
                else:
                    continue
                if not self._carries(words[0]):
                    break
                clause.words = words[:cut]
                yield clause
                yield from self._parted(later)
                return
        yield clause


def _sentences(line: str) -> Iterator[list[_Piece]]:
    """Each sentence's pieces."""
    line = _HEADING.sub(" ", line)
    # What a character says is no direction, unless it is all that there is.
    text = _QUOTED.sub(" ", line) if _TOKEN.search(_QUOTED.sub("", line)) else line
    text = "\n".join(map(grammar.plain, text.splitlines()))
    for pattern, word in _SYNONYMS:
        text = re.sub(pattern, f" {word} ", text)
    tokens = _TOKEN.findall(text)
    pieces: list[_Piece] = [([], [])]
    for token, following in zip([*tokens, "."], [*tokens[1:], ".", "."], strict=False):
        is_comparison = token == "as" and (following in ("if", "though") or "as" in pieces[-1][0])
        if token in _STOPS:
            yield [piece for piece in pieces if piece[1]]
            pieces = [([], [])]
        elif (token in _LINKS and not is_comparison) or not token[0].isalnum():
            pieces += [([], [])] * bool(pieces[-1][1])
            pieces[-1][0].append(token if token in _LINKS else ",")
        elif token in _SUBJECTS and _opens(*pieces[-1]):
            pieces.append(([","], [token]))
        else:
            pieces[-1][1].append(token)


def _opens(joint: list[str], words: list[str]) -> bool:
    """Whether a piece would have a comma before a subject, as "after bowing" has."""
    if not words or words[-1] in ("if", "though", "like") or all(map(_is_adverb, words)):
        return False
    return bool(_SUBORDINATE.keys() & joint) or words[0] in PREPOSITIONS or _is_participle(words[0])


def _is_lead_in(clause: Clause) -> bool:
    """As "angry" and "arms crossed" are, before a subject."""
    verb = clause.words[0]
    is_order = not clause.subject and clause.link == "then" and not _is_third(verb)
    return is_order or (verb in _BODY and not clause.subject) or clause.subject[:1] in _BARE_BODY


def _in_order(clauses: list[Clause]) -> list[list[Clause]]:
    moments: list[list[Clause]] = []
    waiting: list[Clause] = []
    for clause in clauses:
        at_once = _AT_ONCE in clause.words
        clause.words = [word for word in clause.words if word != _AT_ONCE] or clause.words
        if clause.leads and clause.link != "after":
            waiting.append(clause)
        elif moments and (clause.link == "while" or at_once):
            moments[-1].append(clause)
        elif moments and clause.link == "after" and not clause.leads:
            moments.insert(-1, [clause])
        else:
            moments.append([*(each for each in waiting if each.link == "while"), clause])
            moments += [[each] for each in waiting if each.link != "while"]
            waiting = []
    return moments + [[each] for each in waiting]


def _is_third(word: str) -> bool:
    """Whether it ends as a verb does after "she"."""
    return word not in ("his", "this") and bool(re.search(r"..(?<![s'u])(?<!ward)s$", word))


def _is_participle(word: str) -> bool:
    return word.endswith("ing") and word not in _NOUNS and bool(re.search("[aeiouy].*ing$", word))


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or grammar.is_manner(word)
