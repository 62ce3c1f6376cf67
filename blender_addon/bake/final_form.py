"""Key what the character plays in its final form: in place, with fewer keys, or as a strip."""

import json
import math
from dataclasses import dataclass, replace
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...bridge.take import Take
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from ..blender import keyframes
from ..blender.curves import action_of, own_curves, replace_keys, slot_of, switch_to
from ..blender.pose import Channel
from ..properties.take import store_report
from ..read.key_poses import switches_of
from ..read.role import Role
from ..rigging.binding import Binding, key_parts, to_channels
from ..takes.playing import moved_props, play
from .reduction import GROUPS, needed_frames
from .request import Writer, Written
from .travel import key_travel

_STILL = 1e-6


@dataclass(frozen=True, eq=False)
class DeliveryWriter(Writer):
    """
    Attributes:
        travel: It stays on the "hips", goes to the "root", or is left out, in "place".
        tolerance: How far leaving keys out may move a joint, in metres. None keeps them all.
    """

    travel: str
    tolerance: float | None
    is_draft = False

    def write(self, rig: Object, role: Role, take: Take) -> Written:
        action, written = cast(Action, action_of(rig)), Written(take.motion, {})
        if self.tolerance:
            written = self._resample(rig, role, take.motion)
        if self.travel != "hips":
            scene, (first, last) = cast(Scene, bpy.context.scene), role.shot.frames
            frames, in_place = range(first, last + 1), self.travel == "place"
            played = key_travel(scene, rig, role.binding, frames, in_place)
            written = Written(played, dict(enumerate(frames)))
        for curve in own_curves(rig):
            types = keyframes.field(curve, "type")
            types[types == keyframes.GENERATED] = keyframes.ORDINARY
            curve.keyframe_points.foreach_set("type", types)
        action.bodydouble.ledger, action.bodydouble.has_gaps = "", False
        if self.travel == "place":
            # What it met and touched on its way is no longer where it is.
            action.bodydouble.props.clear()
            bare = replace(take.report, frames=(), targets=(), paths=(), keys=(), tasks=())
            store_report(action, bare)
        return written

    def _resample(self, rig: Object, role: Role, motion: Motion) -> Written:
        first, binding = role.shot.frames[0], role.binding
        channels = to_channels(rig, binding, motion, role.placements, role.joins)
        keyed = _reduced(binding, motion, channels, self.tolerance) if self.tolerance else {}
        for (bone, name), values in channels.items():
            frames = np.flatnonzero(keyed[bone, name]) if keyed else np.arange(len(motion))
            path = rig.pose.bones[bone].path_from_id(name)
            for index, column in enumerate(values.T):
                at = frames[:1] if keyed and np.ptp(column) < _STILL else frames
                replace_keys(rig, path, index, bone, np.stack([first + at, column[at]], axis=1))
        for path in (switches := switches_of(rig, binding)):
            replace_keys(rig, path, 0, "Constraints", np.array([[first, 0.0]]))
        action_of(rig).bodydouble.silenced = json.dumps(sorted(switches))
        exact = np.all([np.ones(len(motion), bool), *keyed.values()], axis=0)
        return Written(motion, {index: first + index for index in np.flatnonzero(exact).tolist()})


def move_to_strips(rig: Object) -> None:
    """Put what the rig and its props play on new NLA tracks, and leave no active Action."""
    for prop in (props := moved_props(rig)):
        part = cast(Action, action_of(prop).copy())
        part.property_unset("bodydouble")
        _add_strip(prop, part)
    _add_strip(rig, cast(Action, action_of(rig)))
    play(rig, None)
    for prop in props:
        # Its own Action has come back, and would cover the strip, which holds its later keys.
        switch_to(prop, None, "")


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


def _add_strip(item: Object, action: Action) -> None:
    slot, track = slot_of(item), item.animation_data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, math.floor(action.frame_range[0]), action)
    strip.frame_start_ui = action.frame_range[0]
    strip.extrapolation = item.animation_data.action_extrapolation
    if slot:
        strip.action_slot = action.slots[slot]
