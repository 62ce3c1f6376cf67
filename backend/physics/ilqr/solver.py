"""Iterative LQR (Tassa, Erez and Todorov, 2012), started from the previous solution."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray
from ..body import Body
from ..kernels.arrays import ROOT_DOFS, Rollout, Singles
from ..kernels.costs import Goal, measure
from ..kernels.riccati import sweep
from ..reference import Reference
from ..rollout import Policy, continued, roll_out
from .cost import make_goal
from .derivatives import linearise_backwards

_STEP_SIZES = (1.0, 0.4, 0.15, 0.04)
# The price of changing a control by its whole strength. Less than the floor gives feedback gains
# too sharp for a plant whose feet land a moment early or late.
_LEAST_DAMPING, _MOST_DAMPING = 20.0, 1e4
# Iteration stops when a full step gains less than the first fraction of the cost, or a shorter step
# less than the second.
_SETTLED, _CRAWLING = 0.15, 0.07
# A body keeps to its last solution while its pelvis, looking `_AHEAD` seconds on, is this near to
# that solution's, in metres at the default size.
_NEAR, _AHEAD = 0.03, 0.3
# It then goes on with no new iteration for up to so many knots, while each costs less than this.
_COASTING = ((4, 10.0), (8, 3.0), (12, 1.0))


@dataclass(frozen=True)
class Iterations:
    """At most ``iterations``, but no more once the cost for each knot is ``good_enough``."""

    iterations: int
    good_enough: float


@dataclass(frozen=True, eq=False)
class Solution:
    """Attributes:
    rollout: What is foreseen. It may start from the last solution's state, near to the body's.
    coasted: How many knots have been performed since the last iteration.
    first_try: Which of the step sizes the next line search starts with.
    """

    policy: Policy
    rollout: Rollout
    damping: float
    first_try: int = 0
    coasted: int = 0


def solve(
    body: Body,
    data: mujoco.MjData,
    state: tuple[FloatArray, FloatArray],
    reference: Reference,
    previous: Solution | None,
    budget: Iterations,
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
    goal = make_goal(body, reference, price)

    def priced(rollout: Rollout | None) -> tuple[Rollout | None, float]:
        return rollout, measure(body.tree, body.servos, goal, rollout) if rollout else np.inf

    foreseen = previous and _foreseen(body, data, state, previous, policy)
    rollout, cost = priced(foreseen or roll_out(body, data, *state, policy))
    if rollout is None:
        return previous and solve(body, data, state, reference, None, budget, assist_price)
    gains, enough = policy.gains, budget.good_enough * len(policy.gains)
    damping, first = (previous.damping, previous.first_try) if previous else (_LEAST_DAMPING, 0)
    if (
        previous
        and foreseen
        and cost < enough
        and (knots := _coasting(previous, cost / len(gains)))
    ):
        return Solution(_along(rollout, gains), rollout, damping, coasted=knots)
    # More strength must not buy sharper feedback.
    ordinary = body.strength[ROOT_DOFS:] / max(body.vigour, 1)
    per_strength = np.concatenate([np.ones(ROOT_DOFS), body.gain[ROOT_DOFS:] / ordinary])[
        body.steered
    ]

    for _ in range(budget.iterations):
        around, law = rollout, backward_pass(body, goal, rollout, damping * per_strength**2)
        for tried, size in enumerate(_STEP_SIZES[first:] if law else ()):
            assert law
            gains, trial = law[0], _along(around._replace(controls=around.controls.copy()), law[0])
            trial.controls[:, body.steered] += size * law[1]
            result, found = priced(roll_out(body, data, *state, trial))
            if rollout is foreseen and not found < cost:
                # The fault may be the body's start, so the step is judged from there after all.
                actual, cost = priced(roll_out(body, data, *state, policy))
                if actual is None:
                    return solve(body, data, state, reference, None, budget, assist_price)
                rollout = actual
            if result and found < cost:
                settled = found > (1 - (_SETTLED if size == 1 else _CRAWLING)) * cost
                # Where a long step has just failed, the next one mostly fails too.
                first = min(tried, 1)
                rollout, cost = result, found
                break
        else:
            damping = min(damping * 10, _MOST_DAMPING)
            continue
        damping = max(damping * 0.3, _LEAST_DAMPING)
        if settled or cost < enough:
            break
    return Solution(_along(rollout, gains), rollout, damping, first)


def _along(rollout: Rollout, gains: Singles) -> Policy:
    return Policy(rollout.qpos, rollout.qvel, rollout.controls, gains)


def _foreseen(
    body: Body,
    data: mujoco.MjData,
    state: tuple[FloatArray, FloatArray],
    previous: Solution,
    policy: Policy,
) -> Rollout | None:
    """The previous rollout, lengthened to the policy's end, if the body has kept to it."""
    old, kept = previous.rollout, len(previous.policy.controls)
    done = len(old.controls) - kept
    if body.assisted or old.controls[:, :ROOT_DOFS].any() or not 0 < kept <= len(policy.controls):
        return None
    away = (state[0] - old.qpos[done])[:3] + _AHEAD * (state[1] - old.qvel[done])[:3]
    if np.linalg.norm(away) > _NEAR * body.size:
        return None
    rest = roll_out(body, data, old.qpos[-1], old.qvel[-1], policy.after(kept))
    if rest is None:
        return None
    foreseen = continued(old, done, rest)
    # Servos that are not steered aim at the newest plan.
    foreseen.controls[:kept] = policy.controls[:kept]
    return foreseen


def _coasting(previous: Solution, knot_cost: float) -> int:
    """How many knots will have gone without an iteration, or 0 if one is due."""
    done = len(previous.rollout.controls) - len(previous.policy.controls)
    knots = previous.coasted + done
    # A solution that is given back at its own first knot is being asked for more iterations.
    easy = done and any(knots <= most and knot_cost < cost for most, cost in _COASTING)
    return knots if easy else 0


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
    value = np.zeros((states + 1, states + 1), np.float32)
    for steps, start, stop in linearise_backwards(body, rollout):
        given = (body.tree, body.servos, goal, rollout, steps, damping)
        if not sweep(*given, value, gains, changes, start, stop):
            return None
    return (gains, changes) if np.isfinite(changes).all() else None
