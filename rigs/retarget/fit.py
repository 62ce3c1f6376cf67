"""How a humanoid rig lies on SMPL's joints: the rig in a T-pose, and a character of its build."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, unit
from ..errors import InputError
from ..ik import HINGES, bend_axis
from ..skeleton import Skeleton
from .joint_map import SPINE, JointMap, carrier
from .shoes import GIVE, Shoe, outline

_DEFAULT = smpl.SKELETON
_TRUNK = [smpl.PELVIS, *SPINE, smpl.NECK, smpl.HEAD]
_Z = np.array([0, 0, 1.0])


@dataclass(frozen=True, eq=False)
class Fit:
    """A rig's body: the joints that stand for SMPL's, and those between them.

    Attributes:
        character: SMPL's joints with the rig's proportions.
        body: The body's joints in the rig's own rest pose. The first is the pelvis.
        joints: Which of them stands for each of SMPL's.
        axes: What turns each from the rig's rest pose into the character's.
        heads: Where each is in the character's rest pose.
        sole: How far the soles are below the ankles.
        shoes: The left one and the right one, or none on a rig whose feet have no skin.
    """

    character: Skeleton
    body: Skeleton
    joints: JointMap
    axes: FloatArray
    heads: FloatArray
    sole: float
    shoes: tuple[Shoe, ...]


def body_joints(skeleton: Skeleton, joints: JointMap) -> list[int]:
    """The rig's joints that make a `Fit`'s body, in its order."""
    pelvis = carrier(joints, smpl.PELVIS)
    paths = (skeleton.path(joint) for joint in joints if joint is not None)
    return list(dict.fromkeys(joint for path in paths for joint in path if joint >= pelvis))


def fit_rig(
    skeleton: Skeleton, joints: JointMap, stance: FloatArray, feet: Mapping[int, FloatArray]
) -> Fit:
    """Straighten a rig's limbs into a T-pose, and measure it.

    Args:
        skeleton: In metres.
        stance: Each joint's rotation from the rest pose to any pose that stands upright on flat
            feet and faces -Y, shape (joints, 3, 3).
        feet: The vertices at rest that move with each of SMPL's ankles and toes.
    """
    chosen = body_joints(skeleton, joints)
    parents = (-1, *(chosen.index(skeleton.parents[joint]) for joint in chosen[1:]))
    offsets = np.vstack([skeleton.rest_positions[chosen[0]], skeleton.offsets[chosen[1:]]])
    body = Skeleton(tuple(skeleton.names[joint] for joint in chosen), parents, offsets)
    joints = tuple(None if joint is None else chosen.index(joint) for joint in joints)

    axes = stance[chosen]
    stood = body.world_positions(axes, axes[0] @ offsets[0])
    for middle in HINGES:
        _straighten(body, joints, axes, middle)
    heads = body.world_positions(axes, np.zeros(3))
    points = heads[[carrier(joints, joint) for joint in range(len(smpl.NAMES))]]
    size = float(np.mean(points[smpl.HIPS, 2] - points[smpl.ANKLES, 2])) / smpl.leg_length(_DEFAULT)
    shoes = _shoes(body, joints, axes, feet, size)
    sole = _sole_depth(stood, joints, points, size, shoes)
    _complete(points, joints, size, sole)
    for shoe, ankle, toe in zip(shoes, smpl.ANKLES, smpl.TOES, strict=False):
        if joints[toe] is None:
            # A foot that cannot bend rolls over its tip.
            ahead = min(shoe.foot[:, 1].min() + 0.02 * size, -0.05 * size)
            points[toe, 1] = points[ankle, 1] + ahead
    origin = np.array([*points[smpl.PELVIS, :2], points[smpl.ANKLES, 2].min() - sole])
    own = np.vstack([points[0] - origin, points[1:] - points[list(smpl.PARENTS[1:])]])
    return Fit(replace(_DEFAULT, offsets=own), body, joints, axes, heads - origin, sole, shoes)


def _straighten(body: Skeleton, joints: JointMap, axes: FloatArray, middle: int) -> None:
    """Turn a limb as SMPL's is at rest, so that it bends about SMPL's hinge."""
    (last,) = _DEFAULT.children(middle)
    top, mid, end = (carrier(joints, joint) for joint in (smpl.PARENTS[middle], middle, last))
    along, hinge = unit(_DEFAULT.offsets[middle]), HINGES[middle]

    def turn(joint: int, rotation: FloatArray) -> None:
        below = body.below(joint)
        axes[below] = rotation @ axes[below]

    def span(start: int, stop: int) -> FloatArray:
        at = body.world_positions(axes, np.zeros(3))
        if np.linalg.norm(at[stop] - at[start]) < 1e-6:
            raise InputError(
                f'"{body.names[start]}" and "{body.names[stop]}" start at the same place. '
                "A limb needs two bones with a length."
            )
        return unit(at[stop] - at[start])

    foot, spread = axes[end].copy(), np.arcsin(span(top, end)[0])
    turn(top, rot.between(span(top, mid), along))
    points = np.array([[-along, np.zeros(3), span(mid, end)]])
    # A slight bend, or one to the side, is the body's build and says nothing about the hinge.
    if (axis := bend_axis(points, hinge, bent=0.24)[0]) @ hinge > 0.7:
        turn(top, rot.between(axis, hinge))
    turn(mid, rot.between(span(mid, end), along))
    if middle in smpl.KNEES:
        # Feet are flat under an A-pose, but legs that are spread wide have taken them along.
        flat = rot.about("Y", spread if abs(spread) > 0.25 else 0.0) @ foot
        turn(end, flat @ axes[end].T)
        if (toe := joints[_DEFAULT.children(last)[0]]) is not None:
            at = body.world_positions(axes, np.zeros(3))
            x, y, z = at[toe] - at[end]
            if np.hypot(x, y) > 0.3 * abs(z):
                turn(end, rot.about("Z", -rot.bearing((x, y))))


def _shoes(
    body: Skeleton, joints: JointMap, axes: FloatArray, feet: Mapping[int, FloatArray], size: float
) -> tuple[Shoe, ...]:
    at, shoes = body.rest_positions, []
    for pair in zip(smpl.ANKLES, smpl.TOES, strict=True):
        ankle, toe = bones = [carrier(joints, joint) for joint in pair]
        foot, toes = (
            outline((feet[joint] - at[bone]) @ axes[bone].T)
            for joint, bone in zip(pair, bones, strict=True)
        )
        shoes.append(Shoe(foot, toes, axes[ankle] @ (at[toe] - at[ankle])))
    # Skin that is not under the ankle, or is far from it, does not lie on the rest pose.
    fits = (
        len(points) and points[:, 2].min() < -0.01 * size and np.abs(points).max() < 1.5 * size
        for points in (shoe.points for shoe in shoes)
    )
    return tuple(shoes) if all(fits) else ()


def _sole_depth(
    stood: FloatArray, joints: JointMap, points: FloatArray, size: float, shoes: tuple[Shoe, ...]
) -> float:
    """The skin's. With none, the ankles' height over the origin, or else a guess from the toes."""
    height = float(min(stood[carrier(joints, ankle), 2] for ankle in smpl.ANKLES))
    if shoes:
        depth = -float(min(shoe.points[:, 2].min() for shoe in shoes))
        # A rig that was made to stand on its origin stays there.
        return height if abs(height - depth) < 0.8 * GIVE * size else depth
    drop = float(np.mean(points[smpl.ANKLES, 2] - points[smpl.TOES, 2]))
    if max(drop - 0.01 * size, 0.02 * size) < height < 0.2 * size:
        return height
    if joints[smpl.TOES[0]] is None:
        return float(_DEFAULT.rest_positions[smpl.ANKLES[0], 2]) * size
    return max(drop + 0.02 * size, 0.04 * size)


def _complete(points: FloatArray, joints: JointMap, size: float, sole: float) -> None:
    """Place those of SMPL's joints that the rig lacks, or has where SMPL cannot."""
    usual = _DEFAULT.offsets * size
    # Targets and seats are meant for a pelvis just above the hips, wherever its bone starts.
    seat, rise = points[smpl.HIPS].mean(axis=0), -usual[smpl.HIPS[0], 2]
    if np.linalg.norm(points[smpl.PELVIS] - seat - rise * _Z) > 0.06 * size:
        room = points[smpl.SPINE1, 2] - seat[2]
        points[smpl.PELVIS] = seat + _Z * (min(rise, 0.75 * room) if room > rise else rise)
    known = [joint for joint in _TRUNK if joints[joint] is not None]
    heights = _DEFAULT.rest_positions[:, 2]
    for axis in range(3):
        points[_TRUNK, axis] = np.interp(heights[_TRUNK], heights[known], points[known, axis])
    for collar, shoulder in zip(smpl.COLLARS, smpl.SHOULDERS, strict=True):
        if joints[collar] is None:
            points[collar] = 0.73 * points[smpl.SHOULDERS].mean(axis=0) + 0.27 * points[shoulder]
    usual[smpl.TOES, 2] = min(0.02 * size - sole, 0)
    for joint, parent in enumerate(smpl.PARENTS[1:], start=1):
        if joint in smpl.TOES + smpl.HANDS and joints[joint] is None:
            points[joint] = points[parent] + usual[joint]
        elif np.linalg.norm(points[joint] - points[parent]) < 0.005 * size:
            points[joint] = points[parent] + 0.1 * usual[joint]
