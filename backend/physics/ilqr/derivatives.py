"""How a step's outcome changes with its state and control, for all knots of a rollout at once.

A step solves ``inverse_dynamics(q, v, a) = servos + contacts + limits`` for ``a``. Each term is
differentiated in closed form, which is much cheaper than MuJoCo's finite differences. The
rigid-body terms follow Singh, Russell and Wensing, "Efficient Analytical Derivatives of Rigid-Body
Dynamics using Spatial Vector Algebra" (2022). Contact points are taken as fixed on their bodies
and normals as fixed in the world, and joints that are not planned as locked.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....rigs.arrays import FloatArray, IntArray
from ..body import ROOT_DOFS, Body
from ..rollout import Rollout
from ..spatial import apply, at_point, cross, crossed_by, inertia, skew, transposed

Singles = NDArray[np.float32]

# The edges of a friction pyramid in its contact's frame, for MuJoCo's default friction of 1.
_PYRAMID = np.array([[1.0, 1, 0], [1, -1, 0], [1, 0, 1], [1, 0, -1]])


@dataclass(frozen=True, eq=False)
class _Partials:
    """Derivatives of the unbalanced joint force by position, velocity and acceleration."""

    q: FloatArray
    v: FloatArray
    a: FloatArray


@dataclass(frozen=True, eq=False)
class _Contacts:
    """Every knot's contacts, padded with inert ones to shape (knots, contacts, ...).

    A contact's force is ``-stiffness @ (acceleration + rate * velocity) - spring * distance``.
    """

    bodies: IntArray
    points: FloatArray
    normals: FloatArray
    forces: FloatArray
    stiffness: FloatArray
    rate: FloatArray
    spring: FloatArray


def linearise(body: Body, rollout: Rollout) -> Singles:
    """Each step's next state by its steered controls and its state, positions before velocities.

    The shape is (knots, 2n + 1, m + 2n + 1): the last row and column carry a constant 1 through.
    """
    h, n, planned = body.timestep, len(body.planned), body.planned
    acceleration = np.diff(rollout.qvel, axis=0) / h
    contacts = _gather_contacts(body, rollout)
    partials = _rigid_body(body, rollout, acceleration, contacts)
    _add_contacts(partials, body, rollout, acceleration, contacts)
    _add_limits(partials, body, rollout)

    gain, diagonal = body.gain[planned], np.arange(n)
    lag = h * gain + body.damping[planned]
    partials.q[...] += gain[:, None] * length_slopes(body, rollout)
    partials.v[:, diagonal, diagonal] += lag
    partials.a[:, diagonal, diagonal] += h * lag + body.model.dof_armature[planned]

    response = (h * np.linalg.inv(partials.a)).astype(np.float32)
    m = len(body.steered)
    drive = np.concatenate([body.strength[:ROOT_DOFS], body.gain[ROOT_DOFS:]])[body.steered]
    step = np.zeros((len(acceleration), 2 * n + 1, m + 2 * n + 1), np.float32)
    step[:, -1, -1] = 1
    position, velocity = step[:, :n], step[:, n:-1]
    velocity[..., :m] = response[..., -m:] * drive.astype(np.float32)
    velocity[..., m : m + n] = -response @ partials.q.astype(np.float32)
    velocity[..., m + n : -1] = -response @ partials.v.astype(np.float32)
    velocity[:, diagonal, m + n + diagonal] += 1
    np.multiply(velocity, h, out=position)
    position[:, diagonal, m + diagonal] += 1
    for first in body.balls:
        # A rotation's error is measured in its own axes, which turn during the step.
        ball = slice(first, first + 3)
        turn = skew(h * rollout.qvel[1:, planned[ball]])
        position[:, ball] -= (turn / 2 - turn @ turn / 6) @ (h * velocity[:, ball])
        position[:, ball, m + first : m + first + 3] -= turn - turn @ turn / 2
    return step


def length_slopes(body: Body, rollout: Rollout) -> FloatArray:
    """Servo lengths by position, shape (knots, n, n). A ball joint's is its rotation vector."""
    slopes = np.tile(np.eye(len(body.planned)), (len(rollout.lengths), 1, 1))
    for first in body.balls[1:]:
        ball = slice(first, first + 3)
        vector = rollout.lengths[:, body.planned[ball]]
        angle = np.maximum(np.linalg.norm(vector, axis=-1), 1e-3)[:, None, None]
        turn = skew(vector)
        slopes[:, ball, ball] += turn / 2 + (1 - angle / 2 / np.tan(angle / 2)) / angle**2 * (
            turn @ turn
        )
    return slopes


