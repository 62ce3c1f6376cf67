"""Bad scenes, dead backends and a user who does something else: the scene is never harmed."""

import venv

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_target,
    generate,
    joints,
    key,
    scene_state,
    set_beats,
    start_streaming,
    tick_until,
)
from puppet_backend import puppet_motion
from sidebar import sidebar

import bodydouble
from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.install import link
from bodydouble.blender_addon.install.settings import PYTHON_VARIABLE
from bodydouble.blender_addon.properties.markers import markers
from bodydouble.blender_addon.properties.take import is_take


@pytest.fixture
def posed(scene, rig, sent_shot):
    """A rig with an Action, on a frame of its own, with changes that are not keyed yet."""
    key(rig.pose.bones["head"], "rotation_quaternion", {-9: (1, 0, 0, 0), 20: (0.8, 0, 0.6, 0)})
    key(rig, "location", {1: (1, 0, 0)})
    scene.frame_set(7, subframe=0.5)
    rig.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    rig.location.y = 2
    return rig


def delete(item):
    for other in bpy.context.scene.objects:
        other.select_set(other == item)
    bpy.ops.object.delete()


BAD_SCENES = {
    "is empty": lambda rig: set_beats(rig, ("  ", 1, 30)),
    "runs backwards": lambda rig: set_beats(rig, ("walk", 30, 1)),
    "no beat": set_beats,
    "overlap": lambda rig: set_beats(rig, ("walk", 1, 30), ("run", 30, 60)),
    "30 minutes": lambda rig: set_beats(rig, ("walk", 1, 1_000_000)),
    "pelvis target on frame 96 was deleted": lambda rig: delete(add_target(rig).empty),
    "head target on frame 96 was deleted": lambda rig: bpy.data.objects.remove(
        add_target(rig, "head").empty
    ),
    "outside the shot": lambda rig: add_target(rig, frame=500),
    "same positive scale": lambda rig: setattr(rig, "scale", (1, 1, 2)),
    r"scale of \(-": lambda rig: setattr(rig, "scale", (-1, 1, 1)),
    '"left_hip" is moved': lambda rig: setattr(rig.pose.bones["left_hip"], "location", (0.2, 0, 0)),
    "Edit Mode": lambda rig: bpy.ops.object.mode_set(mode="EDIT"),
    "Rest Position": lambda rig: setattr(rig.data, "pose_position", "REST"),
    "newer Body Double": lambda rig: setattr(rig.bodydouble, "version", 2),
}


@pytest.mark.parametrize("message", BAD_SCENES)
def test_a_bad_scene_is_refused_and_left_alone(posed, message):
    BAD_SCENES[message](posed)
    before = scene_state(posed)
    with pytest.raises(RuntimeError, match=message) as raised:
        bpy.ops.bodydouble.generate()

    assert session.state.notice.text in str(raised.value)
    assert session.state.job is None
    assert scene_state(posed) == before


@pytest.mark.parametrize(("text", "message"), [("die", "exit status 7"), ("refuse", "refuses")])
def test_a_failed_job_says_why_and_the_next_one_works(posed, text, message):
    set_beats(posed, (text, 1, 30))
    before = scene_state(posed)
    bpy.ops.bodydouble.generate()
    tick_until()

    assert session.state.notice.is_error and message in session.state.notice.text
    assert scene_state(posed) == before
    set_beats(posed, ("spin", 1, 30))
    generate()
    assert posed.animation_data.action.name == "spin"


def test_a_python_that_is_missing_or_lacks_the_packages_is_explained(rig, monkeypatch, tmp_path):
    python = tmp_path / "python"
    monkeypatch.setenv(PYTHON_VARIABLE, str(python))
    with pytest.raises(RuntimeError, match="Cannot run the backend's Python"):
        bpy.ops.bodydouble.generate()

    venv.create(tmp_path / "bare")
    monkeypatch.setenv(PYTHON_VARIABLE, str(tmp_path / "bare" / "bin" / "python"))
    bpy.ops.bodydouble.generate()
    tick_until()
    assert "No module named" in session.state.notice.text
    assert "Set Up Backend" in session.state.notice.text


