from dataclasses import replace

import mujoco
import numpy as np
import pytest

from bodydouble.backend.physics.anatomy import SEGMENTS
from bodydouble.backend.physics.body import planning_body
from bodydouble.backend.physics.ilqr.cost import make_goal
from bodydouble.backend.physics.ilqr.derivatives import transitions
from bodydouble.backend.physics.ilqr.solver import backward_pass
from bodydouble.backend.physics.kernels.costs import measure
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.poses import to_qpos
from bodydouble.backend.physics.reference import make_reference
from bodydouble.backend.physics.rollout import Policy, roll_out
from bodydouble.rigs import smpl


@pytest.fixture
def body(monkeypatch):
    """A body with every joint planned, so that nothing is approximated as locked."""
    for name, segment in SEGMENTS.items():
        monkeypatch.setitem(SEGMENTS, name, replace(segment, planned=True))
    body = planning_body(write_mjcf(smpl.SKELETON, (), 1 / 480, True, True), 1 / 60)
    body.model.opt.tolerance = 1e-14
    return replace(body, assisted=True)


def open_loop(body, qpos, qvel, controls):
    steps, nv = controls.shape
    policy = Policy(
        np.tile(qpos, (steps, 1)),
        np.tile(qvel, (steps, 1)),
        controls,
        np.zeros((steps, nv, 2 * nv), np.float32),
    )
    return roll_out(body, mujoco.MjData(body.model), qpos, qvel, policy)


# Contacts are looser: their points and normals are taken as fixed, but between limbs they slide.
@pytest.mark.parametrize(
    ("scene", "tolerance"),
    [("air", 1e-4), ("limit", 1e-4), ("floor", 0.02), ("legs", 0.25)],
)
def test_a_step_matches_finite_differences(body, scene, tolerance):
    model, data, rng = body.model, mujoco.MjData(body.model), np.random.default_rng(0)
    qpos, qvel = to_qpos(model, smpl.standing())[0], rng.normal(0, 0.5, model.nv)
    control = make_reference(body, data, smpl.standing(frames=2)).controls[1]
    control += rng.normal(0, 0.05, model.nv)
    qpos[2] += 0.001 if scene == "floor" else 1.0
    qvel[2] = -0.5
    if scene == "limit":
        qpos[model.joint("left_knee_x").qposadr] = control[model.joint("left_knee_x").dofadr] = -0.2
    if scene == "legs":
        qpos[model.joint("left_hip_y").qposadr] = 0.135
        control[model.joint("left_hip_y").dofadr] = 0.3

    rollout = open_loop(body, qpos, qvel, control[None])
    assert (rollout.touching.any() or rollout.limits.any()) == (scene != "air")
    by_control, by_state = np.split(transitions(body, rollout)[0], [model.nv], axis=1)

    data.qpos[:], data.qvel[:], data.ctrl[:] = qpos, qvel, control
    a, b = np.zeros_like(by_state, float, order="C"), np.zeros_like(by_control, float, order="C")
    mujoco.mjd_transitionFD(model, data, 1e-7, True, a, b, None, None)
    for rows in (slice(model.nv), slice(model.nv, None)):
        for found, wanted in zip(
            [*np.hsplit(by_state, 2), by_control], [*np.hsplit(a, 2), b], strict=True
        ):
            assert np.linalg.norm((found - wanted)[rows]) < tolerance * np.linalg.norm(wanted[rows])


# Slip and the capture point are looser: their Jacobians are taken as fixed over a step.
@pytest.mark.parametrize(
    ("assisted", "loose", "tolerance"),
    [(False, False, 1e-3), (True, False, 1e-3), (False, True, 0.1)],
)
def test_the_backward_pass_has_the_cost_s_slope(body, assisted, loose, tolerance):
    """Under heavy damping, the change to the controls is the slope over the damping."""
    body, rng = replace(body, assisted=assisted), np.random.default_rng(1)
    plan = smpl.standing(frames=2).moved((0, 0, 1))
    reference = make_reference(body, mujoco.MjData(body.model), plan)
    goal = make_goal(body, replace(reference, stance=reference.stance | loose), 150.0)
    goal = goal._replace(capture_weights=loose * goal.capture_weights)
    controls = reference.controls[1:] + rng.normal(0, 0.1, (4, body.model.nv))

    def rolled(change):
        return open_loop(body, reference.qpos[0], reference.qvel[0], controls + change)

    _, changes = backward_pass(body, goal, rolled(0), np.full(len(body.steered), 1e12))
    slopes = np.zeros_like(changes)
    for knot, index in np.ndindex(slopes.shape):
        nudge = np.zeros_like(controls)
        nudge[knot, body.steered[index]] = 1e-6
        more, less = (measure(body.tree, body.servos, goal, rolled(s * nudge)) for s in (1, -1))
        slopes[knot, index] = (more - less) / 2e-6
    assert np.linalg.norm(1e12 * changes + slopes) < tolerance * np.linalg.norm(slopes)
