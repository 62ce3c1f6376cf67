"""The buttons under a take's problems, pressed with the values that the panel gives them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_target,
    bake_physics,
    generate,
    inbetween,
    joints,
    scene_state,
    set_beats,
    tick_until,
)
from posing import block, stance
from sidebar import press, sidebar

from bodydouble.blender_addon.blender.curves import action_of, frames_of
from bodydouble.blender_addon.properties.take import store_report, stored_report
from bodydouble.bridge.report import Span
from bodydouble.bridge.timing import timing_warnings


def give(rig, *spans):
    store_report(action_of(rig), replace(stored_report(action_of(rig)), spans=spans))


def fix(label):
    press(label)
    tick_until()


def test_added_frames_make_time_for_a_target_and_move_what_follows(rig, sent_shot):
    set_beats(rig, ("go", 1, 10), ("spin", 11, 20))
    add_target(rig, frame=10)
    bpy.ops.bodydouble.check_timing()
    fix("Add 51 Frames")
    shot = sent_shot()
    assert [beat.frames for beat in shot.beats] == [(1, 61), (62, 71)]
    assert shot.targets[0].frame == 61 and not timing_warnings(shot)


def test_added_frames_move_the_later_keys_in_a_copy_and_keep_their_poses(rig, sent_shot):
    block(rig, {1: stance(), 5: stance(2), 9: stance(2.1)})
    own, poses = action_of(rig), joints(rig, [1, 5, 9])
    inbetween()
    give(rig, *(late := timing_warnings(sent_shot())))
    fix(f"Add {late[0].lacks} Frames")
    frames = [1, 5 + late[0].lacks, 9 + late[0].lacks]
    assert [key.frame for key in sent_shot().keys] == frames and not timing_warnings(sent_shot())
    assert np.abs(joints(rig, frames) - poses).max() < 1e-3
    assert tuple(frames_of(own)) == (1, 9)


def test_a_miss_offers_only_what_its_advice_names(rig, sent_shot):
    set_beats(rig, ("go", 1, 10), ("spin", 11, 20))
    rig.bodydouble.variations = 2
    generate()
    give(rig, Span((15, 15), "missed", "It is higher than the character can reach."))
    assert "Another Seed" not in sidebar() and "Add Frames" not in sidebar()
    miss = Span((15, 15), "missed", "Give it more time, or try another seed.")
    give(rig, miss)
    fix("Another Seed")
    assert (sent_shot(before=True).seed, sent_shot().seed) == (2, 3)
    give(rig, miss)
    fix("Add 12 Frames")
    assert [beat.frames for beat in sent_shot().beats] == [(1, 10), (11, 32)]
    give(rig, miss)
    rig.bodydouble.clips.add().action = action_of(rig)
    assert "another seed" in sidebar() and "Another Seed" not in sidebar()


def test_the_cause_comes_first_and_its_button_goes_to_its_frames_and_beat(scene, rig, sent_shot):
    set_beats(rig, ("go", 1, 10), ("spin", 11, 20))
    generate()
    blocked = Span((12, 14), "blocked", 'The character walks into "Cube.001".')
    give(rig, Span((2, 4), "assist", "Held."), Span((5, 6), "strayed", "Off."), blocked)
    shown = sidebar("character")
    assert shown.index("into a prop") < shown.index("Held.") < shown.index("1 More")
    rig.bodydouble.active_beat = 0
    press("Frames 12 to 14: walks into a prop")
    assert (scene.frame_current, rig.bodydouble.active_beat) == (12, 1)


def test_keys_that_physics_missed_are_snapped_to(rig, sent_shot):
    block(rig, {1: stance(), 9: stance(0.2)})
    rig.bodydouble.inbetween.physics, rig.bodydouble.inbetween.snap = "preview", False
    inbetween()
    give(rig, Span((9, 9), "missed", "Physics only aims at keys; snap the take to them."))
    fix("Snap to Keys")
    assert sent_shot().snap and len(sent_shot().keys) == 2


def test_allowing_assist_simulates_the_original_again_and_not_the_simulation(rig, sent_shot):
    block(rig, {1: stance(), 9: stance(0.2)})
    own = action_of(rig)
    bake_physics()
    give(rig, Span((5, 7), "strayed", "Off."))
    assert "Another Seed" not in sidebar()
    fix("Allow Assist Here")
    assert sent_shot().assist == ((1, 7),) and action_of(rig).bodydouble.previous == own
    assert len(rig.bodydouble.takes) == 2


def test_a_fix_that_does_not_apply_says_so_and_changes_nothing(rig):
    before, buttons = scene_state(rig), bpy.ops.bodydouble
    with pytest.raises(RuntimeError, match="not made from keys"):
        buttons.add_frames(first=1, last=5, keyed=True)
    with pytest.raises(RuntimeError, match="no range"):
        buttons.add_frames(first=5, last=1)
    assert scene_state(rig) == before


def test_beats_are_closed_up_to_the_time_that_their_tasks_took(scene, rig, sent_shot):
    set_beats(rig, ("go", 1, 200), ("wave", 201, 250))
    rig.bodydouble.beats[0].task = "get_up"
    generate()
    assert "Close Up" not in sidebar()
    report = stored_report(take := action_of(rig))
    store_report(take, replace(report, tasks=(replace(report.tasks[0], frames=(1, 60)),)))
    press("Close Up Beats")
    tick_until()
    assert [beat.frames for beat in sent_shot().beats] == [(1, 84), (85, 134)]
    assert scene.frame_end == 134 and "Close Up" not in sidebar()
