"""What the sidebar shows, and when."""

from dataclasses import replace

import bpy
import pytest
from blender_steps import (
    add_prop,
    add_target,
    generate,
    inbetween,
    set_beats,
    start_streaming,
    tick_until,
)
from posing import block, stance
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.scene import follow_active
from bodydouble.blender_addon.properties.take import store_report, stored_report


def test_an_empty_scene_offers_only_a_character(scene):
    assert sidebar().startswith("Add Character Backend") and "Generate" not in sidebar()


def test_each_job_has_its_own_button(scene, rig):
    buttons = {"generate": "Generate", "inbetween": "In-between", "bake_physics": "Bake Physics"}
    for job, button in buttons.items():
        scene.bodydouble.job = job
        assert [each for each in buttons.values() if each in sidebar("character")] == [button]


def test_the_panel_follows_a_click_on_a_humanoid_or_its_mesh_and_on_nothing_else(scene, rig):
    bpy.ops.bodydouble.add_character()
    other = scene.bodydouble.character
    follow_active(scene, rig.children[0])
    assert scene.bodydouble.character == rig
    bpy.ops.object.armature_add()
    for clicked in (bpy.context.object, add_prop(rig), None):
        follow_active(scene, clicked)
        assert scene.bodydouble.character == rig
    follow_active(scene, other)
    assert scene.bodydouble.character == other


def test_typing_in_the_prompt_field_gives_a_character_its_first_beat(scene, rig):
    rig.bodydouble.engine = "amdm"
    bpy.ops.bodydouble.remove_beat()
    scene.bodydouble_fields.prompt = "wave"
    assert [(beat.text, beat.frame_start) for beat in rig.bodydouble.beats] == [("wave", 1)]


def test_progress_and_cancel_take_the_place_of_generate(rig, sent_shot):
    assert "Generate " in sidebar() and "Cancel" not in sidebar()
    start_streaming(rig)
    assert "Generating 50% Cancel" in sidebar() and "Generate " not in sidebar()


def test_an_error_and_a_deleted_target_are_shown(rig, sent_shot):
    bpy.data.objects.remove(add_target(rig).empty)
    with pytest.raises(RuntimeError):
        bpy.ops.bodydouble.generate()
    assert "Pelvis (deleted)" in sidebar() and "was deleted. Pick another" in sidebar()
    bpy.ops.bodydouble.dismiss_notice()
    assert "Pick another" not in sidebar()


def test_a_fall_is_never_shown_as_a_success(rig, sent_shot):
    add_target(rig, frame=20)
    set_beats(rig, ("spin", 1, 20))
    generate()
    assert "Physical" in sidebar()
    assert "Targets missed: 1 of 1" in sidebar()

    set_beats(rig, ("fall " + "倒" * 100, 1, 20))
    generate()
    assert rig.animation_data.action.name == "spin"
    assert rig.bodydouble.fallen.name.endswith("倒 (fell)")
    assert "Your animation is unchanged" in sidebar() and "Look at the Fall" in sidebar()
    assert "The character fell" in sidebar() and "on the floor" in sidebar()
    assert "Physical" not in sidebar()

    bpy.ops.bodydouble.show_fall()
    assert "The character fell" in sidebar() and "Back to the Original" in sidebar()
    bpy.ops.bodydouble.show_original()
    bpy.ops.bodydouble.dismiss_fall()
    assert "Physical" in sidebar() and "The character fell" not in sidebar()


def test_a_failed_range_is_listed_once_and_offers_assist_until_it_has_it(scene, rig, sent_shot):
    set_beats(rig, ("fall", 1, 60))
    rig.bodydouble.physics = "preview"
    generate()
    assert "Frames 55 to 60: falls" in sidebar() and sidebar().count("on the floor") == 1
    assert "Allow Assist Here" not in sidebar()

    rig.bodydouble.physics = "final"
    generate()
    assert "Allow Assist Here" in sidebar()
    bpy.ops.bodydouble.jump(frame=55)
    bpy.ops.bodydouble.add_assist()
    bpy.ops.bodydouble.allow_assist(first=55, last=60)
    assert "Allow Assist Here" not in sidebar() and "Allowed 31 to 79" in sidebar()
    generate()
    assert sent_shot().assist == ((31, 60),)


def test_tasks_props_and_pushes_are_shown(rig, sent_shot):
    set_beats(rig, ("go", 1, 10), ("kick", 11, 20))
    go, kick = rig.bodydouble.beats
    kick.task, kick.prop, go.task = "strike", add_prop(rig, mass=2.5), "reach"
    assert "Cube 2.5 kg" in sidebar()
    rig.bodydouble.active_beat = 0
    assert "Add Goal" in sidebar()
    bpy.ops.bodydouble.add_goal()
    bpy.ops.bodydouble.add_push()
    rig.bodydouble.use_range, rig.bodydouble.use_auto_mass = True, False
    generate()

    for text in ("Done on frame 10: go", "Not done: kick", "Spine3, 150 N", "Reset Props"):
        assert text in sidebar()


def test_timing_is_flagged_before_generating_and_missed_keys_and_paths_after(rig, sent_shot):
    target = add_target(rig, frame=10)
    bpy.ops.bodydouble.check_timing()
    assert "needs 7.2 m/s" in sidebar() and session.state.job is None
    target.frame = 96
    bpy.ops.bodydouble.check_timing()
    assert "m/s" not in sidebar() and "time for everything" in sidebar()

    block(rig, {1: stance(), 9: stance(0.2)})
    bpy.ops.bodydouble.add_path()
    settings = rig.bodydouble.inbetween
    settings.physics, settings.snap, rig.bodydouble.engine = "preview", False, "amdm"
    inbetween()
    bpy.context.scene.bodydouble.job = "inbetween"
    for text in ("Keys missed: 2 of 2", "Paths missed: 1 of 1", "Path 1 to 96", "Redo All"):
        assert text in sidebar()


def test_no_seed_overflows(rig, sent_shot):
    shot = rig.bodydouble
    with pytest.raises(ValueError, match="range"):
        shot.seed = 2**40
    shot.seed, shot.variations = 2**31 - 1, 2
    set_beats(rig, ("spin", 1, 5))
    generate()
    assert "seed 2147483647" in sidebar() and "seed 0" in sidebar()
    assert "Take 1 of 2" in sidebar()

    store_report(action_of(rig), replace(stored_report(action_of(rig)), seed=2**40))
    bpy.ops.bodydouble.toggle_ghost()
    assert f"seed {2**40}" in sidebar() and "Ghost" in sidebar()


def test_live_mode_offers_to_keep_or_discard(rig, sent_shot):
    assert "Add Live Target Go Live" in sidebar()
    bpy.ops.bodydouble.add_live_target()
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: session.state.job.previews)
    assert "Stop and Keep" in sidebar() and "Go Live" not in sidebar()


def test_a_member_with_nothing_to_do_and_a_deleted_character_are_called_so(scene, rig):
    bpy.ops.bodydouble.add_character()
    rig.bodydouble.beats[0].character = other = scene.bodydouble.character
    assert "no beats" in sidebar("group")
    bpy.context.collection.objects.unlink(other)
    assert "no longer in the scene" in sidebar("character")
