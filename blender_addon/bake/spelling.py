"""Spell a take's values as the animator's keys spell theirs, so that nothing flips between."""

import numpy as np
from bpy.types import PoseBone

from ...rigs.arrays import BoolArray, FloatArray, unit
from ..rigging.binding import in_own_mode, quaternions_of

# Keys that differ by more than this from the take's values spell their pose another way.
_ALIKE = 0.01


def through_keys(
    bone: PoseBone, name: str, values: FloatArray, given: FloatArray, lead: FloatArray
) -> tuple[FloatArray, BoolArray]:
    """The values, going on from each key in its own terms, and those that must not interpolate.

    A rotation has many spellings, and two neighbouring keys need not use the same one. Under a
    constraint, a key's value need not be the pose at all.

    Args:
        given: The keys' values, and NaN where there is none.
        lead: The value before the first.
    """
    keyed = np.flatnonzero(~np.isnan(given).all(axis=1)).tolist()
    turns = quaternions_of(bone, name, values) if name.startswith("rotation") else None
    result, steps = values.copy(), np.zeros(len(values), bool)
    starts = sorted({0, *keyed})
    for start, stop in zip(starts, [*starts[1:], len(values) - 1], strict=True):
        known = ~np.isnan(given[start])
        key = np.where(known, given[start], result[start] if start else lead)
        run = values[start : stop + 1]
        if turns is not None:
            setattr(bone, name, key)
            run = in_own_mode(bone, turns[start : stop + 1])[1]
        result[start : stop + 1] = run
        result[start] = np.where(known, given[start], run[0])
        if stop > start:
            last = np.where(np.isnan(given[stop]), run[-1], given[stop])
            steps[start] |= spelled_apart(name, result[start], run[0], run[1])
            steps[stop - 1] |= spelled_apart(name, last, run[-1], run[-2])
    return result, steps


def spelled_apart(name: str, key: FloatArray, made: FloatArray, neighbour: FloatArray) -> bool:
    key = unit(key) if name == "rotation_quaternion" else key
    return bool(np.abs(key - made).max() > _ALIKE + np.abs(made - neighbour).max())
