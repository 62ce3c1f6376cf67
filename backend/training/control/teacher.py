"""The iLQR as the tracking policy's teacher: one backward pass along what the policy really did.

For each frame that gives the best action, and what each way of missing it would cost. Learning from
both is guided policy search (Levine and Koltun, 2013), with MPC-Net's loss (Carius et al., 2020).
Matrices are in homogeneous coordinates, as the kernels' are: a last column stands for a constant 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ....rigs.arrays import BoolArray, FloatArray
from ...physics.anatomy import SERVO_LAG
from ...physics.kernels.arrays import ROOT_DOFS
from ...physics.policy.network import TrackingError
from ...physics.policy.regulator import BALANCING, as_changes
from .shortcomings import Shortcomings
from .soft_crowd import Slopes, SoftCrowd

_ACTIONS = len(BALANCING)
# On torque as a fraction of its limit, and on the part of that beyond `_EASY`.
_EFFORT, _STRAIN, _EASY = 1.0, 200.0, 0.8
# On an action's distance from the policy's own, which the derivatives hold near, and on its size.
_TRUST, _SIZE = 1.2, 0.05
_LAST_FRAME = 2.5
# A frame with fewer than so many after it is not judged.
_LEAST_AHEAD = 6


@dataclass(frozen=True, eq=False)
class Attempt:
    """One body's frames, each at its start.

    Attributes:
        meant: The policy's actions. With noise they are those that were ``taken``.
        efforts: As a `Crowd` gives them after the frame.
        last: Whether the body then started again.
    """

    now: TrackingError
    slopes: Slopes
    meant: FloatArray
    taken: FloatArray
    efforts: FloatArray
    last: BoolArray


class Teacher:
    def __init__(self, crowd: SoftCrowd) -> None:
        self._shortcomings, self._n = Shortcomings(crowd), len(crowd.body.planned)
        self._per_limit = crowd.per_limit[BALANCING, None].astype(np.float32)
        changes = [as_changes(np.eye(_ACTIONS), np.full(_ACTIONS, flip)) for flip in (False, True)]
        self._changes = np.array(changes, np.float32)[..., BALANCING].swapaxes(1, 2)

    def lessons(self, attempt: Attempt) -> tuple[BoolArray, FloatArray, FloatArray]:
        """Which frames are judged, their best actions, and the stakes.

        To miss a best action by ``d`` costs the square of ``d @ stakes``.
        """
        m, count = _ACTIONS, len(attempt.taken)
        steps, acting = self._models(attempt)
        rows, capture, hopeless = self._shortcomings.of(attempt.now, attempt.slopes)
        costs, last = rows.swapaxes(1, 2) @ rows, attempt.last | hopeless
        actions, stakes = attempt.taken.copy(), np.zeros((count, m, m), np.float32)
        ahead, value = np.zeros(count, int), None
        for at in reversed(range(count)):
            if value is not None and not last[at]:
                whole = steps[at].T @ (value @ steps[at]) + acting[at]
                factor, failed = lapack.spotrf(whole[:m, :m], lower=True)
                if not failed:
                    inverse = lapack.strtri(factor, lower=True)[0]
                    whitened = inverse @ whole[:m, m:]
                    value = whole[m:, m:] - whitened.T @ whitened
                    value = (value + value.T) / 2 + costs[at]
                    value[-1, -1] = 0
                    actions[at] -= whitened[:, -1] @ inverse
                    stakes[at], ahead[at] = factor, ahead[at + 1] + 1
                    continue
            value = _LAST_FRAME * costs[at] + capture[at].T @ capture[at]
        judged = (ahead >= _LEAST_AHEAD) & np.isfinite(actions).all(axis=1)
        return judged, actions[judged], stakes[judged]

    def _models(self, attempt: Attempt) -> tuple[FloatArray, FloatArray]:
        """Each frame's next state and its cost of acting, by the action and the state."""
        n, m, dofs, slopes = self._n, _ACTIONS, self._shortcomings.dofs, attempt.slopes.steps
        changes, each = self._changes[attempt.now.reference.flipped.astype(int)], np.arange(m)
        steps = np.zeros((len(slopes), 2 * n + 1, m + 2 * n + 1), np.float32)
        steps[:, :-1, :m] = slopes[..., dofs - ROOT_DOFS] @ changes
        steps[:, :-1, m:-1], steps[:, -1, -1] = slopes[..., m:], 1

        # A servo pulls from the mean of where its joint is heading, before and after the frame.
        torques = -(steps[:, dofs] + SERVO_LAG * steps[:, n + dofs]) / 2
        torques[:, each, m + dofs] -= 1 / 2
        torques[:, each, m + n + dofs] -= SERVO_LAG / 2
        torques[..., :m] += changes
        torques *= self._per_limit
        effort = attempt.efforts[:, BALANCING]
        strain = effort - effort.clip(-_EASY, _EASY)
        weights = _EFFORT + _STRAIN * (strain != 0)
        torques[..., -1] = (_EFFORT * effort + _STRAIN * strain) / weights
        torques *= np.sqrt(weights)[..., None]

        acting = torques.swapaxes(1, 2) @ torques
        acting[:, each, each] += _TRUST + _SIZE
        pull = _TRUST * (attempt.taken - attempt.meant) + _SIZE * attempt.taken
        acting[:, :m, -1] += pull
        acting[:, -1, :m] += pull
        return steps, acting
