"""Bake Physics against the puppet: what is sent, what is kept, and what the overlays show."""

import json

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    bake_physics,
    generate,
    joints,
    key,
    largest_step,
    scene_state,
    set_beats,
    tick_until,
)
from puppet_backend import ENDLESS_SEED, FALL_SEED, puppet_motion

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import all_curves
from bodydouble.blender_addon.job import Playback
from bodydouble.blender_addon.ui import overlay_shapes
from bodydouble.bridge.take import Chunk
from bodydouble.rigs import smpl

FRAMES = range(1, 61)


@pytest.fixture
def keyed(scene, rig, sent_shot):
    scene.frame_end = 60
    key(rig.pose.bones["pelvis"], "location", {1: (0, 0, 0), 8: (0, 0, 0.1), 50: (1, 0, 2)})
    key(rig.pose.bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 25: (0.8, 0, 0.6, 0)})
    return rig


@pytest.mark.parametrize("kind", ["keys", "cycles", "linear", "nla", "object"])
def test_the_range_is_sent_as_it_plays_and_other_frames_are_kept(keyed, sent_shot, kind):
    animation, shot = keyed.animation_data, keyed.bodydouble
    original = animation.action
    for curve in all_curves(animation):
        if kind == "cycles":
            curve.modifiers.new("CYCLES")
        if kind == "linear":
            curve.extrapolation = curve.keyframe_points[-2].interpolation = "LINEAR"
            curve.keyframe_points[-1].interpolation = "LINEAR"
    if kind == "nla":
        animation.nla_tracks.new().strips.new("Earlier", 1, original)
        animation.action = original = None
    if kind == "object":
        key(keyed, "location", {1: (0, 0, 0), 40: (3, 1, 0)})
    shot.use_range, shot.frame_start, shot.frame_end = True, 20, 35
    before = joints(keyed, FRAMES)
    bake_physics()

    sent, expected = sent_shot(), before.copy()
    assert (sent.frames, sent.physics, sent.beats) == ((20, 35), "auto", ())
    np.testing.assert_allclose(sent.motion.positions, before[19:35], atol=1e-4)
    expected[19:35] = puppet_motion(sent).positions
    np.testing.assert_allclose(joints(keyed, FRAMES), expected, atol=2e-4)
    assert animation.action.name.endswith(" (physics)")

    # The take keyed bones that the original does not, so their own pose has to come back too.
    joints(keyed, [30])
    animation.action = original
    np.testing.assert_allclose(joints(keyed, FRAMES), before, atol=1e-6)


def test_the_whole_action_is_the_default_and_a_fall_changes_nothing(scene, keyed, sent_shot):
    keyed.bodydouble.seed = FALL_SEED
    scene.frame_set(12)
    keyed.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    before = scene_state(keyed)
    bake_physics()

    after = scene_state(keyed)
    assert sent_shot().frames == (1, 50)
    assert len(after.pop("actions")) == len(before.pop("actions")) + 1
    assert after == before
    assert keyed.bodydouble.fallen.name.endswith(" (physics) (fell)")
    assert overlay_shapes.timeline_bands(keyed) == [
        overlay_shapes.Band((44.5, 50.5), overlay_shapes.RED)
    ]
    assert overlay_shapes.viewport_lines(scene, keyed) == [] and not scene.timeline_markers


def test_baking_a_bake_does_not_widen_the_range(keyed, sent_shot):
    for _ in range(2):
        bake_physics()
        assert sent_shot().frames == (1, 50)


def test_cancelling_leaves_the_scene_as_it_was(keyed):
    keyed.bodydouble.seed = ENDLESS_SEED
    before = scene_state(keyed)
    bpy.ops.bodydouble.bake_physics()
    tick_until(lambda: session.state.job.previews)
    bpy.ops.bodydouble.cancel()

    assert scene_state(keyed) == before


def test_a_bone_that_is_moved_on_any_frame_is_refused(keyed):
    key(keyed.pose.bones["left_hip"], "location", {1: (0, 0, 0), 9: (0.2, 0, 0), 20: (0, 0, 0)})
    with pytest.raises(RuntimeError, match='"left_hip" is moved'):
        bpy.ops.bodydouble.bake_physics()


def test_the_preview_starts_again_with_a_final_takes_second_pass():
    playback, second = Playback(), smpl.standing().sample(np.zeros(16))
    for start, x in ((0, 1), (0.5, 1), (1, 1), (0, 2), (0.5, 2)):
        playback.add(Chunk(second.moved((x, 0, 0)), start, 0))

    assert playback.advance(0.1).root[0, 0] == pytest.approx(2)


def test_the_preview_plays_on_where_a_take_goes_back_to_frames_that_are_still_to_come():
    playback, half = Playback(), smpl.standing().sample(np.zeros(15))
    for start, x in ((0, 1), (0.5, 1), (0.5, 2)):
        playback.add(Chunk(half.moved((x, 0, 0)), start, 0))

    assert [playback.advance(0.3).root[0, 0] for _ in range(2)] == pytest.approx([1, 2])


@pytest.mark.parametrize("chosen", ["off", "preview", "final"])
def test_only_auto_lets_a_bake_use_assist(keyed, sent_shot, chosen):
    keyed.bodydouble.physics = chosen
    bake_physics()
    assert sent_shot().physics == "final"


def test_balance_is_drawn_on_the_body_without_parsing_again(scene, rig, sent_shot, monkeypatch):
    def drawn():
        return {lines.name: lines.ends for lines in overlay_shapes.viewport_lines(scene, rig)}

    rig.location = (1, 2, 3)
    set_beats(rig, ("spin", 11, 30))
    generate()
    assert list(drawn()) == ["path"]
    monkeypatch.setattr(json, "loads", None)

    for rig.location.z, rig.rotation_euler.z in ((3, 0), (5, 1)):
        # The puppet reports the pelvis as the centre of mass, and the left toes as touching.
        body = joints(rig, range(11, 21))
        np.testing.assert_allclose(drawn()["path"][:10, 0], body[:, 0], atol=1e-4)
        x, y, z = body[-1, 0]
        np.testing.assert_allclose(drawn()["centre"].mean(axis=(0, 1)), (x, y, z), atol=1e-4)
        np.testing.assert_allclose(drawn()["drop"][0, 1], (x, y, rig.location.z), atol=1e-4)
        np.testing.assert_allclose(drawn()["contacts"].mean(axis=(0, 1)), body[-1, 10], atol=1e-4)
    scene.bodydouble.show_balance = False
    assert drawn() == {}


def test_a_seats_front_edge_has_an_arrow(scene, rig):
    beat = rig.bodydouble.beats[0]
    beat.task = "sit"
    beat.prop = add_prop(rig, size=0.5, location=(2, 0, 0.25), rotation=(0, 0, np.pi / 2))

    (lines,) = overlay_shapes.viewport_lines(scene, rig)
    edge, shaft = lines.ends[:2]
    np.testing.assert_allclose(edge, [(2.25, -0.25, 0.5), (2.25, 0.25, 0.5)], atol=1e-6)
    np.testing.assert_allclose(shaft, [(2.25, 0, 0.5), (2.85, 0, 0.5)], atol=1e-6)


def test_the_last_simulated_pose_holds_where_nothing_follows(keyed, sent_shot):
    bake_physics()
    assert not sent_shot().snap and largest_step(joints(keyed, range(50, 54))) == 0
