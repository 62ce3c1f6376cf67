"""A plan's goals as the target of the published network, which is always on its last frame.

The authors list one joint with a heading as what it can be asked, so that is the most it is given.
Pinning lands every goal on its own frame afterwards.
"""

from collections.abc import Sequence

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ..pin.goals import Goal

# The rows are these joints, then the pelvis's ground position, then the heading.
JOINTS = [smpl.PELVIS, *smpl.TOES, *smpl.WRISTS, smpl.HEAD]
GROUND, HEADING = len(JOINTS), len(JOINTS) + 1
ROWS = HEADING + 1
# In metres: the pelvis counts as staying on a place that it is this near to.
_STAYING = 0.25


def target_rows(goals: Sequence[Goal], frames: int, pose: FloatArray, step: float) -> FloatArray:
    """Rows of (x, y, z, valid) with Y up, shape (ROWS, 4).

    Args:
        goals: As seen from the plan's start, with Z up.
        frames: The plan's length.
        pose: The joints' present positions, which give a height that a goal leaves free.
        step: The farthest that the body goes in a frame when it walks on past a goal.
    """
    rows = np.zeros((ROWS, 4))
    goals = sorted(goals, key=lambda goal: goal.frame)
    near = [goal for goal in goals if goal.frame < frames]
    if headings := [goal.heading for goal in near if not np.isnan(goal.heading)]:
        rows[HEADING] = headings[-1], 0, 0, 1
    limbs = [goal for goal in near if goal.is_placed and goal.joint != smpl.PELVIS]
    body = [goal for goal in near if goal.is_placed and goal.joint == smpl.PELVIS]
    travels = any(np.linalg.norm(goal.position[:2]) > _STAYING for goal in body)
    if limbs and not (travels and body[-1].frame >= limbs[-1].frame):
        goal = limbs[-1]
        row = JOINTS.index(goal.joint)
        place = np.where(np.isnan(goal.position), pose[goal.joint], goal.position)
    elif body:
        ground = _ground([goal for goal in goals if goal.is_placed], frames, step)
        stays = [g.position[2] for g in body if np.linalg.norm(g.position[:2] - ground) < _STAYING]
        heights = [height for height in stays if not np.isnan(height)]
        row = JOINTS.index(smpl.PELVIS) if heights else GROUND
        place = np.append(ground, heights[-1] if heights else 0)
    else:
        return rows
    rows[row] = *(place @ rot.Y_UP_TO_Z_UP), 1
    return rows


def _ground(placed: list[Goal], frames: int, step: float) -> FloatArray:
    """Where the pelvis is on the last frame, if it goes evenly from goal to goal."""
    body = [goal for goal in placed if goal.joint == smpl.PELVIS]
    times = [-1, *(goal.frame for goal in body)]
    places = np.array([(0, 0), *(goal.position[:2] for goal in body)])
    ground = np.array([np.interp(frames - 1, times, axis) for axis in places.T])
    if len(placed) > 1:
        return ground
    # Steering repeats a goal that is to be stopped on, so one that is alone is walked through.
    pace = min(float(np.linalg.norm(ground)) / max(times[1] + 1, 1), step)
    return ground + unit(ground) * pace * max(frames - 1 - times[1], 0)
