"""Key what the character plays in its final form: in place, with fewer keys, or as a strip."""

import json
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Action, Object

from ...bridge.take import Take
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..blender import keyframes
from ..blender.curves import action_of, add_strip, ensure_curve, slot_of, switch_to
from ..properties.take import store_report
from ..read.key_poses import switches_of
from ..read.role import Role
from ..rigging.binding import to_channels
from ..takes.ownership import make_own
from ..takes.playing import moved_props, play
from .footing import planted_feet
from .reduction import make_editable
from .request import Writer, Written


@dataclass(frozen=True, eq=False)
class DeliveryWriter(Writer):
    """
    Attributes:
        tolerance: How far leaving keys out may move a joint, in metres. None keeps them all.
    """

    in_place: bool
    tolerance: float | None
    is_draft = False

    def write(self, rig: Object, role: Role, take: Take) -> Written:
        action, written = cast(Action, action_of(rig)), Written(take.motion, {})
        if self.in_place:
            written = self._resample(rig, role, take.motion)
        if self.tolerance:
            first, planted = role.shot.frames[0], planted_feet(take.motion)
            make_editable(rig, role.binding, written.motion, planted, first, self.tolerance)
            # Only the ends are sure to be exact.
            written = Written(written.motion, {i: first + i for i in (0, len(planted) - 1)})
        make_own(rig)
        if self.in_place:
            # What it met and touched on its way is no longer where it is.
            action.bodydouble.props.clear()
            bare = replace(take.report, frames=(), targets=(), paths=(), keys=(), tasks=())
            store_report(action, bare)
        return written

    def _resample(self, rig: Object, role: Role, motion: Motion) -> Written:
        first, binding, placed = role.shot.frames[0], role.binding, motion
        if self.in_place:
            placed = replace(motion, root=motion.root - (motion.root - motion.root[0]) * (1, 1, 0))
        channels = to_channels(rig, binding, placed, role.placements, role.joins)
        for (bone, name), values in channels.items():
            frames = np.arange(len(motion))
            path = rig.pose.bones[bone].path_from_id(name)
            for index, column in enumerate(values.T):
                _replace_keys(rig, path, index, bone, np.stack([first + frames, column], axis=1))
        for path in (switches := switches_of(rig, binding)):
            _replace_keys(rig, path, 0, "Constraints", np.array([[first, 0.0]]))
        action_of(rig).bodydouble.silenced = json.dumps(sorted(switches))
        return Written(placed, {index: first + index for index in range(len(motion))})


def move_to_strips(rig: Object) -> None:
    """Put what the rig and its props play on new NLA tracks, and leave no active Action."""
    for prop in (props := moved_props(rig)):
        part = cast(Action, action_of(prop).copy())
        part.property_unset("bodydouble")
        add_strip(prop, part, slot_of(prop))
    add_strip(rig, cast(Action, action_of(rig)), slot_of(rig))
    play(rig, None)
    for prop in props:
        # Its own Action has come back, and would cover the strip, which holds its later keys.
        switch_to(prop, None, "")


def _replace_keys(rig: Object, path: str, index: int, group: str, points: FloatArray) -> None:
    curve = ensure_curve(rig, path, index, group)
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute = False
    keyframes.write(curve, keyframes.linear(points, generated=False))
