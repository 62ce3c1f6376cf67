"""Making a performance larger or smaller, in a way that can be undone.

A planner undoes it on the past that it shows its network, which so acts as it always does.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.ndimage import minimum_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, smoothstep, unit
from ...rigs.ik import straighten_hinges
from ...rigs.motion import Motion
from .repertoire import Performance

_LOWER_BODY = [smpl.PELVIS, *smpl.HIPS, *smpl.KNEES, *smpl.ANKLES, *smpl.TOES]
_ENDS = [smpl.HEAD, *smpl.HANDS, *smpl.TOES]
# The most, in degrees, that is added to a joint's turn.
_ROOM = np.full(len(smpl.NAMES), 15.0)
_ROOM[smpl.SHOULDERS + smpl.ELBOWS + smpl.KNEES], _ROOM[smpl.HIPS] = 45, 30
# In metres: a hand this near to the other hand, or to the middle of the head, is touching it.
_HANDS_TOUCH, _HEAD_TOUCH, _PARTED = 0.16, 0.22, 0.005
# In metres: soles within about this height of the lowest share the weight, and above it they fly.
_SUPPORT = 0.03
# A trunk whose upward axis falls below this height is turning over.
_UPRIGHT = 0.1
_EASING_FRAMES, _CLAP_FRAMES, _HALVINGS = 14, 9, 7
# A leg that is swung farther also rises, so it is swung by a little more than the size.
_SWING_POWER = 1.35


class Sizing(Protocol):
    """Attributes:
    travel: The factor on the ground that a gait covers.
    """

    @property
    def travel(self) -> float: ...

    def of(self, motion: Motion, first: float, undone: bool = False) -> Motion:
        """The motion resized, or put back. Its root stays over the same spot on one frame.

        Args:
            first: The performance's frame on which the motion starts.
            undone: The root then keeps its last spot, and otherwise its first.
        """


def sizing(rehearsed: Motion, own: Performance, size: float) -> Sizing | None:
    """None where there is no amplitude to change, as on the floor or in a flip.

    Args:
        rehearsed: The performance from its frame 0, to its end or through two passes.
    """
    whole = own.start == "standing"
    if own.start != own.end or own.start == "lying":
        return None
    if rehearsed.rotations[:, 0, 2, 2].min() < _UPRIGHT or own.lowest < 0.3 * whole:
        return None
    if own.kind == "travel":
        way = rot.rotate(rot.about("Z", -rehearsed.headings[1:]), np.diff(rehearsed.root, axis=0))
        return _Strides(size, unit(way.mean(axis=0) * [1, 1, 0]))
    centre = _centre(rehearsed, own)
    if not whole:
        centre.rotations[:, _LOWER_BODY] = rehearsed.rotations[:, _LOWER_BODY]
    sized = _reaching(rehearsed, centre, size, own.steady if own.loops else 0)
    turns = rot.to_rotvec(rot.inverse(rehearsed.rotations) @ sized.rotations)
    shifts = _shifts(rehearsed, sized, size) * whole
    return _Offsets(own, np.concatenate([shifts[:, None], turns], axis=1))


@dataclass(frozen=True, eq=False)
class _Strides:
    """A gait, which has no clock: its limbs swing farther along the way that it goes."""

    travel: float
    way: FloatArray

    def of(self, motion: Motion, first: float, undone: bool = False) -> Motion:
        size = 1 / self.travel if undone else self.travel
        way = rot.rotate(rot.about("Z", motion.headings), self.way)
        world = motion.world_rotations.copy()
        limbs = [(hip, ankle, [hip, knee]) for hip, knee, ankle, _ in smpl.LEGS]
        limbs += [(arm[1], arm[2], list(arm[1:])) for arm in smpl.ARMS]
        for top, end, joints in limbs:
            line = motion.positions[:, end] - motion.positions[:, top]
            more = (size**_SWING_POWER - 1) * np.sum(line * way, axis=-1, keepdims=True) * way
            world[:, joints] = rot.between(line, line + more)[:, None] @ world[:, joints]
        swung, spot = motion.with_world_rotations(world), motion.root[-1 if undone else 0]
        root = spot + (motion.root - spot) * [size, size, 1]
        root[:, 2] -= _footing(swung) - _footing(motion)
        return replace(swung, root=root)


@dataclass(frozen=True, eq=False)
class _Offsets:
    """Attributes:
    offsets: On each rehearsed frame: the root's added step and height, then each joint's turn.
    """

    own: Performance
    offsets: FloatArray
    travel = 1.0

    def of(self, motion: Motion, first: float, undone: bool = False) -> Motion:
        own, frames = self.own, first + np.arange(len(motion))
        full = own.steady if own.kind == "repeat" else 0
        shares = smoothstep((frames - full) / _EASING_FRAMES + 1) * (-1 if undone else 1)
        clocks = np.clip([own.clock(frame) for frame in frames], 0, len(self.offsets) - 1)
        before, after = (self.offsets[each(clocks).astype(int)] for each in (np.floor, np.ceil))
        offsets = (before + (clocks % 1)[:, None, None] * (after - before)) * shares[:, None, None]
        shifts = rot.rotate(rot.about("Z", motion.headings), offsets[:, 0])
        ground = shifts[:, :2].cumsum(axis=0)
        shifts[:, :2] = ground - ground[-1 if undone else 0]
        root = motion.root + shifts * smpl.size(motion.skeleton)
        return replace(
            motion, root=root, rotations=motion.rotations @ rot.from_rotvec(offsets[:, 1:])
        )


def _centre(motion: Motion, own: Performance) -> Motion:
    """What the performance would be at a size of 0. A hand that touches something still does."""
    frames, facing = np.arange(len(motion)), rot.about("Z", motion.headings)
    rotations = motion.rotations.copy()
    rotations[:, 0] = rot.inverse(facing) @ rotations[:, 0]

    def through(kept: list[int]) -> FloatArray:
        poses = replace(motion, root=motion.root[kept], rotations=rotations[kept])
        return poses.sample(np.interp(frames, kept, range(len(kept)))).rotations

    ends = [] if own.loops else [0, len(motion) - 1]
    if own.kind != "repeat" and own.start == "standing":
        centre = smpl.standing(frames=len(motion)).rotations
        if ends:
            centre[:, _LOWER_BODY] = through(ends)[:, _LOWER_BODY]
    elif ends:
        centre = through(ends)
    else:
        # A loop keeps the pose in which it is nearest to rest, as a squat does its top.
        away = rot.angle_between(rotations[own.steady :], smpl.standing().rotations).sum(axis=1)
        centre = through([own.steady + int(away.argmin())])
    hands = motion.positions[:, smpl.HANDS]
    head = motion.positions[:, smpl.HEAD] + 0.08 * motion.world_rotations[:, smpl.HEAD, :, 2]
    touching = np.linalg.norm(hands - head[:, None], axis=-1) < _HEAD_TOUCH
    gap = np.linalg.norm(hands[:, 0] - hands[:, 1], axis=-1)
    # Hands that clap touch only when they are nearest, however little they part.
    nearest = gap < minimum_filter1d(gap, _CLAP_FRAMES) + _PARTED
    touching |= ((gap < _HANDS_TOUCH) & nearest)[:, None]
    for arm, touches in zip((arm[:-1] for arm in smpl.ARMS), touching.T, strict=True):
        if touches[own.steady if own.loops else 0 :].any():
            centre[:, arm] = through(sorted({*ends, *np.flatnonzero(touches).tolist()}))[:, arm]
    centre[:, 0] = facing @ centre[:, 0]
    return replace(motion, rotations=centre)


def _reaching(motion: Motion, centre: Motion, size: float, since: int) -> Motion:
    """Every joint's turn from the centre scaled alike, so that the reach changes by ``size``."""
    turns = rot.to_rotvec(rot.inverse(centre.rotations) @ motion.rotations)

    def scaled(factor: float) -> Motion:
        # Half a turn is the same either way round, so nothing may be added to one or taken off.
        left = np.pi - np.linalg.norm(turns, axis=-1, keepdims=True)
        room = np.minimum(np.radians(_ROOM)[:, None], left / 4) if factor > 1 else 1.5 * left
        more = capped((factor - 1) * turns, room)
        return replace(motion, rotations=centre.rotations @ rot.from_rotvec(turns + more))

    weights = _weights(motion)

    def ends(each: Motion) -> FloatArray:
        feet = np.einsum("fsp,fspx->fx", weights, smpl.sole_positions(each))
        return np.asarray(each.positions[:, _ENDS] - feet[:, None])[since:]

    resting = ends(centre)

    def reach(each: Motion) -> float:
        return float(np.linalg.norm(ends(each) - resting, axis=-1).max())

    wanted, (low, high) = size * reach(motion), sorted([1, size**2])
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if reach(scaled(middle)) < wanted else (low, middle)
    return straighten_hinges(scaled((low + high) / 2))


