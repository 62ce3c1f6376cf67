"""Finding the parts of a humanoid in another skeleton.

Names locate the head, hands and feet only. Everything between follows from the hierarchy, because
producers disagree there: "LeftShoulder" is a collar in one file and an upper arm in the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..skeleton import Skeleton
from .bone_names import HELPERS, is_segment, words
from .shape_mapping import ends_by_shape

# SMPL's joint, then what it is to the user, the words that name it and its least depth.
_ENDS = {
    "left_ankle": ("left foot", {"foot", "ankle"}, 3),
    "right_ankle": ("right foot", {"foot", "ankle"}, 3),
    "left_wrist": ("left hand", {"hand", "wrist"}, 3),
    "right_wrist": ("right hand", {"hand", "wrist"}, 3),
    "head": ("head", {"head"}, 1),
}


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


def map_body(skeleton: Skeleton, ends: Mapping[str, int] | None = None) -> BodyMap:
    """Raises `InputError` for a skeleton that is no humanoid.

    Args:
        ends: The ankles, wrists and head by SMPL's names. By default their own names tell, or
            their shape does in a skeleton that names no hand or foot.
    """
    if ends is None:
        ends = ends_by_name(skeleton)
        if ends.keys() <= {"head"}:
            ends = ends_by_shape(skeleton) | ends
    if missing := [_ENDS[end] for end in _ENDS if end not in ends]:
        _, parts, depth = missing[0]
        raise InputError(
            f"The skeleton is not a humanoid: it has no {', no '.join(end[0] for end in missing)}. "
            f"Expected a joint named {' or '.join(sorted(parts))}, at least {depth} joints below "
            "the root."
        )

    sides = ("left", "right")
    legs = [skeleton.path(ends[f"{side}_ankle"]) for side in sides]
    arms = [skeleton.path(ends[f"{side}_wrist"]) for side in sides]
    head = skeleton.path(ends["head"])
    to_pelvis, to_chest = (
        [a for a, b in zip(*pair, strict=False) if a == b] for pair in (legs, arms)
    )
    spine = [to_pelvis[-1], *(joint for joint in to_chest if joint not in to_pelvis)]
    neck = next((joint for joint in head if joint not in to_chest), head[-1])

    def bending(path: list[int]) -> list[int]:
        joints = [joint for joint in path[1:-1] if not is_segment(skeleton, joint)]
        return [*[path[0]] * 3, *joints, path[-1]]

    def wrist(hand: int) -> int:
        # CMU's "Hand" only twists the forearm; the wrist bends at "FingerBase".
        bases = (j for j in skeleton.children(hand) if {"finger", "base"} <= words(names[j]))
        return next(bases, hand)

    names = skeleton.names
    return BodyMap(
        tuple(spine),
        neck,
        head[-1],
        tuple(tuple(bending(leg)[-3:]) for leg in legs),
        tuple((*bending(arm)[-4:-1], wrist(arm[-1])) for arm in arms),
    )


def ends_by_name(skeleton: Skeleton) -> dict[str, int]:
    """Those of the ankles, wrists and head that their names give away, by SMPL's names."""
    named = [words(name) for name in skeleton.names]
    ends: dict[str, int] = {}
    for end, (_, parts, depth) in _ENDS.items():
        side = end.rpartition("_")[0]
        for joint, name in enumerate(named):
            fits = name & parts and not name & HELPERS and (not side or name & {side, side[0]})
            if fits and len(skeleton.path(joint)) > depth:
                ends[end] = joint
                break
    return ends
