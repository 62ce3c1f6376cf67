"""Takes baked onto each kind of rig, measured on its deform bones in the world."""

import bpy
import numpy as np
import pytest
from blender_steps import add_empty, generate, key, set_beats
from humanoids import (
    KINDS,
    build,
    change_rest,
    joints,
    lively_walk,
    matrices,
    misses,
    perform,
    set_rigify,
    skin_bones,
)
from puppet_backend import puppet_motion

from bodydouble.blender_addon.blender.curves import all_curves
from bodydouble.blender_addon.blender.scene import select_only
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.rigging.binding import bind, to_motion, world_matrices
from bodydouble.blender_addon.rigging.character import skin
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import unit

FEET, ENDS = smpl.ANKLES + smpl.TOES, smpl.ANKLES + smpl.TOES + smpl.WRISTS
FRAMES = range(1, 25)


def keyed_bones(rig):
    paths = (curve.data_path for curve in all_curves(rig.animation_data) if not curve.driver)
    return {path.split('"')[1] for path in paths}


def turns_from(before, after):
    """How each bone turned in the world between two sets of its matrices."""
    axes = [unit(rot.inverse(each[..., :3, :3])) for each in (before, after)]
    return rot.inverse(axes[1]) @ axes[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_take_plays_on_the_rigs_own_proportions_and_reads_back(scene, kind):
    rig = build(kind)
    rest = joints(rig, [0])[0]
    motion = perform(rig)

    for end in smpl.KNEES + smpl.ANKLES + smpl.ELBOWS + smpl.WRISTS:
        length = np.linalg.norm(rest[end] - rest[smpl.PARENTS[end]])
        assert np.linalg.norm(motion.skeleton.offsets[end]) == pytest.approx(length, abs=1e-5)
    assert motion.positions[0, smpl.ANKLES[0], 2] == pytest.approx(rest[7, 2], abs=0.002)
    missed = misses(rig, motion)
    assert missed[FEET].max() < 0.001
    # Joints that a rig lacks cannot bend, and Rigify's IK stops a hair short.
    assert missed[1:].max() < {"vrm": 0.012, "bare": 0.07, "rigify": 0.001}.get(kind, 0.0002)
    assert missed[smpl.WRISTS].max() < (0.02 if kind == "bare" else 0.001)
    assert stored_report(rig.animation_data.action).warnings == ()
    assert not any("Middle" in name or "thumb" in name for name in keyed_bones(rig))

    binding = bind(rig)
    read = to_motion(binding, world_matrices(rig, binding)[None], 24).moved((0, 0, binding.floor))
    np.testing.assert_allclose(read.positions[0, ENDS], motion.positions[-1, ENDS], atol=0.02)
    np.testing.assert_allclose(read.positions[0, FEET], motion.positions[-1, FEET], atol=0.001)


@pytest.mark.parametrize("how", ["A", "rolled", "scrambled"])
def test_any_rest_pose_gives_the_same_world_motion_as_a_t_pose(scene, how):
    usual, other = build("mixamo"), build("mixamo")
    change_rest(other, how)
    for rig in (usual, other):
        perform(rig)

    names = usual.pose.bones.keys()
    np.testing.assert_allclose(
        joints(other, FRAMES, names), joints(usual, FRAMES, names), atol=1e-3
    )


def test_a_calibration_outlasts_the_pose_that_it_came_from(scene):
    rig = build("mixamo")
    change_rest(rig, "scrambled")
    first = perform(rig)
    again = perform(rig, first=20)

    np.testing.assert_array_equal(again.skeleton.offsets, first.skeleton.offsets)
    assert misses(rig, again, first=20).max() < 0.0002


def test_a_centimetre_rig_on_its_back_under_a_moved_parent_travels_in_full(scene, sent_shot):
    rig = build("mixamo")
    rig.parent = parent = add_empty()
    parent.location, parent.rotation_euler.z = (30, -12, 1.5), 2.0
    start = joints(rig, [0])
    set_beats(rig, ("spin", 1, 24))
    generate()

    shot = sent_shot()
    assert smpl.size(shot.character) == pytest.approx(1.045, abs=0.01)
    np.testing.assert_allclose(shot.history.positions[:, :22] + (0, 0, 1.5), start, atol=1e-4)
    assert misses(rig, puppet_motion(shot).moved((0, 0, 1.5))).max() < 0.0003

    perform(rig)
    played = joints(rig, FRAMES)
    assert np.linalg.norm(played[-1, 0] - played[0, 0]) > 0.6
    assert np.ptp(played[:18, smpl.ANKLES[0]], axis=0).max() < 0.0002
    assert played[0, smpl.ANKLES[0], 2] == pytest.approx(1.59, abs=0.001)


@pytest.mark.parametrize(
    ("legs", "arms", "pole"), [("ik", "fk", False), ("fk", "ik", False), ("ik", "ik", True)]
)
def test_rigify_gets_keys_on_the_controls_that_each_limb_is_set_to(scene, legs, arms, pole):
    rig = build("rigify")
    for limb, mode in (("thigh", legs), ("upper_arm", arms)):
        set_rigify(rig, limb, IK_FK=float(mode == "fk"), pole_vector=pole)
    rest = matrices(rig, [0])
    motion = perform(rig)

    keyed = keyed_bones(rig)
    assert keyed >= {"torso", "head", f"foot_{legs}.L", f"hand_{arms}.R"}
    assert not any(name.startswith(("DEF", "ORG", "MCH")) for name in keyed)
    assert sum(name.startswith(("foot", "hand")) for name in keyed) == 4
    assert ("thigh_ik_target.L" in keyed) == pole
    missed = misses(rig, motion)
    assert missed[1:].max() < 0.001
    upright = [smpl.HEAD, *FEET]
    turned = turns_from(rest, matrices(rig, FRAMES))[:, upright]
    np.testing.assert_allclose(turned, motion.world_rotations[:, upright], atol=0.002)


def test_rigify_follows_under_a_moved_and_scaled_root_and_a_limb_that_switches(scene):
    rig = build("rigify")
    bones = rig.pose.bones
    bones["root"].scale = (1.2, 1.2, 1.2)
    key(bones["root"], "location", {0: (1, 0, 0), 30: (3, 1, 0)})
    key(bones["root"], "rotation_quaternion", {0: (0.8, 0, 0, 0.6)})
    bones["torso"]["head_follow"] = 0.7
    for frame, value in ((5, 0.0), (15, 1.0)):
        bones["thigh_parent.L"]["IK_FK"] = value
        bones["thigh_parent.L"].keyframe_insert('["IK_FK"]', frame=frame)
    motion = perform(rig)

    assert smpl.leg_length(motion.skeleton) == pytest.approx(1.2 * 0.99, abs=0.005)
    assert keyed_bones(rig) >= {"foot_ik.L", "foot_fk.L"}
    assert misses(rig, motion)[[*ENDS, smpl.HEAD]].max() < 0.002


@pytest.mark.parametrize("feet", ["on the shin", "on the target", "under a control"])
def test_plain_ik_gets_keys_on_its_targets_and_poles(scene, feet):
    rig = build("ik")
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    if feet == "on the target":
        bones["foot.L"].use_connect, bones["foot.L"].parent = False, bones["ik_foot.L"]
    elif feet == "under a control":
        sole = bones.new("sole.L")
        sole.head, sole.tail, sole.use_deform = (0.1, 0.1, 0), (0.1, -0.2, 0), False
        sole.parent, bones["ik_foot.L"].parent = bones["root"], sole
    bpy.ops.object.mode_set(mode="OBJECT")
    motion = perform(rig)

    control = "sole.L" if feet == "under a control" else "ik_foot.L"
    assert keyed_bones(rig) >= {control, "pole_foot.L", "ik_hand.R", "pole_hand.R"}
    assert misses(rig, motion).max() < 0.001
    assert stored_report(rig.animation_data.action).warnings == ()


def test_deform_bones_that_copy_controls_and_hips_that_are_connected(scene):
    rig = build("smplx")
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones["root"].tail, bones["pelvis"].use_connect = bones["pelvis"].head, True
    bones["left_collar"].use_inherit_rotation = False
    look = bones.new("look")
    look.head, look.tail, look.use_deform, look.parent = (0, 0, 1), (0, 1, 1), False, bones["neck"]
    bpy.ops.object.mode_set(mode="OBJECT")
    follow = rig.pose.bones["head"].constraints.new("COPY_ROTATION")
    follow.target, follow.subtarget = rig, "look"
    motion = perform(rig)

    assert misses(rig, motion).max() < 0.001
    head = matrices(rig, FRAMES)[:, smpl.HEAD, :3, 1]
    np.testing.assert_allclose(head, motion.world_rotations[:, smpl.HEAD, :, 2], atol=1e-3)


@pytest.mark.parametrize("kind", ["mixamo", "rigify"])
def test_rotation_modes_and_the_earlier_action_are_unchanged(scene, kind):
    rig = build(kind)
    controls = [rig.pose.bones[name] for name in bind(rig).bones]
    modes = (["YZX", "AXIS_ANGLE", "QUATERNION"] * 9)[: len(controls)]
    for bone, mode in zip(controls, modes, strict=True):
        bone.rotation_mode = mode
    key(controls[0], "rotation_euler", {-5: (0, 0.2, 0), 40: (0, -0.3, 0.1)})
    earlier, before = rig.animation_data.action, joints(rig, range(-5, 40, 5))
    motion = perform(rig, frames=40)

    assert [bone.rotation_mode for bone in controls] == modes
    assert misses(rig, motion)[ENDS].max() < 0.001
    rig.animation_data.action = earlier
    np.testing.assert_allclose(joints(rig, range(-5, 40, 5)), before, atol=1e-4)


@pytest.mark.parametrize("form", ["gltf", "fbx"])
@pytest.mark.parametrize("kind", ["mixamo", "rigify"])
def test_a_take_goes_out_and_comes_back_within_a_millimetre(scene, tmp_path, kind, form):
    rig = build(kind)
    names = skin_bones(rig)
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata([rig.data.bones[name].head_local for name in names], [], [range(22)])
    scene.collection.objects.link(body := skin(rig, mesh, names, np.eye(22)))
    scene.frame_start, scene.frame_end = 1, 12
    perform(rig, lively_walk, 12)
    before = joints(rig, range(1, 13))
    select_only(bpy.context, rig)
    body.select_set(True)

    path = str(tmp_path / ("take.glb" if form == "gltf" else "take.fbx"))
    if form == "gltf":
        bpy.ops.export_scene.gltf(filepath=path, use_selection=True, export_def_bones=True)
    else:
        only = {"use_armature_deform_only": True}
        bpy.ops.export_scene.fbx(
            filepath=path, use_selection=True, bake_anim_simplify_factor=0, **only
        )
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    getattr(bpy.ops.import_scene, form)(
        filepath=path, **({"anim_offset": 0} if form == "fbx" else {})
    )
    (back,) = (item for item in bpy.data.objects if item.type == "ARMATURE")

    assert np.linalg.norm(joints(back, range(1, 13), names) - before, axis=-1).max() < 0.001
