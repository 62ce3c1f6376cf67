"""Parsing BVH text. Every fault is a `ValueError` that says where it is."""

import re
from collections.abc import Iterator

import numpy as np

from ..arrays import FloatArray
from ..errors import shown
from ..skeleton import Skeleton

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Zrotation", "Xrotation", "Yrotation")
MAX_BYTES = 512 * 2**20
_MAX_JOINTS, _MAX_DEPTH, _MAX_JOINT_FRAMES = 2000, 100, 10_000_000
_MAX_VALUE, _RATES = 1e9, (1, 10_000)
_MOTION = re.compile(r"^[ \t]*MOTION\s+Frames:\s*(\d{1,18})\s+Frame Time:\s*(\S+)", re.MULTILINE)

_Channels = tuple[tuple[str, ...], ...]


def parse(text: str) -> tuple[Skeleton, _Channels, dict[int, FloatArray], float, FloatArray]:
    """The fields of a `Bvh`."""
    motion, frames, fps = _motion_header(text)
    skeleton, channels, tips = _hierarchy(text[: motion.start()])
    if frames * len(skeleton) > _MAX_JOINT_FRAMES:
        raise ValueError(
            f"it declares {frames} frames of {len(skeleton)} joints. The limit is "
            f"{_MAX_JOINT_FRAMES:,} frames times joints."
        )
    columns = [(name, c) for name, own in zip(skeleton.names, channels, strict=True) for c in own]
    return skeleton, channels, tips, fps, _values(text[motion.end() :], frames, columns)


def parse_length(lines: Iterator[str]) -> tuple[int, float]:
    """The frame count and the rate. The lines of the motion itself are left unread."""
    header = []
    for line in lines:
        header.append(line)
        if "Frame Time:" in line:
            break
    # The number may be on a line of its own.
    return _motion_header("".join([*header, next(filter(str.strip, lines), "")]))[1:]


def _motion_header(text: str) -> tuple[re.Match[str], int, float]:
    motion = _MOTION.search(text)
    if motion is None:
        raise ValueError('it has no MOTION section with "Frames:" and "Frame Time:".')
    frames, frame_time = int(motion[1]), _number(motion[2], "its frame time")
    if not frames:
        raise ValueError("it declares 0 frames.")
    if not 1 / _RATES[1] <= frame_time <= 1 / _RATES[0]:
        raise ValueError(f"its frame time is {frame_time:g}. Use seconds, such as 0.033333.")
    return motion, frames, 1 / frame_time


def _values(text: str, frames: int, columns: list[tuple[str, str]]) -> FloatArray:
    words = text.split()
    if not words or len(words) != frames * len(columns):
        raise ValueError(
            f"it declares {frames} frames of {len(columns)} channels but holds "
            f"{len(words)} numbers."
        )
    try:
        values = np.array(words, dtype=float)
        if np.abs(values).max() <= _MAX_VALUE:
            return values.reshape(frames, -1)
    except ValueError:
        pass
    labels = [f"{channel} of {shown(joint)}" for joint, channel in columns]
    for index, word in enumerate(words):
        frame, column = divmod(index, len(columns))
        _number(word, f"on frame {frame} the {labels[column]}")
    raise ValueError("it holds something that is not a number.")


def _number(word: str, what: str) -> float:
    try:
        value = float(word)
    except ValueError:
        raise ValueError(f"{what} is {shown(word)}. Use a number such as 1.5.") from None
    if not abs(value) <= _MAX_VALUE:
        raise ValueError(
            f"{what} is {shown(word)}. NaN, infinity and numbers over {_MAX_VALUE:g} are refused."
        )
    return value


def _hierarchy(text: str) -> tuple[Skeleton, _Channels, dict[int, FloatArray]]:
    names: list[str] = []
    parents: list[int] = []
    offsets: list[FloatArray] = []
    channels: list[tuple[str, ...]] = []
    tips: dict[int, FloatArray] = {}
    open_joints: list[int] = []
    in_tip = False
    for number, line in enumerate(text.split("\n"), start=1):
        match line.strip().removesuffix("{").split():
            case [] | ["HIERARCHY"]:
                pass
            case ["ROOT" | "JOINT", *name] if name and not in_tip and (open_joints or not names):
                if len(names) == _MAX_JOINTS or len(open_joints) == _MAX_DEPTH:
                    raise ValueError(
                        f"line {number} is past the limit of {_MAX_JOINTS} joints, "
                        f"{_MAX_DEPTH} deep."
                    )
                parents.append(open_joints[-1] if names else -1)
                open_joints.append(len(names))
                names.append(" ".join(name))
                offsets.append(np.zeros(3))
                channels.append(())
            case ["ROOT", *_] if not open_joints and names:
                raise ValueError(f"line {number} starts a second skeleton. Export one at a time.")
            case ["End", _] if open_joints and not in_tip:
                in_tip = True
            case ["OFFSET", x, y, z] if open_joints:
                what = f"on line {number} an offset of {shown(names[open_joints[-1]])}"
                offset = np.array([_number(word, what) for word in (x, y, z)])
                (tips if in_tip else offsets)[open_joints[-1]] = offset
            case ["CHANNELS", _, *listed] if open_joints and not in_tip and _are_channels(listed):
                channels[open_joints[-1]] = tuple(listed)
            case ["}"] if in_tip:
                in_tip = False
            case ["}"] if open_joints:
                open_joints.pop()
            case _:
                raise ValueError(f"line {number} is not part of a hierarchy: {shown(line.strip())}")
    if not names:
        raise ValueError("it has no ROOT joint.")
    if open_joints:
        raise ValueError(f"the braces of {shown(names[open_joints[-1]])} are never closed.")
    return Skeleton(tuple(names), tuple(parents), np.array(offsets)), tuple(channels), tips


def _are_channels(listed: list[str]) -> bool:
    return len({*listed} & {*POSITIONS, *ROTATIONS}) == len(listed)
