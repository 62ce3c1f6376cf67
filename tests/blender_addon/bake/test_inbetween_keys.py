"""In-between against the puppet: which keys are sent, whose they are, and what is left alone."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_target,
    bone_matrices,
    generate,
    inbetween,
    joints,
    key,
    scene_state,
    set_beats,
)
from posing import (
    add_leg_ik,
    assert_same_poses,
    block,
    degrees_between,
    delete_keys,
    key_bones,
    keys_of,
    move_keys,
    pose_over,
    stance,
)
from puppet_backend import puppet_motion

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.rigs import smpl

POSES = {
    1: stance(),
    8: stance(y=-0.3, left_elbow=(0, 0, -70)),
    16: stance(y=-0.6, turn=30, spine1=(20, 0, 0)),
    24: stance(0.2, -0.8, 60, head=(0, 0, 30)),
    32: stance(0.5, -0.9, 90),
}
FRAMES = range(1, 33)
ALL_FIELDS = ("co", "type", "interpolation", "handle_left_type", "handle_right_type")


@pytest.fixture
def blocked(rig, sent_shot):
    block(rig, POSES)
    return rig


def assert_plays_the_shot(rig, shot):
    baked = joints(rig, range(shot.frames[0], shot.frames[1] + 1))
    np.testing.assert_allclose(baked, puppet_motion(shot).positions, atol=2e-4)


def held(shot):
    return {each.frame: "whole" if each.is_whole else each.parts + each.pins for each in shot.keys}


def finger(rig):
    return rig.pose.bones["left_index1"]


def test_own_keys_and_the_earlier_action_are_kept_and_clear_gives_them_back(blocked, sent_shot):
    key(finger(blocked), "rotation_quaternion", {-5: (1, 0, 0, 0), 12: (0.8, 0.6, 0, 0)})
    earlier, exact, values = (
        action_of(blocked),
        keys_of(blocked, fields=ALL_FIELDS),
        keys_of(blocked),
    )
    inbetween()

    assert held(sent_shot()) == dict.fromkeys(POSES, "whole")
    assert (sent_shot().physics, sent_shot().beats, sent_shot().history) == ("off", (), None)
    assert_plays_the_shot(blocked, sent_shot())
    assert keys_of(blocked) == values
    generated = keys_of(blocked, generated=True)
    assert len(generated) == 99 and not any("index" in path for path, _ in generated)
    assert {len(rows) for rows in generated.values()} == {32 - 5}
    # A stepped key does not hold for the rest of its frame either.
    assert np.ptp(joints(blocked, [8, 8.5])[:, 0, 1]) > 0.005

    bpy.ops.bodydouble.clear_inbetweens()
    assert keys_of(blocked, fields=ALL_FIELDS) == exact and not keys_of(blocked, generated=True)
    blocked.animation_data.action = earlier
    assert keys_of(blocked, fields=ALL_FIELDS) == exact and not keys_of(blocked, generated=True)


EDITS = {
    "move": (lambda rig: move_keys(rig, 16, 19), (8, 24)),
    "change": (lambda rig: pose_over(rig, 16), (8, 24)),
    "delete": (lambda rig: delete_keys(own_curves(rig), 16), (8, 24)),
    "key over": (lambda rig: pose_over(rig, 12), (8, 16)),
    "drag a generated key": (lambda rig: move_keys(rig, 11, 13), (8, 16)),
    "delete a generated key": (lambda rig: delete_keys(own_curves(rig)[:1], 20), (16, 24)),
    "add a target": (lambda rig: add_target(rig, frame=28), (24, 32)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_redoes_only_the_gaps_that_it_touches(blocked, sent_shot, edit):
    inbetween()
    before = bone_matrices(blocked, FRAMES)
    change, (first, last) = EDITS[edit]
    change(blocked)
    own, seen = keys_of(blocked), bone_matrices(blocked, FRAMES)
    inbetween()

    assert sent_shot().frames == (first, last)
    assert_plays_the_shot(blocked, sent_shot())
    after = bone_matrices(blocked, FRAMES)
    np.testing.assert_array_equal(after[: first - 1], before[: first - 1])
    np.testing.assert_array_equal(after[last:], before[last:])
    keyed = [each.frame - 1 for each in sent_shot().keys]
    assert_same_poses(after[keyed], seen[keyed])
    assert all(set(rows) <= set(keys_of(blocked)[curve]) for curve, rows in own.items())
    np.testing.assert_allclose(
        sent_shot().history.positions[-1], before[first - 2, :, :3, 3], atol=1e-4
    )
    reported = {each.frame for each in stored_report(action_of(blocked)).keys}
    assert reported == {*held(sent_shot()), *(f for f in POSES if not first < f < last)}
    assert bpy.ops.bodydouble.inbetween() == {"CANCELLED"}
    assert "Nothing has changed" in session.state.notice.text


@pytest.mark.parametrize("kind", ["mixamo", "rigify"])
def test_moving_a_key_of_another_rig_keeps_its_other_gaps(scene, sent_shot, kind):
    rig = humanoids.build(kind)
    skeleton, frames = bind(rig).skeleton, [1, 5, 9, 14]
    for frame in frames:
        pose = stance(0, -0.02 * frame, 3 * frame, skeleton, spine2=(frame, 0, 0))
        humanoids.key_pose(rig, pose, frame)
    keyed = humanoids.matrices(rig, frames)
    inbetween()
    before = humanoids.matrices(rig, range(1, 6))
    move_keys(rig, 9, 11)
    inbetween()

    assert held(sent_shot()) == dict.fromkeys([5, 11, 14], "whole")
    np.testing.assert_array_equal(humanoids.matrices(rig, range(1, 6)), before)
    assert_same_poses(humanoids.matrices(rig, [1, 5, 11, 14]), keyed)


def test_two_edits_keep_the_gap_between_them_and_redo_all_keeps_none(blocked, sent_shot):
    inbetween()
    before = bone_matrices(blocked, FRAMES)
    pose_over(blocked, 4)
    move_keys(blocked, 32, 29)
    inbetween()

    np.testing.assert_array_equal(bone_matrices(blocked, range(8, 25)), before[7:24])
    assert tuple(action_of(blocked).frame_range) == (1, 29)
    inbetween(everything=True)
    assert list(held(sent_shot())) == [1, 4, 8, 16, 24, 29]
    blocked.bodydouble.seed = 1
    inbetween()
    assert list(held(sent_shot())) == [1, 4, 8, 16, 24, 29]


def test_keying_a_generated_pose_unchanged_keeps_it_and_retiming_does_not(blocked, sent_shot):
    key(blocked.pose.bones["head"], "scale", dict.fromkeys(POSES, (1, 1, 1)))
    inbetween()
    for curve in own_curves(blocked):
        for point in reversed(curve.keyframe_points):
            point.co_ui.x += 2
        curve.update()
    inbetween()
    assert list(held(sent_shot())) == [frame + 2 for frame in POSES]

    seen = bone_matrices(blocked, [13])
    for name in ("location", "rotation_quaternion", "scale"):
        blocked.pose.bones["head"].keyframe_insert(name)
    blocked.bodydouble.seed = 5
    inbetween()
    assert_same_poses(bone_matrices(blocked, [13]), seen)


def test_a_key_on_some_bones_holds_those_or_the_whole_pose(rig, sent_shot):
    block(rig, {1: POSES[1], 24: POSES[24]})
    block(rig, {8: POSES[8]}, ["left_elbow", "head"])
    block(rig, {16: POSES[16]}, ["spine1"])
    stepped = bone_matrices(rig, [8, 16])
    inbetween()
    assert held(sent_shot()) == {
        1: "whole",
        8: ("head", "left_elbow"),
        16: ("spine1",),
        24: "whole",
    }
    assert_plays_the_shot(rig, sent_shot())

    before = bone_matrices(rig, range(1, 9))
    (curve, *_) = [curve for curve in own_curves(rig) if "spine1" in curve.data_path]
    curve.keyframe_points[15].co.y -= 0.1
    inbetween()
    assert held(sent_shot()) == {8: "whole", 16: ("spine1",), 24: "whole"}
    np.testing.assert_array_equal(bone_matrices(rig, range(1, 9)), before)

    rig.bodydouble.inbetween.holds = "pose"
    inbetween()
    assert_same_poses(bone_matrices(rig, [8]), stepped[:1])


def test_bones_that_have_no_keys_keep_their_pose_on_every_key(rig, sent_shot):
    block(rig, {1: stance(), 8: stance(head=(0, 0, 40)), 16: stance(head=(20, 0, 0))}, ["head"])
    keyed, own = bone_matrices(rig, [1, 8, 16]), keys_of(rig)
    inbetween()
    assert held(sent_shot()) == dict.fromkeys([1, 8, 16], "whole")

    bone_matrices(rig, [5])
    bpy.ops.bodydouble.clear_inbetweens()
    assert keys_of(rig) == own and len(own_curves(rig)) == 4
    assert_same_poses(bone_matrices(rig, [1, 8, 16]), keyed)

    inbetween()
    pose_over(rig, 12)
    inbetween()
    assert sent_shot().frames == (8, 16)
    assert_same_poses(bone_matrices(rig, [1, 8, 16]), keyed)


def test_keying_only_what_changed_holds_the_pose_that_is_seen(rig, sent_shot):
    block(rig, {1: POSES[1]})
    block(rig, {frame: POSES[frame] for frame in (8, 16)}, ["left_elbow", "spine1"])
    block(rig, {24: POSES[24]}, ["left_elbow"])
    keyed = bone_matrices(rig, [1, 8, 16, 24])
    inbetween()

    assert held(sent_shot()) == dict.fromkeys([1, 8, 16, 24], "whole")
    assert_same_poses(bone_matrices(rig, [1, 8, 16, 24]), keyed)


@pytest.mark.parametrize(("fps", "base", "first"), [(24, 1.001, 1001), (60, 1, -5)])
def test_any_rate_and_start_frame(scene, rig, sent_shot, fps, base, first):
    scene.render.fps, scene.render.fps_base = fps, base
    block(rig, {first: POSES[1], first + 8: POSES[8]})
    inbetween()

    assert (sent_shot().fps, sent_shot().frames) == (pytest.approx(fps / base), (first, first + 8))
    assert_plays_the_shot(rig, sent_shot())


def test_keys_on_the_object_alone_are_walked_through(rig, sent_shot):
    key(rig, "location", {1: (0, 0, 0), 10: (0, -1, 0), 20: (1, -2, 0), 30: (1, -2, 0)})
    for curve in own_curves(rig):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT"
    own, keyed = keys_of(rig), bone_matrices(rig, [1, 20, 30])
    inbetween()

    assert held(sent_shot()) == {1: "whole", 10: ("root",), 20: "whole", 30: "whole"}
    assert_plays_the_shot(rig, sent_shot())
    assert_same_poses(bone_matrices(rig, [1, 20, 30]), keyed)
    assert keys_of(rig) == own
    assert np.abs(np.diff(joints(rig, np.arange(18, 22, 0.25)), axis=0)).max() < 0.03


def test_keys_on_subframes_are_met_there(rig, sent_shot):
    times = [1.25, 8.5, 16.75]
    block(rig, dict(zip(times, POSES.values(), strict=False)))
    own, keyed = keys_of(rig), bone_matrices(rig, times)
    inbetween()

    assert keys_of(rig) == own
    assert_same_poses(bone_matrices(rig, times), keyed)
    assert (np.diff(joints(rig, np.arange(1.25, 17, 0.25))[:, 0, 1]) < 0).all()


@pytest.mark.parametrize("kind", ["keys", "between keys", "nla"])
def test_frames_outside_the_range_play_as_before_and_are_its_context(scene, rig, sent_shot, kind):
    scene.frame_end = 32
    block(rig, POSES, interpolation="BEZIER")
    if kind == "nla":
        rig.animation_data.nla_tracks.new().strips.new("Earlier", 1, action_of(rig))
        rig.animation_data.action = None
        pose_over(rig, 16)
    first, last = (8, 24) if kind == "keys" else (11, 21)
    settings = rig.bodydouble.inbetween
    settings.use_range, settings.frame_start, settings.frame_end = True, first, last
    before, exact = joints(rig, FRAMES), keys_of(rig, fields=ALL_FIELDS)
    inbetween()

    shot, expected = sent_shot(), before.copy()
    np.testing.assert_allclose(
        shot.history.positions[-5:], before[first - 6 : first - 1], atol=1e-4
    )
    np.testing.assert_allclose(shot.future.positions[:5], before[last : last + 5], atol=1e-4)
    expected[first - 1 : last] = puppet_motion(shot).positions
    np.testing.assert_allclose(joints(rig, FRAMES), expected, atol=2e-5)
    bpy.ops.bodydouble.clear_inbetweens()
    assert keys_of(rig, fields=ALL_FIELDS) == exact
    np.testing.assert_allclose(joints(rig, FRAMES), before, atol=1e-5)


def test_a_step_beside_the_range_is_no_context(blocked, sent_shot):
    settings = blocked.bodydouble.inbetween
    settings.use_range, settings.frame_start, settings.frame_end = True, 8, 16
    inbetween()

    assert sent_shot().history is None and len(sent_shot().future) == 7


def test_a_pose_in_a_generated_take_can_be_fixed_in_place(rig, sent_shot):
    set_beats(rig, ("spin", 1, 30))
    generate()
    pose_over(rig, 15)
    seen = bone_matrices(rig, range(1, 31))
    settings = rig.bodydouble.inbetween
    settings.use_range, settings.frame_start, settings.frame_end = True, 10, 20
    settings.use_beats = True
    inbetween()

    assert held(sent_shot()) == {15: "whole"} and sent_shot().beats[0].frames == (10, 20)
    kept = [*range(9), 14, *range(20, 30)]
    np.testing.assert_array_equal(bone_matrices(rig, range(1, 31))[kept], seen[kept])


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
def test_keys_that_spell_a_rotation_differently_cause_no_flip(rig, sent_shot, mode):
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    block(rig, {frame: POSES[frame] for frame in (1, 16, 32)})
    bpy.context.scene.frame_set(16)
    spine = rig.pose.bones["spine1"]
    spine.rotation_quaternion.negate()
    spine.rotation_euler.y += 2 * np.pi
    spine.rotation_axis_angle[0] -= 2 * np.pi
    key_bones(rig, 16, ["spine1"])
    own = keys_of(rig)
    inbetween()

    assert keys_of(rig) == own and spine.rotation_mode == mode
    assert_plays_the_shot(rig, sent_shot())
    turns = bone_matrices(rig, np.arange(13, 19, 0.25))
    assert degrees_between(turns[1:], turns[:-1]).max() < 4


def test_keys_are_read_through_ik_which_then_lets_the_take_play(rig, sent_shot):
    block(rig, {frame: POSES[frame] for frame in (1, 8, 16)}, ["pelvis"])
    places = {1: (0.1, -0.1, 0.2), 8: (0.2, -0.6, 0.4), 12: (0.2, -0.6, 0.3), 16: (0.1, -0.6, 0.2)}
    ik, earlier = add_leg_ik(rig, places), action_of(rig)
    keyed = bone_matrices(rig, [1, 8, 16])
    np.testing.assert_allclose(keyed[1, smpl.ANKLES[0], :3, 3], places[8], atol=1e-3)
    inbetween()

    assert held(sent_shot()) == {1: "whole", 8: "whole", 12: ("left_ankle",), 16: "whole"}
    pinned = sent_shot().keys[2].pose.positions[0, smpl.ANKLES[0]]
    np.testing.assert_allclose(pinned, places[12], atol=1e-3)
    assert_plays_the_shot(rig, sent_shot())
    assert_same_poses(bone_matrices(rig, [1, 8, 16]), keyed)

    pose_over(rig, 4)
    seen = bone_matrices(rig, [1, 4, 8])
    key(ik.target, "location", {16: (0.2, -0.5, 0.3)})
    inbetween()
    assert_plays_the_shot(rig, sent_shot())
    assert_same_poses(bone_matrices(rig, [1, 4, 8]), seen)
    np.testing.assert_allclose(joints(rig, [16])[0, smpl.ANKLES[0]], (0.2, -0.5, 0.3), atol=1e-3)

    joints(rig, [5])
    rig.animation_data.action = earlier
    assert_same_poses(bone_matrices(rig, [1, 8]), keyed[:2])


def test_a_loop_may_end_after_the_last_key(blocked, sent_shot):
    settings = blocked.bodydouble.inbetween
    settings.loop, settings.use_range, settings.frame_start, settings.frame_end = True, True, 1, 40
    inbetween()
    assert sent_shot().loop and sent_shot().future is None
    assert_same_poses(*bone_matrices(blocked, [1, 40]))

    pose_over(blocked, 1)
    inbetween()
    assert_same_poses(*bone_matrices(blocked, [1, 40]))
    pose_over(blocked, 16)
    inbetween()
    assert (sent_shot().loop, sent_shot().frames) == (False, (8, 24))


def test_physics_without_snap_takes_the_keys_places_until_the_next_press(blocked, sent_shot):
    settings, own = blocked.bodydouble.inbetween, keys_of(blocked)
    keyed = bone_matrices(blocked, POSES)
    settings.physics, settings.snap = "preview", False
    for _ in range(2):
        inbetween()
        assert_plays_the_shot(blocked, sent_shot())
        assert joints(blocked, [8])[0, 0, 0] == pytest.approx(0.03, abs=1e-4)

    settings.snap = True
    inbetween()
    assert sent_shot().snap and keys_of(blocked) == own
    assert_same_poses(bone_matrices(blocked, POSES), keyed)


def test_in_between_is_one_undo_step_and_its_record_is_saved(blocked, sent_shot, tmp_path):
    bpy.ops.ed.undo_push(message="Before")
    before = scene_state(blocked)
    inbetween()
    bpy.ops.ed.undo()
    assert scene_state(bpy.context.scene.bodydouble.character) == before

    bpy.ops.ed.redo()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "keys.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "keys.blend"))
    pose_over(bpy.context.scene.bodydouble.character, 28)
    inbetween()
    assert list(held(sent_shot())) == [24, 28, 32]


def loop_from_nothing(rig):
    block(rig, POSES)
    settings = rig.bodydouble.inbetween
    settings.loop, settings.use_range, settings.frame_start = True, True, 3


def mute(rig):
    block(rig, {1: stance(), 9: stance()}, ["head"])
    own_curves(rig)[1].mute = True


BAD_KEYS = {
    "is muted": mute,
    "has no keys": lambda rig: None,
    "only on frame 1": lambda rig: block(rig, {1: stance()}),
    "on no frame": lambda rig: key(finger(rig), "scale", {1: (1, 1, 1), 9: (2, 2, 2)}),
    "frame 3 has none": loop_from_nothing,
    "no gap": lambda rig: block(rig, {1: stance(), 2: stance(0.1), 3: stance()}),
}


@pytest.mark.parametrize("message", BAD_KEYS)
def test_keys_that_cannot_be_in_betweened_are_refused_and_left_alone(rig, sent_shot, message):
    BAD_KEYS[message](rig)
    before = scene_state(rig)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.inbetween()

    assert session.state.job is None and scene_state(rig) == before
