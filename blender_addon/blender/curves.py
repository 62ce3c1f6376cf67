"""F-curves in bulk, across Blender's Action layouts: plain before 4.4, slotted from then on."""

import hashlib
import math
import re
from collections.abc import Iterator
from typing import Any, cast

import bpy
from bpy.types import Action, AnimData, FCurve, NlaStrip, NlaTrack, Object

from ...rigs.arrays import FloatArray
from . import keyframes
from .units import scene_time

_SLOTTED = bpy.app.version >= (4, 4)
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.(.+)')
_PLACE_PATH = re.compile(r"(delta_)?(location|rotation_(euler|quaternion|axis_angle))")


def all_curves(animation: AnimData) -> Iterator[FCurve]:
    """The drivers, and the curves of the active Action and of those in NLA strips."""
    yield from animation.drivers
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for action in filter(None, [animation.action, *(strip.action for strip in strips)]):
        yield from curves_in(action)


def fingerprint(action: Action | None) -> str:
    """It changes with any edit to the curves, but not with what is selected."""
    digest = hashlib.sha256()
    for curve in curves_in(action) if action else ():
        modifiers = [modifier.type for modifier in curve.modifiers]
        settings = curve.data_path, curve.array_index, curve.mute, curve.extrapolation, modifiers
        digest.update(repr(settings).encode())
        for name in (*keyframes.POINTS, "type", "interpolation", "easing"):
            digest.update(keyframes.field(curve, name).tobytes())
    return digest.hexdigest()


def curves_in(action: Action) -> Iterator[FCurve]:
    if not _SLOTTED:
        yield from action.fcurves
        return
    for strip in (strip for layer in action.layers for strip in layer.strips):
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


def switch_to(item: Object, action: Action | None, slot: str) -> None:
    """Assign an Action for good. Blender would not save the one that it leaves with no user."""
    if (left := action_of(item)) and left != action and not left.library:
        left.use_fake_user = True
    assign(item, action, slot)


def assign_copy(rig: Object, name: str) -> Action:
    """Give the rig a new Action that starts as a copy of its current one."""
    animation = rig.animation_data or rig.animation_data_create()
    earlier = animation.action
    if earlier is None:
        animation.action = bpy.data.actions.new(name)
    else:
        slot = animation.action_slot if _SLOTTED else None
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
    if group and curve.group is None:
        groups = action.layers[0].strips[0].channelbag(rig.animation_data.action_slot).groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def replace_keys(rig: Object, path: str, index: int, group: str, points: FloatArray) -> None:
    """Give one property these ordinary linear keys, as rows of a frame and a value, and no more."""
    curve = ensure_curve(rig, path, index, group)
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute = False
    keyframes.write(curve, keyframes.linear(points, generated=False))


def action_of(rig: Object) -> Action | None:
    return rig.animation_data.action if rig.animation_data else None


def strip_ranges(item: Object) -> list[tuple[float, float]]:
    """The frames of each NLA strip that plays."""
    return [(scene_time(s.frame_start), scene_time(s.frame_end)) for s in _strips(item)]


def strip_curves(item: Object, frames: tuple[int, int]) -> list[FCurve]:
    """The curves of the NLA strips that play on any of these frames, inclusive."""
    ranges = zip(_strips(item), strip_ranges(item), strict=True)
    actions = [strip.action for strip, (a, b) in ranges if a <= frames[1] and frames[0] <= b]
    return [curve for action in filter(None, actions) for curve in curves_in(action)]


def _strips(item: Object) -> list[NlaStrip]:
    animation = item.animation_data
    tracks = animation.nla_tracks if animation and animation.use_nla else ()
    return [strip for track in tracks if not track.mute for strip in track.strips if not strip.mute]


def frames_of(action: Action, keyed: bool = False) -> tuple[float, float]:
    """Its range on the scene's clock. With ``keyed``, that of its keys, even if it sets another."""
    ends = action.curve_frame_range if keyed else action.frame_range
    return float(scene_time(ends[0])), float(scene_time(ends[1]))


def add_strip(item: Object, action: Action, slot: str) -> NlaTrack:
    """On a new track, where it plays as it would if it were the active Action."""
    track = item.animation_data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, math.floor(action.frame_range[0]), action)
    strip.frame_start_ui = action.frame_range[0]
    strip.extrapolation = item.animation_data.action_extrapolation
    if _SLOTTED and slot in action.slots:
        strip.action_slot = action.slots[slot]
    return track
