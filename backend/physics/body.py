"""A compiled body, with the tables that the optimiser looks things up in."""

from dataclasses import dataclass

import mujoco
import numpy as np

from ...rigs.arrays import BoolArray, FloatArray, IntArray
from .anatomy import SEGMENTS
from .mjcf import SOLE_GROUP

ROOT_DOFS = 6
# A hard contact stops a foot within the step on which it is first found, so at long steps the
# outcome jumps with the foot's height, and no line search survives that. The planner's contacts
# instead fade in over `_CUSHION` metres, starting `_MARGIN` before they touch.
_CUSHION, _MARGIN = 0.01, 0.004
# A contact's time constant and damping ratio.
_SOFT = (0.02, 1)


@dataclass(frozen=True, eq=False)
class Body:
    """The planner's model. "Planned" degrees of freedom are those the optimiser sees.

    A control vector has an entry for every degree of freedom: the root's six are the assist, in
    body weights, and the rest are servo targets.

    Attributes:
        size: How much larger than the default character it is.
        vigour: The factor that its torque limits have been given.
        soles: The sites at the corners of the soles. The other sites are joints to track.
        planned: The planned degrees of freedom, the root's first, shape (n,).
        gain: Each servo's stiffness, and zero for the root, shape (nv,).
        damping: Each servo's damping, likewise.
        strength: Each servo's torque limit, and for the root the force of a unit of assist.
        moves: Whether a planned degree of freedom moves a body, shape (bodies, n).
        before: Whether column j's joint lies between the world and row i's joint, shape (nv, nv).
        through: The same, counting i's own joint.
        balls: Where each run of three rotations that a quaternion stores starts in ``planned``.
        assisted: Whether the assist is among the controls that are optimised.
    """

    model: mujoco.MjModel
    size: float
    vigour: float
    soles: IntArray
    planned: IntArray
    gain: FloatArray
    damping: FloatArray
    strength: FloatArray
    moves: BoolArray
    before: BoolArray
    through: BoolArray
    balls: tuple[int, ...]
    assisted: bool = False

    @property
    def timestep(self) -> float:
        return float(self.model.opt.timestep)

    @property
    def steered(self) -> IntArray:
        """The degrees of freedom whose controls are optimised, shape (m,)."""
        return self.planned if self.assisted else self.planned[ROOT_DOFS:]


def planning_body(mjcf: str, timestep: float, size: float = 1.0, vigour: float = 1.0) -> Body:
    """Compile a scene of fixed props for planning: long steps, and torque limits as costs."""
    model = mujoco.MjModel.from_xml_string(mjcf)
    model.opt.timestep = timestep
    # Clamped servos lose their implicit integration, which is unstable at long steps.
    model.actuator_forcelimited[:] = False
    model.geom_solimp[:] = model.pair_solimp[:] = (0.01, 0.95, _CUSHION * size, 0.5, 1)
    model.geom_solref[:] = _SOFT
    model.geom_margin[model.geom_bodyid == 0] = _MARGIN * size
    model.pair_margin[:] += _MARGIN * size
    servos = slice(ROOT_DOFS - model.nv, None)
    assist = model.actuator_gear[:ROOT_DOFS].sum(axis=1) * (model.nu == model.nv)

    moves = np.zeros((model.nbody, model.nv), dtype=bool)
    for body in range(1, model.nbody):
        moves[body] = moves[model.body_parentid[body]] | (model.dof_bodyid == body)
    # The free joint acts as two joints: a slide along the world's axes, and then a ball.
    order = model.dof_jntid.copy()
    order[:3] = -1
    chain = moves[model.dof_bodyid]

    planned = np.flatnonzero([SEGMENTS[model.body(body).name].planned for body in model.dof_bodyid])
    balls = [3, *model.jnt_dofadr[model.jnt_type == mujoco.mjtJoint.mjJNT_BALL]]
    return Body(
        model=model,
        size=size,
        vigour=vigour,
        soles=np.flatnonzero(model.site_group == SOLE_GROUP),
        planned=planned,
        gain=np.pad(model.actuator_gainprm[servos, 0], (ROOT_DOFS, 0)),
        damping=np.pad(-model.actuator_biasprm[servos, 2], (ROOT_DOFS, 0)),
        strength=np.concatenate([assist, model.actuator_forcerange[servos, 1]]),
        moves=moves[:, planned],
        before=chain & (order < order[:, None]),
        through=chain & (order <= order[:, None]),
        balls=tuple(np.searchsorted(planned, balls).tolist()),
    )
