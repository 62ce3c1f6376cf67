"""A plan, resampled to the planner's knots and put in the body's own coordinates."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.interpolate import CubicSpline

from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ._body import ROOT_DOFS, Body
from ._poses import to_qpos


@dataclass(frozen=True, eq=False)
class Reference:
    """What to track at each knot. Knot 0 is one frame before the plan's first pose.

    Attributes:
        qvel: The velocity of the step that ends at each knot, as the integrator defines it.
        controls: The servo targets that would give this motion to a weightless body, for the step
            that ends at each knot.
    """

    qpos: FloatArray
    qvel: FloatArray
    sites: FloatArray
    controls: FloatArray

    def __getitem__(self, knots: slice) -> "Reference":
        return Reference(
            self.qpos[knots], self.qvel[knots], self.sites[knots], self.controls[knots]
        )


def make_reference(body: Body, data: mujoco.MjData, plan: Motion) -> Reference:
    """Interpolate a plan of two or more frames.

    The knots before the first pose continue the plan backwards. Starting from the body's own pose
    would turn its tracking error into a jump in the velocity to track.
    """
    model, h = body.model, body.timestep
    poses = to_qpos(model, plan)
    spline = CubicSpline(np.arange(1, len(plan) + 1) / plan.fps, poses, bc_type="natural")
    times = np.arange(-1, round(len(plan) / plan.fps / h) + 1) * h
    early = np.minimum(times - spline.x[0], 0)
    qpos = spline(times - early) + early[:, None] * spline(spline.x[0], 1)

    qvel, lengths = np.zeros((2, len(times), model.nv))
    sites = np.empty((len(times), model.nsite, 3))
    for knot, pose in enumerate(qpos):
        mujoco.mj_normalizeQuat(model, pose)
        mujoco.mj_differentiatePos(model, qvel[knot], h, qpos[max(knot - 1, 0)], pose)
        mujoco.mj_differentiatePos(model, lengths[knot], 1.0, model.qpos0, pose)
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        sites[knot] = data.site_xpos
    controls = np.zeros_like(qvel)
    servos = slice(ROOT_DOFS, None)
    controls[:, servos] = (
        lengths[:, servos] + qvel[:, servos] * body.damping[servos] / body.gain[servos]
    )
    return Reference(qpos, qvel, sites, controls)[1:]
