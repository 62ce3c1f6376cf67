"""Showing a policy that has no plan its body as on a level floor, whatever the ground is.

A body that keeps its height over a slope topples as it does on the level (Kajita and Tani, 1991).
So the ground's rise is taken out of the legs that the policy sees, and put back into its targets.
"""

import mujoco
import numpy as np

from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion
from ...footing.soles import sole_points, tilts
from ...footing.warp import FEET, PELVIS, SHIFT, TURN, Warp, within_reach
from ...scene.ground import UP, Ground
from ..anatomy import SERVO_LAG
from ..kernels.arrays import ROOT_DOFS
from ..plant import FPS
from ..poses import to_motion, to_qpos
from ..world import State

# A foot feels for the ground so many seconds along its way, and up to so many metres over itself.
# The farthest ground counts as so much lower, so that the foot rises to a step by degrees.
_AHEAD, _HIGHEST = np.array([0, 0.05, 0.1, 0.15, 0.2]), 0.2
_DISCOUNTS = np.array([0, 0, 0, 0.025, 0.05])
# The pelvis's floor is this share of the way from the lower foot's to the higher's.
_BETWEEN = 0.25
# The share of the way to their floors that the pelvis and the feet go in a frame.
_FOLLOWING = np.array([0.3, 0.6, 0.6])[:, None, None]


class Levelling:
    """For the default body, frame by frame.

    Attributes:
        floor: The height that the pelvis takes for the floor.
        offsets: What to add to the servo targets of the level body, for the same torques.
    """

    def __init__(self, model: mujoco.MjModel, ground: Ground) -> None:
        self._model, self._ground, self._frame = model, ground, -1
        self._warp: Warp | None = None
        self.floor, self.offsets = 0.0, np.zeros(model.nv - ROOT_DOFS)

    def level(self, state: State, frame: int) -> tuple[FloatArray, FloatArray]:
        """The level body's qpos and qvel. It may be asked more than once for a frame."""
        if self._ground.is_flat:
            return state.qpos, state.qvel
        if frame != self._frame:
            self._frame, self._level = frame, self._levelled(state)
        return self._level

    def _levelled(self, state: State) -> tuple[FloatArray, FloatArray]:
        model, qpos, later = self._model, state.qpos.copy(), state.qpos.copy()
        mujoco.mj_integratePos(model, later, state.qvel, 1 / FPS)
        poses = to_motion(model, np.array([qpos, later]), smpl.SKELETON, FPS)
        self._warp = self._followed(poses)
        warp, shifts = within_reach(self._warp, poses), np.zeros((2, model.nv))
        shifts[:, 2] = warp.floor
        if not warp.is_rigid:
            pairs = zip(to_qpos(model, warp.undone(poses)), to_qpos(model, poses), strict=True)
            for shift, (level, real) in zip(shifts, pairs, strict=True):
                mujoco.mj_differentiatePos(model, shift, 1, level, real)
        rates = (shifts[1] - shifts[0]) * FPS
        # A target is held for a whole frame, so it aims at the middle of it.
        self.offsets = (shifts.mean(axis=0) + SERVO_LAG * rates)[ROOT_DOFS:]
        self.floor = float(warp.floor[0])
        mujoco.mj_integratePos(model, qpos, shifts[0], -1)
        return qpos, state.qvel - rates

    def _followed(self, poses: Motion) -> Warp:
        """The warp of the present pose and the next, on its way to the ground under the feet."""
        soles, later = sole_points(poses)
        moves = (later - soles).mean(axis=1, keepdims=True) * (1 - UP)
        probes = soles + FPS * _AHEAD[:, None, None, None] * moves
        found = self._ground.under(probes, _HIGHEST)
        normals = found.normal[0].mean(axis=1, keepdims=True)
        falls = normals / normals[..., 2:] - UP
        # Each probe's ground, carried along the foot's slope to under its ankle.
        arms = probes - poses.positions[0, smpl.ANKLES, None]
        heights = found.height + np.sum(arms * falls, axis=-1) - _DISCOUNTS[:, None, None]
        floors, wanted = heights.max(axis=(0, 2)), np.zeros((3, 3, 3))
        wanted[FEET, SHIFT, 2], wanted[FEET, TURN] = floors, tilts(normals[:, 0])
        wanted[PELVIS, SHIFT, 2] = floors.min() + _BETWEEN * np.ptp(floors)
        now = self._warp.values[1] if self._warp else wanted
        following = now + _FOLLOWING * (wanted - now)
        following[FEET, SHIFT, 2] -= np.sum(moves * falls, axis=(1, 2))
        return Warp(np.array([now, following]))
