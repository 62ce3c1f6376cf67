"""Choosing the motion of a pack from which Diffuse-CLoC's data is collected."""

from collections import defaultdict
from itertools import chain, zip_longest

import numpy as np

from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion, concatenate
from ...diffusion.features import FPS
from ...physics.policy.observation import ANGLES, ARMS, columns, mirrored
from ...physics.policy.sensor import sense_poses
from ...pin.filters import low_passed
from ..corpus.locomotion import KINDS, kind_of
from ..corpus.pack import Clip

_LONGEST, _SHORTEST = 300, 45
_CUTOFF_HZ = 7.0
_GESTURES = 1500


def choose(clips: tuple[Clip, ...], seconds: float) -> list[tuple[str, Motion]]:
    """Pieces of about this much motion in all, each with its kind, from the cleanest trials."""
    found = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: -clip.weight):
        caption = clip.caption.lower().strip()
        if kind := kind_of(caption):
            starts = range(0, len(clip.motion), _LONGEST)
            pieces = [clip.motion[start : start + _LONGEST] for start in starts]
            found[kind, caption].append([piece for piece in pieces if len(piece) >= _SHORTEST])
    chosen = []
    for kind, (share, _) in KINDS.items():
        # Captions take turns, so that the common ones do not crowd out the others.
        queues = [chain(*trials) for (each, _), trials in found.items() if each == kind]
        left = share * seconds * FPS
        for piece in (piece for turn in zip_longest(*queues) for piece in turn if piece):
            if left > 0:
                chosen.append((kind, low_passed(piece, _CUTOFF_HZ)))
                left -= len(piece)
    return chosen


def gestures(clips: tuple[Clip, ...]) -> FloatArray:
    """Angles of the `ARMS` in poses of any clip, more often those with the hands raised."""
    rng = np.random.default_rng(0)
    picks = [clips[each].motion for each in rng.integers(len(clips), size=3 * _GESTURES)]
    poses, _ = sense_poses(concatenate([m.sample([rng.integers(len(m))]) for m in picks]))
    hands = poses[:, columns("place_left_wrist_z", "place_right_wrist_z")].max(axis=1)
    odds = (hands - poses[:, 0]).clip(0.05, 0.5)
    poses = poses[rng.choice(len(poses), _GESTURES, replace=False, p=odds / odds.sum())]
    return np.concatenate([poses, mirrored(poses)])[:, ANGLES[ARMS]]
