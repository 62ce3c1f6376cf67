"""Finding the parts of a humanoid in another skeleton.

Names locate the head, hands and feet only. Everything between follows from the hierarchy, because
producers disagree there: "LeftShoulder" is a collar in one file and an upper arm in the next.
"""

import re
from dataclasses import dataclass

from .errors import InputError
from .skeleton import Skeleton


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
    words = [_words(name) for name in skeleton.names]

    def path_to(description: str, parts: set[str], side: str = "", depth: int = 4) -> list[int]:
        for joint, name in enumerate(words):
            if name & parts and (not side or name & {side, side[0]}):
                path = [joint]
                while path[0] != 0:
                    path.insert(0, skeleton.parents[path[0]])
                if len(path) >= depth:
                    return path
        raise InputError(
            f"The skeleton is not a humanoid: it has no {description}. Expected a joint named "
            f"{' or '.join(sorted(parts))}, at least {depth - 1} joints below the root."
        )

    sides = ("left", "right")
    legs = [path_to(f"{side} foot", {"foot", "ankle"}, side) for side in sides]
    arms = [path_to(f"{side} hand", {"hand", "wrist"}, side) for side in sides]
    head = path_to("head", {"head"}, depth=2)
    to_pelvis, to_chest = (
        [a for a, b in zip(*pair, strict=False) if a == b] for pair in (legs, arms)
    )
    spine = [to_pelvis[-1], *(joint for joint in to_chest if joint not in to_pelvis)]
    neck = next((joint for joint in head if joint not in to_chest), head[-1])

    def wrist(hand: int) -> int:
        # CMU's "Hand" only twists the forearm; the wrist bends at "FingerBase".
        return next((j for j in skeleton.children(hand) if {"finger", "base"} <= words[j]), hand)

    return BodyMap(
        tuple(spine),
        neck,
        head[-1],
        tuple(tuple(leg[-3:]) for leg in legs),
        tuple((*arm[-4:-1], wrist(arm[-1])) for arm in arms),
    )


def _words(name: str) -> set[str]:
    bare = name.rpartition(":")[2]
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", bare)}
