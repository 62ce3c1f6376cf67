"""Which joint of a rig stands for each of SMPL's."""

from collections.abc import Mapping
from itertools import chain, combinations

import numpy as np

from .. import smpl
from ..arrays import unit
from ..errors import InputError
from ..skeleton import Skeleton
from .armature import Armature
from .bone_names import FINGERS, HELPERS, LEAVES, is_segment, words
from .mapping import BodyMap, body_between

# For each of SMPL's joints, the rig's, or None where it has none.
JointMap = tuple[int | None, ...]

SPINE = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
OPTIONAL = frozenset([*SPINE, smpl.NECK, *smpl.COLLARS, *smpl.TOES, *smpl.HANDS])
# How far SMPL's spine joints are along the way from the pelvis to the shoulders.
_SPINE_LEVELS = np.array([0.22, 0.5, 0.7])
_TOES = {"toe", "toes", "ball"}


def map_joints(
    armature: Armature, ends: Mapping[str, int], given: Mapping[str, int | None]
) -> JointMap:
    """Raises `InputError` where these make no humanoid.

    Args:
        ends: As `body_between` takes them.
        given: What the user chose, by SMPL's names. None leaves out an optional joint.
    """
    skeleton, body = armature.skeleton, body_between(armature, ends)
    joints = _trunk(skeleton, body)
    for side, (leg, arm) in enumerate(zip(body.legs, body.arms, strict=True)):
        limbs = (smpl.HIPS, smpl.KNEES, smpl.ANKLES, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS)
        joints |= {pair[side]: joint for pair, joint in zip(limbs, (*leg, *arm[1:]), strict=True)}
        other = skeleton.path(body.arms[1 - side][1])
        collars = [joint for joint in skeleton.path(arm[1])[:-1] if joint not in other]
        skinned = (joint for joint in collars if armature.own_skin[joint])
        joints[smpl.COLLARS[side]] = next(chain(skinned, collars), None)
        joints[smpl.HANDS[side]] = _hand(skeleton, arm[3])
    joints |= dict(zip(smpl.TOES, _toes(armature, body), strict=True))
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
    return BodyMap(
        tuple(joint for joint in skeleton.path(chest) if joint >= pelvis),
        joints[smpl.NECK] or head,
        head,
        tuple(tuple(carrier(joints, joint) for joint in leg[:-1]) for leg in smpl.LEGS),
        tuple(tuple(carrier(joints, joint) for joint in arm[:-1]) for arm in smpl.ARMS),
    )


def _trunk(skeleton: Skeleton, body: BodyMap) -> dict[int, int | None]:
    at, head = skeleton.rest_positions, skeleton.path(body.head)
    shoulders = [arm[1] for arm in body.arms]
    to_chest = set(head[:-1]).intersection(*map(skeleton.path, shoulders))
    pelvis = max(to_chest.intersection(*(skeleton.path(leg[0]) for leg in body.legs)), default=0)
    pelvis, chest = _pelvis(skeleton, body, pelvis), max(to_chest, default=0)
    if skeleton.parents[chest] > pelvis and _is_neck(skeleton, body, chest):
        chest = skeleton.parents[chest]
    spine = sorted(joint for joint in to_chest if pelvis < joint <= chest)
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


def _pelvis(skeleton: Skeleton, body: BodyMap, fork: int) -> int:
    """Legs may hang from the first bone of the spine. The pelvis is then the one at the hips."""
    at = skeleton.rest_positions
    hips, knees, _ = at[np.array(body.legs).T]
    gaps, thigh = (np.linalg.norm(x, axis=-1) for x in (at - hips.mean(axis=0), knees - hips))
    while (parent := skeleton.parents[fork]) > 0 and gaps[parent] < gaps[fork] - 0.1 * thigh[0]:
        fork = parent
    return fork


def _is_neck(skeleton: Skeleton, body: BodyMap, fork: int) -> bool:
    """Whether the bone that the arms hang from is the neck, which starts no lower than they do."""
    at = skeleton.rest_positions
    paths = (skeleton.path(arm[1]) for arm in body.arms)
    starts = at[[next((j for j in path if j > fork), fork) for path in paths]].mean(axis=0)
    trunk = starts - at[[leg[0] for leg in body.legs]].mean(axis=0)
    rise, height = (at[fork] - starts) @ unit(trunk), float(np.linalg.norm(trunk))
    if "neck" in words(skeleton.names[fork]):
        return bool(rise > -0.05 * height)
    return bool(skeleton.parents[body.head] == fork and rise > 0.02 * height)


def _toes(armature: Armature, body: BodyMap) -> list[int | None]:
    """On each foot, the farthest bone with skin, or of those the one that moves the most."""
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions

    def traits(ankle: int) -> dict[int, tuple[float, ...]]:
        return {
            toe: (
                bool(armature.moved_skin[toe]),
                round(float(np.linalg.norm(at[toe] - at[ankle]) / size), 3),
                len(skeleton.below(toe)),
            )
            for toe in _toe_candidates(skeleton, ankle)
        }

    size = np.ptp(at, axis=0).max() + 1e-12
    left, right = (traits(leg[2]) for leg in body.legs)
    if not left:
        return [None, max(right, key=right.__getitem__, default=None)]
    toe = max(left, key=lambda toe: (*left[toe][:2], armature.moved_skin[toe], left[toe][2]))
    # The other foot's is its twin, whatever the skin says there.
    twins = sorted(right, key=lambda twin: -armature.moved_skin[twin])
    unlike = {twin: round(np.abs(np.subtract(right[twin], left[toe])).sum(), 3) for twin in twins}
    return [toe, min(unlike, key=unlike.__getitem__, default=None)]


def _toe_candidates(skeleton: Skeleton, ankle: int) -> list[int]:
    children = [
        child
        for child in skeleton.children(ankle)
        if not words(skeleton.names[child]) & {"heel", *HELPERS, *LEAVES}
        and not is_segment(skeleton, child)
    ]
    for level in (children, [joint for child in children for joint in skeleton.children(child)]):
        names = {joint: words(skeleton.names[joint]) for joint in level}
        if named := [j for j, name in names.items() if name & _TOES and not name & LEAVES]:
            return named
    # A bone that starts at the ankle only helps the foot.
    return [child for child in children if skeleton.offsets[child].any()]


def _hand(skeleton: Skeleton, wrist: int) -> int | None:
    """SMPL's one joint for all the fingers. A thumb may hang beside it."""
    children = [j for j in skeleton.children(wrist) if "thumb" not in words(skeleton.names[j])]
    if len(children) == 1 and "wrist" in words(skeleton.names[wrist]):
        name = words(skeleton.names[children[0]])
        if "hand" in name and not name & (FINGERS | LEAVES):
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
