"""Editable curves, the adjustment layer and planting the feet again, as Blender plays them."""

from dataclasses import replace

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import key
from mathutils import Quaternion, Vector
from posing import block, keys_of, stance
from puppet_backend import puppet_inbetweens
from sidebar import press, sidebar

from bodydouble.blender_addon.bake.bezier import fit
from bodydouble.blender_addon.bake.footing import contacts, planted_feet
from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.blender import keyframes
from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.properties.take import store_report, stored_report
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.requests.inbetween import request_inbetweens
from bodydouble.blender_addon.takes.playing import play
from bodydouble.bridge.report import Report
from bodydouble.bridge.take import Take
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

FRAMES = range(1, 49)


def walking(kind):
    rig = humanoids.build(kind.split()[0])
    if kind == "rigify swapped":
        humanoids.set_rigify(rig, "thigh", IK_FK=1.0)
        humanoids.set_rigify(rig, "upper_arm", IK_FK=0.0)
        for bone in rig.pose.bones:
            bone.rotation_mode = "YZX" if "_fk" in bone.name else bone.rotation_mode
    return rig, planted_feet(humanoids.perform(rig, frames=len(FRAMES)))


def make_editable(rig):
    rig.bodydouble.delivery.use_reduction = True
    assert bpy.ops.bodydouble.bake_take() == {"FINISHED"}


def count(rig):
    return sum(len(curve.keyframe_points) for curve in own_curves(rig))


def frames_of(rig, bone):
    curves = [c for c in own_curves(rig) if f'"{bone}"' in c.data_path]
    return {frame for curve in curves for frame in keyframes.points(curve)[:, 0].tolist()}


def slips(now, before, planted):
    errors = np.nan_to_num(np.linalg.norm(now - before, axis=-1))
    return np.maximum(errors[:, smpl.ANKLES], errors[:, smpl.TOES])[planted].max()


@pytest.mark.parametrize("kind", ["smpl", "mixamo", "ik", "rigify", "rigify swapped"])
def test_few_bezier_keys_keep_every_joint_and_the_planted_feet(scene, kind):
    rig, planted = walking(kind)
    before, dense = humanoids.joints(rig, FRAMES), count(rig)
    make_editable(rig)

    after = humanoids.joints(rig, FRAMES)
    assert np.nanmax(np.linalg.norm(after - before, axis=-1)) < 0.01
    assert slips(after, before, planted) < 0.003 and count(rig) < dense / 3
    kinds = np.concatenate([keyframes.field(curve, "interpolation") for curve in own_curves(rig)])
    assert np.mean(kinds == keyframes.BEZIER) > 0.6
    if kind == "smpl":
        assert frames_of(rig, "left_hip") == frames_of(rig, "left_knee")
        assert frames_of(rig, "left_hip") >= {*(np.flatnonzero(contacts(planted))[1:] + 1)}
        assert frames_of(rig, "left_shoulder") == frames_of(rig, "left_wrist")
        assert not frames_of(rig, "left_hand")
        # The arms swing as sin((frame - 1) / 5).
        keyed = np.array([*frames_of(rig, "left_shoulder")])
        assert np.abs(keyed[:, None] - [8.9, 24.6, 40.3]).min(axis=0).max() < 1.5


@pytest.mark.parametrize("kind", ["smpl", "rigify"])
def test_root_motion_is_fitted_with_the_rest(scene, kind):
    rig, planted = walking(kind)
    before, dense = humanoids.joints(rig, FRAMES), count(rig)
    rig.bodydouble.delivery.travel = "root"
    make_editable(rig)
    after = humanoids.joints(rig, FRAMES)
    assert np.linalg.norm(after - before, axis=-1).max() < 0.01
    assert slips(after, before, planted) < 0.003 and count(rig) < dense / 2


def test_the_animators_keys_stay_exactly_and_so_does_their_other_animation(scene):
    rig = humanoids.build("smpl")
    poses = {1: stance(), 20.5: stance(0.1, left_elbow=(0, 0, -70)), 40: stance(0, -0.2, 30)}
    block(rig, poses, interpolation="BEZIER")
    head = rig.pose.bones["head"]
    key(head, "rotation_quaternion", {55: (0.9, 0.4, 0, 0), 70: (1, 0, 0, 0)})
    theirs, settings = keys_of(rig), rig.bodydouble.inbetween
    settings.use_range, settings.frame_start, settings.frame_end = True, 1, 40
    request = request_inbetweens(bpy.context.scene, rig)
    report = Report(False, False, 0, 0, (), (), "dip", "off", 0)
    bake(bpy.context.scene, request, {0: Take(puppet_inbetweens(request.shot), report)})
    before, later = humanoids.joints(rig, range(1, 41)), humanoids.matrices(rig, range(40, 71))
    make_editable(rig)

    now = keys_of(rig)
    assert all(each in now[name] for name, keys in theirs.items() for each in keys)
    assert count(rig) < 4 * sum(map(len, theirs.values()))
    assert np.linalg.norm(humanoids.joints(rig, range(1, 41)) - before, axis=-1).max() < 0.01
    np.testing.assert_allclose(humanoids.matrices(rig, range(40, 71)), later, atol=1e-5)


