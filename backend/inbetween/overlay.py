"""Laying keys on some parts of the body over motion that already meets the whole keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.keys import PINS, Key
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ...rigs.motion import Motion, concatenate
from ..pin.easing import bump, level_curve
from .holds import SAME_PLACE, SAME_TURN
from .limbs import move_end, within_reach

# A part eases to its key over this long. From one key to another within it, it goes directly.
_EASE_SECONDS = 1.0


def overlay(motion: Motion, keys: Sequence[Key], first: int) -> Motion:
    """Meet the partial keys and the pins. Whole keys, and the frames on either side, stay.

    Args:
        first: The shot's frame of the motion's first pose.
    """
    keys = sorted(keys, key=lambda key: key.frame)
    partial = [key for key in keys if not key.is_whole]
    if not partial:
        return motion
    stops = np.array([-1, *(key.frame - first for key in keys if key.is_whole), len(motion)])

    def channel(name: str, pinned: bool = False) -> _Channel | None:
        own = [key for key in partial if name in (key.pins if pinned else key.parts)]
        if not own:
            return None
        frames = np.array([key.frame - first for key in own])
        return _Channel(motion, frames, concatenate([key.pose for key in own]), stops)

    root = channel("root")
    result = _trunk_moved(motion, root, channel("pelvis"))
    rotations = result.rotations.copy()
    for joint, name in enumerate(smpl.NAMES[1:], start=1):
        if keyed := channel(name):
            wanted = keyed.poses.rotations[:, joint]
            same = rot.angle_between(wanted[:-1], wanted[1:]) < SAME_TURN
            rotations[:, joint] = keyed.turned(rotations[:, joint], wanted, keyed.weight(same))
    result = replace(result, rotations=rotations)
    for name in PINS:
        if keyed := channel(name, pinned=True):
            end = smpl.NAMES.index(name)
            limb = {smpl.NAMES[joint] for joint in motion.skeleton.path(end)[-3:]}
            # Where the limb's own joints are keyed, the pin has to have let go.
            posed = [k.frame - first for k in partial if name not in k.pins and limb & {*k.parts}]
            keyed = replace(keyed, stops=np.union1d(stops, np.array(posed, dtype=int)))
            result = _pinned(result, end, keyed, root)
    return result


@dataclass(frozen=True, eq=False)
class _Channel:
    """The keys on one part.

    Attributes:
        stops: The frames on which the part must stay as the motion has it.
    """

    motion: Motion
    frames: IntArray
    poses: Motion
    stops: IntArray

    def weight(self, same: BoolArray | bool = False) -> FloatArray:
        """1 on the keys, and between those that are near each other or ``same``; 0 far off."""
        ease, weight = _EASE_SECONDS * self.motion.fps, np.zeros(len(self.motion))
        place = np.searchsorted(self.stops, self.frames)
        direct = (np.diff(place) == 0) & ((np.diff(self.frames) <= ease) | same)
        for frame, stop, goes_on in zip(self.frames, place, [*direct, False], strict=True):
            rise, fall = np.minimum(np.abs(self.stops[[stop - 1, stop]] - frame), ease)
            near = np.arange(int(frame - rise) + 1, int(np.ceil(frame + fall)))
            near = near[near >= 0]
            weight[near] += bump(near - frame, rise, fall) * (1 - weight[near])
            if goes_on:
                weight[frame : self.frames[np.searchsorted(self.frames, frame) + 1]] = 1
        return weight

    def curve(self, values: FloatArray) -> FloatArray:
        return level_curve(self.frames, values, len(self.motion))

    def turned(self, own: FloatArray, wanted: FloatArray, weight: FloatArray) -> FloatArray:
        keyed = rot.from_quaternion(self.curve(rot.continuous(rot.to_quaternion(wanted))))
        return rot.slerp(own, keyed, weight)


def _trunk_moved(motion: Motion, root: _Channel | None, pelvis: _Channel | None) -> Motion:
    """Add what the pelvis misses its keys by, so that it keeps travelling, over unmoved feet."""
    body = replace(motion, rotations=motion.rotations.copy())
    if root:
        shift = root.curve(root.poses.root - motion.root[root.frames]) * root.weight()[:, None]
        body = replace(body, root=motion.root + shift)
    if pelvis:
        miss = pelvis.poses.rotations[:, 0] @ rot.inverse(motion.rotations[pelvis.frames, 0])
        turn = rot.from_rotvec(pelvis.curve(rot.to_rotvec(miss)) * pelvis.weight()[:, None])
        body.rotations[:, 0] = turn @ motion.rotations[:, 0]
    for ankle in smpl.ANKLES if root or pelvis else ():
        body = move_end(body, ankle, motion.positions[:, ankle], motion.world_rotations[:, ankle])
    return body


def _pinned(motion: Motion, end: int, keyed: _Channel, root: _Channel | None) -> Motion:
    # A whole key with the hand or foot in the same place is one more pin, so it stays there.
    near = SAME_PLACE * smpl.size(motion.skeleton)
    inner = keyed.stops[1:-1]
    pins = keyed.poses.positions[:, end]
    beside = np.searchsorted(keyed.frames, inner)[:, None] + [-1, 0]
    away = pins[beside.clip(0, len(pins) - 1)] - motion.positions[inner, None, end]
    joins = np.linalg.norm(away, axis=-1).min(axis=1) < near
    frames = np.concatenate([keyed.frames, inner[joins]])
    poses = concatenate([keyed.poses, motion.sample(inner[joins])]).sample(frames.argsort())
    keyed = _Channel(motion, np.sort(frames), poses, np.setdiff1d(keyed.stops, frames))

    wanted = poses.positions[:, end]
    weight = keyed.weight(np.linalg.norm(np.diff(wanted, axis=0), axis=-1) < near)
    own = motion.positions[:, end]
    goals = own + weight[:, None] * (keyed.curve(wanted) - own)
    turned = keyed.turned(motion.world_rotations[:, end], poses.world_rotations[:, end], weight)
    if end in smpl.ANKLES:
        (other,) = set(smpl.ANKLES) - {end}
        stands = motion.positions[:, other], motion.world_rotations[:, other]
        shift = within_reach(motion, {end: goals}).root - motion.root
        shift *= 1 - root.weight()[:, None] if root else 1
        motion = move_end(motion.moved(shift), other, *stands)
    return move_end(motion, end, goals, turned)
