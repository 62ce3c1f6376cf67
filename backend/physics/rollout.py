"""Stepping the planner's model, and keeping what its costs and derivatives are made from."""

from dataclasses import dataclass

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray, IntArray
from .body import ROOT_DOFS, Body

ASSIST_CAP = 1.0
# No joint of a sound simulation turns this fast, in radians a second.
_RUNAWAY = 500.0


@dataclass(frozen=True, eq=False)
class Policy:
    """Controls along a nominal path, with linear feedback on the distance from it.

    Attributes:
        controls: Shape (knots, nv).
        gains: Shape (knots, steered, 2 * planned).
    """

    qpos: FloatArray
    qvel: FloatArray
    controls: FloatArray
    gains: FloatArray

    def after(self, knots: int) -> "Policy":
        return Policy(**{name: values[knots:] for name, values in vars(self).items()})

    def act(self, body: Body, knot: int, qpos: FloatArray, qvel: FloatArray) -> FloatArray:
        away = np.empty((2, len(qvel)))
        mujoco.mj_differentiatePos(body.model, away[0], 1.0, self.qpos[knot], qpos)
        np.subtract(qvel, self.qvel[knot], out=away[1])
        control = self.controls[knot].copy()
        gains = self.gains[knot]
        control[body.planned[-len(gains) :]] += gains @ away.take(body.planned, axis=1).ravel()
        if len(gains) == len(body.planned) and (amount := assist_amount(control)) > ASSIST_CAP:
            control[:ROOT_DOFS] *= ASSIST_CAP / amount
        return control


@dataclass(frozen=True, eq=False)
class Constraints:
    """MuJoCo's constraint rows and contacts at one step."""

    rows: FloatArray  # columns: efc_force, efc_D, efc_vel, efc_aref and the four of efc_KBIP
    jacobian: FloatArray
    first_rows: IntArray
    geoms: IntArray
    points: FloatArray
    frames: FloatArray


@dataclass(frozen=True, eq=False)
class Rollout:
    """States at knots 0 to T, and the T steps between them.

    Spatial quantities are MuJoCo's: rotation first, in the world's axes, about the centre of mass.

    Attributes:
        lengths: What each servo measures, with zeros for the root, shape (T, nv).
        axes: Each degree of freedom's spatial motion (``cdof``), shape (T + 1, nv, 6).
        inertias: Each body's packed spatial inertia (``cinert``), shape (T, bodies, 10).
        centre_jacobian: The centre of mass by position, at the last knot, shape (3, nv).
    """

    qpos: FloatArray
    qvel: FloatArray
    controls: FloatArray
    lengths: FloatArray
    axes: FloatArray
    centres: FloatArray
    sites: FloatArray
    inertias: FloatArray
    centre_jacobian: FloatArray
    constraints: list[Constraints]


def assist_amount(control: FloatArray) -> float:
    """The assist's force plus its torque, in body weights."""
    x, y, z, a, b, c = control[:ROOT_DOFS].tolist()
    return float((x * x + y * y + z * z) ** 0.5 + (a * a + b * b + c * c) ** 0.5)


def is_sound(qvel: FloatArray) -> bool:
    """False for a blown-up state, not-a-number included."""
    return bool(qvel @ qvel < _RUNAWAY**2)


def roll_out(
    body: Body, data: mujoco.MjData, qpos: FloatArray, qvel: FloatArray, policy: Policy
) -> Rollout | None:
    """Follow a policy from a state. Returns None if the simulation blows up."""
    model, steps = body.model, len(policy.controls)
    out = Rollout(
        qpos=np.empty((steps + 1, model.nq)),
        qvel=np.empty((steps + 1, model.nv)),
        controls=np.empty((steps, model.nv)),
        lengths=np.zeros((steps, model.nv)),
        axes=np.empty((steps + 1, model.nv, 6)),
        centres=np.empty((steps + 1, 3)),
        sites=np.empty((steps + 1, model.nsite, 3)),
        inertias=np.empty((steps, model.nbody, 10)),
        centre_jacobian=np.empty((3, model.nv)),
        constraints=[],
    )
    out.qpos[0], out.qvel[0] = data.qpos[:], data.qvel[:] = qpos, qvel
    data.qacc_warmstart[:] = 0
    for knot in range(steps + 1):
        if knot < steps:
            control = out.controls[knot] = policy.act(body, knot, data.qpos, data.qvel)
            data.ctrl[:] = control[-model.nu :]
            # After a step, everything but the state still describes the step's start.
            mujoco.mj_step(model, data)
            if not is_sound(data.qvel):
                return None
            out.qpos[knot + 1], out.qvel[knot + 1] = data.qpos, data.qvel
            out.lengths[knot, ROOT_DOFS:] = data.actuator_length[ROOT_DOFS - model.nv :]
            out.inertias[knot] = data.cinert
            out.constraints.append(_constraints(data))
        else:
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_jacSubtreeCom(model, data, out.centre_jacobian, 1)
        out.axes[knot], out.sites[knot] = data.cdof, data.site_xpos
        out.centres[knot] = data.subtree_com[1]
    return out


def _constraints(data: mujoco.MjData) -> Constraints:
    rows, contact = np.empty((data.nefc, 8)), data.contact
    rows[:, 0], rows[:, 1], rows[:, 2] = data.efc_force, data.efc_D, data.efc_vel
    rows[:, 3], rows[:, 4:] = data.efc_aref, data.efc_KBIP
    return Constraints(
        rows,
        data.efc_J[: data.nl * len(data.qvel)].copy(),
        contact.efc_address.astype(np.int64),
        contact.geom.astype(np.int64),
        contact.pos.copy(),
        contact.frame.copy(),
    )
