import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping, tumbling

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.contacts import stance_mask
from bodydouble.rigs.ik import HINGES, bend_toes, reach, straighten_hinges
from bodydouble.rigs.motion import Motion


def test_the_skeleton_has_smpls_order_and_hierarchy():
    parents = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)
    assert parents == smpl.PARENTS
    names = ("pelvis", "left_knee", "right_ankle", "neck", "left_shoulder", "left_wrist")
    assert names == smpl.NAMES[::4]


def test_a_bent_knee_puts_the_ankle_behind_it():
    rotations = np.tile(np.eye(3), (1, 24, 1, 1))
    rotations[0, smpl.KNEES[0]] = rot.about("X", np.pi / 2)
    motion = Motion(smpl.SKELETON, 30, np.array([[1, 2, 0.96]]), rotations)
    assert_allclose(motion.positions[0, smpl.ANKLES[0]], [1.09, 2.405, 0.48], atol=1e-12)


@pytest.mark.parametrize("scale", [0.5, 1, 1.3])
def test_standing_has_flat_soles_on_the_floor(scale):
    soles = smpl.sole_positions(smpl.standing(smpl.SKELETON.scaled(scale)))
    assert_allclose(soles[..., 2], 0, atol=0.002)


def test_mirroring_reflects_every_joint():
    motion = tumbling()
    reflected = motion.positions[:, smpl.OPPOSITE] * [-1, 1, 1]
    assert_allclose(smpl.mirrored(motion).positions, reflected, atol=1e-12)


@pytest.mark.parametrize("fps", [23.976, 60])
def test_resampling_keeps_real_time_through_two_full_turns(fps):
    still = smpl.standing(frames=61)
    still.rotations[:, 0] = rot.about("Z", np.linspace(0, 4 * np.pi, 61))
    resampled = still.resampled(fps)
    assert len(resampled) == int(2 * fps) + 1
    assert_allclose(resampled.headings, 2 * np.pi * np.arange(len(resampled)) / fps, atol=1e-9)


@pytest.mark.parametrize("end", smpl.ANKLES + smpl.WRISTS)
def test_reach_lands_the_limb_and_keeps_its_end_turned(end):
    motion = straighten_hinges(tumbling())
    top = motion.positions[:, smpl.PARENTS[smpl.PARENTS[end]]]
    goals = top + 0.4 * tumbling(seed=1).rotations[:, 0, 0]
    reached = reach(motion, end, goals)
    assert_allclose(reached.positions[:, end], goals, atol=1e-9)
    assert_allclose(reached.world_rotations[:, end], motion.world_rotations[:, end], atol=1e-9)


@pytest.mark.parametrize("degrees, bend", [(90, 90), (175, 155), (200, 155), (-30, 0)])
def test_an_elbow_that_is_folded_too_far_stays_folded(degrees, bend):
    motion, elbow = smpl.standing(), smpl.ELBOWS[0]
    motion.rotations[:, elbow] = rot.from_rotvec(np.radians(degrees) * np.array(HINGES[elbow]))
    turn = rot.to_rotvec(straighten_hinges(motion).rotations[0, elbow])
    assert_allclose(np.degrees(turn @ HINGES[elbow]), bend, atol=1e-6)


def test_reach_points_a_straight_limb_at_what_is_too_far():
    motion = smpl.standing()
    shoulder = motion.positions[:, smpl.SHOULDERS[0]]
    reached = reach(motion, smpl.WRISTS[0], shoulder + np.array([0, -5, 0]))
    assert_allclose(reached.positions[:, smpl.WRISTS[0]] - shoulder, [[0, -0.53, 0]], atol=1e-6)


def test_toes_lie_flat_under_a_raised_heel():
    motion = smpl.standing()
    motion.rotations[:, smpl.ANKLES] @= rot.about("X", 0.6)
    motion = motion[:].moved((0, 0, -smpl.sole_positions(motion[:])[..., 2].min()))
    assert_allclose(bend_toes(motion).world_rotations[0, smpl.TOES, 2, 1], 0, atol=0.01)


def test_stance_follows_the_steps():
    phase = np.arange(120) / 30 % 1
    planted = stance_mask(stepping())[:, 0]
    assert planted[phase < 0.58].all()
    assert not planted[(phase > 0.68) & (phase < 0.92)].any()
