from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.physics.trajectory import Trajectory
from bodydouble.backend.physics.verdict import judge
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

STAND = smpl.standing(frames=60)


def during(start, stop, value):
    values = np.zeros(60, dtype=type(value))
    values[start:stop] = value
    return values


def trajectory(**changes):
    zeros, never = np.zeros(60), np.zeros(60, dtype=bool)
    rest = (zeros, STAND.root, ((),) * 60, {}, zeros.astype(int))
    return replace(Trajectory(STAND, STAND, zeros, zeros, zeros, never, never, *rest), **changes)


def moved(start, stop, offset):
    return replace(STAND, root=STAND.root + np.outer(during(start, stop, 1.0), offset))


def lying(start, stop):
    rotations = STAND.rotations.copy()
    rotations[start:stop, 0] = rot.about("X", -np.pi / 2)
    return replace(moved(start, stop, (0, 0, -0.8)), rotations=rotations)


@pytest.mark.parametrize(
    ("changes", "fell", "physical"),
    [
        ({}, False, True),
        ({"motion": moved(9, 10, (0.49, 0, 0))}, False, True),
        ({"motion": moved(9, 10, (0.51, 0, 0))}, True, False),
        ({"motion": moved(10, 24, (0, 0, -0.31))}, False, True),
        ({"motion": moved(10, 25, (0, 0, -0.31))}, True, False),
        ({"motion": moved(0, 60, (0, 0, -0.29))}, False, True),
        ({"grounded": during(59, 60, True)}, True, False),
        ({"unstable": during(59, 60, True)}, True, False),
        ({"assist": during(5, 6, 1e-9)}, False, False),
        ({"penetration": during(0, 30, 0.009)}, False, True),
        ({"penetration": during(0, 30, 0.011)}, False, False),
        ({"overloaded": during(0, 1, 0.5)}, False, True),
        ({"overloaded": during(0, 1, 0.7)}, False, False),
    ],
)
def test_each_rule_on_both_sides_of_its_threshold(changes, fell, physical):
    verdict = judge([trajectory(**changes)])
    assert (verdict.fell, verdict.physical) == (fell, physical)
    assert physical or verdict.warnings


def test_straying_is_a_warning_but_still_physical():
    assert not judge([trajectory(motion=moved(9, 20, (0.09, 0, 0)))]).warnings
    verdict = judge([trajectory(motion=moved(9, 20, (0.2, 0, 0)))])
    assert verdict.physical
    assert ["20 cm" in warning.text for warning in verdict.warnings] == [True]


def test_a_low_pelvis_is_timed_across_performances():
    first = trajectory(motion=moved(50, 60, (0, 0, -0.31)))
    second = trajectory(motion=moved(0, 10, (0, 0, -0.31)))
    assert not first.fell
    assert not second.fell
    (warning,) = [each for each in judge([first, second]).warnings if "fell" in each.text]
    assert (warning.start, warning.end) == pytest.approx((51 / 30, 70 / 30))


def test_the_floor_is_a_fall_unless_both_shot_and_plan_ask_for_it():
    low, grounded = lying(0, 60), during(20, 40, True)
    down = trajectory(motion=low, plan=low, grounded=grounded)
    assert judge([down]).fell
    assert judge([down], during(25, 60, True)).fell
    assert not judge([down], during(20, 60, True)).fell
    assert judge([trajectory(grounded=grounded)], True).fell


@pytest.mark.parametrize(("late", "fell"), [(8, False), (12, True)])
def test_leaving_the_floor_a_moment_after_the_plan_is_no_fall(late, fell):
    low = lying(10, 30)
    take = trajectory(motion=low, plan=low, grounded=during(10, 30 + late, True))
    assert judge([take], True).fell == fell


def test_assist_is_summed_up_and_nearby_spells_share_a_warning():
    assist = during(3, 6, 0.1) + during(9, 12, 0.2) + during(40, 60, 0.6)
    verdict = judge([trajectory(assist=assist)])
    assert (verdict.assist_mean, verdict.assist_peak) == pytest.approx((12.9 / 60, 0.6))
    nudge, hold = verdict.warnings
    assert (nudge.start, nudge.end, hold.start) == pytest.approx((4 / 30, 12 / 30, 41 / 30))
    assert "20%" in nudge.text
    assert "60%" in hold.text
