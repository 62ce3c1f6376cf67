"""Labels for a corpus: its own captions, and the actions found in its motion."""

from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray, IntArray, runs
from ...rigs.motion import Motion
from .actions import ACTIONS, Action
from .cues import Cues, read_cues
from .pack import Meaning
from .trials import Caption
from .wordings import swap_sides as swap_sides

# The corpus's own captions, all together, as a share of the training draws beside the actions'.
_CAPTION_SHARE = 75.0
# A caption describes the second that follows a frame, so it starts a little early and ends early.
_LEAD_FRAMES, _TRAIL_FRAMES = 8, 16

# What a row means: an action and the side that its wordings name, or a caption.
_Subject = tuple[Action, int] | str


class Labels:
    """Gathers label rows clip by clip."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int, int, _Subject, int]] = []

    def add(self, clip: int, motion: Motion, captions: Sequence[Caption]) -> None:
        """Label a clip and its mirror image. Caption times count from the clip's first frame."""
        frames = np.arange(len(motion))
        spans = [
            (frames >= caption.start * motion.fps - _LEAD_FRAMES)
            & (frames <= caption.end * motion.fps - _TRAIL_FRAMES)
            for caption in captions
        ]
        sides = read_cues(motion), read_cues(smpl.mirrored(motion))
        for action in ACTIONS:
            if fitting := [s for s, c in zip(spans, captions, strict=True) if action.fits(c.text)]:
                self._add_action(clip, sides, np.any(fitting, axis=0), action)
        for span, caption in zip(spans, captions, strict=True):
            for mirrored, text in enumerate((caption.text, swap_sides(caption.text))):
                self._add(clip, mirrored, span, text, steered=False)

    def _add_action(
        self, clip: int, sides: tuple[Cues, Cues], within: BoolArray, action: Action
    ) -> None:
        for left, cues in enumerate(sides):
            ahead, right = action.ahead(cues) & within, 1 - left
            if action.steered:
                self._add(clip, left, action.steered(cues) & within & ~ahead, (action, 0), True)
            if not ahead.any():
                continue
            found = [(right if action.right_handed else left, 0)]
            if action.texts(1):
                found += [(left, 1), (right, -1)] + [(right, 0)] * (not action.right_handed)
            for mirrored, side in found:
                self._add(clip, mirrored, ahead, (action, side), steered=False)

    def _add(
        self, clip: int, mirrored: int, mask: BoolArray, subject: _Subject, steered: bool
    ) -> None:
        self._rows += [(clip, mirrored, *run, subject, int(steered)) for run in runs(mask)]

    def finish(
        self, training: Container[int]
    ) -> tuple[IntArray, tuple[Meaning, ...], tuple[str, ...]]:
        """The pack's labels, meanings and texts. Only the ``training`` clips decide the shares."""
        subjects = dict.fromkeys(row[4] for row in self._rows)
        worded = {s: s[0].texts(s[1]) for s in subjects if not isinstance(s, str)}
        # Where a caption is just an action's name, the action's own frames say it better.
        names = {text for texts in worded.values() for text in texts}
        captions = {s: (s,) for s in subjects if isinstance(s, str) and s.lower() not in names}
        frames: Counter[_Subject] = Counter()
        for clip, _, start, stop, subject, _ in self._rows:
            frames[subject] += (stop - start) * (clip in training and subject in captions)
        # By the square root, a rare caption is drawn more often than its length would have it.
        total = sum(count**0.5 for count in frames.values()) or 1.0

        every = (text for own in (*worded.values(), *captions.values()) for text in own)
        texts = {text: index for index, text in enumerate(dict.fromkeys(every))}
        meanings: dict[_Subject, Meaning] = {}
        for (action, side), own in worded.items():
            share = action.share / (3 if action.texts(1) else 1)
            indices = tuple(texts[text] for text in own)
            meanings[action, side] = Meaning(share, indices, action.name, side, action.plain)
        for text in captions:
            meanings[text] = Meaning(_CAPTION_SHARE * frames[text] ** 0.5 / total, (texts[text],))
        used = {subject: index for index, subject in enumerate(meanings)}
        rows = [(*row[:4], used[row[4]], row[5]) for row in self._rows if row[4] in used]
        return np.array(rows, dtype=np.int64).reshape(-1, 6), tuple(meanings.values()), tuple(texts)
