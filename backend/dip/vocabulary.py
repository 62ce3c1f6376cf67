"""Which prompts are far from all that version 1 weights were taught."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from ...bridge.report import Span, Understood
from ...bridge.shot import Beat
from ...rigs.errors import shown

# The least cosine between a prompt and a phrase that it is taken to mean. Who and where lower it,
# so less will do where the prompt also has a word that is a phrase by itself, such as "crawl".
_NEAR, _NEAR_WITH_WORD = 0.62, 0.3
_GOING = ("go", "move", "come", "head")
# Phrases more alike than this are one offer.
_ALIKE = 0.7
_OFFERS, _LIKELIEST, _REMEMBERED = 3, 8, 4096
# Who acts is the same in most captions, and would make any two of them look alike.
_WHO = re.compile(
    r"\b(an?|the|s?he|they|his|her|their|is|are|some(one|body)|person|character|figure|(wo)?man)\b"
)


class Vocabulary:
    """Compares prompts with a model's phrases, of which it encodes only as many as it must.

    Args:
        phrases: As in the weights' provenance. With none, every prompt counts as known.
        encode: Gives texts' unit vectors, shape (texts, features).
    """

    def __init__(self, phrases: Sequence[str], encode: Callable[[Sequence[str]], Tensor]) -> None:
        self._phrases = {_gist(phrase): phrase for phrase in reversed(phrases)}
        self._encode, self._words = encode, {*map(_stem, [*self._phrases, *_GOING])}
        self._features: dict[str, Tensor] = {}
        self.offers = lru_cache(_REMEMBERED)(self._offers)

    def kind(self, text: str) -> str | None:
        return None

    def account(self, beats: Iterable[Beat]) -> tuple[list[Understood], list[Span]]:
        """Such weights have no list of actions, so there are only warnings."""
        warnings = []
        for beat in beats:
            if offers := ", ".join(map(shown, self.offers(beat.text))):
                text = (
                    f"The prompt {shown(beat.text)} is far from anything the model knows, so the "
                    f"take may show something else. The nearest it knows: {offers}."
                )
                warnings.append(Span(beat.frames, "prompt", text))
        return [], warnings

    def _offers(self, prompt: str) -> tuple[str, ...]:
        """The nearest phrases to a prompt that is far from them all. A known prompt has none."""
        gist = _gist(prompt)
        if not self._phrases or gist in self._phrases:
            return ()
        wanted, spelling = self._encode([gist])[0], _trigrams(gist)

        def overlap(phrase: str) -> float:
            own = _trigrams(phrase)
            return len(own & spelling) / len(own | spelling)

        # Most prompts are near a phrase that is spelled like them, which spares encoding the rest.
        gists = sorted(self._phrases, key=overlap, reverse=True)
        near = _NEAR_WITH_WORD if self._words & {*map(_stem, gist.split())} else _NEAR
        for count in (_LIKELIEST, 5 * _LIKELIEST, len(gists)):
            features = self._features_of(gists[:count])
            if (features @ wanted).max() >= near:
                return ()
        chosen: list[int] = []
        for index in (features @ wanted).argsort(descending=True).tolist():
            if len(chosen) < _OFFERS and (features[chosen] @ features[index] < _ALIKE).all():
                chosen.append(index)
        return tuple(self._phrases[gists[index]] for index in chosen)

    def _features_of(self, gists: list[str]) -> Tensor:
        # Texts of like length share a batch, so that little of it is padding.
        if new := sorted((gist for gist in gists if gist not in self._features), key=len):
            self._features.update(zip(new, self._encode(new), strict=True))
        return torch.stack([self._features[gist] for gist in gists])


def _gist(text: str) -> str:
    return " ".join(re.findall(r"[\w'-]+", _WHO.sub(" ", text.casefold())))


def _stem(word: str) -> str:
    return re.sub(r"(ing|es|ed|s|e)$", "", word)


def _trigrams(text: str) -> set[str]:
    padded = f"  {text} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}
