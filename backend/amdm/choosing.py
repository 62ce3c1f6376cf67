"""Choosing among samples of a long gap."""

from collections.abc import Sequence

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion, concatenate

_LEAD_IN = 16
# In metres for the default character: a swinging hand rises this far above any known pose, and one
# that goes so much further counts as much as motion with no life at all.
_SWING, _GESTURE = 0.08, 0.2
# The energy of a body that only sways.
_STILL = 0.001


def most_fitting(takes: Sequence[Motion], past: Motion, key: Motion) -> Motion:
    """The one that is most nearly as lively as the past, without a gesture of its own."""
    lead_in, size = past[-_LEAD_IN:], smpl.size(key.skeleton)
    known, wanted = _hands(concatenate([lead_in, key])), _energy(lead_in)

    def misfit(take: Motion) -> float:
        heights = _hands(take)
        beyond = np.abs(heights - heights.clip(known.min(axis=0), known.max(axis=0))).max() / size
        gesture = max(float(beyond) - _SWING, 0) / _GESTURE
        return abs(_energy(take) - wanted) / (wanted + _STILL * size) + gesture

    return min(takes, key=misfit)


def _hands(motion: Motion) -> FloatArray:
    """Their heights over the pelvis."""
    return motion.positions[:, smpl.WRISTS, 2] - motion.root[:, 2:]


def _energy(motion: Motion) -> float:
    """The joints' mean acceleration over steps of two frames, which hides a capture's jitter."""
    places = motion.positions
    bends = np.linalg.norm(places[4:] - 2 * places[2:-2] + places[:-4], axis=-1)
    return float(bends.mean()) if bends.size else 0.0
