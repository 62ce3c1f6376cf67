"""What two keys have in common, and must therefore not move between them."""

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.contacts import is_upright, speeds
from ...rigs.motion import Motion, concatenate
from .gap import Gap
from .limbs import move_end, within_reach
from .smoothing import calm_knees

# In metres and radians: poses this close are the same pose.
SAME_PLACE, SAME_TURN = 0.001, np.radians(0.1)
# A hand or foot that was placed by eye is meant to stay, though it is a little off.
_PLANTED, _PLANTED_TURN = 0.006, np.radians(20)
# A body that moves and turns less than this has not walked anywhere.
_SPOT, _SPOT_TURN = 0.4, np.radians(60)
# An action that takes a planted foot this far meant to move it.
_STRAY = 0.15
_SETTLE_SECONDS = 0.4
# The joints' mean speed in m/s, over so many seconds, of a body that is busy.
_BUSY, _LEAD_IN = 0.13, 0.3


def is_hold(start: Motion, end: Motion) -> bool:
    turns = rot.angle_between(start.rotations, end.rotations)
    near = np.linalg.norm(start.root - end.root) < SAME_PLACE * smpl.size(end.skeleton)
    return bool(near and turns.max() < SAME_TURN)


def settled(gap: Gap, filled: Motion, acts: bool = False) -> Motion:
    """Keep what is planted on both keys there throughout, and bring to rest what stays after.

    Args:
        acts: The shot asks for something in the gap, which may take a foot away and back.
    """
    ends = concatenate([gap.before[-1:], gap.key])
    share = smoothstep(np.arange(1, gap.steps + 1) / gap.steps)
    held, staying = {}, _planted(ends)
    for end, pivot in staying.items():
        strays = np.linalg.norm(filled.positions[:, pivot] - ends.positions[0, pivot], axis=-1)
        if acts and strays.max() > _STRAY * smpl.size(ends.skeleton):
            continue
        turned = rot.slerp(ends.world_rotations[0, end], ends.world_rotations[1, end], share)
        (a, b), lever = ends.positions[:, pivot], ends.skeleton.offsets[pivot] * (pivot != end)
        held[end] = a + np.outer(share, b - a) - turned @ lever, turned
    filled = within_reach(filled, {end: held[end][0] for end in smpl.ANKLES if end in held})
    if gap.after and not gap.following:
        left = np.arange(gap.steps)[::-1] / min(_SETTLE_SECONDS * gap.key.fps, gap.steps)
        weight = np.maximum(1 - left, 0) ** 2
        for end in _planted(concatenate([gap.key, gap.after])).keys() - staying:
            own, turned = filled.positions[:, end], filled.world_rotations[:, end]
            goals = own + weight[:, None] * (own[-1] - own)
            held[end] = goals, rot.slerp(turned, turned[-1], weight)
    for end, (goals, turned) in held.items():
        filled = move_end(filled, end, goals, turned)
    return calm_knees(gap, filled)


def _planted(ends: Motion) -> dict[int, int]:
    """The ankles and wrists that stay from one pose to the other, each with the joint it turns on.

    A foot whose ball stays turns about that, so its heel may lift or swing.
    """
    moves = np.linalg.norm(ends.positions[1] - ends.positions[0], axis=-1)
    stays = moves < _PLANTED * smpl.size(ends.skeleton)
    turns = rot.angle_between(*ends.world_rotations)
    found = {}
    for ankle, toe in zip(smpl.ANKLES, smpl.TOES, strict=True):
        if stays[toe] or stays[ankle]:
            found[ankle] = toe if stays[toe] else ankle
    for wrist, shoulder in zip(smpl.WRISTS, smpl.SHOULDERS, strict=True):
        # A hand that only hangs from a still body is not holding on to anything.
        if stays[wrist] and turns[wrist] < _PLANTED_TURN and not stays[shoulder]:
            found[wrist] = wrist
    return found


def is_on_the_spot(gap: Gap) -> bool:
    """Whether the body goes from one pose to the other without walking anywhere."""
    ends = concatenate([gap.before[-1:], gap.key])
    way = np.linalg.norm(np.diff(ends.root[:, :2], axis=0)) / smpl.size(ends.skeleton)
    near = way < _SPOT and abs(np.diff(ends.headings)) < _SPOT_TURN
    return bool(near or _planted(ends).keys() & smpl.ANKLES)


def is_slow_change(gap: Gap) -> bool:
    """Whether a gap on the spot is one change of pose, and not a hole in busy motion."""
    if not is_on_the_spot(gap):
        return False
    lead_in = gap.before[-1 - round(_LEAD_IN * gap.before.fps) :]
    ends, size = concatenate([lead_in[-1:], gap.key]), smpl.size(lead_in.skeleton)
    # Left to itself, a body that sits or kneels would get up.
    if len(lead_in) < 2 or _planted(ends).keys() & smpl.ANKLES or not is_upright(ends):
        return True
    return bool(speeds(lead_in.positions, lead_in.fps).mean() < _BUSY * size)
