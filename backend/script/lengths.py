"""How long an action needs, and where it leaves the body. Both come from its performances."""

import math
from statistics import median

import numpy as np

from ...rigs import rotations as rot
from ..diffusion.features import FPS
from .moments import Step
from .repertoire import Performance
from .wording import Wording

# The seconds for an action that has no end.
OPEN_SECONDS = 4.0
# In seconds: to get into an action's first pose, to set off and stop, and the longest repetition.
_LEAD, _STARTING, _LONGEST_CYCLE = 0.4, 0.9, 2.0
_TURN_RATE = math.radians(140)
# The seconds to get from one posture into another, by way of standing.
_CHANGES = {"standing": 0.0, "seated": 2.6, "crouched": 2.6, "lying": 5.0}


def usual(wording: Wording, step: Step, posture: str) -> list[Performance]:
    """Its performances that start in a posture, if it has any."""
    each = wording.performances(step.action, step.side)
    return [own for own in each if own.start == posture] or each


def getting_ready(each: list[Performance], posture: str) -> float:
    """The seconds to get into the posture that the performances start in."""
    stays = each[0].start == posture or (posture == "seated" and each[0].is_gesture)
    return 0.0 if stays else _CHANGES[posture] + _CHANGES[each[0].start]


def acting(each: list[Performance], step: Step) -> float | None:
    """The seconds that a step needs where it stands, or None if it has no end."""
    once, count = [own.frames for own in each if not own.loops], step.measures.count
    if step.action is None or not (count or len(once) >= len(each) / 2):
        return None
    if once:
        again = min(median(once), _LONGEST_CYCLE * FPS) if each[0].is_gesture else median(once)
        frames = median(once) + again * ((count or 1) - 1)
    else:
        cycle = min(median(own.period for own in each), _LONGEST_CYCLE * FPS)
        frames = median(own.steady for own in each) + cycle * (count or 1)
    return _LEAD + frames / FPS / step.speed


def climax(each: list[Performance]) -> float:
    """The share of its time after which its limb is farthest out."""
    lead = _LEAD * FPS
    return float(median((own.climax + lead) / (own.frames + lead) for own in each))


def pace(each: list[Performance], step: Step) -> float:
    """A gait's, in m/s for the default character."""
    speeds = [math.hypot(*own.velocity) for own in each if own.kind == "travel"]
    return max(float(median(speeds)), 0.1) * step.speed * step.size


def aside(each: list[Performance], side: int) -> float:
    """How far to the left of its heading a gait goes: a whole number of quarter turns."""
    own = next(own for own in each if own.kind == "travel")
    x, y = own.velocity
    x = math.copysign(x, side) if side else x
    return float(round(float(rot.bearing([x, y])) / (np.pi / 2)) * np.pi / 2)


def going(metres: float, turn: float, speed: float) -> float:
    """The seconds to turn by so many radians and to go that far, from a stand to a stand."""
    return _STARTING + metres / speed + abs(turn) / _TURN_RATE


def travel(each: list[Performance], side: int) -> tuple[float, float, float]:
    """Where one performance leaves the body, and its turn, as seen from its start."""
    flips = [-1 if side and own.side == -side else 1 for own in each]
    ends = np.array([own.travel for own in each]) * [[flip, 1, flip] for flip in flips]
    x, y, turn = np.median(ends, axis=0)
    return float(x), float(y), float(turn)
