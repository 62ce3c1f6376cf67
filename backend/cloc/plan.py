"""A plan as guidance sees it: points and headings in the world."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ...rigs.arrays import FloatArray, IntArray
from ..physics.policy.observation import turned
from .states import HEADING, HEIGHT, PLACES


@dataclass(frozen=True, eq=False)
class Plan:
    """Attributes:
    frames: How far ahead of the present each state is.
    points: The places of the joints in `POINTS`, shape (..., states, joints, 3).
    headings: Shape (..., states).
    """

    frames: IntArray
    points: FloatArray
    headings: FloatArray


@dataclass(frozen=True, eq=False)
class Slope:
    """A cost's value, and its gradients by a plan's points and headings."""

    value: float
    points: FloatArray
    headings: FloatArray


Cost = Callable[[Plan], Slope]


def total(costs: Iterable[Cost], plan: Plan) -> Slope:
    slopes = [cost(plan) for cost in costs]
    return Slope(
        sum(slope.value for slope in slopes),
        sum((slope.points for slope in slopes), np.zeros_like(plan.points)),
        sum((slope.headings for slope in slopes), np.zeros_like(plan.headings)),
    )


def plan_of(frames: IntArray, states: FloatArray) -> Plan:
    """The plan that world states make."""
    headings, pelvis = states[..., HEADING], states[..., None, [0, 1, HEIGHT]]
    limbs = turned(states[..., PLACES], headings[..., None]) + pelvis * [1, 1, 0]
    return Plan(frames, np.concatenate([pelvis, limbs], axis=-2), headings)


def state_gradient(states: FloatArray, slope: Slope) -> FloatArray:
    """A cost's gradient by the world states that its plan was made of."""
    gradient, places = np.zeros_like(states), states[..., PLACES]
    own = turned(slope.points[..., 1:, :], -states[..., HEADING, None])
    torques = places[..., 0] * own[..., 1] - places[..., 1] * own[..., 0]
    gradient[..., :2] = slope.points[..., :2].sum(axis=-2)
    gradient[..., HEADING] = slope.headings + torques.sum(axis=-1)
    gradient[..., HEIGHT], gradient[..., PLACES] = slope.points[..., 0, 2], own
    return gradient
