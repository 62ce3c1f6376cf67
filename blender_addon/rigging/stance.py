"""How an armature stands: the turns from its rest pose to an upright body, and its floor."""

# Blender's stubs make the context's scene optional, which here it never is.
# mypy: no-strict-optional

import json
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Object

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.retarget.fit import Fit, body_joints
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.stance import measured_stance, rest_stance
from ...rigs.retarget.to_smpl import RigMotion
from ..blender.curves import frames_of
from ..blender.scene import visiting_frames
from ..blender.units import in_metres, metres_per_unit
from .mechanism import rotation_of, upstream
from .tree import SkinBones

_MOST_SAMPLES, _MOST_SECONDS = 150, 10
# The floors that `measured_from` has given to rigs, by their `session_uid`.
_lent: dict[int, float] = {}


def read_stance(rig: Object, tree: SkinBones) -> FloatArray:
    """The saved calibration, or the rest pose, or else what the rig's pose or Action shows.

    That last is saved, so that the character stays the same when its animation changes.
    """
    stance = _saved(rig, tree)
    if stance is None:
        stance = rest_stance(tree.skeleton, tree.joints)
    return calibrate(rig, tree, use_action=True) if stance is None else stance


def calibrate(rig: Object, tree: SkinBones, use_action: bool = False) -> FloatArray:
    """Measure and save the stance."""
    stance = measured_stance(_sampled(rig, tree, use_action), tree.joints)
    if stance is None and tree.faults:
        raise InputError(f'Check the Bone Map of "{rig.name}". {tree.faults[0]}')
    if stance is None:
        raise InputError(
            f'"{rig.name}" does not stand upright in its pose{" or at rest" * use_action}. Pose it '
            "standing on flat feet, and press Calibrate From Pose under Bone Map."
        )
    joints = body_joints(tree.skeleton, tree.joints)
    saved = {"rest": _shape(tree).tolist(), "turns": rot.to_quaternion(stance[joints]).tolist()}
    rig.bodydouble_rig.calibration = json.dumps(saved)
    # From the saved numbers, so that this time is like every later one.
    found = _saved(rig, tree)
    return stance if found is None else found


@contextmanager
def measured_from(rig: Object, floor: float) -> Iterator[None]:
    """Give a rig another floor than its own, as for a shot with someone on another storey."""
    _lent[rig.session_uid] = floor
    try:
        yield
    finally:
        del _lent[rig.session_uid]


def floor_height(
    rig: Object, fit: Fit, heads: FloatArray, rest_heads: FloatArray, travel: str
) -> float:
    """The height of the armature's origin, or of a root bone that has carried the body off that.

    Where the body stands well below both, it is that of the soles.

    Args:
        heads: The body's joints in the world, as posed and as at rest.
        travel: The control that takes the whole body along.
    """
    if rig.session_uid in _lent:
        return _lent[rig.session_uid]
    if rig.bodydouble_rig.use_floor:
        return float(rig.bodydouble_rig.floor * metres_per_unit())
    world = in_metres(rig.matrix_world)
    origin = float(world[2, 3])
    ankles = [carrier(fit.joints, ankle) for ankle in smpl.ANKLES]
    now, resting = (float(at[ankles, 2].min()) - fit.sole for at in (heads, rest_heads))
    margin = 0.25 * smpl.leg_length(fit.character)
    base = origin if resting > origin - margin else resting
    floors = [base]
    for bone in (rig.pose.bones[name] for name in upstream(rig, [travel]) - {travel}):
        rest, posed = np.array([bone.bone.head_local, bone.head]) @ world[2, :3] + origin
        # Only a bone that rests on the floor marks it. One at the hips goes up and down with them.
        floors += [float(base + posed - rest)] * bool(abs(rest - base) < margin)
    nearest = min(floors, key=lambda floor: abs(now - floor))
    if abs(nearest - base) > 1e-4 and abs(now - nearest) < 2 * margin:
        return nearest
    if max(now, resting) > origin - margin:
        return origin
    soles = resting if now > resting - margin else now
    # Where the soles are is a guess, and near the world's own floor it is most likely that.
    return 0.0 if abs(soles) < 0.25 * margin else soles


def _shape(tree: SkinBones) -> FloatArray:
    return tree.skeleton.rest_positions[body_joints(tree.skeleton, tree.joints)]


def _saved(rig: Object, tree: SkinBones) -> FloatArray | None:
    """The calibration, unless the rest pose or the bone map has changed since."""
    if not rig.bodydouble_rig.calibration:
        return None
    saved, shape = json.loads(rig.bodydouble_rig.calibration), _shape(tree)
    if np.shape(saved["rest"]) != shape.shape or not np.allclose(saved["rest"], shape, atol=1e-5):
        return None
    stance = np.tile(np.eye(3), (len(tree.skeleton), 1, 1))
    stance[body_joints(tree.skeleton, tree.joints)] = rot.from_quaternion(saved["turns"])
    return stance


def _sampled(rig: Object, tree: SkinBones, use_action: bool) -> RigMotion:
    scene, names = bpy.context.scene, tree.skeleton.names[1:]
    fps = scene.render.fps / scene.render.fps_base

    def matrices() -> FloatArray:
        own = [np.eye(4), *(rig.pose.bones[name].matrix for name in names)]
        return in_metres(rig.matrix_world) @ np.array(own)

    samples = [matrices()]
    if action := use_action and rig.animation_data and rig.animation_data.action:
        first, last = int(frames_of(action)[0]), int(frames_of(action)[1])
        last = min(last, first + int(_MOST_SECONDS * fps))
        step = (last - first) // _MOST_SAMPLES + 1
        samples, fps = [], fps / step
        with visiting_frames(scene):
            for frame in range(first, last + 1, step):
                scene.frame_set(frame)
                samples.append(matrices())
    bones, world = [rig.data.bones[name] for name in names], np.array(samples)
    rest = np.array([np.eye(4), *(bone.matrix_local for bone in bones)])
    tips = {j: np.array(bone.tail_local - bone.head_local) for j, bone in enumerate(bones, start=1)}
    turns = rotation_of(world) @ rot.inverse(rotation_of(rest))
    return RigMotion(tree.skeleton, tips, fps, world[..., :3, 3], turns)
