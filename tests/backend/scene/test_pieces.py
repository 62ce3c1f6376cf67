from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sets import extruded, mesh, mug, plane, sheet, stairs

from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.scene.open_floor import open_floor
from bodydouble.backend.scene.pieces import all_pieces, near, tree_of

RNG = np.random.default_rng(0)


def around(tree, centre=(0, 0, 0), radius=np.inf):
    return [*near(tree, np.array([centre], float), np.array([radius])).values()]


def tops(pieces, places):
    """The height of the highest piece over each place."""
    heights = np.full(len(places), -np.inf)
    for piece in pieces:
        planes = ConvexHull(piece.points).equations
        rises = np.where(np.abs(planes[:, 2]) < 1e-9, 1e-9, planes[:, 2])
        levels = -(places @ planes[:, :2].T + planes[:, 3]) / rises
        top, bottom = levels[:, rises > 0].min(axis=1), levels[:, rises < 0].max(axis=1)
        heights = np.where(top >= bottom, np.maximum(heights, top), heights)
    return heights


def holds(pieces, point):
    return any((ConvexHull(each.points).equations @ (*point, 1) < 0).all() for each in pieces)


@pytest.mark.parametrize("closed", [True, False])
def test_treads_are_exact(closed):
    prop = stairs()
    prop = prop if closed else replace(prop, faces=prop.faces[1:])
    places = RNG.uniform((-0.599, -1.199), (0.599, -0.001), (2000, 2))
    errors = tops(around(tree_of(prop)), places) - 0.17 * np.ceil(-places[:, 1] / 0.3)
    assert np.abs(errors).max() < 0.0016 and np.abs(np.median(errors)) < 1e-9


def test_a_doorway_stays_open():
    outline = [(-2, 0), (-0.4, 0), (-0.4, 2), (0.4, 2), (0.4, 0), (2, 0), (2, 3), (-2, 3)]
    pieces = around(tree_of(mesh("Wall", *extruded(outline, 0.2))))
    assert not any(holds(pieces, (x, y, 1.98)) for x in (-0.09, 0, 0.09) for y in (-0.39, 0, 0.39))
    assert all(holds(pieces, (0.09, y, z)) for y, z in ((-0.41, 1), (0.41, 1), (0, 2.02)))


def test_only_what_is_near_of_a_hill_is_cut_and_it_fits_to_millimetres():
    x, y = np.mgrid[-5:5:101j, -5:5:101j]
    hill = sheet("Hill", 1 + 0.3 * np.sin(x) * np.cos(y), 10)
    pieces, places = (
        around(tree_of(hill), (2, 1, 1.2), 0.9),
        RNG.uniform((1.5, 0.5), (2.5, 1.5), (500, 2)),
    )
    true = ground_of([hill]).columns(places).height[:, 0]
    assert len(pieces) < 150 and np.abs(tops(pieces, places) - true).max() < 0.005


def test_a_mug_is_hollow_in_few_pieces():
    pieces = all_pieces(mug(mass=0.3))
    assert len(pieces) <= 64 and not holds(pieces, (0.025, 0, 0.05))
    assert holds(pieces, (0.038, 0.001, 0.05)) and holds(pieces, (0.01, 0.003, 0.007))


def test_the_floor_is_cut_at_the_rim_of_a_pit():
    ground = ground_of([plane("Pit", -1, size=2, rotation=(0, 0, 30))])
    places = RNG.uniform(-2, 2, (1000, 2))
    found = tops(around(open_floor(ground), radius=4), places)
    np.testing.assert_allclose(
        np.maximum(found, -1), ground.columns(places).height[:, 0], atol=0.0016
    )
