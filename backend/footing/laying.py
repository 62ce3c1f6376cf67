"""The warp that lays a level motion on the ground: footholds, then swings, then the pelvis."""

from collections.abc import Sequence

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.contacts import stance_mask
from ...rigs.motion import Motion
from ..pin.easing import Correction
from ..scene.ground import FLUSH, Ground
from .body import Body
from .footholds import HIGHEST_STEP, LEAP_FRAMES, Foothold, chosen, settled, stances
from .soles import sole_points
from .swings import FADE, Foot
from .warp import PELVIS, POSTURE, SHIFT, Warp

# In frames: for so long before it lands, a foot must be in reach.
_REACHING = 6
# A landing is the same step as one that was planned within so many frames of it.
_LANDING, _SAME_STEP = 3, 10
# A long motion is laid so many frames at a time, with so many more on either side.
_STRETCH, _OVERLAP = 120, 30


def laid(
    ground: Ground,
    motion: Motion,
    before: Warp,
    anchors: Warp | None = None,
    meant: Sequence[Foothold] = (),
) -> tuple[Warp, list[Foothold]]:
    """The warp for a whole level motion at 30 fps, and its footholds unless it stays level.

    Args:
        before: That of its first frames, which is kept.
        anchors: What it must be on some frames, and NaN elsewhere.
        meant: The last plan's footholds. A foot that is on its way to one keeps to its tread.
    """
    fixed, count = len(before), len(motion)
    wanted = anchors.values.copy() if anchors else np.full((count, 3, 3, 3), np.nan)
    wanted[:fixed] = np.nan
    if _stays_level(ground, motion, before, wanted):
        return Warp(
            np.concatenate([before.values, before.values[-1:].repeat(count - fixed, 0)])
        ), []
    planted = stance_mask(motion)
    flying, leaping = ~planted.any(axis=1), np.zeros(count, bool)
    for start, stop in runs(flying):
        leaping[start:stop] = stop - start >= LEAP_FRAMES
    holds = _footholds(ground, motion, stances(motion, planted), before, wanted, leaping, meant)
    feet = [Foot(ground, motion, [h for h in holds if h.side == side], leaping) for side in (0, 1)]

    values = np.zeros((count, 3, 3, 3))
    for part, foot in enumerate(feet, 1):
        own, asked = (
            foot.warp(before.values[:, part, :POSTURE]),
            wanted[:, part, :POSTURE],
        )
        if len(at := np.flatnonzero(~np.isnan(asked).all(axis=(1, 2)))):
            own += Correction(at, FADE, fixed).spread(np.nan_to_num(asked - own)[at], count)
        values[:, part, :POSTURE] = own
    bearing = np.zeros_like(planted)
    for hold in holds:
        bearing[max(hold.start - _REACHING, 0) : hold.stop, hold.side] = True
    bearing[flying] = False
    values[:fixed] = before.values
    carried = np.stack([foot.carried for foot in feet], axis=1)
    body = Body(motion, values, wanted, fixed, flying, (feet[0].tilts + feet[1].tilts) / 2)
    body.bear(carried, feet[0].climbing + feet[1].climbing)
    body.carry(carried, bearing)
    return Warp(values), holds


def put_on(ground: Ground, motion: Motion, warp: Warp) -> Motion:
    """A level motion of any length on the ground, from the warp of its first frames."""
    while len(warp) < len(motion):
        start = max(len(warp) - _OVERLAP, 0)
        own = laid(ground, motion[start : len(warp) + _STRETCH + _OVERLAP], warp[start:])[0]
        warp = Warp(np.concatenate([warp.values[:start], own.values])[: len(warp) + _STRETCH])
    return warp.over(motion)


def _stays_level(ground: Ground, motion: Motion, before: Warp, wanted: FloatArray) -> bool:
    if ground.is_flat:
        return True
    last, size = before.values[-1], smpl.size(motion.skeleton)
    if not before[-2:].is_rigid or (np.abs(wanted - last) > FLUSH).any():
        return False
    soles, shift = sole_points(motion[len(before) - 1 :]), last[PELVIS, SHIFT]
    heights = ground.under(soles * [1, 1, 0] + shift, HIGHEST_STEP * size).height
    return bool(np.abs(heights - shift[2]).max() < FLUSH)


def _footholds(
    ground: Ground,
    motion: Motion,
    level: list[Foothold],
    before: Warp,
    wanted: FloatArray,
    leaping: BoolArray,
    meant: Sequence[Foothold],
) -> list[Foothold]:
    """Each in turn. Those that have been taken, or that an anchor holds, stay where they are."""
    known, holds = np.concatenate([before.values, wanted[len(before) :]]), list[Foothold]()
    marks = np.flatnonzero(~np.isnan(wanted[:, :, SHIFT, :2]).all(axis=(1, 2)))
    balls = smpl.sole_positions(motion)[:, :, 1]
    for index, hold in enumerate(level):
        own = known[hold.start : hold.stop, 1 + hold.side, :POSTURE]
        if len(given := np.flatnonzero(~np.isnan(own).any(axis=(1, 2)))):
            frame, (shift, turn) = hold.start + given[-1], own[given[-1]]
            ball = balls[frame, hold.side]
            arm = ball - motion.positions[frame, smpl.ANKLES[hold.side]]
            holds.append(
                settled(ground, motion, hold, ball, shift + rot.from_rotvec(turn) @ arm - arm)
            )
            continue
        last, ahead = holds[-1], marks[marks >= hold.start - _LANDING]
        shift = last.shift[:2]
        if len(ahead):
            # The steps that are left share the way back to the goal.
            left = sum(each.start <= ahead[0] for each in level[index:])
            shift = shift * (1 - 1 / max(left - 1, 1))
        leaps = bool(leaping[max(hold.start - _LANDING, 0) : hold.start].any())
        is_up = max(each.stop for each in holds if each.side == hold.side) < len(before)
        same = (e for e in meant if e.side == hold.side and abs(e.start - hold.start) < _SAME_STEP)
        aim = next((each.shift[2] for each in same if is_up), np.nan)
        holds.append(chosen(ground, motion, hold, last, shift, leaps, bool(len(ahead)), aim))
    return holds
