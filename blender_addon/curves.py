"""F-curves in bulk, across Blender's Action layouts: plain before 4.4, slotted from then on."""

import re
from collections.abc import Iterator
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, Object

from ..rigs.arrays import BoolArray, FloatArray, IntArray
from . import keyframes

_SLOTTED = bpy.app.version >= (4, 4)
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.(.+)')
_PLACE_PATH = re.compile(r"(delta_)?(location|rotation_(euler|quaternion|axis_angle))")


def all_curves(animation: AnimData) -> Iterator[FCurve]:
    """The drivers, and the curves of the active Action and of those in NLA strips."""
    yield from animation.drivers
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for action in filter(None, [animation.action, *(strip.action for strip in strips)]):
        if not _SLOTTED:
            yield from action.fcurves
            continue
        for layer in action.layers:
            for strip in layer.strips:
                for bag in strip.channelbags:
                    yield from bag.fcurves


def own_curves(item: Object) -> list[FCurve]:
    """The curves with which the object's active Action animates it."""
    collection = _collection(item)
    return [] if collection is None else list(collection)


def remove_curve(item: Object, curve: FCurve) -> None:
    _collection(item).remove(curve)


def _collection(item: Object) -> Any:
    animation = item.animation_data
    if animation is None or animation.action is None:
        return None
    if not _SLOTTED:
        return animation.action.fcurves
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bag = strips[0].channelbag(animation.action_slot) if strips and animation.action_slot else None
    return bag.fcurves if bag else None


def channel_of(curve: FCurve) -> tuple[str, str] | None:
    """The bone that a curve animates and the rest of its path. The object itself is ``""``."""
    if found := _BONE_PATH.fullmatch(curve.data_path):
        return bpy.utils.unescape_identifier(found[1]), found[2]
    return ("", curve.data_path) if _PLACE_PATH.fullmatch(curve.data_path) else None


def slot_of(item: Object) -> str:
    slot = item.animation_data.action_slot if _SLOTTED and item.animation_data else None
    return slot.identifier if slot else ""


def assign(item: Object, action: Action | None, slot: str = "") -> None:
    animation = item.animation_data or (action and item.animation_data_create())
    if not animation or animation.action == action:
        return
    animation.action = action
    if _SLOTTED and action and slot in action.slots:
        animation.action_slot = action.slots[slot]


def assign_copy(rig: Object, name: str) -> Action:
    """Give the rig a new Action that starts as a copy of its current one, which is kept."""
    animation = rig.animation_data or rig.animation_data_create()
    earlier = animation.action
    if earlier is None:
        animation.action = bpy.data.actions.new(name)
    else:
        slot = animation.action_slot if _SLOTTED else None
        if not earlier.library:
            earlier.use_fake_user = True
        animation.action = earlier.copy()
        if slot:
            animation.action_slot = animation.action.slots[slot.identifier]
    action = cast(Action, animation.action)
    action.name, action.use_fake_user, action.use_frame_range = name, True, False
    return action


def ensure_curve(rig: Object, path: str, index: int, group: str) -> FCurve:
    """The curve of one property in the rig's Action, made if there is none."""
    action = rig.animation_data.action
    if bpy.app.version >= (5, 0):
        return action.fcurve_ensure_for_datablock(rig, path, index=index, group_name=group)
    if not _SLOTTED:
        found = action.fcurves.find(path, index=index)
        return found or action.fcurves.new(path, index=index, action_group=group)
    curve = action.fcurve_ensure_for_datablock(rig, path, index=index)
    if curve.group is None:
        groups = action.layers[0].strips[0].channelbag(rig.animation_data.action_slot).groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def splice_curve(
    curve: FCurve,
    first: int,
    values: FloatArray,
    lead_in: FloatArray,
    lead_out: FloatArray | None,
    keyed: BoolArray | None = None,
) -> None:
    """Put generated keys on the curve from frame ``first`` on. Earlier frames play as ever.

    Args:
        lead_in: The property's values on the frames before ``first``, for a curve with no keys.
        lead_out: The same for the frames after the new keys, which then play as ever too.
            With ``None``, the last new key holds. That one is an ordinary key.
        keyed: Which of the values get a key. By default all do.
    """
    scene, key_frames = bpy.context.scene, keyframes.points(curve)[:, 0]
    after, later = first + len(values), 0 if lead_out is None else len(lead_out)
    start, stop = first - len(lead_in), after + later
    if curve.modifiers or curve.extrapolation != "CONSTANT" or curve.mute:
        # These would act on the take as well, so what they did around it becomes plain keys.
        head, tail = 0, len(key_frames)
        start = int(min(start, scene.frame_start, *key_frames[:1]))
        stop = int(max(stop, scene.frame_end + 1, *key_frames[-1:] + 1))
    else:
        head = int(np.searchsorted(key_frames, first - 1))
        tail = int(np.searchsorted(key_frames, after, side="right"))
        start = int(np.floor(key_frames[head - 1])) + 1 if head else start
        stop = int(np.ceil(key_frames[tail])) if tail < len(key_frames) else stop
    parts = [
        as_it_plays(curve, np.arange(start, first), first - len(lead_in), lead_in),
        np.stack([np.arange(first, after), values], axis=1)[... if keyed is None else keyed],
    ]
    if not head and len(parts[0]) > 1 and parts[0][0, 1] == parts[0][1, 1]:
        # At the very start of the curve, a hold needs only its last key.
        parts[0] = parts[0][1:]
    if lead_out is None:
        tail = len(key_frames)
    else:
        parts.append(as_it_plays(curve, np.arange(after, stop), after, lead_out))

    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute, curve.extrapolation = False, "CONSTANT"
    points = np.vstack(parts)
    generated = (points[:, 0] >= first) & (points[:, 0] < after - (lead_out is None))
    _rewrite(curve, head, keyframes.linear(points, generated), tail)


def as_it_plays(curve: FCurve, frames: IntArray, start: int, unkeyed: FloatArray) -> FloatArray:
    """Linear keys for these frames. A curve with no keys plays ``unkeyed`` from ``start`` on."""
    if len(curve.keyframe_points) and not curve.mute:
        values = np.array([curve.evaluate(frame) for frame in frames.tolist()])
    else:
        values = np.interp(frames, start + np.arange(len(unkeyed)), unkeyed)
    # A hold needs no keys but its ends.
    changes = np.diff(values, prepend=np.nan, append=np.nan) != 0
    return np.stack([frames, values], axis=1)[changes[:-1] | changes[1:]]


def _rewrite(curve: FCurve, head: int, new: keyframes.Keys, tail: int) -> None:
    """Put new keys in place of those from ``head`` up to ``tail``, and keep the others."""
    count = len(curve.keyframe_points)
    if head or tail < count:
        old = keyframes.picked(keyframes.read(curve), np.r_[:head, tail:count])
        # Automatic handles follow their neighbours, so they would reshape what is outside the take.
        for side in keyframes.HANDLE_TYPES:
            old[side][:] = keyframes.FREE
        new = keyframes.merged(old, new)
    keyframes.write(curve, new)
