from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from poses import stepping

from bodydouble.backend.amdm.adapter import Adapter
from bodydouble.backend.amdm.choosing import most_fitting
from bodydouble.backend.amdm.planner import CONTROLLER_FILE, MODEL_FILE, load_planner
from bodydouble.backend.amdm.search import search
from bodydouble.backend.amdm.space import FrameState
from bodydouble.backend.amdm.waypoints import Waypoints
from bodydouble.backend.evaluation.benches import amdm as bench
from bodydouble.backend.evaluation.measures import footsteps, joint_error, mean_acceleration
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.steering.directions import Directions
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.shot import Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import concatenate

CPU = torch.device("cpu")
STANDING = smpl.standing(frames=2)


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def planner():
    return load_planner(CPU)


@pytest.fixture(scope="module")
def walk(planner):
    return bench.unpinned(planner, Shot((1, 96), velocities=(Velocity((1, 96), 1.2, 90),)))


def test_the_shipped_weights_are_small_and_not_interchangeable():
    assert MODEL_FILE.stat().st_size < 5e6
    assert CONTROLLER_FILE.stat().st_size < 1e6
    with pytest.raises(InputError, match='holds "amdm controller", not "amdm"'):
        load_planner(CPU, model=CONTROLLER_FILE)


def test_a_step_and_its_code_lead_to_the_frame_they_came_from(planner, walk):
    space = planner.model.space
    frames = Adapter(space, STANDING).frames(walk)[None, 50:53]
    step = torch.cat([torch.zeros(1, 25), space.step_to(frames[:, :2], frames[:, 2])], dim=1)
    assert_allclose(space.advanced(frames[:, :2], step), frames[:, 1:], atol=1e-5)
    left = torch.tensor([9])
    assert_allclose(space.decode(space.encode(step, left), left), step, atol=1e-3)


def test_random_samples_last_and_differ(planner):
    takes = [bench.unpinned(planner, Shot((1, 360), seed=seed)) for seed in range(3)]
    for take in takes:
        assert not (bench.froze(take) or bench.exploded(take) or bench.left_the_floor(take))
    assert joint_error(takes[0], takes[1]) > 0.2


def test_each_fault_of_a_long_take_can_be_detected():
    walk = stepping(330)
    assert not (bench.froze(walk) or bench.exploded(walk) or bench.left_the_floor(walk))
    assert bench.froze(replace(smpl.standing(frames=330), root=walk.root))
    assert bench.exploded(replace(walk, root=walk.root + rng().normal(0, 0.03, (330, 3))))
    assert bench.exploded(replace(walk, root=walk.root * np.nan))
    assert bench.left_the_floor(walk.moved((0, 0, 0.08)))
    assert bench.left_the_floor(walk.moved((0, 0, -0.12)))


def test_a_long_gap_keeps_the_sample_that_is_as_lively_as_its_past_and_adds_no_gesture():
    walk, wrist = stepping(106), smpl.WRISTS[0]
    past, lively, key = walk[:16], walk[16:], walk[-1:]
    calmer = lively.sample(0.8 * np.arange(90))
    raised = np.outer(np.hanning(90), [0, -0.2, 0.6])
    waving = reach(lively, wrist, lively.positions[:, wrist] + raised)
    assert most_fitting([calmer, lively], past, key) is lively
    assert most_fitting([waving, calmer], past, key) is calmer
    assert most_fitting([calmer, waving], past, waving[45:46]) is waving


def test_a_plan_depends_on_the_seed_and_not_on_place_or_size(planner):
    goal = Goal(smpl.PELVIS, 60, np.array([1.0, -1.0, np.nan]))
    plan = planner.plan(STANDING, Directions(goals=[goal]), rng())
    assert_array_equal(plan.root, planner.plan(STANDING, Directions(goals=[goal]), rng()).root)
    assert joint_error(plan, planner.plan(STANDING, Directions(goals=[goal]), rng(1))) > 0.003
    child = smpl.standing(smpl.SKELETON.scaled(0.5), frames=2).moved((900, -40, 0), np.pi / 2)
    there = replace(goal, positions=np.array([900.5, -39.5, np.nan]))
    small = planner.plan(child, Directions(goals=[there]), rng())
    assert small.skeleton is child.skeleton
    back = small.moved((-900, 40, 0)).moved(turn=-np.pi / 2)
    assert_allclose(back.positions * 2, plan.positions, atol=2e-3)


@pytest.mark.parametrize(
    ("control", "tolerance"), [("controller", 0.15), ("inpaint", 0.15), ("search", 0.3)]
)
def test_it_turns_to_a_target_behind_it_and_stops_there(planner, control, tolerance):
    target = Target("pelvis", 96, (0.0, 1.5, None))
    take = bench.unpinned(planner, Shot((1, 96), targets=(target,), control=control))
    assert np.linalg.norm(take.root[-1, :2] - [0, 1.5]) < tolerance
    assert abs(rot.wrap(take.headings[-1] - np.pi)) < np.radians(60)
    assert np.linalg.norm(take.root[-1] - take.root[-6]) < tolerance / 3
    assert footsteps(take) >= 2


