"""Waypoints: where to be at the end of this plan, on the way to a goal that lies beyond it.

The model follows a target within its own second far better than a distant one, and cannot know how
the way should be shared between beats.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.motion import Motion, concatenate
from ..pin.goals import Goal
from .course import REACH

# A text with a slower pace than this, in m/s, is something done on the spot.
TRAVELLING = 0.3
_TURN_RATE = np.radians(120)
# Slower than this a walk becomes a shuffle, so the character arrives early and waits.
_SLOWEST = 0.45
# Goals nearer than this are stepped to, without turning toward them.
_NEAR = 0.5
# In m/s.
FASTEST_WALK = 1.8
# In metres: a pelvis that goes lower than this is on its way to the floor.
_LOW_PELVIS = 0.45
# A body slower than this, in m/s, takes so many frames to come up to its plan's pace.
_AT_REST, _EASING_FRAMES = 0.1, 14


@dataclass(frozen=True)
class Gait:
    """How a text travels when it has no target.

    Attributes:
        pace: In m/s for the default character.
        bearing: From the body's heading to the way it goes: 0 is forward, and pi backward.
        on_floor: Whether it goes down to the floor.
    """

    pace: float
    bearing: float
    on_floor: bool = False


def measured_gait(going: Motion) -> Gait:
    """How the default character travels in about a second of its motion."""
    steps = rot.rotate(rot.about("Z", -going.headings[1:]), np.diff(going.root, axis=0))
    velocity = steps.mean(axis=0)[:2] * going.fps
    pace = float(np.linalg.norm(velocity))
    quarter_turns = round(float(rot.bearing(velocity)) / (np.pi / 2)) if pace > TRAVELLING else 0
    return Gait(pace, quarter_turns * np.pi / 2, bool(going.root[:, 2].min() < _LOW_PELVIS))


def waypoint(
    past: Motion, goal: Goal, horizon: int, beats: Sequence[tuple[Gait, float]]
) -> Goal | None:
    """A pelvis goal on the plan's last frame, or None if there is no way to go.

    Args:
        goal: Beyond the plan, on the plan's clock.
        beats: The gait and the number of frames of each beat from now until the goal.
    """
    here, facing = past.root[-1, :2], float(past.headings[-1])
    size, gait = smpl.size(past.skeleton), beats[0][0]
    way = np.nan_to_num(goal.position[:2] - here)
    length = float(np.linalg.norm(way))
    distance = max(length - REACH[goal.joint] * size, 0)
    travels = gait.pace > TRAVELLING
    if np.isnan(goal.position[:2]).all() or (len(beats) > 1 and not travels):
        return None

    bearing = float(rot.bearing(way)) - gait.bearing
    far = float(smoothstep(np.array((length / size - _NEAR) / 0.4)))
    turn = float(rot.wrap(bearing - facing)) * far
    last_turn = float(np.nan_to_num(rot.wrap(goal.heading - facing - turn)))
    most = _TURN_RATE * horizon / past.fps

    # Each beat covers its share of the way, and little of it is covered while turning.
    turning, last_turning = (0.6 * horizon * abs(angle) / most for angle in (turn, last_turn))
    ahead = sum(max(each.pace, 0.05) * frames for each, frames in beats) / max(gait.pace, 0.05)
    moving = max(horizon - min(turning, 0.6 * horizon), 0)
    step = distance * moving / max(ahead - turning - last_turning, moving)
    step = min(max(step, travels * _SLOWEST * size * moving / past.fps), distance)

    arriving = 1 - float(smoothstep(np.array((distance - step) / size / _NEAR)))
    heading = facing + float(np.clip(turn + arriving * last_turn, -most, most))
    position = np.append(here + way * step / max(length, 1e-9), np.nan)
    return Goal(smpl.PELVIS, horizon - 1, position, heading)


def eased_off(past: Motion, planned: Motion) -> Motion:
    """A plan that sets off from rest, slowed at first so that a body has time to lean into it."""
    if np.linalg.norm(ground_velocity(past)) > _AT_REST:
        return planned
    rates = np.minimum(np.arange(1, len(planned) + 1) / _EASING_FRAMES, 1)
    return concatenate([past[-1:], planned]).sample(np.cumsum(rates))


def ground_velocity(past: Motion) -> FloatArray:
    """The pelvis's present velocity over the ground, in m/s."""
    velocity: FloatArray = (past.root[-1] - past.root[-5])[:2] * past.fps / 4
    return velocity
