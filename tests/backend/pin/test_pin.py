from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.evaluation.measures import floating, foot_slide, footsteps, travel
from bodydouble.backend.pin.easing import join
from bodydouble.backend.pin.foot_solver import pin
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.pin.offsets import stride_offsets
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate


def sharpest(motion):
    return np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1).max()


def test_the_measures_on_motion_whose_answers_are_known():
    walk = stepping()
    assert (foot_slide(walk), floating(walk)) == pytest.approx((0, 0.02), abs=0.002)
    assert (footsteps(walk), travel(walk)) == (9, pytest.approx(0.8 * 119 / 30))
    glide = smpl.standing(frames=31).moved(np.outer(np.arange(31) / 30, [0, -1, 0]))
    assert (foot_slide(glide), footsteps(glide)) == (pytest.approx(1), 0)


def test_sliding_floating_feet_are_planted():
    walk = stepping()
    skating = replace(walk, root=walk.root * [1, 1.3, 1] + [0, 0, 0.015])
    pinned = pin(skating)
    assert foot_slide(skating) > 0.2
    assert foot_slide(pinned) < 0.01
    assert floating(pinned) == pytest.approx(0.02, abs=0.003)


@pytest.mark.parametrize("frame", [60, 75.4, 119])
@pytest.mark.parametrize("joint", [smpl.PELVIS, smpl.HEAD, *smpl.WRISTS, *smpl.TOES])
def test_goals_land_while_feet_stay_planted_and_the_start_stays_put(joint, frame):
    walk = stepping()
    rise = -0.05 if joint in (smpl.PELVIS, smpl.HEAD) else 0.1
    goal = Goal(joint, frame, walk.sample([frame]).positions[0, joint] + [0.12, -0.15, rise])
    pinned = pin(walk, [goal], fixed=3)
    assert np.linalg.norm(goal.miss(pinned)) < 0.005
    assert foot_slide(pinned) < 0.01
    assert sharpest(pinned) < 1.5 * sharpest(walk)
    assert_allclose(pinned.positions[:3], walk.positions[:3], atol=1e-12)


def test_a_heading_lands_and_free_coordinates_stay_free():
    walk = stepping()
    goal = Goal(smpl.PELVIS, 90, np.array([0.3, np.nan, np.nan]), heading=0.5)
    pinned = pin(walk, [goal], fixed=3)
    assert abs(goal.turn(pinned)) < 0.005
    assert pinned.root[90, 0] == pytest.approx(0.3, abs=0.001)
    assert pinned.root[90, 1:] == pytest.approx(walk.root[90, 1:], rel=0.05)


def test_an_impossible_goal_is_not_forced():
    goal = Goal(smpl.PELVIS, 10, np.array([10, np.nan, np.nan]))
    assert pin(stepping(), [goal], fixed=3).root[10, 0] < 0.4


def test_join_hides_a_jump_and_then_lets_go():
    walk = stepping()
    after = walk[40:].moved((0.1, 0, 0), turn=0.1)
    joined = concatenate([walk[:40], join(walk[:40], after)])
    assert sharpest(concatenate([walk[:40], after])) > 0.2
    assert sharpest(joined) < 1.2 * sharpest(walk)
    assert_allclose(joined.positions[55:], after.positions[15:], atol=1e-9)


def test_the_body_makes_room_for_a_wrist_goal_at_its_own_shoulder():
    walk = stepping()
    shoulder = walk.positions[60, smpl.SHOULDERS[0]]
    goal = Goal(smpl.WRISTS[0], 60, shoulder + np.array([0.03, -0.03, 0]))
    assert np.linalg.norm(goal.miss(pin(walk, [goal], fixed=3))) < 0.005


@pytest.mark.parametrize(("frames", "fixed", "anchor"), [(3, 2, 0.0), (4, 0, 3.0), (20, 3, 0.0)])
def test_stride_offsets_are_the_least_squares_of_their_terms(frames, fixed, anchor):
    rng, grip = np.random.default_rng(frames), 60.0
    slip, planted = rng.normal(0, 0.01, (frames - 1, 2)), rng.random((frames - 1, 2)) > 0.4
    goals = [(0, frames - 1, 0.3), (2, frames - 1.4, 0.1)]

    def residuals(free):
        offsets = np.vstack([np.zeros((fixed, 3)), free.reshape(-1, 3)])
        root, feet = offsets[:, :1], offsets[:, 1:]
        terms = [
            *(feet - root, root[:1], anchor * root),
            np.diff(offsets, axis=0) * [3, 1.5, 1.5],
            np.diff(offsets, 2, axis=0) * [30, 4, 4],
            grip * planted * (np.diff(feet, axis=0) + slip),
            [300 * (np.interp(at, range(frames), offsets[:, part]) - by) for part, at, by in goals],
        ]
        return np.concatenate([np.ravel(term) for term in terms])

    basis = np.eye(3 * (frames - fixed))
    constant = residuals(0 * basis[0])
    system = np.array([residuals(each) - constant for each in basis]).T
    offsets = stride_offsets(slip, planted, goals, fixed, grip, anchor)
    assert not offsets[:fixed].any()
    assert_allclose(offsets[fixed:].ravel(), np.linalg.lstsq(system, -constant, None)[0], atol=1e-9)