def _shifts(plain: Motion, sized: Motion, size: float) -> FloatArray:
    """How the root must step and rise to keep the feet where they stand, seen from its heading."""
    height = _footing(plain)
    aloft = smoothstep(height / _SUPPORT - 1)
    slid = np.gradient(smpl.sole_positions(sized) - smpl.sole_positions(plain), axis=0)
    shifts = -(1 - aloft[:, None]) * np.einsum("fsp,fspx->fx", _weights(plain), slid)
    shifts += (size - 1) * aloft[:, None] * np.gradient(plain.root, axis=0)
    shifts[:, 2] = height * (1 + (size - 1) * aloft) - _footing(sized)
    return rot.rotate(rot.about("Z", -plain.headings), shifts)


def _weights(motion: Motion) -> FloatArray:
    """The share of the body that each heel and ball bears."""
    heights = smpl.sole_positions(motion)[..., 2] / smpl.size(motion.skeleton)
    odds = np.exp((heights.min(axis=(1, 2), keepdims=True) - heights) / (_SUPPORT / 2))
    return np.asarray(odds / odds.sum(axis=(1, 2), keepdims=True))


def _footing(motion: Motion) -> FloatArray:
    """The height of the soles that bear the body. Unlike the lowest, it changes smoothly."""
    return np.asarray(np.sum(_weights(motion) * smpl.sole_positions(motion)[..., 2], axis=(1, 2)))
