"""Finding the hands, feet and head of a standing skeleton whose names do not tell."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from ..arrays import FloatArray, unit
from .armature import Armature
from .bone_names import FOOT, HAND, HELPERS, words
from .limbs import ARM, LEG, LimbPair, Proportions, branches, limb_length, read_limbs

# A longer branch is hair or cloth. This many of the likeliest pairs are tried as a body's.
_MOST_JOINTS, _MOST_PAIRS = 12, 16
# How far a hand's skin usually reaches from the wrist, in lengths of the arm.
_HAND = (0.25, 0.5)


def ends_by_shape(armature: Armature, bodies: list[LimbPair] | None = None) -> dict[str, int]:
    """The ankles, wrists and head by SMPL's names, as far as the shape is that of a humanoid.

    Args:
        bodies: The armature's `read_bodies`, if they are known.
    """
    if not (bodies := read_bodies(armature) if bodies is None else bodies):
        return {}
    at, body = armature.skeleton.rest_positions, bodies[0]
    left, ends = _left(armature, body), {}
    for end, pair in (("ankle", body.limbs[:2]), ("wrist", body.limbs[2:])):
        ordered = sorted(pair, key=lambda limb: at[limb[0]] @ left)
        ends[f"right_{end}"], ends[f"left_{end}"] = (limb[2] for limb in ordered)
    if heads := read_heads(armature, body):
        ends["head"] = heads[0].limbs[0][-1]
    return ends


def read_bodies(armature: Armature) -> list[LimbPair]:
    """Two legs and two arms on an upright trunk, the likeliest first."""
    reach = _reaches(armature)
    twins = list(_twins(armature))
    legs, arms = (
        sorted((_pair(armature, ends, build, reach) for ends in twins), key=lambda r: r.cost)
        for build in (LEG, ARM)
    )
    bodies = (_body(armature, *pairs) for pairs in product(legs[:_MOST_PAIRS], arms[:_MOST_PAIRS]))
    return sorted(filter(None, bodies), key=lambda body: body.cost)


def read_heads(armature: Armature, body: LimbPair) -> list[LimbPair]:
    """The joints that could be a body's head, the likeliest first, each as the end of its trunk."""
    crowns, hip = _crowns(armature, body), body.limbs[0][0]
    costs = _skulls(armature, body, crowns)
    if crowns and not costs:
        costs = {_bare_head(armature, body, crowns): 0}
    return [LimbPair(costs[j], ((hip, j, j),)) for j in sorted(costs, key=costs.__getitem__)]


def toes_ahead(armature: Armature, ankle: int) -> FloatArray:
    """From an ankle to the middle of its foot, by the skin or else by the bones."""
    skeleton = armature.skeleton
    points = _skin_below(armature, ankle)
    if not len(points):
        toes = [
            joint for joint in skeleton.below(ankle) if "heel" not in words(skeleton.names[joint])
        ]
        points = skeleton.rest_positions[[ankle, *toes]]
    return (points.min(axis=0) + points.max(axis=0)) / 2 - skeleton.rest_positions[ankle]


def _skin_below(armature: Armature, joint: int) -> FloatArray:
    return np.vstack([armature.skin[each] for each in armature.skeleton.below(joint)])


def _reaches(armature: Armature) -> FloatArray:
    """The length of the longest way down from each joint to a leaf."""
    skeleton = armature.skeleton
    reach, lengths = np.zeros(len(skeleton)), np.linalg.norm(skeleton.offsets, axis=-1)
    for joint in range(len(skeleton) - 1, 0, -1):
        parent = skeleton.parents[joint]
        if not words(skeleton.names[joint]) & HELPERS:
            reach[parent] = max(reach[parent], reach[joint] + lengths[joint])
    return reach


def _twins(armature: Armature) -> Iterator[tuple[int, int]]:
    """The ends of long branches that are alike, bone for bone, and are not in one place."""
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    lengths = np.linalg.norm(skeleton.offsets, axis=-1)
    paths = [skeleton.path(joint) for joint in range(len(skeleton))]
    depths, ways = np.array([len(p) for p in paths]), np.array([lengths[p].sum() for p in paths])
    size = float(np.ptp(at[1:], axis=0).max()) if len(at) > 1 else 0.0
    alike = (depths == depths[:, None]) & (np.abs(ways - ways[:, None]) < 0.04 * size)
    alike &= np.linalg.norm(at - at[:, None], axis=-1) > 0.02 * size
    for ends in np.argwhere(np.triu(alike)).tolist():
        one, other = branches(armature, ends)
        length = lengths[one[1:]].sum()
        if not 3 <= len(one) <= _MOST_JOINTS or length < 0.12 * size:
            continue
        is_helper = any(words(skeleton.names[end]) & HELPERS for end in ends)
        if not is_helper and np.abs(lengths[one] - lengths[other]).sum() < 0.08 * length:
            yield ends[0], ends[1]


