"""The bones that a take is written to, on an armature that is posed directly or through IK."""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Constraint, Object, PoseBone

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.transfer import LIMBS
from ..blender.pose import animated_paths
from .mechanism import upstream
from .squash import Squash
from .tree import is_on


@dataclass(frozen=True, eq=False)
class Control:
    """A bone that is placed so that the body follows. Joints are those of the `Fit`'s body.

    Attributes:
        anchor: The joint that it turns with.
        pivot: The joint that it travels with.
        matrix: Its matrix in the armature while the body is at rest, if not its own rest matrix.
        parts: What a key on its rotation stands for.
        limb: For a hand's or foot's IK control, its place in `LIMBS`.
        swivel: For the top of an IK chain that keeps its rest shape, its place in `LIMBS`. It
            turns as that limb's plane does.
        slides: Whether its location is needed.
        solved_over: Whether IK or a constraint changes it afterwards, so that its own channels
            cannot be told from where it ends up.
        switch: The bone whose "IK_FK" decides if it counts, and the value at which it does not.
    """

    bone: str
    anchor: int
    pivot: int
    matrix: FloatArray | None = None
    parts: tuple[str, ...] = ()
    limb: int | None = None
    swivel: int | None = None
    slides: bool = False
    solved_over: bool = False
    switch: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Pole:
    """An IK pole. Blender turns the chain until an axis of its first bone points at this.

    Attributes:
        top: The joint at which the chain starts, or None for the rest-shaped chain of ``limb``.
        axis: That axis in the armature, at rest.
    """

    bone: str
    limb: int
    top: int | None
    axis: FloatArray
    switch: tuple[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Controls:
    """How an armature is posed.

    Attributes:
        travel: The control that takes the whole body along.
        helpers: Other bones that shape the body, and what a key on each stands for. They rest,
            except around keys that use them.
        used: The constraints that the controls work through, as their bone's name and their own.
    """

    controls: tuple[Control, ...]
    poles: tuple[Pole, ...]
    travel: str
    helpers: dict[str, Control] = field(default_factory=dict)
    used: frozenset[tuple[str, str]] = frozenset()
    squashes: tuple[Squash, ...] = ()

    @property
    def placed(self) -> tuple[Control | Pole, ...]:
        return (*self.controls, *self.poles)


def parts_of(fit: Fit, joint: int) -> tuple[str, ...]:
    """SMPL's joints that one of the body's stands for, with those that have no bone."""
    while joint not in fit.joints:
        joint = fit.body.parents[joint]
    return tuple(name for j, name in enumerate(smpl.NAMES) if carrier(fit.joints, j) == joint)


def pole_axis(rig: Object, top: str, constraint: Constraint) -> FloatArray:
    angle = constraint.pole_angle
    return np.array(rig.data.bones[top].matrix_local)[:3, :3] @ (np.cos(angle), 0, np.sin(angle))


def plain_controls(rig: Object, fit: Fit) -> Controls:
    """The body's own bones, with the IK targets, poles and bones that they follow."""
    names, bones = fit.body.names, rig.pose.bones
    controls: dict[str, Control] = {}
    for joint, (name, parent) in enumerate(zip(names, fit.body.parents, strict=True)):
        loose = joint > 0 and bones[name].parent != bones[names[parent]]
        controls[name] = Control(name, joint, joint, parts=parts_of(fit, joint), slides=loose)

    used: set[tuple[str, str]] = set()
    travel = bones[names[0]]
    # For each joint its own bone, then those that it copies, directly or through others.
    layers = [[name] for name in names]
    for joint, layer in enumerate(layers):
        matrix, parts = np.array(bones[layer[0]].bone.matrix_local), parts_of(fit, joint)
        for name in layer:
            for item in bones[name].constraints:
                if not _follows(rig, item) or item.subtarget in (*names, *layer):
                    continue
                used.add((name, item.name))
                controls[name] = replace(controls[name], solved_over=True)
                source, places = bones[item.subtarget], item.type == "COPY_TRANSFORMS"
                travel = source if places and bones[name] == travel else travel
                uppers = layers[fit.body.parents[joint]] if joint else []
                slides = places and not (source.parent and source.parent.name in uppers)
                controls[source.name] = Control(
                    source.name, joint, joint, matrix, parts, slides=slides
                )
                layer.append(source.name)
    while travel.bone.use_connect:
        travel = travel.parent
    mover = controls.get(travel.name, Control(travel.name, 0, 0, parts=("pelvis",)))
    controls[travel.name] = replace(mover, slides=True)

    joints = {name: joint for joint, layer in enumerate(layers) for name in layer}
    chains = {limb: ik for limb in range(len(LIMBS)) if (ik := _ik_of(rig, fit, limb, layers))}
    poles: list[Pole] = []
    helpers: dict[str, Control] = {}
    for limb, (owner, item) in chains.items():
        used.add((owner.name, item.name))
        others = [other.subtarget for key, (_, other) in chains.items() if key != limb]
        end = carrier(fit.joints, LIMBS[limb][2])
        trunk = {name for name, joint in joints.items() if end not in fit.body.path(joint)}
        shared = upstream(rig, [travel.name, *others]) | {*names, *trunk} - {item.subtarget}
        control, between = _ik_control(rig, fit, limb, owner, item, shared, controls)
        controls[control.bone] = control
        helpers |= {name: control for name in between if name not in controls}
        above = [owner, *owner.parent_recursive][0 if item.use_tail else 1 :]
        chain = [bone.name for bone in above[: item.chain_count or None] if bone.name in joints]
        controls |= {name: replace(controls[name], solved_over=True) for name in chain}
        if item.pole_target == rig and item.pole_subtarget in bones:
            axis = pole_axis(rig, chain[-1], item)
            poles.append(Pole(item.pole_subtarget, limb, joints[chain[-1]], axis))
        # A loose hand or foot is often kept on its limb by a constraint.
        for name in layers[end]:
            used |= {(name, c.name) for c in bones[name].constraints if _holds_on(rig, c, owner)}
    return Controls(tuple(controls.values()), tuple(poles), travel.name, helpers, frozenset(used))


def _follows(rig: Object, item: Constraint) -> bool:
    """Whether the constraint gives its bone the whole rotation of another in the armature."""
    if item.type == "COPY_ROTATION":
        whole = item.use_x and item.use_y and item.use_z
    else:
        whole = item.type == "COPY_TRANSFORMS"
    return bool(
        whole
        and is_on(item)
        and item.mix_mode == "REPLACE"
        and {item.owner_space, item.target_space} <= {"WORLD", "POSE"}
        and item.target == rig
        and item.subtarget in rig.pose.bones
    )


def _holds_on(rig: Object, item: Constraint, lower: PoseBone) -> bool:
    return item.type == "COPY_LOCATION" and item.target == rig and item.subtarget == lower.name


def _ik_of(
    rig: Object, fit: Fit, limb: int, layers: list[list[str]]
) -> tuple[PoseBone, Constraint] | None:
    """The bone of a limb, or one in its place that it copies, that has IK to another bone."""
    _, middle, end = (carrier(fit.joints, joint) for joint in LIMBS[limb])
    joints, bones = fit.body.path(end)[len(fit.body.path(middle)) - 1 :], rig.pose.bones
    for own, bone in ((bones[layers[j][0]], bones[name]) for j in joints for name in layers[j]):
        if (bone.bone.head_local - own.bone.head_local).length > 0.01 * own.bone.length:
            continue
        for item in bone.constraints:
            # One whose influence is 0 now may be faded in during the take.
            if item.type == "IK" and item.enabled and item.target == rig and item.subtarget:
                is_off = not is_on(item) and not _is_keyed(rig, item)
                if item.subtarget in rig.pose.bones and not is_off:
                    return bone, item
    return None


def _is_keyed(rig: Object, item: Constraint) -> bool:
    return item.path_from_id("influence") in animated_paths(rig)


def _ik_control(
    rig: Object,
    fit: Fit,
    limb: int,
    owner: PoseBone,
    item: Constraint,
    shared: set[str],
    controls: dict[str, Control],
) -> tuple[Control, list[str]]:
    """The bone that the animator moves a target by, and those from there down to the target."""
    line = [rig.pose.bones[item.subtarget]]
    while line[-1].parent and line[-1].parent.name not in shared:
        line.append(line[-1].parent)
    # A bone that only hands on a parent has constraints, and is not the animator's.
    while len(line) > 1 and line[-1].constraints:
        line.pop()
    known = controls.get(item.subtarget)
    rest, top = (np.array(bone.bone.matrix_local) for bone in (line[0], line[-1]))
    target = np.array(rest if known is None or known.matrix is None else known.matrix)
    target[:3, 3] = owner.bone.tail_local if item.use_tail else owner.bone.head_local
    end = carrier(fit.joints, LIMBS[limb][2])
    matrix = target @ np.linalg.inv(rest) @ top
    control = Control(line[-1].name, end, end, matrix, limb=limb, slides=True)
    return control, [bone.name for bone in line[:-1] if not bone.constraints]
