"""The controls of a generated Rigify rig, found from the names of its ORG- and DEF- bones."""

import re
from dataclasses import replace

from bpy.types import Constraint, Object

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.transfer import LIMBS
from ..blender.pose import animated_paths
from .controls import Control, Controls, Pole, parts_of, pole_axis
from .mechanism import upstream
from .squash import Squash, fold_table
from .tree import is_rigify

_MECHANISM = ("ORG-", "DEF-", "MCH-", "VIS_")
_SPREAD = {"hips": ("pelvis", "spine1"), "chest": ("spine2", "spine3")}


def rigify_controls(rig: Object, fit: Fit) -> Controls:
    """Each limb's IK or FK controls, as it is set. One that is blended or switches gets both."""
    bones, body = rig.pose.bones, fit.body
    chest = body.parents[carrier(fit.joints, smpl.NECK)] if fit.joints[smpl.NECK] else None
    spine = body.path(carrier(fit.joints, smpl.SPINE3) if chest is None else chest)
    waist = min(spine, key=lambda joint: _distance(rig, fit, joint, _needed(rig, "hips")))
    controls = [Control("torso", 0, waist, parts=("pelvis",), slides=True)]
    controls += [_turning(rig, fit, joint, _named(fit, joint, "_fk")) for joint in spine]
    for name, joint in (("neck", fit.joints[smpl.NECK]), ("head", fit.joints[smpl.HEAD])):
        controls += [] if joint is None else [_turning(rig, fit, joint, name)]
    collars = (fit.joints[joint] for joint in smpl.COLLARS)
    controls += [_turning(rig, fit, j, _named(fit, j, "")) for j in collars if j is not None]

    animated, poles = animated_paths(rig), []
    helpers: dict[str, Control] = {}
    idle: set[str] = set()
    squashes: list[Squash] = []
    for limb, joints in enumerate(LIMBS):
        switch = bones[_needed(rig, _named(fit, carrier(fit.joints, joints[0]), "_parent"))]
        setting = switch.get("IK_FK", 0.0)
        changes = f'{switch.path_from_id()}["IK_FK"]' in animated
        forward, (inverse, pole) = _fk(rig, fit, limb), _ik(rig, fit, limb)
        roll = [b.name for b in bones[inverse[0].bone].children_recursive if _is_control(b.name)]
        idle |= {*(control.bone for control in (*forward, *inverse)), pole.bone, *roll}
        if setting > 0 or changes:
            controls += [replace(control, switch=(switch.name, 0.0)) for control in forward]
        else:
            squashes += _squash(rig, fit, limb, inverse[0].bone)
        if setting < 1 or changes:
            controls += [replace(control, switch=(switch.name, 1.0)) for control in inverse]
            helpers |= dict.fromkeys(roll, inverse[0])
            if switch.get("pole_vector") or f'{switch.path_from_id()}["pole_vector"]' in animated:
                poles.append(replace(pole, switch=(switch.name, 1.0)))

    skin = [f"DEF-{name[4:]}" for name in body.names]
    shaping = upstream(rig, skin) - upstream(rig, ["torso"]) - idle
    for name in sorted(filter(_is_control, shaping)):
        nearest = min(range(len(body)), key=lambda joint: _distance(rig, fit, joint, name))
        parts = _SPREAD.get(name, parts_of(fit, nearest))
        helpers[name] = Control(name, nearest, nearest, parts=parts)
    # Where one control serves both IK and FK, as a toe's may, it always counts.
    named = {}
    for control in controls:
        named[control.bone] = replace(control, switch=None) if control.bone in named else control
    helpers = {name: control for name, control in helpers.items() if name not in named}
    return Controls(tuple(named.values()), tuple(poles), "torso", helpers, squashes=tuple(squashes))


def _fk(rig: Object, fit: Fit, limb: int) -> list[Control]:
    joints = [carrier(fit.joints, joint) for joint in LIMBS[limb]]
    controls = [_turning(rig, fit, joint, _named(fit, joint, "_fk")) for joint in joints]
    return controls + _toe(rig, fit, limb, "_fk")


def _ik(rig: Object, fit: Fit, limb: int) -> tuple[list[Control], Pole]:
    top, middle, end = (carrier(fit.joints, joint) for joint in LIMBS[limb])
    target, swivel = (_needed(rig, _named(fit, joint, "_ik")) for joint in (end, top))
    controls = [
        Control(target, end, end, limb=limb, slides=True),
        Control(swivel, top, top, parts=parts_of(fit, top), swivel=limb),
    ]
    solver = rig.pose.bones[_needed(rig, f"MCH-{_named(fit, middle, '_ik')}")]
    aimed = next((c for c in solver.constraints if c.type == "IK" and c.pole_subtarget), None)
    if aimed is None:
        raise InputError(
            f'"{solver.name}" of "{rig.name}" has lost its IK. Generate the rig again.'
        )
    pole = Pole(aimed.pole_subtarget, limb, None, pole_axis(rig, swivel, aimed))
    return controls + _toe(rig, fit, limb, "_ik"), pole


def _squash(rig: Object, fit: Fit, limb: int, target: str) -> list[Squash]:
    bones, middle = rig.pose.bones, carrier(fit.joints, LIMBS[limb][1])
    tweak, lower = _named(fit, middle, "_tweak"), bones[f"MCH-{_named(fit, middle, '_ik')}"]
    if tweak not in bones or not lower.parent.ik_stretch:
        return []
    table = fold_table(rig, bones[target], lower, bones["torso"].matrix.median_scale)
    return [] if table is None else [Squash(tweak, limb, table)]


def _toe(rig: Object, fit: Fit, limb: int, suffix: str) -> list[Control]:
    toe = fit.joints[smpl.TOES[limb]] if limb < len(smpl.TOES) else None
    if toe is None:
        return []
    name = _named(fit, toe, suffix)
    return [_turning(rig, fit, toe, name if name in rig.pose.bones else _named(fit, toe, ""))]


def _turning(rig: Object, fit: Fit, joint: int, name: str) -> Control:
    return Control(_needed(rig, name), joint, joint, parts=parts_of(fit, joint))


def _named(fit: Fit, joint: int, suffix: str) -> str:
    """Rigify puts a suffix before the side and the number: "thigh_fk.L", "spine_fk.001"."""
    return re.sub(r"(?=([._-][LR])?(\.\d+)?$)", suffix, fit.body.names[joint][4:], count=1)


def _needed(rig: Object, name: str) -> str:
    if name not in rig.pose.bones:
        raise InputError(
            f'The Rigify rig "{rig.name}" lacks the control "{name}". Generate it from a metarig '
            "with the human one's spine, head, arms and legs, and with FK controls on its spine."
        )
    return name


def _distance(rig: Object, fit: Fit, joint: int, bone: str) -> float:
    bones = rig.data.bones
    return float((bones[fit.body.names[joint]].head_local - bones[bone].head_local).length)


def _is_control(name: str) -> bool:
    return not name.startswith(_MECHANISM)


def is_rigifys(rig: Object, bone: str, constraint: Constraint) -> bool:
    """Whether the constraint is a part of Rigify's own mechanism."""
    return is_rigify(rig) and (not _is_control(bone) or getattr(constraint, "target", None) == rig)
