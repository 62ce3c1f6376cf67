"""How the tracker's compiled code is loaded and fed, and the work that a replan leaves out."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import mujoco
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bodydouble.backend.physics.body import planning_body
from bodydouble.backend.physics.ilqr import derivatives
from bodydouble.backend.physics.ilqr.solver import Iterations, solve
from bodydouble.backend.physics.kernels import costs, dynamics, jit, riccati, stepping
from bodydouble.backend.physics.memory import memory_of
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.reference import make_reference
from bodydouble.backend.physics.rollout import roll_out
from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.warming import warm_tracker
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import smpl

BUDGET, KNOTS = Iterations(3, 10.0), 4


@pytest.fixture(scope="module")
def body():
    return planning_body(write_mjcf(smpl.SKELETON, (), 1 / 60, False, True), 1 / 60)


@pytest.fixture(scope="module")
def reference(body):
    return make_reference(body, mujoco.MjData(body.model), smpl.standing(frames=32))


def first_solution(body, reference):
    state, data = (reference.qpos[0], reference.qvel[0]), mujoco.MjData(body.model)
    return solve(body, data, state, reference[:37], None, BUDGET, None)


def replanned(body, reference, solution, start, shove=0.0):
    """The next solution, for a body that has kept to this one but for a change of speed."""
    solution = replace(solution, policy=solution.policy.after(KNOTS))
    qpos, qvel = solution.policy.qpos[0], solution.policy.qvel[0].copy()
    qvel[0] += shove
    window = reference[start : start + 37]
    return solve(body, mujoco.MjData(body.model), (qpos, qvel), window, solution, BUDGET, None)


def test_a_body_that_keeps_to_an_easy_solution_goes_without_iterations_but_not_for_long(
    body, reference
):
    solution, coasted = first_solution(body, reference), []
    for start in range(KNOTS, 6 * KNOTS, KNOTS):
        solution = replanned(body, reference, solution, start)
        coasted.append(solution.coasted)
    assert coasted[0] == KNOTS and 0 in coasted


def test_a_lengthened_rollout_is_the_one_that_stepping_from_its_start_gives(body, reference):
    solution = replanned(body, reference, first_solution(body, reference), KNOTS)
    kept, data = solution.rollout, mujoco.MjData(body.model)
    stepped = roll_out(body, data, kept.qpos[0], kept.qvel[0], solution.policy)
    assert solution.coasted and kept.touching.all()
    assert_allclose(kept.qpos, stepped.qpos, atol=1e-6)
    assert_allclose(*(derivatives.transitions(body, each) for each in (kept, stepped)), atol=0.02)


def test_a_shove_is_planned_for_at_once_and_from_the_body_s_own_state(body, reference):
    first = first_solution(body, reference)
    solution = replanned(body, reference, first, KNOTS, shove=0.2)
    assert not solution.coasted
    assert solution.rollout.qvel[0, 0] == first.rollout.qvel[KNOTS, 0] + 0.2


def test_servos_that_are_not_steered_follow_a_new_plan_at_once(body, reference):
    head, turned = body.model.joint("head_z").dofadr[0], reference.controls.copy()
    turned[:, head] += 0.1
    first = first_solution(body, reference)
    solution = replanned(body, replace(reference, controls=turned), first, KNOTS)
    assert_allclose(solution.policy.controls[:, head], turned[KNOTS + 1 : KNOTS + 37, head])


def test_a_second_core_changes_no_result(body, reference, monkeypatch):
    with ThreadPoolExecutor(1) as thread:
        gains = []
        for helper in (None, thread):
            monkeypatch.setattr(derivatives, "_helper", lambda _, helper=helper: helper)
            gains.append(first_solution(body, reference).policy.gains)
    assert gains[0].any()
    assert_array_equal(*gains)


def test_the_views_of_mujoco_s_memory_show_what_its_bindings_do(body, reference):
    data = mujoco.MjData(body.model)
    memory = memory_of(data)
    data.qpos[:] = reference.qpos[0]
    mujoco.mj_step(body.model, data)
    header = memory.header[0]
    assert (header["ncon"], header["nl"]) == (data.ncon, data.nl) and data.ncon
    for name in memory.contacts.dtype.names:
        assert_array_equal(memory.contacts[name][: data.ncon], getattr(data.contact, name))
    for name in ("efc_force", "efc_D", "efc_vel", "efc_aref", "efc_KBIP"):
        start, wanted = (header[name] - header["arena"]) // 8, getattr(data, name).ravel()
        assert_array_equal(memory.arena[start : start + len(wanted)], wanted)


def test_no_take_needs_code_that_warming_up_has_not_compiled():
    """An array of another type or layout would have numba compile again, inside the take."""
    warm_tracker()
    crate = Prop("Crate", "box", (0, -1, 0.2), (0.4, 0.4, 0.4), mass=5)
    stand = smpl.standing(smpl.SKELETON.scaled(0.7), frames=8)
    for quality, plan in (("final", stand), ("preview", stand.moved((0, 0, 0.5)))):
        Tracker(stand, [crate], quality).perform(plan, 6)
    entries = (stepping.follow, stepping.act, costs.measure, dynamics.differentiate, riccati.sweep)
    assert [len(each.dispatcher.signatures) for each in entries] == [1] * len(entries)


def test_a_change_to_any_kernel_moves_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "__file__", str(tmp_path / "jit.py"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    folders = set()
    for text in ("A = 1", "A = 2", "A = 1"):
        (tmp_path / "spatial.py").write_text(text)
        folders.add(jit.cache_folder.__wrapped__())
    assert len(folders) == 2


def test_an_environment_that_cannot_hold_the_cache_leaves_it_to_the_home_folder(
    tmp_path, monkeypatch
):
    (tmp_path / "var").write_text("in the way")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert jit.cache_folder.__wrapped__().is_relative_to(tmp_path / "home")
    monkeypatch.setenv("HOME", str(tmp_path / "var"))
    assert jit.cache_folder.__wrapped__() is None


def test_what_does_not_use_the_tracker_does_not_import_numba():
    code = (
        "import sys, bodydouble.backend.takes, bodydouble.backend.training.launching;"
        "sys.exit(sorted({'numba', 'transformers', 'scipy.signal'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
