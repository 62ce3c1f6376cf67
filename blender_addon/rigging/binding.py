"""Between any humanoid armature and `Motion`, which is in the world with the floor at z = 0."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Quaternion

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ...rigs.retarget.fit import Fit, fit_rig
from ...rigs.retarget.stance import rest_stance
from ...rigs.retarget.transfer import BodyPoses, from_rig, joined, stretch, to_rig
from ...rigs.skeleton import Skeleton
from ..blender.pose import Channel, write_pose
from ..blender.scene import scene_fps
from ..blender.units import in_metres
from .fingers import RigHand, read_hands
from .flesh import with_shape
from .keys import parts_and_pins
from .layout import RigLayout, lasting, read_layout
from .mechanism import rotation_of, scale_of
from .solve import RigKey, solve
from .stance import floor_height, read_stance
from .tree import is_rigify, sure_tree

_LONGEST_LEG = 20.0
# Metres out of place, at the default size. A take undoes a move or a stretch, but no more.
_MOST_MOVED, _MOST_SCALED = 0.05, 0.01


@dataclass(frozen=True, eq=False)
class Binding:
    """How one armature relates to its skeleton. It holds no Blender data, so it outlives an undo.

    Attributes:
        rest: The rest matrix of each bone of the fit's body in the armature's space.
        size: Metres in one of the armature's units.
        floor: The floor's height in the world.
        stretches: Whether constraints may change the length of its bones.
        up: Where the rest pose's head points in the world, or Z if the object itself is tilted.
        warnings: What speaks against the user's bone map.
    """

    fit: Fit
    layout: RigLayout
    rest: FloatArray
    size: float
    floor: float
    stretches: bool
    up: FloatArray
    warnings: tuple[str, ...]
    hands: tuple[RigHand, ...]

    @property
    def skeleton(self) -> Skeleton:
        """SMPL's joints with the armature's proportions and size, in a T-pose that faces -Y."""
        return self.fit.character

    @property
    def axes(self) -> FloatArray:
        """The own axes of each bone of the body in that pose."""
        return self.fit.axes @ self.rest[:, :3, :3]

    @property
    def bones(self) -> tuple[str, ...]:
        """The bones that a take is written to."""
        return tuple(self.layout.written)

    @property
    def overrides(self) -> tuple[tuple[str, str], ...]:
        """The constraints that a take has to key off, as their bone's name and their own."""
        return self.layout.overrides


def bind(rig: Object) -> Binding:
    """Measure the armature as it is placed on the current frame."""
    tree = sure_tree(rig)
    placement, bones = in_metres(rig.matrix_world), rig.pose.bones
    size = uniform_scale(rig, placement)
    # A character is often sized by its root or its hips.
    pelvis = tree.skeleton.names[tree.joints[smpl.PELVIS] or 0]
    posed = bones["torso" if is_rigify(rig) else pelvis]
    volume, own = abs(posed.matrix.determinant()), np.abs(posed.scale[:])
    if own.all() and not is_rigify(rig):
        volume *= np.prod(lasting(own, 0) / own)
    size *= round(volume ** (1 / 3), 4)
    feet = {joint: tree.skin_of(joint) * size for joint in smpl.ANKLES + smpl.TOES}
    fit = fit_rig(tree.skeleton.scaled(size), tree.joints, read_stance(rig, tree), feet)
    if (legs := smpl.leg_length(fit.character)) > _LONGEST_LEG:
        raise InputError(
            f'The legs of "{rig.name}" are {legs:.3g} m long. If it was made in centimetres, '
            "set the object's scale or the scene's Unit Scale to 0.01."
        )
    fit = with_shape(rig, tree, fit, size)
    names = fit.body.names
    rest = np.array([rig.data.bones[name].matrix_local for name in names])
    heads = (_matrices(rig, names)[:, :3, 3], (placement @ rest)[:, :3, 3])
    stretches = any(bones[name].constraints for name in names)
    layout = read_layout(rig, tree, fit)
    floor = floor_height(rig, fit, *heads, layout.controls.travel)
    axes, stance = rotation_of(placement), rest_stance(tree.skeleton, tree.joints)
    up = axes @ stance[0, 2] if stance is not None and axes[2, 2] > 0.99 else np.eye(3)[2]
    warnings = tuple(f'Check the Bone Map of "{rig.name}". {text}' for text in tree.faults[:1])
    hands = read_hands(rig, tree, fit, layout)
    return Binding(fit, layout, rest, size, floor, stretches, up, warnings, hands)


