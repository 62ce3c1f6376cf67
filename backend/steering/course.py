"""The course: where the pelvis is to go over the ground, and when. Every engine follows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, excess
from ...rigs.ik import limb_of
from ...rigs.motion import Motion
from ..pin.goals import FARTHEST, Goal
from ..pin.paths import ground_path
from .directions import Directions

# In metres for the default character: how far over the ground a joint goes before the body follows.
REACH = {smpl.PELVIS: 0.0, smpl.HEAD: 0.12}
REACH |= dict.fromkeys(smpl.WRISTS, 0.45) | dict.fromkeys(smpl.TOES, 0.3)
# A hand on a path is kept within this share of its arm, but is free for this far from its shoulder.
_EASY_ARM, _LEAST_ARM_SLACK = 0.85, 0.18
# The pelvis's own goals decide where to stand for this many frames around them.
_SWAY_FRAMES = 15


@dataclass(frozen=True, eq=False)
class Course:
    """Its goals are the pelvis's, in the order of time.

    Attributes:
        places: Where to be on single frames, and perhaps which way to face.
        paths: Where to be on every frame of a range.
        velocity: To hold, in m/s. While there is one, nothing beyond the plan has a say.
    """

    places: list[Goal]
    paths: list[Goal]
    velocity: FloatArray | None


def course_of(
    past: Motion, asked: Directions, horizon: int, reach: Mapping[int, float] = REACH
) -> Course:
    """Where the body has to go for its goals, paths and velocity, planning ``horizon`` frames."""
    placed = [path for path in asked.paths if path.is_placed]
    paths = [path for path in placed if path.joint == smpl.PELVIS]
    limbs = [path for path in placed if path.joint != smpl.PELVIS]
    goals = asked.goals + [path.at(0) for path in limbs if path.start >= horizon]
    if asked.velocity is not None:
        goals = [goal for goal in goals if goal.frame < horizon]
    elif present := [path for path in limbs if path.start < horizon]:
        until = min(max(path.stop for path in present), FARTHEST)
        arrivals = (goal.frame for goal in goals if goal.joint == smpl.PELVIS and goal.is_placed)
        if min(arrivals, default=np.inf) >= until and all(p.start >= horizon for p in paths):
            paths.insert(0, _leashed(past, present, horizon, reach))
    return Course(_places(past, goals, paths, reach), paths, asked.velocity)


def _places(
    past: Motion, goals: list[Goal], paths: list[Goal], reach: Mapping[int, float]
) -> list[Goal]:
    """For each goal, the nearest place to the one before from which it is in reach."""
    own = [goal for goal in goals if goal.joint == smpl.PELVIS and goal.is_placed] + paths
    at, size, places = past.root[-1, :2], smpl.size(past.skeleton), dict[float, Goal]()
    for goal in sorted(goals + paths, key=lambda goal: (goal.frame, goal.joint)):
        led = goal.joint != smpl.PELVIS and any(
            each.start - _SWAY_FRAMES < goal.frame < each.stop + _SWAY_FRAMES for each in own
        )
        away = np.nan_to_num(goal.positions[-1, :2] - at) * (not led)
        step, heading = excess(away, size * reach[goal.joint]), goal.heading
        if np.isnan(heading) and goal.frame in places:
            heading = places[goal.frame].heading
        if np.isnan(heading) and goal.joint in smpl.WRISTS and step.any():
            heading = float(rot.bearing(away))
        at = at + step
        if goal not in paths and ((goal.is_placed and not led) or not np.isnan(heading)):
            places[goal.frame] = Goal(smpl.PELVIS, goal.frame, np.append(at, np.nan), heading)
    return list(places.values())


def _leashed(past: Motion, paths: Sequence[Goal], horizon: int, reach: Mapping[int, float]) -> Goal:
    """The pelvis's way if it moves only when the other joints' paths would get out of reach."""
    size, rest = smpl.size(past.skeleton), past.skeleton.rest_positions
    frames = min(max(path.stop for path in paths), 2 * horizon)
    leashes = []
    for path in paths:
        slack, top = np.full(len(path.positions), size * reach[path.joint]), limb_of(path.joint)[0]
        if path.joint in smpl.WRISTS:
            arm = _EASY_ARM * np.linalg.norm(rest[path.joint] - rest[top])
            rise = np.nan_to_num(path.positions[:, 2] - rest[top, 2])
            slack = np.sqrt(np.maximum(arm**2 - rise**2, (size * _LEAST_ARM_SLACK) ** 2))
        aside = rot.rotate(rot.about("Z", past.headings[-1]), rest[top] * [1, 0, 0])
        leashes.append((path.start, (path.positions - aside)[:, :2], slack))

    way = np.empty((frames, 2))
    at = past.root[-1, :2]
    for frame in range(frames):
        for start, places, slack in leashes:
            # A path that has yet to start is approached in the time that is left.
            if (index := max(frame - start, 0)) < len(places):
                away = np.nan_to_num(places[index] - at)
                at = at + excess(away, slack[index]) / max(start - frame + 1, 1)
        way[frame] = at
    return ground_path(gaussian_filter1d(way, 3.0, axis=0, mode="nearest"))
