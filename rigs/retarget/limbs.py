"""Which joints on the way to a hand or a foot are the two that bend.

Each reading has a cost, in squared standard deviations from a usual limb. No one sign decides:
proportions, straightness, symmetry, skin and names all add to it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

from .armature import Armature
from .bone_names import GIRDLE, LOWER, UPPER, is_segment, words

# The hip, knee and ankle of a leg, or the shoulder, elbow and wrist of an arm.
Limb = tuple[int, int, int]
# Two readings whose costs are closer than this are both believable.
TOSS_UP = 1.3
# How far the bones of a usual hand or foot reach at most, in lengths of its limb.
_LONGEST_END = 0.7


@dataclass(frozen=True)
class Proportions:
    """What is usual for a kind of limb, in its own lengths.

    Attributes:
        girdle: The most that comes before its top, such as a collar.
        width: The least that its top is from its twin's.
    """

    girdle: float
    width: float


LEG, ARM = Proportions(0.2, 0.08), Proportions(0.45, 0.35)


@dataclass(frozen=True)
class LimbPair:
    """A pair of limbs, in the order of the ends that they were read from."""

    cost: float
    limbs: tuple[Limb, ...]


def branches(armature: Armature, ends: Sequence[int]) -> list[list[int]]:
    """The joints down to each of two ends, from where their ways part."""
    one, other = map(armature.skeleton.path, ends)
    shared = len(set(one) & set(other))
    return [one[shared:], other[shared:]]


def read_limbs(
    armature: Armature, ends: Sequence[int], build: Proportions, chosen: Sequence[int] = ()
) -> list[LimbPair]:
    """The ways to read the limbs that lead to two ends, the likeliest first.

    Args:
        chosen: Joints that are known to be a top or a middle.
    """
    paths, skeleton = branches(armature, ends), armature.skeleton
    if min(map(len, paths)) < 3:
        # Too few bones. Whoever needs three of a limb's own will say so.
        padded = ([0, 0, *skeleton.path(end)] for end in ends)
        return [LimbPair(math.inf, tuple((path[-3], path[-2], path[-1]) for path in padded))]
    width = math.dist(*skeleton.rest_positions[[path[0] for path in paths]])
    one, other = (_costs(armature, path, build, width, chosen) for path in paths)
    if len(paths[0]) == len(paths[1]):
        pairs = list(zip(one, other, strict=True))
    else:
        pairs = [(limb, min(other, key=other.__getitem__)) for limb in one]
        pairs += [(min(one, key=one.__getitem__), limb) for limb in other]
    readings = (LimbPair((one[a] + other[b]) / 2, (a, b)) for a, b in pairs)
    return sorted(readings, key=lambda reading: reading.cost)


def limb_length(armature: Armature, limb: Limb) -> float:
    top, middle, end = armature.skeleton.rest_positions[list(limb)]
    return math.dist(top, middle) + math.dist(middle, end)


def rivals(armature: Armature, best: LimbPair, other: LimbPair) -> list[tuple[int, int]]:
    """The joints in which a reading that is about as likely differs, and not just by a hair."""
    at = armature.skeleton.rest_positions
    found = []
    for limb, rival in zip(best.limbs, other.limbs, strict=True):
        length, end = limb_length(armature, limb), limb[2]
        beyond = max(math.dist(at[end], at[joint]) for joint in armature.skeleton.below(end))
        # A hand of such a size may well be a forearm, which a twist bone has put out of place.
        is_odd = rival[2] != end and beyond > _LONGEST_END * length
        if other.cost < best.cost + TOSS_UP * (2 if is_odd else 1):
            pairs = zip(limb, rival, strict=True)
            found += [(a, b) for a, b in pairs if math.dist(at[a], at[b]) > 0.15 * length]
    return found


def _costs(
    armature: Armature, path: list[int], build: Proportions, width: float, chosen: Sequence[int]
) -> dict[Limb, float]:
    skeleton, last = armature.skeleton, len(path) - 1
    at = skeleton.rest_positions[path].tolist()
    # Lengths along the bones hold in any rest pose.
    steps = [0.0, *map(math.dist, at, at[1:])]
    along = list(accumulate(steps))
    tiny = 1e-3 * along[-1] + 1e-12
    segments = [is_segment(skeleton, joint) for joint in path]
    names = [words(skeleton.names[joint]) for joint in path]

    def bone(start: int, stop: int) -> float:
        """For the joints that are passed over: they should be few, and in a line."""
        crooked = (along[stop] - along[start] + tiny) / (math.dist(at[start], at[stop]) + tiny) - 1
        passed = (i for i in range(start + 1, stop) if not segments[i])
        return 60 * crooked + sum(0.4 if min(steps[i : i + 2]) > tiny else 0.01 for i in passed)

    costs = {}
    for top, middle in combinations(range(last), 2):
        upper, lower = along[middle] - along[top] + tiny, along[last] - along[middle] + tiny
        length = upper + lower
        cost = min((math.log(upper / lower / 1.05) / 0.3) ** 2, 12)
        cost += bone(top, middle) + bone(middle, last)
        cost += (max(along[top] / length - build.girdle, 0) / 0.15) ** 2
        cost += 10 * max(1 - (width + 2 * along[top]) / length / build.width, 0)
        cost += 6 * (segments[top] + segments[middle]) + 3 * bool(names[top] & GIRDLE)
        cost -= 3 * (bool(names[top] & (UPPER | {"arm"})) + bool(names[middle] & LOWER))
        for joint in (path[top], path[middle]):
            # Of bones that start in one place, the one with skin is the limb's.
            cost -= 1000 * (joint in chosen) + 0.05 * bool(armature.own_skin[joint])
        costs[path[top], path[middle], path[last]] = cost
    return costs
