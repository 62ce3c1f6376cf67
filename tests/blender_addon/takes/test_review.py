"""Variations, the list of takes, the ghost, one beat again, the final bake, and live mode."""

import subprocess
import sys

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    generate,
    inbetween,
    joints,
    key,
    scene_state,
    set_beats,
    tick_until,
    vertices,
)
from posing import block, keys_of, stance
from puppet_backend import puppet_motion

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.requests.live import request_live
from bodydouble.blender_addon.requests.steering import begin_steering
from bodydouble.blender_addon.rigging.binding import bind, to_channels
from bodydouble.bridge.shot_json import shot_to_dict
from bodydouble.rigs import ik, smpl

FRAMES = range(1, 13)


@pytest.fixture
def short(rig, sent_shot):
    set_beats(rig, ("spin", 1, 12))
    return rig


def seed_of(rig):
    return stored_report(action_of(rig)).seed


def test_variations_are_one_undo_step_and_are_flipped_kept_and_discarded(short, sent_shot):
    shot, crate = short.bodydouble, add_prop(short, mass=5)
    shot.seed, shot.variations = 7, 4
    bpy.ops.ed.undo_push(message="Before")
    generate()
    assert (seed_of(short), shot.active_take, len(bpy.data.actions)) == (7, 0, 8)
    first = vertices(crate, FRAMES)

    bpy.ops.bodydouble.flip_take(step=-1)
    assert seed_of(short) == 10 and np.abs(vertices(crate, FRAMES) - first).max() > 0.1
    np.testing.assert_allclose(
        joints(short, FRAMES), puppet_motion(sent_shot()).positions, atol=2e-4
    )
    shot.active_take = 1
    bpy.ops.bodydouble.discard_take()
    assert seed_of(short) == 9
    shot.takes[0].is_kept = True
    bpy.ops.bodydouble.discard_others()
    assert [entry.action.bodydouble.seed for entry in shot.takes] == ["7", "9"]
    assert len(bpy.data.actions) == 4
    bpy.ops.bodydouble.flip_take()
    np.testing.assert_array_equal(vertices(crate, FRAMES), first)

    bpy.ops.ed.undo()
    assert len(bpy.data.actions) == 0


def test_a_take_gives_back_the_shot_that_made_it(short, sent_shot):
    shot = short.bodydouble
    add_target(short, "left_wrist", use_facing=True).empty.location = (1, 2, 1)
    chair = add_prop(short, location=(2, 0, 0))
    shot.variations, shot.gravity = 2, 3
    generate()
    made_from = shot_to_dict(sent_shot())

    set_beats(short, ("other", 3, 9), ("more", 10, 11))
    bpy.ops.bodydouble.remove_target()
    chair.location.x, shot.seed, shot.gravity, shot.variations, shot.active_take = 5, 40, 9, 1, 1
    bpy.ops.bodydouble.recall_shot()
    generate()
    assert shot_to_dict(sent_shot()) == made_from and made_from["seed"] == 1


def test_one_beat_is_redone_from_its_neighbours_and_they_stay(short, sent_shot):
    set_beats(short, ("a", 1, 8), ("b", 9, 16), ("c", 17, 24))
    shot, frames = short.bodydouble, range(1, 25)
    add_target(short, frame=4)
    generate()
    before, shot.active_beat = joints(short, frames), 1
    bpy.ops.bodydouble.redo_beat()
    tick_until()

    sent, expected = sent_shot(), before.copy()
    assert (sent.frames, sent.seed, sent.targets, sent.beats[0].text) == ((9, 16), 1, (), "b")
    np.testing.assert_allclose(sent.history.positions[-8:], before[:8], atol=1e-4)
    np.testing.assert_allclose(sent.future.positions[:8], before[16:], atol=1e-4)
    expected[8:16] = puppet_motion(sent).positions
    np.testing.assert_allclose(joints(short, frames), expected, atol=2e-4)
    report = stored_report(action_of(short))
    assert [each.frame for each in report.frames] == list(frames) and len(report.targets) == 1

    shot.active_beat, shot.beats[2].text = 2, "d"
    bpy.ops.bodydouble.redo_beat()
    tick_until()
    assert (sent_shot().frames, sent_shot().future, sent_shot().seed) == ((17, 24), None, 1)
    assert action_of(short).name == "a, b, d"
    np.testing.assert_allclose(joints(short, frames)[:16], expected[:16], atol=2e-4)


