"""Reading which action a prompt asks for, or that it asks for none that is known.

An encoder alone finds "milks a cow" as near to "acts like a cow" as "applauds" is to "claps".
So its similarity is weighed together with the words that the prompt and a phrase share, and each
action competes with a list of things that are not known, and with a fixed bar.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch import Tensor

from ...rigs.arrays import FloatArray
from . import grammar
from .repertoire import IDLE, TAUGHT, Repertoire

_OFFERS, _REMEMBERED, _MOST_WORDS, _TAUGHT_WORDINGS = 3, 4096, 64, 40
# Fitted by logistic regression to model-labelled prompts that are no part of the prompt suite, in
# the order of `Words.evidence`.
_PHRASE_WEIGHTS = np.array([-1.7, 5.9, 3.9, -0.5, 0.6])
_ACTION_WEIGHTS = np.array([16.1, 12.4, 1.2, -3.3])
_BAR = 14.3
# An action is acted only if it is at least this likely to be what was meant.
_SURE = 0.65


@dataclass(frozen=True)
class Reading:
    """Attributes:
    action: None if the prompt asks for nothing that is known.
    side: 1 for left, -1 for right, and 0 if it names neither.
    posture: The one that it names, if any.
    nearest: Of an unknown prompt, the actions that are most like it, the likeliest first.
    """

    action: str | None
    side: int = 0
    posture: str | None = None
    nearest: tuple[str, ...] = ()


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
        stems = [grammar.stems(grammar.words(grammar.plain(text))) for text, _ in phrases]
        self._exact = {
            own: action for own, (_, action) in zip(stems[::-1], phrases[::-1], strict=True)
        }
        # Each action's phrases are a group, whose first is its name. So is each unknown thing.
        sizes = [1 + len(action.wordings) for action in repertoire.actions]
        self._sizes = np.array(sizes + [1] * len(repertoire.unknown))
        self._firsts = np.cumsum(self._sizes) - self._sizes
        self._exact |= {
            stems[first]: name for first, name in zip(self._firsts, self._names, strict=False)
        }
        # "hand on hip" and "hands on hips" have the same stems.
        self._spelled = {
            grammar.meant(grammar.words(grammar.plain(text))): action
            for text, action in [*phrases[::-1], *zip(self._names, self._names, strict=True)]
        }
        # A well-worded action is likelier to be meant, and so is one that the animator taught.
        taught = [action.category == TAUGHT for action in repertoire.actions]
        self._standing = np.log(self._sizes)
        self._standing[np.flatnonzero(taught)] = np.log(_TAUGHT_WORDINGS)
        self._groups = np.arange(len(self._sizes)).repeat(self._sizes)
        centres = np.add.reduceat(self._features, self._firsts)
        self._centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)

        self._having = defaultdict(list)
        for index, own in enumerate(stems):
            for stem in set(own):
                self._having[stem].append(index)
        groups = self._groups.tolist()
        self._rarity = {
            stem: float(np.log(1 + 1500 / len({groups[i] for i in having})) / 7)
            for stem, having in self._having.items()
        }
        self._masses = np.array([sum(self._rarity[s] for s in set(own)) + 1e-6 for own in stems])
        self.read = lru_cache(_REMEMBERED)(self._read)

    def nearest(self, prompt: str, count: int) -> list[str]:
        """The actions that are most like a prompt, the likeliest first."""
        words = grammar.words(grammar.plain(prompt))[:_MOST_WORDS] or [""]
        return self._ranked(self._scores(words), count)

    def evidence(self, words: list[str]) -> tuple[FloatArray, FloatArray]:
        """What speaks for each phrase, shape (phrases, 5), and each group, shape (groups, 4)."""
        parts = self._encode(grammar.parts(words) or [""]).numpy()
        alike, stems = self._features @ parts.T, set(grammar.stems(words))
        shared, grouped = np.zeros(len(alike)), np.zeros(len(self._sizes))
        for stem in stems & self._rarity.keys():
            shared[self._having[stem]] += self._rarity[stem]
            grouped[self._groups[self._having[stem]]] += self._rarity[stem]
        contained, own = shared / self._masses, sum(self._rarity.get(s, 1.0) for s in stems) + 1e-6
        phrases = [alike[:, 0], alike.max(axis=1), contained, contained > 0.99, shared]
        known = np.arange(len(grouped)) < len(self._names)
        groups = [self._centres @ parts[0], grouped / own, self._standing, known]
        return np.stack(phrases, axis=1), np.stack(groups, axis=1)

    def _scores(self, words: list[str]) -> FloatArray:
        phrases, groups = self.evidence(words)
        best: FloatArray = np.maximum.reduceat(phrases @ _PHRASE_WEIGHTS, self._firsts)
        return best + groups @ _ACTION_WEIGHTS

    def _ranked(self, scores: FloatArray, count: int) -> list[str]:
        return [self._names[index] for index in np.argsort(-scores[: len(self._names)])[:count]]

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
        if stems and (action := self._spelled.get(grammar.meant(words)) or self._exact.get(stems)):
            return Reading(action, side, posture)
        scores = self._scores(words[:_MOST_WORDS])
        odds = np.exp(np.append(scores, _BAR) - max(scores.max(), _BAR))
        known = odds[: len(self._names)]
        nearest = self._ranked(scores, _OFFERS)
        if stems and stems not in self._exact and np.sort(known)[-2:].sum() > _SURE * odds.sum():
            return Reading(nearest[0], side, posture)
        return (
            Reading(IDLE) if negates and len(stems) < 3 else Reading(None, nearest=tuple(nearest))
        )
