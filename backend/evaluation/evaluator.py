"""The text-motion evaluator: one space for both, learned from a pack's training clips.

It reads only each clip's own caption, so the labels that a generator is trained on cannot teach it
that generator's habits. It plays no part in choosing takes.
"""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor, nn

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..training.corpus.pack import Clip
from .checks.observed import Observed

SECONDS = 6
_SIDES = {"left": "right", "right": "left", "counterclockwise": "clockwise"}
_SIDES |= {"clockwise": "counterclockwise", "anticlockwise": "clockwise"}
_SIDES |= {"leftward": "rightward", "rightward": "leftward"}
_SIDE = re.compile(
    r"\b((left|right(?! angle))(ward)?|(counter[- ]?|anti[- ]?)?clockwise)\b", re.IGNORECASE
)
# At this rate mocap's noise, which generated takes lack, cannot tell the two apart.
_RATE = 10
_STRIDE = 2 * _RATE
_JOINTS = [smpl.NECK, smpl.HEAD, *smpl.ELBOWS, *smpl.HANDS, *smpl.KNEES, *smpl.ANKLES, *smpl.TOES]
_BANDS_HZ = (0.4, 0.8, 1.5)
_SIZE, _WIDTH, _STEPS, _BATCH, _SHARPNESS = 32, 256, 600, 256, 10.0

Encode = Callable[[Sequence[str]], Tensor]


class Evaluator:
    """Embeds texts and motions as unit vectors, whose product is high where they match.

    Making one fits it, and the same clips give the same evaluator.

    Args:
        clips: Of these, only the training split's are read.
        encode: A frozen text encoder.
    """

    def __init__(self, clips: Iterable[Clip], encode: Encode, steps: int = _STEPS) -> None:
        self._encode = encode
        rows, captions, weights = _examples(clip for clip in clips if clip.split == "train")
        self._mean, self._spread = rows.mean(dim=0), rows.std(dim=0) + 1e-3
        texts, answers = np.unique(captions, return_inverse=True)
        features = encode(texts.tolist()).clone()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self._text = nn.Linear(features.shape[1], _SIZE)
            self._motion = nn.Sequential(
                nn.Dropout(0.2),
                nn.Linear(rows.shape[1], _WIDTH),
                nn.GELU(),
                nn.Linear(_WIDTH, _WIDTH),
                nn.GELU(),
                nn.Linear(_WIDTH, _SIZE),
            )
            self._fit(rows, features, torch.from_numpy(answers), weights, steps)

    def _fit(
        self, rows: Tensor, texts: Tensor, answers: Tensor, weights: Tensor, steps: int
    ) -> None:
        """Contrastive training, in which each window picks its caption from all there are."""
        parameters = [*self._motion.parameters(), *self._text.parameters()]
        optimiser = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
        # By the square root, so that plain walks do not drown out the rare captions.
        weights = weights / torch.bincount(answers, weights)[answers].sqrt()
        for picks in torch.multinomial(weights, steps * _BATCH, replacement=True).split(_BATCH):
            scores = self._of_rows(rows[picks]) @ self._of_features(texts).T
            optimiser.zero_grad()
            nn.functional.cross_entropy(_SHARPNESS * scores, answers[picks]).backward()
            optimiser.step()
            schedule.step()
        self._motion.eval()

    def _of_rows(self, rows: Tensor) -> Tensor:
        standard = ((rows - self._mean) / self._spread).clamp(-4, 4)
        return nn.functional.normalize(self._motion(standard))

    def _of_features(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(self._text(features))

    @torch.no_grad()
    def motions(self, motions: Iterable[Motion]) -> FloatArray:
        """Of the default character, and each of 1 to `SECONDS` seconds."""
        rows = np.array([_summary(_channels(_thinned(motion))) for motion in motions], np.float32)
        return self._of_rows(torch.from_numpy(rows)).double().numpy()

    @torch.no_grad()
    def texts(self, texts: Sequence[str]) -> FloatArray:
        return self._of_features(self._encode(texts)).double().numpy()


def swap_sides(text: str) -> str:
    """The caption of the mirrored motion."""
    return _SIDE.sub(lambda word: _SIDES[re.sub("[- ]", "", word[0].lower())], text)


def _examples(clips: Iterable[Clip]) -> tuple[Tensor, list[str], Tensor]:
    """The windows of each clip and its mirror image, with their captions and weights."""
    rows, captions, weights = [], [], []
    for clip in (clip for clip in clips if len(clip.motion) >= clip.motion.fps):
        thin, frames = _thinned(clip.motion), SECONDS * _RATE
        starts = range(0, max(len(thin) - frames, 0) + 1, _STRIDE)
        for side, caption in (
            (thin, clip.caption),
            (smpl.mirrored(thin), swap_sides(clip.caption)),
        ):
            channels = _channels(side)
            rows += [_summary(channels[start : start + frames]) for start in starts]
            captions += [caption] * len(starts)
            weights += [len(starts) ** -0.5] * len(starts)
    return torch.from_numpy(np.array(rows, np.float32)), captions, torch.tensor(weights)


def _thinned(motion: Motion) -> Motion:
    every = round(motion.fps / _RATE)
    return Motion(motion.skeleton, _RATE, motion.root[::every], motion.rotations[::every])


def _channels(motion: Motion) -> FloatArray:
    """For each frame, the pose and the travel in the body's own directions."""
    body = Observed(motion)
    pose = body.span([smpl.PELVIS] * len(_JOINTS), _JOINTS).reshape(len(motion), -1)
    world = body.own(np.stack([body.rate(motion.root), body.gaze], axis=1)).reshape(len(motion), -1)
    pairs = np.array([smpl.ANKLES, smpl.HANDS]).T.tolist()
    apart = body.span(*pairs).reshape(len(motion), -1)
    return np.column_stack([pose, world, apart, body.pelvis, body.lowest, body.rate(body.turn)])


def _summary(channels: FloatArray) -> FloatArray:
    """Each channel's mean, median, extremes and trend, and how much it swings at each tempo."""
    count = len(channels)
    ordered, waves = np.sort(channels, axis=0), dct(channels, axis=0, norm="ortho") / count**0.5
    edges = np.ceil(np.array(_BANDS_HZ) * 2 * count / _RATE).astype(int)
    power = np.add.reduceat(waves**2, [1, *np.maximum(edges, [2, 3, 4])], axis=0)
    extremes = ordered[[count // 20, count // 2, -1 - count // 20]]
    return np.concatenate([waves[:2], extremes, power**0.25]).ravel()
