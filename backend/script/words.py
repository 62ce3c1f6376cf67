"""Reading which action a prompt asks for, or that it asks for none that is known.

An encoder alone finds "milks a cow" as near to "acts like a cow" as "applauds" is to "claps".
So its similarity is weighed together with the words that the prompt and a phrase share, the main
verb above all, and each action competes with a list of things that are not known, and with a fixed
bar.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

import numpy as np
from torch import Tensor

from ...rigs.arrays import FloatArray
from . import grammar
from .repertoire import IDLE, TAUGHT, Repertoire

_Key = TypeVar("_Key", bound=Hashable)

_OFFERS, _REMEMBERED, _MOST_WORDS = 3, 4096, 64
# Fitted by logistic regression to model-labelled prompts that are no part of the prompt suite, in
# the order of `Words.evidence`.
_PHRASE_WEIGHTS = np.array([2.5, 2.9, 1.3, 1.6])
_ACTION_WEIGHTS = np.array([13.1, 6.3, 2.0, 1.1, -3.7])
# The bar matters where a repertoire has no list of unknown things, so it was set on small ones.
_BAR = 9.5
# A taught action has few wordings to be found by, so it stands above the best-worded.
_TAUGHT_STANDING = 6.0
# An action is acted only if it is at least this likely to be what was meant.
_SURE = 0.45


@dataclass(frozen=True)
class Reading:
    """Attributes:
    action: None if the prompt asks for nothing that is known.
    side: 1 for left, -1 for right, and 0 if it names neither.
    posture: The one that it names, if any.
    nearest: The actions that are most like it, the likeliest first, unless it is a wording.
    sureness: How likely it is that the action is the one that was meant.
    """

    action: str | None
    side: int = 0
    posture: str | None = None
    nearest: tuple[str, ...] = ()
    sureness: float = 1.0


class Words:
    """Args:
    features: Unit vectors of the repertoire's phrases.
    encode: Gives those of other texts.
    """

    def __init__(
        self, repertoire: Repertoire, features: Tensor, encode: Callable[[Sequence[str]], Tensor]
    ) -> None:
        self._names = [action.name for action in repertoire.actions]
        self._features, self._encode = features.float().numpy(), encode
        phrases = repertoire.phrases
        texts = [grammar.plain(text) for text, _ in phrases]
        words = [grammar.words(text) for text in texts]
        stems = [grammar.stems(own) for own in words]
        self._verbs = grammar.openers(texts)
        # Each action's phrases are a group, whose first is its name. So is each unknown thing.
        sizes = [1 + len(action.wordings) for action in repertoire.actions]
        self._sizes = np.array(sizes + [1] * len(repertoire.unknown))
        self._firsts = np.cumsum(self._sizes) - self._sizes
        # Of phrases that read the same, a name wins, and then the earliest.
        order = [*reversed(range(len(phrases))), *self._firsts[: len(sizes)]]
        self._exact = {stems[index]: phrases[index][1] for index in order}
        # "hand on hip" and "hands on hips" have the same stems.
        self._spelled = {grammar.meant(words[index]): phrases[index][1] for index in order}
        # A well-worded action is likelier to be meant, and so is one that the animator taught.
        taught = [action.category == TAUGHT for action in repertoire.actions]
        self._standing = np.log(self._sizes)
        self._standing[np.flatnonzero(taught)] = _TAUGHT_STANDING
        self._groups = np.arange(len(self._sizes)).repeat(self._sizes)
        centres = np.add.reduceat(self._features, self._firsts)
        self._centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)

        # The phrases that have a stem, that have two stems in a row, and that start with a stem.
        self._having = _index(set(own) for own in stems)
        self._pairing = _index(set(pairwise(own)) for own in stems)
        self._opening = _index(own[:1] for own in stems)
        groups = self._groups.tolist()
        self._rarity = {
            stem: float(np.log(1 + 1500 / len({groups[i] for i in having})) / 7)
            for stem, having in self._having.items()
        }
        self._masses = np.array([sum(self._rarity[s] for s in set(own)) + 1e-6 for own in stems])
        self.read = lru_cache(_REMEMBERED)(self._read)

    def nearest(self, prompt: str, count: int) -> list[str]:
        """The actions that are most like a prompt, the likeliest first."""
        return self._ranked(self._scores(grammar.plain(prompt)), count)

    def is_listed(self, prompt: str) -> bool:
        """Whether it is, but for its endings and small words, a wording or an unknown thing."""
        return grammar.stems(grammar.words(grammar.plain(prompt))) in self._exact

    def evidence(self, text: str) -> tuple[FloatArray, FloatArray]:
        """What speaks for each phrase, shape (phrases, 4), and each group, shape (groups, 5).

        A phrase has its similarity to a plain text's gist, the share of its stems that are in the
        text's predicate, whether it has the same verb, and how many pairs of stems it shares. A
        group has its centre's similarity to the whole text, the share of the text's stems that it
        has, its share of the phrases with that verb, its standing, and whether it is an action.
        """
        words = grammar.words(text)[:_MOST_WORDS]
        predicate = grammar.predicate(text, self._verbs)[:_MOST_WORDS]
        whole, gist = self._encode([" ".join(words), grammar.gist(predicate)]).numpy()
        stems, done = grammar.stems(words), grammar.stems(predicate)

        shared, same_verb, pairs = np.zeros((3, len(self._features)))
        for stem in self._rarity.keys() & done:
            shared[self._having[stem]] += self._rarity[stem]
        same_verb[self._opening.get(done[0], []) if done else []] = 1
        for pair in self._pairing.keys() & pairwise(stems):
            pairs[self._pairing[pair]] += 1
        phrases = [self._features @ gist, shared / self._masses, same_verb, pairs]

        covered = np.zeros(len(self._sizes))
        for stem in self._rarity.keys() & stems:
            covered[self._groups[self._having[stem]]] += self._rarity[stem]
        covered /= sum(self._rarity.get(stem, 1.0) for stem in set(stems)) + 1e-6
        verb_share = np.add.reduceat(same_verb, self._firsts) / (same_verb.sum() + 1)
        known = np.arange(len(covered)) < len(self._names)
        groups = [self._centres @ whole, covered, verb_share, self._standing, known]
        return np.stack(phrases, axis=1), np.stack(groups, axis=1)

    def _scores(self, text: str) -> FloatArray:
        phrases, groups = self.evidence(text)
        best: FloatArray = np.maximum.reduceat(phrases @ _PHRASE_WEIGHTS, self._firsts)
        return best + groups @ _ACTION_WEIGHTS

    def _ranked(self, scores: FloatArray, count: int) -> list[str]:
        return [self._names[index] for index in np.argsort(-scores[: len(self._names)])[:count]]

    def _sideways(self, stems: tuple[str, ...]) -> str | None:
        ways = (self._exact.get((stems[0], *grammar.stems([way]))) for way in ("sideways", "aside"))
        return next(filter(None, ways), None)

    def _read(self, prompt: str) -> Reading:
        text = grammar.plain(prompt)
        words = grammar.words(text)
        if grammar.stems(words) not in self._exact and (kept := grammar.affirmed(text)) != text:
            text, words = kept, grammar.words(kept)
            if not set(grammar.stems(words)) & self._rarity.keys():
                return Reading(IDLE)
            negates = True
        else:
            negates = False
        side, posture, stems = grammar.side(text), grammar.posture(text), grammar.stems(words)
        if grammar.is_sideways(text) and (action := self._sideways(stems)):
            return Reading(action, side, posture)
        if stems and (action := self._spelled.get(grammar.meant(words)) or self._exact.get(stems)):
            return Reading(action, side, posture)
        scores = self._scores(text)
        odds = np.exp(np.append(scores, _BAR) - max(scores.max(), _BAR))
        known = odds[: len(self._names)]
        nearest = self._ranked(scores, _OFFERS)
        if stems and stems not in self._exact and known.max() > _SURE * odds.sum():
            return Reading(nearest[0], side, posture, tuple(nearest), known.max() / odds.sum())
        return (
            Reading(IDLE) if negates and len(stems) < 3 else Reading(None, nearest=tuple(nearest))
        )


def _index(keys: Iterable[Iterable[_Key]]) -> dict[_Key, list[int]]:
    """The indices of the phrases that have each key, from each phrase's keys."""
    found = defaultdict(list)
    for index, own in enumerate(keys):
        for key in own:
            found[key].append(index)
    return dict(found)
