"""Which joint of a rig stands for each of SMPL's."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from .. import smpl
from ..errors import InputError
from ..skeleton import Skeleton
from .bone_names import HELPERS, is_segment, words
from .mapping import BodyMap, ends_by_name, map_body
from .shape_mapping import ends_by_shape

# For each of SMPL's joints, the rig's, or None where it has none.
JointMap = tuple[int | None, ...]

SPINE = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
OPTIONAL = frozenset([*SPINE, smpl.NECK, *smpl.COLLARS, *smpl.TOES, *smpl.HANDS])
# How far SMPL's spine joints are along the way from the pelvis to the shoulders.
_SPINE_LEVELS = np.array([0.22, 0.5, 0.7])
_FINGERS = {"thumb", "index", "middle", "ring", "pinky", "little", "finger"}
_LEAVES = {"end", "leaf", "nub", "tip"}


def map_joints(skeleton: Skeleton, given: Mapping[str, int | None] | None = None) -> JointMap:
    """Map by name, then by shape. Raises `InputError` for a skeleton that is no humanoid.

    Args:
        given: What the user chose, by SMPL's names. None leaves out an optional joint.
    """
    given = given or {}
    ends = ends_by_name(skeleton) | {n: joint for n, joint in given.items() if joint is not None}
    try:
        body = map_body(skeleton, ends)
    except InputError:
        body = map_body(skeleton, ends_by_shape(skeleton) | ends)
    joints = _trunk(skeleton, body)
    for side, (leg, arm) in enumerate(zip(body.legs, body.arms, strict=True)):
        limbs = (smpl.HIPS, smpl.KNEES, smpl.ANKLES, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS)
        joints |= {pair[side]: joint for pair, joint in zip(limbs, (*leg, *arm[1:]), strict=True)}
        other = skeleton.path(body.arms[1 - side][1])
        collars = (joint for joint in skeleton.path(arm[1])[:-1] if joint not in other)
        joints[smpl.COLLARS[side]] = next(collars, None)
        joints[smpl.TOES[side]] = _toe(skeleton, leg[2])
        joints[smpl.HANDS[side]] = _hand(skeleton, arm[3])
    for name, choice in given.items():
        if choice is not None or smpl.NAMES.index(name) in OPTIONAL:
            joints[smpl.NAMES.index(name)] = choice
    found = tuple(joints.get(joint) for joint in range(len(smpl.NAMES)))
    _check(skeleton, found)
    return found


def carrier(joints: JointMap, joint: int) -> int:
    """The rig's joint for this one of SMPL's, or else for the nearest one above it."""
    while (found := joints[joint]) is None:
        joint = smpl.PARENTS[joint]
    return found


def body_map(skeleton: Skeleton, joints: JointMap) -> BodyMap:
    pelvis, chest, head = (carrier(joints, j) for j in (smpl.PELVIS, smpl.SPINE3, smpl.HEAD))
    legs = zip(smpl.HIPS, smpl.KNEES, smpl.ANKLES, strict=True)
    arms = zip(smpl.COLLARS, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS, strict=True)
    return BodyMap(
        tuple(joint for joint in skeleton.path(chest) if joint >= pelvis),
        joints[smpl.NECK] or head,
        head,
        tuple(tuple(carrier(joints, joint) for joint in leg) for leg in legs),
        tuple(tuple(carrier(joints, joint) for joint in arm) for arm in arms),
    )


def _trunk(skeleton: Skeleton, body: BodyMap) -> dict[int, int | None]:
    at, head = skeleton.rest_positions, skeleton.path(body.head)
    shoulders = [arm[1] for arm in body.arms]
    to_chest = set(head[:-1]).intersection(*map(skeleton.path, shoulders))
    pelvis = max(to_chest.intersection(*(skeleton.path(leg[0]) for leg in body.legs)), default=0)
    spine = sorted(joint for joint in to_chest if joint > pelvis)
    chest = max(to_chest, default=0)
    if len(spine) > len(SPINE):
        line = np.vstack([at[[pelvis, *spine]], at[shoulders].mean(axis=0)])
        heights = np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=-1))
        levels = dict(zip(spine, heights / max(heights[-1], 1e-9), strict=False))

        def misfit(choice: tuple[int, ...]) -> float:
            return float(np.sum((np.array([levels[j] for j in choice]) - _SPINE_LEVELS) ** 2))

        spine = list(min(combinations(spine, len(SPINE)), key=misfit))
    places = [smpl.SPINE1, smpl.SPINE3] if len(spine) == 2 else SPINE
    necks = (joint for joint in head[:-1] if joint > chest and (at[joint] != at[chest]).any())
    joints = {smpl.PELVIS: pelvis, smpl.NECK: next(necks, None), smpl.HEAD: body.head}
    return joints | dict(zip(places, spine, strict=False))


def _toe(skeleton: Skeleton, ankle: int) -> int | None:
    children = [
        child
        for child in skeleton.children(ankle)
        if not words(skeleton.names[child]) & {"heel", *HELPERS, *_LEAVES}
        and not is_segment(skeleton, child)
    ]
    below = [*children, *(joint for child in children for joint in skeleton.children(child))]
    for joint in below:
        name = words(skeleton.names[joint])
        if name & {"toe", "toes", "ball"} and not name & _LEAVES:
            return joint
    return max(children, key=lambda child: np.linalg.norm(skeleton.offsets[child]), default=None)


def _hand(skeleton: Skeleton, wrist: int) -> int | None:
    """SMPL's one joint for all the fingers. Fingers of their own are left to the animator."""
    children = skeleton.children(wrist)
    if len(children) == 1 and "wrist" in words(skeleton.names[wrist]):
        name = words(skeleton.names[children[0]])
        if "hand" in name and not name & (_FINGERS | _LEAVES):
            return children[0]
    return None


def _check(skeleton: Skeleton, joints: JointMap) -> None:
    names = skeleton.names
    for joint, own in enumerate(joints):
        if own is None or joint == smpl.PELVIS:
            continue
        name, above = smpl.NAMES[joint], carrier(joints, smpl.PARENTS[joint])
        if (first := joints.index(own)) != joint:
            raise InputError(
                f'"{names[own]}" stands for both {smpl.NAMES[first]} and {name}. '
                "Each needs a bone of its own."
            )
        if above not in skeleton.path(own):
            raise InputError(
                f'"{names[own]}" ({name}) must be below "{names[above]}" '
                f"({smpl.NAMES[joints.index(above)]}) in the hierarchy."
            )
