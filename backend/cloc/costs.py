"""Guidance: small costs on a plan, which add up. Each gives its value and its gradients."""

from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray
from ..scene.obstacles import Outlines
from .plan import Plan, Slope

# How far the body reaches round each of its points, in metres.
_GIRTHS = np.array([0.22, 0.12, 0.06, 0.06, 0.08, 0.08])
# The distances over which an obstacle's and another character's repulsion fade.
_SKIN, _PERSONAL = 0.08, 0.5
# In metres: an edge that is higher than this is an underside, and a leap carries the pelvis this
# far over a top.
_UNDERSIDE, _LEGS = 0.7, 1.0
# Undersides, the pelvis's heights in a stoop that fits them, and how far the head then leads it.
_STOOP, _LEAD = ((1.1, 1.75), (0.63, 0.84)), 0.5
# The policy falls short of a stoop, so it is asked for this much more.
_SPARE = 0.16
# An edge falls away by this times the square of the distance from it: a top as a flight does, a
# crawl's underside as steeply, and a stoop's more gently.
_ARC, _EAVES = 1.2, 0.28
# The distance over which `Passing` fades, and how deep in its push goes on growing.
_FADE, _DEEPEST = 0.22, 0.35
# Its weight at a guidance of 1, with which the policy practises.
PASSING = 0.15
# An underside that is lower than this, in metres, is crawled under. Its cost is so many times as
# great, as in the paper, and is felt where the head will be, so far ahead of the pelvis.
CRAWLING, _PRESSING, _HEAD = _STOOP[0][0], 3.0, 0.55
# The pelvis's height in a walk.
UPRIGHT = 0.93


@dataclass(frozen=True, eq=False)
class TaskSpace:
    """Half the squared distance from wanted points and headings, in which NaN is free.

    Attributes:
        weights: For the points, with shape (states, joints).
    """

    points: FloatArray
    headings: FloatArray
    weights: FloatArray
    heading_weight: float

    def __call__(self, plan: Plan) -> Slope:
        misses = np.nan_to_num(plan.points - self.points)
        turns = np.nan_to_num(rot.wrap(plan.headings - self.headings))
        pulls, twists = self.weights[..., None] * misses, self.heading_weight * turns
        return Slope(float(np.sum(pulls * misses) + np.sum(twists * turns)) / 2, pulls, twists)


def joint_at(plan: Plan, joint: int, places: FloatArray, weights: FloatArray) -> TaskSpace:
    """One of the plan's `POINTS` at a place, or at one for each state, with each state's weight."""
    points, each = np.full_like(plan.points, np.nan), np.zeros(plan.points.shape[:-1])
    points[:, joint], each[:, joint] = places, weights
    return TaskSpace(points, np.full_like(plan.headings, np.nan), each, 0)


def waypoint(course: FloatArray, joints: int, weight: float) -> TaskSpace:
    """The pelvis on a course, which has x, y and heading for each state.

    The paper pulls every state to the waypoint itself, which asks for a lunge when that is far.
    """
    points = np.full((len(course), joints, 3), np.nan)
    points[:, 0, :2] = course[:, :2]
    return TaskSpace(points, course[:, 2], np.full(points.shape[:-1], weight), weight)


@dataclass(frozen=True, eq=False)
class Obstacles:
    """The sum of exp(-signed distance) from each point to each outline's prism.

    Inside, it goes on as a straight line, so no gradient is larger than the weight.
    """

    outlines: Outlines
    weight: float

    def __call__(self, plan: Plan) -> Slope:
        shapes, heights = self.outlines, plan.points[..., None, 2:]
        # What stands on the floor has no underside to leave by.
        bottoms = np.where(shapes.heights[:, 0] > _GIRTHS[0], shapes.heights[:, 0], -np.inf)
        ends = np.stack([bottoms, -shapes.heights[:, 1]], axis=1) + heights * [-1, 1]
        outside = np.concatenate([-shapes.room(plan.points[..., :2]), ends], axis=-1)
        normals = np.pad(shapes.normals, ((0, 0), (0, 2), (0, 1)))
        normals[:, -2:, 2] = -1, 1
        gaps = (outside.max(axis=-1) - _GIRTHS[:, None]) / _SKIN
        pushes = self.weight * np.exp(-np.maximum(gaps, 0))
        away = normals[np.arange(len(normals)), outside.argmax(axis=-1)]
        value = _SKIN * np.sum(pushes * (1 - np.minimum(gaps, 0)))
        return Slope(float(value), -(pushes[..., None] * away).sum(axis=-2), 0 * plan.headings)


@dataclass(frozen=True, eq=False)
class Passing:
    """The same cost for what the pelvis is to go over or under, with the distance taken upright.

    It acts on heights alone. The shortest way out of a thin obstacle is back the way the body came.
    """

    outlines: Outlines
    weight: float

    def __call__(self, plan: Plan) -> Slope:
        (bottoms, tops), pelvis = self.outlines.heights.T, plan.points[:, 0]
        edges, points = np.where(bottoms > _UNDERSIDE, bottoms, tops), np.zeros_like(plan.points)
        felt = felt_at(pelvis[:, None, :2], plan.headings[:, None], edges)
        away = -self.outlines.depths(felt).diagonal(axis1=1, axis2=2)
        values, slopes = upright(pelvis[:, 2:], away, edges)
        points[:, 0, 2] = self.weight * slopes.sum(axis=1)
        return Slope(self.weight * float(values.sum()), points, 0 * plan.headings)


def is_crawled(edges: FloatArray) -> BoolArray:
    return (edges > _UNDERSIDE) & (edges < CRAWLING)


def felt_at(places: FloatArray, headings: FloatArray, edges: FloatArray) -> FloatArray:
    """The places on the floor from which a pelvis's distances to these edges are taken."""
    return places + _HEAD * is_crawled(edges)[..., None] * rot.forward(headings)[..., :2]


def ceiling(away: FloatArray, undersides: FloatArray) -> FloatArray:
    """How high the pelvis may be, so far over the ground from something overhead."""
    eaves = np.where(is_crawled(undersides), _ARC, _EAVES)
    return np.interp(undersides, *_STOOP) + eaves * np.square(np.maximum(away - _LEAD, 0))


def upright(
    heights: FloatArray, away: FloatArray, edges: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The cost of a pelvis that is so far over the ground from an edge, and its slope by height."""
    under, floor = edges > _UNDERSIDE, edges + _LEGS - _ARC * np.square(np.maximum(away, 0))
    gaps = np.where(under, ceiling(away, edges) - _SPARE - heights, heights - floor)
    pushes = np.exp(-np.maximum(gaps, -_DEEPEST) / _FADE) * np.where(
        is_crawled(edges), _PRESSING, 1
    )
    return pushes * (_FADE - np.minimum(gaps + _DEEPEST, 0)), np.where(under, pushes, -pushes)


@dataclass(frozen=True, eq=False)
class Others:
    """The sum of exp(-squared distance) from the pelvis to each other character's at that time.

    Attributes:
        places: On the floor, shape (others, states, 2).
    """

    places: FloatArray
    weight: float

    def __call__(self, plan: Plan) -> Slope:
        apart = (plan.points[:, 0, :2] - self.places) / _PERSONAL
        nearness = self.weight * np.exp(-np.square(apart).sum(axis=-1, keepdims=True) / 2)
        points = np.zeros_like(plan.points)
        points[:, 0, :2] = -(nearness * apart).sum(axis=0)
        return Slope(float(_PERSONAL * nearness.sum()), points, 0 * plan.headings)
