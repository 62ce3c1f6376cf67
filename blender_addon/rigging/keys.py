"""What the animator's keyframes on a rig's bones stand for in a shot's key."""

from collections.abc import Iterable

from ...bridge.keys import KEY_PARTS, PINS
from ...rigs import smpl
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.transfer import LIMBS
from ..blender.pose import Channel
from .controls import parts_of
from .layout import RigLayout


def parts_and_pins(
    fit: Fit, layout: RigLayout, channels: Iterable[Channel]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    found = layout.controls
    controls = found.helpers | {control.bone: control for control in found.controls}
    poles = {pole.bone: pole.limb for pole in found.poles}
    parts: set[str] = set()
    limbs: set[int] = set()
    for bone, name in channels:
        turns, moves = name.startswith("rotation"), name == "location"
        if bone in poles and moves:
            parts.add(smpl.NAMES[LIMBS[poles[bone]][0]])
        elif bone in layout.carriers and (turns or moves):
            parts |= {"root", "pelvis"} if turns else {"root"}
        elif bone in controls and (turns or moves):
            control = controls[bone]
            if control.limb is not None:
                limbs.add(control.limb)
            elif moves and bone == found.travel:
                parts.add("root")
            elif turns or bone in found.helpers:
                parts.update(control.parts)

    pins = set()
    for limb in limbs:
        top, _, end = LIMBS[limb]
        if parts >= {"root", *(smpl.NAMES[joint] for joint in smpl.SKELETON.path(top)[:-1])}:
            parts.update(*(parts_of(fit, carrier(fit.joints, joint)) for joint in LIMBS[limb]))
        else:
            pins.add(smpl.NAMES[end])
    return tuple(part for part in KEY_PARTS if part in parts), tuple(p for p in PINS if p in pins)
