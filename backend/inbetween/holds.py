"""What two keys have in common, and must therefore not move between them."""

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.motion import Motion, concatenate
from .gap import Gap
from .limbs import move_end, within_reach

# In metres and radians: poses this close are the same pose.
SAME_PLACE, SAME_TURN = 0.001, np.radians(0.1)
# A hand or foot that was placed by eye is meant to stay, though it is a little off.
_PLANTED, _PLANTED_TURN = 0.006, np.radians(20)


def is_hold(gap: Gap) -> bool:
    start, key = gap.before[-1:], gap.key
    turns = rot.angle_between(start.rotations, key.rotations)
    near = np.linalg.norm(start.root - key.root) < SAME_PLACE * smpl.size(key.skeleton)
    return bool(near and turns.max() < SAME_TURN)


def keep_planted(gap: Gap, filled: Motion) -> Motion:
    """Keep each hand and foot that is in the same place on both keys there throughout.

    A foot whose ball stays while its heel lifts or swings turns about the ball.
    """
    ends, size = concatenate([gap.before[-1:], gap.key]), smpl.size(gap.key.skeleton)
    stays = np.linalg.norm(np.diff(ends.positions, axis=0)[0], axis=-1) < _PLANTED * size
    share = smoothstep(np.arange(1, gap.steps + 1) / gap.steps)
    held = {}
    for end in smpl.ANKLES + smpl.WRISTS:
        (tip,) = ends.skeleton.children(end)
        first, last = ends.world_rotations[:, end]
        if end in smpl.ANKLES and stays[tip]:
            pivot, lever = tip, ends.skeleton.offsets[tip]
        elif stays[end] and (end in smpl.ANKLES or rot.angle_between(first, last) < _PLANTED_TURN):
            pivot, lever = end, np.zeros(3)
        else:
            continue
        # A hand that only hangs from a still body is not holding on to anything.
        if end in smpl.WRISTS and stays[smpl.SHOULDERS[smpl.WRISTS.index(end)]]:
            continue
        turned, (a, b) = rot.slerp(first, last, share), ends.positions[:, pivot]
        held[end] = a + np.outer(share, b - a) - turned @ lever, turned
    if held:
        filled = within_reach(filled, {end: held[end][0] for end in smpl.ANKLES if end in held})
    for end, (goals, turned) in held.items():
        filled = move_end(filled, end, goals, turned)
    return filled