def _rigid_body(
    body: Body, rollout: Rollout, acceleration: FloatArray, contacts: _Contacts
) -> _Partials:
    """Inverse dynamics, with the contact forces as loads that turn with their bodies."""
    model, planned = body.model, body.planned
    axes, speed = rollout.axes[:-1], rollout.qvel[:-1, :, None]
    through, before = body.through.astype(float), body.before[planned].astype(float)
    last_dofs = (model.body_dofadr + model.body_dofnum - 1)[1:]

    velocities = through @ (axes * speed)
    axis_rates = apply(cross(velocities), axes)
    gains = axes * acceleration[..., None] + axis_rates * speed
    lift = np.concatenate([np.zeros(3), -model.opt.gravity])

    inertias, velocity = inertia(rollout.inertias[:, 1:]), velocities[:, last_dofs]
    momenta, turning = apply(inertias, velocity), cross(velocity)
    loads = apply(inertias, through[last_dofs] @ gains + lift) - apply(transposed(turning), momenta)
    wrenches = apply(transposed(at_point(contacts.points)), contacts.forces)
    sides = np.eye(model.nbody)[contacts.bodies]
    loads -= transposed(sides[..., 1, 1:] - sides[..., 0, 1:]) @ wrenches
    spun = inertias @ turning
    coriolis = crossed_by(momenta) - spun - transposed(spun)

    # Totals over everything that each planned degree of freedom moves.
    moved, knots = body.moves[1:].T.astype(float), len(axes)
    inertias = (moved @ inertias.reshape(knots, -1, 36)).reshape(knots, -1, 6, 6)
    coriolis = (moved @ coriolis.reshape(knots, -1, 36)).reshape(knots, -1, 6, 6)
    loads = moved @ loads

    parent_turning, own = cross(before @ (axes * speed)), axes[:, planned]
    first = apply(parent_turning, own)
    second = apply(cross(before @ gains + lift), own) + apply(parent_turning, first)
    both = first + axis_rates[:, planned]
    pushed, dragged = apply(inertias, own), apply(transposed(coriolis), own)
    by_q = apply(coriolis, first) + apply(inertias, second) + apply(crossed_by(loads), own)
    by_v = apply(coriolis, own) + apply(inertias, both)

    lower, upper = body.through[np.ix_(planned, planned)], before[:, planned].T
    mass = pushed @ transposed(own)
    return _Partials(
        q=lower * (dragged @ transposed(first) + pushed @ transposed(second))
        + upper * (own @ transposed(by_q)),
        v=lower * (dragged @ transposed(own) + pushed @ transposed(both))
        + upper * (own @ transposed(by_v)),
        a=lower * mass + upper * transposed(mass),
    )


def _row_response(rows: FloatArray, h: float) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each constraint row's stiffness, rate and spring under the discrete integrator."""
    force, weight, velocity, aref, k, b, impedance, slope = rows.T
    damping = b + h * k * impedance
    stiffness, scale = weight * (force > 0), 1 + h * damping
    # With impedance d, force = d / (1 - d) * (drag + d * push) for a drag and a push that do not
    # depend on d, and a deeper row has a higher d.
    acceleration = aref - force / weight
    drag = -stiffness / scale * (acceleration + b * (velocity + h * acceleration))
    hardening = np.abs(slope) / impedance * (force / (1 - impedance) + force - drag)
    return stiffness, damping / scale, stiffness * k * impedance / scale + hardening


