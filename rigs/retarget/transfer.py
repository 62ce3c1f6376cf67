"""From any fitted rig to SMPL's joints, and back so that keys are exact and feet stay planted."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, IntArray, excess
from ..easing import Easing
from ..ik import HINGES, SLACK, least_turns, limb_of
from ..motion import Motion
from .fit import Fit
from .joint_map import SPINE, carrier
from .shoes import clearing, foot_heights, ground_heights

# The top, middle and end joints of each leg and each arm.
LIMBS = tuple(map(limb_of, smpl.ANKLES + smpl.WRISTS))
_ENDS = [end for _, _, end in LIMBS]


@dataclass(frozen=True, eq=False)
class BodyPoses:
    """The joints of a `Fit`'s body in the world, in metres, with the floor at z = 0.

    Attributes:
        rotations: From the rig's rest pose, shape (frames, joints, 3, 3).
        positions: Shape (frames, joints, 3).
    """

    rotations: FloatArray
    positions: FloatArray


def from_rig(fit: Fit, poses: BodyPoses, fps: float) -> Motion:
    """The poses on the fit's character, with the ankles and wrists where the rig has them."""
    character, own = fit.character, _own_joints(fit)
    world = poses.rotations[:, own] @ rot.inverse(fit.axes[own])
    root = poses.positions[:, 0] + rot.rotate(world[:, 0], character.offsets[0] - fit.heads[0])
    at = character.world_positions(world, root)
    # Where the rig stretches its legs, the body comes down to its feet.
    for hip, _, ankle in LIMBS[:2] * 3:
        gap = poses.positions[:, own[ankle]] - at[:, hip]
        at += excess(gap, smpl.limb_length(character, ankle) + SLACK)[:, None]
    for top, middle, end in LIMBS:
        hinge = world[:, top] @ HINGES[middle]
        upper, lower = least_turns(at[:, [top, middle, end]], hinge, poses.positions[:, own[end]])
        world[:, top], world[:, middle] = upper @ world[:, top], lower @ world[:, middle]
    return Motion(character, fps, at[:, 0], character.local_rotations(world))


def to_rig(fit: Fit, motion: Motion, keys: Mapping[int, BodyPoses] | None = None) -> BodyPoses:
    """The rig's poses that perform a motion of the fit's character.

    Args:
        keys: One pose of the rig for some of the motion's frames, or for frames beside it. What
            each loses in `from_rig` is eased back in, so a motion that meets it gives it exactly.
    """
    body, own = fit.body, _own_joints(fit)
    rotations, root = _follow(fit, motion)
    offsets, goals = body.offsets, motion.positions[:, _ENDS]
    ground, allowed = ground_heights(motion), np.zeros((len(motion), len(fit.shoes), 2))
    if keys:
        frames = sorted(keys)
        easing = Easing(frames, np.arange(len(motion), dtype=float), motion.fps)
        keyed = joined([keys[frame] for frame in frames])
        read = from_rig(fit, keyed, motion.fps)
        back, back_root = _follow(fit, read)
        rotations = rotations @ easing.rotations(rot.inverse(back) @ keyed.rotations)
        root = root + easing.values(keyed.positions[:, 0] - back_root)
        offsets = offsets + easing.values(stretch(fit, keyed))
        goals = goals + easing.values(keyed.positions[:, own[_ENDS]] - read.positions[:, _ENDS])
        # On a key, a shoe is as deep in the ground as the animator has it.
        under, ankles = ground[np.clip(frames, 0, len(motion) - 1)], own[smpl.ANKLES]
        allowed = easing.values(
            _clearings(fit, read, keyed.rotations, keyed.positions[:, ankles], under)
        )
    clearings = np.maximum(_clearings(fit, motion, rotations, goals, ground) - allowed, 0)
    for side, (bend, lift) in enumerate(clearings.transpose(1, 2, 0)):
        toe = own[smpl.TOES[side]]
        rotations[:, toe] = rotations[:, toe] @ rot.from_rotvec(np.outer(-bend, fit.axes[toe, 0]))
        goals[:, side, 2] += lift

    at = body.world_positions(rotations, root, offsets)
    for index, limb in enumerate(LIMBS):
        top, middle, end = own[list(limb)]
        hinge = limb_hinge(fit, rotations, limb[1])
        turns = least_turns(at[:, [top, middle, end]], hinge, goals[:, index])
        for joint in body.path(end)[len(body.path(top)) - 1 : -1]:
            rotations[:, joint] = turns[int(joint >= middle)] @ rotations[:, joint]
    at = body.world_positions(rotations, root, offsets)
    # A leg that can stretch goes the rest of the way.
    at[:, own[smpl.ANKLES]] = goals[:, :2]
    return BodyPoses(rotations, at)


def joined(poses: list[BodyPoses]) -> BodyPoses:
    return BodyPoses(
        np.concatenate([part.rotations for part in poses]),
        np.concatenate([part.positions for part in poses]),
    )


def stretch(fit: Fit, poses: BodyPoses) -> FloatArray:
    """How far each joint is from its rest place on its parent, shape (frames, joints, 3)."""
    parents = list(fit.body.parents)
    spans = poses.positions - poses.positions[:, parents]
    moved = rot.rotate(rot.inverse(poses.rotations[:, parents]), spans) - fit.body.offsets
    moved[:, 0] = 0
    return moved


def limb_hinge(fit: Fit, rotations: FloatArray, middle: int) -> FloatArray:
    """The world axis about which one of SMPL's knees or elbows bends, by the bone above it."""
    top = carrier(fit.joints, smpl.PARENTS[middle])
    return rotations[:, top] @ (HINGES[middle] @ fit.axes[top])


def _own_joints(fit: Fit) -> IntArray:
    return np.array([carrier(fit.joints, joint) for joint in range(len(smpl.NAMES))])


def _clearings(
    fit: Fit, motion: Motion, rotations: FloatArray, ankles: FloatArray, ground: FloatArray
) -> FloatArray:
    """Each shoe's `clearing` where the rig plays a motion so, shape (frames, shoes, 2)."""
    found, own = np.zeros((len(motion), len(fit.shoes), 2)), _own_joints(fit)
    for side, shoe in enumerate(fit.shoes):
        joints = own[[smpl.ANKLES[side], smpl.TOES[side]]]
        turns = (rotations[:, joints] @ rot.inverse(fit.axes[joints])).swapaxes(0, 1)
        heights = np.array([ankles[:, side, 2], foot_heights(motion)[:, side]])
        found[:, side] = clearing(shoe, turns, heights, ground, smpl.size(fit.character))
    return found


def _follow(fit: Fit, motion: Motion) -> tuple[FloatArray, FloatArray]:
    """Each of the body's joints turned as its counterpart is, and where the first one starts."""
    world = motion.world_rotations
    leaders: list[int] = []
    for joint, parent in enumerate(fit.body.parents):
        leaders.append(fit.joints.index(joint) if joint in fit.joints else leaders[parent])
    # A short spine's bone goes the middle way between the joints that it stands for.
    turns, own = world.copy(), _own_joints(fit)
    for joint in SPINE:
        shared = [other for other in SPINE if own[other] == fit.joints[joint]]
        if len(shared) > 1:
            mean = world[:, shared].mean(axis=1)
            turns[:, joint] = rot.from_axes(mean[..., 0], mean[..., 1])
    root = motion.root + world[:, 0] @ (fit.heads[0] - fit.character.offsets[0])
    return turns[:, leaders] @ fit.axes, root
