"""A plan, resampled to the planner's knots and put in the body's own coordinates."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from ...rigs.arrays import BoolArray, FloatArray, smoothstep
from ...rigs.motion import Motion
from ..scene.ground import Ground
from .body import Body
from .kernels.arrays import ROOT_DOFS
from .mjcf import SCENERY_GROUP
from .poses import to_qpos

# Heights of a sole's corner over the ground, in metres at the default size: below the first it
# should not slip, below the second it may carry weight, and it swings no lower than the third.
# A kinematic plan can skim the floor for free, but a simulated foot that does so trips.
_STANCE, _BEARING, _CLEARANCE = 0.01, 0.025, 0.025
# The search for the ground starts this far above a sole, in case the plan has sunk it.
_PROBE = 0.1
_FRICTION_EDGES = np.array([[0.7, 0, 1], [-0.7, 0, 1], [0, 0.7, 1], [0, -0.7, 1]])


@dataclass(frozen=True, eq=False)
class Reference:
    """What to track at each knot. Knot 0 is one frame before the plan's first pose.

    Attributes:
        qvel: The velocity of the step that ends at each knot, as the integrator defines it.
        centres: The centre of mass.
        stance: Whether each corner of the soles is planted.
        controls: A first guess at the servo targets for the step that ends at each knot.
        assistable: Whether that step may use assist.
    """

    qpos: FloatArray
    qvel: FloatArray
    sites: FloatArray
    centres: FloatArray
    stance: BoolArray
    controls: FloatArray
    assistable: BoolArray

    def __getitem__(self, knots: slice) -> "Reference":
        return Reference(**{name: values[knots] for name, values in vars(self).items()})


def make_reference(
    body: Body, data: mujoco.MjData, plan: Motion, ground: Ground | None = None
) -> Reference:
    """Interpolate a plan of two or more frames.

    The knots before the first pose continue the plan backwards. Starting from the body's own pose
    would turn its tracking error into a jump in the velocity to track.

    Args:
        ground: What the plan is on, for a body whose model has only a floor.
    """
    model, h, soles = body.model, body.timestep, body.soles
    frame_times = np.arange(1, len(plan) + 1) / plan.fps
    spline = CubicSpline(frame_times, to_qpos(model, plan), bc_type="natural")
    times = np.arange(round(frame_times[-1] / h) + 1) * h
    early = np.minimum(times - frame_times[0], 0)
    qpos = spline(times - early) + early[:, None] * spline(frame_times[0], 1)

    qvel, lengths = np.zeros((2, len(times), model.nv))
    sites, centres = np.empty((len(times), model.nsite, 3)), np.empty((len(times), 3))
    heights = np.empty((len(times), len(soles)))
    for knot, pose in enumerate(qpos):
        mujoco.mj_normalizeQuat(model, pose)
        mujoco.mj_differentiatePos(model, qvel[knot], h, qpos[max(knot - 1, 0)], pose)
        mujoco.mj_differentiatePos(model, lengths[knot], 1.0, model.qpos0, pose)
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        sites[knot], centres[knot] = data.site_xpos, data.subtree_com[1]
        heights[knot] = ground_heights(model, data, sites[knot, soles]) / body.size
    qvel[0] = qvel[1]
    if ground:
        under = ground.under(sites[:, soles], _PROBE * body.size).height
        heights = (sites[:, soles, 2] - under) / body.size

    speeds = np.linalg.norm(np.gradient(sites[:, soles, :2], h, axis=0), axis=-1)
    lift = np.maximum(_CLEARANCE * smoothstep(speeds - 0.2) - heights, 0)
    sites[:, soles, 2] += lift * body.size

    push = body.damping * qvel + _torques(body, data, qpos, qvel, heights < _BEARING)
    controls, servos = np.zeros_like(qvel), slice(ROOT_DOFS, None)
    controls[:, servos] = lengths[:, servos] + push[:, servos] / body.gain[servos]
    stance, anywhere = heights + lift < _STANCE, np.ones(len(times), dtype=bool)
    return Reference(qpos, qvel, sites, centres, stance, controls, anywhere)


def ground_heights(model: mujoco.MjModel, data: mujoco.MjData, points: FloatArray) -> FloatArray:
    """How far points are above the floor, or above a prop that is under them."""
    heights = points[:, 2] - model.geom_pos[0, 2]
    if model.body_geomnum[0] > 1:
        group, down = np.eye(6, dtype=np.uint8)[SCENERY_GROUP], np.array([0.0, 0, -1])
        for index, start in enumerate(points - _PROBE * down):
            if (distance := mujoco.mj_ray(model, data, start, down, group, True, -1, None)) >= 0:
                heights[index] = distance - _PROBE
    return heights


def _torques(
    body: Body, data: mujoco.MjData, qpos: FloatArray, qvel: FloatArray, bearing: BoolArray
) -> FloatArray:
    """Inverse dynamics for the step that ends at each knot, kept well within the joints' strength.

    The ``bearing`` corners of the soles carry as much of the load as friction lets them.
    """
    model = body.model
    qacc = gaussian_filter1d(np.diff(qvel, axis=0), 2.0, axis=0) / body.timestep
    torques, axes = np.zeros_like(qvel), np.empty((len(qacc), model.nv, 6))
    arms = np.empty((len(qacc), len(body.soles), 3))
    for knot, torque in enumerate(torques[1:]):
        data.qpos[:], data.qvel[:], data.qacc[:] = qpos[knot], qvel[knot], qacc[knot]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, torque)
        axes[knot], arms[knot] = data.cdof, data.site_xpos[body.soles] - data.subtree_com[1]

    # What a unit push along each edge of each corner's friction cone does to the planned joints.
    moments = np.cross(arms[:, :, None], _FRICTION_EDGES)
    wrenches = np.concatenate([moments, np.broadcast_to(_FRICTION_EDGES, moments.shape)], axis=-1)
    pushes = wrenches @ axes[:, None, body.planned].swapaxes(-1, -2)
    pushes *= body.tree.moves[model.site_bodyid[body.soles], None]
    pushes, borne = pushes.reshape(len(qacc), -1, len(body.planned)), np.repeat(bearing, 4, axis=1)
    # An unbalanced moment weighs as much as the force that gives it at half a metre.
    balance, count = np.repeat([1.0, 2 / body.size], 3), pushes.shape[1]
    sharing = np.broadcast_to(0.1 * np.eye(count), (len(qacc), count, count))
    systems = np.concatenate([balance * pushes[..., :ROOT_DOFS], sharing], axis=-1)
    loads, forces = (
        np.pad(balance * torques[1:, :ROOT_DOFS], ((0, 0), (0, count))),
        0.0 * borne[:-1],
    )
    for system, load, force, used in zip(systems, loads, forces, borne, strict=False):
        if used.any():
            force[used] = nnls(system[used].T, load)[0]
    torques[1:, body.planned] -= (forces[:, None] @ pushes)[:, 0]
    return np.clip(torques, -0.7 * body.strength, 0.7 * body.strength)
