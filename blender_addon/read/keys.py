"""Which frames the animator has keyed, and how much of the body each of them holds."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...bridge.keys import KEY_PARTS, PINS
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..blender import keyframes
from ..blender.curves import channel_of, own_curves
from ..blender.keyframes import SAME_FRAME
from ..blender.pose import Channel
from ..blender.scene import go_to
from ..rigging.binding import Binding, key_parts, to_motion, world_matrices
from ..rigging.constraints import controls, limb_of

_SAME_VALUE = 1e-5
_LEGS = {part for pin in PINS if pin.endswith("ankle") for part in limb_of(pin)}

# For the default character, in metres: the least that counts as going somewhere else.
_TRAVEL = 0.3


@dataclass(frozen=True)
class KeyedFrame:
    """A frame with body keys on it.

    Attributes:
        time: Where the keys are, which may be between two frames.
        is_settled: Nothing that lacks a key here is on its way from one value to another.
    """

    time: float
    parts: tuple[str, ...] = KEY_PARTS
    pins: tuple[str, ...] = ()
    is_settled: bool = True

    @property
    def frame(self) -> int:
        return _nearest(self.time)

    @property
    def is_whole(self) -> bool:
        return len(self.parts) == len(KEY_PARTS)

    def whole(self) -> "KeyedFrame":
        return replace(self, parts=KEY_PARTS, pins=())


@dataclass
class _Found:
    times: set[float] = field(default_factory=set)
    channels: set[Channel] = field(default_factory=set)
    parts: set[str] = field(default_factory=set)
    pins: set[str] = field(default_factory=set)


def keyed_frames(rig: Object, binding: Binding) -> list[KeyedFrame]:
    """In order. The rig's Action must have no generated keys."""
    found: dict[int, _Found] = defaultdict(_Found)
    curves = []
    for curve, holds in _body_curves(rig, binding):
        if len(points := keyframes.points(curve)):
            curves.append(points)
        for time in points[:, 0].tolist():
            entry = found[_nearest(time)]
            entry.times.add(time)
            entry.channels |= holds.channels
            entry.parts |= holds.parts
            entry.pins |= holds.pins
    frames = np.array(sorted(found))
    is_settled = np.ones(len(frames), bool)
    for times, values in (points.T for points in curves):
        keyed, changes = np.floor(times + 0.5), np.abs(np.diff(values)) > _SAME_VALUE
        is_settled &= (
            np.isin(frames, keyed) | ~np.r_[False, changes, False][keyed.searchsorted(frames)]
        )

    meanings: dict[frozenset[Channel], tuple[tuple[str, ...], tuple[str, ...]]] = {}
    keys = []
    for frame, settled in zip(frames.tolist(), is_settled.tolist(), strict=True):
        entry = found[frame]
        channels = frozenset(entry.channels)
        if channels not in meanings:
            meanings[channels] = key_parts(binding, channels)
        named, pinned = meanings[channels]
        time = min(entry.times, key=lambda time: abs(time - frame))
        key = KeyedFrame(
            frame if abs(time - frame) < SAME_FRAME else time,
            tuple(part for part in KEY_PARTS if part in named or part in entry.parts),
            tuple(pin for pin in PINS if pin in pinned or pin in entry.pins),
            settled,
        )
        if key.parts or key.pins:
            keys.append(key.whole() if key.is_whole else key)
    return keys


def as_meant(
    keys: list[KeyedFrame], travels: Callable[[KeyedFrame, KeyedFrame], bool]
) -> list[KeyedFrame]:
    """Make whole the keys in which the animator means the pose that they see.

    Those are the first, the last, and each on which the bones with no key are at rest. But where
    the body is on its way and the legs are not posed, they mean it to walk through.

    Args:
        travels: Whether the body goes somewhere else from one key to another.
    """

    def is_pose(index: int) -> bool:
        if index in (0, len(keys) - 1):
            return True
        before, key, after = keys[index - 1 : index + 2]
        has_legs = bool(_LEGS & {*key.parts, *key.pins})
        return key.is_settled and (has_legs or not (travels(before, key) and travels(key, after)))

    return [key.whole() if is_pose(index) else key for index, key in enumerate(keys)]


def _body_curves(rig: Object, binding: Binding) -> Iterator[tuple[FCurve, _Found]]:
    """Each curve that poses the body, with what its keys stand for."""
    for curve in own_curves(rig):
        if (channel := channel_of(curve)) is None:
            continue
        if curve.mute:
            if any(key_parts(binding, {channel})):
                raise InputError(
                    f'A {channel[1]} curve of the bone "{channel[0]}" is muted, so it could not '
                    "play in-betweens. Unmute it or delete it, in the Graph Editor."
                )
            continue
        if not channel[0]:
            yield curve, _Found(parts={"pelvis" if "rotation" in channel[1] else "root"})
        elif any(key_parts(binding, {channel})):
            yield curve, _Found(channels={channel})
    for item, bone, parts, pins in controls(rig, binding):
        for curve in own_curves(item):
            if (channel := channel_of(curve)) and channel[0] == bone and not curve.mute:
                yield curve, _Found(parts=parts, pins=pins)


def _nearest(time: float) -> int:
    return math.floor(time + 0.5)


def meant_keys(scene: Scene, rig: Object, binding: Binding) -> list[KeyedFrame]:
    """Each key, with as much of the body as it holds. The Action must have no generated keys."""

    def place(key: KeyedFrame) -> FloatArray:
        go_to(scene, key.time)
        return to_motion(binding, world_matrices(rig, binding)[None], 30, 0).root[0, :2]

    def travels(a: KeyedFrame, b: KeyedFrame) -> bool:
        return bool(np.linalg.norm(place(a) - place(b)) > _TRAVEL * smpl.size(binding.skeleton))

    holds, keys = rig.bodydouble.inbetween.holds, keyed_frames(rig, binding)
    return [key.whole() for key in keys] if holds == "pose" else as_meant(keys, travels)
