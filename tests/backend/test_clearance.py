import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping, tumbling

from bodydouble.backend.clearance import _CAPSULES, _axes, clearance, overlap
from bodydouble.rigs import smpl


def test_bodies_side_by_side_are_as_far_apart_as_their_hands():
    one = smpl.standing()
    width = np.ptp(one.positions[0, :, 0])
    assert clearance(one, one.moved((2, 0, 0))) == pytest.approx(2 - width - 2 * 0.03)


def test_it_agrees_with_mujocos_distance_between_the_same_capsules():
    one, other = tumbling(4, 1), tumbling(4, 2, smpl.SKELETON.scaled(0.7))
    other = other.moved(one.root - other.root + np.outer([0.3, 0.6, 1, 3], [1, 0, 0]))
    count, wanted = len(_CAPSULES), []
    for frame in range(4):
        spec = mujoco.MjSpec()
        for motion, size in ((one, 1), (other, 0.7)):
            starts, ends = _axes(motion, np.array([frame]))[:, 0]
            for start, end, radius in zip(starts, ends, _CAPSULES * size, strict=True):
                kind = mujoco.mjtGeom.mjGEOM_CAPSULE
                spec.worldbody.add_geom(
                    type=kind, size=[radius, 0, 0], fromto=[*start, *end + 1e-6]
                )
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        pairs = np.ndindex(count, count)
        wanted.append(
            min(mujoco.mj_geomDistance(model, data, a, count + b, 9, None) for a, b in pairs)
        )
    assert min(wanted) < 0 < max(wanted)
    assert_allclose(clearance(one, other), wanted, atol=1e-4)
    assert_allclose(clearance(other, one), wanted, atol=1e-4)


def test_overlap_skips_only_frames_on_which_the_bodies_are_apart():
    one = stepping(620, 0.1)
    other = one.moved((0.1, -2.5, 0), np.pi)
    depths = overlap(one, other)
    assert_allclose(depths, np.maximum(-clearance(one, other), 0))
    assert depths[0] == depths[-1] == 0 and depths.max() > 0.1
