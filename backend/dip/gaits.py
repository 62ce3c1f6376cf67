"""Getting about: which gait suits the way to a goal, and holding a line where there is none."""

from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.foot_solver import pin
from ..pin.goals import Goal
from ..script.cues import Casting, Cue
from ..script.repertoire import Performance
from ..steering.waypoints import TRAVELLING, Gait, ground_velocity
from .codes import LOCOMOTION

# One of these is changed for another of its family when the pace asks for it.
_WALKS, _RUNS = ["walk slowly", "walk", "walk quickly"], ["jog", "run", "sprint"]
# Slower than this, in m/s, or farther aside than this, a body shuffles and does not stride.
_SLOWEST_STRIDE, _MOST_ASIDE = 0.5, np.radians(75)
# A gait is kept until another is nearer to the pace by this factor.
_LOYALTY = 1.2
# A body that is off its line heads back to it over so many plans, and at no more than this angle.
_RETURN_PLANS, _MOST_RETURN, _MOST_CORRECTION = 3, np.radians(5), np.radians(30)
# The most that one plan is moved to keep its place, in radians and metres.
_MOST_SWIVEL, _MOST_SHIFT = np.radians(20), 0.08
_SWAY_KEPT = 0.5


def cast_gait(performance: Performance, mirrored: bool = False) -> Gait:
    if performance.kind != "travel":
        return Gait(0.0, 0.0)
    x, y = performance.velocity
    quarter_turns = round(float(rot.bearing([-x if mirrored else x, y])) / (np.pi / 2))
    return Gait(max(float(np.hypot(x, y)), TRAVELLING + 0.01), quarter_turns * np.pi / 2)


def is_plain(performance: Performance) -> bool:
    return performance.action in _WALKS + _RUNS


class Paces:
    """The plain gaits of one take: one performance of each, chosen when it is first needed."""

    def __init__(self, casting: Casting) -> None:
        self._casting = casting
        self._chosen: dict[str, Cue] = {}
        self._last: Cue | None = None

    def toward(
        self, past: Motion, goals: list[Goal], asked: Cue | None, rng: np.random.Generator
    ) -> Cue:
        """The cue with which to meet the pelvis's goals.

        Args:
            asked: The beat's own gait, if it has one. One with character or notes is always kept.
        """
        performances, names = self._casting.performances, _WALKS + _RUNS
        noted = asked is not None and (asked.tempo != 1 or asked.sizing is not None)
        if asked and not noted:
            name = performances[asked.index].action
            if name not in names:
                return asked
            self._chosen[name], names = asked, _WALKS if name in _WALKS else _RUNS
        placed = [goal for goal in goals if goal.joint == smpl.PELVIS and goal.is_placed]
        if not placed:
            return asked or Cue(0, LOCOMOTION)
        placed, size = sorted(placed, key=lambda goal: goal.frame), smpl.size(past.skeleton)
        ways = [np.nan_to_num(goal.position - past.root[-1])[:2] for goal in placed]
        # A place that is asked for twice is one to stop on.
        stops = len(placed) > 1 and np.allclose(ways[0], ways[1])
        way, frames = ways[0], placed[int(stops)].frame + 1
        pace = float(np.linalg.norm(way)) * past.fps / frames / size
        if asked and noted:
            return _in_stride(asked, pace / cast_gait(performances[asked.index]).pace)
        pace *= not stops or pace > 1.5 * _SLOWEST_STRIDE
        aside = abs(rot.wrap(rot.bearing(way) - past.headings[-1]))
        striding = np.linalg.norm(ground_velocity(past)) / size > 2.5 * _SLOWEST_STRIDE
        cues = [cue for name in names if (cue := self._cue(name, rng))]
        if not cues or (not striding and (pace < _SLOWEST_STRIDE or aside > _MOST_ASIDE)):
            return Cue(0, LOCOMOTION)

        def unsuited(cue: Cue) -> float:
            ratio = abs(np.log(max(pace, 0.1) / cast_gait(performances[cue.index]).pace))
            return float(ratio - np.log(_LOYALTY) * (cue == (self._last or asked)))

        self._last = min(cues, key=unsuited)
        return self._last

    def _cue(self, name: str, rng: np.random.Generator) -> Cue | None:
        if name in self._chosen:
            return self._chosen[name]
        options = self._casting.options(name)
        options = [o for o in options if self._casting.performances[o // 2].kind == "travel"]
        if options:
            option = int(rng.choice(options))
            self._chosen[name] = Cue(0, option // 2, bool(option % 2))
        return self._chosen.get(name)


def _in_stride(cue: Cue, pace: float) -> Cue:
    """A resized gait that keeps its stride and changes its tempo, for a share of its own pace."""
    size = cue.sizing.travel if cue.sizing else 1.0
    slowest, fastest = sorted([cue.tempo, cue.tempo / size])
    return replace(cue, tempo=float(np.clip(pace / size, slowest, fastest)))


@dataclass(frozen=True, eq=False)
class Bearing:
    """A straight line over the ground, from where a gait set off."""

    origin: FloatArray
    bearing: float

    def moved(self, shift: FloatArray, turn: float) -> "Bearing":
        """As by `Motion.moved`. A height that is NaN stays so."""
        ground = rot.about("Z", turn)[:2, :2] @ self.origin[:2]
        return Bearing(np.append(ground, self.origin[2]) + shift, self.bearing + turn)


def on_line(past: Motion, planned: Motion, line: Bearing) -> Motion:
    """A plan turned gently toward a line, so that small errors do not add up to a curve."""
    # Feet that slide sideways in a plan will move the body aside instead, once they are planted.
    walked = pin(planned).root
    way = (walked[-1] - walked[len(planned) // 8])[:2]
    if np.linalg.norm(way) < TRAVELLING * smpl.size(past.skeleton):
        return planned
    aside = rot.rotate(rot.about("Z", -line.bearing), past.root[-1] - line.origin)[0]
    back = np.clip(-aside / (_RETURN_PLANS * np.linalg.norm(way)), -_MOST_RETURN, _MOST_RETURN)
    turn = 1.5 * rot.wrap(line.bearing + back - rot.bearing(way))
    turn = np.clip(turn, -_MOST_CORRECTION, _MOST_CORRECTION)
    return _turned(past, planned, float(turn))


def in_place(past: Motion, planned: Motion, line: Bearing) -> Motion:
    """A plan drawn gently back to where a line starts, for a body that its feet do not hold.

    A line that starts at no height leaves the plan's own.
    """
    turn = np.clip(rot.wrap(line.bearing - planned.headings[-1]), -_MOST_SWIVEL, _MOST_SWIVEL)
    turned, shares = _turned(past, planned, float(turn)), np.linspace(0, 1, len(planned) + 1)[1:]
    back = np.clip(line.origin - past.root[-1], -_MOST_SHIFT, _MOST_SHIFT)
    own, straight = turned.root - past.root[-1], np.outer(shares, back)
    # What is left of the plan's own way is its sway, and that does not add up from plan to plan.
    sway = (own - np.outer(shares, own[-1])) * _SWAY_KEPT
    return turned.moved(np.nan_to_num(straight + sway - own))


def _turned(past: Motion, planned: Motion, turn: float) -> Motion:
    turns = rot.about("Z", turn * np.arange(1, len(planned) + 1) / len(planned))
    steps = rot.rotate(turns, np.diff(planned.root, axis=0, prepend=past.root[-1:]))
    rotations = planned.rotations.copy()
    rotations[:, 0] = turns @ rotations[:, 0]
    return replace(planned, root=past.root[-1] + steps.cumsum(axis=0), rotations=rotations)
