"""Keeping a large head off the floor while its body stands and bends over."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep, unit
from ...rigs.motion import Motion

# The room that is left under a head, as a share of its height. A simulated bow overshoots.
_ROOM = 0.3
# A body stands if its hips are this share of a leg's length over its ankles.
_STANDING = (0.5, 0.7)
_LIFTS = np.radians(np.arange(0, 61, 2))


def head_up(plan: Motion) -> Motion:
    """The plan with its back bent no further than leaves the head clear."""
    skeleton, at = plan.skeleton, plan.positions
    if not skeleton.shape or (head := skeleton.shape.parts.get("head")) is None:
        return plan
    world, waist = plan.world_rotations, at[:, smpl.SPINE1]
    levers = head @ rot.inverse(world[:, smpl.HEAD]) + (at[:, smpl.HEAD] - waist)[:, None]
    lowest = _ROOM * np.ptp(head[:, 2]) - waist[:, 2:]
    if (levers[..., 2] >= lowest).all():
        return plan
    ahead = unit(levers.mean(axis=1) * [1, 1, 0])
    heights = np.multiply.outer(levers[..., 2], np.cos(_LIFTS))
    heights += np.multiply.outer(rot.rotate(levers, ahead), np.sin(_LIFTS))
    lifts = _LIFTS[np.minimum(heights.min(axis=1), lowest).argmax(axis=1)]
    over_feet = at[:, smpl.HIPS, 2].mean(axis=1) - at[:, smpl.ANKLES, 2].min(axis=1)
    over_feet /= smpl.leg_length(skeleton)
    lifts *= smoothstep((over_feet - _STANDING[0]) / np.ptp(_STANDING))
    lifts = gaussian_filter1d(maximum_filter1d(lifts, 5), 2, mode="nearest")
    turns, above = np.cross(ahead, (0, 0, 1)) * lifts[:, None], skeleton.below(smpl.SPINE1)
    world = world.copy()
    world[:, above] = rot.from_rotvec(turns)[:, None] @ world[:, above]
    return plan.with_world_rotations(world)
