"""Two-bone inverse kinematics for arms and legs."""

import numpy as np
from numpy.typing import ArrayLike

from . import rotations as rot
from . import smpl
from .arrays import FloatArray, excess, smoothstep, unit
from .motion import Motion

# The axis about which each middle joint bends, at rest: knees go back, elbows come forward.
HINGES = {
    smpl.KNEES[0]: np.array([1.0, 0, 0]),
    smpl.KNEES[1]: np.array([1.0, 0, 0]),
    smpl.ELBOWS[0]: np.array([0, 0, -1.0]),
    smpl.ELBOWS[1]: np.array([0, 0, 1.0]),
}
_MOST_BEND = np.radians(155)
# A straight limb bends by degrees to come a hair shorter, so rounding must not make it try.
SLACK = 1e-4


def limb_of(joint: int) -> tuple[int, int, int]:
    """The top, middle and end joints of the limb that carries a wrist, an ankle or a toe."""
    end = smpl.PARENTS[joint] if joint in smpl.TOES else joint
    return smpl.PARENTS[smpl.PARENTS[end]], smpl.PARENTS[end], end


def reach(motion: Motion, end: int, goals: FloatArray, turned: FloatArray | None = None) -> Motion:
    """Put an ankle or wrist on world positions, or as near as the limb allows.

    The knee or elbow bends about its hinge, and the limb swings the shortest way.

    Args:
        goals: Shape (frames, 3).
        turned: The end joint's world rotations. By default it keeps those it has.
    """
    skeleton, (top, middle, _) = motion.skeleton, limb_of(end)
    upper, hinge = skeleton.offsets[middle], HINGES[middle]
    lower = rot.rotate(motion.rotations[:, middle], skeleton.offsets[end])
    wanted = goals - motion.positions[:, top]
    bent, bend = _bends(upper, lower, hinge, wanted, _MOST_BEND)
    flex = rot.from_rotvec(np.outer(bend - bent, hinge))

    world = motion.world_rotations
    limb = rot.rotate(world[:, top], upper + rot.rotate(flex, lower))
    top_world = rot.between(unit(limb), wanted) @ world[:, top]
    rotations = motion.rotations.copy()
    rotations[:, top] = rot.inverse(world[:, skeleton.parents[top]]) @ top_world
    rotations[:, middle] = flex @ rotations[:, middle]
    end_world = world[:, end] if turned is None else turned
    rotations[:, end] = rot.inverse(top_world @ rotations[:, middle]) @ end_world
    return Motion(skeleton, motion.fps, motion.root, rotations)


