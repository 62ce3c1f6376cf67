import keyed_plans as plans
import numpy as np
import pytest
from keyed_plans import ramp

from bodydouble.backend.physics.support import explain
from bodydouble.bridge.shot import Prop
from bodydouble.bridge.take import PropMotion
from bodydouble.rigs import smpl

SEAT = Prop("Seat", "cylinder", (0, 0.45, 0.225), (0.4, 0.4, 0.45), mass=5)


def leap(rise, sideways=0.0, landing=0.0):
    """18 frames in the air."""
    share = np.clip((np.arange(40) - 10) / 18, 0, 1)
    path = np.outer(4 * share * (1 - share), (sideways, 0, rise))
    return smpl.standing(frames=40).moved(path + np.outer(share, (0, -1.5, landing)))


@pytest.mark.parametrize(
    ("rise", "settings", "text"),
    [
        (0.3, {}, "18 frames in the air need a 0.44 m rise; the keys rise 0.30 m, which takes 15"),
        (0.8, {}, "need a 0.44 m rise; the keys rise 0.80 m"),
        (0.3, {"fps": 60}, "36 frames in the air need a 0.44 m rise"),
        (0.44, {"gravity": 1.62}, "need a 0.07 m rise"),
    ],
)
def test_a_false_flight_is_explained_in_the_shot_s_frames_and_gravity(rise, settings, text):
    (problem,) = explain(leap(rise), **settings)
    assert problem.kind == "impossible"
    assert text in problem.text
    assert (problem.start, problem.end) == pytest.approx((11 / 30, 29 / 30))


def test_a_swerve_in_the_air_is_impossible():
    (problem,) = explain(leap(0.44, sideways=0.4))
    assert "keeps its course" in problem.text


def test_sound_motion_raises_no_alarm():
    platform = Prop("Platform", "box", (0, -2, 0.25), (2, 1.6, 0.5))
    assert not explain(leap(0.44))
    assert not explain(leap(0.44, landing=0.5), [platform])
    assert not explain(plans.sit(), [SEAT])
    for motion in (plans.walk(), plans.run(), plans.jump(), plans.walk().moved((0, 0, 0.04))):
        assert not explain(motion)


def test_a_seat_that_has_gone_holds_nothing():
    away = np.add(SEAT.position, np.outer(ramp(66, 40, 42), (3, 0, 0)))
    moved = {"Seat": PropMotion(away, np.tile(np.eye(3), (66, 1, 1)))}
    (problem,) = explain(plans.sit(), [SEAT], moved)
    assert problem.kind == "unsupported"
    assert 40 / 30 < problem.start < 50 / 30