def _gather_contacts(body: Body, rollout: Rollout) -> _Contacts:
    steps = rollout.constraints
    counts = np.array([len(step.first_rows) for step in steps])
    present = np.arange(max(counts.max(), 1)) < counts[:, None]

    def padded(values: NDArray[Any]) -> NDArray[Any]:
        result = np.zeros(present.shape + values.shape[1:], dtype=values.dtype)
        result[present] = values
        return result

    rows = np.concatenate([step.rows for step in steps])
    starts = np.cumsum([0, *(len(step.rows) for step in steps[:-1])])
    first = np.concatenate([step.first_rows for step in steps])
    bodies = body.model.geom_bodyid[np.concatenate([step.geoms for step in steps])]
    frames = np.concatenate([step.frames for step in steps]).reshape(-1, 3, 3)
    points = np.concatenate([step.points for step in steps])

    # Contacts between two parts of the body have no friction, so one row and not four.
    rough = (bodies == 0).any(axis=1)[:, None]
    used = (rough | (np.arange(4) == 0)) & (first >= 0)[:, None]
    index = np.where(used, (first + np.repeat(starts, counts))[:, None] + np.arange(4), 0)
    edges = used[..., None] * np.where(rough[..., None], _PYRAMID @ frames, frames[:, :1])
    stiffness, rate, spring = _row_response(rows, body.timestep)
    return _Contacts(
        bodies=padded(bodies),
        points=padded(points - np.repeat(rollout.centres[:-1], counts, axis=0)),
        normals=padded(frames[:, 0]),
        forces=padded(apply(transposed(edges), rows[index, 0])),
        stiffness=padded(transposed(edges) @ (stiffness[index, None] * edges)),
        rate=padded(rate[index[:, 0]]),
        spring=padded(apply(transposed(edges), spring[index])),
    )


def _add_contacts(
    partials: _Partials, body: Body, rollout: Rollout, acceleration: FloatArray, contacts: _Contacts
) -> None:
    knots, n = partials.q.shape[:2]
    axes, planned = rollout.axes[:-1], body.planned
    own = transposed(axes[:, planned])
    sides = body.moves[contacts.bodies].astype(float)
    sign = (sides[..., 1, :] - sides[..., 0, :])[..., None, :]
    to_point = at_point(contacts.points)
    jacobian = sign * (to_point @ own[:, None])
    rate = contacts.rate[..., None, None]

    # Turning a joint swings the motion that the joints beyond it give the point, and moves the
    # point within the motion that the joints before it give. Contacts differ little in their rate.
    drive = axes * (acceleration + contacts.rate.max() * rollout.qvel[:-1])[..., None]
    inner = body.before[planned].astype(float) @ drive
    ends = body.model.body_dofadr + body.model.body_dofnum - 1
    whole = (body.through[ends].astype(float) @ drive) * (ends >= 0)[:, None]
    whole = whole[np.arange(knots)[:, None, None], contacts.bodies]
    swing = sign * (to_point @ transposed(apply(cross(inner), axes[:, planned]))[:, None])
    for side, direction in enumerate((-1, 1)):
        carried = skew(apply(to_point, whole[:, :, side])) @ own[:, None, :3]
        swing -= direction * sides[..., side, None, :] * carried

    resisted = contacts.stiffness @ jacobian
    by_q = contacts.stiffness @ swing
    by_q += contacts.spring[..., None] * (contacts.normals[..., None, :] @ jacobian)
    # A contact force keeps its direction, where `_rigid_body` turned it with the body.
    by_q -= sign * (skew(contacts.forces) @ own[:, None, :3])

    back = transposed(jacobian.reshape(knots, -1, n))
    partials.q[...] += back @ by_q.reshape(knots, -1, n)
    partials.v[...] += back @ (rate * resisted).reshape(knots, -1, n)
    partials.a[...] += back @ resisted.reshape(knots, -1, n)


def _add_limits(partials: _Partials, body: Body, rollout: Rollout) -> None:
    for knot, step in enumerate(rollout.constraints):
        if step.jacobian.size:
            jacobian = step.jacobian.reshape(-1, body.model.nv)[:, body.planned]
            stiffness, rate, spring = _row_response(step.rows[: len(jacobian)], body.timestep)
            partials.q[knot] += (jacobian.T * spring) @ jacobian
            partials.v[knot] += (jacobian.T * stiffness * rate) @ jacobian
            partials.a[knot] += (jacobian.T * stiffness) @ jacobian
