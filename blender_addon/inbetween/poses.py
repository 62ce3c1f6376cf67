"""Which frames the animator has keyed, and how much of the body each of them holds."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bpy.types import Object

from ...bridge.keys import KEY_PARTS, PINS
from .. import keyframes
from ..binding import Binding, key_parts
from ..curves import channel_of, own_curves
from ..pose import Channel
from .constraints import controls, limb_of

_LEGS = {part for pin in PINS if pin.endswith("ankle") for part in limb_of(pin)}


@dataclass(frozen=True)
class Keyed:
    """A frame with body keys on it.

    Attributes:
        time: Where the keys are, which may be between two frames.
    """

    time: float
    parts: tuple[str, ...] = KEY_PARTS
    pins: tuple[str, ...] = ()

    @property
    def frame(self) -> int:
        return _nearest(self.time)

    @property
    def is_whole(self) -> bool:
        return len(self.parts) == len(KEY_PARTS)

    @property
    def covered(self) -> set[str]:
        """Its parts, and those that its pins pose."""
        return set(self.parts).union(*map(limb_of, self.pins))

    def whole(self) -> "Keyed":
        return replace(self, parts=KEY_PARTS, pins=())


@dataclass
class _Found:
    times: set[float] = field(default_factory=set)
    channels: set[Channel] = field(default_factory=set)
    parts: set[str] = field(default_factory=set)
    pins: set[str] = field(default_factory=set)


def keyed_frames(rig: Object, binding: Binding) -> list[Keyed]:
    """In order. The rig's Action must have no generated keys."""
    found: dict[int, _Found] = defaultdict(_Found)
    is_body: dict[Channel, bool] = {}
    for curve in own_curves(rig):
        channel = channel_of(curve)
        if channel is None or not channel[0] or curve.mute:
            continue
        if channel not in is_body:
            is_body[channel] = any(key_parts(binding, {channel}))
        for time in keyframes.points(curve)[:, 0].tolist() if is_body[channel] else ():
            entry = found[_nearest(time)]
            entry.times.add(time)
            entry.channels.add(channel)
    for item, bone, parts, pins in ((rig, "", {"root"}, set()), *controls(rig, binding)):
        for curve in own_curves(item):
            if (channel := channel_of(curve)) and channel[0] == bone and not curve.mute:
                turns = item == rig and not bone and "rotation" in channel[1]
                for time in keyframes.points(curve)[:, 0].tolist():
                    entry = found[_nearest(time)]
                    entry.times.add(time)
                    entry.parts |= {"pelvis"} if turns else parts
                    entry.pins |= pins

    meanings: dict[frozenset[Channel], tuple[tuple[str, ...], tuple[str, ...]]] = {}
    keys = []
    for frame, entry in sorted(found.items()):
        channels = frozenset(entry.channels)
        if channels not in meanings:
            meanings[channels] = key_parts(binding, channels)
        named, pinned = meanings[channels]
        time = min(entry.times, key=lambda time: abs(time - frame))
        key = Keyed(
            frame if abs(time - frame) < keyframes.SAME_FRAME else time,
            tuple(part for part in KEY_PARTS if part in named or part in entry.parts),
            tuple(pin for pin in PINS if pin in pinned or pin in entry.pins),
        )
        if key.parts or key.pins:
            keys.append(key.whole() if key.is_whole else key)
    return keys


def as_meant(keys: list[Keyed], travels: Callable[[Keyed, Keyed], bool]) -> list[Keyed]:
    """Make whole the keys in which the animator means the pose that they see.

    Those are the first, the last, and each that keys all that has any keys. But where the body is
    on its way and the legs were never posed, they mean it to walk through.

    Args:
        travels: Whether the body goes somewhere else from one key to another.
    """
    animated = set().union(*(key.covered for key in keys))

    def is_pose(index: int) -> bool:
        if index in (0, len(keys) - 1):
            return True
        before, key, after = keys[index - 1 : index + 2]
        return key.covered == animated and (
            bool(animated & _LEGS) or not (travels(before, key) and travels(key, after))
        )

    return [key.whole() if is_pose(index) else key for index, key in enumerate(keys)]


def _nearest(time: float) -> int:
    return math.floor(time + 0.5)
