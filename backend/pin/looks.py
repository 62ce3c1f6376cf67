"""Turning the head, an arm or the whole upper body to a point, within what a person can do.

Yaws are to the left and pitches up, in radians, as the chest sees them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.parts import REGIONS
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, unit
from ...rigs.motion import Motion
from .layers import ARMS, Freedom, ramp, turned

_AHEAD = np.array([0.0, -1.0, 0.0])
# The spine's twist from the pelvis, and how far it bends forward and back for a look.
_MOST_TWIST, _MOST_BOW, _MOST_ARCH = np.radians([55, 35, 25])
# In radians a second, and a second squared. A point that jumps is followed no faster.
_FASTEST, _QUICKEST = np.radians([360, 3600])
# A point has to come this far round from straight behind before the head changes sides for it.
_BEHIND = np.radians(30)
# The share of a tilt of the eyes' line that the neck takes out, and a pointing elbow's bend.
_LEVELLING, _ELBOW = 0.6, np.radians(12)
# A pointing arm is rolled so far from palm down, and its collar has this share of the arm's turn.
_ROLL, _COLLAR_SHARE = np.radians(40), 0.12
# In metres from the neck for the default character, the lengths between which a wrist comes to be
# each of these: raised, held out ahead, ahead of the other, apart from it, and by the chest.
_RAISED, _HELD_OUT, _LEADING = (-0.45, -0.3), (0.2, 0.35), (-0.08, 0.08)
_APART, _BY_THE_CHEST = (0.15, 0.25), (0.48, 0.38)


@dataclass(frozen=True)
class _Reach:
    """How far a part turns on the chest, and the spine's share of a turn that it could do alone."""

    yaws: tuple[float, float]
    pitches: tuple[float, float]
    spine: float

    def limits(self) -> FloatArray:
        """The least yaw and pitch, and the most, shape (2, 2)."""
        return np.radians([self.yaws, self.pitches]).T


# In degrees, and in the order in which they turn the spine.
_REACHES = {
    "upper_body": _Reach((0, 0), (0, 0), 1.0),
    "left_arm": _Reach((-35, 120), (-85, 85), 0.2),
    "right_arm": _Reach((-120, 35), (-85, 85), 0.2),
    "head": _Reach((-75, 75), (-60, 55), 0.25),
}


def sight_line(motion: Motion, part: str) -> tuple[FloatArray, FloatArray]:
    """Where a part looks, points or aims from, and the unit vectors along which it does."""
    at, head = motion.positions, motion.world_rotations[:, smpl.HEAD]
    if part == "head":
        return smpl.eye_positions(motion), head @ _AHEAD
    if part in ARMS:
        shoulder, wrist = (at[:, pair[ARMS.index(part)]] for pair in (smpl.SHOULDERS, smpl.WRISTS))
        return shoulder, unit(wrist - shoulder)
    return _aim_line(motion)


def _aim_line(motion: Motion) -> tuple[FloatArray, FloatArray]:
    """To the front hand from a rear one by the chest, as on a rifle, or else from its shoulder.

    With no hand held out it is the way that the chest faces. Every change between those is smooth.
    """
    at, size = motion.positions, smpl.size(motion.skeleton)
    chest, head = motion.world_rotations[:, [smpl.SPINE3, smpl.HEAD]].swapaxes(0, 1)
    shoulders, wrists = at[:, smpl.SHOULDERS], at[:, smpl.WRISTS]
    held = (wrists - at[:, [smpl.NECK]]) / size
    raised = ramp(np.einsum("fsi,fi->fs", held, chest[..., 2]), *_RAISED)
    out = raised * np.einsum("fsi,fi->fs", held, head @ _AHEAD)
    leads = ramp(out - out[:, ::-1], *_LEADING)

    def of_front(values: FloatArray) -> FloatArray:
        return np.asarray(np.einsum("fs,fs...->f...", leads, values))

    by_chest = raised * ramp(np.linalg.norm(held, axis=-1), *_BY_THE_CHEST)
    front, rear, shoulder = of_front(wrists), of_front(wrists[:, ::-1]), of_front(shoulders)
    grips = of_front(by_chest[:, ::-1]) * ramp(
        np.linalg.norm(front - rear, axis=-1) / size, *_APART
    )
    origin = shoulder + grips[:, None] * (rear - shoulder)
    holds = ramp(out.max(axis=1), *_HELD_OUT)[:, None]
    return origin, unit(holds * unit(front - origin) + (1 - holds) * (chest @ _AHEAD))


def misses(motion: Motion, part: str, points: FloatArray) -> FloatArray:
    """The angle on each frame from a part's line to its point, in degrees."""
    origins, lines = sight_line(motion, part)
    return np.degrees(np.arccos(np.sum(lines * unit(points - origins), axis=-1).clip(-1, 1)))


