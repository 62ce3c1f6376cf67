"""Panel operators, socket, shipped model, simulator and bake, measured on the baked armature."""

import asyncio
import shutil
from pathlib import Path

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bake_physics,
    generate,
    joints,
    key,
    largest_step,
    set_beats,
    tick_until,
    vertices,
)
from mathutils import Matrix, Quaternion
from posing import stance
from served_model import Stand, serving
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of, all_curves, own_curves
from bodydouble.blender_addon.install import settings
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs

pytestmark = pytest.mark.usefixtures("real_backend")


def test_a_moved_and_turned_character_walks_to_its_target_at_25_fps(scene, rig):
    scene.render.fps, floor = 25, 1.5
    rig.location, rig.rotation_euler.z = (12, -30, floor), np.radians(120)
    set_beats(rig, ("walk forward", 1001, 1100))
    goal = np.array([14.9, -29.2])
    add_target(rig).empty.location = (*goal, floor)
    start = joints(rig, [1000])[0]
    generate()

    baked = joints(rig, range(1000, 1101))
    report = stored_report(rig.animation_data.action)
    miss = np.linalg.norm(baked[-1, smpl.PELVIS, :2] - goal)
    assert miss < 0.10
    assert report.targets[0].error == pytest.approx(miss, abs=0.002)
    assert report.physics == "auto" and not report.fell

    np.testing.assert_allclose(baked[0], start, atol=1e-5)
    assert np.linalg.norm(baked[1] - baked[0], axis=-1).max() < 0.05
    assert (baked[:, smpl.PELVIS, 2] - floor).min() > 0.75

    feet = baked[:, smpl.ANKLES + smpl.TOES]
    lowest = feet[..., 2].min(axis=1) - floor
    assert lowest.min() > -0.01 and np.percentile(lowest, 90) < 0.06
    speeds = np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=-1) * 25
    assert np.median(speeds.min(axis=1)) < 0.07
    left_ahead = (feet[:, 0, :2] - feet[:, 1, :2]) @ (goal - start[smpl.PELVIS, :2]) / 3
    assert len(runs(left_ahead > 0.15)) >= 2 and len(runs(left_ahead < -0.15)) >= 2


def test_the_same_seed_gives_the_same_take_and_another_seed_does_not(rig):
    set_beats(rig, ("walk forward", 1, 36))
    takes = []
    for seed in (3, 3, 4):
        rig.bodydouble.seed = seed
        generate()
        takes.append(joints(rig, range(1, 37)))

    np.testing.assert_allclose(takes[1], takes[0], atol=1e-5)
    assert np.abs(takes[2] - takes[0]).max() > 0.01
    assert len(bpy.data.actions) == 3


def test_hand_keyed_motion_is_made_physical_and_a_falling_prop_is_baked(scene, rig):
    rig.location, floor = (3, 4, 2), 2
    elbow = rig.pose.bones["left_elbow"]
    straight = elbow.rotation_quaternion.copy()
    bent = straight @ Quaternion((1, 0, 0), 1.2)
    key(elbow, "rotation_quaternion", {1: straight, 8: straight, 26: bent, 50: straight})
    crate = add_prop(rig, mass=3, size=0.3, location=(4.5, 4, floor + 1.15))
    crate.data.transform(Matrix.Translation((0.5, 0, 0)))
    shot = rig.bodydouble
    shot.use_range, shot.frame_start, shot.frame_end = True, 5, 45
    original, keyed = rig.animation_data.action, joints(rig, range(1, 51))
    bake_physics()

    baked, report = joints(rig, range(1, 51)), stored_report(rig.animation_data.action)
    assert rig.animation_data.action != original and original.use_fake_user
    assert not report.fell and report.assist_peak == 0
    errors = np.linalg.norm(baked - keyed, axis=-1)
    assert errors[:4].max() < 1e-5 and errors[45:].max() < 1e-5
    assert 1e-4 < errors[4:45].mean() < 0.035
    assert errors[[4, 5, 43, 44]].max() < 1e-3 and not report.physical
    assert np.linalg.norm(baked[25, smpl.WRISTS[0]] - baked[4, smpl.WRISTS[0]]) > 0.2

    corners = vertices(crate, [1, 5, 11, 30, 50])
    bottom = corners[..., 2].min(axis=1) - floor
    assert bottom == pytest.approx([1, 1, 1 - 9.81 / 2 * 0.25**2, 0, 0], abs=0.02)
    np.testing.assert_allclose(corners[-1, :, :2], corners[0, :, :2], atol=0.03)


