"""Choosing the motion of a pack from which Diffuse-CLoC's data is collected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

import numpy as np

from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion, concatenate
from ...diffusion.features import FPS
from ...physics.policy.observation import ANGLES, ARMS, columns, mirrored
from ...physics.policy.sensor import sense_poses
from ..corpus.locomotion import kind_of
from ..corpus.pack import Clip
from .augmentation import leaps, random_depths, stooped

_LONGEST, _SHORTEST = 300, 45
_GESTURES = 1500
# A swivel's first and last poses are held for so many frames.
_REST = (6, 20)
# Each kind's share of the time. The last is made of the upright ones.
SHARES = {"stand": 0.03, "walk": 0.06, "start": 0.09, "back": 0.06, "side": 0.06, "pivot": 0.12}
SHARES |= {"turn": 0.14, "run": 0.16, "jump": 0.03, "leap": 0.02, "swivel": 0.02, "crouch": 0.03}
SHARES |= {"stoop": 0.18}
# These keep to one clip for each caption, since a policy that is shown two ways takes their mean.
REGULATED = ("leap", "swivel")
_UPRIGHT = ("walk", "start", "turn", "walk", "stand")
# These captions come before those of plain locomotion. A crouched walk that keeps its head up is of
# no kind, so that a low pelvis on the move always means a low head. Nor are crossing sidesteps.
_CAPTIONS = {
    "swivel": r"turn left (60|180)",
    "pivot": r"turn (around )?(left|right)( \d+)?( to walk)?|turning",
    "back": r"(stand to )?walk back(wards)?( to stand| to forward| stop forwards?)?",
    "side": r"walk sideways and turn.*",
    "leap": r"walk to (jump|leap) .*",
    "run": r"run (neutral|slow|start|change direction|around in a circle)|start to run",
    "crouch": r"(start )?duck under(neath stop)?",
    None: r"walk (crouched|bent forward)|normal walk backwards|side step .*|walk sideways",
}


def choose(clips: tuple[Clip, ...], seconds: float) -> list[tuple[str, Motion]]:
    """Pieces of about this much motion in all, each with its kind, from the cleanest trials."""
    found: dict[tuple[str, str], list[list[Motion]]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for clip in sorted(clips, key=lambda clip: -clip.weight):
        caption, motion = clip.caption.lower().strip(), clip.motion
        named = (kind for kind, form in _CAPTIONS.items() if re.fullmatch(form, caption))
        if kind := next(named, kind_of(caption)):
            if kind == "swivel":
                motion = motion.sample(
                    np.arange(-_REST[0], len(motion) + _REST[1]).clip(0, len(motion) - 1)
                )
            starts = range(0, len(motion), _LONGEST)
            pieces = leaps(motion) if kind == "leap" else [motion[s : s + _LONGEST] for s in starts]
            if not (kind in REGULATED and any(found[kind, caption])):
                found[kind, caption].append([each for each in pieces if len(each) >= _SHORTEST])

    def pieces_of(kind: str) -> Iterator[Motion]:
        """Captions take turns, so that the common ones do not crowd out the others."""
        if kind == "stoop":
            upright = _in_turns(map(pieces_of, _UPRIGHT))
            return (stooped(each, random_depths(len(each), rng)) for each in upright)
        return _in_turns(chain(*trials) for (each, _), trials in found.items() if each == kind)

    chosen = []
    for kind, share in SHARES.items():
        left, queue = share * seconds * FPS, pieces_of(kind)
        while left > 0 and (piece := next(queue, None)):
            chosen.append((kind, piece))
            left -= len(piece)
    return chosen


def _in_turns(queues: Iterable[Iterable[Motion]]) -> Iterator[Motion]:
    return (piece for turn in zip_longest(*queues) for piece in turn if piece)


def gestures(clips: tuple[Clip, ...]) -> FloatArray:
    """Angles of the `ARMS` in poses of any clip, more often those with the hands raised."""
    rng = np.random.default_rng(0)
    picks = [clips[each].motion for each in rng.integers(len(clips), size=3 * _GESTURES)]
    poses, _ = sense_poses(concatenate([m.sample([rng.integers(len(m))]) for m in picks]))
    hands = poses[:, columns("place_left_wrist_z", "place_right_wrist_z")].max(axis=1)
    odds = (hands - poses[:, 0]).clip(0.05, 0.5)
    poses = poses[rng.choice(len(poses), _GESTURES, replace=False, p=odds / odds.sum())]
    return np.concatenate([poses, mirrored(poses)])[:, ANGLES[ARMS]]
