"""A BVH or AMASS file that is reworked: its body's motion, and writing a changed one back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .. import rotations as rot
from .. import smpl
from ..arrays import IntArray, unit
from ..motion import Motion
from .amass import Amass, load_amass, save_amass
from .bvh import UP_AXES, read_bvh, read_bvh_length, write_bvh
from .bvh_body import (
    Placement,
    check_placement,
    infer_placement,
    read_body,
    resting_height,
    write_body,
)
from .bvh_keys import brackets, interpolated


@dataclass(frozen=True, eq=False)
class MotionFile:
    """Attributes:
    suffix: Of its format.
    motion: In metres with Z up and the floor at 0, at the file's own rate.
    write: Writes a changed ``motion`` in the file's own form. The given frames are copied.
    """

    suffix: str
    placement: Placement
    motion: Motion
    write: Callable[[Motion, IntArray, Path], None]


def read_length(path: Path) -> tuple[int, float]:
    """A file's frame count and rate, without the work of reading its motion."""
    if path.suffix.lower() != ".npz":
        return read_bvh_length(path)
    amass = load_amass(path)
    return len(amass.poses), amass.fps


def read_motion_file(
    path: Path,
    up: str | None = None,
    scale: float | None = None,
    floor: float | None = None,
    kept: IntArray | None = None,
) -> MotionFile:
    """Whatever is not given of its `Placement` is inferred. With ``kept``, only those are read."""
    read = _amass_file if path.suffix.lower() == ".npz" else _bvh_file
    return read(path, up, scale, floor, kept)


def _bvh_file(
    path: Path, up: str | None, scale: float | None, floor: float | None, kept: IntArray | None
) -> MotionFile:
    bvh = read_bvh(path) if kept is None else interpolated(read_bvh(path), kept)
    placement = infer_placement(bvh, up, scale, floor, kept)

    def write(motion: Motion, copied: IntArray, output: Path) -> None:
        written = write_body(bvh, placement, motion)
        written.values[copied] = bvh.values[copied]
        write_bvh(written, output)

    return MotionFile(".bvh", placement, read_body(bvh, placement), write)


def _amass_file(
    path: Path, up: str | None, scale: float | None, floor: float | None, kept: IntArray | None
) -> MotionFile:
    check_placement(scale, floor)
    amass = load_amass(path) if kept is None else _interpolated(load_amass(path), kept)
    own = amass.motion()
    up, scale = up or _up_axis(own), scale or 1.0
    upright = _turned(own, up, scale)
    height = resting_height(upright, kept) if floor is None else floor * scale

    def write(motion: Motion, copied: IntArray, output: Path) -> None:
        written = amass.performing(_turned(motion.moved((0, 0, height)), up, 1 / scale, back=True))
        written.poses[copied], written.pelvis[copied] = amass.poses[copied], amass.pelvis[copied]
        save_amass(written, output)

    placement = Placement(up, scale, height / scale)
    return MotionFile(".npz", placement, upright.moved((0, 0, -height)), write)


def _up_axis(motion: Motion) -> str:
    """AMASS is Z up, but many tools write its layout Y up."""
    trunk = unit(motion.positions[:, smpl.NECK] - motion.root)
    return "Y" if trunk[:, 1].mean() > 0.7 else "Z"


def _turned(motion: Motion, up: str, scale: float, back: bool = False) -> Motion:
    axes, rotations = UP_AXES[up].T if back else UP_AXES[up], motion.rotations.copy()
    rotations[:, 0] = axes @ rotations[:, 0]
    return replace(motion, root=motion.root @ axes.T * scale, rotations=rotations)


def _interpolated(amass: Amass, kept: IntArray) -> Amass:
    before, after, share = brackets(len(amass.poses), kept)
    places = amass.pelvis[kept]
    turns = rot.from_rotvec(amass.poses[kept].reshape(len(kept), -1, 3))
    poses = rot.to_rotvec(rot.slerp(turns[before], turns[after], share[:, None]))
    poses = poses.reshape(amass.poses.shape)
    poses[kept] = amass.poses[kept]
    pelvis = places[before] + share[:, None] * (places[after] - places[before])
    return replace(amass, poses=poses, pelvis=pelvis)
