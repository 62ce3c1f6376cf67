"""Wrist goals as arm poses to inpaint.

The denoiser takes a wrist that has moved without its arm for noise, and puts it back.
"""

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.ik import reach
from ...rigs.motion import Motion, concatenate
from ..physics.policy.observation import columns
from ..physics.policy.sensor import sense_poses
from .plan import Plan
from .states import POINTS, SIZE, SPOT


def reaching(
    body: Motion, plan: Plan, point: int, places: FloatArray, shares: FloatArray
) -> FloatArray:
    """States in which only one arm is set, and only where its share is above 0. NaN is free.

    Args:
        body: One pose, whose trunk stands for that of every state.
        point: The wrist, among `POINTS`.
        shares: How far each state's wrist goes from where it is planned to its place.
    """
    name, used = POINTS[point], np.flatnonzero(shares)
    planned = plan.points[used, point]
    goals = planned + shares[used, None] * np.nan_to_num(places[used] - planned)
    posed = concatenate([body.moved(turn=turn) for turn in plan.headings[used] - body.headings[0]])
    posed = posed.moved(plan.points[used, 0] - posed.root)
    senses, _ = sense_poses(reach(posed, smpl.NAMES.index(name), goals))
    side = name.removesuffix("wrist")
    arm = columns(f"angle_{side}shoulder", f"angle_{side}elbow", f"place_{name}")
    states = np.full((len(shares), SIZE), np.nan)
    states[used[:, None], SPOT.stop + arm] = senses[:, arm]
    return states
