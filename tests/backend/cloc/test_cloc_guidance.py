from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.cloc import costs, pursuit
from bodydouble.backend.cloc.plan import Plan, plan_of, state_gradient, total
from bodydouble.backend.cloc.pursuit import Walker, Way
from bodydouble.backend.cloc.states import POINTS, SIZE
from bodydouble.backend.physics.policy.observation import POSE
from bodydouble.backend.physics.policy.sensor import sense_poses
from bodydouble.backend.scene.obstacles import outlines_of
from bodydouble.backend.scene.props import Scene
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import smpl

FRAMES = np.array([3, 7, 11])
CRATE = Prop("Crate", "box", (0.5, 0, 0.3), (1, 2, 0.6), avoid=True)
BEAM = Prop("Beam", "cylinder", (-0.5, 0.3, 1.2), (0.5, 0.5, 0.4), (0, 0, 20), avoid=True)
AT_REST = Walker(np.zeros(2), np.zeros(2), 0.0)


def outlines(*props):
    return outlines_of(Scene(smpl.standing(), props), props)


def random_states(seed):
    states = np.random.default_rng(seed).normal(0, 0.5, (len(FRAMES), SIZE))
    states[:, 3] += 0.9
    return states


def each_cost(seed):
    rng, plan = np.random.default_rng([seed, 1]), plan_of(FRAMES, random_states(seed))
    made = {
        "waypoint": costs.waypoint(rng.normal(size=(3, 3)), len(POINTS), 0.8),
        "wrist": costs.joint_at(plan, 2, rng.normal(size=3), rng.random(3)),
        "height": costs.joint_at(plan, 0, np.array([np.nan, np.nan, 0.7]), np.ones(3)),
        "obstacles": costs.Obstacles(outlines(CRATE, BEAM), 0.3),
        "others": costs.Others(rng.normal(0, 0.5, (2, 3, 2)), 0.4),
    }
    return {name: [cost] for name, cost in made.items()} | {"all": list(made.values())}


@pytest.mark.parametrize("name", each_cost(0))
@pytest.mark.parametrize("seed", range(3))
def test_each_gradient_matches_finite_differences_of_the_states(name, seed):
    chosen, states = each_cost(seed)[name], random_states(seed)
    expected = np.zeros_like(states)
    for index in np.ndindex(states.shape):
        step = np.zeros_like(states)
        step[index] = 1e-6
        more, less = (total(chosen, plan_of(FRAMES, states + s)).value for s in (step, -step))
        expected[index] = (more - less) / 2e-6
    assert np.abs(expected).max() > 0.01
    gradient = state_gradient(states, total(chosen, plan_of(FRAMES, states)))
    assert gradient == pytest.approx(expected, abs=1e-6)


def pelvis_at(place):
    points = np.full((1, len(POINTS), 3), 50.0)
    points[0, 0] = place
    return Plan(FRAMES[:1], points, np.zeros(1))


@pytest.mark.parametrize(
    "place, distance, away",
    [
        ((1.3, 0, 0.3), 0.3, (1, 0, 0)),
        ((0.5, -1.4, 0), 0.4, (0, -1, 0)),
        ((0.5, 0, 0.9), 0.3, (0, 0, 1)),
    ],
)
def test_an_obstacle_repels_by_its_signed_distance(place, distance, away):
    slope = costs.Obstacles(outlines(CRATE), 1.0)(pelvis_at(place))
    push = np.exp(-(distance - 0.22) / 0.08)
    assert slope.points[0, 0] == pytest.approx(-push * np.array(away), abs=1e-9)


def test_a_point_inside_an_obstacle_is_never_pushed_through_the_floor():
    slope = costs.Obstacles(outlines(CRATE), 1.0)(pelvis_at((0.8, 0, 0.01)))
    assert slope.points[0, 0] == pytest.approx([-1, 0, 0])


@pytest.mark.parametrize("prop, way", [(CRATE, 1), (replace(BEAM, position=(0.5, 0, 1.4)), -1)])
def test_what_is_to_be_passed_lifts_or_lowers_the_pelvis_when_it_is_near(prop, way):
    cost = costs.Passing(outlines(prop), 1.0)
    slope, higher = (cost(pelvis_at((0.5, 0, z))) for z in (0.93, 0.93 + 1e-6))
    assert slope.points[0, 0] == pytest.approx([0, 0, (higher.value - slope.value) / 1e-6], 1e-4)
    assert -way * slope.points[0, 0, 2] > 1
    assert np.abs(cost(pelvis_at((4, 0, 0.93))).points).max() < 0.01


def test_a_plans_points_are_the_poses_joints():
    pose = smpl.standing().moved((2, -1, 0), 2.0)
    senses, spots = sense_poses(pose)
    plan = plan_of(FRAMES[:1], np.hstack([spots, senses[:, POSE]]))
    joints = [smpl.NAMES.index(name) for name in POINTS]
    assert plan.points == pytest.approx(pose.positions[:, joints], abs=1e-3)


@pytest.mark.parametrize("end", [(0, -3), (0, 3), (2, 1), (0.3, 0)])
def test_a_course_arrives_in_time_and_stays(end):
    way = Way(np.array([(0, 0), end], dtype=float), 150, heading=1.0)
    course = pursuit.walked(AT_REST, way, np.arange(2, 200, 2))
    assert np.abs(course[74:, :2] - end).max() < 0.08
    assert np.cos(course[-1, 2] - 1.0) > 0.99


def test_a_course_passes_a_waypoint_on_its_frame_without_stopping():
    way = Way(np.array([(0, 0), (0, -3.0)]), 90, onward=np.array([0, -1.0]))
    course = pursuit.walked(AT_REST, way, np.arange(1, 121))
    assert course[[89, 119], 1] == pytest.approx([-3, -4], abs=0.1)
