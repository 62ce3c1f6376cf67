import numpy as np
from numpy.testing import assert_allclose

from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.steering.course import course_of
from bodydouble.backend.steering.directions import Directions
from bodydouble.rigs import smpl

STANDING, HORIZON, HAND = smpl.standing(frames=2), 32, smpl.WRISTS[0]


def goal(joint, frame, x, y, z=np.nan):
    return Goal(joint, frame, np.array([x, y, z], float))


def rows(past=STANDING, **asked):
    places = course_of(past, Directions(**asked), HORIZON).places
    return [[place.frame, *place.position[:2], place.heading] for place in places]


def hand_path(start):
    return Goal(HAND, start, np.linspace([0.2, -0.3, 1.3], [0.2, -2.3, 1.3], 60))


def test_a_far_joint_draws_the_root_along_and_a_near_one_does_not():
    turn = Goal(smpl.PELVIS, 50, np.full(3, np.nan), heading=1.0)
    found = rows(goals=[goal(HAND, 90, 3, 0, 1.2), turn, goal(HAND, 20, 0.2, -0.2, 1.2)])
    assert_allclose(found, [[20, 0, 0, np.nan], [50, 0, 0, 1], [90, 2.55, 0, np.pi / 2]], atol=1e-6)


def test_a_small_character_goes_nearer_to_reach():
    child = smpl.standing(smpl.SKELETON.scaled(0.5), frames=2)
    assert_allclose(
        rows(child, goals=[goal(HAND, 90, 0, -3, 0.6)]), [[90, 0, -2.775, 0]], atol=1e-6
    )


def test_the_pelvis_has_the_say_around_its_own_goal():
    goals = [goal(HAND, 55, 3, 0, 1.2), goal(smpl.PELVIS, 60, 0, -1)]
    assert_allclose(rows(goals=goals), [[60, 0, -1, np.nan]], atol=1e-6)


def test_under_a_velocity_only_a_goal_within_the_plan_counts():
    goals = [goal(smpl.PELVIS, 20, 0, -1), goal(smpl.PELVIS, 60, 5, 5)]
    assert [row[0] for row in rows(goals=goals, velocity=np.array([0, -1.0]))] == [20]
    asked = Directions(paths=[hand_path(0)], velocity=np.array([0, -1.0]))
    course = course_of(STANDING, asked, HORIZON)
    assert not course.places and not course.paths


def test_the_body_walks_after_a_hand_on_a_path_and_up_to_one_that_starts_later():
    hand = hand_path(0)
    (path,) = course_of(STANDING, Directions(paths=[hand]), HORIZON).paths
    behind = path.positions[:, 1] - hand.positions[:, 1]
    assert abs(path.position[1]) < 0.01 and behind.min() > 0.25 and behind.max() < 0.5
    later = course_of(STANDING.moved((0, 2, 0)), Directions(paths=[hand_path(50)]), HORIZON)
    assert not later.paths and later.places[0].frame == 50
    assert_allclose(later.places[0].position[1], 0.15, atol=0.01)
