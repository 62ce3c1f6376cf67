from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from bodydouble.rigs import rotations as rot

HALF_TURNS = Rotation.from_rotvec(np.pi * np.vstack([np.eye(3), [[0.6, 0.8, 0]]]))
SAMPLES = Rotation.concatenate([Rotation.random(200, rng=0), HALF_TURNS, Rotation.identity(1)])
MATRICES = SAMPLES.as_matrix()
# Tiny turns, quarter turns and half turns are where conversions lose their digits.
ANGLE = st.floats(-7, 7) | st.builds(
    lambda quarters, off: quarters * np.pi / 2 + off, st.integers(-2, 2), st.floats(-1e-6, 1e-6)
)
TURN = st.tuples(ANGLE, ANGLE, ANGLE).map(lambda xyz: Rotation.from_euler("XYZ", xyz).as_matrix())


@given(TURN, st.permutations("XYZ").map("".join))
def test_any_rotation_survives_every_representation(matrix, order):
    assert_allclose(rot.from_quaternion(rot.to_quaternion(matrix)), matrix, atol=1e-9)
    assert_allclose(rot.from_rotvec(rot.to_rotvec(matrix)), matrix, atol=1e-9)
    assert_allclose(rot.from_euler(rot.to_euler(matrix, order), order), matrix, atol=1e-6)


@given(TURN, TURN, st.floats(0, 1))
def test_slerp_goes_its_share_of_the_shortest_way(start, end, share):
    between = rot.slerp(start, end, share)
    pairs = (start.T @ end, start.T @ between, between.T @ end)
    whole, gone, left = (Rotation.from_matrix(each).magnitude() for each in pairs)
    assert (gone, left) == pytest.approx((share * whole, (1 - share) * whole), abs=1e-6)


def test_quaternions_and_rotvecs_agree_with_scipy():
    assert_allclose(rot.from_quaternion(SAMPLES.as_quat(scalar_first=True)), MATRICES, atol=1e-12)
    assert_allclose(rot.from_rotvec(SAMPLES.as_rotvec()), MATRICES, atol=1e-12)
    assert_allclose(rot.from_quaternion(rot.to_quaternion(MATRICES)), MATRICES, atol=1e-12)
    assert_allclose(rot.from_rotvec(rot.to_rotvec(MATRICES)), MATRICES, atol=1e-12)


@pytest.mark.parametrize("order", ["".join(axes) for axes in permutations("XYZ")])
def test_euler_angles_agree_with_scipy_and_survive_gimbal_lock(order):
    angles = np.random.default_rng(0).uniform(-3, 3, (50, 3))
    angles[:10, 1], angles[10:20, 1] = np.pi / 2, -np.pi / 2
    matrices = rot.from_euler(angles, order)
    assert_allclose(matrices, Rotation.from_euler(order, angles).as_matrix(), atol=1e-12)
    assert_allclose(rot.from_euler(rot.to_euler(matrices, order), order), matrices, atol=1e-12)


def test_between_handles_equal_and_opposite_directions():
    start = MATRICES[:, :, 0]
    for end in (MATRICES[::-1, :, 1], start, -start):
        assert_allclose(rot.rotate(rot.between(start, end), start), end, atol=1e-6)


def test_two_full_turns_have_continuous_quaternions():
    quaternions = rot.continuous(rot.to_quaternion(rot.about("Z", np.linspace(0, 4 * np.pi, 50))))
    assert np.sum(quaternions[1:] * quaternions[:-1], axis=1).min() > 0.99


@pytest.mark.parametrize("tilt", [0, 45, 90, -90, 140])
def test_heading_ignores_tilt(tilt):
    assert rot.heading(rot.about("Z", 2.0) @ rot.about("X", np.radians(tilt))) == pytest.approx(2)


@pytest.mark.parametrize("count", [500, 1000, 2000])
def test_angles_are_the_same_to_the_last_bit_wherever_the_matrices_lie_in_memory(count):
    matrices, kept = Rotation.random(count, rng=0).as_matrix(), []
    for _ in range(100):
        kept.append(matrices.copy())
        kept.append(rot.to_euler(kept[-1], "XYZ"))
    assert len({angles.tobytes() for angles in kept[1::2]}) == 1
