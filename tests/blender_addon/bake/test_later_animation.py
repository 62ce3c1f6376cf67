"""What comes after a take plays on, and the take leads into it."""

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bone_matrices,
    generate,
    inbetween,
    joints,
    key,
    largest_step,
    redo_beat,
    scene_state,
    select,
    set_beats,
    tick_until,
    vertices,
)
from posing import block, degrees_between, pose_over, stance
from puppet_backend import puppet_motion

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import is_take, stored_report
from bodydouble.rigs import smpl

LATER = range(40, 51)


@pytest.fixture
def keyed(rig, sent_shot):
    """The animator has keyed frames 40 and 50, and asks for 1 to 12."""
    block(
        rig,
        {0: stance(), 40: stance(0.5, -0.5, 30), 50: stance(0.7, -0.5, 60)},
        smpl.NAMES,
        "BEZIER",
    )
    set_beats(rig, ("spin", 1, 12))
    return rig


@pytest.mark.parametrize("kind", ["keys", "one bone", "strip", "strip past the end", "in-betweens"])
def test_the_take_leads_into_later_animation_which_plays_as_before(scene, keyed, sent_shot, kind):
    if kind in ("one bone", "strip", "strip past the end"):
        keyed.animation_data_clear()
        names = ["head"] if kind == "one bone" else smpl.NAMES
        block(keyed, {40: stance(0.5), 50: stance(0.7, head=(0, 0, 40))}, names, "BEZIER")
    if kind.startswith("strip"):
        keyed.animation_data.nla_tracks.new().strips.new("Later", 40, action_of(keyed))
        keyed.animation_data.action, scene.frame_end = None, 60 if kind == "strip" else 20
    if kind == "in-betweens":
        inbetween()
    before = joints(keyed, LATER)

    for keyed.bodydouble.seed in (0, 1):
        generate()
        sent = sent_shot()
        assert (sent.frames, sent.beats, sent.seed) == ((13, 39), (), keyed.bodydouble.seed)
        np.testing.assert_allclose(joints(keyed, LATER), before, atol=1e-5)
        played = joints(keyed, range(1, 41))
        expected = [*sent.history.positions, *puppet_motion(sent).positions]
        np.testing.assert_allclose(played[:-1], expected, atol=2e-4)
        assert np.linalg.norm(played[11, 0] - played[0, 0]) > 0.4
        assert largest_step(played[[11, 12]]) < 0.03 and largest_step(played[[38, 39]]) < 0.03


def test_with_no_frames_between_the_lead_takes_the_place_of_the_last_ones(keyed, sent_shot):
    set_beats(keyed, ("spin", 1, 39))
    add_target(keyed, frame=30).empty.location = (0.5, -0.7, 0)
    before = joints(keyed, LATER)
    generate()

    sent, report = sent_shot(), stored_report(action_of(keyed))
    assert (sent.frames, sent.beats, sent.targets[0].frame) == ((22, 39), (), 30)
    expected = [*puppet_motion(sent).positions, *before]
    np.testing.assert_allclose(joints(keyed, range(22, 51)), expected, atol=2e-4)
    assert (len(report.targets), report.frames[-1].frame, report.physical) == (1, 21, False)


def test_each_of_a_group_leads_into_its_own_keys_in_each_variation(scene, keyed):
    scene.cursor.location.x = 3
    bpy.ops.bodydouble.add_character()
    other = scene.bodydouble.character
    block(other, {45: stance(3, -0.4)})
    select(keyed, other)
    bpy.ops.bodydouble.group_selected()
    shot = keyed.bodydouble
    shot.engine = "cloc"
    shot.guided.use_range, shot.guided.frame_end, shot.variations = True, 12, 2
    before = joints(keyed, [40]), joints(other, [45])
    generate()

    for _ in range(2):
        for rig, frame, pose in zip((keyed, other), (40, 45), before, strict=True):
            played = joints(rig, [frame - 1, frame])
            assert largest_step(played) < 0.03 and not stored_report(action_of(rig)).spans
            np.testing.assert_allclose(played[1:], pose, atol=1e-5)
        bpy.ops.bodydouble.flip_take()


def test_a_take_that_cannot_lead_on_in_time_is_as_asked_and_is_blended(keyed, sent_shot):
    before = joints(keyed, LATER)
    set_beats(keyed, ("spin", 1, 34))
    add_target(keyed)
    generate()

    played, spans = joints(keyed, range(1, 41)), stored_report(action_of(keyed)).spans
    np.testing.assert_allclose(played[:34], puppet_motion(sent_shot()).positions, atol=2e-4)
    np.testing.assert_allclose(joints(keyed, LATER), before, atol=1e-5)
    hips = played[33:, :1]
    assert largest_step(hips) < 0.3 * np.linalg.norm(hips[-1] - hips[0])
    assert [(span.frames, span.kind) for span in spans] == [((34, 40), "join")]
    turns = bone_matrices(keyed, np.arange(39, 40.1, 0.25))
    assert degrees_between(turns[1:], turns[:-1]).max() < 20


