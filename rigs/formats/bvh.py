"""BVH files: the text format as it is, and SMPL motion written in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray
from ..errors import InputError
from ..motion import Motion
from ..retarget.to_smpl import RigMotion
from ..skeleton import Skeleton
from .bvh_text import MAX_BYTES, POSITIONS, ROTATIONS, parse, parse_length
from .files import replacing

# From a file's axes to Z up, by the file's up axis.
UP_AXES = {"Y": rot.Y_UP_TO_Z_UP, "Z": np.eye(3)}


@dataclass(frozen=True, eq=False)
class Bvh:
    """A BVH file in its own axes and units.

    Attributes:
        channels: Each joint's channel names, in file order.
        tips: The End Site offset of each joint that has one.
        values: One row a frame, one column a channel; angles in degrees.
    """

    skeleton: Skeleton
    channels: tuple[tuple[str, ...], ...]
    tips: dict[int, FloatArray]
    fps: float
    values: FloatArray

    def rig_motion(self, up: str = "Y") -> RigMotion:
        """The joints' world transforms, turned to Z up from the file's ``up`` axis, Y or Z."""
        frames, joints = len(self.values), len(self.skeleton)
        moves = np.full((frames, joints, 3), np.nan)
        local = np.tile(np.eye(3), (frames, joints, 1, 1))
        columns = iter(self.values.T)
        for joint, channels in enumerate(self.channels):
            for channel in channels:
                if channel in POSITIONS:
                    moves[:, joint, POSITIONS.index(channel)] = next(columns)
                else:
                    local[:, joint] @= rot.about(channel[0], np.radians(next(columns)))
        skeleton, offsets = _bones(self.skeleton, moves)
        world = skeleton.world_rotations(local)
        positions = skeleton.world_positions(world, offsets[:, 0], offsets)
        axes = UP_AXES[up]
        return RigMotion(skeleton, self.tips, self.fps, positions @ axes.T, axes @ world)


def _bones(declared: Skeleton, moves: FloatArray) -> tuple[Skeleton, FloatArray]:
    """The skeleton at rest, and each joint's offset on each frame.

    A position channel usually replaces its OFFSET, so some writers leave the OFFSETs at zero.
    Others add the two, and leave the channels at zero.

    Args:
        moves: The position channels, or NaN where there is none: shape (frames, joints, 3).
    """
    offsets = np.where(np.isnan(moves), declared.offsets, moves)
    usual = np.median(offsets, axis=0)
    lengths, moved = (np.linalg.norm(each[1:], axis=1) for each in (declared.offsets, usual))
    if np.count_nonzero(moved < 0.1 * lengths) > np.count_nonzero(lengths) / 2:
        return declared, declared.offsets + np.nan_to_num(moves)
    unset = np.append(False, lengths == 0)[:, None]
    return replace(declared, offsets=np.where(unset, usual, declared.offsets)), offsets


def read_bvh(path: Path) -> Bvh:
    with _opened(path) as file:
        return Bvh(*parse(file.read()))


def read_bvh_length(path: Path) -> tuple[int, float]:
    """The frame count and the rate, from the header alone."""
    with _opened(path) as file:
        return parse_length(file)


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB. Split it into shorter clips.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. If it is BVH, save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"Cannot read {path} as BVH: {error}") from error


def write_bvh(bvh: Bvh, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(format_bvh(bvh), "utf-8")


def format_bvh(bvh: Bvh) -> str:
    """The file's text. Joints must be in depth-first order, as those of any BVH are."""

    def offset(vector: FloatArray) -> str:
        return "OFFSET " + " ".join(f"{value + 0.0:.5f}" for value in vector)

    def block(joint: int) -> Iterator[str]:
        inner = [
            offset(bvh.skeleton.offsets[joint]),
            " ".join(["CHANNELS", str(len(bvh.channels[joint])), *bvh.channels[joint]]),
            *(line for child in bvh.skeleton.children(joint) for line in block(child)),
        ]
        if joint in bvh.tips:
            inner += ["End Site", "{", "\t" + offset(bvh.tips[joint]), "}"]
        yield f"{'JOINT' if joint else 'ROOT'} {bvh.skeleton.names[joint]}"
        yield from ["{", *("\t" + line for line in inner), "}"]

    header = ["MOTION", f"Frames: {len(bvh.values)}", f"Frame Time: {1 / bvh.fps:.9f}"]
    rows = (" ".join(f"{value:.5f}" for value in row) for row in bvh.values)
    return "\n".join(["HIERARCHY", *block(0), *header, *rows, ""])


def bvh_from_motion(motion: Motion) -> Bvh:
    """SMPL motion in centimetres, Y up, with the rest pose facing +Z."""
    source, axes = motion.skeleton, rot.Y_UP_TO_Z_UP

    def depth_first(joint: int) -> list[int]:
        return [joint, *(j for child in source.children(joint) for j in depth_first(child))]

    order = depth_first(0)
    offsets: FloatArray = source.offsets[order] @ axes * 100.0
    # Readers disagree on whether position channels add to OFFSET; with 0 they all agree.
    offsets[0] = 0
    skeleton = Skeleton(
        tuple(source.names[joint] for joint in order),
        (-1, *(order.index(source.parents[joint]) for joint in order[1:])),
        offsets,
    )
    scale = 100 * smpl.size(source)
    tips = {skeleton.index(name): np.array(tip) @ axes * scale for name, tip in smpl.TIPS.items()}
    local = axes.T @ motion.rotations[:, order] @ axes
    # With the vertical axis first, the root can turn freely without passing through gimbal lock.
    root = rot.to_euler(local[:, :1], "YXZ")
    angles = np.concatenate([root, rot.to_euler(local[:, 1:], "ZXY")], axis=1)
    degrees = np.degrees(np.unwrap(angles, axis=0)).reshape(len(motion), -1)
    root_channels = (*POSITIONS, "Yrotation", "Xrotation", "Zrotation")
    channels = (root_channels, *[ROTATIONS] * (len(order) - 1))
    return Bvh(skeleton, channels, tips, motion.fps, np.hstack([motion.root @ axes * 100, degrees]))