def _pair(
    armature: Armature, ends: tuple[int, int], build: Proportions, reach: FloatArray
) -> LimbPair:
    """The limbs that lead to two joints, with the cost of taking those for ankles or wrists."""
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    best = read_limbs(armature, ends, build)[0]
    costs = []
    for limb in best.limbs:
        _, middle, end = limb
        length = max(limb_length(armature, limb), 1e-12)
        cost = min((max(reach[end] / length - 0.45, 0) / 0.25) ** 2, 4)
        children = skeleton.children(end)
        if build is ARM:
            if len(hand := _skin_below(armature, end)):
                beyond = np.linalg.norm(hand - at[end], axis=-1).max() / length
                odd = abs(math.log(beyond / np.clip(beyond, *_HAND) + 1e-6))
                # Mitts, stumps and swords are common enough that size alone must not decide.
                cost = min((odd / 0.35) ** 2, 2 * odd + 0.3, 3)
                cost += min((max(reach[end] / length - 0.7, 0) / 0.2) ** 2, 3)
            cost -= 3 * (sum(reach[child] > 0 for child in children) >= 3)
            cost += _past_the_wrist(armature, middle, end)
        elif onward := [child for child in children if skeleton.offsets[child].any()]:
            # A foot turns away from its shin.
            turns = unit(skeleton.offsets[onward]) @ unit(at[end] - at[middle])
            cost += 2 if turns.min() > 0.9 else -2
        cost -= 2 * bool(words(skeleton.names[end]) & (HAND if build is ARM else FOOT))
        if total := armature.moved_skin[0]:
            cost += 4 * (not armature.moved_skin[end]) - armature.moved_skin[limb[0]] / total
        costs.append(cost)
    return LimbPair(best.cost + float(np.mean(costs)), best.limbs)


def _past_the_wrist(armature: Armature, elbow: int, end: int) -> float:
    """The cost of the joint before an arm's end, if it is more like a wrist than a twist.

    A forearm's twists divide it about evenly, and nothing else hangs from them.
    """
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    before = skeleton.parents[end]
    last, forearm = (math.dist(at[joint], at[end]) for joint in (before, elbow))
    if before == elbow or last < 0.02 * forearm:
        return 0
    pieces = len(skeleton.path(end)) - len(skeleton.path(elbow))
    uneven = min((max(1 - pieces * last / forearm, 0) / 0.3) ** 2, 3)
    return uneven + 2 * (len(skeleton.children(before)) > 1)


def _body(armature: Armature, legs: LimbPair, arms: LimbPair) -> LimbPair | None:
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    body = LimbPair(0, (*legs.limbs, *arms.limbs))
    tops, _, ends = at[np.array(body.limbs).T]
    leg, arm = (limb_length(armature, pair.limbs[0]) for pair in (legs, arms))
    up, trunk = _up(armature, body), math.dist(tops[:2].mean(axis=0), tops[2:].mean(axis=0))
    across = unit(tops[::2] - tops[1::2])
    # An animal's legs are across its trunk.
    if (tops[:2] - ends[:2]).mean(axis=0) @ up <= 0.7 * leg or abs(across[0] @ across[1]) < 0.9:
        return None
    if trunk < 0.15 * leg or any(
        one[0] in skeleton.path(other[2]) or other[0] in skeleton.path(one[2])
        for one, other in product(legs.limbs, arms.limbs)
    ):
        return None
    under = (ends[:2].mean(axis=0) - at[1:]) @ up / leg
    cost = min((max(under.max() - 0.3, 0) / 0.15) ** 2, 4) + (math.log(arm / trunk) / 0.6) ** 2
    # Shoulders are no closer together than hips. The starts of collars are.
    hips, shoulders = np.linalg.norm(tops[::2] - tops[1::2], axis=-1)
    cost += min((max(1 - shoulders / hips, 0) / 0.2) ** 2, 6)
    cost += 6 * (not _crowns(armature, body))
    # A collar is about level. Long hair comes down from the head to where a shoulder would be.
    highest = _levels(armature, body)[skeleton.path(arms.limbs[0][0])[1:]].max()
    cost += min((max(highest - 0.15, 0) / 0.08) ** 2, 10)
    return LimbPair(legs.cost + arms.cost + cost, body.limbs)


def _up(armature: Armature, body: LimbPair) -> FloatArray:
    tops = armature.skeleton.rest_positions[[limb[0] for limb in body.limbs]]
    return unit(tops[2:].sum(axis=0) - tops[:2].sum(axis=0))