def test_a_real_fall_leaves_the_original_assigned(scene, rig):
    key(rig.pose.bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 30: (1, 0, 0.2, 0)})
    crate = add_prop(rig, mass=3, size=0.3, location=(2, 0, 1))
    scene.frame_set(3)
    bpy.ops.bodydouble.add_push()
    rig.bodydouble.pushes[0].newtons = 900
    original, keyed = rig.animation_data.action, joints(rig, range(1, 31))
    bake_physics()

    assert rig.animation_data.action == original
    np.testing.assert_array_equal(joints(rig, range(1, 31)), keyed)
    assert vertices(crate, [30])[..., 2].min() == pytest.approx(0.85)
    assert "fall" in [span.kind for span in stored_report(rig.bodydouble.fallen).spans]

    bpy.ops.bodydouble.show_fall()
    assert rig.animation_data.action.name.endswith("(fell)")
    head = joints(rig, range(1, 31))[:, smpl.NAMES.index("head")]
    assert head[:, 1].min() < -0.5 and head[:, 2].min() < 0.5
    assert vertices(crate, [30])[..., 2].min() == pytest.approx(0, abs=0.02)


def test_a_limp_range_drops_the_character_and_its_take_is_assigned(scene, rig):
    key(rig.pose.bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 48: (1, 0, 0.2, 0)})
    scene.frame_set(4)
    bpy.ops.bodydouble.add_limp()
    rig.bodydouble.limps[0].protect = True
    assert "Whole body, 100% 4 to 250" in sidebar()
    bake_physics()

    head = joints(rig, [3, 48])[:, smpl.HEAD, 2]
    assert head[0] > 1.4 and head[1] < 0.5
    assert not rig.bodydouble.fallen and not stored_report(action_of(rig)).fell
    bpy.ops.bodydouble.remove_limp()
    assert not rig.bodydouble.limps


def test_nothing_is_downloaded_unless_blender_may_go_online(rig, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    bpy.context.preferences.system.use_online_access = False
    # An action's own name is read without the text encoder.
    set_beats(rig, ("she wanders off toward the far hills", 1, 24))
    bpy.ops.bodydouble.generate()
    tick_until()

    assert "Allow Online Access" in session.state.notice.text
    assert not list(tmp_path.rglob("*.safetensors"))


def test_one_beat_is_redone_between_two_that_stay(rig):
    set_beats(rig, ("walk forward", 1, 24), ("walk forward", 25, 54), ("stand still", 55, 72))
    rig.bodydouble.physics = "off"
    generate()
    before, rig.bodydouble.active_beat = joints(rig, range(1, 73)), 1
    bpy.ops.bodydouble.redo_beat()
    tick_until()

    after, kept = joints(rig, range(1, 73)), np.r_[:24, 54:72]
    np.testing.assert_array_equal(after[kept], before[kept])
    assert np.abs(after - before).max() > 0.02
    jolts = np.linalg.norm(np.diff(after, 2, axis=0), axis=-1).max(axis=1)
    assert jolts[np.r_[21:26, 51:56]].max() < 1.5 * np.percentile(jolts, 95)


def test_live_the_character_heads_for_a_target_that_is_dragged(scene):
    rig = humanoids.build("unreal")
    rig.bodydouble.physics = "off"
    bpy.ops.bodydouble.add_live_target()
    bpy.ops.bodydouble.go_live()
    steering = session.state.job.steering
    tick_until(lambda: steering.frame > 24)
    dragged, rig.bodydouble.live.empty.location = steering.frame, (1.5, -1.5, 0)
    bpy.context.view_layer.update()
    tick_until(lambda: steering.frame > dragged + 100)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    last = int(rig.animation_data.action.frame_range[1])
    before, after = humanoids.joints(rig, [dragged, last])[:, smpl.PELVIS, :2]
    assert abs(before[0]) < 0.2 and before[1] < -0.2
    assert np.linalg.norm(after - (1.5, -1.5)) < 0.3 and last < 300


def test_live_a_crate_is_seen_to_fall_and_cancelling_puts_it_back(scene):
    rig = humanoids.build("unreal")
    crate = add_prop(rig, mass=5, size=0.4, location=(3, 0, 1.5))
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: crate.location.z < 0.25)
    assert session.state.job is not None
    bpy.ops.bodydouble.cancel()
    assert crate.location[:] == (3, 0, 1.5)


def test_the_model_that_is_picked_makes_the_take(rig, monkeypatch, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "backend/fixtures/weights_v1.zip", tmp_path)
    rig.bodydouble.engine = "cloc"
    add_target(rig, frame=6)
    generate()
    shipped = joints(rig, [6])
    monkeypatch.setitem(settings._DEFAULTS, "model", str(tmp_path / "cloc.safetensors"))
    generate()
    assert np.abs(joints(rig, [6]) - shipped).max() > 0.05


def test_isaac_gym_is_chosen_in_the_panel_and_named_in_the_preferences(
    rig, monkeypatch, gym_python
):
    rig.bodydouble.simulator = "isaacgym"
    assert "never been run on a real Isaac Gym" in sidebar()
    add_target(rig, frame=60).empty.location = (0, -1, 0)
    bpy.ops.bodydouble.generate()
    tick_until()
    assert "Isaac Gym Python" in session.state.notice.text and not bpy.data.actions

    monkeypatch.setitem(settings._DEFAULTS, "isaac_python", str(gym_python))
    generate()
    assert joints(rig, [60])[0, smpl.PELVIS, :2] == pytest.approx((0, -1), abs=0.15)


