"""What a simulation runs under. Times are in seconds from the body's starting pose."""

from dataclasses import dataclass

import numpy as np

from ...bridge.directions import Limp
from ...bridge.handling import handled_by
from ...bridge.shot import Shot
from ...rigs.arrays import BoolArray, FloatArray, smoothstep
from .anatomy import GRAVITY, MASS
from .geoms import body_size


@dataclass(frozen=True)
class Force:
    """A steady push, in newtons in the world, on the middle of the part that a joint moves."""

    joint: str
    start: float
    end: float
    newtons: tuple[float, float, float]


@dataclass(frozen=True)
class LimpSpan:
    """A limp range, with the times of its start and its end."""

    start: float
    end: float
    limp: Limp

    def amounts(self, starts: FloatArray) -> FloatArray:
        """How limp the body is on the frames that start at these times."""
        since, limp = starts - self.start + 1e-8, self.limp
        eased = smoothstep(since / max(limp.seconds, 1e-9))
        return np.asarray(limp.amount * eased * (starts < self.end - 1e-8))


@dataclass(frozen=True)
class Conditions:
    """The world and the body, beyond the skeleton and the props.

    Attributes:
        strength: A factor on every torque limit.
        mass: In kilograms. Torque limits grow with it. ``None`` takes it from the body's size.
        assist: The start and end of each span in which the final tracker may use assist.
        gestures: Those of each span in which the upper body acts a layer.
        handled: The props that may be taken hold of. Of those, the ``slid`` are pushed or pulled.
    """

    gravity: float = GRAVITY
    strength: float = 1.0
    mass: float | None = None
    pushes: tuple[Force, ...] = ()
    assist: tuple[tuple[float, float], ...] = ()
    limp: tuple[LimpSpan, ...] = ()
    gestures: tuple[tuple[float, float], ...] = ()
    handled: frozenset[str] = frozenset()
    slid: frozenset[str] = frozenset()

    def impulse(self, start: float, end: float) -> FloatArray:
        """What the pushes give the body between two times, along X and Y, in N s."""
        shares = [max(min(push.end, end) - max(push.start, start), 0) for push in self.pushes]
        return np.asarray(shares @ np.reshape([push.newtons for push in self.pushes], (-1, 3)))[:2]

    def pushed(self, times: FloatArray, after: float) -> BoolArray:
        """Whether each time lies in a push, or in so many seconds after one."""
        starts, ends = np.reshape([(push.start, push.end) for push in self.pushes], (-1, 2)).T
        return np.asarray(((starts < times[:, None]) & (times[:, None] < ends + after)).any(axis=1))

    def has_gesture(self, start: float, end: float) -> bool:
        return any(first < end and start < last for first, last in self.gestures)

    def allow_assist(self, starts: FloatArray, seconds: float) -> BoolArray:
        """Whether the ``seconds`` after each of these times lie wholly where assist is allowed."""
        allowed, reached = np.zeros(len(starts), dtype=bool), -np.inf
        for start, end in sorted(self.assist):
            # Spans that meet count as one, since a frame may lie across the seam.
            if start > reached + 1e-8:
                first = start
            reached = max(reached, end)
            allowed |= (starts > first - 1e-8) & (starts + seconds < reached + 1e-8)
        return allowed


ORDINARY = Conditions()


def body_mass(shot: Shot) -> float:
    return shot.mass or MASS * body_size(shot.character) ** 3


def start_frame(shot: Shot) -> int:
    """The frame of the body's starting pose, at which the tracker's clock reads zero."""
    return shot.frames[0] - (shot.motion is None)


def conditions_of(shot: Shot) -> Conditions:
    def seconds(frame: int) -> float:
        return (frame - start_frame(shot)) / shot.fps

    return Conditions(
        shot.gravity,
        shot.strength,
        shot.mass,
        pushes=tuple(
            Force(push.joint, seconds(push.frame), seconds(push.frame) + push.seconds, push.force)
            for push in shot.pushes
        ),
        assist=tuple((seconds(first - 1), seconds(last)) for first, last in shot.assist),
        limp=tuple(
            LimpSpan(seconds(each.frames[0] - 1), seconds(each.frames[1]), each)
            for each in shot.limp_ranges
        ),
        gestures=tuple((seconds(b.frames[0] - 1), seconds(b.frames[1])) for b in shot.layers),
        handled=frozenset(shot.handled),
        slid=frozenset(handled_by(shot.beats, ("push", "pull"))),
    )