def check_bones(rig: Object, binding: Binding | None = None) -> None:
    """Refuse an armature that is no humanoid, or that has lost bones since it was bound."""
    if binding is None:
        sure_tree(rig)
        return
    fingers = [bone for hand in binding.hands for bone in hand.controls.values()]
    needed = dict.fromkeys([*binding.fit.body.names, *binding.bones, *fingers])
    if missing := [name for name in needed if name not in rig.pose.bones]:
        raise InputError(f'"{rig.name}" has changed, and now lacks: {", ".join(missing)}.')


def uniform_scale(rig: Object, placement: FloatArray) -> float:
    stretch = np.linalg.svd(placement[:3, :3], compute_uv=False)
    if np.linalg.det(placement[:3, :3]) <= 0 or stretch[0] > 1.001 * stretch[2]:
        scale = ", ".join(f"{part:.3g}" for part in rig.matrix_world.to_scale())
        raise InputError(
            f'"{rig.name}" has a scale of ({scale}) in the world. '
            "Use the same positive scale on all three axes, for its parents too."
        )
    return float(stretch.mean())


def world_matrices(rig: Object, binding: Binding | None = None) -> FloatArray:
    """The body's bones as they are posed now, constraints included, shape (bones, 4, 4).

    On the default character they are SMPL's joints, in their order.
    """
    return _matrices(rig, (binding or bind(rig)).fit.body.names)


def read_key(rig: Object, binding: Binding) -> RigKey:
    """The pose on the current frame, for `to_channels` to meet."""
    bones, found = rig.pose.bones, binding.layout.controls
    idle = frozenset(
        control.bone
        for control in found.placed
        if control.switch and bones[control.switch[0]].get("IK_FK", 0.0) == control.switch[1]
    )
    worlds = dict(zip(binding.bones, _matrices(rig, binding.bones), strict=True))
    bases = {name: np.array(bones[name].matrix_basis) for name in binding.bones}
    return RigKey(world_matrices(rig, binding), in_metres(rig.matrix_world), worlds, bases, idle)


