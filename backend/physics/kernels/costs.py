"""A rollout's weighted squares, and their Gauss-Newton model.

A model is in single precision and in homogeneous coordinates: a last column stands for the
constant 1, so that one matrix holds a Hessian and a gradient.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import ROOT_DOFS, Doubles, Flags, Indices, Rollout, Servos, Singles, Steps, Tree
from .jit import compiled, inner
from .spatial import add, at_point, dot, put_row, row, spatial
from .stepping import distance


class Goal(NamedTuple):
    """A `Reference`'s arrays, and the weights on each kind of error from it.

    Attributes:
        emphasis: A factor on ``site_weights`` and ``state_weights`` after each step.
        state_weights: On the planned positions and then velocities, shape (2n,).
        capture_weights: On the last knot's capture point, ``capture_time`` ahead of its centre.
        effort_weight: On torque as a fraction of its limit. ``strain_weight`` is on the part of
            that beyond ``easy``.
        prices: On each step's assist.
    """

    qpos: Doubles
    qvel: Doubles
    sites: Doubles
    centres: Doubles
    stance: Flags
    emphasis: Doubles
    site_weights: Doubles
    state_weights: Doubles
    acceleration_weights: Doubles
    capture_weights: Doubles
    capture_time: float
    slip_weight: float
    effort_weight: float
    strain_weight: float
    easy: float
    prices: Doubles


class Scratch(NamedTuple):
    state: Doubles
    other: Doubles
    jacobian: Doubles
    columns: Indices


@compiled
def make_scratch(n: int) -> Scratch:
    return Scratch(np.empty(2 * n), np.empty(2 * n), np.empty((n, 3)), np.empty(5, np.int64))


@compiled
def measure(tree: Tree, servos: Servos, goal: Goal, rollout: Rollout) -> float:
    """Half the sum of the weighted squares."""
    n, total = len(tree.planned), 0.0
    away, jacobian = np.empty(2 * n), np.empty((n, 3))
    for knot, emphasis in enumerate(goal.emphasis):
        after = knot + 1
        qvel, sites, wanted = rollout.qvel[after], rollout.sites[after], goal.sites[after]
        distance(tree, goal.qpos[after], goal.qvel[after], rollout.qpos[after], qvel, away)
        for i in range(2 * n):
            total += emphasis * goal.state_weights[i] * away[i] ** 2
        for site, weight in enumerate(goal.site_weights):
            miss = add(row(sites, site), row(wanted, site), -1.0)
            total += emphasis * weight * dot(miss, miss)
        for i, dof in enumerate(tree.planned):
            total += goal.acceleration_weights[i] * _jolt(servos, goal, rollout, knot, dof) ** 2
            if i < ROOT_DOFS:
                total += goal.prices[knot] * rollout.controls[knot, dof] ** 2
            else:
                effort, strain = _effort(servos, goal, rollout, knot, dof)
                total += goal.effort_weight * effort**2 + goal.strain_weight * strain**2
        for corner, site in enumerate(tree.soles):
            if goal.stance[knot, corner] and goal.stance[after, corner]:
                x, y = _slip(tree, rollout, knot, site, jacobian)
                total += goal.slip_weight * (x * x + y * y)
    for axis, weight in enumerate(goal.capture_weights):
        total += weight * _capture(servos, goal, rollout, axis) ** 2
    return total / 2


@inner
def add_state_model(
    tree: Tree,
    servos: Servos,
    goal: Goal,
    rollout: Rollout,
    knot: int,
    model: Singles,
    rows: Singles,
    scratch: Scratch,
) -> None:
    """Add the cost of the state after a step, by that state, shape (2n + 1, 2n + 1).

    The sites' curvature is left for the caller to add: it is the square of ``rows``, shape
    (3 * sites, n), of which only the entries that can differ from zero are written.
    """
    n, after, emphasis = len(tree.planned), knot + 1, goal.emphasis[knot]
    (slope, moving, jacobian, _), qvel = scratch, rollout.qvel[after]
    distance(tree, goal.qpos[after], goal.qvel[after], rollout.qpos[after], qvel, slope)
    for i in range(2 * n):
        model[i, i] += emphasis * goal.state_weights[i]
        slope[i] *= emphasis * goal.state_weights[i]

    for site, body in enumerate(tree.site_bodies):
        miss = add(row(rollout.sites[after], site), row(goal.sites[after], site), -1.0)
        root = math.sqrt(emphasis * goal.site_weights[site])
        _site_jacobian(tree, rollout, after, site, jacobian)
        for link in range(tree.depths[body]):
            i = tree.chains[body, link]
            slope[i] += root * root * dot(row(jacobian, link), miss)
            for axis in range(3):
                rows[3 * site + axis, i] = root * jacobian[link, axis]

    for axis, weight in enumerate(goal.capture_weights[: 3 * (after == len(goal.emphasis))]):
        for i, dof in enumerate(tree.planned):
            moving[i] = rollout.centre_jacobian[axis, dof]
            moving[n + i] = goal.capture_time * moving[i]
        for i in range(2 * n):
            slope[i] += weight * moving[i] * _capture(servos, goal, rollout, axis)
            for j in range(2 * n):
                model[i, j] += weight * moving[i] * moving[j]
    for i in range(2 * n):
        model[i, 2 * n] += slope[i]
        model[2 * n, i] += slope[i]


@inner
def add_step_model(
    tree: Tree,
    servos: Servos,
    goal: Goal,
    rollout: Rollout,
    steps: Steps,
    knot: int,
    given: Singles,
    mixed: Singles,
    new: Singles,
    scratch: Scratch,
) -> None:
    """Add the cost of a step, by what it is given and by the new velocity that it leads to.

    Args:
        given: By the m steered controls, the state and 1, shape (m + 2n + 1, m + 2n + 1).
        mixed: By the new velocity and by those, shape (n, m + 2n + 1).
        new: By the new velocity, shape (n, n).
    """
    n, m, h = len(tree.planned), servos.steered, servos.timestep
    one, (slopes, _, jacobian, columns) = m + 2 * n, scratch

    def add_square(i: int, weight: float, error: float, by_new: float, count: int) -> None:
        """Of an error that changes with one new velocity, and by ``slopes`` with ``columns``."""
        columns[count], slopes[count] = one, error
        new[i, i] += weight * by_new * by_new
        for j in range(count + 1):
            mixed[i, columns[j]] += weight * by_new * slopes[j]
            for k in range(count + 1):
                given[columns[j], columns[k]] += weight * slopes[j] * slopes[k]

    for i, dof in enumerate(tree.planned):
        columns[0], slopes[0] = m + n + i, -1 / h
        add_square(
            i, goal.acceleration_weights[i], _jolt(servos, goal, rollout, knot, dof), 1 / h, 1
        )
        columns[0] = i - n + m
        if i >= ROOT_DOFS:
            effort, strain = _effort(servos, goal, rollout, knot, dof)
            slopes[0] = gain = servos.gain[dof] / servos.strength[dof]
            for k in range(tree.widths[i]):
                columns[k + 1] = m + tree.firsts[i] + k
                slopes[k + 1] = -gain * steps.lengths[knot, i, k]
            # Both are squares of one torque, so one square has their slope and curvature.
            weight = goal.effort_weight + goal.strain_weight * (strain != 0)
            merged = (goal.effort_weight * effort + goal.strain_weight * strain) / weight
            drag = h * gain + servos.damping[dof] / servos.strength[dof]
            add_square(i, weight, merged, -drag, 1 + tree.widths[i])
        elif m == n:
            slopes[0] = 1.0
            add_square(i, goal.prices[knot], rollout.controls[knot, dof], 0.0, 1)

    for corner, site in enumerate(tree.soles):
        if goal.stance[knot, corner] and goal.stance[knot + 1, corner]:
            (x, y), body = _slip(tree, rollout, knot, site, jacobian), tree.site_bodies[site]
            for j in range(tree.depths[body]):
                i = tree.chains[body, j]
                along, across = goal.slip_weight * jacobian[j, 0], goal.slip_weight * jacobian[j, 1]
                mixed[i, one] += along * x + across * y
                for k in range(tree.depths[body]):
                    new[i, tree.chains[body, k]] += along * jacobian[k, 0] + across * jacobian[k, 1]


@inner
def _site_jacobian(tree: Tree, rollout: Rollout, knot: int, site: int, jacobian: Doubles) -> None:
    """Fill a row for each link of the chain of the site's body."""
    point = add(row(rollout.sites[knot], site), row(rollout.centres, knot), -1.0)
    axes, body = rollout.axes[knot], tree.site_bodies[site]
    for link in range(tree.depths[body]):
        put_row(
            jacobian, link, at_point(spatial(axes, tree.planned[tree.chains[body, link]]), point)
        )


