"""Labels for a corpus: its own captions, and the actions found in its motion."""

import re
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, IntArray, runs
from ...rigs.motion import Motion
from .actions import ACTIONS, Action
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
        self._action_shares: dict[_Phrases, float] = {}

    def add(self, clip: int, motion: Motion, captions: Sequence[Caption]) -> None:
        """Label a clip and its mirror image. Caption times count from the clip's first frame."""
        frames = np.arange(len(motion))
        spans = [
            (frames >= caption.start * motion.fps - _LEAD_FRAMES)
            & (frames <= caption.end * motion.fps - _TRAIL_FRAMES)
            for caption in captions
        ]
        for mirrored, cues in enumerate((read_cues(motion), read_cues(smpl.mirrored(motion)))):
            for action in ACTIONS:
                fitting = [s for s, c in zip(spans, captions, strict=True) if action.fits(c.text)]
                if not fitting:
                    continue
                within = np.any(fitting, axis=0)
                ahead = action.ahead(cues) & within
                self._add_action(clip, mirrored, ahead, action, steered=False)
                if action.steered:
                    steered = action.steered(cues) & within & ~ahead
                    self._add_action(clip, mirrored, steered, action, steered=True)
        for span, caption in zip(spans, captions, strict=True):
            for mirrored, text in enumerate((caption.text, swap_sides(caption.text))):
                self._add(clip, mirrored, span, (text,), steered=False)

    def _add_action(
        self, clip: int, mirrored: int, mask: BoolArray, action: Action, steered: bool
    ) -> None:
        if not mask.any():
            return
        left = tuple(action.phrases.split("|"))
        right = tuple(map(swap_sides, left))
        sides = {right: (1 - mirrored if right != left else mirrored, action.share)}
        if action.right_handed:
            sides[tuple(text for text in left if text not in right)] = mirrored, action.share / 3
        else:
            sides[left] = mirrored, action.share
        for phrases, (side, share) in sides.items():
            self._action_shares[phrases] = share
            self._add(clip, side, mask, phrases, steered)

    def _add(
        self, clip: int, mirrored: int, mask: BoolArray, phrases: _Phrases, steered: bool
    ) -> None:
        self._rows += [(clip, mirrored, *run, phrases, int(steered)) for run in runs(mask)]

    def finish(
        self, training: Container[int]
    ) -> tuple[IntArray, tuple[Meaning, ...], tuple[str, ...]]:
        """The pack's labels, meanings and texts. Only the ``training`` clips decide the shares."""
        # Where a caption is just an action's name, the action's own frames say it better.
        names = {text for phrases in self._action_shares for text in phrases}
        kept = [
            r for r in self._rows if r[4] in self._action_shares or r[4][0].lower() not in names
        ]
        frames: Counter[_Phrases] = Counter()
        for clip, _, start, stop, phrases, _ in kept:
            counted = clip in training and phrases not in self._action_shares
            frames[phrases] += (stop - start) * counted
        # By the square root, a rare caption is drawn more often than its length would have it.
        total = sum(count**0.5 for count in frames.values()) or 1.0
        shares = {p: _CAPTION_SHARE * count**0.5 / total for p, count in frames.items()}
        shares |= self._action_shares
        used = {phrases: index for index, phrases in enumerate(frames)}
        texts = {text: i for i, text in enumerate(dict.fromkeys(t for p in used for t in p))}
        meanings = tuple(Meaning(shares[p], tuple(texts[text] for text in p)) for p in used)
        rows = [(*row[:4], used[row[4]], row[5]) for row in kept]
        return np.array(rows, dtype=np.int64).reshape(-1, 6), meanings, tuple(texts)
