"""What the tracker minimises: weighted squares of errors, of effort and of assist."""

from dataclasses import dataclass

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray
from ._anatomy import MASS, SERVO_LAG
from ._body import ROOT_DOFS, Body
from ._derivatives import Singles, length_slopes
from ._reference import Reference
from ._rollout import Rollout
from ._spatial import apply, at_point, transposed


@dataclass(frozen=True)
class Weights:
    """Per knot, on SI units of a body of the default size. Triples: root shift, root turn, joint.

    Attributes:
        strain: On torque beyond ``easy`` of its limit, as a fraction of the limit.
    """

    joint_site: float = 200.0
    sole_site: float = 300.0
    sole_height: float = 300.0
    pose: tuple[float, float, float] = (0.0, 75.0, 15.0)
    velocity: tuple[float, float, float] = (10.0, 0.75, 0.15)
    acceleration: tuple[float, float, float] = (1e-2, 1e-3, 2e-4)
    effort: float = 1.0
    strain: float = 1000.0
    easy: float = 0.8
    slip: float = 10.0
    last_knot: float = 5.0


_WEIGHTS = Weights()
# A sole point that the plan holds lower than this, in metres, should not slip.
_STANCE_HEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class Errors:
    """A rollout's residuals and their weights. State errors are those after each step."""

    total: float
    site_jacobian: FloatArray
    sites: tuple[FloatArray, FloatArray]
    state: tuple[FloatArray, FloatArray]
    acceleration: tuple[FloatArray, FloatArray]
    slip: tuple[FloatArray, FloatArray]
    effort: tuple[FloatArray, FloatArray]
    assist: tuple[FloatArray, FloatArray]


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The cost's Gauss-Newton model, in single precision, which halves the optimiser's time.

    Both parts are in homogeneous coordinates: a last column stands for the constant 1, so that one
    matrix holds a Hessian and a gradient, or a Jacobian and its residuals.

    Attributes:
        state: The cost of the state after each step, shape (T, 2n + 1, 2n + 1).
        rows: Weighted residuals by each step's controls and state, shape (T, rows, m + 2n + 1).
    """

    state: Singles
    rows: Singles


def measure(body: Body, rollout: Rollout, reference: Reference, assist_price: float) -> Errors:
    """The cost of a rollout. ``assist_price`` is the weight on assist, in body weights."""
    w, model, planned, h = _WEIGHTS, body.model, body.planned, body.timestep
    steps, size = len(rollout.controls), (model.body_mass.sum() / MASS) ** (1 / 3)
    soles = model.site_group == 1
    emphasis = np.ones((steps, 1))
    emphasis[-1] = w.last_knot

    def by_dof(triple: tuple[float, float, float]) -> FloatArray:
        return np.repeat([triple[0] / size**2, *triple[1:]], [3, 3, len(planned) - ROOT_DOFS])

    to_sites = at_point(rollout.sites - rollout.centres[:, None]).reshape(steps + 1, -1, 6)
    jacobian = to_sites @ transposed(rollout.axes[:, planned])
    jacobian *= np.repeat(body.moves[model.site_bodyid], 3, axis=0)
    site_weights = np.where(soles[:, None], (w.sole_site, w.sole_site, w.sole_height), w.joint_site)
    sites = (rollout.sites - reference.sites)[1:].reshape(steps, -1)

    pose = np.empty((steps, model.nv))
    for error, wanted, actual in zip(pose, reference.qpos[1:], rollout.qpos[1:], strict=True):
        mujoco.mj_differentiatePos(model, error, 1.0, wanted, actual)
    velocity = (rollout.qvel - reference.qvel)[:, planned]
    state_weights = np.concatenate([by_dof(w.pose), by_dof(w.velocity)])

    after = rollout.qvel[1:]
    slip = apply(jacobian[:-1, _slip_rows(body)], after[:, planned])
    low = reference.sites[:, soles, 2] < _STANCE_HEIGHT * size
    stance = np.repeat(low[1:] & low[:-1], 2, axis=1)

    torque = body.gain * (rollout.controls - rollout.lengths - h * after) - body.damping * after
    effort = (torque[:, planned[ROOT_DOFS:]]) / body.strength[planned[ROOT_DOFS:]]
    strain = effort - np.clip(effort, -w.easy, w.easy)
    effort_weights = w.effort + w.strain * (strain != 0)

    squares = {
        "sites": (sites, emphasis * site_weights.ravel() / size**2),
        "state": (np.hstack([pose[:, planned], velocity[1:]]), emphasis * state_weights),
        "acceleration": (np.diff(velocity, axis=0) / h, by_dof(w.acceleration)),
        "slip": (slip, stance * w.slip / size**2),
        "assist": (rollout.controls[:, :ROOT_DOFS], np.full(ROOT_DOFS, assist_price)),
    }
    total = sum(np.sum(weight * error**2) for error, weight in squares.values())
    total += w.effort * np.sum(effort**2) + w.strain * np.sum(strain**2)
    return Errors(
        total=float(total / 2),
        site_jacobian=jacobian,
        effort=((w.effort * effort + w.strain * strain) / effort_weights, effort_weights),
        **squares,
    )


def approximate(body: Body, rollout: Rollout, errors: Errors, step: Singles) -> Quadratic:
    """The cost near a rollout whose steps have the derivatives ``step``."""
    n, m, h = len(body.planned), len(body.steered), body.timestep
    steps, servos, single = len(step), body.planned[ROOT_DOFS:], np.float32
    site_jacobian = errors.site_jacobian.astype(single)

    state, diagonal = np.zeros((steps, 2 * n + 1, 2 * n + 1), single), np.arange(2 * n)
    weighted = transposed(site_jacobian[1:] * errors.sites[1].astype(single)[..., None])
    gradient = errors.state[0] * errors.state[1]
    gradient[:, :n] += apply(transposed(errors.site_jacobian[1:]), np.multiply(*errors.sites))
    state[:, :n, :n] = weighted @ site_jacobian[1:]
    state[:, diagonal, diagonal] += errors.state[1]
    state[:, -1, :-1] = state[:, :-1, -1] = gradient

    terms = (errors.acceleration, errors.slip, errors.effort, errors.assist)
    residuals = np.hstack([error for error, _ in terms])
    rows = np.zeros((*residuals.shape, m + 2 * n + 1), single)
    ends = np.cumsum([error.shape[1] for error, _ in terms])
    acceleration, slip, effort, assist = np.split(rows, ends[:-1], axis=1)
    velocity = step[:, n : 2 * n]
    np.divide(velocity, single(h), out=acceleration)
    acceleration[:, np.arange(n), m + n + np.arange(n)] -= 1 / h
    np.matmul(site_jacobian[:-1, _slip_rows(body)], velocity, out=slip)
    gain = (body.gain[servos] / body.strength[servos]).astype(single)
    np.multiply(velocity[:, ROOT_DOFS:], -(h + SERVO_LAG) * gain[:, None], out=effort)
    effort[..., m : m + n] -= gain[:, None] * length_slopes(body, rollout)[:, ROOT_DOFS:]
    effort[..., m - len(servos) : m] += np.diag(gain)
    assist[..., :ROOT_DOFS] = np.eye(ROOT_DOFS) * body.assisted
    rows[..., -1] = residuals
    weights = np.hstack([np.broadcast_to(weight, error.shape) for error, weight in terms])
    rows *= np.sqrt(weights).astype(single)[..., None]
    return Quadratic(state, rows)


def _slip_rows(body: Body) -> np.ndarray:
    """The rows of the site Jacobian for the soles' horizontal motion."""
    return (3 * np.flatnonzero(body.model.site_group == 1)[:, None] + (0, 1)).ravel()