@inner
def _slip(
    tree: Tree, rollout: Rollout, knot: int, site: int, jacobian: Doubles
) -> tuple[float, float]:
    """A site's horizontal velocity during a step. Its ``jacobian`` is filled on the way."""
    _site_jacobian(tree, rollout, knot, site, jacobian)
    velocity, body = (0.0, 0.0, 0.0), tree.site_bodies[site]
    for link in range(tree.depths[body]):
        speed = rollout.qvel[knot + 1, tree.planned[tree.chains[body, link]]]
        velocity = add(velocity, row(jacobian, link), speed)
    return velocity[0], velocity[1]


@inner
def _jolt(servos: Servos, goal: Goal, rollout: Rollout, knot: int, dof: int) -> float:
    """The error of a step's acceleration."""
    gained = rollout.qvel[knot + 1, dof] - rollout.qvel[knot, dof]
    return (gained - goal.qvel[knot + 1, dof] + goal.qvel[knot, dof]) / servos.timestep


@inner
def _effort(
    servos: Servos, goal: Goal, rollout: Rollout, knot: int, dof: int
) -> tuple[float, float]:
    """A servo's torque as a fraction of its limit, and the part of that which is a strain."""
    # The integrator takes a servo's force at the end of the step.
    speed = rollout.qvel[knot + 1, dof]
    stretch = rollout.controls[knot, dof] - rollout.lengths[knot, dof] - servos.timestep * speed
    effort = (servos.gain[dof] * stretch - servos.damping[dof] * speed) / servos.strength[dof]
    return effort, effort - min(max(effort, -goal.easy), goal.easy)


@inner
def _capture(servos: Servos, goal: Goal, rollout: Rollout, axis: int) -> float:
    last = rollout.centres[-1, axis] - goal.centres[-1, axis]
    earlier = rollout.centres[-2, axis] - goal.centres[-2, axis]
    return last + goal.capture_time * (last - earlier) / servos.timestep
