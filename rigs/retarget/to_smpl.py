"""Motion on another skeleton, carried over to SMPL's joints.

Each source joint has unknown axes: a zero pose may be a T-pose, have its legs spread, or be no pose
at all. So limbs are rebuilt from where their joints are, and the other joints are calibrated from
the zero pose where it is a standing body and from the motion itself where it is not.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, unit
from ..errors import InputError, shown
from ..ik import HINGES, bend_axis, reach, straighten_hinges
from ..motion import Motion
from ..skeleton import Skeleton
from .mapping import BodyMap, map_body

_X, _Z = np.array([1.0, 0, 0]), np.array([0, 0, 1.0])
# As a share of the limbs' longest bone.
_NO_LENGTH = 1e-6
# The sine of the bend from which a captured limb's own plane is trusted.
_BENT = 0.8


@dataclass(frozen=True, eq=False)
class RigMotion:
    """World transforms of any skeleton's joints: Z up, in any unit of length.

    Attributes:
        tips: Where each childless joint ends, in its own axes.
        positions: Shape (frames, joints, 3).
        rotations: From each joint's axes to the world's, shape (frames, joints, 3, 3).
    """

    skeleton: Skeleton
    tips: dict[int, FloatArray]
    fps: float
    positions: FloatArray
    rotations: FloatArray

    def _span(self, start: int, end: int) -> FloatArray:
        return unit(self.positions[:, end] - self.positions[:, start])

    def _steady(self, joint: int, directions: FloatArray) -> FloatArray:
        """The world direction, fixed to the joint, that best follows ``directions``."""
        turns = self.rotations[:, joint]
        return rot.rotate(turns, unit(rot.rotate(rot.inverse(turns), directions).mean(axis=0)))

    def _bone(self, joint: int) -> FloatArray:
        """The world direction in which a hand, foot or head points."""
        offsets = self.skeleton.offsets
        ends = [offsets[child] for child in self.skeleton.children(joint)]
        end = np.sum(ends, axis=0) if ends else self.tips.get(joint, np.zeros(3))
        return rot.rotate(self.rotations[:, joint], unit(end if end.any() else offsets[joint]))


def leg_length(rig: RigMotion, body: BodyMap | None = None) -> float:
    """Thigh plus shin, averaged over both legs, in the rig's units."""
    body = body or map_body(rig.skeleton)
    limbs = np.array([*body.legs, *(arm[1:] for arm in body.arms)])
    bones = np.linalg.norm(np.diff(rig.positions[:, limbs], axis=2), axis=-1).mean(axis=0)
    for limb, bone in np.argwhere(bones <= _NO_LENGTH * bones.max()):
        start, end = (rig.skeleton.names[joint] for joint in limbs[limb, bone : bone + 2])
        raise InputError(f"The bone from {shown(start)} to {shown(end)} has zero length.")
    return float(bones[:2].sum() / 2)


def to_smpl(
    rig: RigMotion, character: Skeleton = smpl.SKELETON, body: BodyMap | None = None
) -> Motion:
    """The same movement on a character, scaled by the length of the legs.

    Heights keep the source's origin, so the floor is wherever the source had it.
    """
    body = body or map_body(rig.skeleton)
    legs = np.array(body.legs)
    scale = smpl.leg_length(character) / leg_length(rig, body)

    world = np.tile(np.eye(3), (len(rig.positions), len(smpl.NAMES), 1, 1))
    rest = standing_axes(rig.skeleton.rest_positions, body)
    _place_trunk(world, rig, body, rest)
    for side in (0, 1):
        _place_leg(world, rig, body, side)
        _place_arm(world, rig, body, side, rest)
    hips = rig.positions[:, legs[:, 0]].mean(axis=1) * scale
    root = hips - rot.rotate(world[:, 0], character.offsets[smpl.HIPS].mean(axis=0))
    motion = straighten_hinges(Motion(character, rig.fps, root, character.local_rotations(world)))
    for ankle, source in zip(smpl.ANKLES, legs[:, 2], strict=True):
        motion = reach(motion, ankle, rig.positions[:, source] * scale)
    return motion


def standing_axes(at: FloatArray, body: BodyMap) -> FloatArray | None:
    """The body's axes with its joints at these positions, or None if it is not standing there."""
    (left_hip, _, left_ankle), (right_hip, _, right_ankle) = at[np.array(body.legs)]
    across = unit(left_hip - right_hip)
    legs = unit(left_hip + right_hip - left_ankle - right_ankle)
    trunk = unit(at[body.head] - (left_hip + right_hip) / 2)
    shoulders = unit(at[body.arms[0][1]] - at[body.arms[1][1]])
    if legs @ trunk < 0.9 or across @ shoulders < 0.9:
        return None
    up = np.round(unit(legs + trunk)) if np.abs(unit(legs + trunk)).max() > 0.95 else legs + trunk
    return _upright(up, across)


