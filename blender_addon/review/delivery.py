"""Bake what the character plays into its final form: in place, with fewer keys, or as a strip."""

# Blender's stubs make the context's scene and a copy of an object optional, which they never are.
# mypy: no-strict-optional

import json
import math
from dataclasses import replace

import numpy as np
from bpy.types import Action, Object, Scene

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from .. import keyframes
from ..bake import list_take, short_name
from ..binding import Binding, bind, key_parts, read_key, to_channels, to_motion
from ..curves import assign_copy, ensure_curve, own_curves, slot_of
from ..inbetween.constraints import as_seen, overriding
from ..pose import Channel, read_pose, write_pose
from ..properties import action_of, store_report, stored_report
from ..staging import outline, reading
from ..takes import moved_props, play, silenced, unfollowed
from .reduction import GROUPS, needed_frames

_STILL = 1e-6


def deliver(scene: Scene, rig: Object) -> Action:
    """Make a new Action of the take, which is kept. Raises `InputError`."""
    settings, take = rig.bodydouble.delivery, action_of(rig)
    if (report := stored_report(take)) is None:
        raise InputError("The character plays no take. Generate one, or choose one from the list.")
    in_place, name = settings.travel == "place", short_name(take)
    if in_place or settings.use_reduction:
        action = _resampled(scene, rig, name + (" (in place)" if in_place else " (baked)"))
    else:
        action = _copied(rig, f"{name} (baked)")
        for curve in own_curves(rig):
            types = keyframes.field(curve, "type")
            types[types == keyframes.GENERATED] = keyframes.ORDINARY
            curve.keyframe_points.foreach_set("type", types)

    stored = action.bodydouble
    stored.previous, stored.ledger, stored.has_gaps, stored.together = take, "", False, ""
    if in_place:
        # What it met and touched on its way is no longer where it is.
        stored.props.clear()
        store_report(action, replace(report, frames=(), targets=(), paths=(), keys=(), tasks=()))
    list_take(rig, action)
    play(rig, action)
    if settings.output == "strip":
        for prop in moved_props(rig):
            part = action_of(prop).copy()
            part.property_unset("bodydouble")
            _add_strip(prop, part)
        _add_strip(rig, action)
        play(rig, None)
    rig.update_tag(refresh={"TIME"})
    return action


def _copied(rig: Object, name: str) -> Action:
    with unfollowed():
        return assign_copy(rig, name)


def _resampled(scene: Scene, rig: Object, title: str) -> Action:
    """Give the rig a copy of its take in which the body's keys are made anew."""
    settings, take = rig.bodydouble.delivery, action_of(rig)
    first, last = math.floor(take.curve_frame_range[0]), math.ceil(take.curve_frame_range[1])
    with reading(scene, rig):
        fps = outline(scene, rig, (first, last)).fps
        scene.frame_set(first)
        binding, start, keys = bind(rig), read_pose(rig), []
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            keys.append(as_seen(rig, binding, read_key(rig, binding)))
        motion = placed = to_motion(binding, np.array([key.matrices for key in keys]), fps, 0)
        if settings.travel == "place":
            placed = replace(motion, root=motion.root - (motion.root - motion.root[0]) * (1, 1, 0))
        write_pose(rig, start)
        placements = np.array([key.placement for key in keys])
        channels = to_channels(rig, binding, placed, placements, dict(enumerate(keys)))
    switches = {each.path_from_id("enabled") for _, each in overriding(rig, binding)}
    switches |= set(silenced(rig, take))
    keyed = {channel: np.ones(len(motion), bool) for channel in channels}
    if settings.use_reduction:
        keyed = _reduced(binding, motion, channels, settings.tolerance)

    action = _copied(rig, title)
    for (bone, name), values in channels.items():
        frames = np.flatnonzero(keyed[bone, name])
        for index, column in enumerate(values.T):
            at = frames[:1] if settings.use_reduction and np.ptp(column) < _STILL else frames
            path = rig.pose.bones[bone].path_from_id(name)
            _replace_keys(rig, path, index, bone, np.stack([first + at, column[at]], axis=1))
    for path in switches:
        _replace_keys(rig, path, 0, "Constraints", np.array([[first, 0.0]]))
    action.bodydouble.silenced = json.dumps(sorted(switches))
    return action


def _reduced(
    binding: Binding, motion: Motion, channels: dict[Channel, FloatArray], tolerance: float
) -> dict[Channel, BoolArray]:
    def group_of(channel: Channel) -> int:
        parts, pins = key_parts(binding, {channel})
        joints = {smpl.NAMES.index(name) for name in (*parts, *pins) if name != "root"}
        return next((index for index, group in enumerate(GROUPS) if joints & set(group)), 0)

    groups = {channel: group_of(channel) for channel in channels}
    frames = []
    for index, joints in enumerate(GROUPS):
        places = [
            values * binding.size
            for channel, values in channels.items()
            if groups[channel] == index and channel[1] == "location"
        ]
        frames.append(needed_frames(motion, joints, tolerance, places))
    return {channel: frames[index] for channel, index in groups.items()}


def _replace_keys(rig: Object, path: str, index: int, group: str, points: FloatArray) -> None:
    curve = ensure_curve(rig, path, index, group)
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute = False
    keyframes.write(curve, keyframes.linear(points, generated=False))


def _add_strip(item: Object, action: Action) -> None:
    slot, track = slot_of(item), item.animation_data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, math.floor(action.frame_range[0]), action)
    if slot:
        strip.action_slot = action.slots[slot]