def test_it_holds_a_speed_and_a_direction_on_its_feet(walk):
    assert_allclose((walk.root[-1] - walk.root[-46])[:2] / 1.5, [1.2, 0], atol=0.15)
    assert abs(rot.wrap(walk.headings[-30:].mean() - np.pi / 2)) < 0.3
    assert footsteps(walk[-60:]) >= 3


@pytest.mark.parametrize("control", ["controller", "inpaint"])
def test_it_follows_a_path(planner, control):
    turn = np.linspace(0, 1, 72) ** 1.5 * np.pi / 2
    arc = 1.3 * np.column_stack([1 - np.cos(turn), -np.sin(turn)])
    path = JointPath("pelvis", (1, 72), tuple((x, y, None) for x, y in arc))
    take = bench.unpinned(planner, Shot((1, 72), paths=(path,), control=control))
    assert np.linalg.norm(take.root[:, :2] - arc, axis=1).max() < 0.15


def test_a_wrist_and_the_pelvis_height_are_inpainted(planner):
    wrist = JointPath("left_wrist", (15, 48), ((0.3, -0.3, 1.2), (0.3, -0.3, 1.5)))
    take = bench.unpinned(planner, Shot((1, 48), paths=(wrist,)))
    assert np.linalg.norm(take.positions[-1, smpl.WRISTS[0]] - [0.3, -0.3, 1.5]) < 0.12
    crouch = JointPath("pelvis", (25, 48), ((0.0, 0.0, 0.65),))
    take = bench.unpinned(planner, Shot((1, 48), paths=(crouch,)))
    assert take.root[-1, 2] == pytest.approx(0.65, abs=0.08)
    assert not bench.left_the_floor(take)


def test_search_serves_any_score(planner):
    state = FrameState.free(Adapter(planner.model.space, STANDING).recent)
    left = search(planner.model, state, 24, lambda _, tried, step: tried[:, -1, 0], rng())
    right = search(planner.model, state, 24, lambda _, tried, step: -tried[:, -1, 0], rng())
    assert left[-1, 0] > 0.1 > -0.1 > right[-1, 0]


def test_a_course_asks_no_more_than_a_body_can_do():
    course = Waypoints.through(np.array([[5, 400.0, 0, np.nan]]), 32)
    wanted = course.wanted(torch.tensor([-1]), torch.zeros(1, 2, 3)).view(3, 3)
    assert_allclose(wanted[:, 0], 1.5 * (np.array([7, 15, 30]) / 30) ** 2, rtol=1e-4)
    assert_allclose(wanted[:, 2], [0.7, 1.5, np.pi / 2], rtol=1e-4)


@pytest.mark.parametrize("frames", [2, 9, 30])
def test_a_gap_is_filled_nearer_the_truth_than_by_interpolation(planner, walk, frames):
    past, truth = walk[:50], walk[50 : 50 + frames]
    ends = concatenate([past[-1:], truth[-1:]])
    straight = ends.sample(np.arange(1, frames + 1) / frames)
    filled = planner.fill(past, truth[-1:], frames, rng(), 0.0)
    assert joint_error(filled[-1:], truth[-1:]) < 0.005
    assert joint_error(filled, truth) < max(0.8 * joint_error(straight, truth), 0.004)


def test_a_far_key_is_walked_to(planner):
    key = STANDING[:1].moved((3, 2, 0), 2.5)
    filled = planner.fill(STANDING, key, 130, rng(), 0.5)
    assert len(filled) == 130
    assert joint_error(filled[-1:], key) < 0.005
    assert footsteps(filled) >= 4
    assert not bench.exploded(filled)


def test_a_pose_far_from_any_mocap_is_reached_smoothly(planner):
    key = smpl.standing()
    key.rotations[0, smpl.SHOULDERS] = rot.about("Y", [-1.5, 1.5])
    key.rotations[0, smpl.HIPS[0]] = rot.about("Y", -1.6)
    key.rotations[0, smpl.SPINE2] = rot.about("X", -0.7)
    for made in (planner.fill(STANDING, key, 24, rng(), 1), planner.ease(STANDING, key, 24, rng())):
        assert joint_error(made[-1:], key) < 0.01
        assert np.linalg.norm(np.diff(made.positions, axis=0), axis=-1).max() < 0.35


def test_variation_leads_away_from_a_guide_and_back_to_its_key(planner, walk):
    past, guide = walk[:50], walk[50:90]
    takes = [planner.fill(past, guide[-1:], 40, rng(), v, guide) for v in (0, 0.02, 0.4, 1)]
    apart = [joint_error(take, guide) for take in takes]
    assert apart == sorted(apart)
    assert apart[1] < 0.002
    other = planner.fill(past, guide[-1:], 40, np.random.default_rng(9), 1, guide)
    assert joint_error(takes[3], other) > 0.015
    assert joint_error(takes[3][-1:], guide[-1:]) < 1e-4
    assert mean_acceleration(takes[3]) < 1.5 * mean_acceleration(guide)


def test_a_plan_meets_a_key_within_it(planner, walk):
    plan = planner.plan(walk[:50], Directions(key=walk[70:71], key_frame=20), rng())
    assert joint_error(plan[20:21], walk[70:71]) < 0.005
    assert joint_error(plan[:21], walk[50:71]) < 0.08
