"""Hiding the seam between motion that is kept and motion that follows it."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs.arrays import smoothstep
from ...rigs.motion import Motion

_FADE_SECONDS = 0.3


def join(before: Motion, after: Motion) -> Motion:
    """``after``, with the jump at its start faded out. Both need two frames or more.

    The jump is the step across the seam less the mean of the steps on either side of it.
    """
    weights = np.array([-0.5, 1.0, -0.5])
    poses = np.concatenate([before.rotations[-2:], after.rotations[:2]])
    turn = np.tensordot(weights, rot.to_rotvec(poses[1:] @ rot.inverse(poses[:-1])), axes=1)
    shift = weights @ np.diff(np.concatenate([before.root[-2:], after.root[:2]]), axis=0)
    fade = 1 - smoothstep(np.arange(len(after)) / (_FADE_SECONDS * after.fps))
    return replace(
        after,
        root=after.root - np.outer(fade, shift),
        rotations=rot.from_rotvec(-fade[:, None, None] * turn) @ after.rotations,
    )