def test_a_fit_keeps_holds_flat_and_its_keys_grow_with_the_length():
    def keys_for(seconds):
        times = np.arange(30.0 * seconds)
        values = np.maximum(np.sin(times / 9), 0)[:, None] ** 2
        fitted = fit(times, values, np.array([100.0]), np.zeros(len(times), bool))
        assert np.abs(fitted.played - values).max() <= 0.01
        return len(fitted.times)

    assert keys_for(80) == pytest.approx(10 * keys_for(8), rel=0.3)
    times, needed = np.arange(30.0), np.arange(30) == 15
    ramp = fit(times, np.maximum(times - 15, 0)[:, None], np.array([1.0]), needed)
    assert not ramp.played[:16].any()


def lower_hips(rig, frames):
    """By 6 cm, to one side and with a turn, as an animator keys it."""
    hips = rig.pose.bones["torso" if "torso" in rig.pose.bones else "pelvis"]
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        hips.location += hips.bone.matrix_local.to_3x3().inverted() @ Vector((0.02, 0, -0.06))
        hips.rotation_quaternion @= Quaternion((0, 1, 0), 0.1)
        hips.keyframe_insert("location")
        hips.keyframe_insert("rotation_quaternion")


@pytest.mark.parametrize("kind", ["smpl", "rigify swapped"])
def test_a_layer_adds_to_the_take_and_the_feet_are_planted_again_in_it(scene, kind):
    rig, planted = walking(kind)
    take, before, keys = action_of(rig), humanoids.joints(rig, FRAMES), count(rig)
    assert bpy.ops.bodydouble.add_adjustment() == {"FINISHED"}
    layer = action_of(rig)
    np.testing.assert_allclose(humanoids.joints(rig, FRAMES), before, atol=1e-5)
    lower_hips(rig, [10])
    lowered = humanoids.joints(rig, FRAMES)
    assert (lowered - before)[:, smpl.HIPS, 2].mean(axis=1) == pytest.approx(-0.06, abs=0.01)

    assert bpy.ops.bodydouble.plant_feet() == {"FINISHED"}
    after = humanoids.joints(rig, FRAMES)
    assert slips(after, before, planted) < 0.003
    np.testing.assert_allclose(after[:, smpl.WRISTS], lowered[:, smpl.WRISTS], atol=1e-4)
    with pytest.raises(InputError, match="Merge Layer"):
        request_generate(scene, rig)

    play(rig, take)
    assert count(rig) == keys and not rig.animation_data.nla_tracks
    np.testing.assert_allclose(humanoids.joints(rig, FRAMES), before, atol=1e-5)
    play(rig, layer)
    assert bpy.ops.bodydouble.merge_adjustment() == {"FINISHED"}
    assert not rig.animation_data.nla_tracks and len(rig.bodydouble.takes) == 2
    np.testing.assert_allclose(humanoids.joints(rig, FRAMES), after, atol=1e-4)


def test_a_layer_over_editable_curves_is_merged_into_editable_curves(scene):
    rig, planted = walking("smpl")
    make_editable(rig)
    keys, report = count(rig), stored_report(action_of(rig))
    store_report(action_of(rig), replace(report, physics="auto", physical=True))
    bpy.ops.bodydouble.add_adjustment()
    lower_hips(rig, [11])
    bpy.ops.bodydouble.plant_feet()
    before = humanoids.joints(rig, FRAMES)
    assert "Generate" not in sidebar("character")
    press("Merge Layer")
    after = humanoids.joints(rig, FRAMES)
    assert count(rig) < 1.5 * keys and not stored_report(action_of(rig)).physical
    assert np.linalg.norm(after - before, axis=-1).max() < 0.01
    assert slips(after, before, planted) < 0.003
    np.testing.assert_allclose(after[10, smpl.PELVIS], before[10, smpl.PELVIS], atol=1e-5)


def test_feet_are_planted_again_after_an_edit_of_the_curves(scene):
    rig, planted = walking("smpl")
    with pytest.raises(RuntimeError, match="Nothing records"):
        bpy.ops.bodydouble.plant_feet()
    before = humanoids.joints(rig, FRAMES)
    make_editable(rig)
    lower_hips(rig, sorted(map(int, frames_of(rig, "pelvis")))[3:7])
    assert slips(humanoids.joints(rig, FRAMES), before, planted) > 0.04
    bpy.ops.bodydouble.plant_feet()
    assert slips(humanoids.joints(rig, FRAMES), before, planted) < 0.003


def test_a_foot_in_ik_that_was_moved_is_held_still_where_it_now_is(scene):
    rig = humanoids.build("rigify")
    humanoids.perform(rig, lambda own, frames: stance(skeleton=own).sample(np.zeros(frames)), 21)
    start = humanoids.joints(rig, [1])[0, smpl.ANKLES[0]]
    bpy.ops.bodydouble.add_adjustment()
    foot = rig.pose.bones["foot_ik.L"]
    home = foot.location.copy()
    key(foot, "location", {1: home, 21: home + Vector((0, 0, 0.08))})
    bpy.ops.bodydouble.plant_feet()
    moved = humanoids.joints(rig, range(1, 22))[:, smpl.ANKLES[0]] - start
    assert np.ptp(moved, axis=0).max() < 0.003
    assert np.linalg.norm(moved[0]) == pytest.approx(0.04, abs=0.005)
