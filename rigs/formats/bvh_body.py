"""The body in a BVH file: how it stands in the file's space, its motion, and writing that back."""

from dataclasses import dataclass, replace

import numpy as np

from .. import rotations as rot
from ..arrays import FloatArray, IntArray
from ..contacts import lowest_point
from ..errors import InputError
from ..motion import Motion
from ..retarget.mapping import map_body
from ..retarget.stance import fit_motion
from ..retarget.to_smpl import RigMotion, leg_length
from ..retarget.transfer import BodyPoses, from_rig, to_rig
from ..smpl import SKELETON
from ..smpl import leg_length as smpl_leg_length
from .bvh import UP_AXES, Bvh
from .bvh_text import POSITIONS

# Metres in a file unit. CMU's conversions use 1/0.45 inch.
_UNITS = (1.0, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001)
_HUMAN_LEGS = (0.6, 1.05)


@dataclass(frozen=True)
class Placement:
    """How a file's space relates to metres with Z up and the floor at 0.

    Attributes:
        scale: Metres in one of the file's units.
        floor: The floor's height along ``up``, in the file's units.
    """

    up: str
    scale: float
    floor: float


def infer_placement(
    bvh: Bvh,
    up: str | None = None,
    scale: float | None = None,
    floor: float | None = None,
    frames: IntArray | None = None,
) -> Placement:
    """Work out from the body whatever is not given. The floor is judged on ``frames``, or all."""
    check_placement(scale, floor)
    if up is None:
        unturned = bvh.rig_motion("Z")
        body, at = map_body(unturned.skeleton), unturned.positions
        standing = at[:, body.head] - at[:, [leg[2] for leg in body.legs]].mean(axis=1)
        up = "Y" if standing[:, 1].mean() > standing[:, 2].mean() else "Z"
    if scale is None:
        legs, usual = leg_length(bvh.rig_motion(up)), smpl_leg_length(SKELETON)
        fitting = [unit for unit in _UNITS if _HUMAN_LEGS[0] < legs * unit < _HUMAN_LEGS[1]]
        scale = min(fitting, key=lambda unit: abs(legs * unit - usual), default=usual / legs)
    if floor is None:
        floor = resting_height(read_body(bvh, Placement(up, scale, 0.0)), frames) / scale
    return Placement(up, scale, floor)


def check_placement(scale: float | None, floor: float | None) -> None:
    if scale is not None and not 0 < scale < np.inf:
        raise InputError(f"The scale is {scale:g}. Give the metres in one unit, such as 0.01.")
    if floor is not None and not np.isfinite(floor):
        raise InputError(f"The floor's height is {floor:g}. Give a number in the file's units.")


def resting_height(motion: Motion, frames: IntArray | None = None) -> float:
    """The height of the floor on which the body rests, judged on ``frames``, or all."""
    lowest = lowest_point(motion) if frames is None else lowest_point(motion)[frames]
    # Not the very lowest point, which is a foot that dips through the floor.
    return float(np.median(lowest[lowest < np.percentile(lowest, 10) + 0.02]))


def read_body(bvh: Bvh, placement: Placement) -> Motion:
    """The file's motion on SMPL's joints with its own proportions, at its own rate."""
    rig = _placed(bvh, placement)
    fit, body = fit_motion(rig)
    return from_rig(fit, BodyPoses(rig.rotations[:, body], rig.positions[:, body]), rig.fps)


def write_body(bvh: Bvh, placement: Placement, motion: Motion) -> Bvh:
    """The same file performing ``motion``, which is a changed `read_body` of it."""
    rig, skeleton = _placed(bvh, placement), bvh.skeleton
    fit, body = fit_motion(rig)
    if len(motion) != len(bvh.values):
        # It is cut from the file's, and all that is not the body holds one pose.
        bvh = replace(bvh, values=bvh.values[[len(bvh.values) // 2] * len(motion)])
        rig = _placed(bvh, placement)
    # With every frame a key, whatever SMPL's joints cannot express stays as the file had it.
    turns, places = rig.rotations[:, None, body], rig.positions[:, None, body]
    poses = to_rig(fit, motion, dict(enumerate(map(BodyPoses, turns, places))))
    turned = dict(zip(body, poses.rotations.swapaxes(0, 1), strict=True))
    axes, local = UP_AXES[placement.up], skeleton.local_rotations(rig.rotations)
    starts = np.cumsum([0, *map(len, bvh.channels)])
    values, world = bvh.values.copy(), np.empty_like(local)
    for joint, (parent, channels) in enumerate(zip(skeleton.parents, bvh.channels, strict=True)):
        above = world[:, parent] if joint else axes
        own = local[:, joint] if joint else axes.T @ local[:, 0]
        columns = [starts[joint] + i for i, name in enumerate(channels) if name not in POSITIONS]
        if joint in turned and columns:
            order = "".join(name[0] for name in channels if name not in POSITIONS)
            angles = _angles(rot.inverse(above) @ turned[joint], order, values[0, columns])
            values[:, columns], own = np.degrees(angles), rot.from_euler(angles, order)
        world[:, joint] = above @ own

    carrier = body[0]
    while not set(POSITIONS) <= set(bvh.channels[carrier]):
        if (carrier := skeleton.parents[carrier]) < 0:
            raise InputError("Neither the hips nor a joint above them has three position channels.")
    at = _placed(replace(bvh, values=values), placement).positions
    shift = (poses.positions[:, 0] - at[:, body[0]]) / placement.scale
    above = world[:, skeleton.parents[carrier]] if carrier else axes
    columns = [starts[carrier] + bvh.channels[carrier].index(name) for name in POSITIONS]
    values[:, columns] += rot.rotate(rot.inverse(above), shift)
    return replace(bvh, values=values)


def _placed(bvh: Bvh, placement: Placement) -> RigMotion:
    rig = bvh.rig_motion(placement.up)
    return replace(rig, positions=(rig.positions - [0, 0, placement.floor]) * placement.scale)


def _angles(rotations: FloatArray, order: str, first_degrees: FloatArray) -> FloatArray:
    """Euler angles that change smoothly from those given, on a joint that may lack some axes."""
    whole = order + "".join(axis for axis in "XYZ" if axis not in order)
    angles = rot.to_euler(rotations, whole)
    # Every rotation has a second set of angles, and a smooth curve passes from one to the other.
    choices = np.stack([angles, angles * [1, -1, 1] + np.pi], axis=1)
    last = np.zeros(3)
    last[: len(order)] = np.radians(first_degrees)
    for frame, pair in enumerate(choices):
        steps = rot.wrap(pair - last)
        angles[frame] = last + steps[np.abs(steps).sum(axis=1).argmin()]
        last = angles[frame] * (np.arange(3) < len(order))
    return angles[:, : len(order)]
