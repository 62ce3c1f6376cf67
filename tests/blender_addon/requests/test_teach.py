"""Teaching an action from the sidebar, and what the report says of each prompt."""

import json
import os
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import generate, key, scene_state, set_beats
from posing import block, stance
from sidebar import sidebar

from bodydouble.blender_addon.blender.curves import action_of, assign, slot_of
from bodydouble.blender_addon.blender.pose import read_pose
from bodydouble.blender_addon.install import link, settings
from bodydouble.blender_addon.install.link import state
from bodydouble.blender_addon.properties.take import store_report, stored_report
from bodydouble.blender_addon.read.action import read_action
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.blender_addon.takes.reports import amended
from bodydouble.bridge.process import LAUNCHER
from bodydouble.bridge.report import Report, Understood
from bodydouble.rigs import smpl
from bodydouble.rigs.formats.bvh import bvh_from_motion, read_bvh, write_bvh

BUTTONS = bpy.ops.bodydouble
FEET = smpl.ANKLES + smpl.TOES
REPORT = Report(False, True, 0, 0, (), (), "dip", "off", 0)
# The backend's own launcher, with a shorter lesson.
BRIEF = """
import runpy
launcher = runpy.run_path({!r})
launcher["_load_package"]()
from bodydouble.backend.training.dip import teaching
teaching.BUDGET = teaching.Budget(60, 300)
launcher["_main"]()
"""


@pytest.fixture(autouse=True)
def own_folders(addon, tmp_path, monkeypatch):
    monkeypatch.setattr(link, "folder", lambda: tmp_path / "home")
    monkeypatch.setenv("BODYDOUBLE_ACTIONS", str(tmp_path / "actions"))
    yield
    link.shut_down()


@pytest.fixture
def called(tmp_path, monkeypatch):
    """Make the stand-in the backend's Python. Calling this gives how it was last run."""
    if sys.platform == "win32":
        pytest.skip("the stand-in starts from a shell script")
    script, stand_in = tmp_path / "python", Path(__file__).parents[1] / "teaching_python.py"
    command = shlex.join([sys.executable, str(stand_in), str(tmp_path)])
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv(settings.PYTHON_VARIABLE, str(script))
    return lambda: json.loads((tmp_path / "call.json").read_text())


@pytest.fixture
def bow(rig):
    """An Action on frames 11 to 58 that the character does not play."""
    poses = {11: stance(), 34: stance(spine1=(50, 0, 0)), 58: stance()}
    block(rig, poses, interpolation="BEZIER")
    action = bpy.context.scene.bodydouble.teaching.action = action_of(rig)
    rig.animation_data_clear()
    return action


def press(name, **chosen):
    for field, value in {"action_name": name, **chosen}.items():
        setattr(bpy.context.scene.bodydouble.teaching, field, value)
    assert BUTTONS.teach() == {"FINISHED"}


def wait(done=lambda: False):
    deadline = time.monotonic() + 600
    while link.tick() and state.teaching and not done():
        assert time.monotonic() < deadline, "the teaching hangs"
        time.sleep(0.02)


def teach(name, **chosen):
    press(name, **chosen)
    wait()
    return state.taught


def everything(rig):
    animation = rig.animation_data
    tracks = animation.nla_tracks if animation else ()
    return {
        **scene_state(rig),
        "values": read_pose(rig),
        "switches": [dict(bone.items()) for bone in rig.pose.bones],
        "slot": animation and (slot_of(rig), getattr(animation, "last_slot_identifier", "")),
        "nla": animation and (animation.use_nla, [(t.mute, len(t.strips)) for t in tracks]),
    }


@pytest.mark.parametrize("kind", ["smpl", "mixamo", "rigify"])
def test_an_action_on_any_rig_is_written_as_it_plays(scene, called, tmp_path, kind):
    rig = scene.bodydouble.character = humanoids.build(kind)
    humanoids.perform(rig)
    action = action_of(rig)
    first, last = map(int, action.frame_range)
    played = humanoids.joints(rig, range(first, last + 1))
    assign(rig, None)
    scene.bodydouble.teaching.action = action
    scene.frame_set(7)
    before = everything(rig)

    assert not teach("stroll").failed
    assert everything(rig) == before
    written = read_bvh(tmp_path / "clip.bvh").rig_motion()
    feet = [written.skeleton.index(smpl.NAMES[joint]) for joint in FEET]
    assert written.fps == pytest.approx(24)
    np.testing.assert_allclose(written.positions[:, feet] / 100, played[:, FEET], atol=0.002)
    assert not Path(called()["arguments"][-2]).exists()


