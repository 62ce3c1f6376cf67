"""Real steps between two standing poses, for a draft whose feet would glide there."""

import math

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.ik import rise_of
from ...rigs.motion import Motion, concatenate
from ..footing.soles import OFF_THE_FLOOR
from ..pin.knees import pelvis_drop
from ..steering.leading import is_mid_stride
from .gap import Gap
from .limbs import move_end

# Lengths are metres for the default character, and frames are at 30 fps.
# Feet glide if even the steadier one slides this far, or this share of the way if that is more.
_GLIDE, _GLIDE_SHARE = 0.04, 0.04
# So does a foot that covers this share of its way without leaving the floor by this much.
_DRAGGED, _CLEAR = 0.8, 0.012
_SHORTEST_WAY, _UPRIGHT, _FOOT_DOWN = 0.25, 0.6, 0.03
_STEP, _SIDE_STEP, _LONGEST_STEP, _QUICKEST_SWING = 0.55, 0.45, 0.9, 6
_BOTH_DOWN = 1.0
# In m/s.
_UNDER_WAY = 0.3
_LIFT, _PITCH, _STRAIGHTEST = 0.07, np.radians(25), 0.985


def stepped(gap: Gap, filled: Motion) -> Motion:
    """The same way and upper body, on steps, if the feet glide. Otherwise ``filled`` itself.

    Args:
        gap: On the models' clock, with the floor at z = 0.
        filled: It ends on the key.
    """
    whole, size = concatenate([gap.before[-1:], filled]), smpl.size(filled.skeleton)
    steps = np.diff(whole.root[:, :2], axis=0)
    covered = np.append(0, np.cumsum(np.linalg.norm(steps, axis=1) + 1e-9)) / size
    if _strides_on(gap) or not _glides(whole, covered[-1]):
        return filled
    left, back = np.abs(
        rot.rotate(rot.about("Z", -whole.headings[1:]), np.pad(steps, ((0, 0), (0, 1))))
    ).sum(0)[:2]
    shares = _footfalls(covered[-1], gap.steps, sideways=left > back)
    if shares is None:
        return filled
    progress, (lifts, places) = covered / covered[-1], shares
    frames = np.arange(len(whole), dtype=float)
    # A body that sets off slowly would otherwise keep its first foot long in the air.
    times = (np.interp(lifts, progress, frames) * 2 + np.linspace(0, gap.steps, len(lifts))) / 3
    lead, ankles, feet = _leading_foot(whole, sideways=left > back), [], []
    for side in (0, 1):
        own = np.arange(int(side != lead), len(places), 2)
        at = np.interp(np.append(0, places[own[:-1]]), progress, frames)
        leaves, lands = times[own] + _BOTH_DOWN / 2, times[own + 1] - _BOTH_DOWN / 2
        share = np.clip((frames[:, None] - leaves) / (lands - leaves), 0, 1)
        ankle, foot = _foot(whole, side, np.append(at, gap.steps), share)
        ankles.append(ankle)
        feet.append(foot)
    whole = _lowered(whole, np.stack(ankles, axis=1))
    for side, joint in enumerate(smpl.ANKLES):
        whole = move_end(whole, joint, ankles[side], feet[side])
    return concatenate([whole[1:-1], filled[-1:]])


def _strides_on(gap: Gap) -> bool:
    """Whether the gap is part of a gait, whose rhythm the models know better."""
    recent = gap.before[-2:]
    speed = np.linalg.norm(recent.root[-1] - recent.root[0]) * recent.fps
    moves = speed > _UNDER_WAY * smpl.size(recent.skeleton)
    return bool(moves and (is_mid_stride(recent[-1:]) or is_mid_stride(gap.key)))