def test_a_real_walk_is_baked_with_fewer_keys_to_a_strip(scene):
    rig, frames = humanoids.build("mixamo"), range(1, 37)
    set_beats(rig, ("walk forward", 1, 36))
    rig.bodydouble.physics = "off"
    generate()
    walked, take = humanoids.joints(rig, frames), action_of(rig)
    count = sum(len(curve.keyframe_points) for curve in own_curves(rig))
    rig.bodydouble.delivery.use_reduction, rig.bodydouble.delivery.output = True, "strip"
    bpy.ops.bodydouble.bake_take()

    assert action_of(rig) is None and take.use_fake_user
    assert sum(len(c.keyframe_points) for c in all_curves(rig.animation_data)) < 0.8 * count
    assert walked[-1, smpl.PELVIS, 1] < -0.5
    assert np.linalg.norm(humanoids.joints(rig, frames) - walked, axis=-1).max() < 0.02


def test_a_walk_is_walked_and_then_leads_back_to_keys_that_come_later(scene):
    rig = humanoids.build("mixamo")
    skeleton, rig.bodydouble.physics = bind(rig).skeleton, "off"
    for frame, turn in ((72, 0), (90, 20)):
        humanoids.key_pose(rig, stance(0, 0, turn, skeleton), frame)
    before = humanoids.joints(rig, range(72, 91))
    set_beats(rig, ("walk forward", 1, 24))
    generate()

    played = humanoids.joints(rig, range(1, 91))
    np.testing.assert_allclose(played[71:], before, atol=1e-5)
    assert played[23, smpl.PELVIS, 1] < -0.3
    assert largest_step(played[70:74]) < 0.6 * largest_step(played[:24])
    feet = np.linalg.norm(np.diff(played[:72, smpl.ANKLES], axis=0), axis=-1).min(axis=1)
    assert np.median(feet) * 24 < 0.25


def test_live_another_makers_rig_follows_an_arrow_through_a_push(scene):
    rig = humanoids.build("vrm")
    bpy.ops.bodydouble.add_live_arrow()
    rig.bodydouble.live.newtons = 60
    bpy.ops.bodydouble.go_live()
    steering = session.state.job.steering
    tick_until(lambda: steering.frame > 12)
    assert bpy.ops.bodydouble.push_live() == {"FINISHED"}
    (push,) = steering.shot.pushes
    tick_until(lambda: steering.frame > push.frame + 36)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    report = stored_report(action_of(rig))
    x, y = humanoids.joints(rig, [push.frame + 36])[0, smpl.PELVIS, :2]
    assert report.physics != "off" and not report.fell
    assert y < -0.8 and abs(x) < 0.5


def test_takes_along_a_path_are_compared_and_discarded_on_another_makers_rig(scene):
    rig, frames = humanoids.build("ik"), range(1, 49, 4)
    shot = rig.bodydouble
    shot.physics, shot.variations = "off", 3
    set_beats(rig, ("walk forward", 1, 48))
    bpy.ops.bodydouble.add_path(kind="curve")
    curve = shot.paths[0].empty
    end = curve.matrix_world @ curve.data.splines[0].bezier_points[-1].co
    generate()

    shown = humanoids.joints(rig, frames)
    bpy.ops.bodydouble.flip_take()
    other = humanoids.joints(rig, frames)
    assert len(shot.takes) == 3 and np.abs(other - shown).max() > 0.01
    assert humanoids.joints(rig, [48])[0, smpl.PELVIS, :2] == pytest.approx(end[:2], abs=0.15)

    shot.beats.clear()
    bpy.ops.bodydouble.recall_shot()
    assert [beat.text for beat in shot.beats] == ["walk forward"]
    bpy.ops.bodydouble.discard_others()
    assert len(shot.takes) == 1
    np.testing.assert_allclose(humanoids.joints(rig, frames), other, atol=1e-6)


def test_a_shot_goes_through_a_motionmcp_server_and_can_be_cancelled(rig, backend, monkeypatch):
    rig.bodydouble.engine = "motionmcp"
    set_beats(rig, ("walk forward", 1, 60))
    add_target(rig).empty.location = (0.3, -1.5, 0)
    with serving(stand := Stand(backend)) as (address, _):
        monkeypatch.setitem(settings._DEFAULTS, "motionmcp", address)
        stand.before = lambda: asyncio.sleep(600)
        bpy.ops.bodydouble.generate()
        tick_until(lambda: stand.requests)
        bpy.ops.bodydouble.cancel()
        # The backend makes one take at a time, so this one waits unless the other has ended.
        stand.before = None
        generate()
    report = stored_report(action_of(rig))
    assert report.engine == "motionmcp" and report.physical and report.targets[0].met
    assert np.linalg.norm(joints(rig, [60])[0, 0, :2] - (0.3, -1.5)) < 0.1
    assert "127.0.0.1" not in action_of(rig).bodydouble.shot + action_of(rig).bodydouble.report
