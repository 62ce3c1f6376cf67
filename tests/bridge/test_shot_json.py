import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import load_shot, save_shot, shot_from_dict, shot_to_dict
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

V1 = Path(__file__).parent / "fixtures" / "shot_v1.json"
V1_TEXT = V1.read_text(encoding="utf-8")
DOCS = Path(__file__).parents[2] / "docs" / "reference" / "shot-format.md"


def assert_is_the_v1_shot(shot):
    assert (shot.frames, shot.fps, shot.seed) == ((-10, 109), 23.976, 2**40)
    assert (shot.engine, shot.physics) == ("dip", "off")
    assert shot.beats == (Beat("walk forward", (-10, 60)), Beat("sit down on a chair", (70, 109)))
    assert shot.targets == (
        Target("pelvis", 60, (1, -2.5, None), 180, "Café"),
        Target("pelvis", 80, heading=-90),
        Target("left_wrist", 109, (None, None, 0.7)),
    )
    rock = ((0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 0.5))
    assert shot.props == (
        Prop("Seat", "box", (1, -3, 0.225), (0.6, 0.5, 0.45), (0, 0, 30)),
        Prop("Post", "cylinder", (3, 0, 1), (0.2, 0.2, 2)),
        Prop("Ball", "sphere", (2, 0, 0.1), (0.2, 0.2, 0.2), mass=0.4),
        Prop("Rock", "mesh", (-2, 0, 0), (1, 2, 0.5), vertices=rock),
    )
    # The arm is out in the first pose, and hangs straight down in the second.
    wrist = shot.history.positions[:, smpl.NAMES.index("left_wrist")]
    np.testing.assert_allclose(wrist, [[0.75, 0.05, 1.46], [0.2, 0, 0.91]], atol=1e-9)
    assert shot.history.fps == 23.976


def refusal(tmp_path, content):
    path = tmp_path / "shot.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=re.escape(str(path))) as raised:
        load_shot(path)
    return str(raised.value)