def test_the_command_has_the_users_words_and_the_backends_settings(
    bow, called, tmp_path, monkeypatch
):
    monkeypatch.setitem(settings._DEFAULTS, "model", str(tmp_path / "my model"))
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", False)
    teach(" --bow 礼 ", wordings="-dip, , bend low ", kind="hold")

    arguments = called()["arguments"]
    assert arguments[arguments.index("teach") + 1 : -2] == [
        *("--wording=-dip", "--wording=bend low", "--kind=hold"),
        *(f"--model={tmp_path / 'my model'}", "--up=Y", "--"),
    ]
    assert arguments[-1] == "--bow 礼"
    assert list(called()["variables"].values()) == ["1", str(tmp_path / "actions")]
    assert len(read_bvh(tmp_path / "clip.bvh").values) == 48
    assert 'Learned "--bow 礼". To forget it' in sidebar()
    BUTTONS.dismiss_teaching()
    assert "Learned" not in sidebar()


def test_a_file_is_passed_with_its_frames_and_up_axis(rig, called, tmp_path):
    write_bvh(bvh_from_motion(stance()), file := tmp_path / "-my clip.bvh")
    teach("bow", source="file", file=str(file), up="Z", use_range=True, frame_end=40)
    expected = ["teach", "--frames", "1", "40", "--up=Z", "--", str(file), "bow"]
    assert called()["arguments"][-8:] == expected and "Learned" in sidebar()


@pytest.mark.parametrize("fails", [False, True])
def test_the_rig_is_left_as_it_was(scene, rig, bow, called, tmp_path, fails):
    alone, head = read_action(scene, rig, bow), rig.pose.bones["head"]
    assert rig.animation_data is None
    assign(rig, bow)
    rig.animation_data.action_slot = bow.slots[0]
    key(rig, "delta_location", {11: (0, 0, 0), 58: (0, 0, 0)})
    for name in ("switch", "other"):
        head[name] = 1.0
    head.keyframe_insert('["switch"]', frame=11)
    if fails:
        key(rig.pose.bones["left_knee"], "scale", {11: (1, 1, 1), 58: (2, 2, 2)})
    assign(rig, None)
    key(rig, "location", {1: (0, 0, 0), 60: (0, 0, 0)})
    key(rig.pose.bones["left_hip"], "location", {1: (0, 0, 0), 5: (0, 0, 0), 60: (1, 0, 0)})
    rig.animation_data.nla_tracks.new().strips.new("strip", 1, action_of(rig))
    assign(rig, None)
    head.keyframe_insert('["other"]', frame=1)
    rig.animation_data.action_slot = action_of(rig).slots.new("OBJECT", "Second")
    head.keyframe_insert('["other"]', frame=1)
    scene.frame_set(3, subframe=0.5)
    head["switch"], head["other"], head.rotation_quaternion = 0.25, 0.5, (0.8, 0.6, 0, 0)
    rig.delta_location.x = 2
    before = everything(rig)

    if fails:
        with pytest.raises(RuntimeError, match="is scaled"):
            press("bow")
    else:
        teach("bow")
        written = read_bvh(tmp_path / "clip.bvh").rig_motion().positions
        expected = bvh_from_motion(alone).rig_motion().positions
        np.testing.assert_allclose(written, expected, atol=0.01)
    assert everything(rig) == before


def test_a_take_stays_on_the_character(scene, rig, bow, sent_shot):
    alone = read_action(scene, rig, bow)
    set_beats(rig, ("spin", 1, 10))
    generate()
    scene.frame_set(8)
    before = everything(rig)
    np.testing.assert_allclose(read_action(scene, rig, bow).positions, alone.positions, atol=1e-5)
    assert everything(rig) == before and rig.bodydouble.followed == action_of(rig)


def test_the_only_slot_that_fits_is_found(scene, rig, bow):
    bow.slots[0].name_display = "Someone Else"
    bow.slots.new("OBJECT", rig.name)
    assert np.ptp(read_action(scene, rig, bow).positions, axis=0).max() > 0.2


def test_a_taught_name_is_replaced_only_when_asked_and_only_once(scene, bow, called):
    assert teach("taken").failed and "Use another name, or tick Replace." in sidebar()
    assert not teach("taken", replace=True).failed
    assert not scene.bodydouble.teaching.replace
    scene.bodydouble.teaching.replace = True
    assert teach("taken").failed


def test_progress_shows_and_cancel_ends_the_command(rig, bow, called):
    press("endless")
    wait(lambda: state.teaching.progress == 0.5)
    assert not BUTTONS.teach.poll()
    with pytest.raises(link.InputError, match="being taught"):
        link.begin(print)
    bpy.data.objects.remove(rig)
    assert "Learning: 50% Cancel" in sidebar()
    BUTTONS.cancel_teaching()
    wait()

    assert "Cancelled. Nothing was changed." in sidebar()
    assert not Path(called()["arguments"][-2]).parent.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(called()["pid"], 0)


