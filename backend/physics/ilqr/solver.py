"""Iterative LQR (Tassa, Erez and Todorov, 2012), started from the previous solution."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray
from ..body import ROOT_DOFS, Body
from ..kernels.arrays import Singles
from ..kernels.costs import Goal, measure
from ..kernels.riccati import sweep
from ..reference import Reference
from ..rollout import Policy, Rollout, roll_out
from .cost import make_goal
from .derivatives import linearise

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
    goal = make_goal(body, reference, price)
    cost, gains = measure(body.tree, body.servos, goal, rollout), policy.gains
    damping = previous.damping if previous else _LEAST_DAMPING
    # More strength must not buy sharper feedback.
    ordinary = body.strength[ROOT_DOFS:] / max(body.vigour, 1)
    per_strength = np.concatenate([np.ones(ROOT_DOFS), body.gain[ROOT_DOFS:] / ordinary])[
        body.steered
    ]

    for _ in range(budget.iterations):
        before, law = cost, backward_pass(body, goal, rollout, damping * per_strength**2)
        for size in _STEP_SIZES if law else ():
            assert law
            controls, gains = rollout.controls.copy(), law[0]
            controls[:, body.steered] += size * law[1]
            trial = Policy(rollout.qpos, rollout.qvel, controls, gains)
            result = roll_out(body, data, *state, trial)
            if result and (found := measure(body.tree, body.servos, goal, result)) < before:
                rollout, cost = result, found
                break
        else:
            damping = min(damping * 10, _MOST_DAMPING)
            continue
        damping = max(damping * 0.3, _LEAST_DAMPING)
        settled = size == 1 and cost > (1 - _SETTLED) * before
        if settled or cost < budget.good_enough * len(gains):
            break
    return Solution(Policy(rollout.qpos, rollout.qvel, rollout.controls, gains), rollout, damping)


def _warm_start(body: Body, reference: Reference, previous: Solution | None) -> Policy:
    """The previous policy as far as it goes, and then the reference's own guess."""
    steps = len(reference.qpos) - 1
    gains = np.zeros((steps, len(body.steered), 2 * len(body.planned)), np.float32)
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


def backward_pass(
    body: Body, goal: Goal, rollout: Rollout, damping: FloatArray
) -> tuple[Singles, FloatArray] | None:
    """Feedback gains and the changes to the steered controls, or None if rounding wins."""
    knots, m, states = len(rollout.controls), len(damping), 2 * len(body.planned)
    gains, changes = np.empty((knots, m, states), np.float32), np.empty((knots, m))
    value, steps = np.zeros((states + 1, states + 1), np.float32), linearise(body, rollout)
    given = (body.tree, body.servos, goal, rollout, steps, damping, value, gains, changes)
    return (gains, changes) if sweep(*given, 0, knots) and np.isfinite(changes).all() else None
