"""Key a take as a game's clip: alone, from the character's home, with travel on the root."""

from dataclasses import dataclass, replace
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...bridge.take import Take
from ...rigs.arrays import FloatArray
from ..blender import keyframes
from ..blender.curves import action_of, channel_of, own_curves, remove_curve, replace_keys
from ..read.key_poses import switches_of
from ..read.role import Role
from ..rigging.binding import to_channels
from ..takes.ledger import Ledger, load_ledger
from .fingers import key_fingers
from .request import Writer, Written, record
from .travel import key_travel

_HELD = "Only the body is in the cycle. These hold their first pose: {}."
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class ClipWriter(Writer):
    """
    Attributes:
        home: As `home_of` gives it on the frame ``held``.
        held: All that the take does not key stays as the rig's Action has it on this frame.
    """

    home: tuple[FloatArray, float]
    held: int
    is_draft = False

    def write(self, rig: Object, role: Role, take: Take) -> Written:
        binding, first = role.binding, role.shot.frames[0]
        motion, frames = take.motion.moved(*self.home), range(first, first + len(take.motion))
        ledger = Ledger(fingers=load_ledger(action_of(rig)).fingers)
        stilled = _hold(rig, role, ledger, self.held) - {"", *binding.bones}
        key_fingers(rig, role, take, ledger)
        for (bone, name), values in to_channels(rig, binding, motion, role.placements[0]).items():
            path = rig.pose.bones[bone].path_from_id(name)
            for index, column in enumerate(values.T):
                replace_keys(rig, path, index, bone, np.stack([frames, column], axis=1))
        for path in (switches := switches_of(rig, binding)):
            replace_keys(rig, path, 0, "Constraints", np.array([[first, 0.0]]))
        key_travel(cast(Scene, bpy.context.scene), rig, binding, frames, in_place=False)

        report, action = replace(take.report, frames=()), cast(Action, action_of(rig))
        if stilled and role.shot.motion is not None:
            named = sorted(stilled)[:_MOST_NAMED] + ["others"] * (len(stilled) > _MOST_NAMED)
            report = replace(report, warnings=(*report.warnings, _HELD.format(", ".join(named))))
        record(rig, role, report, ledger, switches)
        action.bodydouble.props.clear()
        action.use_cyclic = role.shot.loop
        speed = (
            np.linalg.norm((motion.root[-1] - motion.root[0])[:2])
            * motion.fps
            / max(len(motion) - 1, 1)
        )
        action.bodydouble.cycle_speed = round(float(speed), 2) * role.shot.loop
        return Written(motion, dict(enumerate(frames)))


def _hold(rig: Object, role: Role, ledger: Ledger, held: int) -> set[str]:
    """Leave each curve one key. Gives the bones that the animator had moving.

    Generated fingers keep the shape of the middle of a cycle's source, or else are made anew.
    """
    moved, (first, last) = set(), role.shot.frames
    for curve in own_curves(rig):
        values = keyframes.points(curve)[:, 1]
        if ledger.is_finger(curve) and keyframes.is_generated(curve).all():
            shape = keyframes.evaluate(curve, (first + last) / 2)
            keyframes.write(curve, keyframes.linear([first, shape]))
            if role.shot.motion is None:
                remove_curve(rig, curve)
            continue
        if len(values) and np.ptp(values) > 1e-4 and (channel := channel_of(curve)):
            moved.add(channel[0])
        point = np.array([[first, keyframes.evaluate(curve, held)]])
        replace_keys(rig, curve.data_path, curve.array_index, "", point)
    return moved
