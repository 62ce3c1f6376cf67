"""Some of a BVH file's frames as keys."""

from dataclasses import replace

import numpy as np

from .. import rotations as rot
from ..arrays import FloatArray, IntArray
from .bvh import Bvh
from .bvh_text import POSITIONS


def brackets(count: int, kept: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
    """For each frame: which of the kept ones lie before and after it, and how far between it is."""
    at = np.interp(np.arange(count), kept, np.arange(len(kept)))
    before = at.astype(int)
    return before, np.minimum(before + 1, len(kept) - 1), at - before


def interpolated(bvh: Bvh, kept: IntArray) -> Bvh:
    """The file with nothing left of any frames but the kept ones, which are given in order.

    Positions run straight from one to the next, and joints turn the shortest way.
    """
    before, after, share = brackets(len(bvh.values), kept)
    keys = bvh.values[kept]
    values = keys[before] + share[:, None] * (keys[after] - keys[before])
    start = 0
    for channels in bvh.channels:
        turns = {start + i: name[0] for i, name in enumerate(channels) if name not in POSITIONS}
        columns, order, start = list(turns), "".join(turns.values()), start + len(channels)
        angles = np.radians(keys[:, columns])
        if len(order) == len(set(order)) == 3:
            poses = rot.from_euler(angles, order)
            between = rot.to_euler(rot.slerp(poses[before], poses[after], share), order)
        else:
            between = angles[before] + share[:, None] * rot.wrap(angles[after] - angles[before])
        values[:, columns] = np.degrees(between)
    values[kept] = keys
    return replace(bvh, values=values)
