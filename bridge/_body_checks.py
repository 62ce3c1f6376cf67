"""Checks on a shot's character and poses."""

import math

import numpy as np

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.rotations import inverse
from ..rigs.skeleton import Skeleton
from . import _limits as limits


def check_character(character: Skeleton) -> None:
    if (
        tuple(character.names) != smpl.NAMES
        or tuple(character.parents) != smpl.PARENTS
        or character.offsets.shape != (len(smpl.NAMES), 3)
    ):
        raise InputError(
            f"The character needs SMPL's 24 joints, in this order: {', '.join(smpl.NAMES)}."
        )
    for joint, name in enumerate(smpl.NAMES):
        length = math.hypot(*character.offsets[joint])
        if not math.isfinite(length):
            raise InputError(f'The character\'s joint "{name}" has a NaN or infinite offset.')
        if not limits.MIN_BONE <= length <= limits.MAX_BONE:
            parent = f'"{smpl.NAMES[smpl.PARENTS[joint]]}"' if joint else "the origin"
            raise InputError(
                f'The character\'s bone from {parent} to "{name}" has a length of {length:g} m. '
                f"Use {limits.MIN_BONE:g} to {limits.MAX_BONE:g} m."
            )
    lowest = character.rest_positions[smpl.ANKLES, 2].min()
    if lowest < 0:
        raise InputError(
            f"At rest the character's ankle is {-lowest:g} m under the floor. "
            "Stand it upright along +Z, with its soles on z = 0."
        )


def check_poses(motion: Motion, what: str, character: Skeleton, fps: float, most: int) -> None:
    skeleton, count = motion.skeleton, len(motion)
    if tuple(skeleton.names) != smpl.NAMES or not np.allclose(
        skeleton.offsets, character.offsets, atol=1e-6
    ):
        raise InputError(f"The {what} is on another skeleton than the shot's character.")
    if not math.isclose(motion.fps, fps, rel_tol=1e-6):
        raise InputError(f"The {what} is at {motion.fps:g} fps, but the shot is at {fps:g} fps.")
    if not 1 <= count <= most:
        raise InputError(f"The {what} has {count} poses. Use 1 to {most}.")
    if motion.root.shape != (count, 3) or motion.rotations.shape != (count, len(skeleton), 3, 3):
        raise InputError(f"Each pose of the {what} needs a root position and 24 rotations.")

    near = (np.abs(motion.root) <= limits.MAX_DISTANCE).all(axis=-1)
    if not near.all():
        pose = int(near.argmin())
        raise InputError(
            f"In pose {pose + 1} of the {what} the pelvis is at {motion.root[pose].tolist()}. "
            f"Use numbers from {-limits.MAX_DISTANCE:g} to {limits.MAX_DISTANCE:g}."
        )
    with np.errstate(all="ignore"):
        skew = np.abs(motion.rotations @ inverse(motion.rotations) - np.eye(3)).max(axis=(2, 3))
        proper = (skew < 1e-3) & (np.linalg.det(motion.rotations) > 0)
    if not proper.all():
        pose, joint = np.argwhere(~proper)[0]
        raise InputError(
            f'In pose {pose + 1} of the {what} "{smpl.NAMES[joint]}" has no valid rotation: '
            "it is scaled, mirrored, NaN or infinite."
        )
