"""The short list of phrases that stands for what a model was trained on."""

import json
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from .pack import Pack

_BYTES = 24_000
# A meaning that is drawn less often than this is seen too seldom to be learned.
_LEAST_SHARE = 0.0006
# A text this much like a listed one, by their cosine, adds nothing.
_SAME = 0.8


def known_phrases(pack: Pack, earlier: Sequence[str] = ()) -> list[str]:
    """Texts of the training split that differ from each other, the most trained first.

    Args:
        earlier: The list of the weights that are being fine-tuned, which follows the pack's own.
    """
    training = [index for index, clip in enumerate(pack.clips) if clip.split == "train"]
    used = np.unique(pack.labels[np.isin(pack.labels[:, 0], training), 4])
    meanings = sorted((pack.meanings[index] for index in used), key=lambda each: -each.share)
    least = min(_LEAST_SHARE * sum(each.share for each in meanings), meanings[0].share / 2)
    wordings = [each.texts for each in meanings if each.share >= least]
    # Each meaning has its first and plainest wording before any has a second.
    queue = [text for row in zip_longest(*wordings) for text in row if text is not None]
    # Single words cost little, and `Vocabulary` looks for them in prompts.
    queue.sort(key=lambda text: " " in pack.texts[text])
    nearest, phrases, size = np.full(len(pack.texts), -1.0), [], 0
    for text in queue:
        cost = len(json.dumps(json.dumps(pack.texts[text])))
        if nearest[text] < _SAME and size + cost <= _BYTES:
            nearest = np.maximum(nearest, pack.text_features @ pack.text_features[text])
            phrases.append(pack.texts[text])
            size += cost
    return list(dict.fromkeys([*phrases, *earlier]))
