"""A plan's goals as the target of the published network, which is always on its last frame.

It is only given a set of rows that it was trained on, which is mostly one joint with a heading.
Pinning lands every goal on its own frame afterwards.
"""

from collections.abc import Sequence

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, interpolate, unit
from ..pin.goals import Goal
from ..steering.waypoints import Gait

Sets = tuple[frozenset[int], ...]

# The rows are these joints, then the pelvis's ground position, then the heading.
JOINTS = [smpl.PELVIS, *smpl.TOES, *smpl.WRISTS, smpl.HEAD]
PELVIS, GROUND, HEADING = 0, len(JOINTS), len(JOINTS) + 1
ROWS = HEADING + 1
ROW_NAMES = (*(smpl.NAMES[joint] for joint in JOINTS), "traj", "heading")
# In metres: the pelvis counts as staying on a place that it is this near to.
_STAYING = 0.25


def sets_of(*lists: str) -> Sets:
    """Sets of rows, each from its names with commas between."""
    return tuple(frozenset(map(ROW_NAMES.index, filter(None, x.split(",")))) for x in lists)


def _with_heading(*names: str) -> Sets:
    return sets_of(*(f"{name},heading" for name in names))


def any_sets() -> Sets:
    """What is ever sent, for a network that was trained on rows drawn at random."""
    return sets_of("", *ROW_NAMES) + _with_heading(*ROW_NAMES[:HEADING])


# What the multi-target checkpoint is reported to know, for a file that does not say.
UNNAMED_SETS = _with_heading("traj", *ROW_NAMES[: JOINTS.index(smpl.HEAD)])
# By the values of the authors' option `target_joint_names`.
NAMED_SETS = {
    "DIMP_FINAL": UNNAMED_SETS + sets_of(""),
    "DIMP_FULL": UNNAMED_SETS + sets_of("pelvis,head"),
    "DIMP_SLIM": _with_heading("traj", "pelvis", "left_wrist", "left_foot")
    + sets_of("pelvis,head"),
    "DIMP_BENCH": sets_of("pelvis,heading", "pelvis,head"),
    "PURE_T2M": sets_of(""),
}


def target_rows(
    goals: Sequence[Goal], frames: int, pose: FloatArray, gait: Gait, step: float, sets: Sets
) -> FloatArray:
    """Rows of (x, y, z, valid) with Y up, shape (ROWS, 4). All zeros tell it nothing.

    Args:
        goals: As seen from the plan's start, with Z up.
        frames: The plan's length.
        pose: The joints' present positions, which give whatever the goals leave free.
        step: The farthest that the body goes in a frame when it walks on past a goal.
        sets: Those that the network was trained on.
    """
    goals = sorted(goals, key=lambda goal: goal.frame)
    known = frozenset().union(*sets)
    main, ground, places = _asked(goals, frames, pose, step, known)
    headings = [g.heading for g in goals if g.frame < frames and not np.isnan(g.heading)]
    if main is None and not headings:
        return np.zeros((ROWS, 4))
    wanted = {*([] if main is None else [main]), *([HEADING] if headings else [])}
    # The pelvis and its place on the ground can each stand in for the other.
    needed = {HEADING} if main is None else {PELVIS, GROUND} if main in (PELVIS, GROUND) else {main}
    chosen = min(
        (rows for rows in sets if rows & needed),
        key=lambda rows: (len(wanted - rows), len(rows - wanted - {GROUND}), len(rows)),
        default=frozenset(),
    )
    travels = np.linalg.norm(ground) > _STAYING
    facing = float(rot.wrap(rot.bearing(ground) - gait.bearing)) if travels else 0.0
    rows = np.zeros((ROWS, 4))
    for row in chosen - {HEADING}:
        free = np.append(ground, 0) + (pose[JOINTS[row]] if row != GROUND else 0)
        rows[row] = *(places.get(row, free) @ rot.Y_UP_TO_Z_UP), 1
    if HEADING in chosen:
        rows[HEADING] = headings[-1] if headings else facing, 0, 0, 1
    return rows


def _asked(
    goals: list[Goal], frames: int, pose: FloatArray, step: float, known: frozenset[int]
) -> tuple[int | None, FloatArray, dict[int, FloatArray]]:
    """The row that matters most, the pelvis's ground position at the end, and that row's place."""
    placed = [goal for goal in goals if goal.is_placed]
    near = [goal for goal in placed if goal.frame < frames]
    body = [goal for goal in near if goal.joint == smpl.PELVIS]
    limbs = [g for g in near if g.joint in JOINTS[1:] and JOINTS.index(g.joint) in known]
    ground = np.zeros(2)
    if any(goal.joint == smpl.PELVIS for goal in placed):
        ground = _ground(placed, frames, step)
    travels = any(np.linalg.norm(goal.position[:2]) > _STAYING for goal in body)
    if limbs and not (travels and body[-1].frame >= limbs[-1].frame):
        goal, row = limbs[-1], JOINTS.index(limbs[-1].joint)
        return (
            row,
            ground,
            {row: np.where(np.isnan(goal.position), pose[goal.joint], goal.position)},
        )
    stays = [g.position[2] for g in body if np.linalg.norm(g.position[:2] - ground) < _STAYING]
    if heights := [height for height in stays if not np.isnan(height)]:
        return PELVIS, ground, {PELVIS: np.append(ground, heights[-1])}
    return GROUND if body else None, ground, {}


def _ground(placed: list[Goal], frames: int, step: float) -> FloatArray:
    """Where the pelvis is on the last frame, if it goes evenly from goal to goal."""
    body = [goal for goal in placed if goal.joint == smpl.PELVIS]
    times = [-1, *(goal.frame for goal in body)]
    places = np.array([(0, 0), *(goal.position[:2] for goal in body)])
    ground = interpolate(frames - 1, times, places)
    if len(placed) > 1:
        return ground
    # Steering repeats a goal that is to be stopped on, so one that is alone is walked through.
    pace = min(float(np.linalg.norm(ground)) / max(times[1] + 1, 1), step)
    return ground + unit(ground) * pace * max(frames - 1 - times[1], 0)
