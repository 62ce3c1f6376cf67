"""A character whose animation is not changed: solid to the others, and moved by nothing."""

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from .mjcf import write_mjcf
from .plant import FPS, STEPS_PER_FRAME
from .poses import to_qpos


class Partner:
    """Args:
    motion: At 30 fps. Its first pose is the start, and its last one holds.

    Attributes:
        start: The coordinates of the frame before the start, and of the start.
    """

    def __init__(self, motion: Motion) -> None:
        self.mjcf = write_mjcf(motion.skeleton, (), 1 / FPS / STEPS_PER_FRAME, False, False)
        self._model = mujoco.MjModel.from_xml_string(self.mjcf)
        self._poses = to_qpos(self._model, motion)
        # A snapshot passes over an array that cannot change.
        self._poses.flags.writeable = False
        self.start = self._poses[[0, 0]]

    def controls(self, qpos: FloatArray, frame: int) -> FloatArray:
        """The velocities that take it from where it is to its pose after this frame."""
        wanted, velocity = (
            self._poses[min(frame + 1, len(self._poses) - 1)],
            np.empty(self._model.nv),
        )
        mujoco.mj_differentiatePos(self._model, velocity, 1 / FPS, qpos, wanted)
        return np.tile(velocity, (STEPS_PER_FRAME, 1))
