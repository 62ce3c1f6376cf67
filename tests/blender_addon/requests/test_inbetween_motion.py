"""In-between through the socket and the shipped models, measured on the baked armature."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_target,
    bone_matrices,
    generate,
    inbetween,
    joints,
    key,
    set_beats,
    tick_until,
)
from posing import (
    assert_same_poses,
    block,
    degrees_between,
    five_poses,
    keys_of,
    move_keys,
    pose_over,
    stance,
)

from bodydouble.backend.evaluation.measures import pop
from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.rigging.binding import bind, to_motion
from bodydouble.blender_addon.ui.report import summary_lines
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

pytestmark = pytest.mark.usefixtures("real_backend")


def baked_pop(rig, frames, keys):
    motion = to_motion(bind(rig), bone_matrices(rig, frames), bpy.context.scene.render.fps)
    return pop(motion, [frame - frames[0] for frame in keys])


@pytest.mark.parametrize("fps", [24, 30])
def test_stepped_poses_are_met_with_no_step_a_still_hold_and_a_planted_foot(scene, rig, fps):
    scene.render.fps, poses = fps, five_poses()
    block(rig, poses)
    keyed = bone_matrices(rig, poses)
    inbetween()

    assert_same_poses(bone_matrices(rig, poses), keyed)
    baked = joints(rig, range(1, 86))
    assert baked_pop(rig, range(1, 86), poses) < 1.5
    assert np.linalg.norm(np.diff(baked[:, 0], axis=0), axis=-1).max() < 2 / fps
    assert np.abs(baked[18:31] - baked[18]).max() < 1e-4
    foot = baked[:31, [smpl.ANKLES[0], smpl.TOES[0]]]
    assert np.linalg.norm(foot - foot[0], axis=-1).max() < 0.005
    assert "Keys met: 5 of 5." in [
        line.text for line in summary_lines(stored_report(action_of(rig)))
    ]

    before = bone_matrices(rig, range(1, 32))
    move_keys(rig, 67, 62)
    inbetween()
    np.testing.assert_array_equal(bone_matrices(rig, range(1, 32)), before)
    assert_same_poses(bone_matrices(rig, [1, 19, 31, 62, 85]), keyed)
    assert baked_pop(rig, range(1, 86), [31, 62]) < 1.5


def test_keys_far_apart_and_far_from_the_origin_then_a_key_in_the_middle_of_that_walk(rig):
    block(rig, {1001: stance(200, -300, 10), 1073: stance(201.8, -302.4, 100)})
    keyed, frames = bone_matrices(rig, [1001, 1073]), range(1001, 1074)
    inbetween()
    assert_same_poses(bone_matrices(rig, [1001, 1073]), keyed)
    assert baked_pop(rig, frames, [1001, 1073]) < 1.5
    ankles = joints(rig, frames)[:, smpl.ANKLES]
    assert np.median(np.linalg.norm(np.diff(ankles, axis=0), axis=-1).min(axis=1)) * 24 < 0.25

    pose_over(rig, 1037, "right_shoulder", (1, 0, 0, 0))
    posed = bone_matrices(rig, [1037])
    for rig.bodydouble.seed in (0, 1):
        inbetween()
        assert_same_poses(bone_matrices(rig, [1037]), posed)
        assert baked_pop(rig, frames, [1037]) < 1.5
    assert {len(rows) for rows in keys_of(rig).values()} == {3}


def test_keys_too_far_apart_for_their_frames_are_flagged_before_generating(rig):
    block(rig, {1: stance(), 9: stance(y=-2.2)})
    bpy.ops.bodydouble.inbetween()

    (span,) = session.state.timing[rig.session_uid]
    assert span.frames == (1, 9) and "6.6 m/s" in span.text
    assert len(bpy.data.actions) == 1
    tick_until()
    assert span in stored_report(action_of(rig)).spans


def test_keys_that_differ_only_in_forearm_roll_and_head_turn(rig):
    block(rig, {1: stance(), 21: stance(left_elbow=(100, 0, 0), head=(0, 0, 60))})
    keyed = bone_matrices(rig, [1, 21])
    inbetween()

    baked = bone_matrices(rig, range(1, 22))
    assert_same_poses(baked[[0, -1]], keyed)
    for joint, whole in ((smpl.ELBOWS[0], 100), (smpl.HEAD, 60)):
        turned = degrees_between(baked[0, joint], baked[:, joint])
        assert (
            0.15 * whole < turned[10] < 0.85 * whole and np.abs(np.diff(turned)).max() < whole / 6
        )
    assert np.ptp(baked[..., :3, 3][:, smpl.ANKLES], axis=0).max() < 0.005


@pytest.mark.parametrize("kind", ["smpl", "mixamo", "rigify", "unreal", "vrm", "smplx", "ik"])
def test_a_pin_for_each_limb_in_turn_is_met_or_reported_on_any_rig(scene, kind):
    rig = humanoids.build(kind)
    skeleton = bind(rig).skeleton
    start, end = stance(skeleton=skeleton), stance(0, -0.3, 20, skeleton, spine1=(15, 0, 0))
    humanoids.key_pose(rig, start, 1)
    humanoids.key_pose(rig, end, 61)
    keyed = humanoids.matrices(rig, [1, 61])
    pins = {"left_wrist": (13, 0.3), "right_wrist": (25, 0.3), "left_foot": (37, 0.15)}
    pins["right_foot"] = (49, 0.15)
    for joint, (frame, lift) in pins.items():
        place = start.positions[0, smpl.NAMES.index(joint)] + (0, -0.25, lift)
        add_target(rig, joint, frame=frame).empty.location = place
    inbetween()

    there = ~np.isnan(keyed[0, :, 0, 0])
    assert_same_poses(humanoids.matrices(rig, [1, 61])[:, there], keyed[:, there])
    report = stored_report(action_of(rig))
    for target, result in zip(rig.bodydouble.targets, report.targets, strict=True):
        baked = humanoids.joints(rig, [target.frame])[0, smpl.NAMES.index(target.joint)]
        miss = np.linalg.norm(baked - target.empty.location)
        assert result.error == pytest.approx(miss, abs=0.01)
        assert result.met or any(result.name in span.text for span in report.spans)
    assert sum(result.met for result in report.targets) >= 3


@pytest.mark.parametrize("kind", ["rigify", "ik"])
def test_a_key_on_an_ik_control_alone_is_met_in_the_world(scene, kind):
    rig = humanoids.build(kind)
    skeleton = bind(rig).skeleton
    humanoids.key_pose(rig, stance(skeleton=skeleton), 1)
    humanoids.key_pose(rig, stance(0, -0.2, 0, skeleton), 31)
    scene.frame_set(16)
    foot = rig.pose.bones["foot_ik.L" if kind == "rigify" else "ik_foot.L"]
    lifted = foot.matrix.copy()
    lifted.translation.z += 0.25
    foot.matrix = lifted
    foot.keyframe_insert("location")
    keyed = humanoids.joints(rig, [16])[0, smpl.ANKLES[0]]
    inbetween()

    ankle = humanoids.joints(rig, range(1, 32))[:, smpl.ANKLES[0]]
    assert np.linalg.norm(ankle[15] - keyed) < 0.001
    assert np.linalg.norm(np.diff(ankle, 2, axis=0), axis=-1)[12:17].max() < 0.03


def test_a_wrist_follows_a_moving_parented_empty_on_time(rig):
    block(rig, {1: stance(), 61: stance(head=(0, 0, 20))})
    cart = add_empty("Cart")
    key(cart, "location", {21: (0, 0, 0), 33: (-0.1, 0, 0.3), 45: (0.1, 0, 0)})
    target = add_target(rig, "left_wrist", frame=45, is_moving=True, frame_start=21)
    target.empty.parent, target.empty.location = cart, (0.25, -0.25, 1.1)
    inbetween()

    wrist, wanted = [], []
    for frame in range(21, 46):
        wrist.append(joints(rig, [frame])[0, smpl.WRISTS[0]])
        wanted.append(np.array(target.empty.matrix_world.translation))
    assert np.linalg.norm(np.diff(wanted, axis=0), axis=-1).max() > 0.03
    assert np.linalg.norm(np.subtract(wrist, wanted), axis=-1).max() < 0.005
    assert stored_report(action_of(rig)).paths[0].met


def test_a_target_directly_behind_is_turned_to_and_reached(rig):
    rig.bodydouble.physics = "off"
    set_beats(rig, ("walk", 1, 110))
    add_target(rig).empty.location = (0, 2.5, 0)
    generate()

    pelvis = bone_matrices(rig, [0, 90, 110])[:, smpl.PELVIS]
    assert np.linalg.norm(pelvis[-1, :2, 3] - (0, 2.5)) < 0.1
    assert abs(np.degrees(rot.heading(pelvis[1, :3, :3] @ pelvis[0, :3, :3].T))) > 135
