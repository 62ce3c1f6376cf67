"""Drawing training windows from a pack."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ...rigs.contacts import speeds
from ...rigs.errors import InputError
from ..diffusion import features
from .pack import Pack
from .transitions import Transitions, match

_DRAWS_PER_FRAME = 2
_ONSET_WEIGHT = 5.0
# Of the transitions, the shares that leave the pose in which takes begin, and a plain action.
_FROM_REST, _FROM_PLAIN = 0.27, 0.25
_DRAWS_PER_TRANSITION = 3
# The chance that a text is withheld, by whether the window is a transition and the text plain.
# What is withheld most is what the model does with no text.
_WITHHELD = ((0.08, 0.35), (0.0, 0.12))


@dataclass(frozen=True)
class Windows:
    """A fixed list of draws, in which each window appears as often as it should be trained on.

    Attributes:
        rows: The feature rows of every clip and its mirror image, end to end.
        now: For each distinct window, the row on which its prefix ends.
        remaining: For each distinct window, how many frames its clip has after that row.
        draws: Rows of (window, text, needs a target). Those of recorded windows come first.
        plain: For each text, whether it is what a character should do with no text.
        transitions: The last of the distinct windows, if any.
    """

    prefix_frames: int
    future_frames: int
    rows: Tensor
    now: Tensor
    remaining: Tensor
    draws: Tensor
    text_features: Tensor
    plain: Tensor | None = None
    transitions: Transitions | None = None

    @property
    def recorded(self) -> int:
        """How many of the distinct windows are not transitions."""
        return len(self.now) - (len(self.transitions.into) if self.transitions else 0)

    @cached_property
    def _recorded_draws(self) -> int:
        return int((self.draws[:, 0] < self.recorded).sum())

    def frames(self, windows: Tensor, ahead: Tensor, columns: int = features.SIZE) -> Tensor:
        """The rows ``ahead`` frames from each window's present, as seen from that present."""
        now, rows = self.now[windows], self.rows[:, :columns]
        seen = features.relative(rows[now[:, None] + ahead], rows[now])
        if self.transitions:
            (fading,) = torch.where(windows >= self.recorded)
            which, ahead = windows[fading] - self.recorded, ahead.expand(len(now), -1)[fading]
            seen[fading] = self.transitions.over(seen[fading], rows, which, ahead)
        return seen

    def prefix_and_future(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        ahead = torch.arange(1 - self.prefix_frames, self.future_frames + 1, device=windows.device)
        rows = self.frames(windows, ahead)
        return rows[:, : self.prefix_frames], rows[:, self.prefix_frames :]

    def draw(self, count: int, recorded: bool = False) -> Tensor:
        """Rows of ``draws``; with ``recorded``, no transitions."""
        among = self._recorded_draws if recorded else len(self.draws)
        return self.draws[torch.randint(among, (count,), device=self.draws.device)]

    def withheld(self, windows: Tensor, texts: Tensor) -> Tensor:
        """The chance that each draw is learned without its text, shape (draws, 1)."""
        plain = torch.zeros_like(texts) if self.plain is None else self.plain[texts].long()
        return self.rows.new_tensor(_WITHHELD)[(windows >= self.recorded).long(), plain, None]


def draw_windows(
    pack: Pack,
    split: str,
    prefix_frames: int,
    future_frames: int,
    device: torch.device,
    transitions: float = 0.0,
) -> Windows:
    """Draw by each meaning's share, and within a meaning by how much the body does.

    Args:
        transitions: How many to try for each recorded draw. Some come to nothing.
    """
    starts, blocks, interest, remaining = {}, [], [], []
    total = 0
    for index, clip in enumerate(pack.clips):
        if clip.split == split and len(clip.motion) >= prefix_frames + future_frames:
            # A slice, so that the pack's own clips do not keep their kinematics cached.
            motion = clip.motion[:]
            activity = speeds(motion.positions, motion.fps).mean(axis=1)
            for mirrored, side in enumerate((motion, smpl.mirrored(motion))):
                starts[index, mirrored] = total
                blocks.append(torch.from_numpy(features.encode(side)).float())
                interest.append(clip.weight * _interest(activity, prefix_frames, future_frames))
                remaining.append(np.arange(len(motion))[::-1])
                total += len(motion)
    spans: dict[int, list[IntArray]] = {}
    for clip_index, mirrored, start, stop, meaning, steered in pack.labels.tolist():
        if (clip_index, mirrored) in starts:
            now = starts[clip_index, mirrored] + np.arange(start, stop)
            spans.setdefault(meaning, []).append(np.stack([now, np.full_like(now, steered)], 1))

    rng, weights = np.random.default_rng(0), np.concatenate([[], *interest])
    shares = sum(pack.meanings[meaning].share for meaning in spans) or 1.0
    drawn = [np.zeros((0, 4), dtype=int)]
    for meaning, found in spans.items():
        now, steered = np.concatenate(found).T
        chance = weights[now]
        # Steered windows are many, and must leave room for the action as it is without a target.
        if (excess := chance @ steered / max(chance @ (1 - steered), 1e-9)) > 1:
            chance = np.where(steered, chance / excess, chance)
        if chance.any():
            count = int(_DRAWS_PER_FRAME * total * pack.meanings[meaning].share / shares) + 1
            picks = rng.choice(len(now), count, p=chance / chance.sum())
            texts = rng.choice(pack.meanings[meaning].texts, count)
            drawn.append(np.stack([now[picks], texts, steered[picks], np.full(count, meaning)], 1))
    draws = np.concatenate(drawn)
    if not len(draws):
        raise InputError(
            f'The pack has no labelled "{split}" clip of {prefix_frames + future_frames} frames.'
        )
    plain = np.zeros(len(pack.texts), dtype=bool)
    plain[[text for meaning in pack.meanings if meaning.plain for text in meaning.texts]] = True

    count = int(transitions * len(draws) / _DRAWS_PER_TRANSITION)
    if count:
        rest = features.encode(smpl.standing(frames=prefix_frames + future_frames + 1))
        blocks.append(torch.from_numpy(rest).float())
    rows, fades = torch.cat(blocks), None
    blocks.clear()
    leaving, fading = np.zeros(0, dtype=int), np.zeros((0, 3), dtype=int)
    if count:
        at_rest = total + prefix_frames - 1
        fades, leaving, texts, rising = _transitions(
            rows, draws, plain, count, at_rest, future_frames
        )
        draws = np.concatenate([draws[:, :3], rising.repeat(_DRAWS_PER_TRANSITION, axis=0)])
        numbers = np.arange(len(leaving)).repeat(_DRAWS_PER_TRANSITION)
        fading = np.stack([numbers, texts.ravel(), 0 * numbers], axis=1)
    now, draws[:, 0] = np.unique(draws[:, 0], return_inverse=True)
    arrays = (
        np.concatenate([now, leaving]),
        np.concatenate([np.concatenate(remaining)[now], np.full_like(leaving, future_frames)]),
        np.concatenate([draws[:, :3], fading + np.array([len(now), 0, 0])]),
        pack.text_features.astype(np.float32),
        plain,
    )
    now_, left, drawn_, text_features, plain_ = (torch.from_numpy(a).to(device) for a in arrays)
    tensors = rows.to(device), now_, left, drawn_, text_features, plain_
    return Windows(prefix_frames, future_frames, *tensors, fades.to(device) if fades else None)


def _transitions(
    rows: Tensor, draws: IntArray, plain: BoolArray, count: int, at_rest: int, frames: int
) -> tuple[Transitions, IntArray, IntArray, IntArray]:
    """Transitions, the row that each leaves, and its texts; and draws of bodies that rise first.

    Args:
        draws: Rows of (row, text, needs a target, meaning), with each meaning's together.
    """
    rng, draws = np.random.default_rng(1), draws[draws[:, 2] == 0]
    _, starts, group, sizes = np.unique(draws[:, 3], True, True, True)
    first, second, source = *rng.integers(len(draws), size=(2, count)), rng.random(count)
    if len(plains := np.flatnonzero(plain[draws[:, 1]])):
        first = np.where(source > 1 - _FROM_PLAIN, rng.choice(plains, count), first)
    resting = source < _FROM_REST
    leaving = np.where(resting, at_rest, draws[first, 0])
    spans = np.stack([starts, sizes], axis=1)[group[second]]
    now, pool, parts = map(torch.from_numpy, (leaving, draws[:, 0], spans))
    found = match(rows, now, pool, parts, frames)
    texts = draws[spans[:, :1] + rng.integers(spans[:, 1:], size=(count, _DRAWS_PER_TRANSITION)), 1]

    # A fade into the wait before an action would teach the model to put it off for ever.
    kept = found.smooth.numpy() & (found.visible.numpy() | plain[texts[:, 0]])
    kept &= resting | (group[first] != group[second])
    rising = np.stack([leaving, texts[:, 0], 0 * leaving], axis=1)[found.on_its_way.numpy()]
    fades = found.transitions
    return (
        Transitions(fades.into[kept], fades.fade[kept], fades.course[kept]),
        leaving[kept],
        texts[kept],
        rising,
    )


def _interest(activity: FloatArray, prefix_frames: int, future_frames: int) -> FloatArray:
    """How often to draw the window whose prefix ends on each frame; 0 where none fits."""
    sums = np.cumsum(np.pad(activity, (1, 0)))
    now = np.arange(prefix_frames - 1, len(activity) - future_frames)
    before = (sums[now + 1] - sums[now + 1 - prefix_frames]) / prefix_frames
    after = (sums[now + 1 + future_frames] - sums[now + 1]) / future_frames
    # Setting off is rare in mocap, and is how nearly every take begins.
    onset = (before < 0.2) & (after > 2 * before + 0.05)
    interest = np.zeros(len(activity))
    interest[now] = np.clip(after, 0.08, 0.6) ** 0.7 * np.where(onset, _ONSET_WEIGHT, 1)
    return interest
