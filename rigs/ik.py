"""Two-bone inverse kinematics for arms and legs."""

import numpy as np

from . import rotations as rot
from . import smpl
from .arrays import FloatArray, unit
from .motion import Motion

# The axis about which each middle joint bends, at rest: knees go back, elbows come forward.
HINGES = {
    smpl.KNEES[0]: np.array([1.0, 0, 0]),
    smpl.KNEES[1]: np.array([1.0, 0, 0]),
    smpl.ELBOWS[0]: np.array([0, 0, -1.0]),
    smpl.ELBOWS[1]: np.array([0, 0, 1.0]),
}
_MOST_BEND = np.radians(155)


def reach(motion: Motion, end: int, goals: FloatArray, turned: FloatArray | None = None) -> Motion:
    """Put an ankle or wrist on world positions, or as near as the limb allows.

    The knee or elbow bends about its hinge, and the limb swings the shortest way.

    Args:
        goals: Shape (frames, 3).
        turned: The end joint's world rotations. By default it keeps those it has.
    """
    skeleton = motion.skeleton
    middle = skeleton.parents[end]
    top = skeleton.parents[middle]
    upper, hinge = skeleton.offsets[middle], HINGES[middle]
    lower = rot.rotate(motion.rotations[:, middle], skeleton.offsets[end])
    wanted = goals - motion.positions[:, top]

    # Only the bones' parts across the hinge swing; the parts along it add a constant.
    upper_across, lower_across = (
        upper - (upper @ hinge) * hinge,
        lower - np.outer(lower @ hinge, hinge),
    )
    a, b = np.linalg.norm(upper_across), np.linalg.norm(lower_across, axis=-1)
    across_squared = np.sum(wanted**2, axis=-1) - ((upper + lower) @ hinge) ** 2
    bend = np.arccos(np.clip((across_squared - a * a - b * b) / (2 * a * b), np.cos(_MOST_BEND), 1))
    bent = np.arctan2(np.cross(upper_across, lower_across) @ hinge, lower_across @ upper_across)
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


def straighten_hinges(motion: Motion) -> Motion:
    """Make knees and elbows pure hinges that never bend backwards. Hands and feet keep aim."""
    middles, hinges = list(HINGES), np.array(list(HINGES.values()))
    ends = [motion.skeleton.parents.index(middle) for middle in middles]
    rotations = motion.rotations.copy()
    bends = np.sum(rot.to_rotvec(rotations[:, middles]) * hinges, axis=-1, keepdims=True)
    pure = rot.from_rotvec(np.clip(bends, 0, _MOST_BEND) * hinges)
    rotations[:, ends] = rot.inverse(pure) @ rotations[:, middles] @ rotations[:, ends]
    rotations[:, middles] = pure
    return Motion(motion.skeleton, motion.fps, motion.root, rotations)


def bend_toes(motion: Motion) -> Motion:
    """Bend the toes up where a raised heel would push them through the floor."""
    length = -smpl.TIPS["left_foot"][1] * smpl.size(motion.skeleton)
    clearance = np.maximum(smpl.sole_positions(motion)[:, :, 1, 2], 0)
    pitch = np.arcsin(np.clip(motion.world_rotations[:, smpl.ANKLES, 2, 1], -1, 1))
    bend = np.clip(pitch - np.arcsin(np.minimum(clearance / length, 1)), 0, np.radians(65))
    rotations = motion.rotations.copy()
    rotations[:, smpl.TOES] = rot.about("X", -bend)
    return Motion(motion.skeleton, motion.fps, motion.root, rotations)
