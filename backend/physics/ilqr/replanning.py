"""Receding-horizon control: when to think harder, and when to lean on the assist."""

from dataclasses import replace

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray
from ..body import Body
from ..reference import Reference
from ..rollout import Policy, assist_amount
from .cost import capture_errors
from .neck import Neck
from .solver import Iterations, Solution, solve

# The first solve has no earlier one to start from.
_FIRST_ITERATIONS = 6
_THOROUGH = Iterations(8, 2.0)
# The body is losing the plan when its pelvis or its capture point is foreseen this far from the
# plan's, in metres at the default size. Knots past `_FORESIGHT` are too new to judge by.
_PELVIS_LEEWAY, _CAPTURE_LEEWAY, _FORESIGHT = 0.1, 0.15, 20
# The assist's price doubles while less than `_LITTLE` is foreseen, until it is withdrawn.
_FIRST_PRICE, _LAST_PRICE, _LITTLE = 150.0, 1200.0, 0.25


class Replanner:
    """Replans as the body moves. Assist is offered only once it is losing the plan without."""

    def __init__(self, body: Body, budget: Iterations) -> None:
        self._body, self._budget = body, budget
        self._data, self._neck = mujoco.MjData(body.model), Neck(body)
        self._solution: Solution | None = None
        self._price: float | None = None

    def move_into(self, body: Body) -> None:
        """Go on with the same body among other pieces of the set."""
        self._body, self._data = body, mujoco.MjData(body.model)

    def forget(self) -> None:
        self._solution = self._price = None

    def replan(
        self, qpos: FloatArray, qvel: FloatArray, window: Reference, knots: int, thorough: bool
    ) -> Policy | None:
        """A policy whose first ``knots`` will be performed, or None if all attempts blow up."""
        budget, may_assist = _THOROUGH if thorough else self._budget, window.assistable[1:].any()
        if not may_assist:
            self._price = None
        if self._solution is None:
            budget = replace(budget, iterations=max(budget.iterations, _FIRST_ITERATIONS))
        else:
            window = self._neck.steadied(window, self._solution.policy.qpos)

        def improve(previous: Solution | None) -> Solution | None:
            state = (qpos, qvel)
            return solve(self._body, self._data, state, window, previous, budget, self._price)

        solution = improve(self._solution)
        if self._price is None:
            if self._is_losing(solution, window):
                solution = improve(solution)
            if may_assist and self._is_losing(solution, window):
                self._price = _FIRST_PRICE
                solution = improve(solution)
        elif solution:
            needed = max(map(assist_amount, solution.policy.controls)) > _LITTLE
            if needed or self._is_losing(solution, window):
                self._price = max(self._price / 2, _FIRST_PRICE)
            else:
                self._price = self._price * 2 if self._price < _LAST_PRICE else None
        self._solution = solution and replace(solution, policy=solution.policy.after(knots))
        return solution.policy if solution else None

    def _is_losing(self, solution: Solution | None, window: Reference) -> bool:
        if solution is None:
            return False
        pelvis = (solution.rollout.qpos - window.qpos)[1 : _FORESIGHT + 1, :3]
        capture = capture_errors(self._body, solution.rollout, window)[:_FORESIGHT][-1, :2]
        return bool(
            np.linalg.norm(pelvis, axis=1).max() > _PELVIS_LEEWAY * self._body.size
            or np.linalg.norm(capture) > _CAPTURE_LEEWAY * self._body.size
        )
