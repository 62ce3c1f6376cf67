from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping, tumbling
from tiny_checkpoint import features_of

from bodydouble.backend.closd import body, humanml
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.ik import HINGES


def test_features_give_back_the_joints_from_where_they_start():
    joints = body.joints_of(tumbling(60).resampled(20))
    headings = humanml.smoothed_headings(joints)
    seen = rot.rotate(rot.about("Y", -headings[0]), joints - joints[0, 0] * [1, 0, 1])
    assert_allclose(humanml.decode(humanml.encode(joints, headings)), seen[:-1], atol=1e-9)


def test_a_walk_goes_along_z_with_its_left_on_x_and_its_feet_down_in_turn():
    rows = features_of(stepping(speed=0.8).resampled(20).moved((3, 1, 0), 2.0))
    assert_allclose(rows[:, :3], np.tile([0, 0, 0.04], (len(rows), 1)), atol=1e-9)
    assert rows[0, 4] > 0 > rows[0, 7]
    contacts = rows[:, 259:]
    assert contacts.any(axis=1).all() and 0.5 < contacts.mean() < 0.8


@pytest.mark.parametrize("tilt", [0, np.pi / 2, np.pi], ids=["upright", "lying", "upside down"])
def test_a_walk_survives_the_round_trip(tilt):
    walk = stepping().resampled(20).moved((0, 0, 2 * tilt))
    walk.rotations[:, 0] = rot.about("X", tilt) @ walk.rotations[:, 0]
    back = body.fit(body.joints_of(replace(walk)))
    assert_allclose(back.positions, walk.positions, atol=0.015)
    assert np.degrees(rot.angle_between(back.world_rotations, walk.world_rotations)).max() < 8


def test_bent_limbs_keep_their_twist():
    motion = smpl.standing(frames=9, fps=20)
    twists = np.linspace(-1.2, 1.2, 9)
    motion.rotations[:, smpl.SHOULDERS[0]] @= rot.about("X", twists)
    motion.rotations[:, smpl.ELBOWS[0]] = rot.about("Z", -1.5)
    motion.rotations[:, smpl.HIPS[1]] = rot.about("Z", twists / 2) @ rot.about("X", -1.5)
    motion.rotations[:, smpl.KNEES[1]] = rot.about("X", 2.5)
    back = body.fit(body.joints_of(replace(motion)))
    limbs = [smpl.SHOULDERS[0], smpl.ELBOWS[0], smpl.HIPS[1], smpl.KNEES[1]]
    assert np.degrees(rot.angle_between(back.rotations, motion.rotations))[:, limbs].max() < 6


@pytest.mark.parametrize("spread", [0, 1], ids=["on one point", "scattered"])
def test_any_positions_give_rotations_and_sound_hinges(spread):
    rotations = body.fit(np.random.default_rng(0).normal(0, spread, (30, 22, 3))).rotations
    assert_allclose(rotations @ rot.inverse(rotations) - np.eye(3), 0, atol=1e-6)
    for joint, hinge in HINGES.items():
        turn = rot.to_rotvec(rotations[:, joint])
        assert_allclose(np.cross(turn, hinge), 0, atol=1e-6)
        assert (turn @ hinge > -0.01).all()
