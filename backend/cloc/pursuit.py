"""Pursuing a course: the next second of a walker who changes pace and turns as the policy does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray, IntArray, capped, interpolate, unit
from ..diffusion.features import FPS
from ..steering.search import distances

# The velocity and the heading that are wanted at a place, so many frames from now. NaN keeps the
# heading as it is.
Command = Callable[[FloatArray, float], tuple[FloatArray, float]]

# How long a change of velocity or heading takes to be mostly done, in seconds.
EASE = 0.4
# In radians a second.
TURN_RATE = 2.5
# In m/s: the least that counts as walking, and the paces with plenty of time and too little.
STROLL, _SLOWEST, _SPRINT = 0.7, 0.9, 3.0
# In m/s: the pace at which to come to a crawl, and the most at which to turn sharply or stop.
CREEP, JOG = 0.85, 2.0
# In m/s: the first pace, and the speed past which each m/s gained allows so many more.
_SETTING_OFF, _UNDER_WAY, _GATHERING = 0.8, 0.55, 2.5
# A run is down to a `JOG` this far from its stop, in metres, and sheds 1 m/s in so many metres.
_JOGGED, _SHEDDING = 2.5, 2.5
# In seconds: how early to be at a stop, and how long its last metres are left to take.
_EARLY, _BRAKING = 1.0, 0.7
# In metres: how far along a route to aim, and how near is near enough to step there sideways.
_AIM, _SIDLING, _ARRIVED = 0.7, 0.5, 0.03
# It turns to its last heading only this near, and then keeps that though the turn carries it off.
TURNING = 0.3
# The pace of an arc that is walked to turn, and the angles in radians over which it takes over.
_ARC, _ASKEW = 0.6, (0.6, 1.5)
# The policy falls short of a turn, so it is asked for this much more.
_OVERTURN = 1.5
# A greater turn on the spot than this, in radians, is a swivel, which keeps its place by itself.
_SWIVEL = 0.2
# That falls short too, so it is asked for this much more: gently, or so much as to turn at once.
GENTLY, BRISKLY = 0.3, 2.0
# A turn to the right that is this near a half, in radians, is made to the left. A body that sways
# would otherwise be asked to turn now one way and now the other.
_LEFTWARD = 0.26
# It is on the spot if it is asked to go slower than this, in m/s.
STAYING = 0.45


@dataclass(frozen=True, eq=False)
class Walker:
    """A body's place and velocity on the floor, and its heading."""

    place: FloatArray
    velocity: FloatArray
    heading: float


def attainable(speed: FloatArray | float) -> FloatArray:
    """The most to ask of a body that goes so fast. At rest, more makes it dive forward."""
    return np.asarray(_SETTING_OFF + _GATHERING * np.maximum(speed - _UNDER_WAY, 0))


def stand(place: FloatArray, frame: float) -> tuple[FloatArray, float]:
    return np.zeros(2), np.nan


@dataclass(frozen=True, eq=False)
class Way:
    """The command to follow a route, and to be at its end on a frame.

    Attributes:
        heading: The one to arrive with.
        onward: The velocity with which to pass the end. ``None`` stops there.
        speed: The pace to keep, whatever the frame.
        arrived: Whether the body has been within `TURNING` of the end.
        winds: Whether something is in the straight way.
    """

    corners: FloatArray
    frame: float
    heading: float = np.nan
    onward: FloatArray | None = None
    speed: float | None = None
    arrived: bool = False
    winds: bool = False

    def __call__(self, place: FloatArray, frame: float) -> tuple[FloatArray, float]:
        aim, beyond = self._aim(place)
        left, seconds = float(np.linalg.norm(aim - place)) + beyond, (self.frame - frame) / FPS
        if self.speed is not None:
            speed = self.speed * min(left / _AIM, 1)
        elif self.onward is not None:
            if seconds < EASE:
                late = self.corners[-1] - seconds * self.onward - place
                return self.onward + capped(late / _BRAKING, 1), self._facing(self.onward)
            speed = min(left / seconds, _SPRINT)
        else:
            speed = float(np.clip(left / max(seconds - _EARLY, _BRAKING), _SLOWEST, _SPRINT))
            slowed = JOG + max(left - _JOGGED, 0) / _SHEDDING
            speed = min(speed, slowed, left / _BRAKING) * (left > _ARRIVED)
        near = left < (
            _SIDLING if np.isnan(self.heading) else 2 * _SIDLING if self.arrived else TURNING
        )
        return speed * unit(aim - place), self.heading if near else float(rot.bearing(aim - place))

    def _facing(self, velocity: FloatArray) -> float:
        return float(rot.bearing(velocity)) if np.isnan(self.heading) else self.heading

    def _aim(self, place: FloatArray) -> tuple[FloatArray, float]:
        """A point a little further along the route, and how much of the route lies beyond it."""
        starts, legs = self.corners[:-1], np.diff(self.corners, axis=0)
        lengths = distances(self.corners)
        shares = np.sum((place - starts) * legs, axis=1) / (np.diff(lengths) ** 2 + 1e-9)
        shares = shares.clip(0, 1)
        leg = np.linalg.norm(starts + shares[:, None] * legs - place, axis=1).argmin()
        along = min(np.interp(shares[leg], (0, 1), lengths[leg : leg + 2]) + _AIM, lengths[-1])
        return interpolate(along, lengths, self.corners), float(lengths[-1] - along)


