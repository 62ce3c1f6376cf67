"""Labels for a corpus: its own captions, and the actions found in its motion."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, IntArray, runs
from ...rigs.motion import Motion
from .actions import ACTIONS
from .cues import read_cues
from .pack import Meaning
from .trials import Caption

_SIDES = {"left": "right", "right": "left", "counterclockwise": "clockwise"}
_SIDES |= {"clockwise": "counterclockwise", "anticlockwise": "clockwise"}
_SIDE = re.compile(r"\b(left|right(?! angle)|(counter[- ]?|anti[- ]?)?clockwise)\b", re.IGNORECASE)
# The corpus's own captions, all together, as a share of the training draws beside the actions'.
_CAPTION_SHARE = 45.0
# A caption describes the second that follows a frame, so it starts a little early and ends early.
_LEAD_FRAMES, _TRAIL_FRAMES = 8, 16

_Phrases = tuple[str, ...]


def swap_sides(text: str) -> str:
    """The caption of the mirrored motion."""
    return _SIDE.sub(lambda word: _SIDES[re.sub("[- ]", "", word[0].lower())], text)


class Labels:
    """Gathers label rows clip by clip."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int, int, _Phrases, int]] = []
        self._shares: dict[_Phrases, float] = {}
        self._caption_frames: Counter[_Phrases] = Counter()

    def add(self, clip: int, motion: Motion, captions: Sequence[Caption]) -> None:
        """Label a clip and its mirror image. Caption times count from the clip's first frame."""
        frames = np.arange(len(motion))
        spans = [
            (frames >= caption.start * motion.fps - _LEAD_FRAMES)
            & (frames <= caption.end * motion.fps - _TRAIL_FRAMES)
            for caption in captions
        ]
        found = set()
        for mirrored, cues in enumerate((read_cues(motion), read_cues(smpl.mirrored(motion)))):
            for action in ACTIONS:
                fitting = [s for s, c in zip(spans, captions, strict=True) if action.fits(c.text)]
                if not fitting:
                    continue
                within, phrases = np.any(fitting, axis=0), tuple(action.phrases.split("|"))
                ahead = action.ahead(cues) & within
                if ahead.any():
                    found.update(phrases)
                self._add_action(clip, mirrored, ahead, phrases, action.share, steered=False)
                if action.steered:
                    steered = action.steered(cues) & within & ~ahead
                    self._add_action(clip, mirrored, steered, phrases, action.share, steered=True)
        for span, caption in zip(spans, captions, strict=True):
            # Where the caption is just an action's name, the action's frames say it better.
            if caption.text.lower() not in found:
                for mirrored, text in enumerate((caption.text, swap_sides(caption.text))):
                    self._add(clip, mirrored, span, (text,), steered=False)
                    self._caption_frames[(text,)] += int(span.sum())

    def _add_action(
        self,
        clip: int,
        mirrored: int,
        mask: BoolArray,
        phrases: _Phrases,
        share: float,
        steered: bool,
    ) -> None:
        other_side = tuple(map(swap_sides, phrases))
        self._shares[phrases] = self._shares[other_side] = share
        self._add(clip, mirrored, mask, phrases, steered)
        if other_side != phrases:
            self._add(clip, 1 - mirrored, mask, other_side, steered)

    def _add(
        self, clip: int, mirrored: int, mask: BoolArray, phrases: _Phrases, steered: bool
    ) -> None:
        self._rows += [(clip, mirrored, *run, phrases, int(steered)) for run in runs(mask)]

    def finish(self) -> tuple[IntArray, tuple[Meaning, ...], tuple[str, ...]]:
        """The pack's labels, meanings and texts."""
        # By the square root, a rare caption is drawn more often than its length would have it.
        roots = {phrases: count**0.5 for phrases, count in self._caption_frames.items()}
        total = sum(roots.values()) or 1.0
        shares = self._shares | {p: _CAPTION_SHARE * root / total for p, root in roots.items()}
        used = {phrases: i for i, phrases in enumerate(dict.fromkeys(r[4] for r in self._rows))}
        texts = {text: i for i, text in enumerate(dict.fromkeys(t for p in used for t in p))}
        meanings = tuple(Meaning(shares[p], tuple(texts[text] for text in p)) for p in used)
        rows = [(*row[:4], used[row[4]], row[5]) for row in self._rows]
        return np.array(rows, dtype=np.int64).reshape(-1, 6), meanings, tuple(texts)
