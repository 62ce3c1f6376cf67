"""Acting with the upper body while the rest sits or walks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.motion import Motion, concatenate
from ..script.cues import Cue
from .library import Library
from .performing import perform, through

_FADE_FRAMES, _KEPT_FRAMES = 12, 30
_ARMS = list(zip(smpl.COLLARS, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS, strict=True))
_HEAD = [smpl.NECK, smpl.HEAD]
_JOINTS = {"head": _HEAD, "left_arm": _ARMS[0], "right_arm": _ARMS[1]}
_UPPER_BODY = [smpl.SPINE3, *_HEAD, *_ARMS[0], *_ARMS[1]]


class Gesture:
    """Cues that an unseen body performs, and whose joints are laid over another's plans.

    Args:
        cues: The first is the gesture. It fades out when one that happens once is over.
        unseen: That body's past.
        past: The real body's.
    """

    def __init__(
        self, library: Library, cues: Sequence[Cue], unseen: Motion, past: Motion, now: int
    ) -> None:
        first = library.repertoire.performances[cues[0].index]
        joints = {joint for part in first.parts for joint in _JOINTS.get(part, _UPPER_BODY)}
        self._joints = [smpl.OPPOSITE[j] if cues[0].mirrored else j for j in sorted(joints)]
        self._library, self._cues, self._now = library, cues, now
        self._span = max(cues[0].start, now), np.inf if first.loops else cues[0].when(first.frames)
        # The unseen body's motion and the real body's without the gesture: so far, and as planned.
        self._pasts, self._plans = [unseen, past], [unseen[:0], past[:0]]

    def without(self, past: Motion, now: int) -> Motion:
        """The real body's past as it would have been with no gesture."""
        pairs = zip(self._pasts, self._plans, strict=True)
        self._pasts = [concatenate([a, b[: now - self._now]])[-_KEPT_FRAMES:] for a, b in pairs]
        self._now, plain = now, self._pasts[1]
        rotations = past.rotations[-len(plain) :].copy()
        rotations[:, self._joints] = plain.rotations[-len(rotations) :, self._joints]
        return replace(past[-len(plain) :], rotations=rotations)

    def over(self, planned: Motion, rng: np.random.Generator) -> Motion:
        """A plan that was made from `without`, with the gesture."""
        step = partial(perform, self._library, rng=rng)
        own = through(self._cues, self._pasts[0], self._now, len(planned), step)
        self._plans, frames = [own, planned], self._now + np.arange(1, len(planned) + 1)
        start, stop = self._span
        share = smoothstep(np.minimum(frames - start, stop + 4 - frames) / _FADE_FRAMES)
        rotations, joints = planned.rotations.copy(), self._joints
        rotations[:, joints] = rot.slerp(
            rotations[:, joints], own.rotations[:, joints], share[:, None]
        )
        return replace(planned, rotations=rotations)
