"""Paths, velocities and far keys as the few goals that DiP can be given for one plan."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, unit
from ...rigs.motion import Motion
from ..pin.goals import FARTHEST, Goal
from ..pin.paths import ground_path
from .waypoints import TRAVELLING, Gait, ground_velocity

# In m/s^2, m/s and radians a plan, for the default character.
_ACCELERATION, _CATCHING_UP, _MOST_TURN = 1.2, 1.0, np.radians(160)
# The acceleration grows by this many m/s^2 for each m/s of change: a run sets off harder.
_URGENCY = 0.6
_TANGENT_FRAMES = 5
_RUN_UP_FRAMES, _STOPPING_FRAMES, _FRAMES_A_METRE_DOWN = 15, 14, 60
# In m/s: the change of velocity that the model makes for a key unaided, and the slowest stride.
_ON_COURSE, _SLOWEST_STRIDE = 0.4, 0.6
_WALKING_HEIGHT = 0.98


def along(past: Motion, path: Goal, horizon: int, gait: Gait) -> list[Goal]:
    """Goals in the middle and at the end of a plan that keep the pelvis on a path, facing on."""
    here, size = past.root[-1], smpl.size(past.skeleton)
    last = min(path.stop, horizon) - 1
    index = last - path.start
    near = path.positions[max(index - _TANGENT_FRAMES, 0) : index + _TANGENT_FRAMES + 1]
    velocity = np.nan_to_num(near[-1] - near[0])[:2] * past.fps / max(len(near) - 1, 1)
    speed = float(np.linalg.norm(velocity))
    covered = np.linalg.norm(
        np.nan_to_num(np.diff(path.positions[: index + 1, :2], axis=0)), axis=1
    )

    goals = []
    for frame in sorted({min(max(horizon // 2 - 1, path.start), last), last}):
        position = path.positions[frame - path.start].copy()
        way = np.nan_to_num(position - here)[:2]
        most = covered[: frame - path.start].sum() + (
            (_CATCHING_UP * size * (frame + 1) + speed * (path.start + 1)) / past.fps
        )
        if (short := np.linalg.norm(way) - most) > 0:
            # The path is too far off to be joined in this plan.
            position[:2] -= unit(way) * short
            velocity = way
        heading = np.nan
        if frame == last and np.linalg.norm(velocity) > TRAVELLING / 2 * size:
            turn = rot.wrap(rot.bearing(velocity) - gait.bearing - past.headings[-1])
            most = _MOST_TURN * min(2 * (frame + 1) / horizon, 1)
            heading = float(past.headings[-1] + np.clip(turn, -most, most))
        goals.append(Goal(smpl.PELVIS, frame, position, heading))
    return goals


def toward(path: Goal, horizon: int, gait: Gait) -> list[Goal]:
    """Goals for a path that does not lead the whole body in this plan."""
    last = len(path.positions) - 1
    if path.start < horizon:
        index = int(np.clip(horizon * 2 // 3 - path.start, 0, last))
        return [path.at(index)]
    index = min(2 * _TANGENT_FRAMES, last)
    first, later = path.positions[[0, index]]
    way, heading = np.nan_to_num(later - first)[:2], np.nan
    if path.joint == smpl.PELVIS and np.linalg.norm(way) > 0.05:
        heading = float(rot.bearing(way)) - gait.bearing
    # The second goal says that the walk is not to stop on the first.
    return [Goal(path.joint, path.start, first, heading), path.at(index)]


def holding(past: Motion, velocity: FloatArray, horizon: int) -> Goal:
    """The pelvis's way as it changes to a velocity and then holds it."""
    now, frames = ground_velocity(past), np.arange(1, 2 * horizon + 1)
    change = velocity - now
    hardest = _ACCELERATION * smpl.size(past.skeleton) + _URGENCY * np.linalg.norm(change)
    most = hardest * frames[:, None] / past.fps
    speeds = now + capped(change, most)
    return ground_path(past.root[-1, :2] + np.cumsum(speeds, axis=0) / past.fps)


def approach(past: Motion, key: Motion, frame: int, horizon: int, gait: Gait) -> list[Goal]:
    """Where to be shortly before a key: running up to a stride, or standing on its feet.

    It is empty for a key that the model can see and has only to carry on to.
    """
    size, heading = smpl.size(key.skeleton), float(key.headings[0])
    way, seconds = (key.root[0] - past.root[-1])[:2], (frame + 1) / past.fps
    stride = is_mid_stride(key)
    coasted = ground_velocity(past) * seconds * (1 if stride else 0.5)
    on_course = np.linalg.norm(way - coasted) < _ON_COURSE * size * seconds
    if frame < horizon or (frame < FARTHEST and on_course):
        return []
    if stride:
        speed = max(float(np.linalg.norm(way)) / seconds, _SLOWEST_STRIDE * size)
        run_up = speed * _RUN_UP_FRAMES / past.fps * rot.forward(heading + gait.bearing)
        place, early = key.root[0] - run_up, _RUN_UP_FRAMES
    else:
        drop = max(0.9 * key.skeleton.offsets[0, 2] - key.root[0, 2], 0) / size
        place = key.positions[0, smpl.ANKLES].mean(axis=0) if drop else key.root[0]
        early = _STOPPING_FRAMES + round(_FRAMES_A_METRE_DOWN * min(drop, 0.4))
    early = min(early, frame // 2)
    return [Goal(smpl.PELVIS, frame - early, place * [1, 1, np.nan], heading)]


def level(waypoint: Goal, past: Motion, key: Motion) -> Goal:
    """The waypoint with a height, or with no text the model would crouch or jump on a whim."""
    standing = _WALKING_HEIGHT * past.skeleton.offsets[0, 2]
    height = min(max(past.root[-1, 2], key.root[0, 2]), standing)
    travels = np.linalg.norm((key.root[0] - past.root[-1])[:2]) > smpl.size(past.skeleton)
    position = np.append(waypoint.position[:2], standing if travels else height)
    return replace(waypoint, positions=position)


def is_mid_stride(key: Motion) -> bool:
    """Whether an upright pose has its feet far apart along its heading, or one off the floor."""
    size = smpl.size(key.skeleton)
    ahead = key.positions[0, smpl.ANKLES] @ rot.forward(key.headings[0]) / size
    heights = smpl.sole_positions(key)[0, ..., 2].min(axis=-1) / size
    upright = key.root[0, 2] > 0.75 * key.skeleton.offsets[0, 2]
    return bool(upright and (np.ptp(ahead) > 0.3 or heights.max() > 0.015))
