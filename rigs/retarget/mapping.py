"""Finding the parts of a humanoid in another skeleton.

Names locate the head, hands and feet only. What is between follows mostly from the bones'
lengths, because producers disagree there: "LeftShoulder" is a collar in one file and an upper arm
in the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ..errors import InputError
from ..skeleton import Skeleton
from .armature import Armature
from .bone_names import FOOT, HAND, HELPERS, is_segment, words
from .limbs import ARM, LEG, LimbPair, read_limbs
from .shape_mapping import ends_by_shape

# SMPL's joint, then what it is to the user, the words that name it and its least depth.
_ENDS = {
    "left_ankle": ("left foot", FOOT, 3),
    "right_ankle": ("right foot", FOOT, 3),
    "left_wrist": ("left hand", HAND, 3),
    "right_wrist": ("right hand", HAND, 3),
    "head": ("head", {"head"}, 1),
}
_LIMBS = ((LEG, "hip", "knee", "ankle"), (ARM, "shoulder", "elbow", "wrist"))
_SIDES = ("left", "right")


@dataclass(frozen=True)
class BodyMap:
    """Joint indices in the source skeleton. Pairs are left, then right.

    Attributes:
        spine: From the pelvis up to the joint that carries the arms.
        legs: Hip, knee and ankle of each leg.
        arms: Collar, shoulder, elbow and wrist. An arm with no collar has the chest in its place.
    """

    spine: tuple[int, ...]
    neck: int
    head: int
    legs: tuple[tuple[int, ...], ...]
    arms: tuple[tuple[int, ...], ...]


def map_body(skeleton: Skeleton) -> BodyMap:
    """Raises `InputError` for a skeleton that is no humanoid.

    Its names tell where its ends are, or its shape does if they name no hand or foot.
    """
    armature, ends = Armature.bare(skeleton), ends_by_name(skeleton)
    return body_between(
        armature, ends_by_shape(armature) | ends if ends.keys() <= {"head"} else ends
    )


def body_between(armature: Armature, ends: Mapping[str, int]) -> BodyMap:
    """The body that has these ankles, wrists and head. Raises `InputError` if one is missing.

    Args:
        ends: By SMPL's names. Other joints that are known may be among them.
    """
    skeleton = armature.skeleton
    if missing := [_ENDS[end] for end in _ENDS if end not in ends]:
        _, parts, depth = missing[0]
        raise InputError(
            f"The skeleton is not a humanoid: it has no {', no '.join(end[0] for end in missing)}. "
            f"Expected a joint named {' or '.join(sorted(parts))}, at least {depth} joints below "
            "the root."
        )

    legs = [skeleton.path(ends[f"{side}_ankle"]) for side in _SIDES]
    arms = [skeleton.path(ends[f"{side}_wrist"]) for side in _SIDES]
    head = skeleton.path(ends["head"])
    to_pelvis, to_chest = (
        [a for a, b in zip(*pair, strict=False) if a == b] for pair in (legs, arms)
    )
    spine = [to_pelvis[-1], *(joint for joint in to_chest if joint not in to_pelvis)]
    neck = next((joint for joint in head if joint not in to_chest), head[-1])

    def collar(shoulder: int) -> int:
        above = reversed(skeleton.path(shoulder)[1:-1])
        return next((joint for joint in above if not is_segment(skeleton, joint)), 0)

    def wrist(hand: int) -> int:
        # CMU's "Hand" only twists the forearm; the wrist bends at "FingerBase".
        bases = (j for j in skeleton.children(hand) if {"finger", "base"} <= words(names[j]))
        return next(bases, hand)

    names = skeleton.names
    lower, upper = (readings[0].limbs for readings in limb_readings(armature, ends))
    whole_arms = tuple((collar(top), top, middle, wrist(end)) for top, middle, end in upper)
    return BodyMap(tuple(spine), neck, head[-1], lower, whole_arms)


def limb_readings(armature: Armature, ends: Mapping[str, int]) -> list[list[LimbPair]]:
    """The ways to read the legs, and the arms, of `body_between`."""
    return [
        read_limbs(
            armature,
            [ends[f"{side}_{end}"] for side in _SIDES],
            build,
            [joint for name, joint in ends.items() if name.endswith((top, middle))],
        )
        for build, top, middle, end in _LIMBS
    ]


def ends_by_name(skeleton: Skeleton) -> dict[str, int]:
    """Those of the ankles, wrists and head that their names give away, by SMPL's names."""
    named = [words(name) for name in skeleton.names]
    found: dict[str, list[int]] = {}
    for end, (_, parts, depth) in _ENDS.items():
        side = end.rpartition("_")[0]
        for joint, name in enumerate(named):
            fits = name & parts and not name & HELPERS and (not side or name & {side, side[0]})
            if fits and len(skeleton.path(joint)) > depth:
                found.setdefault(end, []).append(joint)

    def kinship(end: str, joint: int) -> int:
        """A control of the same name hangs apart from the rest of the body."""
        others = (joints for other, joints in found.items() if other[-4:] != end[-4:])
        path = set(skeleton.path(joint))
        return sum(max(len(path.intersection(skeleton.path(j))) for j in each) for each in others)

    return {end: max(joints, key=partial(kinship, end)) for end, joints in found.items()}
