import json
from dataclasses import replace

import numpy as np
import pytest
from shapes import SHAPE, STOUT

from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Shot
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.shape import Shape

PLAIN = shot_to_dict(Shot((1, 10)))


def test_a_shape_travels_with_its_character():
    character = replace(STOUT, shape=replace(SHAPE, spread=12))
    text = json.dumps(shot_to_dict(Shot((1, 10), character=character)))
    shape = shot_from_dict(json.loads(text)).character.shape
    assert shape.spread == 12 and shape.parts.keys() == SHAPE.parts.keys()
    np.testing.assert_array_equal(shape.parts["head"], SHAPE.parts["head"])


def test_a_character_with_no_shape_is_written_without_one():
    data = shot_to_dict(Shot((1, 10), character=smpl.SKELETON.scaled(2)))
    assert list(data["character"]) == ["offsets"] and "character" not in PLAIN
    assert shot_from_dict(data).character.shape is None


def test_a_spread_needs_no_offsets():
    character = shot_from_dict(PLAIN | {"character": {"shape": {"spread": 5}}}).character
    assert character.shape.spread == 5 and (character.offsets == smpl.SKELETON.offsets).all()


def test_poses_take_the_shots_shape():
    shot = Shot((1, 10), character=STOUT, history=smpl.standing(), keys=(Key(5, smpl.standing()),))
    assert shot.history.skeleton.shape is shot.keys[0].pose.skeleton.shape is SHAPE


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"spread": 46}, "character.shape.spread"),
        ({"parts": {"tail": [[0, 0, 0]]}}, "tail"),
        ({"parts": {"head": []}}, "1 to 256 points"),
        ({"parts": {"head": [[0, 0]]}}, r"head\[0\]"),
        ({"parts": {"head": [[0, 0, 0]] * 257}}, "256"),
        ([], "character.shape"),
    ],
)
def test_a_bad_shape_is_refused_by_name(shape, words):
    with pytest.raises(InputError, match=words):
        shot_from_dict(PLAIN | {"character": {"shape": shape}})


def test_a_shape_with_nan_is_refused():
    with pytest.raises(InputError, match='"head"'):
        Shot((1, 10), character=replace(STOUT, shape=Shape({"head": np.full((4, 3), np.nan)})))
