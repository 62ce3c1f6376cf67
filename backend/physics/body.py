"""A compiled body, with the tables that the optimiser looks things up in."""

from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray, IntArray
from .anatomy import SEGMENTS
from .kernels.arrays import ROOT_DOFS, Servos, Tree
from .mjcf import SOLE_GROUP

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
        gain: Each servo's stiffness, and zero for the root, shape (nv,).
        damping: Each servo's damping, likewise.
        strength: Each servo's torque limit, and for the root the force of a unit of assist.
        assisted: Whether the assist is among the controls that are optimised.
        firmness: A factor on the cost of each planned degree of freedom's error, which loads raise.
        forces: The outside force and torque that each part expects, shape (nbody, 6).
    """

    model: mujoco.MjModel
    size: float
    vigour: float
    tree: Tree
    gain: FloatArray
    damping: FloatArray
    strength: FloatArray
    firmness: FloatArray
    forces: FloatArray
    assisted: bool = False

    @property
    def timestep(self) -> float:
        return float(self.model.opt.timestep)

    @property
    def soles(self) -> IntArray:
        """The sites at the corners of the soles. The other sites are joints to track."""
        return self.tree.soles

    @property
    def planned(self) -> IntArray:
        """The planned degrees of freedom, the root's first, shape (n,)."""
        return self.tree.planned

    @cached_property
    def servos(self) -> Servos:
        gravity, armature = -float(self.model.opt.gravity[2]), self.model.dof_armature
        drives = (self.gain, self.damping, self.strength)
        return Servos(self.timestep, gravity, len(self.steered), *drives, armature)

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
    model.geom_solref[:] = model.pair_solref[:] = _SOFT
    model.geom_margin[model.geom_bodyid == 0] = _MARGIN * size
    model.pair_margin[:] += _MARGIN * size
    servos = slice(ROOT_DOFS - model.nv, None)
    assist = model.actuator_gear[:ROOT_DOFS].sum(axis=1) * (model.nu == model.nv)
    planned = np.flatnonzero([SEGMENTS[model.body(body).name].planned for body in model.dof_bodyid])
    return Body(
        model=model,
        size=size,
        vigour=vigour,
        tree=tree_of(model, planned),
        firmness=np.ones(len(planned)),
        forces=np.zeros((model.nbody, 6)),
        gain=np.pad(model.actuator_gainprm[servos, 0], (ROOT_DOFS, 0)),
        damping=np.pad(-model.actuator_biasprm[servos, 2], (ROOT_DOFS, 0)),
        strength=np.concatenate([assist, model.actuator_forcerange[servos, 1]]),
    )


def tree_of(model: mujoco.MjModel, planned: IntArray) -> Tree:
    """With these degrees of freedom planned, in rising order."""
    moves = np.zeros((model.nbody, len(planned)), dtype=bool)
    for body in range(1, model.nbody):
        moves[body] = moves[model.body_parentid[body]] | (model.dof_bodyid[planned] == body)
    joints = model.dof_jntid
    firsts, places = model.jnt_dofadr[joints], model.jnt_qposadr[joints]
    is_ball = model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_BALL
    # The free joint acts as two joints: a slide along the world's axes, and then a ball.
    firsts[3:ROOT_DOFS], places[3:ROOT_DOFS], is_ball[3:ROOT_DOFS] = 3, 3, True
    widths = np.bincount(firsts)[firsts]
    indices = {
        "parents": model.dof_parentid + 1,
        "before": model.dof_parentid[firsts] + 1,
        "through": firsts + widths,
        "ends": np.maximum(model.body_dofadr + model.body_dofnum, 0),
        "planned": planned,
        "firsts": np.searchsorted(planned, firsts[planned]),
        "widths": widths[planned],
        "places": places[planned],
        "bodies": model.dof_bodyid[planned],
        "chains": np.argsort(~moves, axis=1, kind="stable"),
        "depths": moves.sum(axis=1),
        "body_parents": model.body_parentid,
        "geom_bodies": model.geom_bodyid,
        "site_bodies": model.site_bodyid,
        "joint_dofs": model.jnt_dofadr,
        "soles": np.flatnonzero(model.site_group == SOLE_GROUP),
    }
    wide = {name: np.array(values, np.int64, order="C") for name, values in indices.items()}
    return Tree(is_ball=is_ball[planned], moves=moves, **wide)
