"""Iterative LQR (Tassa, Erez and Todorov, 2012), started from the previous solution."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np
from scipy.linalg import blas, lapack

from ....rigs.arrays import FloatArray
from ..body import ROOT_DOFS, Body
from ..reference import Reference
from ..rollout import Policy, Rollout, roll_out
from .cost import Quadratic, approximate, measure
from .derivatives import Singles, linearise

_STEP_SIZES = (1.0, 0.4, 0.15, 0.04)
# The price of changing a control by its whole strength. Less than the floor gives feedback gains
# too sharp for a plant whose feet land a moment early or late.
_LEAST_DAMPING, _MOST_DAMPING = 20.0, 1e4
# Iteration stops when a full step gains less than this fraction of the cost.
_SETTLED = 0.15


@dataclass(frozen=True)
class Budget:
    """At most ``iterations``, but no more once the cost for each knot is ``good_enough``."""

    iterations: int
    good_enough: float


@dataclass(frozen=True, eq=False)
class Solution:
    policy: Policy
    rollout: Rollout
    damping: float


def solve(
    body: Body,
    data: mujoco.MjData,
    state: tuple[FloatArray, FloatArray],
    reference: Reference,
    previous: Solution | None,
    budget: Budget,
    assist_price: float | None,
) -> Solution | None:
    """Improve the policy for following ``reference`` from a state. None if it only blows up.

    Args:
        data: Scratch space.
        previous: A solution whose policy starts at the same knot.
        assist_price: The weight on assist, or None for no assist at all.
    """
    body, price = replace(body, assisted=assist_price is not None), assist_price or 0.0
    policy = _warm_start(body, reference, previous)
    rollout = roll_out(body, data, *state, policy)
    if rollout is None:
        return previous and solve(body, data, state, reference, None, budget, assist_price)
    errors, gains = measure(body, rollout, reference, price), policy.gains
    damping = previous.damping if previous else _LEAST_DAMPING
    # More strength must not buy sharper feedback.
    ordinary = body.strength[ROOT_DOFS:] / max(body.vigour, 1)
    per_strength = np.concatenate([np.ones(ROOT_DOFS), body.gain[ROOT_DOFS:] / ordinary])[
        body.steered
    ]

    for _ in range(budget.iterations):
        before, step = errors.total, linearise(body, rollout)
        law = _riccati(step, approximate(body, rollout, errors, step), damping * per_strength**2)
        for size in _STEP_SIZES if law is not None else ():
            assert law is not None
            controls, gains = rollout.controls.copy(), law[..., :-1]
            controls[:, body.steered] += size * law[..., -1]
            trial = Policy(rollout.qpos, rollout.qvel, controls, gains)
            result = roll_out(body, data, *state, trial)
            if result and (found := measure(body, result, reference, price)).total < before:
                rollout, errors = result, found
                break
        else:
            damping = min(damping * 10, _MOST_DAMPING)
            continue
        damping = max(damping * 0.3, _LEAST_DAMPING)
        settled = size == 1 and errors.total > (1 - _SETTLED) * before
        if settled or errors.total < budget.good_enough * len(step):
            break
    return Solution(Policy(rollout.qpos, rollout.qvel, rollout.controls, gains), rollout, damping)


def _warm_start(body: Body, reference: Reference, previous: Solution | None) -> Policy:
    """The previous policy as far as it goes, and then the reference's own guess."""
    steps = len(reference.qpos) - 1
    gains = np.zeros((steps, len(body.steered), 2 * len(body.planned)))
    new = Policy(reference.qpos.copy(), reference.qvel.copy(), reference.controls[1:].copy(), gains)
    if previous and (kept := min(len(previous.policy.controls), steps)):
        old = previous.policy
        new.qpos[:kept], new.qvel[:kept] = old.qpos[:kept], old.qvel[:kept]
        new.controls[:kept, body.steered] = old.controls[:kept, body.steered]
        new.controls[kept:, :ROOT_DOFS] = new.controls[kept - 1, :ROOT_DOFS]
        new.controls[:, :ROOT_DOFS] *= reference.assistable[1:, None]
        # The assist's rows come first, and one of the two policies may be without them.
        shared = min(old.gains.shape[1], len(body.steered))
        new.gains[:kept, -shared:] = old.gains[:kept, -shared:]
    return new


def _riccati(step: Singles, cost: Quadratic, damping: FloatArray) -> FloatArray | None:
    """Feedback gains with the change of controls as a last column, or None if rounding wins."""
    m, damped = len(damping), np.diag(damping.astype(np.float32))
    law = np.empty((len(step), m, step.shape[1]), np.float32)
    value = np.zeros_like(cost.state[0])
    # BLAS is called directly, on transposed views, so that products add into their sum. It is
    # scipy's, too: that of numpy 1.26 is five times slower on processors newer than itself.
    with np.errstate(over="ignore", invalid="ignore"):
        for knot in reversed(range(len(step))):
            value += cost.state[knot]
            slopes, rows = step[knot].T, cost.rows[knot].T
            hessian = blas.sgemm(1, rows, rows, trans_b=True)
            weighted = blas.sgemm(1, slopes, value.T)
            hessian = blas.sgemm(1, weighted, slopes, 1, hessian, trans_b=True, overwrite_c=True)
            factor, failed = lapack.spotrf(hessian[:m, :m] + damped, lower=True)
            if failed:
                return None
            inverse, _ = lapack.strtri(factor, lower=True)
            coupling = blas.sgemm(1, hessian[m:, :m], inverse, trans_b=True)
            law[knot] = blas.sgemm(1, coupling, inverse).T
            value = blas.sgemm(-0.5, coupling, coupling, 0.5, hessian[m:, m:], trans_b=True)
            value = np.add(value, value.T, order="C")
    return -law.astype(float) if np.isfinite(law).all() else None
