"""Checks on a shot's character and history."""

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


def check_history(history: Motion, character: Skeleton, fps: float) -> None:
    skeleton, count = history.skeleton, len(history)
    if tuple(skeleton.names) != smpl.NAMES or not np.allclose(
        skeleton.offsets, character.offsets, atol=1e-6
    ):
        raise InputError("The history is on another skeleton than the shot's character.")
    if not math.isclose(history.fps, fps, rel_tol=1e-6):
        raise InputError(f"The history is at {history.fps:g} fps, but the shot is at {fps:g} fps.")
    if not 1 <= count <= limits.MAX_HISTORY:
        raise InputError(f"The history has {count} poses. Use 1 to {limits.MAX_HISTORY}.")
    if history.root.shape != (count, 3) or history.rotations.shape != (count, len(skeleton), 3, 3):
        raise InputError("Each pose of the history needs a root position and 24 rotations.")

    near = (np.abs(history.root) <= limits.MAX_DISTANCE).all(axis=-1)
    if not near.all():
        pose = int(near.argmin())
        raise InputError(
            f"In pose {pose + 1} of the history the pelvis is at {history.root[pose].tolist()}. "
            f"Use numbers from {-limits.MAX_DISTANCE:g} to {limits.MAX_DISTANCE:g}."
        )
    with np.errstate(all="ignore"):
        skew = np.abs(history.rotations @ inverse(history.rotations) - np.eye(3)).max(axis=(2, 3))
        proper = (skew < 1e-3) & (np.linalg.det(history.rotations) > 0)
    if not proper.all():
        pose, joint = np.argwhere(~proper)[0]
        raise InputError(
            f'In pose {pose + 1} of the history "{smpl.NAMES[joint]}" has no valid rotation: '
            "it is scaled, mirrored, NaN or infinite."
        )
