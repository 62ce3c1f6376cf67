"""An armature's fingers, and the bones by which an animator poses them."""

from dataclasses import dataclass

from bpy.types import Object

from ...rigs import smpl
from ...rigs.retarget.fingers import Hand, find_hand
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from .layout import RigLayout
from .mechanism import upstream
from .tree import SkinBones, is_on, is_rigify


@dataclass(frozen=True, eq=False)
class RigHand:
    """
    Attributes:
        controls: The bone that is keyed for each of the digits' bones.
        others: For each digit, the further bones that pose it, such as one that curls it whole.
    """

    hand: Hand
    controls: dict[str, str]
    others: tuple[frozenset[str], ...]


def read_hands(rig: Object, tree: SkinBones, fit: Fit, layout: RigLayout) -> tuple[RigHand, ...]:
    """The left one and the right one."""
    body, found = {*fit.body.names, *layout.written}, []
    unskinned = {bone.name for bone in rig.data.bones if not bone.use_deform}
    if is_rigify(rig) or len(unskinned) == len(rig.data.bones):
        unskinned = set()
    arms = upstream(rig, body)
    for side, joint in enumerate(smpl.WRISTS):
        wrist = carrier(fit.joints, joint)
        own = tree.whole.skeleton.index(fit.body.names[wrist])
        hand = find_hand(tree.whole, own, side, fit.axes[wrist], body | unskinned)
        bones = [bone for digit in hand.digits for bone in digit.bones]
        controls = {bone: _control(rig, bone, arms | set(bones)) for bone in bones}
        taken = arms | set(controls.values())
        palms = [rig.pose.bones[digit.bones[0]].parent for digit in hand.digits]
        taken |= upstream(rig, (palm.name for palm in palms if palm))
        others = tuple(frozenset(upstream(rig, digit.bones) - taken) for digit in hand.digits)
        found.append(RigHand(hand, controls, others))
    return tuple(found)


def _control(rig: Object, name: str, taken: set[str]) -> str:
    """The bone itself, or the one whose rotation it takes, directly or through others."""
    if name.startswith("ORG-") and name[4:] in rig.pose.bones:
        # Rigify's finger follows its controls by their places.
        return name[4:]
    for item in rig.pose.bones[name].constraints:
        copies = item.type in ("COPY_TRANSFORMS", "COPY_ROTATION") and item.mix_mode == "REPLACE"
        if copies and is_on(item) and item.target == rig and item.subtarget not in {"", *taken}:
            return _control(rig, item.subtarget, taken | {name})
    return name
