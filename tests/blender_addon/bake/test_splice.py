"""The baked armature, measured in the world, against the puppet's exact motion."""

from functools import partial

import addon_utils
import bpy
import numpy as np
import pytest
from blender_steps import add_empty, add_target, bone_matrices, generate, joints, key, set_beats
from puppet_backend import puppet_motion

from bodydouble.blender_addon.blender.curves import all_curves
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def assert_plays_the_take(rig, shot, floor=0.0):
    baked = joints(rig, range(shot.frames[0], shot.frames[1] + 1))
    np.testing.assert_allclose(baked, puppet_motion(shot).moved((0, 0, floor)).positions, atol=2e-4)


@pytest.mark.parametrize(
    ("fps", "base", "first"), [(24, 1.001, 1001), (24, 1, 1), (25, 1, -20), (60, 1, 0)]
)
def test_any_rate_and_start_frame(scene, rig, sent_shot, fps, base, first):
    scene.render.fps, scene.render.fps_base = fps, base
    set_beats(rig, ("spin", first, first + 19), ("spin on", first + 20, first + 39))
    generate()

    assert sent_shot().fps == pytest.approx(fps / base)
    assert sent_shot().frames == (first, first + 39)
    assert scene.frame_current == 1
    assert_plays_the_take(rig, sent_shot())


def test_a_moved_turned_scaled_and_parented_rig_starts_where_it_stands(rig, sent_shot):
    rig.parent = parent = add_empty()
    parent.location, parent.rotation_euler.z, parent.scale = (40, -7, 2), 1.0, (2, 2, 2)
    rig.location, rig.rotation_euler.z, rig.scale = (1, 2, 0.25), 1.5, (0.4, 0.4, 0.4)
    rig.pose.bones["left_elbow"].rotation_quaternion = (0.8, 0.6, 0, 0)
    start = joints(rig, [0])
    generate()

    shot = sent_shot()
    assert smpl.size(shot.character) == pytest.approx(0.8, abs=1e-4)
    np.testing.assert_allclose(shot.history.moved((0, 0, 2.5)).positions, start, atol=1e-4)
    assert_plays_the_take(rig, shot, floor=2.5)


def test_edited_bone_lengths_and_rolls_and_an_applied_turn(rig, sent_shot):
    rig.rotation_euler.z, rig.location.x = 2.0, 3.0
    bpy.ops.object.transform_apply()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones["left_elbow"].length += 0.05
    for index, bone in enumerate(bones):
        bone.roll = index
    bpy.ops.object.mode_set(mode="OBJECT")
    start = joints(rig, [0])
    generate()

    shot = sent_shot()
    np.testing.assert_allclose(shot.character.offsets[smpl.WRISTS[0]], (0.3, 0, 0), atol=1e-5)
    np.testing.assert_allclose(shot.history.positions, start, atol=1e-4)
    assert_plays_the_take(rig, shot)


@pytest.mark.parametrize("pelvis_mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
def test_rotation_modes_are_kept_and_two_turns_never_flip(rig, sent_shot, pelvis_mode):
    modes = [pelvis_mode, *["YZX", "AXIS_ANGLE", "QUATERNION"] * 8][:24]
    for name, mode in zip(smpl.NAMES, modes, strict=True):
        rig.pose.bones[name].rotation_mode = mode
    rig.pose.bones["spine1"].rotation_quaternion = (-1, 0, 0, 0)
    set_beats(rig, ("spin", 1, 48))
    generate()

    assert [rig.pose.bones[name].rotation_mode for name in smpl.NAMES] == modes
    assert_plays_the_take(rig, sent_shot())
    turns = bone_matrices(rig, np.arange(0, 48, 0.25))[..., :3, :3]
    steps = np.linalg.norm(rot.to_rotvec(rot.inverse(turns[:-1]) @ turns[1:]), axis=-1)
    assert np.degrees(steps).max() < 10


@pytest.mark.parametrize("pelvis_mode", ["QUATERNION", "XYZ"])
def test_a_spinning_jump_never_flips_between_frames(rig, sent_shot, pelvis_mode):
    rig.pose.bones["pelvis"].rotation_mode = pelvis_mode
    set_beats(rig, ("spinning jump", 1, 48))
    generate()

    assert_plays_the_take(rig, sent_shot())
    matrices = bone_matrices(rig, np.arange(0, 48, 0.25))
    assert np.ptp(matrices[:, 0, 2, 3]) > 1.2
    turns = matrices[..., :3, :3]
    assert np.degrees(rot.angle_between(turns[:-1], turns[1:])).max() < 15


def test_generating_again_starts_from_the_same_place_and_keeps_each_take(scene, rig, sent_shot):
    set_beats(rig, ("spin", 1, 30))
    generate()
    first_shot, first_action = sent_shot(), rig.animation_data.action
    first_take = joints(rig, range(31))
    generate()

    np.testing.assert_array_equal(sent_shot().history.root, first_shot.history.root)
    np.testing.assert_array_equal(sent_shot().history.rotations, first_shot.history.rotations)
    np.testing.assert_array_equal(joints(rig, range(31)), first_take)

    rig.bodydouble.seed = 2**31 - 1
    generate()
    assert_plays_the_take(rig, sent_shot())
    assert [action.use_fake_user for action in bpy.data.actions] == [True] * 3
    assert stored_report(rig.animation_data.action).seed == 2**31 - 1
    rig.animation_data.action = first_action
    np.testing.assert_array_equal(joints(rig, range(31)), first_take)


@pytest.mark.parametrize("kind", ["keys", "cycles", "nla"])
def test_earlier_animation_is_the_history_and_still_plays(scene, rig, sent_shot, kind):
    far = 12 if kind == "cycles" else 90
    key(rig.pose.bones["pelvis"], "location", {1: (0, 0, 0), 8: (0, 0, 0.1), far: (1, 0, 2)})
    key(rig.pose.bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), far: (0.8, 0, 0.6, 0)})
    animation, earlier = rig.animation_data, rig.animation_data.action
    if kind == "cycles":
        for curve in all_curves(animation):
            curve.modifiers.new("CYCLES")
    if kind == "nla":
        animation.nla_tracks.new().strips.new("Earlier", 1, earlier)
        animation.action = None
    before = joints(rig, range(1, 91))
    set_beats(rig, ("spin", 51, 70))

    for _ in range(2):
        generate()
        shot, lead = sent_shot(before=True), sent_shot()
        np.testing.assert_allclose(shot.history.positions, before[26:50], atol=1e-4)
        np.testing.assert_allclose(joints(rig, range(1, 51)), before[:50], atol=1e-5)
        assert_plays_the_take(rig, shot.within(range(51, lead.frames[0])))
        assert_plays_the_take(rig, lead)
        np.testing.assert_allclose(joints(rig, [90]), before[-1:], atol=1e-5)
    assert earlier.users > 0
    animation.action = earlier
    np.testing.assert_allclose(joints(rig, range(1, 91))[:, 0], before[:, 0], atol=1e-5)


