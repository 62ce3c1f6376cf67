from dataclasses import replace

import numpy as np
import pytest
from sets import mesh, plane, sheet, stairs

from bodydouble.backend.scene.ground import FLOOR, NOTHING, ground_of
from bodydouble.bridge.shot import Prop

CRATE = Prop("Crate", "box", (0, 0, 0.25), (1, 1, 0.5))


@pytest.mark.parametrize("far", [0, 50_000])
def test_each_tread_of_one_mesh_is_found(far):
    ground = ground_of([stairs(position=(far, 0, 0))])
    points = [(far, 0.001 - 0.3 * step, 0.17 * step) for step in range(5)]
    np.testing.assert_allclose(ground.under(points).height, 0.17 * np.arange(5), atol=1e-9)
    assert ground.under(points).prop.tolist() == [FLOOR, 0, 0, 0, 0]


def test_floors_lie_above_each_other_whichever_way_they_face():
    upper = plane("Upper", 3)
    flipped = mesh("Attic", upper.vertices, np.asarray(upper.faces)[:, ::-1], (0, 0, 2.5))
    slab = Prop("Slab", "box", (0, 0, 7.9), (4, 4, 0.2))
    ground = ground_of([upper, flipped, slab])
    found = ground.columns([0.0, 0.0])
    np.testing.assert_allclose(found.height, [8, 5.5, 3, 0])
    np.testing.assert_allclose(found.headroom, [np.inf, 2.3, 2.5, 3])
    np.testing.assert_allclose(found.normal, [(0, 0, 1)] * 4)
    points = [(0, 0, z) for z in (-1, 2.6, 2.8, 7.6)]
    np.testing.assert_allclose(ground.under(points).height, [0, 0, 3, 5.5])


def test_there_is_no_headroom_inside_solids_that_are_stacked():
    ground = ground_of([CRATE, replace(CRATE, name="Upper", position=(0, 0, 0.75))])
    assert ground.columns([0.1, 0.2]).headroom.tolist() == [np.inf, 0, 0]


def test_the_floor_is_open_only_over_what_is_lower():
    buried = replace(CRATE, position=(5, 0, 0))
    ground = ground_of([plane("Street", -3), buried])
    points = [(0, 0, 0), (3, 0, 0), (3, 0, -3), (5, 0, 0)]
    np.testing.assert_allclose(ground.under(points).height, [-3, 0, -3, 0.25])
    assert ground.lowest == -3 and ground_of([buried]).lowest == 0


@pytest.mark.parametrize("shape", ["box", "cylinder", "sphere"])
def test_the_top_of_every_shape_is_ground_unless_it_is_avoided_or_loose(shape):
    prop = replace(CRATE, shape=shape)
    assert ground_of([prop]).under([0, 0, 0.5]).height == pytest.approx(0.5)
    assert not ground_of([prop]).is_flat
    for other in (replace(prop, avoid=True), replace(prop, mass=5)):
        assert ground_of([other]).is_flat and ground_of([other]).under([0, 0, 0.5]).height == 0


def test_a_slope_has_its_normal_and_a_steep_one_is_not_walked_on():
    gentle, steep = (plane("Ramp", 0, position=(0, 0, 2), rotation=(a, 0, 0)) for a in (20, 60))
    found, angle = ground_of([gentle]).under([0, 0, 2]), np.radians(20)
    np.testing.assert_allclose(found.normal, (0, -np.sin(angle), np.cos(angle)), atol=1e-9)
    assert ground_of([steep]).under([0, 0, 2]).prop == FLOOR


def test_rays_meet_walls_from_either_side():
    hits = ground_of([CRATE]).cast([(2, 0, 0.2), (0, 0, 0.2), (2, 0, 1)], (-1, 0, 0))
    np.testing.assert_allclose(hits.distance, [1.5, 0.5, np.inf])
    np.testing.assert_allclose(hits.normal[:2], [(1, 0, 0)] * 2)
    assert hits.prop.tolist() == [0, 0, NOTHING] and hits.inside.tolist() == [False, True, False]


def test_no_ray_slips_between_triangles():
    hill = sheet("Hill", np.random.default_rng(0).uniform(1, 1.02, (41, 41)), 4)
    points = np.asarray(hill.vertices).reshape(41, 41, 3)[1:-1, 1:-1]
    np.testing.assert_allclose(ground_of([hill]).under(points).height, points[..., 2], atol=1e-6)


def test_no_props_and_a_floor_at_zero_are_flat():
    assert ground_of([]).is_flat and ground_of([plane("Floor", 0)]).is_flat
    assert ground_of([]).under(np.ones((2, 5, 3))).height.tolist() == [[0] * 5] * 2
    assert ground_of([CRATE]).under(np.empty((0, 3))).height.shape == (0,)
    assert ground_of([stairs()]) is ground_of([stairs()])
