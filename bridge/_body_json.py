"""The JSON of a shot's character, history and motion."""

from dataclasses import replace
from math import hypot
from typing import Any

import numpy as np

from ..rigs import rotations as rot
from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits

_AT_REST = (1.0, 0.0, 0.0, 0.0)


def character_from_dict(data: Any) -> Skeleton:
    given = check.fields(data, "The character", ["offsets"])["offsets"]
    given = check.fields(given, "character.offsets", smpl.NAMES)
    offsets = [
        check.vector(given[name], f"character.offsets.{name}", -limits.MAX_BONE, limits.MAX_BONE)
        for name in smpl.NAMES
    ]
    return replace(smpl.SKELETON, offsets=np.array(offsets))


def character_to_dict(character: Skeleton) -> dict[str, Any]:
    return {"offsets": dict(zip(character.names, character.offsets.tolist(), strict=True))}


def poses_from_dict(data: Any, what: str, character: Skeleton, fps: float, most: int) -> Motion:
    poses = check.fields(data, f"The {what}", ["poses"])["poses"]
    poses = check.items(poses, f"{what}.poses", most)
    roots = np.zeros((len(poses), 3))
    quaternions = np.tile(_AT_REST, (len(poses), len(smpl.NAMES), 1))
    for index, entry in enumerate(poses):
        where = f"{what}.poses[{index}]"
        pose = check.fields(entry, where, ["root"], ["rotations"])
        reach = limits.MAX_DISTANCE
        roots[index] = check.vector(pose["root"], f"{where}.root", -reach, reach)
        where += ".rotations"
        for name, value in check.fields(pose.get("rotations", {}), where, [], smpl.NAMES).items():
            quaternions[index, smpl.NAMES.index(name)] = _quaternion(value, f"{where}.{name}")
    return Motion(character, fps, roots, rot.from_quaternion(quaternions))


def poses_to_dict(motion: Motion) -> dict[str, Any]:
    quaternions = rot.to_quaternion(motion.rotations).round(12).tolist()
    return {
        "poses": [
            {"root": root, "rotations": dict(zip(smpl.NAMES, rotations, strict=True))}
            for root, rotations in zip(motion.root.tolist(), quaternions, strict=True)
        ]
    }


def _quaternion(value: Any, what: str) -> list[float]:
    parts = [
        check.number(part, f"{what} in {axis}", -1.05, 1.05)
        for axis, part in zip("wxyz", check.exactly(value, what, "wxyz"), strict=True)
    ]
    # The margin admits quaternions typed with one or two decimals.
    if abs(hypot(*parts) - 1) > 0.05:
        raise InputError(f"{what} is {parts}. Use a quaternion of length 1, as [w, x, y, z].")
    return parts
