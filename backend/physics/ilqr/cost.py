"""What the tracker minimises: weighted squares of errors, of effort and of assist."""

from dataclasses import dataclass

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray, IntArray
from ..anatomy import SERVO_LAG
from ..body import ROOT_DOFS, Body
from ..reference import Reference
from ..rollout import Rollout
from ..spatial import apply, at_point, transposed
from .derivatives import Singles, length_slopes

# Weights for each knot, on SI units of a body of the default size.
_JOINT_SITE, _SOLE_SITE, _SLIP = 200.0, 300.0, 60.0
# These give the root's shift, the root's turn and a joint's angle.
_POSE, _VELOCITY, _ACCELERATION = (0.0, 75.0, 15.0), (70.0, 2.0, 0.5), (1e-2, 1e-3, 2e-4)
# On torque as a fraction of its limit, and on the part of that beyond `_EASY`.
_EFFORT, _STRAIN, _EASY = 1.0, 200.0, 0.8
_LAST_KNOT = 5.0
# On assist where none will be given.
_FORBIDDEN = 1e5
# A body's centre of mass heads for its capture point, about this many seconds ahead of it. Holding
# that point to the plan's at the last knot stands in for the balance needed beyond the horizon.
_CAPTURE_TIME, _CAPTURE = 0.3, (5e4, 5e4, 5e3)

# Residuals, and their weights.
_Term = tuple[FloatArray, FloatArray]


