"""Between an armature's bones and `Motion`, which is in the world with the floor at z = 0."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Quaternion

from ..rigs import rotations as rot
from ..rigs import smpl
from ..rigs.arrays import FloatArray, unit
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from .pose import Channel, write_pose

_LIMB_ENDS = smpl.KNEES + smpl.ANKLES + smpl.ELBOWS + smpl.WRISTS
_MAX_DEGREES_FROM_T_POSE = 25


@dataclass(frozen=True, eq=False)
class Binding:
    """How one armature relates to its skeleton. It holds no Blender data, so it outlives an undo.

    Attributes:
        skeleton: The rest pose at the armature's size in the world, turned to face -Y.
        rest: Each bone's rest matrix in the armature's space, shape (joints, 4, 4).
        axes: Each bone's own axes in the skeleton's rest pose, shape (joints, 3, 3).
        floor: The floor's height in the world.
    """

    skeleton: Skeleton
    rest: FloatArray
    axes: FloatArray
    floor: float
    bones: tuple[str, ...] = smpl.NAMES
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class RigKey:
    """All of the rig's pose on one frame."""

    matrices: FloatArray


def read_key(rig: Object, binding: Binding) -> RigKey:
    return RigKey(world_matrices(rig, binding))


def key_parts(
    binding: Binding, channels: Iterable[Channel]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts and the pins of the `Key` that keyframes on these channels stand for."""
    found = {bone for bone, name in channels if name.startswith("rotation")}
    found |= {"root"} if ("pelvis", "location") in channels else set()
    return tuple(part for part in ("root", *smpl.NAMES) if part in found), ()


def body_mass(rig: Object) -> float | None:
    return None


def bind(rig: Object) -> Binding:
    """Measure the armature as it is placed on the current frame."""
    check_bones(rig)
    placement = np.array(rig.matrix_world)
    rest = np.array([rig.data.bones[name].matrix_local for name in smpl.NAMES])
    heads = rest[:, :3, 3]
    left = heads[smpl.HIPS[0]] - heads[smpl.HIPS[1]]
    to_front = rot.about("Z", -np.arctan2(left[1], left[0]))
    offsets = (heads - heads[list(smpl.PARENTS)]) @ to_front.T
    offsets[smpl.PELVIS] = (0, 0, heads[smpl.PELVIS, 2])
    _check_t_pose(rig, offsets)
    skeleton = Skeleton(smpl.NAMES, smpl.PARENTS, offsets * uniform_scale(rig, placement))
    return Binding(skeleton, rest, to_front @ rest[:, :3, :3], float(placement[2, 3]))


def check_bones(rig: Object, binding: Binding | None = None) -> None:
    bones = rig.data.bones
    if missing := [name for name in smpl.NAMES if name not in bones]:
        raise InputError(
            f'"{rig.name}" needs SMPL\'s 24 bones, and lacks: {", ".join(missing)}. '
            "Add Character makes an armature that has them."
        )
    for name, parent in zip(smpl.NAMES, smpl.PARENTS, strict=True):
        bone, wanted = bones[name], bones[smpl.NAMES[parent]] if parent >= 0 else None
        if bone.parent != wanted:
            advice = f'Make it "{wanted.name}"' if wanted else "Clear it"
            raise InputError(f'The bone "{name}" of "{rig.name}" has the wrong parent. {advice}.')
        if not (bone.use_inherit_rotation and bone.use_local_location):
            raise InputError(
                f'Turn on Inherit Rotation and Local Location for the bone "{name}" of '
                f'"{rig.name}", under Bone > Relations.'
            )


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
    """The bones as they are posed now, constraints included, shape (joints, 4, 4)."""
    bones = np.array([rig.pose.bones[name].matrix for name in smpl.NAMES])
    return np.array(rig.matrix_world) @ bones


def to_motion(binding: Binding, matrices: FloatArray, fps: float, checked: int = 1) -> Motion:
    """The motion that `world_matrices` of consecutive frames describe.

    Args:
        checked: How many of the last frames it must reproduce.
    """
    world = rot.from_axes(matrices[..., :3, 0], matrices[..., :3, 1]) @ rot.inverse(binding.axes)
    heads = matrices[..., :3, 3] - (0, 0, binding.floor)
    motion = Motion(binding.skeleton, fps, heads[:, 0], binding.skeleton.local_rotations(world))
    if not checked:
        return motion
    astray = np.linalg.norm(motion.positions - heads, axis=-1)[-checked:].max(axis=0)
    if strays := np.flatnonzero(astray > 0.01 * smpl.size(binding.skeleton)).tolist():
        name, parent = smpl.NAMES[strays[0]], smpl.NAMES[smpl.PARENTS[strays[0]]]
        raise InputError(
            f'In the pose, the bone "{name}" is moved or "{parent}" is scaled. A take only turns '
            "bones: clear that with Alt+G or Alt+S, and change proportions in Edit Mode."
        )
    return motion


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
    """
    to_pelvis = np.linalg.inv(placements @ binding.rest[smpl.PELVIS])
    unturn = rot.from_axes(to_pelvis[..., :3, 0], to_pelvis[..., :3, 1])
    turns = rot.inverse(binding.axes) @ motion.rotations @ binding.axes
    turns[:, 0] = unturn @ motion.rotations[:, 0] @ binding.axes[0]
    root = motion.root + np.array([0, 0, binding.floor])
    location = rot.rotate(to_pelvis[..., :3, :3], root) + to_pelvis[..., :3, 3]

    channels = {("pelvis", "location"): location}
    for name, quaternions in zip(smpl.NAMES, rot.to_quaternion(turns).swapaxes(0, 1), strict=True):
        channel, values = in_own_mode(rig.pose.bones[name], quaternions)
        channels[name, channel] = values
    return channels


def show(rig: Object, binding: Binding, motion: Motion) -> None:
    """Pose the armature in the motion's first pose."""
    channels = to_channels(rig, binding, motion[:1], np.array(rig.matrix_world))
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


def _check_t_pose(rig: Object, offsets: FloatArray) -> None:
    cosines = np.sum(unit(offsets) * unit(smpl.SKELETON.offsets), axis=-1)
    for joint in _LIMB_ENDS:
        degrees = np.degrees(np.arccos(np.clip(cosines[joint], -1, 1)))
        if degrees > _MAX_DEGREES_FROM_T_POSE:
            raise InputError(
                f'At rest, the bone "{smpl.NAMES[smpl.PARENTS[joint]]}" of "{rig.name}" is '
                f"{degrees:.0f} degrees from an upright T-pose. Bring it within "
                f"{_MAX_DEGREES_FROM_T_POSE} degrees in Edit Mode."
            )
