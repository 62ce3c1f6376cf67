"""Key what the character plays in its final form: in place, with fewer keys, or as a strip."""

from dataclasses import dataclass, replace
from typing import cast

import bpy
from bpy.types import Action, Object, Scene

from ...bridge.take import Take
from ..blender.curves import action_of, add_strip, slot_of, switch_to
from ..properties.take import store_report
from ..read.role import Role
from ..takes.ownership import make_own
from ..takes.playing import moved_props, play
from .footing import planted_feet
from .reduction import make_editable
from .request import Writer, Written
from .travel import key_travel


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
        frames = range(role.shot.frames[0], role.shot.frames[1] + 1)
        if self.travel != "hips":
            scene, in_place = cast(Scene, bpy.context.scene), self.travel == "place"
            played = key_travel(scene, rig, role.binding, frames, in_place)
            written = Written(played, dict(enumerate(frames)))
        if self.tolerance:
            planted = planted_feet(take.motion)
            make_editable(rig, role.binding, written.motion, planted, frames[0], self.tolerance)
            # Only the ends are sure to be exact.
            written = Written(written.motion, {0: frames[0], len(frames) - 1: frames[-1]})
        make_own(rig)
        if self.travel == "place":
            # What it met and touched on its way is no longer where it is.
            action.bodydouble.props.clear()
            bare = replace(take.report, frames=(), targets=(), paths=(), keys=(), tasks=())
            store_report(action, bare)
        return written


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