def test_a_cancel_that_comes_too_late_says_what_was_learned(bow, called):
    press("slow to exit")
    wait(lambda: state.teaching.progress == 0.5)
    BUTTONS.cancel_teaching()
    wait()
    assert "Learned" in sidebar()


def test_a_broken_backend_is_explained(bow, called, tmp_path, monkeypatch):
    assert teach("crash").failed
    assert "No module named 'torch'" in sidebar() and "Press Set Up Backend" in sidebar()
    monkeypatch.setenv(settings.PYTHON_VARIABLE, str(tmp_path / "gone"))
    assert "Cannot run the backend's Python" in teach("bow").outcome


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"action_name": " "}, "Give the action a name"),
        ({"action": None}, "Pick the Action"),
        ({"source": "file"}, "Pick the BVH file"),
        ({"source": "file", "file": "//gone.bvh"}, "There is no file at"),
        ({"use_range": True, "frame_end": 1}, "after its Start"),
        ({"use_range": True, "frame_end": 100_000}, "too long"),
    ],
)
def test_bad_settings_start_nothing(bow, called, chosen, message):
    with pytest.raises(RuntimeError, match=message):
        press("bow", **chosen)
    assert state.teaching is None


def test_another_objects_action_is_refused(rig, called):
    key(rig.children[0], "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    with pytest.raises(RuntimeError, match="animates none of the bones"):
        press("slide", action=action_of(rig.children[0]))
    assert rig.animation_data is None


def test_another_machines_backend_is_taught_there(bow, monkeypatch):
    monkeypatch.setitem(settings._DEFAULTS, "location", "remote")
    assert 'Teach it there, with "bodydouble teach".' in sidebar()
    with pytest.raises(RuntimeError, match="another machine"):
        press("bow")


def test_the_report_says_what_each_prompt_was_read_as(rig, bow):
    assign(rig, bow)
    read = [("say hi", "wave"), ("flurb", None), ("say hi", "wave")]
    understood = tuple(Understood(text, (1, 9), action) for text, action in read)
    store_report(bow, replace(REPORT, understood=understood))
    assert sidebar().count('"say hi" was read as "wave".') == 1
    assert '"flurb" is not a known action.' in sidebar()

    many = tuple(Understood(f"walk {count}", (1, 9), "walk") for count in range(8))
    store_report(bow, replace(REPORT, understood=many + understood))
    assert "flurb" in sidebar() and "And 4 more." in sidebar()


def test_redoing_a_beat_keeps_what_the_others_were_read_as():
    walk, hop = Understood("go", (1, 9), "walk"), Understood("hop", (10, 19), "hop")
    wave = Understood("hi", (10, 19), "wave")
    earlier, part = replace(REPORT, understood=(walk, hop)), replace(REPORT, understood=(wave,))
    assert amended(earlier, part, 10, 19).understood == (walk, wave)


def test_an_older_file_has_no_readings_and_can_teach(scene):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "fixtures" / "shot_v1.blend"))
    assert stored_report(action_of(bpy.context.scene.bodydouble.character)).understood == ()
    assert "was read as" not in sidebar() and sidebar().endswith("Teach")


def test_end_to_end_a_running_backend_performs_what_was_taught(
    scene, real_backend, tmp_path, monkeypatch
):
    (launcher := tmp_path / "launcher.py").write_text(BRIEF.format(str(LAUNCHER)))
    monkeypatch.setattr("bodydouble.blender_addon.requests.teach.LAUNCHER", launcher)
    rig = humanoids.build("mixamo")
    for frame, lean in ((11, 0), (34, 50), (58, 0)):
        humanoids.key_pose(rig, stance(skeleton=bind(rig).skeleton, spine1=(lean, 0, 0)), frame)
    scene.bodydouble.teaching.action = action_of(rig)
    rig.animation_data_clear()
    rig.bodydouble.physics = "off"
    set_beats(rig, ("zorble", 1, 72))
    generate()
    assert stored_report(action_of(rig)).understood[0].action is None
    backend = state.process.pid

    press("-florp", wordings="zorble", kind="once")
    wait(lambda: state.teaching.progress > 0)
    assert state.teaching is not None, state.taught.outcome
    wait()
    assert not state.taught.failed, state.taught.outcome
    assert len(list((tmp_path / "actions").glob("*.safetensors"))) == 1
    assert "tick Replace" in teach("-florp").outcome

    generate()
    assert state.process.pid == backend and '"zorble" was read as "-florp".' in sidebar()
    head = humanoids.joints(rig, range(1, 73))[:, smpl.HEAD]
    assert np.ptp(head[:, 2]) > 0.08