def test_the_ghost_plays_the_original_and_leaves_nothing_behind(short):
    block(short, {1: stance(), 12: stance(1, 1)}, ["pelvis"])
    original, objects = joints(short, FRAMES), set(bpy.data.objects)
    for _ in range(2):
        generate()
    take = joints(short, FRAMES)
    bpy.ops.bodydouble.toggle_ghost()

    ghost = short.bodydouble.ghost
    np.testing.assert_allclose(joints(ghost, FRAMES), original, atol=1e-6)
    np.testing.assert_array_equal(joints(short, FRAMES), take)
    (body,) = ghost.children
    assert body.modifiers[0].object == ghost and body.hide_render
    bpy.ops.bodydouble.toggle_ghost()
    assert set(bpy.data.objects) == objects


def test_with_no_original_the_ghost_plays_another_variation(short):
    short.bodydouble.variations = 2
    generate()
    bpy.ops.bodydouble.toggle_ghost()
    assert action_of(short.bodydouble.ghost) == short.bodydouble.takes[1].action


def test_a_take_is_baked_in_place_or_to_a_strip_with_its_props(short):
    crate, settings = add_prop(short, mass=5), short.bodydouble.delivery
    generate()
    take, moving, tumbling = action_of(short), joints(short, FRAMES), vertices(crate, FRAMES)
    settings.travel = "place"
    bpy.ops.bodydouble.bake_take()
    still = joints(short, FRAMES)
    assert np.ptp(still[:, 0], axis=0).max() < 0.02 and np.ptp(moving[:, 0], axis=0).max() > 0.2
    reaches = [np.linalg.norm(each - each[:, :1], axis=-1) for each in (still, moving)]
    np.testing.assert_allclose(*reaches, atol=1e-4)

    short.animation_data.action, settings.travel, settings.output = take, "root", "strip"
    bpy.ops.bodydouble.bake_take()
    assert action_of(short) is None and len(short.animation_data.nla_tracks) == 1
    np.testing.assert_allclose(joints(short, FRAMES), moving, atol=1e-4)
    np.testing.assert_allclose(vertices(crate, FRAMES), tumbling, atol=1e-4)


def test_a_props_own_action_does_not_cover_its_strip(short):
    crate, frames = add_prop(short, mass=5), range(1, 41)
    key(crate, "location", {30: (0, 0, 0), 40: (3, 0, 0)})
    own = action_of(crate)
    generate()
    played, short.bodydouble.delivery.output = vertices(crate, frames), "strip"
    bpy.ops.bodydouble.bake_take()
    np.testing.assert_allclose(vertices(crate, frames), played, atol=1e-4)
    assert own.use_fake_user


@pytest.mark.parametrize("extrapolation", ["HOLD", "HOLD_FORWARD", "NOTHING"])
def test_a_second_strip_plays_as_its_take_did_beside_the_first(short, extrapolation):
    short.bodydouble.delivery.output = "strip"
    generate()
    bpy.ops.bodydouble.bake_take()
    set_beats(short, ("spin", 30, 36))
    generate()
    short.animation_data.action_extrapolation = extrapolation
    played = joints(short, range(1, 41))
    bpy.ops.bodydouble.bake_take()
    np.testing.assert_allclose(joints(short, range(1, 41)), played, atol=1e-4)


@pytest.mark.parametrize("whose", ["character", "prop"])
def test_a_strip_that_would_not_play_is_refused(short, whose):
    crate = add_prop(short, mass=5)
    generate()
    muted = crate if whose == "prop" else short
    muted.animation_data.use_nla, short.bodydouble.delivery.output = False, "strip"
    before = scene_state(short)
    with pytest.raises(RuntimeError, match=f'"{muted.name}" has its NLA turned off'):
        bpy.ops.bodydouble.bake_take()
    assert scene_state(short) == before


