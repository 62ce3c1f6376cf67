"""How a step's outcome changes with its state and control.

A step solves ``inverse_dynamics(q, v, a) = servos + contacts + limits`` for ``a``. Each term is
differentiated in closed form, which is much cheaper than MuJoCo's finite differences. The
rigid-body terms follow Singh, Russell and Wensing, "Efficient Analytical Derivatives of Rigid-Body
Dynamics using Spatial Vector Algebra" (2022). Contact points are taken as fixed on their bodies
and normals as fixed in the world, and joints that are not planned as locked.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import ROOT_DOFS, Doubles, Records, Rollout, Servos, Steps, Tree
from .jit import compiled, inner
from .matrices import fill, invert_factor
from .spatial import (
    Spatial,
    add,
    at_point,
    cross,
    cross_force,
    cross_motion,
    dot,
    plus,
    power,
    put,
    put_inertia_rate,
    put_row,
    put_series,
    row,
    scaled,
    spatial,
    times_inertia,
    vector,
)


class Work(NamedTuple):
    """Room for one step's intermediate results.

    Attributes:
        q: The unbalanced joint force by position, shape (n, n). ``v`` and ``a`` are by velocity and
            by acceleration.
        velocities: Sums from the world outwards, as `Tree` describes them.
        drives: Such sums of what the joints' accelerations give.
        accelerations: Such sums with the velocities' products, and with gravity as a lift.
        inertias: With ``inertia_rates``, ``momenta`` and ``loads``, of each body and all beyond it.
        first: With ``second`` and ``both``, the rates of the planned axes that Singh et al. use.
        jacobian: A contact's velocity by each of the degrees of freedom that it is ``among``.
    """

    q: Doubles
    v: Doubles
    a: Doubles
    velocities: Doubles
    drives: Doubles
    accelerations: Doubles
    inertias: Doubles
    inertia_rates: Doubles
    momenta: Doubles
    loads: Doubles
    first: Doubles
    second: Doubles
    both: Doubles
    jacobian: Doubles
    among: NDArray[np.uint64]


def make_work(tree: Tree) -> Work:
    n, rows, bodies = len(tree.planned), len(tree.parents) + 1, len(tree.ends)
    shapes = [(n, n)] * 3 + [(rows, 6)] * 3 + [(bodies, 10)] * 2 + [(bodies, 6)] * 2 + [(n, 6)] * 3
    return Work._make([*map(np.zeros, shapes), np.zeros((n, 3)), np.zeros(n, np.uint64)])


@compiled
def differentiate(
    tree: Tree, servos: Servos, rollout: Rollout, steps: Steps, work: Work, start: int, stop: int
) -> None:
    """Fill in these knots of ``steps``."""
    n, m, h = len(tree.planned), servos.steered, servos.timestep
    factor, response = np.empty((n, n)), np.empty((n, n))
    singles, forces = np.empty((n, n), np.float32), np.zeros((n, m + 2 * n + 1), np.float32)
    for knot in range(start, stop):
        axes, contacts = rollout.axes[knot], rollout.contacts[knot, : rollout.touching[knot]]
        _sum_outwards(tree, servos, axes, rollout.qvel[knot], rollout.qvel[knot + 1], work)
        _sum_inwards(tree, rollout.inertias[knot], contacts, work)
        _rigid_body(tree, axes, work)
        _add_contacts(tree, axes, contacts, work)
        _joint_slopes(tree, h, rollout, steps, knot)
        _add_joints(tree, servos, rollout.limits[knot], rollout.lengths[knot], work)
        for i, dof in enumerate(tree.planned):
            for k in range(tree.widths[i]):
                work.q[i, tree.firsts[i] + k] += servos.gain[dof] * steps.lengths[knot, i, k]

        # An inertia that is not positive leaves derivatives that the solver will refuse.
        if not invert_factor(work.a, factor):
            fill(factor, np.nan)
        np.dot(factor.T, factor, response)
        for i, dof in enumerate(tree.planned):
            for j in range(n):
                singles[i, j] = h * response[i, j]
                forces[i, np.uint64(m + j)] = -work.q[i, j]
                forces[i, np.uint64(m + n + j)] = -work.v[i, j]
            if i >= n - m:
                forces[i, i - n + m] = servos.strength[dof] if i < ROOT_DOFS else servos.gain[dof]
        np.dot(singles, forces, steps.velocity[knot])
        for i in range(n):
            steps.velocity[knot, i, m + n + i] += 1


@inner
def _sum_outwards(
    tree: Tree, servos: Servos, axes: Doubles, qvel: Doubles, after: Doubles, work: Work
) -> None:
    velocities, drives, accelerations = work.velocities, work.drives, work.accelerations
    accelerations[0, 5] = servos.gravity
    for dof, parent in enumerate(tree.parents):
        put(velocities, dof + 1, plus(spatial(velocities, parent), spatial(axes, dof), qvel[dof]))
    for dof, parent in enumerate(tree.parents):
        axis, gain = spatial(axes, dof), (after[dof] - qvel[dof]) / servos.timestep
        rate = cross_motion(spatial(velocities, tree.through[dof]), axis)
        put(drives, dof + 1, plus(spatial(drives, parent), axis, gain))
        whole = plus(spatial(accelerations, parent), axis, gain)
        put(accelerations, dof + 1, plus(whole, rate, qvel[dof]))


@inner
def _sum_inwards(tree: Tree, inertias: Doubles, contacts: Records, work: Work) -> None:
    """Inverse dynamics, with the contact forces as loads that turn with their bodies."""
    momenta, loads = work.momenta, work.loads
    for body, end in enumerate(tree.ends):
        velocity = spatial(work.velocities, end)
        momentum = times_inertia(inertias, body, velocity)
        load = times_inertia(inertias, body, spatial(work.accelerations, end))
        put(momenta, body, momentum)
        put(loads, body, plus(load, cross_force(velocity, momentum), 1.0))
        put_inertia_rate(work.inertia_rates, inertias, body, velocity)
        for entry in range(10):
            work.inertias[body, entry] = inertias[body, entry]
    for contact in contacts:
        force = vector(contact["force"], 0)
        wrench = (cross(vector(contact["point"], 0), force), force)
        for side, body in enumerate(contact["bodies"]):
            put(loads, body, plus(spatial(loads, body), wrench, 1.0 - 2 * side))
    for table in (work.inertias, work.inertia_rates, momenta, loads):
        for body in range(len(table) - 1, 1, -1):
            for entry in range(table.shape[1]):
                table[tree.body_parents[body], entry] += table[body, entry]


@inner
def _rigid_body(tree: Tree, axes: Doubles, work: Work) -> None:
    q, v, a, inertias = work.q, work.v, work.a, work.inertias
    for table in (q, v, a):
        fill(table, 0.0)
    for i, dof in enumerate(tree.planned):
        own, turning = spatial(axes, dof), spatial(work.velocities, tree.before[dof])
        first = cross_motion(turning, own)
        second = cross_motion(spatial(work.accelerations, tree.before[dof]), own)
        rate = cross_motion(spatial(work.velocities, tree.through[dof]), own)
        put(work.first, i, first)
        put(work.second, i, plus(second, cross_motion(turning, first), 1.0))
        put(work.both, i, plus(first, rate, 1.0))

    for i, dof in enumerate(tree.planned):
        own, first, body = spatial(axes, dof), spatial(work.first, i), tree.bodies[i]
        # The Coriolis matrix takes a motion m to ``inertia_rate @ m + m x* momentum``.
        momentum, swelling = (
            spatial(work.momenta, body),
            times_inertia(work.inertia_rates, body, own),
        )
        pushed, swung = times_inertia(inertias, body, own), cross_force(own, momentum)
        dragged = plus(swelling, swung, -1.0)
        by_q = plus(
            times_inertia(work.inertia_rates, body, first), cross_force(first, momentum), 1.0
        )
        by_q = plus(by_q, times_inertia(inertias, body, spatial(work.second, i)), 1.0)
        by_q = plus(by_q, cross_force(own, spatial(work.loads, body)), 1.0)
        by_v = plus(swelling, times_inertia(inertias, body, spatial(work.both, i)), 1.0)
        by_v = plus(by_v, swung, 1.0)
        for link in range(tree.depths[body]):
            j = tree.chains[body, link]
            if tree.firsts[j] > i:
                break
            other = spatial(axes, tree.planned[j])
            q[i, j] = power(dragged, spatial(work.first, j)) + power(
                pushed, spatial(work.second, j)
            )
            v[i, j] = power(dragged, other) + power(pushed, spatial(work.both, j))
            a[i, j] = power(pushed, other)
            if j < tree.firsts[i]:
                q[j, i], v[j, i], a[j, i] = power(by_q, other), power(by_v, other), a[i, j]


@inner
def _add_contacts(tree: Tree, axes: Doubles, contacts: Records, work: Work) -> None:
    q, v, a, among, jacobian = work.q, work.v, work.a, work.among, work.jacobian
    for contact in contacts:
        point, rate, count = vector(contact["point"], 0), contact["rate"], 0
        one, other = contact["bodies"][0], contact["bodies"][1]
        for j, dof in enumerate(tree.planned):
            if tree.moves[one, j] != tree.moves[other, j]:
                sign = 1.0 if tree.moves[other, j] else -1.0
                put_row(jacobian, count, scaled(at_point(spatial(axes, dof), point), sign))
                among[count], count = j, count + 1

        stiffness = contact["stiffness"]
        x, y, z = row(stiffness, 0), row(stiffness, 1), row(stiffness, 2)
        paces = (
            at_point(_drive(work, tree.ends[one], rate), point),
            at_point(_drive(work, tree.ends[other], rate), point),
        )
        for j, dof in enumerate(tree.planned):
            if not (tree.moves[one, j] or tree.moves[other, j]):
                continue
            own, sign = spatial(axes, dof), 1.0 * tree.moves[other, j] - tree.moves[one, j]
            # Turning a joint swings the motion that the joints beyond it give the point, and moves
            # the point within the motion that the joints before it give.
            pace = add(
                scaled(paces[1], 1.0 * tree.moves[other, j]), paces[0], -1.0 * tree.moves[one, j]
            )
            inner = at_point(cross_motion(_drive(work, tree.before[dof], rate), own), point)
            swing, slope = add(cross(own[0], pace), inner, sign), scaled(at_point(own, point), sign)
            resisted = (dot(x, slope), dot(y, slope), dot(z, slope))
            by_q = (dot(x, swing), dot(y, swing), dot(z, swing))
            by_q = add(by_q, vector(contact["spring"], 0), dot(vector(contact["normal"], 0), slope))
            # A contact force keeps its direction, where `_sum_inwards` turned it with the body.
            by_q = add(by_q, cross(vector(contact["force"], 0), own[0]), -sign)
            for index in range(count):
                i, back = among[index], row(jacobian, index)
                q[i, j] += dot(back, by_q)
                v[i, j] += rate * dot(back, resisted)
                a[i, j] += dot(back, resisted)


@inner
def _drive(work: Work, end: int, rate: float) -> Spatial:
    """What a contact resists: an acceleration, and a velocity at the contact's rate."""
    return plus(spatial(work.drives, end), spatial(work.velocities, end), rate)


