"""Snap to keys: easing a simulated take back onto what the animator posed."""

import numpy as np

from ...bridge.shot import Shot
from ...rigs.motion import Motion
from .landing import eased_onto

_EASE_SECONDS = 0.5


def snapped(shot: Shot, simulated: Motion, wanted: Motion) -> Motion:
    """The take with the poses that it was asked for on its keys' frames and at its joins."""
    frames = {key.frame - shot.frames[0] for key in shot.keys}
    if shot.future or shot.loop:
        frames |= {len(wanted) - 2, len(wanted) - 1}
    if shot.history or shot.loop:
        frames |= {0, 1}
    if not frames:
        return simulated
    at = np.array(sorted(frames))
    return eased_onto(simulated, at, wanted.sample(at), max(round(_EASE_SECONDS * shot.fps), 1))