def _crowns(armature: Armature, body: LimbPair) -> list[int]:
    """The joints that could be a neck or a head: over the shoulders, between them, in no arm."""
    skeleton, at = armature.skeleton, armature.skeleton.rest_positions
    one, other = (limb[0] for limb in body.limbs[2:])
    offsets, across = at - (at[one] + at[other]) / 2, at[one] - at[other]
    is_between = np.abs(offsets @ across) < 0.1 * across @ across
    is_over = offsets @ _up(armature, body) > 0
    taken = {joint for limb in body.limbs for joint in skeleton.path(limb[0])}
    return [
        joint
        for joint in np.flatnonzero(is_between & is_over).tolist()
        if joint not in taken and not words(skeleton.names[joint]) & HELPERS
    ]


def _skulls(armature: Armature, body: LimbPair, crowns: list[int]) -> dict[int, float]:
    """The cost of taking each crown that has skin for the head, and not for a neck or a hat."""
    skeleton, at, up = armature.skeleton, armature.skeleton.rest_positions, _up(armature, body)
    # A skull is over its joint. Hair and packs hang from theirs.
    sizes = {
        joint: float(np.linalg.norm(np.ptp(armature.skin[joint], axis=0))) + 1e-12
        for joint in crowns
        if armature.own_skin[joint] and (armature.centres[joint] - at[joint]) @ up > 0
    }
    levels, costs = _levels(armature, body), {}

    def could_be_neck(joint: int) -> bool:
        """It is the first over the shoulders, or as long as the one before it."""
        before, *own = np.linalg.norm(skeleton.offsets[[joint, *skeleton.children(joint)]], axis=-1)
        is_even = any(math.isclose(before, each, rel_tol=0.05) for each in own)
        return bool(levels[skeleton.parents[joint]] <= 0 or is_even)

    for joint, size in sizes.items():
        cost = (math.log(max(sizes.values()) / size) / 0.5) ** 2
        cost += min((math.log((levels[joint] + 0.05) / 0.33) / 0.6) ** 2, 4)
        # Of two as large, the second is the head if the first could be a neck, and else a hat.
        others = [each for each in skeleton.path(joint)[:-1] if not could_be_neck(each)]
        others += skeleton.below(joint)[1:] * could_be_neck(joint)
        cost += 2 * any(sizes.get(other, 0) > 0.6 * size for other in others)
        # A face, ears or hair branch from it.
        costs[joint] = cost - 2 * (len(skeleton.children(joint)) > 2)
    return costs


def _levels(armature: Armature, body: LimbPair) -> FloatArray:
    """How far each joint is over the shoulders, in lengths of the trunk."""
    heights = armature.skeleton.rest_positions @ _up(armature, body)
    hips, shoulders = heights[[limb[0] for limb in body.limbs]].reshape(2, 2).mean(axis=1)
    return (heights - shoulders) / (shoulders - hips)


def _bare_head(armature: Armature, body: LimbPair, crowns: list[int]) -> int:
    """Where a face branches off, or else the last joint before the long bone of the skull."""
    skeleton, at, up = armature.skeleton, armature.skeleton.rest_positions, _up(armature, body)
    chest = skeleton.path(body.limbs[2][0])
    neck = [j for j in skeleton.path(max(crowns, key=lambda j: at[j] @ up)) if j not in chest]
    lengths = np.linalg.norm(skeleton.offsets[neck], axis=-1)
    if len(skeleton.children(neck[0])) > 3:
        return neck[0]
    for step in range(1, len(neck)):
        if len(skeleton.children(neck[step])) > 1:
            return neck[step] if lengths[step] > 0.01 * lengths.sum() else neck[step - 1]
    return neck[-2] if len(neck) > 2 and lengths[-1] > 1.3 * lengths[-2] else neck[-1]


def _left(armature: Armature, body: LimbPair) -> FloatArray:
    """The body's left: by where the toes point, or else by a leg's name, or else by the knees."""
    skeleton, at, legs = armature.skeleton, armature.skeleton.rest_positions, body.limbs[:2]
    across, up = unit(at[legs[0][0]] - at[legs[1][0]]), _up(armature, body)
    toes = np.cross(up, np.mean([toes_ahead(armature, leg[2]) for leg in legs], axis=0))
    if abs(toes @ across) > 0.02 * limb_length(armature, legs[0]):
        return toes
    for sign, leg in zip((1, -1), legs, strict=True):
        if words(skeleton.names[leg[0]]) & {"left", "l"}:
            return sign * across
    knees = sum(at[knee] - (at[hip] + at[ankle]) / 2 for hip, knee, ankle in legs)
    return toes + np.cross(up, knees) + 1e-6 * limb_length(armature, legs[0]) * np.array([1, 0, 0])