def places(data):
    """Every ``(container, key)`` in parsed JSON."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def test_a_version_1_file_opens():
    """Users have files like this one, so the fixture is never edited."""
    assert_is_the_v1_shot(load_shot(V1))


def test_a_version_1_file_with_every_direction_opens_whole():
    path = V1.with_name("shot_v1_directed.json")
    shot, saved = load_shot(path), json.loads(path.read_text(encoding="utf-8"))
    placed = {"start", "keys", "future", "others", "props"}
    again = shot_to_dict(shot)
    assert {name: again[name] for name in saved.keys() - placed} == {
        name: saved[name] for name in saved.keys() - placed
    }
    assert shot.history.root[-1, :2].tolist() == [0, 0.5] and shot.future.root[0, 1] == -0.45
    assert (shot.keys[0].is_whole, shot.keys[1].parts) == (True, ("head",))
    assert (shot.keys[1].pins, shot.props[0].avoid) == (("left_ankle",), True)
    assert shot.others[0].beats[0].task.position == (3, -1)


def test_a_saved_shot_loads_as_it_was(tmp_path):
    save_shot(load_shot(V1), tmp_path / "镜头 1.json")
    assert_is_the_v1_shot(load_shot(tmp_path / "镜头 1.json"))
    assert len(list(tmp_path.iterdir())) == 1


def test_zeros_survive_saving():
    shot = Shot((0, 9), targets=[Target("pelvis", 0, (0, None, 0), heading=0)])
    assert shot_from_dict(shot_to_dict(shot)).targets == shot.targets


def test_only_version_and_frames_are_required():
    shot = shot_from_dict({"version": 1, "frames": [1, 240.0]})
    assert (shot.frames, shot.fps, shot.seed) == ((1, 240), 30, 0)
    assert (shot.engine, shot.physics, shot.history) == ("auto", "auto", None)
    assert shot.character is smpl.SKELETON


def test_the_examples_in_the_manual_load():
    first, *others = re.findall(r"```json\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    assert shot_from_dict(json.loads(first)).props[0].name == "Seat"
    assert [len(shot_from_dict(json.loads(text)).history) for text in others] == [1, 1]
    examples = {path.stem: load_shot(path) for path in DOCS.parents[2].glob("examples/*.json")}
    assert examples["crossing"].names == ("", "Ann")
    assert all(prop.avoid for prop in examples["pillars"].props)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_open(tmp_path, encoding):
    (tmp_path / "shot.json").write_text(V1_TEXT, encoding=encoding, newline="\r\n")
    assert_is_the_v1_shot(load_shot(tmp_path / "shot.json"))


def test_an_unknown_field_is_refused_by_name_in_every_object():
    data = json.loads(V1_TEXT)
    objects = [data, *(box[key] for box, key in places(data) if isinstance(box[key], dict))]
    assert len(objects) == 16
    for entry in objects:
        entry["colour"] = "red"
        with pytest.raises(InputError, match='unknown field "colour"'):
            shot_from_dict(data)
        del entry["colour"]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), True, "1", 10**400])
def test_every_number_is_checked(value):
    data = json.loads(V1_TEXT)
    numbers = [(box, key) for box, key in places(data) if type(box[key]) in (int, float)]
    assert len(numbers) > 100
    for box, key in numbers:
        good, box[key] = box[key], value
        with pytest.raises(InputError, match=re.escape(str(value)[:3])):
            shot_from_dict(data)
        box[key] = good


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1,', '"version": 2, "keys": [],', "version 2, from a newer Body Double"),
        ('"version": 1,', "", 'lacks the field "version"'),
        ('"fps": 23.976', '"fps": 24, "fps": 30', '"fps" appears twice'),
        ('"frame": 80', '"frame": 80, "frame": 81', '"frame" appears twice'),
        ("23.976", "NaN", "fps is nan"),
        ("23.976", "1e999", "fps is inf"),
        ("23.976", "23,976", "Line 4, column 13"),
        ("23.976", "9" * 5000, "number that is too long"),
        ('"sit down on a chair"', '""', "beats[1]: The prompt for frames 70 to 109 is empty"),
        ('"joint": "left_wrist"', '"joint": "hand"', 'targets[2]: The joint of a target is "hand"'),
        ('"avoid": false', '"avoid": "yes"', "Use true or false"),
        (', "size": [0.2, 0.2, 2]', "", 'props[1]: The prop lacks the field "size"'),
        ('"mesh",', '"mesh", "size": [5, 5, 5],', "its vertices span [1.0, 2.0, 0.5]"),
        ('"neck": [0, 0, 0.2],', "", 'character.offsets lacks the field "neck"'),
        ('"neck": [0, 0, 0.2]', '"neck": [0, 0, 0]', '"neck" has a length of 0 m'),
        ("0.707, 0, 0.707, 0", "0, 0, 0, 0", "poses[1].rotations.left_shoulder is [0.0"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, old, new, words):
    assert old in V1_TEXT
    assert words in refusal(tmp_path, V1_TEXT.replace(old, new))


def test_what_is_no_shot_file_is_refused(tmp_path):
    assert "not valid JSON" in refusal(tmp_path, "")
    assert "must be an object" in refusal(tmp_path, "[]")
    assert "nested too deeply" in refusal(tmp_path, "[" * 200_000)
    assert "not UTF-8" in refusal(tmp_path, V1_TEXT.encode("cp1252"))
    assert "80 MiB at most" in refusal(tmp_path, V1_TEXT + " " * 80 * 2**20)
    for path in (tmp_path / "missing.json", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            load_shot(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('"fps": 24 // film', "a comment"),
        ('/* film */ "fps": 24', "a comment"),
        ('"fps": 24, # film', "a comment"),
        ('"fps": 24,}', "trailing comma"),
        ('"frames": [1, 9, ]', "trailing comma"),
        ("\u201cfps\u201d: 24", "curly quote"),
        ('"engine": "dip\u201d,', "curly quote"),
        ('"engine": "dip\u201d, "fps": 24', "curly quote"),
        ('"engine\u201d: "dip"', "curly quote"),
        ("'fps': 24", "single quote"),
        ('"loop": True', "lower case"),
        ('"fps":\u00a024', "unusual space"),
        ('"fps": 23,976', "decimal comma"),
        ("fps: 24", "needs double quotes"),
        ('"text": "say \u201chi\u201d" "seed": 1', "comma or a colon is missing"),
        ('"text": "a // b", "fps" = 24', "Expecting"),
    ],
)
def test_what_people_write_that_is_not_json_is_named(tmp_path, line, cause):
    said = refusal(tmp_path, '{"version": 1,\n' + line + "\n}")
    assert "Line 2, column" in said and cause in said


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)


@settings(max_examples=200)
@given(st.data())
def test_any_value_anywhere_is_refused_or_survives_saving(draws):
    data = json.loads(V1_TEXT)
    spots = list(places(data))
    box, key = spots[draws.draw(st.integers(0, len(spots) - 1))]
    box[key] = draws.draw(JSON)
    try:
        shot = shot_from_dict(data)
    except InputError:
        return
    again = shot_from_dict(json.loads(json.dumps(shot_to_dict(shot), allow_nan=False)))
    assert (again.beats, again.targets, again.props) == (shot.beats, shot.targets, shot.props)
    assert (again.frames, again.fps, again.seed) == (shot.frames, shot.fps, shot.seed)
