"""Closing, straightening and repeating a lap. Training uses it, so it needs only numpy."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.motion import Motion, concatenate
from .loops import next_lap

# In m/s: a slower lap only drifts.
ON_THE_SPOT = 0.25
# A lap that turns less than this is meant to go straight. So is one that goes less than that aside.
STRAIGHT_TURN, _STRAIGHT_TRAVEL = np.radians(70), np.radians(20)


def closed(loop: Motion) -> Motion:
    """The motion eased so that its last pose is its first, wherever on the ground that is."""
    turn = float(loop.headings[-1] - loop.headings[0])
    wanted = loop[:1].moved(turn=turn)
    miss = rot.to_rotvec(wanted.rotations[0] @ rot.inverse(loop.rotations[-1]))
    share = smoothstep(np.linspace(0, 1, len(loop)))
    rise = np.outer(share, [0, 0, loop.root[0, 2] - loop.root[-1, 2]])
    rotations = rot.from_rotvec(share[:, None, None] * miss) @ loop.rotations
    return replace(loop, root=loop.root + rise, rotations=rotations)


def straightened(loop: Motion, travels: bool) -> Motion:
    """Take out the drift that would add up, pass after pass."""
    share, turn = np.linspace(0, 1, len(loop)), loop.headings[-1] - loop.headings[0]
    back = rot.about("Z", -share * turn * (travels or abs(turn) < STRAIGHT_TURN))
    rotations = loop.rotations.copy()
    rotations[:, 0] = back @ rotations[:, 0]
    steps = rot.rotate(back[1:], np.diff(loop.root, axis=0))
    mean = steps.mean(axis=0) * [1, 1, 0]
    if not travels and np.linalg.norm(mean) * loop.fps < ON_THE_SPOT * smpl.size(loop.skeleton):
        steps -= mean
    elif travels:
        heading = replace(loop, rotations=rotations).headings.mean()
        aside = rot.wrap(4 * (rot.bearing(mean) - heading)) / 4
        if abs(aside) < _STRAIGHT_TRAVEL:
            steps += rot.rotate(rot.about("Z", -aside), mean) - mean
    root = loop.root[0] + np.vstack([np.zeros(3), steps.cumsum(axis=0)])
    return replace(loop, root=root, rotations=rotations)


def repeated(loop: Motion, passes: int) -> Motion:
    """So many passes of a motion whose last pose is its first, and then that pose."""
    pieces = [loop]
    while len(pieces) < passes:
        pieces.append(next_lap(loop, pieces[-1][-1:]))
    return concatenate([*(piece[:-1] for piece in pieces), pieces[-1][-1:]])