def _glides(whole: Motion, way: float) -> bool:
    size = smpl.size(whole.skeleton)
    soles = smpl.sole_positions(whole) / size
    heights = soles[..., 2].min(axis=-1)
    moves = np.linalg.norm(soles[-1] - soles[0], axis=-1).min(axis=-1)
    stands = (
        np.abs(heights[[0, -1]]).max() < _FOOT_DOWN and whole.root[:, 2].min() > _UPRIGHT * size
    )
    if not stands or moves.min() < _SHORTEST_WAY or heights.min(axis=1).max() > OFF_THE_FLOOR:
        return False
    slips = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(axis=-1)
    dragged = (slips * (heights[1:] < _CLEAR)).sum(axis=0) / slips.sum(axis=0)
    # A heel that only rises, over a ball that slips, is no footing either.
    slid = np.linalg.norm(np.diff(soles, axis=0), axis=-1).min(axis=(1, 2)).sum()
    return bool(slid > max(_GLIDE, _GLIDE_SHARE * way) or dragged.max() > _DRAGGED)


def _footfalls(way: float, frames: int, sideways: bool) -> tuple[FloatArray, FloatArray] | None:
    """As shares of the way: where the body is between swings, and where each swing ends.

    None if there is no time to walk it.
    """
    swings = frames // _QUICKEST_SWING
    wanted, most = (way / _SIDE_STEP, swings // 2) if sideways else (way / _STEP, swings - 1)
    count = min(math.ceil(wanted), most)
    if count < 1 or way / count > _LONGEST_STEP:
        return None
    places = np.arange(1, count + 1) / count
    if sideways:
        # One foot steps out and the other closes, so that the legs never cross.
        return np.linspace(0, 1, 2 * count + 1), places.repeat(2)
    return np.concatenate([[0], places - 0.5 / count, [1]]), np.append(places, 1)


def _leading_foot(whole: Motion, sideways: bool) -> int:
    """Sideways, the one that is nearer to where the body goes. Otherwise the one behind."""
    ahead = whole.positions[0, smpl.ANKLES] @ (whole.root[len(whole) // 2] - whole.root[0])
    return int(ahead.argmax() if sideways else ahead.argmin())


def _foot(
    whole: Motion, side: int, at: FloatArray, shares: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """An ankle's positions and rotations.

    Args:
        at: For each place that it stands in, the frame on which the body passes that.
        shares: How far it is through each swing, shape (frames, swings).
    """
    joint, ends, size = (
        smpl.ANKLES[side],
        whole.sample([0, len(whole) - 1]),
        smpl.size(whole.skeleton),
    )
    blend, headings = at / at[-1], np.interp(at, range(len(whole)), whole.headings)
    unturn, turns = rot.about("Z", -whole.headings[[0, -1]]), rot.about("Z", headings)
    first, last = rot.rotate(unturn, ends.positions[:, joint] - ends.root * [1, 1, 0])
    stands = rot.rotate(turns, first + np.outer(blend, last - first))
    stands += whole.sample(at).root * [1, 1, 0]
    feet = unturn @ ends.world_rotations[:, joint]
    soles = turns @ rot.slerp(feet[0], feet[1], blend)

    progress, arc = smoothstep(shares).sum(axis=1), np.sin(np.pi * shares).sum(axis=1)
    before = np.minimum(progress.astype(int), len(at) - 2)
    part = progress - before
    places = stands[before] + part[:, None] * (stands[before + 1] - stands[before])
    turned = rot.slerp(soles[before], soles[before + 1], part)
    # The toes point down as the foot leaves, and up as it lands.
    ahead = np.einsum("ij,ij->i", np.diff(stands, axis=0), rot.forward(headings[1:])) / size
    pitch = _PITCH * (np.sin(2 * np.pi * shares) * np.sin(np.pi * shares)) @ ahead.clip(-1, 1)
    places[:, 2] += _LIFT * size * arc
    return places, turned @ rot.about("X", pitch)


def _lowered(whole: Motion, ankles: FloatArray) -> Motion:
    """The body, low enough for its legs to reach those ankles, and unchanged at both ends."""
    legs = whole.positions[:, smpl.HIPS] - ankles
    longest = max(
        _STRAIGHTEST * smpl.leg_length(whole.skeleton), np.linalg.norm(legs[[0, -1]], axis=-1).max()
    )
    needed = np.maximum(legs[..., 2] - rise_of(legs, longest), 0).max(axis=1)
    drop = pelvis_drop(needed)
    edge = np.minimum(np.arange(len(whole)), np.arange(len(whole))[::-1])
    return whole.moved(np.outer(np.maximum(drop * smoothstep(edge / 4), needed), [0, 0, -1]))
