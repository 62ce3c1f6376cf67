"""The steps that bring a toppling body to rest, found on a linear inverted pendulum.

The capture point runs away from wherever the weight is borne (Pratt et al., 2006). With the steps'
timing fixed it is linear in the footholds, so each choice of foot, tempo and number of steps is a
small least-squares problem for each axis, and the cheapest is taken.

Lengths are in metres at the default size and in the body's own axes: its left is +X and it faces
-Y. Times are in units of the pendulum's own, which is about 0.31 s for an adult.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from ....rigs.arrays import FloatArray

_MOST_STEPS = 6
# The capture point runs away at this share of a pendulum's rate. A body also brakes with its knees
# and its trunk, and one that planned without that would keep running.
GROWTH = 0.65
# Pairs are across the body and then along it.
_STANCE, _NARROWEST = np.array([0.24, 0.0]), 0.16
# How far from the middle of a sole the weight may be borne.
_SOLE = np.array([0.02, 0.06])
# How far from the centre of mass a foot may land, and how far it may be left behind.
_REACH, _TRAIL = np.array([0.55, 0.48]), np.array([0.48, 0.48])
# At rest, the capture point may be this far from between the feet, and they from their stance.
_STEADY, _UNEVEN = np.array([0.07, 0.04]), np.array([0.1, 0.22])
# The most that a swinging foot accelerates.
_QUICKEST = 7.0
# Weights on lengths and accelerations, whose squares are set against a cost of 1 for each step.
_LIMIT, _CAUGHT, _OFF_CENTRE, _AWKWARD, _EDGE, _SWING, _STRAIN = 40, 40, 6, 8, 6, 0.12, 0.8
# And on the ground that is covered.
_HASTE = 4.0
_FAR, _TAKEN = 50.0, 2000.0


@dataclass(frozen=True, eq=False)
class Footing:
    """Attributes:
    velocity: The centre's, with its spin counted in.
    feet: The middles of the left and right soles, shape (2, 2).
    """

    centre: FloatArray
    velocity: FloatArray
    feet: FloatArray
    foot_velocities: FloatArray


@dataclass(frozen=True, eq=False)
class Footsteps:
    """Attributes:
    first: The foot that steps first, 0 for the left. They then take turns.
    places: Where each step lands, shape (steps, 2).
    pressures: Where the weight is borne during each.
    """

    first: int
    times: tuple[float, ...]
    places: FloatArray
    pressures: FloatArray
    cost: float


def best_steps(
    now: Footing, feet: Iterable[int], timings: Iterable[tuple[float, float]], may_stand: bool
) -> Footsteps:
    """Args:
    feet: Those that may step first.
    timings: Choices of the time until the first step lands, and that of each later step.
    may_stand: Whether both feet are down, so that no step may be needed.
    """
    none = np.zeros((0, 2))
    best = Footsteps(0, (), none, none, _standing_cost(now) if may_stand else np.inf)
    for foot, (first, later) in ((foot, each) for each in timings for foot in feet):
        before = np.inf
        for count in range(1, _MOST_STEPS + 1):
            if count >= best.cost:
                break
            steps = placed(now, foot, (first, *[later] * (count - 1)))
            best = min(best, steps, key=lambda each: each.cost)
            # Only every other step goes the way of a sideways fall, so one more may gain nothing.
            if count % 2 == 0 and steps.cost > before:
                break
            before = steps.cost if count % 2 == 0 else before
    return best


def _standing_cost(now: Footing) -> float:
    off = np.abs(now.centre + now.velocity - now.feet.mean(axis=0))
    uneven = np.abs(now.feet[0] - now.feet[1] - _STANCE)
    terms = [
        _CAUGHT * np.maximum(off - _STEADY, 0),
        _OFF_CENTRE * off,
        _AWKWARD * np.maximum(uneven - _UNEVEN, 0),
    ]
    return float(np.sum(np.square(terms)))


def placed(
    now: Footing, first: int, times: tuple[float, ...], taken: Sequence[FloatArray] = ()
) -> Footsteps:
    """The best footholds for this timing, of which the first may be ``taken`` already.

    Each quantity is a row: its slopes by the footholds and by the offsets of the pressure from the
    soles' middles, and last its constant part on each axis.
    """
    count = len(times)
    unknowns = np.eye(2 * count + 2)

    def known(value: FloatArray) -> FloatArray:
        return np.asarray(value @ unknowns[-2:])

    feet = [known(now.feet[first]), known(now.feet[1 - first]), *unknowns[:count]]
    capture, wake = known(now.centre + now.velocity), known(now.centre - now.velocity)
    squares, bounded, side = [], [], 1 - 2 * first
    for step, time in enumerate(times):
        (left, stands, lands), edge = feet[step : step + 3], unknowns[count + step]
        capture = stands + edge + (capture - stands - edge) * np.exp(GROWTH * time)
        wake = stands + edge + (wake - stands - edge) * np.exp(-time)
        centre, speed = (capture + wake) / 2, known(now.foot_velocities[first] * (step == 0))
        # Of the cubic that ends at rest on the foothold, at its start and at its end.
        push, brake = (6 * (lands - left) / time**2 - share * speed / time for share in (4, 2))
        squares += [_SWING * time**0.5 * each for each in (push, brake)] + [_EDGE * edge]
        bounded += [
            (edge, -_SOLE, _SOLE, 10 * _LIMIT),
            (lands - centre, -_REACH, _REACH, _LIMIT),
            (stands - centre, -_TRAIL, _TRAIL, _LIMIT / 2),
            (side * (lands - stands), (_NARROWEST, -_FAR), (_FAR, _FAR), 2 * _LIMIT),
            *((each, (-_QUICKEST,) * 2, (_QUICKEST,) * 2, _STRAIN) for each in (push, brake)),
        ]
        side = -side
    squares += [_TAKEN * (lands - known(at)) for lands, at in zip(feet[2:], taken, strict=False)]
    off, stance = capture - (feet[-1] + feet[-2]) / 2, side * (feet[-2] - feet[-1])
    squares += [_OFF_CENTRE * off, _HASTE * (capture - known(now.centre + now.velocity))]
    bounded += [
        (off, -_STEADY, _STEADY, _CAUGHT),
        (stance - known(_STANCE), -_UNEVEN, _UNEVEN, _AWKWARD),
    ]
    rows, lows, highs, weights = map(np.array, zip(*bounded, strict=True))
    cost, solved = float(count), np.empty((2 * count, 2))
    for axis in range(2):
        columns, each = [*range(2 * count), 2 * count + axis], weights[:, None]
        below, above = each * rows[:, columns], -each * rows[:, columns]
        below[:, -1] -= weights * lows[:, axis]
        above[:, -1] += weights * highs[:, axis]
        solved[:, axis], own = _least(np.array(squares)[:, columns], np.vstack([below, above]))
        cost += own
    places, edges = solved[:count], solved[count:]
    return Footsteps(
        first, times, places, np.vstack([now.feet[1 - first], places[:-1]]) + edges, cost
    )


def _least(squares: FloatArray, margins: FloatArray) -> tuple[FloatArray, float]:
    """Minimise the squares of some affine rows, and those of others where they are negative."""
    rows, unknowns = np.vstack([squares, margins]), squares.shape[1] - 1
    slack = -np.eye(len(rows))[:, len(squares) :]
    wanted = _FAR * rows[:, :-1].sum(axis=1) - rows[:, -1]
    solution, miss = nnls(np.hstack([rows[:, :-1], slack]), wanted, maxiter=100 * len(rows))
    return solution[:unknowns] - _FAR, float(miss**2)
