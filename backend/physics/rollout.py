"""Stepping the planner's model, and keeping what its costs and derivatives are made from."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from ...rigs.arrays import FloatArray
from .body import Body
from .kernels.arrays import CONTACT, ROOT_DOFS, Rollout, Singles
from .kernels.stepping import RUNAWAY, Law, act, follow
from .memory import memory_of

# A body that lies on the floor has about 20. Any beyond these are left out of the derivatives.
_MOST_CONTACTS = 64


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
    gains: Singles

    def after(self, knots: int) -> "Policy":
        return Policy(**{name: values[knots:] for name, values in vars(self).items()})

    def act(self, body: Body, knot: int, qpos: FloatArray, qvel: FloatArray) -> FloatArray:
        control = np.empty(len(qvel))
        act(body.tree, self.law, knot, qpos, qvel, control)
        return control

    @property
    def law(self) -> Law:
        return Law(self.qpos, self.qvel, self.controls, self.gains)


def assist_amount(control: FloatArray) -> float:
    """The assist's force plus its torque, in body weights."""
    x, y, z, a, b, c = control[:ROOT_DOFS].tolist()
    return float((x * x + y * y + z * z) ** 0.5 + (a * a + b * b + c * c) ** 0.5)


def is_sound(qvel: FloatArray) -> bool:
    """False for a blown-up state, not-a-number included."""
    return bool(qvel @ qvel < RUNAWAY**2)


def empty_rollout(model: mujoco.MjModel, steps: int, contacts: int = _MOST_CONTACTS) -> Rollout:
    return Rollout(
        qpos=np.empty((steps + 1, model.nq)),
        qvel=np.empty((steps + 1, model.nv)),
        controls=np.empty((steps, model.nv)),
        lengths=np.zeros((steps, model.nv)),
        axes=np.empty((steps + 1, model.nv, 6)),
        centres=np.empty((steps + 1, 3)),
        sites=np.empty((steps + 1, model.nsite, 3)),
        inertias=np.empty((steps, model.nbody, 10)),
        centre_jacobian=np.empty((3, model.nv)),
        limits=np.zeros((steps, model.nv, 3)),
        contacts=np.empty((steps, contacts), CONTACT),
        touching=np.zeros(steps, np.int64),
    )


def roll_out(
    body: Body, data: mujoco.MjData, qpos: FloatArray, qvel: FloatArray, policy: Policy
) -> Rollout | None:
    """Follow a policy from a state. Returns None if the simulation blows up."""
    model, out = body.model, empty_rollout(body.model, len(policy.controls))
    data.qpos[:], data.qvel[:], data.qacc_warmstart[:] = qpos, qvel, 0
    data.xfrc_applied[:] = body.forces
    # MuJoCo is called from here, where its errors are exceptions and do not end the process.
    stepping = True
    for stepping in follow(body.tree, policy.law, memory_of(data), body.timestep, out):
        if stepping:
            mujoco.mj_step(model, data)
        else:
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_jacSubtreeCom(model, data, out.centre_jacobian, 1)
    return None if stepping else out


def continued(rollout: Rollout, start: int, rest: Rollout) -> Rollout:
    """A rollout from one of its knots on, and then another that starts where it ends."""
    steps, most = len(rollout.controls), np.append(rollout.touching[start:], rest.touching).max()
    # Room for contacts is most of a rollout, so only what is used is copied.
    room = np.empty((steps - start + len(rest.controls), most), CONTACT)
    used = min(most, rollout.contacts.shape[1])
    room[: steps - start, :used] = rollout.contacts[start:, :used]
    room[steps - start :] = rest.contacts[:, :most]
    whole: dict[str, Any] = {"contacts": room, "centre_jacobian": rest.centre_jacobian}
    for name in set(Rollout._fields) - set(whole):
        whole[name] = np.concatenate([getattr(rollout, name)[start:steps], getattr(rest, name)])
    return Rollout(**whole)