@inner
def _joint_slopes(tree: Tree, h: float, rollout: Rollout, steps: Steps, knot: int) -> None:
    by_position, by_velocity = steps.by_position[knot], steps.by_velocity[knot]
    for i, dof in enumerate(tree.planned):
        if i != tree.firsts[i]:
            continue
        if not tree.is_ball[i]:
            for k in range(tree.widths[i]):
                by_position[i + k, k] = by_velocity[i + k, k] = steps.lengths[knot, i + k, k] = 1
            continue
        # A rotation's error is measured in its own axes, which turn during the step.
        turn = scaled(vector(rollout.qvel[knot + 1], dof), h)
        put_series(by_position, i, turn, -1.0, 1 / 2)
        put_series(by_velocity, i, turn, -1 / 2, 1 / 6)
        # A ball joint's servos measure its rotation vector.
        length = vector(rollout.lengths[knot], dof)
        half = max(math.sqrt(dot(length, length)), 1e-3) / 2
        put_series(steps.lengths[knot], i, length, 1 / 2, (1 - half / math.tan(half)) / 4 / half**2)
    for i in range(len(by_velocity)):
        put_row(by_velocity, i, scaled(row(by_velocity, i), h))


@inner
def _add_joints(tree: Tree, servos: Servos, limits: Doubles, lengths: Doubles, work: Work) -> None:
    """The servos' damping, the armature and the limits."""
    h = servos.timestep
    for i, dof in enumerate(tree.planned):
        lag = h * servos.gain[dof] + servos.damping[dof]
        work.v[i, i] += lag
        work.a[i, i] += h * lag + servos.armature[dof]
        stiffness, rate, spring = row(limits, dof)
        if stiffness > 0:
            # A ball's limit is on the angle of its rotation.
            axis = vector(lengths, dof) if tree.is_ball[i] else (1.0, 0.0, 0.0)
            for j in range(tree.widths[i]):
                for k in range(tree.widths[i]):
                    share = axis[j] * axis[k] / dot(axis, axis)
                    work.q[i + j, i + k] += share * spring
                    work.v[i + j, i + k] += share * stiffness * rate
                    work.a[i + j, i + k] += share * stiffness
