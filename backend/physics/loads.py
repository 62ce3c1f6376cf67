"""A body's weight, and what its hands bear as part of a controller's own model of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.ik import limb_of
from ...rigs.motion import Motion
from .anatomy import GRAVITY, SEGMENTS
from .body import Body

# What a load of the body's own mass adds to its arm's firmness.
_FIRMNESS = 400.0
_JOINTS = [smpl.NAMES.index(name) for name in SEGMENTS]
_SHARES = np.array([segment.share for segment in SEGMENTS.values()])
_ENDS = [smpl.PARENTS.index(joint) if joint in smpl.PARENTS else joint for joint in _JOINTS]


def centres(motion: Motion) -> FloatArray:
    """The centre of mass, with each part's mass halfway along it."""
    return np.asarray(_SHARES @ (motion.positions[:, _JOINTS] + motion.positions[:, _ENDS]) / 2)


class Load(NamedTuple):
    """Attributes:
    mass: As a share of the body's own.
    centre: In the wrist's axes.
    force: Any other on the hand, in the world, in the body's own weights.
    """

    wrist: int
    mass: float
    centre: FloatArray
    force: FloatArray = np.zeros(3)


class Loading:
    """Adds loads to the hands of the planner's model, as points."""

    def __init__(self, body: Body) -> None:
        self._body, model = body, body.model
        self._bare = model.body_mass.copy(), model.body_ipos.copy(), model.body_subtreemass.copy()

    def set(self, loads: Sequence[Load]) -> None:
        model, firmness = self._body.model, self._body.firmness
        firmness[:], self._body.forces[:] = 1, 0
        model.body_mass[:], model.body_ipos[:], model.body_subtreemass[:] = self._bare
        for wrist, share, centre, force in loads:
            body, mass = model.body(smpl.NAMES[wrist]).id, share * self._bare[2][1]
            model.body_mass[body] += mass
            model.body_ipos[body] += (centre - model.body_ipos[body]) * mass / model.body_mass[body]
            self._body.forces[body, :3] = force * GRAVITY * self._bare[2][1]
            # The optimiser would swing a heavy arm for balance, and so tear two hands apart.
            arm = [model.body(smpl.NAMES[joint]).id for joint in limb_of(wrist)[:2]]
            firmness[np.isin(self._body.tree.bodies, arm)] += _FIRMNESS * (
                share + np.hypot(*force[:2])
            )
            chain = [body]
            while chain[-1]:
                chain.append(model.body_parentid[chain[-1]])
            model.body_subtreemass[np.array(chain)] += mass
