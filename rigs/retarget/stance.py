"""A rig's stance: each joint's turn from its rest pose to an upright body that faces -Y."""

from dataclasses import replace

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, unit
from ..contacts import lowest_point
from ..errors import InputError
from ..motion import Motion
from ..skeleton import Skeleton
from .armature import Armature
from .fit import Fit, body_joints, fit_rig
from .joint_map import JointMap, body_map, carrier, map_joints
from .mapping import BodyMap, map_body
from .to_smpl import RigMotion, standing_axes, to_smpl

_NO_SKIN = dict.fromkeys(smpl.ANKLES + smpl.TOES, np.empty((0, 3)))


def rest_stance(skeleton: Skeleton, joints: JointMap) -> FloatArray | None:
    """The stance, as `fit_rig` takes it, of a rig whose rest pose is a standing body."""
    axes = standing_axes(skeleton.rest_positions, body_map(skeleton, joints))
    return None if axes is None else np.tile(axes.T, (len(skeleton), 1, 1))


def measured_stance(rig: RigMotion, joints: JointMap) -> FloatArray | None:
    """The stance that one standing pose or some upright motion shows, or None if it shows none."""
    body = body_map(rig.skeleton, joints)
    upright = [standing_axes(positions, body) for positions in rig.positions]
    if all(axes is None for axes in upright):
        return None
    if np.allclose(rig.rotations, rig.rotations[0], atol=1e-4) and upright[0] is not None:
        return upright[0].T @ rig.rotations[0]
    return _mean_stance(rig, joints)


def fit_motion(rig: RigMotion) -> tuple[Fit, list[int]]:
    """The fit of a rig that is known by its motion alone, in metres, and its body's joints."""
    joints = _bare_joints(rig.skeleton)
    # Position channels may overrule the lengths that a file declares.
    parents = list(rig.skeleton.parents)
    spans = rig.positions - rig.positions[:, parents]
    offsets = np.median(rot.rotate(rot.inverse(rig.rotations[:, parents]), spans), axis=0)
    offsets[rig.skeleton.path(carrier(joints, smpl.PELVIS))] = 0
    skeleton = replace(rig.skeleton, offsets=offsets)
    fit = fit_rig(skeleton, joints, _mean_stance(rig, joints), _NO_SKIN)
    return fit, body_joints(skeleton, joints)


def fit_rest(skeleton: Skeleton) -> tuple[Fit, list[int]]:
    """The same for a skeleton that stands in its rest pose."""
    joints = _bare_joints(skeleton)
    if (stance := rest_stance(skeleton, joints)) is None:
        raise InputError("The skeleton does not stand upright in its rest pose.")
    return fit_rig(skeleton, joints, stance, _NO_SKIN), body_joints(skeleton, joints)


def _bare_joints(skeleton: Skeleton) -> JointMap:
    found = map_body(skeleton)
    ends = (found.head, *(limb[-1] for limb in (*found.legs, *found.arms)))
    names = (smpl.NAMES[joint] for joint in (smpl.HEAD, *smpl.ANKLES, *smpl.WRISTS))
    return map_joints(Armature.bare(skeleton), dict(zip(names, ends, strict=True)), {})


def _mean_stance(rig: RigMotion, joints: JointMap) -> FloatArray:
    body = body_map(rig.skeleton, joints)
    world = to_smpl(_with_sound_tips(rig, body), body=body).world_rotations
    stance = np.tile(np.eye(3), (len(rig.skeleton), 1, 1))
    for joint in body_joints(rig.skeleton, joints):
        above = (j for j in reversed(rig.skeleton.path(joint)) if j in joints)
        leader = joints.index(next(above))
        mean = (rot.inverse(world[:, leader]) @ rig.rotations[:, joint]).mean(axis=0)
        stance[joint] = rot.from_axes(mean[:, 0], mean[:, 1])
    return stance


def stood_up(motion: Motion, up: FloatArray) -> Motion | None:
    """The last pose on its feet, if it is standing along ``up`` and not lying on the floor.

    Args:
        up: Where the head of the rig's rest pose points in the world. That is sideways when a
            file was imported with the wrong up axis.
    """
    pose = motion[-1:]
    body = unit(pose.positions[0, smpl.HEAD] - pose.positions[0, smpl.ANKLES].mean(axis=0))
    is_lying = abs(lowest_point(pose)[0]) < 0.06 * smpl.size(pose.skeleton)
    if up[2] > 0.5 or body @ up < 0.8 or is_lying:
        return None
    rotations = pose.rotations.copy()
    rotations[:, smpl.PELVIS] = rot.between(up, (0, 0, 1)) @ rotations[:, smpl.PELVIS]
    pose = replace(pose, rotations=rotations)
    return pose.moved((0, 0, -lowest_point(pose)[0]))


def _with_sound_tips(rig: RigMotion, body: BodyMap) -> RigMotion:
    """Where a file gives a head or hand no end, importers make one up, in any direction."""
    tips = dict(rig.tips)
    for joint in (body.head, *(arm[3] for arm in body.arms)):
        above = next(j for j in reversed(rig.skeleton.path(joint)) if _apart(rig, j, joint))
        span = unit(rig.positions[:, joint] - rig.positions[:, above])
        onward = unit(rot.rotate(rot.inverse(rig.rotations[:, joint]), span).mean(axis=0))
        if unit(tips.get(joint, np.zeros(3))) @ onward < 0.7:
            tips[joint] = onward
    return replace(rig, tips=tips)


def _apart(rig: RigMotion, joint: int, other: int) -> bool:
    return joint == 0 or not np.allclose(*rig.skeleton.rest_positions[[joint, other]])
