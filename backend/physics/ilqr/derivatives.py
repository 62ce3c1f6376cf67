"""How each step of a rollout changes with its state and control."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from ....rigs.arrays import FloatArray
from ..body import Body
from ..kernels.arrays import Rollout, Steps
from ..kernels.dynamics import differentiate, make_work

# Where a rollout is cut, as shares of its length. A knot is differentiated in about half the time
# that the backward pass spends on it, so each part may be twice as long as the one before.
_CUTS = (1.0, 0.88, 0.62, 0.0)


def linearise_backwards(body: Body, rollout: Rollout) -> Iterator[tuple[Steps, int, int]]:
    """Yield the same derivatives with the start and stop of each part that is done, last first.

    A second core works on the earlier parts while the caller uses the later ones.
    """
    knots, n, m = len(rollout.controls), len(body.planned), len(body.steered)
    steps = Steps(np.empty((knots, n, m + 2 * n + 1), np.float32), *np.zeros((3, knots, n, 3)))

    def fill(start: int, stop: int) -> None:
        differentiate(body.tree, body.servos, rollout, steps, make_work(body.tree), start, stop)

    helper = _helper(os.getpid())
    cuts = [round(share * knots) for share in _CUTS] if helper else [knots, 0]
    parts = [(start, stop) for stop, start in pairwise(cuts) if start < stop]
    handed = {part: helper.submit(fill, *part) for part in parts[1:]} if helper else {}
    for part in parts:
        # On a busy machine the helper may not have begun, and is not waited for.
        if part in handed and not handed[part].cancel():
            handed[part].result()
        else:
            fill(*part)
        yield steps, *part


@cache
def _helper(_process: int) -> ThreadPoolExecutor | None:
    """A thread, unless the process has one core or is told to use one. A fork needs its own."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    alone = cores == 1 or os.environ.get("OMP_NUM_THREADS") == "1"
    return None if alone else ThreadPoolExecutor(1, "derivatives")


def transitions(body: Body, rollout: Rollout) -> FloatArray:
    """Each step's next state by its steered controls and its state, positions before velocities.

    The shape is (knots, 2n, m + 2n).
    """
    *_, (steps, _, _) = linearise_backwards(body, rollout)
    tree, m = body.tree, len(body.steered)
    rows = np.arange(len(tree.planned))[:, None]
    within = rows.T - tree.firsts[:, None]
    same_joint = (within >= 0) & (within < tree.widths[:, None])
    by_position, by_velocity = (
        slopes.astype(np.float32)[:, rows, within.clip(0, 2)] * same_joint
        for slopes in (steps.by_position, steps.by_velocity)
    )
    velocity = steps.velocity[..., :-1]
    position = by_velocity @ velocity
    position[..., m : m + len(tree.planned)] += by_position
    return np.concatenate([position, velocity], axis=1)