def least_turns(
    points: FloatArray, hinge: FloatArray, goals: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The least turns of a limb's two bones that bring its end to the goals, or nearest them.

    Unlike `reach` it takes bones that change in length, and leaves a limb that is already there as
    it is, however it is bent.
    """
    miss = excess(goals - points[:, 2], SLACK)
    if not miss.any():
        return np.eye(3), np.eye(3)
    wanted, axis = points[:, 2] - points[:, 0] + miss, bend_axis(points, hinge)
    upper, lower = np.diff(points, axis=1).swapaxes(0, 1)
    bent, bend = _bends(upper, lower, axis, wanted)
    # One that is locked back stays so for small changes, and comes forward for larger ones.
    stays = (bent < 0) & (bend < np.maximum(-2 * bent, 0.02))
    flex = rot.from_rotvec(axis * (np.where(stays, -bend, bend) - bent)[:, None])
    swing = rot.between(upper + rot.rotate(flex, lower), wanted)
    return swing, swing @ flex


def bend_axis(points: FloatArray, hinge: FloatArray, bent: float = 0.05) -> FloatArray:
    """The normal of the plane of a limb's three joints, or ``hinge`` where it is near straight.

    Args:
        bent: The sine of the bend from which the plane is trusted. Captured joints need more.
    """
    upper, lower = unit(np.diff(points, axis=1)).swapaxes(0, 1)
    normal = np.cross(upper, lower)
    sine = np.linalg.norm(normal, axis=-1, keepdims=True)
    # A joint that is locked back or bowed a little has not been turned round.
    agrees = smoothstep(np.sum(unit(normal) * hinge, axis=-1, keepdims=True) / 0.7)
    trust = smoothstep(sine / bent) * np.maximum(agrees, smoothstep((sine - 0.15) / 0.15))
    return unit(trust * unit(normal) + (1 - trust) * hinge)


def bend_for(upper: ArrayLike, lower: ArrayLike, span: ArrayLike) -> FloatArray:
    """How far from straight two bones of these lengths bend to span a distance, or come nearest."""
    a, b = np.asarray(upper), np.asarray(lower)
    return np.arccos(((np.square(span) - a * a - b * b) / (2 * a * b)).clip(-1, 1))


def rise_of(limbs: FloatArray, lengths: ArrayLike) -> FloatArray:
    """The height that limbs of these lengths span, if they span as much ground as these vectors."""
    return np.sqrt(np.maximum(np.square(lengths) - np.sum(limbs[..., :2] ** 2, axis=-1), 0))


def _bends(
    upper: FloatArray, lower: FloatArray, axis: FloatArray, wanted: FloatArray, most: float = np.pi
) -> tuple[FloatArray, FloatArray]:
    """How far two bones are bent about an axis, and how far they must be to span ``wanted``."""
    # Only the bones' parts across the axis swing; the parts along it add a constant.
    along = np.sum((upper + lower) * axis, axis=-1)
    upper, lower = (x - np.sum(x * axis, axis=-1, keepdims=True) * axis for x in (upper, lower))
    a, b = np.linalg.norm(upper, axis=-1), np.linalg.norm(lower, axis=-1)
    span = np.sqrt(np.maximum(np.sum(wanted**2, axis=-1) - along**2, 0))
    sine = np.sum(np.cross(upper, lower) * axis, axis=-1)
    return np.arctan2(sine, np.sum(upper * lower, axis=-1)), np.minimum(bend_for(a, b, span), most)


def straighten_hinges(motion: Motion) -> Motion:
    """Make knees and elbows pure hinges that never bend backwards. Hands and feet keep aim."""
    middles, hinges = list(HINGES), np.array(list(HINGES.values()))
    ends = [motion.skeleton.parents.index(middle) for middle in middles]
    rotations = motion.rotations.copy()
    bends = np.sum(rot.to_rotvec(rotations[:, middles]) * hinges, axis=-1, keepdims=True)
    # A joint that is folded past a half turn reads as bent backwards, and is to stay folded.
    bends = rot.wrap(bends - _MOST_BEND / 2) + _MOST_BEND / 2
    pure = rot.from_rotvec(np.clip(bends, 0, _MOST_BEND) * hinges)
    rotations[:, ends] = rot.inverse(pure) @ rotations[:, middles] @ rotations[:, ends]
    rotations[:, middles] = pure
    return Motion(motion.skeleton, motion.fps, motion.root, rotations)


def bend_toes(motion: Motion, floor: FloatArray | float = 0.0) -> Motion:
    """Bend the toes up where a raised heel would push them through the floor under each foot."""
    length = -smpl.TIPS["left_foot"][1] * smpl.size(motion.skeleton)
    clearance = np.maximum(smpl.sole_positions(motion)[:, :, 1, 2] - floor, 0)
    pitch = np.arcsin(np.clip(motion.world_rotations[:, smpl.ANKLES, 2, 1], -1, 1))
    bend = np.clip(pitch - np.arcsin(np.minimum(clearance / length, 1)), 0, np.radians(65))
    rotations = motion.rotations.copy()
    rotations[:, smpl.TOES] = rot.about("X", -bend)
    return Motion(motion.skeleton, motion.fps, motion.root, rotations)
