"""Gestures laid over other clips.

A corpus has few waves and punches, and hardly any that begin from a plain stance, so a model learns
to keep at them but never to start. The recorded upper body is layered onto people who stand or have
just stopped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs, smoothstep, unit
from ...rigs.motion import Motion
from .cues import read_cues
from .pack import Clip

# The gesture starts to take over on this frame of a graft.
RISE_FRAME = 16
_FRAMES, _RISE_FRAMES = 100, 16
_SHORTEST_WAVE = 36
_FIRST_PUNCH_FRAME = 36
_EXTRA_REACH = np.radians(45)
_MOST_GRAFTS = 120
_LEFT_ARM = [smpl.COLLARS[0], smpl.SHOULDERS[0], smpl.ELBOWS[0], smpl.WRISTS[0]]
_SPINE = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
_UPPER_BODY = [*_SPINE, smpl.NECK, smpl.HEAD, *_LEFT_ARM, *(smpl.OPPOSITE[j] for j in _LEFT_ARM)]


def graft_gestures(clips: Sequence[Clip]) -> Iterator[Clip]:
    """New training clips, each made of one training clip's body and another's gesture."""
    training = [clip for clip in clips if clip.split == "train"]
    rng = np.random.default_rng(0)
    for caption, words, find, joints in (
        ("wave", ("wav",), _waves, _LEFT_ARM),
        ("punch", ("punch", "left punch", "boxing"), _punches, _UPPER_BODY),
    ):
        sources = [clip.motion for clip in training if clip.caption.lower().startswith(words)]
        gestures = [
            g for m in sources for side in (m[:], smpl.mirrored(m)) for g in find(side, rng)
        ]
        order = rng.permutation(len(gestures))
        shuffled = (training[i] for i in rng.permutation(len(training) if gestures else 0))
        hosts = ((clip, body) for clip in shuffled if (body := _at_rest(clip.motion[:])))
        for count, (host, body) in zip(range(_MOST_GRAFTS), hosts, strict=False):
            rotations, gesture = body.rotations.copy(), gestures[order[count % len(order)]]
            weight = smoothstep((np.arange(_FRAMES) - RISE_FRAME) / _RISE_FRAMES)[:, None]
            rotations[:, joints] = rot.slerp(rotations[:, joints], gesture[:, joints], weight)
            motion = replace(body, rotations=rotations)
            yield Clip(f"{host.name} {caption}", "train", caption, 1.0, motion)


def _waves(motion: Motion, rng: np.random.Generator) -> Iterator[FloatArray]:
    """Joint rotations that go back and forth through each wave, at varied phases and paces."""
    for start, stop in runs(binary_closing(read_cues(motion).waving, iterations=3)):
        last = stop - start - 9
        for _ in range(_MOST_GRAFTS * (stop - start >= _SHORTEST_WAVE)):
            at = (rng.uniform(0, 2 * last) + rng.uniform(0.85, 1.1) * np.arange(_FRAMES)) % (
                2 * last
            )
            yield motion.sample(start + 4 + last - np.abs(at - last)).rotations


def _punches(motion: Motion, rng: np.random.Generator) -> Iterator[FloatArray]:
    """Joint rotations around each punch, with the trunk turned so that it is thrown forward."""
    for start, stop in runs(read_cues(motion).punching):
        first = start - _FIRST_PUNCH_FRAME + int(rng.integers(-3, 4))
        if first + RISE_FRAME < 0 or first + _FRAMES > len(motion):
            continue
        part, end = motion.sample(first + np.arange(_FRAMES)), motion.positions[stop]
        aim = rot.bearing(end[smpl.WRISTS[0]] - end[smpl.NECK])
        chest = rot.about("Z", -aim) @ part.world_rotations[:, smpl.SPINE3]
        if np.abs(rot.heading(chest)).max() < np.radians(60):
            rotations = part.rotations.copy()
            rotations[:, _SPINE] = rot.from_rotvec(rot.to_rotvec(chest) / len(_SPINE))[:, None]
            # Recorded punches stop well short of a straight arm, and the compact space rounds
            # off what peak they have, so an opening elbow is opened further.
            hinge = rot.to_rotvec(rotations[:, smpl.ELBOWS])
            bend = np.linalg.norm(hinge, axis=-1, keepdims=True)
            opened = bend - _EXTRA_REACH * smoothstep((np.radians(115) - bend) / np.radians(50))
            rotations[:, smpl.ELBOWS] = rot.from_rotvec(unit(hinge) * np.maximum(opened, 0.1))
            yield rotations


def _at_rest(motion: Motion) -> Motion | None:
    """A stretch in which the body is, or soon comes to be, standing with its arms down."""
    if len(motion) < _FRAMES:
        return None
    cues = read_cues(motion)
    arms_down = motion.positions[:, smpl.WRISTS, 2].max(axis=1) < cues.height + 0.12
    for start, stop in runs(cues.upright & arms_down & (cues.speed < 0.15)):
        first = max(start - 2 * RISE_FRAME, 0)
        if stop >= first + _FRAMES - RISE_FRAME:
            return motion.sample(first + np.arange(_FRAMES))
    return None