def _upright(up: FloatArray, left: FloatArray) -> FloatArray:
    return rot.from_axes(up, left)[..., [1, 2, 0]]


def _place_trunk(world: FloatArray, rig: RigMotion, body: BodyMap, rest: FloatArray | None) -> None:
    chain = (*body.spine, body.neck, body.head)
    if rest is not None:
        turns = [rig.rotations[:, joint] @ rest for joint in chain]
    else:
        hips = rig._span(body.legs[1][0], body.legs[0][0])
        shoulders = rig._span(body.arms[1][1], body.arms[0][1])
        seat = rig.positions[:, [leg[0] for leg in body.legs]].mean(axis=1)
        ups = [unit(rig.positions[:, body.spine[-1]] - seat)]
        ups += [rig._span(joint, above) for joint, above in pairwise(chain[1:])]
        ups.append(rig._bone(body.head))
        turns = []
        for level, (joint, up) in enumerate(zip(chain, ups, strict=True)):
            height = min(level / max(len(body.spine) - 1, 1), 1)
            left = (1 - height) * hips + height * shoulders
            turns.append(_upright(rig._steady(joint, up), rig._steady(joint, left)))
    last = len(body.spine) - 1
    for step, joint in enumerate((smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3)):
        below, fraction = divmod(step * last, 3)
        world[:, joint] = rot.slerp(turns[below], turns[below + 1], fraction / 3)
    world[:, smpl.NECK], world[:, smpl.HEAD] = turns[-2:]


def _place_limb(
    world: FloatArray, rig: RigMotion, source: tuple[int, ...], middle: int, likely: FloatArray
) -> None:
    """Aim a limb's two bones. ``likely`` is the hinge's direction for a limb that never bends."""
    upper, lower = rig._span(source[0], source[1]), rig._span(source[1], source[2])
    points = rig.positions[:, list(source)]
    # A nearly straight limb has no plane of its own, so the upper bone's roll decides there.
    sure = np.linalg.norm(np.cross(upper, lower), axis=-1, keepdims=True) + 0.05
    usual = rig._steady(source[0], sure * bend_axis(points, unit(likely)))
    hinge = bend_axis(points, usual, _BENT)
    rest = rot.inverse(rot.from_axes(smpl.SKELETON.offsets[middle], HINGES[middle]))
    world[:, smpl.PARENTS[middle]] = rot.from_axes(upper, hinge) @ rest
    world[:, middle] = rot.from_axes(lower, hinge) @ rest


def _place_leg(world: FloatArray, rig: RigMotion, body: BodyMap, side: int) -> None:
    _, knee, ankle = body.legs[side]
    _place_limb(world, rig, body.legs[side], smpl.KNEES[side], world[:, smpl.PELVIS, :, 0])
    # A foot is flat when its ankle is low and still under an upright shin.
    shin, at = rig._span(ankle, knee), rig.positions[:, ankle]
    length = np.linalg.norm(rig.positions[0, knee] - at[0])
    speed = np.linalg.norm(np.diff(at, axis=0, prepend=at[:1]), axis=-1) * rig.fps / length
    height = (at[:, 2] - np.percentile(at[:, 2], 5)) / length
    flat = np.exp(-((speed / 0.8) ** 2) - (height / 0.06) ** 2) * (shin[:, 2] > 0.75)
    up = rig._steady(ankle, flat[:, None] * _Z + 1e-3 * shin)
    world[:, [smpl.ANKLES[side], smpl.TOES[side]]] = _upright(up, np.cross(up, rig._bone(ankle)))[
        :, None
    ]


def _place_arm(
    world: FloatArray, rig: RigMotion, body: BodyMap, side: int, rest: FloatArray | None
) -> None:
    collar, shoulder, _, wrist = body.arms[side]
    outward, chest = (1 - 2 * side) * _X, world[:, smpl.SPINE3]
    elbow = smpl.ELBOWS[side]
    likely = np.cross(rig._span(shoulder, body.arms[side][2]), -chest[..., 1])
    _place_limb(world, rig, body.arms[side][1:], elbow, likely)
    pointing = rig._bone(wrist)
    if rest is not None:
        world[:, smpl.COLLARS[side]] = rig.rotations[:, collar] @ rest
        level = rig.rotations[:, wrist] @ rest
        hand = rot.between(level @ outward, pointing) @ level
    else:
        aim = rig._span(collar, shoulder)
        world[:, smpl.COLLARS[side]] = rot.between(rig._steady(body.spine[-1], aim), aim) @ chest
        hand = rot.from_axes(pointing * outward[0], rig._steady(wrist, world[:, elbow, :, 1]))
    world[:, [smpl.WRISTS[side], smpl.HANDS[side]]] = hand[:, None]
