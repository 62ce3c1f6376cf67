"""The warp that lays a level motion on the ground: footholds, then swings, then the pelvis."""

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs, smoothstep
from ...rigs.contacts import stance_mask
from ...rigs.ik import rise_of
from ...rigs.motion import Motion
from ..pin.easing import Correction
from ..scene.ground import FLUSH, UP, Ground
from .climbing import CLIMBING_SPEED, DOWNSTAIRS, UPSTAIRS
from .footholds import HIGHEST_STEP, LEAP_FRAMES, Foothold, chosen, settled, stances
from .soles import sole_points
from .swings import Foot
from .warp import FEET, PELVIS, SHIFT, TURN, Warp

# Weights beside the pelvis's acceleration, for steps of 1/30 s: of its place over the feet, of its
# height, of its lean, and of what must be met. In flight its acceleration weighs more.
_PLACE, _HEIGHT, _LEAN, _MUST, _FLYING = 0.06, 0.12, 0.03, 30.0, 10.0
# The share of a leg's length to which it may be straightened, and that where the feet are on floors
# so many metres apart. A straighter knee would pop.
_STRAIGHTEST, _ON_STAIRS, _APART = 0.99, 0.98, 0.08
# In frames: for so long before it lands, a foot must be in reach; a seam fades out over so long.
_REACHING, _FADE = 6, 8
_LANDING = 3


def laid(ground: Ground, motion: Motion, before: Warp, anchors: Warp | None = None) -> Warp:
    """The warp for a whole level motion at 30 fps.

    Args:
        before: That of its first frames, which is kept.
        anchors: What it must be on some frames, and NaN elsewhere.
    """
    fixed, count = len(before), len(motion)
    wanted = anchors.values.copy() if anchors else np.full((count, 3, 2, 3), np.nan)
    wanted[:fixed] = np.nan
    if _stays_level(ground, motion, before, wanted):
        return Warp(np.concatenate([before.values, before.values[-1:].repeat(count - fixed, 0)]))
    planted = stance_mask(motion)
    flying, leaping = ~planted.any(axis=1), np.zeros(count, bool)
    for start, stop in runs(flying):
        leaping[start:stop] = stop - start >= LEAP_FRAMES
    holds = _footholds(ground, motion, stances(motion, planted), before, wanted, leaping)
    feet = [Foot(ground, motion, [h for h in holds if h.side == side], leaping) for side in (0, 1)]

    values = np.zeros((count, 3, 2, 3))
    for part, foot in enumerate(feet, 1):
        values[:, part] = _joined(before.values[:, part], foot.warp())
        if len(at := np.flatnonzero(~np.isnan(wanted[:, part]).all(axis=(1, 2)))):
            misses = np.nan_to_num(wanted[at, part] - values[at, part])
            values[:, part] += Correction(at, _FADE, fixed).spread(misses, count)
    bearing = np.zeros_like(planted)
    for hold in holds:
        bearing[max(hold.start - _REACHING, 0) : hold.stop, hold.side] = True
    bearing[flying] = False
    values[:fixed] = before.values
    carried = np.stack([foot.carried for foot in feet], axis=1)
    _carry_pelvis(motion, values, fixed, carried, wanted[:, PELVIS], bearing, flying)
    return Warp(values)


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
) -> list[Foothold]:
    """Each in turn. Those that have been taken, or that an anchor holds, stay where they are."""
    known, holds = np.concatenate([before.values, wanted[len(before) :]]), list[Foothold]()
    marks = np.flatnonzero(~np.isnan(wanted[:, :, SHIFT, :2]).all(axis=(1, 2)))
    balls = smpl.sole_positions(motion)[:, :, 1]
    for index, hold in enumerate(level):
        own = known[hold.start : hold.stop, 1 + hold.side]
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
        holds.append(chosen(ground, motion, hold, last, shift, leaps, bool(len(ahead))))
    return holds


def _joined(before: FloatArray, values: FloatArray) -> FloatArray:
    """The values, eased out of those that the first frames already have."""
    fixed = len(before)
    misses = before[-2:] - values[:fixed][-2:]
    steps = np.arange(1, len(values) - fixed + 1)[:, None, None]
    coasted = misses[-1] + (misses[-1] - misses[0]) * (1 - 0.5**steps)
    return np.concatenate([before, values[fixed:] + coasted * (1 - smoothstep(steps / _FADE))])


def _carry_pelvis(
    motion: Motion,
    values: FloatArray,
    fixed: int,
    carried: FloatArray,
    wanted: FloatArray,
    bearing: BoolArray,
    flying: BoolArray,
) -> None:
    """Write the pelvis's warp: smoothly over the feet, and low enough for the legs to reach."""
    shifts, turns, size = (
        values[:, PELVIS, SHIFT],
        values[:, PELVIS, TURN],
        smpl.size(motion.skeleton),
    )
    apart, carried = np.ptp(carried[..., 2], axis=1)[:, None], carried.mean(axis=1)
    stiff = np.where(flying[1:-1], _FLYING, 1.0)[:, None]
    bends = (stiff * np.diff(np.eye(len(motion)), 2, axis=0))[max(fixed - 2, 0) :]
    bends = bends.T @ bends

    def smooth(own: FloatArray, near: FloatArray, weight: float, must: FloatArray) -> FloatArray:
        weights = np.where(np.isnan(must), weight, _MUST)[fixed:] ** 2
        pulls = weights * np.where(np.isnan(must), near, must)[fixed:]
        pulls -= bends[fixed:, :fixed] @ own[:fixed]
        return np.r_[own[:fixed], np.linalg.solve(bends[fixed:, fixed:] + np.diag(weights), pulls)]

    climb = np.clip(np.gradient(carried[:, 2]) * motion.fps / (CLIMBING_SPEED * size), -2, 2)
    lean = np.radians(np.abs(climb) * np.where(climb > 0, UPSTAIRS.lean, DOWNSTAIRS.lean))
    leans = np.cross(UP, rot.forward(motion.headings)) * lean[:, None] * 0.8
    for axis in (0, 1):
        shifts[:, axis] = smooth(shifts[:, axis], carried[:, axis], _PLACE, wanted[:, SHIFT, axis])
        turns[:, axis] = smooth(turns[:, axis], leans[:, axis], _LEAN, wanted[:, TURN, axis])

    root, ankles = motion.root[:, None], motion.positions[:, smpl.ANKLES]
    hips = motion.positions[:, smpl.HIPS]
    longest = np.maximum(
        np.linalg.norm(hips - ankles, axis=-1), _STRAIGHTEST * smpl.leg_length(motion.skeleton)
    )
    eased = smoothstep(apart / (_APART * size))
    longest += eased * (_ON_STAIRS * smpl.leg_length(motion.skeleton) - longest)
    hips = root + rot.rotate(rot.from_rotvec(turns)[:, None], hips - root)
    legs = hips + (shifts * [1, 1, 0])[:, None] - ankles - values[:, FEET, SHIFT]
    ceiling = np.where(bearing, rise_of(legs, longest) - legs[..., 2], np.inf).min(axis=1)
    must = wanted[:, SHIFT, 2].copy()
    for _ in motion.root:
        shifts[:, 2] = smooth(shifts[:, 2], carried[:, 2], _HEIGHT, must)
        over = np.where(np.isnan(must), shifts[:, 2] - ceiling, 0)[fixed:]
        if over.max() < FLUSH * size:
            break
        worst = fixed + int(over.argmax())
        must[worst] = ceiling[worst]
