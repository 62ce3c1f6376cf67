"""Checks on a shot's character and poses."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.rotations import inverse
from ..rigs.shape import MOST_SPREAD, PARTS, Shape
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits
from ._fields import ShotFields

# For each part of a shape: its points, and their distance from its joint in metres.
MOST_POINTS, MOST_REACH = 256, 5 * limits.MAX_BONE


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
    if character.shape is not None:
        _check_shape(character.shape)


def _check_shape(shape: Shape) -> None:
    check.number(shape.spread, "The spread of the character's arms", 0, MOST_SPREAD)
    for name, points in shape.parts.items():
        check.choice(name, "A part of the character's shape", PARTS)
        listed = isinstance(points, np.ndarray) and points.shape[1:] == (3,)
        if not (listed and 1 <= len(points) <= MOST_POINTS and np.abs(points).max() <= MOST_REACH):
            raise InputError(
                f'The part "{name}" of the character\'s shape needs an array of 1 to {MOST_POINTS} '
                f"points [x, y, z], within {MOST_REACH:g} m of its joint."
            )


def on_own_character(shot: ShotFields) -> dict[str, Any]:
    """The shot's poses with its character's shape, whichever they were made with."""

    def differs(motion: Motion) -> bool:
        return motion.skeleton.shape is not shot.character.shape

    fields: dict[str, Any] = {
        name: replace(motion, skeleton=shot.character)
        for name in ("history", "future", "motion")
        if (motion := getattr(shot, name)) and differs(motion)
    }
    if shot.lock and differs(shot.lock.motion):
        fields["lock"] = replace(
            shot.lock, motion=replace(shot.lock.motion, skeleton=shot.character)
        )
    keys = (
        replace(key, pose=replace(key.pose, skeleton=shot.character)) if differs(key.pose) else key
        for key in shot.keys
    )
    return fields | {"keys": tuple(keys)}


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
