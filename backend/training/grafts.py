"""Waves laid over other clips.

A corpus has few waves, and fewer that begin from a plain stance, so a model learns to keep waving
but never to start. The recorded arm is layered onto people who stand or have just stopped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import runs, smoothstep
from ...rigs.motion import Motion
from .cues import read_cues
from .pack import Clip

# The arm starts to rise on this frame of a graft.
RISE_FRAME = 16
_FRAMES, _RISE_FRAMES = 100, 16
_SHORTEST_WAVE = 36
_MOST_GRAFTS = 120
_LEFT_ARM = [smpl.COLLARS[0], smpl.SHOULDERS[0], smpl.ELBOWS[0], smpl.WRISTS[0]]


def graft_waves(clips: Sequence[Clip]) -> Iterator[Clip]:
    """New training clips, each made of one training clip's body and another's waving left arm."""
    training = [clip for clip in clips if clip.split == "train"]
    waves = [wave for c in training if c.caption.lower().startswith("wav") for wave in _waves(c)]
    rng = np.random.default_rng(0)
    shuffled = (training[index] for index in rng.permutation(len(training) if waves else 0))
    hosts = ((clip, body) for clip in shuffled if (body := _at_rest(clip.motion[:])))
    for count, (host, body) in zip(range(_MOST_GRAFTS), hosts, strict=False):
        wave, frames = waves[count % len(waves)], np.arange(_FRAMES)
        # Back and forth through the recording, from a random place and at a slightly other pace.
        last = len(wave) - 1
        at = (rng.uniform(0, 2 * last) + rng.uniform(0.85, 1.1) * frames) % (2 * last)
        arm = wave.sample(last - np.abs(at - last)).rotations[:, _LEFT_ARM]
        rotations = body.rotations.copy()
        raised = smoothstep((frames - RISE_FRAME) / _RISE_FRAMES)[:, None]
        rotations[:, _LEFT_ARM] = rot.slerp(rotations[:, _LEFT_ARM], arm, raised)
        yield Clip(f"{host.name} waving", "train", "wave", 1.0, replace(body, rotations=rotations))


def _waves(clip: Clip) -> Iterator[Motion]:
    for motion in (clip.motion[:], smpl.mirrored(clip.motion)):
        for start, stop in runs(binary_closing(read_cues(motion).waving, iterations=3)):
            if stop - start >= _SHORTEST_WAVE:
                yield motion[start + 4 : stop - 4]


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
