import numpy as np
import pytest

from bodydouble.backend.cloc import pursuit
from bodydouble.backend.cloc.keyed_course import KeyedCourse
from bodydouble.backend.pin.goals import Goal
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate

STILL = concatenate([smpl.standing()] * 2)
AT_REST = pursuit.Walker(STILL.root[-1, :2], np.zeros(2), 0.0)


def course(bearing, metres, frame=59):
    place = STILL.root[-1] + metres * rot.forward(np.radians(bearing))
    return KeyedCourse(STILL, [(Goal(0, frame, place, 0.0), True)], 200), place[:2]


@pytest.mark.parametrize("bearing", [0, 90, -90, 180])
def test_a_walker_gets_to_a_near_key_on_time_and_faces_as_it_does_all_the_way(bearing):
    keyed, place = course(bearing, 1.2)
    spots = pursuit.walked(AT_REST, keyed.over(pursuit.stand, -1), np.arange(1, 61))
    assert np.linalg.norm(spots[-1, :2] - place) < 0.15
    assert np.abs(spots[:, 2]).max() < 0.05


@pytest.mark.parametrize("bearing, metres, frame", [(180, 1.2, 90), (90, 2.5, 59), (180, 3.5, 59)])
def test_a_far_key_or_too_fast_a_sidestep_is_left_to_the_route(bearing, metres, frame):
    command = course(bearing, metres, frame)[0].over(pursuit.stand, -1)
    assert not command(AT_REST.place, 20)[0].any()


def test_only_a_keys_own_frame_can_miss_it():
    keyed, _ = course(0, 1.2)
    assert [keyed.miss(frame, AT_REST.place) for frame in (58, 59)] == [0, pytest.approx(1.2)]
