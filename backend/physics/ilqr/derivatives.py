"""How each step of a rollout changes with its state and control."""

import numpy as np

from ....rigs.arrays import FloatArray
from ..body import Body
from ..kernels.arrays import Steps
from ..kernels.dynamics import differentiate, make_work
from ..rollout import Rollout


def linearise(body: Body, rollout: Rollout) -> Steps:
    knots, n, m = len(rollout.controls), len(body.planned), len(body.steered)
    steps = Steps(np.empty((knots, n, m + 2 * n + 1), np.float32), *np.zeros((3, knots, n, 3)))
    differentiate(body.tree, body.servos, rollout, steps, make_work(body.tree), 0, knots)
    return steps


def transitions(body: Body, rollout: Rollout) -> FloatArray:
    """Each step's next state by its steered controls and its state, positions before velocities.

    The shape is (knots, 2n, m + 2n).
    """
    steps, tree, m = linearise(body, rollout), body.tree, len(body.steered)
    within = np.arange(len(tree.planned)) - tree.firsts[:, None]
    same_joint = (within >= 0) & (within < tree.widths[:, None])
    by_position, by_velocity = (
        np.take_along_axis(slopes, within.clip(0, 2)[None], axis=2) * same_joint
        for slopes in (steps.by_position, steps.by_velocity)
    )
    velocity = steps.velocity[..., :-1]
    position = by_velocity @ velocity
    position[..., m : m + len(tree.planned)] += by_position
    return np.concatenate([position, velocity], axis=1)