def along(path: FloatArray, start: float, otherwise: Command) -> Command:
    """To be on a path of places, one for each frame from ``start``, where it has any."""

    def command(place: FloatArray, frame: float) -> tuple[FloatArray, float]:
        if not start - 1 <= frame < start + len(path) - 1:
            return otherwise(place, frame)
        at = np.clip(frame - start + np.array([0, 1, 2]) * EASE * FPS / 2, 0, len(path) - 1)
        now, _, soon = np.where(np.isnan(path[0]), place, path[at.astype(int)])
        pace = (soon - now) / EASE
        velocity = capped(pace + (now - place) / _BRAKING, _SPRINT)
        lead = pace + velocity
        return velocity, float(rot.bearing(lead)) if np.linalg.norm(lead) > STROLL else np.nan

    return command


def turn_to(facing: ArrayLike, heading: ArrayLike) -> FloatArray:
    """The shorter way round, but a turn that is near a half is always to the left."""
    return rot.wrap(np.subtract(facing, heading) - _LEFTWARD) + _LEFTWARD


def is_swivel(turn: ArrayLike, speed: ArrayLike) -> BoolArray:
    return np.asarray((np.abs(turn) > _SWIVEL) & np.less(speed, STAYING))


def arced(velocity: FloatArray, heading: ArrayLike, turn: ArrayLike) -> FloatArray:
    """The velocity of one who is to turn so far: facing the wrong way, it walks an arc."""
    askew = np.interp(np.abs(turn), _ASKEW, (0, 1))[..., None]
    pace = np.minimum(np.hypot(velocity[..., :1], velocity[..., 1:]), _ARC)
    return np.asarray(velocity + askew * (pace * rot.forward(heading)[..., :2] - velocity))


def swivel_of(walker: Walker, command: Command) -> float:
    """How far it is to turn where it stands, in radians. It is 0 for one who is to walk."""
    wanted, facing = command(walker.place, 0)
    turn = turn_to(facing, walker.heading)
    return float(turn) if is_swivel(turn, np.hypot(*wanted)) else 0.0


def swivelled(walker: Walker, turn: float, frames: IntArray) -> FloatArray:
    """As `walked`, for one who is asked to turn so far where it stands."""
    seconds = frames / FPS
    done = 1 - np.exp(-seconds / EASE)
    turns = np.clip(turn * done, -TURN_RATE * seconds, TURN_RATE * seconds)
    places = walker.place + np.outer(EASE * done, walker.velocity)
    return np.column_stack([places, walker.heading + turns])


def walked(walker: Walker, command: Command, frames: IntArray) -> FloatArray:
    """The x, y and heading on each of these frames."""
    place, velocity, heading, spots = walker.place, walker.velocity, walker.heading, []
    for frame, seconds in zip(frames, np.diff(frames, prepend=0) / FPS, strict=True):
        # Looking a little ahead makes up for the time that a change of pace takes.
        wanted, facing = command(place + velocity * EASE / 2, frame + (EASE / 2 - seconds) * FPS)
        turn, done = float(np.nan_to_num(rot.wrap(facing - heading))), 1 - np.exp(-seconds / EASE)
        wanted = arced(wanted, heading, turn)
        place = place + wanted * seconds + (velocity - wanted) * EASE * done
        velocity = velocity + (wanted - velocity) * done
        heading += np.clip(_OVERTURN * turn * done, -TURN_RATE * seconds, TURN_RATE * seconds)
        spots.append((*place, heading))
    return np.array(spots)
