"""Keeping the head steady while the trunk sways to keep its balance, as a person's neck does."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ..anatomy import SERVO_LAG
from ..body import Body
from ..reference import Reference

# The share of the chest's error that the neck and the head take back, and the most, in radians.
_STEADIED, _MOST = 0.9, np.radians(35)


class Neck:
    def __init__(self, body: Body) -> None:
        def hinges(*names: str) -> list[list[int]]:
            return [[body.model.joint(f"{name}_{axis}").id for axis in "xyz"] for name in names]

        self._spine = body.model.jnt_qposadr[hinges("spine1", "spine2", "spine3")]
        self._neck = body.model.jnt_dofadr[hinges("neck", "head")]
        self._lag = round(SERVO_LAG / body.timestep)

    def steadied(self, window: Reference, foreseen: FloatArray) -> Reference:
        """With the neck's targets turned against the chest's error.

        Args:
            foreseen: The body's ``qpos`` at the window's first knots.
        """
        count = min(len(foreseen), len(window.qpos))
        own, planned = self._chest(np.array([foreseen[:count], window.qpos[:count]]))
        turns = _STEADIED * rot.to_rotvec(rot.inverse(own) @ planned)
        turns *= _MOST / np.maximum(np.linalg.norm(turns, axis=1, keepdims=True), _MOST)
        controls = window.controls.copy()
        ahead = np.minimum(np.arange(len(controls)) + self._lag, count - 1)
        controls[:, self._neck] += turns[ahead, None] / len(self._neck)
        return replace(window, controls=controls)

    def _chest(self, qpos: FloatArray) -> FloatArray:
        angles = np.moveaxis(qpos[..., self._spine], (-1, -2), (0, 1))
        x, y, z = map(rot.about, "XYZ", angles)
        return reduce(np.matmul, x @ y @ z, rot.from_quaternion(qpos[..., 3:7]))
