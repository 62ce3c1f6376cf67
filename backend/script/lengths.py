"""How long an action needs, and where it leaves the body. Both come from its performances."""

import math
from statistics import median

import numpy as np

from ...bridge._limits import MAX_COUNT
from ...rigs import rotations as rot
from ..diffusion.features import FPS
from ..steering.directions import Notes
from .moments import Step
from .notes import Noting
from .repertoire import Performance
from .wording import Wording

# The seconds for an action that has no end.
OPEN_SECONDS = 4.0
# In seconds: to get into an action's first pose, and to set off and stop.
_LEAD, _STARTING = 0.4, 0.9
# So many performances are rehearsed to time a count.
_SAMPLED = 3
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


def acting(wording: Wording, step: Step, posture: str) -> float | None:
    """The seconds that a step needs where it stands, or None if it has no end."""
    each = usual(wording, step, posture)
    frames = [own.frames for own in each if not own.loops]
    frames = frames if len(frames) >= len(each) / 2 else []
    if step.action and step.measures.count:
        casting, notes = wording.casting, Notes(min(step.measures.count, MAX_COUNT))
        noting = Noting(casting, wording.rehearse, notes, 0, np.random.default_rng(0))
        options = [o for o in casting.options(step.action) if casting.performances[o // 2] in each]
        counted = map(noting.needs, sorted({option // 2 * 2 for option in options})[:_SAMPLED])
        frames = [*filter(None, counted)] or frames
    return _LEAD + median(frames) / FPS / step.speed if frames and step.action else None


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
