import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import tumbling

from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.report import GapResult, KeyResult, PathResult, Report
from bodydouble.bridge.shot import Prop, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.bridge.timing import timing_warnings
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

STAND = smpl.standing()
ROOT = {"root": [0, 0, 1]}
LINE = {"joint": "pelvis", "frames": [1, 30], "positions": [[0, 0, None], [1, 0, None]]}


def test_keys_paths_and_settings_survive_json():
    poses = tumbling(6)
    shot = Shot(
        (1, 60),
        keys=(Key(5, poses[:1]), Key(9, poses[1:2], ("head", "root"), ("left_wrist",))),
        future=poses[2:],
        paths=(JointPath("pelvis", (1, 30), ((0, 0, None), (1, 2, None)), "Curve"),),
        velocities=(Velocity((31, 60), 0, 90),),
        props=(Prop("Pillar", "cylinder", (1, 0, 1), (1, 1, 2), avoid=True),),
        variation=0,
        snap=True,
        control="search",
    )
    back = shot_from_dict(json.loads(json.dumps(shot_to_dict(shot))))
    for name in ("paths", "velocities", "props", "variation", "snap", "control"):
        assert getattr(back, name) == getattr(shot, name)
    assert [(k.frame, k.is_whole, k.pins) for k in back.keys] == [
        (5, True, ()),
        (9, False, ("left_wrist",)),
    ]
    assert back.keys[1].parts == ("root", "head")
    assert_allclose(back.keys[1].pose.positions, poses.positions[1:2], atol=1e-9)
    assert_allclose(back.future.positions, poses.positions[2:], atol=1e-9)


def test_a_report_with_keys_survives_json():
    results = {
        "keys": (KeyResult(4, 0.1, 2.0, False),),
        "gaps": (GapResult((1, 3), "amdm"),),
        "paths": (PathResult("Curve", "pelvis", (1, 4), 0.01, 0.02, True),),
    }
    report = Report(False, False, 0, 0, (), (), "auto", "off", 0, **results)
    assert Report.from_dict(json.loads(json.dumps(report.to_dict()))) == report


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"keys": [{"frame": 3}]}, r'keys\[0\]: The key lacks the field "root"'),
        ({"keys": [{"frame": 61, **ROOT}]}, "key is on frame 61, outside the shot"),
        ({"keys": [{"frame": 3, **ROOT}] * 2}, "Two keys are on frame 3"),
        ({"keys": [{"frame": 3, "parts": ["thumb"]}]}, '"thumb". Use one of: root, pelvis'),
        ({"keys": [{"frame": 3, "parts": []}]}, "holds nothing"),
        ({"keys": [{"frame": 3, "pins": ["head"], **ROOT}]}, '"head". Use one of: left_wrist'),
        ({"keys": [{"frame": 3, "pose": 1}]}, 'unknown field "pose"'),
        ({"paths": [LINE | {"positions": []}]}, "asks for nothing"),
        ({"paths": [LINE | {"positions": [[0, 0, 0], [0, 0, None]]}]}, "same coordinates free"),
        ({"paths": [LINE], "velocities": [{"frames": [30, 40], "speed": 1}]}, "On frame 30 both"),
        ({"velocities": [{"frames": [1, 9], "speed": -1}]}, "speed of a velocity is -1"),
        ({"loop": True, "future": {"poses": [ROOT]}}, "has no future"),
        ({"loop": "yes"}, "Use true or false"),
        ({"variation": 2}, "from 0 to 1"),
        ({"control": "ppo"}, "auto, controller, search, inpaint"),
    ],
)
def test_faults_are_named(fields, message):
    with pytest.raises(InputError, match=message):
        shot_from_dict({"version": 1, "frames": [1, 60], **fields})


def test_a_key_must_be_one_sound_pose_of_the_character():
    with pytest.raises(InputError, match="has 2 poses"):
        Key(1, tumbling(2))
    with pytest.raises(InputError, match="key on frame 7 is on another skeleton"):
        Shot((1, 9), keys=(Key(7, smpl.standing(smpl.SKELETON.scaled(2))),))
    with pytest.raises(InputError, match="key on frame 7"):
        Shot((1, 9), keys=(Key(7, STAND.moved((np.nan, 0, 0))),))


def test_timing_names_the_speed_that_is_needed():
    keys = (
        Key(1, STAND.moved((50, 0, 0))),
        Key(9, STAND.moved((52, 0, 0))),
        Key(60, STAND.moved((55, 0, 0))),
    )
    (span,) = timing_warnings(Shot((1, 60), keys=keys))
    assert (span.frames, span.kind) == ((1, 9), "timing") and "needs 7.5 m/s" in span.text
    assert not timing_warnings(Shot((1, 60), keys=keys[:1], history=STAND))

    door = Target("pelvis", 15, (0, -2, None), name="Door")
    assert '"Door" is 2.0 m in 15 frames' in timing_warnings(Shot((1, 60), targets=(door,)))[0].text
    assert not timing_warnings(Shot((1, 60), targets=(replace(door, frame=60),)))
    assert not timing_warnings(Shot((1, 60), targets=(Target("left_wrist", 2, (0.8, 0, 1.4)),)))


def test_a_path_is_timed_by_its_length():
    there_and_back = JointPath("pelvis", (1, 31), ((0, 0, None), (0, -4, None), (0, 0, None)))
    (span,) = timing_warnings(Shot((1, 60), paths=(there_and_back,)))
    assert "needs 8.0 m/s" in span.text
    assert_allclose(there_and_back.at([16, 23.5])[:, 1], [-4, -2])
