"""Finding the hands, feet and head of a standing skeleton whose names do not tell."""

from itertools import combinations

import numpy as np

from ..arrays import FloatArray, unit
from ..skeleton import Skeleton
from .bone_names import HELPERS, is_segment, words

# The hip, knee and ankle of a leg, or the shoulder, elbow and wrist of an arm.
_Limb = list[int]


def ends_by_shape(skeleton: Skeleton) -> dict[str, int]:
    """The ankles, wrists and head by SMPL's names, as far as the shape is that of a humanoid.

    Limbs are the two longest pairs of like branches. The head is what else leaves the chest.
    """
    at, chains = skeleton.rest_positions, _longest_chains(skeleton)
    pairs = _limb_pairs(skeleton, chains)
    if len(pairs) < 2:
        return {}
    legs, arms = sorted(pairs[:2], key=lambda pair: len(skeleton.path(_fork(skeleton, pair))))
    seat = at[[leg[0] for leg in legs]].mean(axis=0)
    up = unit(at[[arm[0] for arm in arms]].mean(axis=0) - seat)
    # An animal's legs are across its trunk.
    if unit(seat - at[[leg[2] for leg in legs]].mean(axis=0)) @ up < 0.8:
        return {}
    left = _left(skeleton, legs, up, chains)
    ends = {}
    for end, pair in (("ankle", legs), ("wrist", arms)):
        ordered = sorted(pair, key=lambda limb: at[limb[2]] @ left)
        ends[f"right_{end}"], ends[f"left_{end}"] = (limb[2] for limb in ordered)

    taken = {joint for limb in (*legs, *arms) for joint in skeleton.path(limb[0])}
    chest = _fork(skeleton, arms)
    necks = [chains[child] for child in skeleton.children(chest) if child not in taken]
    if necks := [neck for neck in necks if (at[neck[-1]] - at[chest]) @ up > 0]:
        ends["head"] = _head(skeleton, max(necks, key=lambda neck: at[neck[-1]] @ up))
    return ends


def _head(skeleton: Skeleton, neck: list[int]) -> int:
    """Where a face branches off, or else the last joint before the long bone of the skull."""
    lengths = np.linalg.norm(skeleton.offsets[neck], axis=-1)
    for step in range(1, len(neck)):
        if len(skeleton.children(neck[step])) > 1:
            return neck[step] if lengths[step] > 0.01 * lengths.sum() else neck[step - 1]
    return neck[-2] if len(neck) > 2 and lengths[-1] > 1.3 * lengths[-2] else neck[-1]


def _longest_chains(skeleton: Skeleton) -> list[list[int]]:
    """For each joint, the longest way down from it to a leaf."""
    chains = [[joint] for joint in range(len(skeleton))]
    reach = np.zeros(len(skeleton))
    for joint in range(len(skeleton) - 1, 0, -1):
        parent = skeleton.parents[joint]
        length = reach[joint] + np.linalg.norm(skeleton.offsets[joint])
        if length > reach[parent] and not words(skeleton.names[joint]) & HELPERS:
            reach[parent], chains[parent] = length, [parent, *chains[joint]]
    return chains


def _limb_pairs(skeleton: Skeleton, chains: list[list[int]]) -> list[list[_Limb]]:
    """Sibling branches whose two long bones are alike, the longest first."""
    at, found = skeleton.rest_positions, []
    for fork in range(len(skeleton)):
        limbs = []
        for child in skeleton.children(fork):
            chain = [joint for joint in chains[child] if not is_segment(skeleton, joint)]
            if len(chain) >= 3:
                bones = np.linalg.norm(np.diff(at[chain], axis=0), axis=-1)
                first = int(np.minimum(bones[:-1], bones[1:]).argmax())
                limbs.append((chain[first : first + 3], bones[first : first + 2]))
        for (one, lengths), (other, others) in combinations(limbs, 2):
            if np.abs(lengths - others).sum() < 0.05 * lengths.sum():
                found.append((lengths.sum(), [one, other]))
    found.sort(key=lambda entry: -entry[0])
    # Fingers come in like pairs too.
    return [pair for length, pair in found if length > 0.3 * found[0][0]]


def _fork(skeleton: Skeleton, pair: list[_Limb]) -> int:
    return max(set(skeleton.path(pair[0][0])) & set(skeleton.path(pair[1][0])))


def _left(
    skeleton: Skeleton, legs: list[_Limb], up: FloatArray, chains: list[list[int]]
) -> FloatArray:
    """The body's left: by a leg's name, or else by where the toes and knees point."""
    at = skeleton.rest_positions
    across = at[legs[0][2]] - at[legs[1][2]]
    for sign, leg in zip((1, -1), legs, strict=True):
        if words(skeleton.names[leg[0]]) & {"left", "l"}:
            return sign * across
    forward = np.zeros(3)
    for hip, knee, ankle in legs:
        forward += at[chains[ankle][-1]] - at[ankle] + at[knee] - (at[hip] + at[ankle]) / 2
    return np.cross(up, forward) + 1e-6 * np.linalg.norm(across) * np.array([1, 0, 0])
