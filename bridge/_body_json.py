"""The JSON of a shot's character and of its poses."""

from dataclasses import replace
from math import hypot, radians
from typing import Any

import numpy as np

from ..rigs import rotations as rot
from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.shape import MOST_SPREAD, PARTS, Shape
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits
from ._body_checks import MOST_POINTS, MOST_REACH
from .keys import KEY_PARTS, Key

_AT_REST = (1.0, 0.0, 0.0, 0.0)


def character_from_dict(data: Any) -> Skeleton:
    character = check.fields(data, "The character", [], ["offsets", "shape"])
    shape = None if character.get("shape") is None else _shape(character["shape"])
    if shape and "offsets" not in character:
        return replace(smpl.SKELETON, shape=shape)
    given = check.fields(character, "The character", ["offsets"], ["shape"])["offsets"]
    given = check.fields(given, "character.offsets", smpl.NAMES)
    offsets = [
        check.vector(given[name], f"character.offsets.{name}", -limits.MAX_BONE, limits.MAX_BONE)
        for name in smpl.NAMES
    ]
    return replace(smpl.SKELETON, offsets=np.array(offsets), shape=shape)


def character_to_dict(character: Skeleton) -> dict[str, Any]:
    data = {"offsets": dict(zip(character.names, character.offsets.tolist(), strict=True))}
    if not (shape := character.shape):
        return data
    parts = {name: points.tolist() for name, points in shape.parts.items()}
    return data | {"shape": {"parts": parts, "spread": float(shape.spread)}}


def _shape(data: Any) -> Shape:
    given, parts = check.fields(data, "character.shape", [], ["parts", "spread"]), {}
    listed = check.fields(given.get("parts", {}), "character.shape.parts", [], PARTS)
    for name, points in listed.items():
        what = f"character.shape.parts.{name}"
        parts[name] = np.array(
            [
                check.vector(point, f"{what}[{index}]", -MOST_REACH, MOST_REACH)
                for index, point in enumerate(check.items(points, what, MOST_POINTS))
            ]
        )
    spread = check.number(given.get("spread", 0), "character.shape.spread", 0, MOST_SPREAD)
    return Shape(parts, spread)


def poses_from_dict(data: Any, what: str, character: Skeleton, fps: float, most: int) -> Motion:
    poses = check.fields(data, f"The {what}", ["poses"])["poses"]
    poses = check.items(poses, f"{what}.poses", most)
    roots, quaternions = np.zeros((len(poses), 3)), np.zeros((len(poses), len(smpl.NAMES), 4))
    for index, entry in enumerate(poses):
        where = f"{what}.poses[{index}]"
        pose = check.fields(entry, where, ["root"], ["rotations"])
        roots[index], quaternions[index] = _pose(pose, where)
    return Motion(character, fps, roots, rot.from_quaternion(quaternions))


def start_from_dict(data: Any, character: Skeleton, fps: float) -> Motion:
    """The history of a character that stands at a place and faces a heading."""
    given = check.fields(data, "The start", [], ["position", "heading"])
    place, reach, most = given.get("position", [0, 0]), limits.MAX_DISTANCE, limits.MAX_ANGLE
    if isinstance(place, list | tuple) and len(place) == 2:
        place = [*place, 0]
    position = check.vector(place, "The position of the start", -reach, reach)
    heading = check.number(given.get("heading", 0), "The heading of the start", -most, most)
    return smpl.standing(character, fps=fps).moved(position, radians(heading))


def poses_to_dict(motion: Motion) -> dict[str, Any]:
    quaternions = rot.to_quaternion(motion.rotations).round(12).tolist()
    return {
        "poses": [
            {"root": root, "rotations": dict(zip(smpl.NAMES, rotations, strict=True))}
            for root, rotations in zip(motion.root.tolist(), quaternions, strict=True)
        ]
    }


def key_from_dict(data: Any, character: Skeleton, fps: float) -> Key:
    given = check.fields(data, "The key", ["frame"], ["root", "rotations", "parts", "pins"])
    root, quaternions = _pose({"root": character.offsets[0], **given}, "key")
    pose = Motion(character, fps, np.array([root]), rot.from_quaternion(quaternions[None]))
    key = Key(given["frame"], pose, given.get("parts", KEY_PARTS), given.get("pins", ()))
    if "root" not in given and ("root" in key.parts or key.pins):
        raise InputError(
            'The key lacks the field "root". To key some joints only, list them in "parts".'
        )
    return key


def key_to_dict(key: Key) -> dict[str, Any]:
    data = {"frame": key.frame, **poses_to_dict(key.pose)["poses"][0]}
    if not key.is_whole:
        data["parts"] = list(key.parts)
    if key.pins:
        data["pins"] = list(key.pins)
    return data


def _pose(pose: dict[str, Any], where: str) -> tuple[tuple[float, float, float], FloatArray]:
    root = check.vector(pose["root"], f"{where}.root", -limits.MAX_DISTANCE, limits.MAX_DISTANCE)
    quaternions = np.tile(_AT_REST, (len(smpl.NAMES), 1))
    where += ".rotations"
    for name, value in check.fields(pose.get("rotations", {}), where, [], smpl.NAMES).items():
        quaternions[smpl.NAMES.index(name)] = _quaternion(value, f"{where}.{name}")
    return root, quaternions


def _quaternion(value: Any, what: str) -> list[float]:
    parts = [
        check.number(part, f"{what} in {axis}", -1.05, 1.05)
        for axis, part in zip("wxyz", check.exactly(value, what, "wxyz"), strict=True)
    ]
    # The margin admits quaternions typed with one or two decimals.
    if abs(hypot(*parts) - 1) > 0.05:
        raise InputError(f"{what} is {parts}. Use a quaternion of length 1, as [w, x, y, z].")
    return parts