def key_parts(
    binding: Binding, channels: Iterable[Channel]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts and the pins of the `Key` that keyframes on these channels stand for."""
    return parts_and_pins(binding.fit, binding.layout, channels)


def to_motion(binding: Binding, matrices: FloatArray, fps: float, checked: int = 1) -> Motion:
    """The motion that `world_matrices` of consecutive frames describe.

    Args:
        checked: On how many of the last frames a bone that is far out of its place is refused,
            unless keys put it there. A take eases out of what they do.
    """
    if checked:
        _check_in_place(binding, matrices[-checked:], binding.layout.moved)
    return from_rig(binding.fit, body_poses(binding, matrices), fps)


def _check_in_place(binding: Binding, matrices: FloatArray, excused: frozenset[str]) -> None:
    if binding.stretches:
        return
    body, bones = binding.fit.body, binding.layout.bones
    astray = np.linalg.norm(stretch(binding.fit, body_poses(binding, matrices)), axis=-1).max(
        axis=0
    )
    astray /= smpl.size(binding.skeleton)
    scaled = (lasting(scale_of(matrices) / binding.size) != 1).any(axis=(0, 2))
    for joint, (name, parent) in enumerate(zip(body.names, body.parents, strict=True)):
        # A loose bone has no place of its own on its limb.
        is_free = name in excused or name not in bones or bones[name].parent != body.names[parent]
        if astray[joint] > (_MOST_SCALED if scaled[parent] else np.inf if is_free else _MOST_MOVED):
            raise InputError(
                f'In the pose, the bone "{name}" is moved or "{body.names[parent]}" is scaled. '
                "A take only turns bones: clear that with Alt+G or Alt+S, delete any keys on it, "
                "and change proportions in Edit Mode."
            )


def to_poses(binding: Binding, motion: Motion, keys: Mapping[int, RigKey]) -> BodyPoses:
    """What the body's bones do when the rig plays `to_channels`."""
    keyed = {index: body_poses(binding, key.matrices[None]) for index, key in keys.items()}
    return to_rig(binding.fit, motion, keyed)


def to_channels(
    rig: Object,
    binding: Binding,
    motion: Motion,
    placements: FloatArray,
    keys: Mapping[int, RigKey] | None = None,
) -> dict[Channel, FloatArray]:
    """The values that perform a motion, each of shape (frames, components).

    Each bone gets its own rotation mode, and goes on from its current values without a flip.

    Args:
        placements: The armature's world matrix: one, or one for each frame.
        keys: By their index in the motion, which may be outside it. What each loses in
            `to_motion` is eased back in, so a motion that meets a key gives the rig's own pose.
    """
    check_bones(rig, binding)
    keys, count = dict(sorted((keys or {}).items())), len(motion)
    keyed = [body_poses(binding, key.matrices[None]) for key in keys.values()]
    poses = joined([to_poses(binding, motion, keys), *keyed])
    poses.positions[..., 2] += binding.floor
    theirs = [key.placement[None] for key in keys.values()]
    placements = np.concatenate([np.broadcast_to(placements, (count, 4, 4)), *theirs])
    values = solve(binding.fit, binding.layout, binding.size, poses, placements, keys, motion.fps)

    channels = {}
    written = binding.layout.written
    turns = rot.to_quaternion(np.array([values[name].rotation[:count] for name in written]))
    for (name, kinds), quaternions in zip(written.items(), turns, strict=True):
        if "location" in kinds:
            channels[name, "location"] = values[name].location[:count]
        if "rotation" in kinds:
            channel, own = in_own_mode(rig.pose.bones[name], quaternions)
            channels[name, channel] = own
        if "scale" in kinds:
            channels[name, "scale"] = values[name].scale[:count]
    return channels


def show(rig: Object, binding: Binding, motion: Motion) -> None:
    """Pose the armature in the motion's first pose."""
    channels = to_channels(rig, binding, motion[:1], in_metres(rig.matrix_world))
    write_pose(rig, {channel: tuple(values[0]) for channel, values in channels.items()})


def in_own_mode(bone: PoseBone | Object, quaternions: FloatArray) -> tuple[str, FloatArray]:
    """The property of its rotation mode, and values that go on from its own without a flip."""

    def following(start: FloatArray) -> FloatArray:
        return rot.continuous(np.vstack([start, quaternions]))[1:]

    if bone.rotation_mode == "QUATERNION":
        return "rotation_quaternion", following(np.array(bone.rotation_quaternion))
    if bone.rotation_mode == "AXIS_ANGLE":
        half, axis = np.split(np.array(bone.rotation_axis_angle) / 2, [1])
        turns = following(np.hstack([np.cos(half), np.sin(half) * unit(axis)]))
        sine = np.linalg.norm(turns[:, 1:], axis=-1, keepdims=True)
        axes = np.where(sine > 1e-9, unit(turns[:, 1:]), (0, 1, 0))
        return "rotation_axis_angle", np.hstack([2 * np.arctan2(sine, turns[:, :1]), axes])
    eulers = [bone.rotation_euler]
    for quaternion in quaternions.tolist():
        eulers.append(Quaternion(quaternion).to_euler(bone.rotation_mode, eulers[-1]))
    return "rotation_euler", np.array(eulers[1:])


def quaternions_of(bone: PoseBone | Object, name: str, values: FloatArray) -> FloatArray:
    """The inverse of `in_own_mode`."""
    if name == "rotation_quaternion":
        return values
    if name == "rotation_axis_angle":
        return rot.to_quaternion(rot.from_rotvec(values[:, :1] * unit(values[:, 1:])))
    order = bone.rotation_mode[::-1]
    return rot.to_quaternion(rot.from_euler(values[:, ["XYZ".index(a) for a in order]], order))


def _matrices(rig: Object, names: Iterable[str]) -> FloatArray:
    bones = rig.pose.bones
    return in_metres(rig.matrix_world) @ np.array([bones[name].matrix for name in names])


def body_poses(binding: Binding, matrices: FloatArray) -> BodyPoses:
    turns = rotation_of(matrices) @ rot.inverse(rotation_of(binding.rest))
    return BodyPoses(turns, matrices[..., :3, 3] - (0, 0, binding.floor))


def read_motion(
    scene: Scene, rig: Object, binding: Binding, frames: tuple[int, int], is_strict: bool = True
) -> Motion:
    """What the rig plays on these frames, inclusive. It changes the frame.

    Args:
        is_strict: Whether bones that are far out of their places are refused.
    """
    matrices = []
    for frame in range(frames[0], frames[1] + 1):
        scene.frame_set(frame)
        matrices.append(world_matrices(rig, binding))
    if is_strict:
        _check_in_place(binding, np.array(matrices), frozenset())
    return to_motion(binding, np.array(matrices), scene_fps(scene), 0)
