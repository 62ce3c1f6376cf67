"""The backward pass of iterative LQR.

A step's new position is a simple function of its new velocity, so the value is first put in terms
of that velocity. Only its n rows then go through the dense products, and not the state's 2n.
"""

import numpy as np

from .arrays import Doubles, Rollout, Servos, Singles, Steps, Tree
from .costs import Goal, add_state_model, add_step_model, make_scratch
from .jit import compiled, inner
from .matrices import add_row, fill, invert_factor


@compiled
def sweep(
    tree: Tree,
    servos: Servos,
    goal: Goal,
    rollout: Rollout,
    steps: Steps,
    damping: Doubles,
    value: Singles,
    gains: Singles,
    changes: Doubles,
    start: int,
    stop: int,
) -> bool:
    """Carry ``value`` back from knot ``stop`` to ``start``. False if rounding wins.

    Args:
        damping: The price of changing each of the m steered controls.
        value: The cost to go, by the state and a constant 1, shape (2n + 1, 2n + 1).
        gains: For these knots' feedback, shape (T, m, 2n).
        changes: For the changes to their controls, shape (T, m).
    """
    n, m = len(tree.planned), servos.steered
    x, z = 2 * n + 1, m + 2 * n + 1
    given, product, half = _room(z, z), _room(z, z), _room(x, x)
    mixed, pulled, new = _room(n, z), _room(n, z), _room(n, n)
    controls, factor = _room(m, m), _room(m, m)
    coupling, whitened, law = _room(m, x), _room(m, x), _room(m, x)
    sites, scratch = _room(3 * len(tree.site_bodies), n), make_scratch(n)
    for knot in range(stop - 1, start - 1, -1):
        add_state_model(tree, servos, goal, rollout, knot, value, sites, scratch)
        np.dot(sites.T, sites, new)
        for i in range(n):
            add_row(value, i, 0, new, i, 1.0)
        _by_new_velocity(tree, steps, knot, value, half)
        for i in range(x):
            for j in range(x):
                value[i, j] = half[j, i]
        _by_new_velocity(tree, steps, knot, value, half)
        _split(half, given, mixed, new)
        add_step_model(tree, servos, goal, rollout, steps, knot, given, mixed, new, scratch)

        # With the new velocity V z, the Hessian is given + V' mixed + mixed' V + V' new V.
        np.dot(new, steps.velocity[knot], pulled)
        for i in range(n):
            add_row(mixed, i, 0, pulled, i, 0.5)
        np.dot(steps.velocity[knot].T, mixed, product)
        for i in range(z):
            for j in range(z):
                given[i, j] += product[i, j] + product[j, i]

        for i in range(m):
            given[i, i] += damping[i]
            for j in range(m):
                controls[i, j] = given[i, j]
            for j in range(x):
                coupling[i, j] = given[i, np.uint64(m + j)]
        if not invert_factor(controls, factor):
            return False
        np.dot(factor, coupling, whitened)
        np.dot(factor.T, whitened, law)
        np.dot(whitened.T, whitened, half)
        for i in range(x):
            for j in range(x):
                value[i, j] = given[np.uint64(m + i), np.uint64(m + j)] - half[i, j]
        for i in range(m):
            changes[knot, i] = -law[i, 2 * n]
            for j in range(2 * n):
                gains[knot, i, j] = -law[i, j]
    return True


@compiled
def _room(rows: int, columns: int) -> Singles:
    return np.zeros((rows, columns), np.float32)


@inner
def _by_new_velocity(tree: Tree, steps: Steps, knot: int, source: Singles, out: Singles) -> None:
    """From rows for the new position, new velocity and 1, to rows for the old position in place."""
    n = len(tree.planned)
    fill(out, 0.0)
    for i in range(n):
        for k in range(tree.widths[i]):
            to = tree.firsts[i] + k
            add_row(out, to, 0, source, i, steps.by_position[knot, i, k])
            add_row(out, n + to, 0, source, i, steps.by_velocity[knot, i, k])
    for i in range(n, 2 * n + 1):
        add_row(out, i, 0, source, i, 1.0)


@inner
def _split(value: Singles, given: Singles, mixed: Singles, new: Singles) -> None:
    """Deal a value by the old position, the new velocity and 1 into `add_step_model`'s parts."""
    n, one = len(new), len(given) - 1
    m = one - 2 * n
    fill(given, 0.0)
    fill(mixed, 0.0)
    for i in range(n):
        for j in range(n):
            given[m + i, np.uint64(m + j)] = (value[i, j] + value[j, i]) / 2
            mixed[i, np.uint64(m + j)] = value[n + i, j]
            new[i, j] = value[n + i, np.uint64(n + j)]
        given[m + i, one] = given[one, m + i] = value[i, 2 * n]
        mixed[i, one] = value[n + i, 2 * n]
