"""Three whole shots from the panel's buttons, through the shipped models, on three kinds of rig.

All is measured in the world, on the bones that carry the skin.
"""

import json

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bake_physics,
    export_fbx,
    generate,
    inbetween,
    set_beats,
    tick_until,
)
from posing import assert_same_poses, five_poses, stance

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.blender.scene import select_only
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.rigs import ik, smpl
from bodydouble.rigs.arrays import runs

pytestmark = pytest.mark.usefixtures("real_backend")

FPS = 24
HIPS, FEET = list(smpl.HIPS), list(smpl.ANKLES + smpl.TOES)


@pytest.fixture(params=["smpl", "mixamo", "rigify"])
def rig(request, scene):
    scene.render.fps = FPS
    if request.param != "smpl":
        return humanoids.build(request.param)
    bpy.ops.bodydouble.add_character()
    scene.bodydouble.character["skin"] = json.dumps(humanoids.JOINTS)
    return scene.bodydouble.character


def steps(joints):
    """How far each joint goes from each frame to the next."""
    return np.linalg.norm(np.diff(joints, axis=0), axis=-1)


def degrees_off(pose, heading):
    """How far the hips face from a heading, where 0 is -Y and 90 is +X."""
    x, y, _ = pose[HIPS[0]] - pose[HIPS[1]]
    return abs((np.degrees(np.arctan2(y, x)) - heading + 180) % 360 - 180)


def assert_seated(rig, pose, chair):
    report = stored_report(action_of(rig))
    assert report.tasks[-1].done and not report.fell
    assert chair.name in [contact.prop for contact in report.frames[-1].contacts]
    hips = pose[HIPS].mean(axis=0)
    assert np.abs(np.array(chair.matrix_world.inverted()) @ (*hips, 1))[:2].max() < 0.5
    assert 0.03 < hips[2] - chair.dimensions.z < 0.2
    assert pose[smpl.HEAD, 2] > hips[2] + 0.45 and pose[smpl.TOES, 2].max() < 0.1
    assert degrees_off(pose, np.degrees(chair.rotation_euler.z)) < 35


def test_walk_to_a_door_turn_and_sit_then_move_the_chair_and_redo_the_last_beat(rig):
    set_beats(rig, ("walk forward", 1, 48), ("turn left", 49, 72), ("sit down", 73, 192))
    door = (0, -1.4)
    add_target(rig, frame=48).empty.location = (*door, 0)
    turned = add_target(rig, frame=72, use_facing=True).empty
    turned.location, turned.rotation_euler.z = (*door, 0), np.pi / 2
    chair = add_prop(rig, size=1, location=(-0.8, -1.5, 0.225), rotation=(0, 0, np.pi / 2))
    chair.scale = (0.5, 0.5, 0.45)
    sit = rig.bodydouble.beats[2]
    sit.task, sit.prop = "sit", chair
    generate()

    frames = range(1, 193)
    first = humanoids.joints(rig, frames)
    assert np.linalg.norm(first[47, HIPS, :2].mean(axis=0) - door) < 0.15
    assert np.median(steps(first[:48, FEET]).min(axis=1)) * FPS < 0.1
    assert degrees_off(first[71], 90) < 25
    assert_seated(rig, first[-1], chair)

    chair.location.xy, chair.rotation_euler.z = (-0.6, -2.1), np.radians(130)
    bpy.context.view_layer.update()
    assert bpy.ops.bodydouble.redo_beat() == {"FINISHED"}
    tick_until()
    assert session.state.notice is None

    second = humanoids.joints(rig, frames)
    np.testing.assert_allclose(second[:72], first[:72], atol=1e-4)
    jolts = np.linalg.norm(np.diff(second, 2, axis=0), axis=-1).max(axis=1)
    assert jolts[70:73].max() < 1.5 * jolts[:70].max()
    assert_seated(rig, second[-1], chair)


def test_five_stepped_poses_with_a_hold_and_a_planted_foot_are_in_betweened(rig):
    poses = five_poses(bind(rig).skeleton)
    for frame, pose in poses.items():
        humanoids.key_pose(rig, pose, frame)
    for curve in own_curves(rig):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT"
    keyed = humanoids.matrices(rig, poses)
    inbetween()

    assert_same_poses(humanoids.matrices(rig, poses), keyed)
    baked = humanoids.joints(rig, range(1, 86))
    assert np.abs(baked[18:31] - baked[18]).max() < 1e-4
    planted = baked[:31, [smpl.ANKLES[0], smpl.TOES[0]]]
    assert np.linalg.norm(planted - planted[0], axis=-1).max() < 0.005
    for start, end in ((1, 19), (31, 67), (67, 85)):
        head = steps(baked[start - 1 : end, smpl.HEAD])
        assert head.max() < 0.25 * head.sum() and np.median(head) > 0.001

    bpy.ops.bodydouble.clear_inbetweens()
    assert_same_poses(humanoids.matrices(rig, [10]), keyed[:1])


def jump_poses(skeleton):
    """Crouch, take-off, top, landing, crouch and rest, with the feet flat and 0.4 s in the air."""
    rest = stance(skeleton=skeleton)

    def pose(hips, back=0.0, lean=0, feet=0.0):
        body = stance(0, back, 0, skeleton, spine1=(lean, 0, 0)).moved((0, 0, hips))
        for ankle in smpl.ANKLES:
            place = rest.positions[:, ankle] + (0, 0, feet)
            body = ik.reach(body, ankle, place, rest.world_rotations[:, ankle])
        return body

    ready, low, top = pose(-0.02), pose(-0.25, 0.1, 30), pose(0.19, feet=0.22)
    return {1: ready, 10: low, 16: ready, 21: top, 26: ready, 31: low, 42: ready}


def exported(rig, form, path):
    """Export the rig with Blender's own exporter, and import it. Gives the imported armature."""
    select_only(bpy.context, rig)
    before = set(bpy.data.objects)
    if form == "glb":
        bpy.ops.export_scene.gltf(
            filepath=path,
            use_selection=True,
            export_def_bones=True,
            export_animation_mode="ACTIVE_ACTIONS",
        )
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        export_fbx(path)
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    return next(item for item in set(bpy.data.objects) - before if item.type == "ARMATURE")


def test_a_hand_keyed_jump_is_made_physical_and_survives_gltf_and_fbx(scene, rig, tmp_path):
    for frame, pose in jump_poses(bind(rig).skeleton).items():
        humanoids.key_pose(rig, pose, frame)
    scene.frame_end, frames = 42, range(1, 43)
    keyed = humanoids.joints(rig, frames)
    bake_physics()

    report, baked = stored_report(action_of(rig)), humanoids.joints(rig, frames)
    assert report.physical and report.assist_peak == 0
    assert 0.002 < np.linalg.norm(baked - keyed, axis=-1).mean() < 0.06
    lift = (baked[:, FEET, 2] - keyed[0, FEET, 2]).min(axis=1)
    start, stop = max(runs(lift > 0.02), key=np.ptp)
    assert stop - start >= 5 and lift.max() > 0.08 and abs(lift[-1]) < 0.02
    heights = [frame.centre_of_mass[2] for frame in report.frames[start:stop]]
    assert np.diff(heights, 2).mean() * FPS**2 == pytest.approx(-9.81, rel=0.05)

    for form in ("glb", "fbx"):
        copy = exported(rig, form, str(tmp_path / f"jump.{form}"))
        back = humanoids.joints(copy, frames, humanoids.skin_bones(rig))
        assert np.linalg.norm(back - baked, axis=-1).max() < 0.001, form
