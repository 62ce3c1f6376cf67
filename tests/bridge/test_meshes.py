import json
from dataclasses import replace

import numpy as np
import pytest
from sets import extruded, mesh, sheet, stairs

from bodydouble.bridge import _limits as limits
from bodydouble.bridge import wire
from bodydouble.bridge.shot import Prop, Shot
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs.errors import InputError

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def test_a_concave_polygon_keeps_its_hollow():
    prop = mesh("U", *extruded([(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)], 1))
    a, b, c = np.asarray(prop.vertices)[np.asarray(prop.faces)].transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(2 * 5 + 12)


def test_small_meshes_are_written_as_lists_and_large_ones_packed():
    props = (stairs(), sheet("Hill", np.random.default_rng(0).random((40, 40)), 9))
    data = json.loads(json.dumps(shot_to_dict(Shot((1, 9), props=props))))
    assert [type(each["faces"]) for each in data["props"]] == [list, str]
    assert shot_from_dict(data).props == props


@pytest.mark.parametrize(
    ("faces", "message"),
    [
        ([(0, 1, 4)], "vertex of face 0 .* is 4. Use a whole number from 0 to 3"),
        (np.array([(0, 1, 2), (0, 1, -1)]), "vertex of face 1 .* is -1"),
        ([(0, 1, 2**32)], "is 4294967296"),
        ([(0, 1, 1.5)], "is 1.5"),
        ([(0, 1, True)], "is [Tt]rue"),
        ([(0, 1)], "List 3 or more"),
        ([0, 1, 2], "must be a list"),
        ("all", "Use a list, or base64"),
    ],
)
def test_bad_faces_are_named(faces, message):
    with pytest.raises(InputError, match=message):
        mesh("Mat", SQUARE, faces)


def test_only_a_mesh_takes_faces():
    with pytest.raises(InputError, match="Only a mesh takes faces"):
        Prop("Crate", "box", (0, 0, 0), (1, 1, 1), faces=[(0, 1, 2)])


def test_too_many_triangles_in_all_are_refused():
    faces = np.tile((0, 1, 2), (limits.MAX_TRIANGLES // 2 + 1, 1))
    with pytest.raises(InputError, match="The limit is 1,000,000"):
        Shot((1, 9), props=(mesh("A", SQUARE, faces), mesh("B", SQUARE, faces)))


def test_an_update_names_the_meshes_that_are_as_they_were():
    first = Shot((1, 9), props=(stairs(), sheet("Hill", np.zeros((60, 60)), 9)))
    revised = replace(first, props=(stairs(position=(1, 0, 0)), first.props[1]))
    message = wire.encode_update(1, revised, first.props)
    assert len(message) < 3000
    assert wire.decode_request([message]).shot(first.props).props == revised.props
    with pytest.raises(InputError, match="must be an object"):
        wire.decode_request([message]).shot()


def test_a_misspelt_shape_is_named_before_the_size_that_it_lacks():
    data = shot_to_dict(Shot((1, 9)))
    data["props"] = [{"name": "Mat", "shape": "Mesh", "position": [0, 0, 0]}]
    with pytest.raises(InputError, match='shape of prop "Mat" is "Mesh"'):
        shot_from_dict(data)
