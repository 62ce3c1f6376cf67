"""A body's weight, and what its hands bear as part of a controller's own model of it."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from .anatomy import SEGMENTS

_JOINTS = [smpl.NAMES.index(name) for name in SEGMENTS]
_SHARES = np.array([segment.share for segment in SEGMENTS.values()])
_ENDS = [smpl.PARENTS.index(joint) if joint in smpl.PARENTS else joint for joint in _JOINTS]


def centres(motion: Motion) -> FloatArray:
    """The centre of mass, with each part's mass halfway along it."""
    return np.asarray(_SHARES @ (motion.positions[:, _JOINTS] + motion.positions[:, _ENDS]) / 2)


class Load(NamedTuple):
    """Attributes:
    mass: As a share of the body's own.
    centre: In the wrist's axes. What two hands share, each bears in its middle.
    """

    wrist: int
    mass: float
    centre: FloatArray | None = None


class Loading:
    """Adds loads to a model's hands, as points."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._bare = model.body_mass.copy(), model.body_ipos.copy(), model.body_subtreemass.copy()

    def set(self, loads: Sequence[Load]) -> None:
        model = self._model
        model.body_mass[:], model.body_ipos[:], model.body_subtreemass[:] = self._bare
        for wrist, share, centre in loads:
            body, mass = model.body(smpl.NAMES[wrist]).id, share * self._bare[2][1]
            model.body_mass[body] += mass
            if centre is not None:
                model.body_ipos[body] += (
                    (centre - model.body_ipos[body]) * mass / model.body_mass[body]
                )
            chain = [body]
            while chain[-1]:
                chain.append(model.body_parentid[chain[-1]])
            model.body_subtreemass[np.array(chain)] += mass
