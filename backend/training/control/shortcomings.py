"""What the tracking policy's teacher minimises: a body's errors, with their slopes by its state."""

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import BoolArray, FloatArray, smoothstep
from ...physics.policy.network import TrackingError
from ...physics.policy.observation import ANGLES, RATES, SIDES, columns, turned
from ...physics.policy.outlook import FEET, lasting_shortfall
from ...physics.policy.regulator import BALANCING
from ...physics.policy.sensor import sole_heights
from .soft_crowd import Slopes, SoftCrowd

_POINTS, _CENTRE = np.vstack([FEET, columns("place_head")]), columns("place_centre")
_SOLES, _TILT = columns("speed_left_sole", "speed_right_sole").reshape(2, 3), columns("tilt")
_JOINTS = np.concatenate([columns("spin"), ANGLES[BALANCING], RATES[BALANCING]])
# Each kind of error, with its weight on SI units and how many of it there are.
_WEIGHTS = {
    "feet": (600, 12),
    "head": (400, 3),
    "centre": (1200, 3),
    "pace": (110, 3),
    "slip": (100, 4),
    "turn": (75, 3),
    "spin": (2, 3),
    "angles": (15, len(BALANCING)),
    "rates": (0.5, len(BALANCING)),
}
_ROOTS = np.sqrt(np.repeat(*zip(*_WEIGHTS.values(), strict=True)), dtype=np.float32)[:, None]
# On the capture point, which lies so many seconds ahead, of the last frame that is looked at.
_CAPTURE, _CAPTURE_TIME = np.sqrt([[2.5e4], [2.5e4], [2.5e3]], dtype=np.float32), 0.3
# In metres: a body catches up by no more than the first, and nothing saves it from the second.
_CATCH_UP, _HOPELESS = 0.1, 0.45
# A foot swings at least so high, in metres, and stands when it is lower and slower than these.
_CLEARANCE, _STANCE, _STILL = 0.025, 0.02, 0.3


class Shortcomings:
    """Attributes:
    dofs: Where the `BALANCING` servos are among the state's positions.
    """

    def __init__(self, crowd: SoftCrowd) -> None:
        body, parts = crowd.body, [f"{side}_ankle" for side in SIDES for _ in range(2)]
        self.dofs, self._n = np.searchsorted(body.planned, crowd.dofs[BALANCING]), len(body.planned)
        self._moves = body.tree.moves[[body.model.body(part).id for part in (*parts, "spine3")]]
        turning = np.arange(3, 6)
        self._own = np.concatenate([turning, self._n + turning, self.dofs, self._n + self.dofs])

    def of(self, now: TrackingError, slopes: Slopes) -> tuple[FloatArray, FloatArray, BoolArray]:
        """Rows for each frame's weighted errors and for its capture point's, and who is hopeless.

        A row has its error's slopes by the state, and then the error.
        """
        n, count, wanted, headings = self._n, len(now.spots), now.reference, now.spots[:, 2:]
        arms = turned(now.senses[:, _POINTS] - now.senses[:, None, _CENTRE], headings)
        axes, centre = slopes.axes[:, None], slopes.centre.swapaxes(1, 2)
        points = axes[..., 3:] + np.cross(axes[..., :3], arms[:, :, None])
        points = (points * self._moves[..., None]).swapaxes(2, 3)

        # Where the plan overhangs its feet, the body is to keep over them.
        lean = lasting_shortfall(wanted.outlook, wanted.spots, wanted.flipped)
        lag = (now.off + lean) * [1, 1, 0]
        lag *= 1 - _CATCH_UP / np.maximum(np.linalg.norm(lag, axis=1, keepdims=True), _CATCH_UP)
        apart = now.apart(_POINTS) - lag[:, None]
        apart[:, -1] += lean
        speeds, heights = (
            np.linalg.norm(wanted.senses[:, _SOLES[:, :2]], axis=-1),
            sole_heights(wanted.senses),
        )
        lifts = _CLEARANCE * smoothstep(speeds - _STILL)[..., None] - heights
        apart[:, :4, 2] -= np.maximum(lifts, 0).reshape(count, 4)
        slips = turned(now.senses[:, _SOLES], headings)
        slips -= turned(wanted.senses[:, _SOLES], wanted.spots[:, 2:])
        planted = (heights.max(axis=2) < _STANCE) & (speeds < _STILL)
        turn = rot.inverse(_pelvis(wanted.senses, wanted.spots)) @ _pelvis(now.senses, now.spots)

        rows = np.zeros((count, len(_ROOTS), 2 * n + 1), np.float32)
        places, centres, paces, soles, own = np.split(rows, [15, 18, 21, 25], axis=1)
        places[..., :n], places[..., -1] = points.reshape(count, -1, n), apart.reshape(count, -1)
        centres[..., :n], centres[..., -1] = centre, now.off + lean - lag
        paces[..., n:-1], paces[..., -1] = centre, now.drift
        soles[..., n:-1] = points[:, :4:2, :2].reshape(count, -1, n)
        soles[..., -1] = slips[..., :2].reshape(count, -1)
        soles *= planted.repeat(2, axis=1)[..., None]
        own[:, np.arange(len(self._own)), self._own] = 1
        own[..., -1] = np.hstack([rot.to_rotvec(turn), now.errors[:, _JOINTS]])
        hopeless = ~(np.linalg.norm(now.off + _CAPTURE_TIME * now.drift, axis=1) < _HOPELESS)
        return _ROOTS * rows, _CAPTURE * (centres + _CAPTURE_TIME * paces), hopeless


def _pelvis(senses: FloatArray, spots: FloatArray) -> FloatArray:
    half = senses[:, _TILT] / 2
    real = np.sqrt(np.maximum(1 - np.square(half).sum(axis=1), 0))
    tilt = rot.from_quaternion(np.column_stack([real, half, 0 * real]))
    return rot.about("Z", spots[:, 2]) @ tilt
