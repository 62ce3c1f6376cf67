from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import tumbling

from bodydouble.bridge import wire
from bodydouble.bridge.directions import Limp, Push, Task
from bodydouble.bridge.report import Contact, FrameReport, Report, Span, TaskResult
from bodydouble.bridge.shot import Beat, Prop, Shot
from bodydouble.bridge.shot_json import load_shot, save_shot, shot_from_dict
from bodydouble.bridge.take import PropMotion, Take
from bodydouble.rigs.errors import InputError

BAG = {"name": "Bag", "shape": "box", "position": [0, -1, 0.5], "size": [0.3, 0.3, 1]}


def test_tasks_pushes_and_settings_survive_a_file(tmp_path):
    shot = Shot(
        (1, 90),
        beats=(
            Beat("walk", (1, 40), Task("reach", position=(0, -1))),
            Beat("kick", (41, 90), Task("strike", prop="Bag", joint="left_foot")),
        ),
        props=(Prop(**BAG, mass=5),),
        pushes=(Push("spine3", 7, (100, 0, 0), 0.1),),
        gravity=1.62,
        strength=2,
        mass=55,
        assist=((3, 9),),
        limp=(Limp((2, 9), 0.5, 0.0, ("head",), True), Limp((4, 5))),
    )
    save_shot(shot, tmp_path / "s.json")
    loaded = load_shot(tmp_path / "s.json")
    for name in ("beats", "props", "pushes", "gravity", "strength", "mass", "assist", "limp"):
        assert getattr(loaded, name) == getattr(shot, name)


def test_a_shots_own_motion_survives_a_file(tmp_path):
    save_shot(Shot((1, 20), motion=tumbling()), tmp_path / "s.json")
    assert_allclose(
        load_shot(tmp_path / "s.json").motion.positions, tumbling().positions, atol=1e-9
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frames": (1, 21)}, "20 poses and the shot 21 frames"),
        ({"physics": "off"}, "needs physics"),
        ({"beats": (Beat("walk", (1, 2)),)}, "Remove its beats"),
        ({"fps": 24}, "The motion is at 30 fps"),
    ],
)
def test_a_shots_own_motion_must_fit_it(change, cause):
    with pytest.raises(InputError, match=cause):
        replace(Shot((1, 20), motion=tumbling()), **change)


def tasked(**task):
    return {"beats": [{"text": "go", "frames": [1, 9], "task": task}]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (tasked(kind="fly"), "reach, strike, sit, get_up"),
        (tasked(kind="reach"), "needs a position"),
        (tasked(kind="get_up", prop="Bag"), "takes no prop"),
        (tasked(kind="sit", prop="Sofa"), 'props are: "Bag"'),
        (tasked(kind="sit", seat="Bag"), 'unknown field "seat"'),
        (tasked(kind="strike", prop="Bag", joint="head"), "left_wrist"),
        (tasked(kind="strike", prop="Bag", joint="left_foot"), "Give it a mass"),
        ({"pushes": [{"joint": "chest", "frame": 2, "force": [1, 0, 0]}]}, '"chest"'),
        ({"pushes": [{"joint": "head", "frame": 10, "force": [1, 0, 0]}]}, "frame 10, outside"),
        ({"limp": [{"frames": [2, 10]}]}, "limp range is on frame 10, outside"),
        ({"limp": [{"frames": [2, 5], "amount": 2}]}, "amount of a limp range is 2"),
        ({"limp": [{"frames": [2, 5], "parts": ["tail"]}]}, "left_arm"),
        ({"limp": [{"frames": [2, 5], "protect": "yes"}]}, "protect"),
        ({"beats": [{"text": "walk", "frames": [2, 5], "limp": -1}]}, '"limp" of beat'),
        ({"assist": [[5, 2]]}, "backwards"),
        ({"assist": [1, 2]}, r"Use \[first, last\]"),
        ({"gravity": -9.81}, "gravity is -9.81"),
    ],
)
def test_bad_directions_are_refused_by_name(fields, cause):
    with pytest.raises(InputError, match=cause):
        shot_from_dict({"version": 1, "frames": [1, 9], "props": [BAG], **fields})


def test_a_full_report_and_props_cross_the_wire():
    motion = tumbling()
    contacts = (Contact("left_ankle", None, (0, 1, 0)), Contact("pelvis", "Bag", (0, 1, 2)))
    report = replace(
        Report(np.False_, True, 0, 0, ("a",), (), "dip", "final", 0),
        tasks=(TaskResult("sit", "sit", (1, 9), True),),
        spans=(Span((np.int64(2), 4), "fall", "a"),),
        frames=(FrameReport(1, 0, 0.1, 0, 0, False, (0, 0, np.float32(1)), contacts),),
    )
    bag = PropMotion(motion.root + 1, motion.rotations[:, 3])
    _, take = wire.decode_event(wire.encode_event(1, Take(motion, report, {"Bag": bag})))
    assert take.report == report
    assert_allclose(take.props["Bag"].positions, bag.positions)
    assert_allclose(take.props["Bag"].rotations, bag.rotations)