@pytest.mark.parametrize("kind", ["smpl", "rigify"])
def test_fewer_keys_stay_within_the_tolerance_and_keep_the_feet_planted(scene, sent_shot, kind):
    rig, frames = humanoids.build(kind), range(1, 41)
    start = stance(skeleton=bind(rig).skeleton)
    sway = np.sin(np.linspace(0, np.pi, 40))[:, None] ** 2 * (0.06, 0.05, -0.15) - (0, 0, 0.03)
    motion = start.sample(np.zeros(40)).moved(sway)
    for ankle in smpl.ANKLES:
        motion = ik.reach(motion, ankle, np.tile(start.positions[0, ankle], (40, 1)))
    for (name, channel), values in to_channels(rig, bind(rig), motion, np.eye(4)).items():
        key(rig.pose.bones[name], channel, {frame: values[frame - 1] for frame in frames[1:]})
    humanoids.key_pose(rig, motion, 0)
    inbetween()
    before, count = humanoids.joints(rig, frames), sum(map(len, keys_of(rig).values()))
    rig.bodydouble.delivery.use_reduction = True
    bpy.ops.bodydouble.bake_take()

    errors = np.linalg.norm(humanoids.joints(rig, frames) - before, axis=-1)
    assert errors.max() < 0.01 and errors[:, smpl.ANKLES + smpl.TOES].max() < 0.003
    assert sum(map(len, keys_of(rig).values())) < count / 2


def test_a_file_with_a_take_plays_without_the_add_on(short, tmp_path):
    generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    script = (
        "import bpy, os, sys\n"
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\n"
        "rig = bpy.data.objects['Body Double']\n"
        "assert not hasattr(rig, 'bodydouble')\n"
        "bpy.context.scene.frame_set(9)\n"
        "print(*(rig.matrix_world @ rig.pose.bones['head'].head), flush=True)\n"
        "os._exit(0)"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "shot.blend")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    head = [float(part) for part in printed.split()[-3:]]
    np.testing.assert_allclose(head, joints(short, [9])[0, smpl.HEAD], atol=1e-6)


def test_live_the_character_stands_at_its_target_until_the_text_changes(scene, rig):
    bpy.ops.bodydouble.add_live_target()
    bpy.context.view_layer.update()
    steering = begin_steering(rig, request_live(scene, rig).shot)
    walk, wait = steering.shot.beats
    assert (walk.frames[1], wait.text) == (steering.shot.targets[0].frame, "stand still")

    steering.frame, steering.sent, rig.bodydouble.live.text = wait.frames[0], -np.inf, "wave"
    assert steering.revise(rig)
    assert [beat.text for beat in steering.shot.beats] == ["wave"]


def test_live_text_and_target_reach_the_backend_and_the_performance_is_kept(
    scene, short, sent_shot
):
    scene.frame_set(50)
    live = short.bodydouble.live
    bpy.ops.bodydouble.add_live_target()
    before = scene_state(short)
    for keep in (False, True):
        live.text, live.empty.location = "walk", (0, -3, 0)
        bpy.ops.bodydouble.go_live()
        job = session.state.job
        tick_until(lambda job=job: job.previews)
        if not keep:
            bpy.ops.bodydouble.cancel()
            assert scene_state(short) == before

    live.text = "x" * 2000
    tick_until(lambda: session.state.notice)
    live.text, live.empty.location = "run", (2, 1, 0)
    bpy.context.view_layer.update()
    tick_until(lambda: job.steering.place[0] > 1)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    first, last = action_of(short).frame_range
    assert (action_of(short).name, sent_shot().beats[0].text, first) == ("run", "run", 49)
    np.testing.assert_allclose(joints(short, [50, last])[:, 0, :2], [(0, -3), (2, 1)], atol=1e-4)