@dataclass(frozen=True, eq=False)
class Errors:
    """A rollout's cost, and its terms for each step or for the state after each step."""

    total: float
    site_jacobian: FloatArray
    capture: _Term
    sites: _Term
    state: _Term
    acceleration: _Term
    slip: _Term
    effort: _Term
    assist: _Term


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The cost's Gauss-Newton model, in single precision for speed.

    Both parts are in homogeneous coordinates: a last column stands for the constant 1, so that one
    matrix holds a Hessian and a gradient, or a Jacobian and its residuals.

    Attributes:
        state: The cost of the state after each step, shape (T, 2n + 1, 2n + 1).
        rows: Weighted residuals by each step's controls and state, shape (T, rows, m + 2n + 1).
    """

    state: Singles
    rows: Singles


def capture_errors(body: Body, rollout: Rollout, reference: Reference) -> FloatArray:
    """The capture point's offset from the plan's after each step, shape (T, 3)."""
    offsets = rollout.centres - reference.centres
    return offsets[1:] + _CAPTURE_TIME * np.diff(offsets, axis=0) / body.timestep


def measure(body: Body, rollout: Rollout, reference: Reference, assist_price: float) -> Errors:
    """The cost of a rollout. ``assist_price`` is the weight on assist, in body weights."""
    model, planned, h, area = body.model, body.planned, body.timestep, body.size**2
    steps, servos, after = len(rollout.controls), planned[ROOT_DOFS:], rollout.qvel[1:]
    emphasis = np.ones((steps, 1))
    emphasis[-1] = _LAST_KNOT

    def by_dof(weights: tuple[float, float, float]) -> FloatArray:
        return np.repeat([weights[0] / area, *weights[1:]], [3, 3, len(servos)])

    to_sites = at_point(rollout.sites - rollout.centres[:, None]).reshape(steps + 1, -1, 6)
    jacobian = to_sites @ transposed(rollout.axes[:, planned])
    jacobian *= np.repeat(body.moves[model.site_bodyid], 3, axis=0)
    site_weights = np.full((model.nsite, 3), _JOINT_SITE / area)
    site_weights[body.soles] = _SOLE_SITE / area

    pose = np.empty((steps, model.nv))
    for error, wanted, actual in zip(pose, reference.qpos[1:], rollout.qpos[1:], strict=True):
        mujoco.mj_differentiatePos(model, error, 1.0, wanted, actual)
    velocity = (rollout.qvel - reference.qvel)[:, planned]
    state_weights = np.concatenate([by_dof(_POSE), by_dof(_VELOCITY)])
    stance = np.repeat(reference.stance[1:] & reference.stance[:-1], 2, axis=1)

    # The integrator takes a servo's force at the end of the step.
    torque = body.gain * (rollout.controls - rollout.lengths - (h + SERVO_LAG) * after)
    effort = torque[:, servos] / body.strength[servos]
    strain = effort - np.clip(effort, -_EASY, _EASY)
    effort_weights = _EFFORT + _STRAIN * (strain != 0)

    prices = np.where(reference.assistable[1:, None], assist_price, _FORBIDDEN)
    squares = {
        "capture": (capture_errors(body, rollout, reference)[-1], np.array(_CAPTURE) / area),
        "sites": (
            (rollout.sites - reference.sites)[1:].reshape(steps, -1),
            emphasis * site_weights.ravel(),
        ),
        "state": (np.hstack([pose[:, planned], velocity[1:]]), emphasis * state_weights),
        "acceleration": (np.diff(velocity, axis=0) / h, by_dof(_ACCELERATION)),
        "slip": (apply(jacobian[:-1, _slip_rows(body)], after[:, planned]), stance * _SLIP / area),
        "assist": (rollout.controls[:, :ROOT_DOFS], prices),
    }
    total = sum(np.sum(weight * error**2) for error, weight in squares.values())
    total += _EFFORT * np.sum(effort**2) + _STRAIN * np.sum(strain**2)
    # Effort and strain are squares of the same torque, so one square has their slope and curvature.
    merged = (_EFFORT * effort + _STRAIN * strain) / effort_weights
    return Errors(float(total / 2), jacobian, effort=(merged, effort_weights), **squares)


def approximate(body: Body, rollout: Rollout, errors: Errors, step: Singles) -> Quadratic:
    """The cost near a rollout whose steps have the derivatives ``step``."""
    return Quadratic(_state_cost(body, rollout, errors), _step_rows(body, rollout, errors, step))


def _state_cost(body: Body, rollout: Rollout, errors: Errors) -> Singles:
    n, jacobian = len(body.planned), errors.site_jacobian[1:]
    singles = jacobian.astype(np.float32)
    capture = np.kron([1, _CAPTURE_TIME], rollout.centre_jacobian[:, body.planned])

    gradient = np.multiply(*errors.state)
    gradient[:, :n] += apply(transposed(jacobian), np.multiply(*errors.sites))
    gradient[-1] += np.multiply(*errors.capture) @ capture

    cost, diagonal = np.zeros((len(jacobian), 2 * n + 1, 2 * n + 1), np.float32), np.arange(2 * n)
    cost[:, :n, :n] = transposed(singles * errors.sites[1].astype(np.float32)[..., None]) @ singles
    cost[:, diagonal, diagonal] += errors.state[1]
    cost[-1, :-1, :-1] += (capture.T * errors.capture[1]) @ capture
    cost[:, -1, :-1] = cost[:, :-1, -1] = gradient
    return cost


def _step_rows(body: Body, rollout: Rollout, errors: Errors, step: Singles) -> Singles:
    n, m, h = len(body.planned), len(body.steered), body.timestep
    servos, velocity = body.planned[ROOT_DOFS:], step[:, n : 2 * n]
    terms = (errors.acceleration, errors.slip, errors.effort, errors.assist)
    residuals = np.hstack([error for error, _ in terms])
    weights = np.hstack([np.broadcast_to(weight, error.shape) for error, weight in terms])
    rows = np.zeros((*residuals.shape, m + 2 * n + 1), np.float32)
    ends = np.cumsum([error.shape[1] for error, _ in terms])
    acceleration, slip, effort, assist = np.split(rows, ends[:-1], axis=1)

    np.divide(velocity, np.float32(h), out=acceleration)
    acceleration[:, np.arange(n), m + n + np.arange(n)] -= 1 / h
    np.matmul(errors.site_jacobian[:-1, _slip_rows(body)].astype(np.float32), velocity, out=slip)
    gain = (body.gain[servos] / body.strength[servos]).astype(np.float32)
    np.multiply(velocity[:, ROOT_DOFS:], -(h + SERVO_LAG) * gain[:, None], out=effort)
    effort[..., m : m + n] -= gain[:, None] * length_slopes(body, rollout)[:, ROOT_DOFS:]
    effort[..., m - len(servos) : m] += np.diag(gain)
    assist[..., :ROOT_DOFS] = np.eye(ROOT_DOFS) * body.assisted
    rows[..., -1] = residuals
    rows *= np.sqrt(weights).astype(np.float32)[..., None]
    return rows


def _slip_rows(body: Body) -> IntArray:
    """The rows of the site Jacobian for the soles' horizontal motion."""
    return (3 * body.soles[:, None] + np.arange(2)).ravel()