def test_a_live_performance_leaves_later_keys_too(scene, rig, sent_shot):
    block(rig, {2000: stance(0.1), 2010: stance(0.2)})
    before = joints(rig, [2000, 2010])
    scene.frame_set(1)
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: session.state.job.previews)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    assert is_take(action_of(rig))
    np.testing.assert_allclose(joints(rig, [2000, 2010]), before, atol=1e-5)


def test_the_rest_of_a_longer_take_goes_but_a_take_after_it_and_an_edit_stay(rig, sent_shot):
    for first, last in ((1, 20), (1, 10)):
        set_beats(rig, ("spin", first, last))
        generate()
    assert sent_shot().future is None and largest_step(joints(rig, range(10, 22))) == 0

    pose_over(rig, 10)
    edited = joints(rig, [10])
    set_beats(rig, ("spin", 11, 20))
    generate()
    second = joints(rig, range(11, 21))
    set_beats(rig, ("spin", 1, 5))
    generate()
    np.testing.assert_allclose(joints(rig, range(10, 21)), [*edited, *second], atol=1e-5)


def test_a_prop_goes_on_with_its_own_later_keys(rig, sent_shot):
    set_beats(rig, ("spin", 1, 6))
    crate = add_prop(rig, mass=5)
    key(crate, "location", {20: (0, 0, 0), 30: (3, 0, 0)})
    before = vertices(crate, [20, 25, 30])
    generate()
    np.testing.assert_allclose(vertices(crate, [20, 25, 30]), before, atol=1e-5)


EDITS = {
    "typed over the next": ((9, 20), (17, 24), (25, 32)),
    "dragged into the next": ((9, 20), (21, 24), (25, 32)),
    "the others moved too": ((9, 20), (21, 28), (29, 36)),
    "shortened": ((9, 13), (17, 24), (25, 32)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_later_beats_move_with_the_end_of_one_that_is_redone(rig, sent_shot, edit):
    set_beats(rig, ("a", 1, 8), ("b", 9, 16), ("c", 17, 24), ("d", 25, 32))
    shot, crate, by = rig.bodydouble, add_prop(rig, mass=5), EDITS[edit][0][1] - 16
    target = add_target(rig, frame=18)
    generate()
    before, tumbling = joints(rig, range(1, 33)), vertices(crate, range(17, 33))
    for beat, frames in zip(shot.beats[1:], EDITS[edit], strict=True):
        beat.frame_start, beat.frame_end = frames

    for _ in range(2):
        redo_beat(rig, 1)
        played, sent = joints(rig, range(1, 33 + by)), sent_shot()
        assert (sent.frames, sent.targets) == ((9, 16 + by), ())
        expected = [*before[:8], *puppet_motion(sent).positions, *before[16:]]
        np.testing.assert_allclose(played, expected, atol=2e-4)
        np.testing.assert_allclose(vertices(crate, range(17 + by, 33 + by)), tumbling, atol=1e-5)
        listed = [(beat.frame_start - by, beat.frame_end - by) for beat in shot.beats[2:]]
        assert (listed, target.frame - by) == ([(17, 24), (25, 32)], 18)
        report = stored_report(action_of(rig))
        assert [each.frame for each in report.frames] == list(range(1, 33 + by))
        assert report.targets[0].frame == 18 + by


def test_two_beats_are_lengthened_and_then_redone_in_turn(rig, sent_shot):
    set_beats(rig, ("a", 1, 8), ("b", 9, 16), ("c", 17, 24))
    generate()
    ending = joints(rig, range(17, 25))
    set_beats(rig, ("a", 1, 10), ("b", 11, 21), ("c", 22, 29))
    redo_beat(rig, 0)
    redo_beat(rig, 1)
    np.testing.assert_allclose(joints(rig, range(22, 30)), ending, atol=1e-5)


def test_a_cancelled_redo_moves_no_beat(rig, sent_shot):
    set_beats(rig, ("a", 1, 8), ("b", 9, 16))
    generate()
    rig.bodydouble.beats[0].frame_end, rig.bodydouble.active_beat = 12, 0
    before = scene_state(rig)
    bpy.ops.bodydouble.redo_beat()
    bpy.ops.bodydouble.cancel()
    assert scene_state(rig) == before and rig.bodydouble.beats[1].frame_start == 9
