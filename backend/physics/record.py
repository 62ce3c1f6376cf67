"""A simulation that anyone can replay with nothing but MuJoCo."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...rigs.arrays import FloatArray
from ...rigs.formats.files import replacing


@dataclass(frozen=True, eq=False)
class Record:
    """Stepping a fresh ``MjData`` of this model from this state through ``ctrl`` gives the take.

    Attributes:
        mjcf: The whole scene as text. Its bodies have the names of SMPL's joints.
        ctrl: One row for each ``mj_step``, 16 rows to a frame at 30 fps.
    """

    mjcf: str
    qpos0: FloatArray
    qvel0: FloatArray
    ctrl: FloatArray

    def save(self, path: Path) -> None:
        """Write the four fields as an npz file that loads without pickle."""
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, mjcf=self.mjcf, qpos0=self.qpos0, qvel0=self.qvel0, ctrl=self.ctrl)
