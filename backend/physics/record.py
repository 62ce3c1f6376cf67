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
        mjcf: The whole scene as text. Its bodies have the names of SMPL's joints, which for the
            other characters follow ``1/``, ``2/`` and so on.
        ctrl: One row for each ``mj_step``, 16 rows to a frame at 30 fps.
        scale: The take's metres in one of the model's. It is not 1 for a character that was
            simulated at an adult's size.
    """

    mjcf: str
    qpos0: FloatArray
    qvel0: FloatArray
    ctrl: FloatArray
    scale: float = 1.0

    def save(self, path: Path) -> None:
        """Write the fields as an npz file that loads without pickle. A scale of 1 is left out."""
        fields = {name: x for name, x in vars(self).items() if name != "scale" or x != 1}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, **fields)