class Gaze:
    """Turns one character's plans, each of which goes on from some frame of the one before."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[FloatArray, FloatArray]] = {}

    def over(
        self,
        motion: Motion,
        frames: FloatArray,
        wanted: Mapping[str, tuple[FloatArray, FloatArray]],
        free: Freedom,
    ) -> Motion:
        """Args:
        frames: Those of the take on which the motion's poses are.
        wanted: For some parts, a point on each frame, and how far to turn to it, from 0 to 1.
        """
        self._latest = {part: own for part, own in self._latest.items() if part in wanted}
        if not wanted:
            return motion
        # The eyes and the shoulders move as the body turns, so a first try says where they end up.
        tried = self._turned(motion, motion, frames, wanted, free)[0]
        result, self._latest = self._turned(motion, tried, frames, wanted, free)
        return result

    def _turned(
        self,
        motion: Motion,
        tried: Motion,
        frames: FloatArray,
        wanted: Mapping[str, tuple[FloatArray, FloatArray]],
        free: Freedom,
    ) -> tuple[Motion, dict[str, tuple[FloatArray, FloatArray]]]:
        chest, latest, ways = motion.world_rotations[:, smpl.SPINE3], {}, {}
        for part in (part for part in _REACHES if part in wanted):
            points, weight = wanted[part]
            goals = _angles(chest, points - sight_line(tried, part)[0])
            before, angles = self._latest.get(part, (frames[:0], goals[:0]))
            angles = _followed(goals, angles[before < frames[0]][-2:], weight, motion.fps)
            latest[part], ways[part] = (frames, angles), rot.rotate(chest @ _facing(angles), _AHEAD)
        for part, way in ways.items():
            share = wanted[part][1] * free["spine"]
            turns = _spine_turns(motion, part, way) * share[:, None]
            motion = turned(motion, REGIONS["spine"], turns)
        for part in (part for part in ways if part in REGIONS):
            chest = motion.world_rotations[:, smpl.SPINE3]
            angles = _angles(chest, ways[part]).clip(*_REACHES[part].limits())
            share, joints = wanted[part][1] * free[part], list(REGIONS[part])
            posed = _looking(motion, angles) if part == "head" else _pointing(motion, part, angles)
            rotations = motion.rotations.copy()
            rotations[:, joints] = rot.slerp(rotations[:, joints], posed[:, joints], share[:, None])
            motion = replace(motion, rotations=rotations)
        return motion, latest


def _angles(chest: FloatArray, vectors: FloatArray) -> FloatArray:
    own = unit(rot.rotate(rot.inverse(chest), vectors))
    return np.column_stack([rot.bearing(own), np.arcsin(own[:, 2].clip(-1, 1))])


def _facing(angles: FloatArray) -> FloatArray:
    return rot.about("Z", angles[:, 0]) @ rot.about("X", -angles[:, 1])


def _followed(goals: FloatArray, before: FloatArray, weight: FloatArray, fps: float) -> FloatArray:
    """Angles that keep to the goals, but go round by the front and no faster than a body turns.

    Args:
        before: Those of up to two earlier frames.
    """
    fastest, quickest, most = _FASTEST / fps, _QUICKEST / fps**2, np.pi - _BEHIND
    angles = np.clip(goals, -most, most)
    last = before[-1] if len(before) else angles[0]
    speed = float(np.linalg.norm(last - before[0])) if len(before) else fastest
    for index in np.flatnonzero(weight > 0):
        if index and not weight[index - 1]:
            last, speed = angles[index], fastest
        if abs(goals[index, 0]) > most:
            angles[index, 0] = np.copysign(most, last[0])
        way = angles[index] - last
        braking = np.sqrt(2 * quickest * np.linalg.norm(way))
        step = capped(way, min(fastest, speed + quickest, braking))
        last, speed = last + step, float(np.linalg.norm(step))
        angles[index] = last
    return angles


def _spine_turns(motion: Motion, part: str, way: FloatArray) -> FloatArray:
    """The spine's share of turning a part along a way, as rotation vectors in the world."""
    chest, reach = motion.world_rotations[:, smpl.SPINE3], _REACHES[part]
    angles, line = _angles(chest, way), np.zeros((len(way), 2))
    if part not in REGIONS:
        line = _angles(chest, sight_line(motion, part)[1])
    beyond, shared = (
        angles - line - (angles - line).clip(*reach.limits()),
        reach.spine * (angles - line),
    )
    yaw, pitch = np.where(np.abs(beyond) > np.abs(shared), beyond, shared).T
    twist = rot.heading(rot.inverse(motion.rotations[:, smpl.PELVIS]) @ chest)
    yaw = yaw.clip(np.minimum(-_MOST_TWIST - twist, 0), np.maximum(_MOST_TWIST - twist, 0))
    # It bends in the plane of the line that it raises.
    aimed = _facing(np.column_stack([line[:, 0] + yaw, pitch.clip(-_MOST_BOW, _MOST_ARCH)]))
    return rot.rotate(chest, rot.to_rotvec(aimed @ rot.about("Z", -line[:, 0])))


def _looking(motion: Motion, angles: FloatArray) -> FloatArray:
    head = motion.world_rotations[:, smpl.SPINE3] @ _facing(angles)
    head = head @ rot.about("Y", _LEVELLING * head[:, 2, 0])
    turns = rot.to_rotvec(head @ rot.inverse(motion.world_rotations[:, smpl.HEAD]))
    return turned(motion, REGIONS["head"], turns).rotations


def _pointing(motion: Motion, arm: str, angles: FloatArray) -> FloatArray:
    side = ARMS.index(arm)
    (collar, shoulder, elbow, wrist, hand), sign = REGIONS[arm], 1 - 2 * side
    offsets, bend = motion.skeleton.offsets, rot.about("Z", -sign * _ELBOW)
    # The arm that points straight ahead, which then turns as a head does.
    ahead = rot.between(offsets[elbow] + bend @ offsets[wrist], _AHEAD)
    upper = _facing(angles) @ rot.about("Y", sign * _ROLL) @ ahead
    rotations = motion.rotations.copy()
    swing = rot.to_rotvec(rot.between([sign, 0, 0], rot.rotate(_facing(angles), _AHEAD)))
    rotations[:, collar] = rot.from_rotvec(_COLLAR_SHARE * swing)
    rotations[:, shoulder] = rot.inverse(rotations[:, collar]) @ upper
    rotations[:, elbow], rotations[:, [wrist, hand]] = bend, np.eye(3)
    return rotations