def test_cancel_restores_the_scene_and_nothing_leaks_into_the_next_take(posed, sent_shot):
    before = scene_state(posed)
    start_streaming(posed)
    assert scene_state(posed)["pose"] != before["pose"]
    assert session.state.job.progress == 0.5
    assert not bpy.ops.bodydouble.generate.poll()
    bpy.ops.bodydouble.cancel()

    assert scene_state(posed) == before
    assert "Cancelled" in session.state.notice.text
    posed.bodydouble.seed = 5
    set_beats(posed, ("spin", 1, 20))
    generate()
    assert sent_shot().seed == 5
    expected = puppet_motion(sent_shot()).positions
    np.testing.assert_allclose(joints(posed, range(1, 21)), expected, atol=1e-4)


def test_undo_in_mid_stream_cancels_and_leaves_no_preview_pose(rig, sent_shot):
    before = scene_state(rig)
    bpy.ops.ed.undo_push(message="Before")
    start_streaming(rig)
    for seed in (1, 2):
        rig.bodydouble.seed = seed
        bpy.ops.ed.undo_push(message="An edit in mid-stream")
    bpy.ops.ed.undo()

    assert not session.tick()
    rig = bpy.context.scene.bodydouble.character
    assert rig.bodydouble.seed == 1
    assert scene_state(rig) == before


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (delete, "deleted"),
        (lambda rig: bpy.data.objects.remove(rig), "deleted"),
        (lambda rig: setattr(rig.data.bones["neck"], "name", "Neck"), "lacks: neck"),
    ],
)
def test_losing_the_rig_in_mid_stream_stops_the_job(rig, sent_shot, harm, message):
    start_streaming(rig)
    harm(rig)

    assert not session.tick()
    assert message in session.state.notice.text
    assert len(bpy.data.actions) == 0


def test_a_file_saved_in_mid_stream_has_no_preview_and_opening_it_ends_the_job(
    rig, sent_shot, tmp_path
):
    before = scene_state(rig)
    start_streaming(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert session.tick()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))

    assert not session.tick()
    assert scene_state(bpy.context.scene.bodydouble.character) == before


def test_disabling_the_add_on_in_mid_stream_restores_the_pose_and_ends_the_backend(rig, sent_shot):
    before = scene_state(rig)
    start_streaming(rig)
    process = link.state.process
    bodydouble.unregister()
    bodydouble.register()

    assert not process.running
    assert scene_state(rig) == before


CHANGES = {
    "was moved": lambda rig: setattr(rig, "location", (2, 1, 0)),
    '"Cart" was moved': lambda rig: setattr(rig.parent, "rotation_euler", (0, 0, 1)),
    '"Pelvis Target" was moved': lambda rig: setattr(markers(rig)[0], "location", (0, -0.2, 0)),
    "frame rate": lambda rig: setattr(bpy.context.scene.render, "fps", 30),
    "other keys": lambda rig: key(rig.pose.bones["pelvis"], "location", {0: (0.5, 0, 0)}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_job_starts_again_for_a_scene_that_has_changed(scene, rig, sent_shot, change):
    set_beats(rig, ("spin", 1, 12))
    rig.parent, target = add_empty("Cart"), add_target(rig)
    bpy.ops.bodydouble.generate()
    first = session.state.job
    CHANGES[change](rig)
    tick_until(lambda: session.state.job is not first)
    assert change in sidebar()
    tick_until()

    sent, played = sent_shot(), joints(rig, range(13))
    assert sent.fps == scene.render.fps and len(rig.bodydouble.takes) == 1
    assert sent.targets[0].position[:2] == pytest.approx(target.empty.location.xy)
    expected = [sent.history.positions[-1], *puppet_motion(sent).positions]
    np.testing.assert_allclose(played, expected, atol=2e-4)


def test_scrubbing_selecting_and_other_objects_do_not_start_it_again(scene, posed):
    set_beats(posed, ("spin", 1, 24))
    bpy.ops.bodydouble.generate()
    first = session.state.job
    scene.frame_set(15)
    own_curves(posed)[0].keyframe_points[0].select_control_point = False
    key(add_empty(), "location", {1: (1, 2, 3)})
    tick_until()
    assert session.state.ended is first and is_take(action_of(posed))


def test_a_live_job_stops_and_says_why_when_its_rig_is_moved(rig, sent_shot):
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: session.state.job.previews)
    rig.location.x = 2

    assert not session.tick() and '"Body Double" was moved' in session.state.notice.text
    assert not bpy.data.actions
