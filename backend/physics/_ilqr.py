"""Receding-horizon iterative LQR (Tassa, Erez and Todorov, 2012)."""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.linalg import lapack

from ...rigs.arrays import FloatArray
from ._body import ROOT_DOFS, Body
from ._cost import Quadratic, approximate, measure
from ._derivatives import Singles, linearise
from ._reference import Reference
from ._rollout import Policy, roll_out

_STEP_SIZES = (1.0, 0.4, 0.15, 0.04)
_LEAST_DAMPING, _MOST_DAMPING = 3.0, 1e4
_SETTLED = 0.1


class Optimiser:
    """Keeps a policy for the coming knots, and improves it as the body moves along it."""

    def __init__(self, body: Body, data: mujoco.MjData) -> None:
        self._body, self._data = body, data
        self._damping = _LEAST_DAMPING
        self._policy: Policy | None = None

    def advance(self, knots: int) -> None:
        """Forget the knots that have been performed."""
        if (old := self._policy) is not None:
            self._policy = Policy(
                old.qpos[knots:], old.qvel[knots:], old.controls[knots:], old.gains[knots:]
            )

    def improve(
        self,
        qpos: FloatArray,
        qvel: FloatArray,
        reference: Reference,
        iterations: int,
        assist_price: float | None,
    ) -> Policy | None:
        """The policy to follow from this state, or None if every attempt blows up."""
        self._use_assist(assist_price is not None)
        body, data, price = self._body, self._data, assist_price or 0.0
        policy = self._warm_start(reference, self._policy)
        rollout = roll_out(body, data, qpos, qvel, policy)
        if rollout is None:
            policy = self._warm_start(reference, None)
            rollout = roll_out(body, data, qpos, qvel, policy)
        if rollout is None:
            return None
        errors, gains = measure(body, rollout, reference, price), policy.gains
        for _ in range(iterations):
            before = errors.total
            step = linearise(body, rollout)
            solution = _riccati(step, approximate(body, rollout, errors, step), self._stiffness())
            if solution is None:
                self._damping = min(self._damping * 10, _MOST_DAMPING)
                continue
            change, new_gains = solution
            for size in _STEP_SIZES:
                controls = rollout.controls.copy()
                controls[:, body.steered] += size * change
                trial = Policy(rollout.qpos, rollout.qvel, controls, new_gains)
                result = roll_out(body, data, qpos, qvel, trial)
                if (
                    result is not None
                    and (found := measure(body, result, reference, price)).total < before
                ):
                    rollout, errors, gains = result, found, new_gains
                    self._damping = max(self._damping * 0.3, _LEAST_DAMPING)
                    break
            else:
                gains = new_gains
                self._damping = min(self._damping * 10, _MOST_DAMPING)
                continue
            if size == 1.0 and errors.total > (1 - _SETTLED) * before:
                break
        self._policy = Policy(rollout.qpos, rollout.qvel, rollout.controls, gains)
        return self._policy

    def _use_assist(self, allowed: bool) -> None:
        """Add the assist to the controls that are optimised, or take it out and zero it."""
        if allowed == self._body.assisted:
            return
        self._body = body = replace(self._body, assisted=allowed)
        if (old := self._policy) is not None:
            controls = old.controls.copy()
            controls[:, :ROOT_DOFS] = 0
            gains = np.zeros((len(controls), len(body.steered), old.gains.shape[-1]))
            servos = slice(ROOT_DOFS - len(body.planned), None)
            gains[:, servos] = old.gains[:, servos]
            self._policy = replace(old, controls=controls, gains=gains)

    def _stiffness(self) -> FloatArray:
        """The price of changing each control, in units of its strength."""
        body = self._body
        scale = np.where(
            body.steered < ROOT_DOFS, 1.0, (body.gain / body.strength.clip(1e-9))[body.steered]
        )
        return self._damping * scale**2

    def _warm_start(self, reference: Reference, old: Policy | None) -> Policy:
        """The old policy as far as it goes, and then servos that simply aim at the plan."""
        body, steps = self._body, len(reference.qpos) - 1
        gains = np.zeros((steps, len(body.steered), 2 * len(body.planned)))
        new = Policy(
            reference.qpos.copy(), reference.qvel.copy(), reference.controls[1:].copy(), gains
        )
        if old is not None:
            kept = min(len(old.controls), steps)
            new.qpos[:kept], new.qvel[:kept] = old.qpos[:kept], old.qvel[:kept]
            new.controls[:kept, body.steered] = old.controls[:kept, body.steered]
            new.gains[:kept] = old.gains[:kept]
            if kept:
                new.controls[kept:, :ROOT_DOFS] = old.controls[kept - 1, :ROOT_DOFS]
        return new


def _riccati(
    step: Singles, cost: Quadratic, damping: FloatArray
) -> tuple[FloatArray, FloatArray] | None:
    """The best change of controls and its feedback gains, or None if the model is not convex."""
    m, damped = len(damping), np.diag(damping.astype(np.float32))
    law = np.empty((len(step), m, step.shape[1]), np.float32)
    value = np.zeros_like(cost.state[0])
    for knot in reversed(range(len(step))):
        value += cost.state[knot]
        rows = cost.rows[knot]
        hessian = np.vstack([step[knot], rows]).T @ np.vstack([value @ step[knot], rows])
        factor, failed = lapack.spotrf(hessian[:m, :m] + damped, lower=True)
        if failed:
            return None
        inverse, _ = lapack.strtri(factor, lower=True)
        coupling = inverse @ hessian[:m, m:]
        np.matmul(inverse.T, coupling, out=law[knot])
        value = hessian[m:, m:] - coupling.T.copy() @ coupling
        value = (value + value.T) * 0.5
    if not np.isfinite(law).all():
        return None
    return -law[..., -1].astype(float), -law[..., :-1].astype(float)
