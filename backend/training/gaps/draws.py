"""Drawing gaps from a pack: the poses known around each, and the truth within it."""

import numpy as np
import torch
from torch import Tensor

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.errors import InputError
from ...inbetween import kinematics as fk
from ...inbetween.features import HISTORY, Gaps
from ..corpus.pack import RECORDED, Pack

_SHORTEST = 24
_FARTHEST_LATER = 45
# A pack has half of its trials as recorded, so this draws those as often as the clean ones.
_RECORDED = 2
_UPPER_BODY = [smpl.SPINE1, smpl.SPINE2, *range(smpl.NECK, smpl.HANDS[0])]
# The share of gaps that have each of these.
_NO_HISTORY, _LATER_POSE, _RETIMED, _EXAGGERATED = 0.1, 0.35, 0.5, 0.05


class GapDraws:
    """One split's frames end to end, each clip followed by its mirror image."""

    def __init__(self, pack: Pack, split: str, device: torch.device) -> None:
        blocks, bounds, weights, total = [], [], [], 0
        mirror = np.array([1, 1, -1, -1], np.float32)
        for clip in pack.clips:
            count = len(clip.motion)
            if clip.split not in (split, RECORDED[split]) or count < _SHORTEST:
                continue
            root = clip.motion.root.astype(np.float32)
            turns = rot.continuous(rot.to_quaternion(clip.motion.rotations)).astype(np.float32)
            mirrored = root * -mirror[[0, 2, 3]], turns[:, smpl.OPPOSITE] * mirror
            # Standing about fills much of a corpus, and has little to teach.
            busy = np.abs(np.gradient(turns, axis=0)).sum(axis=(1, 2)).clip(0.1, 0.5) ** 0.5
            for side in ((root, turns), mirrored):
                blocks.append(np.hstack([side[0], side[1].reshape(count, -1)]))
                bounds.append(np.tile([total, total + count - 1], (count, 1)))
                weights.append(clip.weight**0.5 * busy * (1 if clip.split == split else _RECORDED))
                total += count
        if not blocks:
            raise InputError(f'The pack has no "{split}" clip of {_SHORTEST} frames.')
        self._rows = torch.from_numpy(np.concatenate(blocks)).to(device)
        self._bounds = torch.from_numpy(np.concatenate(bounds)).to(device)
        chances = np.cumsum(np.concatenate(weights), dtype=float)
        picks = np.searchsorted(chances, np.linspace(0, chances[-1], 3 * total, endpoint=False))
        self._picks = torch.from_numpy(picks).to(device)

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self, span: Tensor, shares: Tensor) -> tuple[Gaps, Tensor, Tensor]:
        """Gaps of these spans, and the true roots and rotations at shares of each.

        Args:
            shares: Shape (times, batch).
        """

        def chance(*shape: int) -> Tensor:
            return torch.rand(*shape, len(span), device=span.device)

        pace = torch.where(chance() < _RETIMED, 0.85 + 0.3 * chance(), 1)
        tries = self._picks[(chance(4) * (len(self._picks) - 1)).long()]
        first, last = self._bounds[tries].unbind(dim=-1)
        fits = (tries + pace * HISTORY[0] >= first) & (tries + pace * span <= last)
        start = tries.gather(0, fits.int().argmax(dim=0, keepdim=True))[0]
        first, last = self._bounds[start].T

        later = torch.where(chance() < 0.4, 1, (_FARTHEST_LATER * chance()).ceil().clamp(min=1))
        history = span.new_tensor(HISTORY)[:, None].expand(-1, len(span))
        times = torch.cat([history, span[None], (span + later)[None], shares * span])
        at = (times * pace).clamp(first - start, last - start)
        before = start + at.floor().long()
        rows = self._rows[before].lerp(self._rows[(before + 1).minimum(last)], (at % 1)[..., None])
        rows = rows.transpose(1, 2).contiguous()
        roots, turns = rows[:, :3], rows[:, 3:].unflatten(1, (-1, 4))

        known = len(HISTORY) + 2
        turns = turns * turns.square().sum(dim=2, keepdim=True).rsqrt()
        _exaggerate(turns, (times / span).clamp(0, 1))
        has_later = (chance() < _LATER_POSE) & (start + pace * (span + later) <= last)
        has_history = (chance() > _NO_HISTORY).float()
        gaps = Gaps(
            roots[:known], turns[:known], span, has_history, later.where(has_later, torch.inf)
        )
        return gaps, roots[known:], turns[known:]


def _exaggerate(turns: Tensor, shares: Tensor) -> None:
    """Bend the first few gaps' keys far from any mocap, and ease from one bend to the other."""
    count = int(_EXAGGERATED * shares.shape[1])
    ends = torch.randn(2, len(_UPPER_BODY), 3, count, device=turns.device)
    ends *= 0.9 * torch.rand_like(ends[..., :1, :]) ** 2
    ease = shares[:, None, None, :count] ** 2 * (3 - 2 * shares[:, None, None, :count])
    bends = fk.from_rotvec(ends[0] + ease * (ends[1] - ends[0]))
    turns[:, _UPPER_BODY, :, :count] = fk.multiply(turns[:, _UPPER_BODY, :, :count], bends)