def test_a_take_stays_in_the_world_while_the_rigs_object_is_animated(rig, sent_shot):
    key(rig, "location", {1: (0, 0, 0), 30: (2, 1, 0)})
    set_beats(rig, ("spin", 10, 40))
    generate()

    assert_plays_the_take(rig, sent_shot())
    assert tuple(rig.location) == (2, 1, 0)


@pytest.mark.parametrize("hidden", ["shown", "disabled", "excluded"])
def test_targets_are_read_in_the_world_on_their_own_frames(scene, rig, sent_shot, hidden):
    rig.location.z = 1.0
    cart = add_empty("Cart")
    key(cart, "location", {1: (0, 0, 0), 20: (5, 0, 0), 40: (9, 9, 0)})
    cart.rotation_euler.z = np.pi / 2
    wrist = add_target(rig, "left_wrist", frame=20, use_facing=True).empty
    wrist.parent, wrist.location, wrist.hide_viewport = cart, (1, 0, 2.5), hidden == "disabled"
    marks = bpy.data.collections.new("Marks")
    scene.collection.children.link(marks)
    marks.objects.link(wrist)
    wrist.users_collection[-1].objects.unlink(wrist)
    bpy.context.view_layer.layer_collection.children["Marks"].exclude = hidden == "excluded"
    add_target(rig, frame=40).empty.location = (1, -2, 7)
    generate()

    assert (wrist.visible_get(), wrist.users_collection) == (hidden == "shown", (marks,))
    hand, pelvis = sent_shot().targets
    assert hand.position == pytest.approx((5, 1, 1.5), abs=1e-5)
    assert (hand.joint, hand.frame, hand.heading) == ("left_wrist", 20, pytest.approx(90))
    assert (pelvis.position, pelvis.heading) == ((1, -2, None), None)


def test_the_baked_rig_is_selected_unless_the_user_works_on_something_else(rig, sent_shot):
    add_target(rig)
    generate()
    assert bpy.context.selected_objects == [rig]
    bpy.ops.object.mode_set(mode="POSE")
    assert len(bpy.context.selected_pose_bones) == len(rig.pose.bones)
    bpy.ops.object.mode_set(mode="OBJECT")

    rig.select_set(False)
    add_empty("Lamp").select_set(True)
    generate()
    assert [item.name for item in bpy.context.selected_objects] == ["Lamp"]


def test_a_bake_is_one_undo_step(rig, sent_shot):
    bpy.ops.ed.undo_push(message="Before")
    before = joints(rig, [20])
    generate()
    bpy.ops.ed.undo()

    assert len(bpy.data.actions) == 0
    np.testing.assert_array_equal(joints(bpy.data.objects["Body Double"], [20]), before)
    bpy.ops.ed.redo()
    assert_plays_the_take(bpy.data.objects["Body Double"], sent_shot())


def test_adjust_last_operation_cannot_reach_back_past_a_bake(rig, sent_shot):
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.object.empty_add("EXEC_DEFAULT", True)
    assert bpy.context.active_operator.bl_idname == "OBJECT_OT_empty_add"
    generate()
    assert bpy.context.active_operator.bl_idname == "BODYDOUBLE_OT_take_baked"


def test_a_saved_file_keeps_the_shot_the_take_and_their_version(rig, sent_shot, tmp_path):
    add_target(rig)
    generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))

    rig = bpy.context.scene.bodydouble.character
    assert rig.bodydouble.version == rig.animation_data.action.bodydouble.version == 1
    assert rig.bodydouble.targets[0].empty.name == "Pelvis Target"
    assert stored_report(rig.animation_data.action).targets[0].name == "Pelvis Target"
    assert_plays_the_take(rig, sent_shot())


def test_nothing_relies_on_another_add_on(scene, sent_shot, request):
    for name in list(bpy.context.preferences.addons.keys()):
        addon_utils.disable(name, default_set=True)
        request.addfinalizer(partial(addon_utils.enable, name, default_set=True))
    bpy.ops.bodydouble.add_character()
    rig = scene.bodydouble.character
    set_beats(rig, ("spin", 1, 5))
    generate()

    assert not bpy.context.preferences.addons
    assert_plays_the_take(rig, sent_shot())
