"""The bone map: what it finds, what it refuses, and the user's edits to it."""

from types import SimpleNamespace

import addon_utils
import bpy
import numpy as np
import pytest
from blender_steps import scene_state, set_beats
from humanoids import build, change_rest, joints, misses, perform, pose, skin_bones
from sidebar import Layout

from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.blender_addon.ui.bone_map import BODYDOUBLE_PT_bone_map
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def rows(rig):
    return {row.name: row for row in rig.bodydouble_rig.joints}


def drawn():
    shown = []
    context = SimpleNamespace(
        scene=bpy.context.scene,
        preferences=bpy.context.preferences,
        region=SimpleNamespace(width=300),
    )
    BODYDOUBLE_PT_bone_map.draw(SimpleNamespace(layout=Layout(shown)), context)
    return " ".join(filter(None, shown))


def edit(rig, change):
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def remove(*starts):
    def change(bones):
        for bone in [bone for bone in bones if bone.name.startswith(starts)]:
            bones.remove(bone)

    return change


def on_all_fours(bones):
    """The trunk goes forward from the hips, and the arms down from its end."""
    for bone in bones:
        bone.use_connect = False
    for bone in [bone for bone in bones if bone.head.z > 1.05]:
        x, _, z = bone.head
        bone.head = (np.clip(x, -0.18, 0.18), 1 - z, 1 - max(abs(x) - 0.18, 0))
        bone.tail = (bone.head.x, bone.head.y, bone.head.z - 0.05)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("bare", remove("LeftArm", "LeftFore", "LeftHand"), "it has no left hand\\."),
        ("bare", remove("Left", "Right"), "no left foot, no right foot, no left hand, no right"),
        ("bare", remove("Head"), "it has no head"),
        ("bare", remove("Hips", "Spine"), "cannot be used"),
        ("bare", remove(""), "not a humanoid"),
        ("bare", remove("LeftForeArm"), "(stands for both|must be below)"),
        ("nameless", on_all_fours, "not a humanoid"),
        ("rigify", remove("chest", "hips"), 'lacks the control "hips"'),
    ],
)
def test_a_rig_that_is_no_humanoid_is_refused_by_what_it_lacks(scene, kind, change, message):
    rig = build(kind)
    edit(rig, change)
    set_beats(rig, ("walk", 1, 10))
    before = scene_state(rig)

    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.generate()
    assert scene_state(rig) == before


def test_a_scaled_leg_is_refused_but_a_scaled_body_or_head_is_not(scene):
    rig = build("bare")
    rig.pose.bones["Hips"].scale = rig.pose.bones["Head"].scale = (1.3, 1.3, 1.3)
    rig.pose.bones["LeftThigh"].scale = (1.1, 1.1, 1.1)
    with pytest.raises(InputError, match='"LeftThigh" is scaled'):
        perform(rig)

    rig.pose.bones["LeftThigh"].scale = (1, 1, 1)
    assert misses(rig, perform(rig))[smpl.ANKLES].max() < 0.001
    assert rig.pose.bones["Head"].scale.x == pytest.approx(1.3)


def test_twist_segments_within_a_limb_are_not_taken_for_its_joints(scene):
    def split(bones):
        for name in ("LeftThigh", "RightThigh", "LeftForeArm", "RightForeArm"):
            bone, (below,) = bones[name], bones[name].children
            half = bones.new(f"{name}Twist" if "Arm" in name else f"{name}.001")
            half.head, half.tail, half.parent = bone.center, bone.tail, bone
            below.parent = half

    rig = build("bare")
    edit(rig, split)
    assert misses(rig, perform(rig))[smpl.KNEES + smpl.ANKLES].max() < 0.001


def test_the_shape_finds_a_head_that_no_name_gives_away(scene):
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    scene.bodydouble.character = rig = bpy.context.object
    bpy.ops.bodydouble.find_bones()
    assert (rows(rig)["neck"].bone, rows(rig)["head"].bone) == ("spine.004", "spine.006")
    addon_utils.disable("rigify", default_set=True)


def test_an_edited_map_is_used_and_saved(scene, tmp_path):
    rig = build("unreal")
    assert "by name, shape and skin" in drawn()
    bpy.ops.bodydouble.find_bones()
    assert [row.bone for row in rows(rig).values()] == [*skin_bones(rig), "", ""]
    assert "Left Leg Thigh Shin Foot Toes" in drawn()
    rows(rig)["spine3"].bone, rows(rig)["left_foot"].bone = "spine_05", ""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "map.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "map.blend"))

    rig = bpy.context.scene.bodydouble.character
    assert "ball_l" not in bind(rig).bones
    bones = [row.bone for row in rows(rig).values()][:22]
    assert misses(rig, perform(rig), bones=bones).max() < 0.001
    bpy.ops.bodydouble.reset_bone_map()
    assert "ball_l" in bind(rig).bones


def test_naming_one_hand_is_enough_where_name_and_shape_both_fail(scene):
    def spoil(bones):
        bones["LeftHand"].head.x += 0.2
        bones["LeftHand"].name = "Hook"

    rig = build("bare")
    edit(rig, spoil)
    bpy.ops.bodydouble.find_bones()
    assert not any(row.bone for row in rows(rig).values())
    rows(rig)["left_wrist"].bone = "Hook"
    bpy.ops.bodydouble.find_bones()

    assert rows(rig)["left_elbow"].bone == "LeftForeArm"
    assert bind(rig).skeleton.offsets[smpl.WRISTS[0], 0] == pytest.approx(0.47, abs=0.001)


@pytest.mark.parametrize(
    ("joint", "bone", "message"),
    [
        ("head", "Skull", 'has "Skull" for head, and there is no such bone'),
        ("left_knee", "LeftThigh", "stands for both left_hip and left_knee"),
        ("neck", "RightShin", "stands for both"),
        ("left_hip", "Spine", "stands for both"),
    ],
)
def test_a_wrong_map_is_refused(scene, joint, bone, message):
    rig = build("bare")
    bpy.ops.bodydouble.find_bones()
    rows(rig)[joint].bone = bone
    with pytest.raises(InputError, match=message):
        bind(rig)


def test_a_rig_that_never_stands_asks_for_a_pose_to_calibrate_from(scene):
    rig = build("smpl")
    change_rest(rig, "scrambled")
    standing = {bone.name: bone.matrix_basis.copy() for bone in rig.pose.bones}
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
        bone.rotation_quaternion = (1, 0, 0, 0)
    bpy.context.view_layer.update()
    with pytest.raises(InputError, match="Calibrate From Pose"):
        bind(rig)
    with pytest.raises(RuntimeError, match="does not stand upright"):
        bpy.ops.bodydouble.calibrate()

    for name, basis in standing.items():
        rig.pose.bones[name].matrix_basis = basis
    bpy.ops.bodydouble.calibrate()
    np.testing.assert_allclose(bind(rig).skeleton.offsets, smpl.SKELETON.offsets, atol=1e-4)


def test_the_floor_is_under_the_feet_or_where_the_user_says(scene):
    rig = build("smplx")
    rig.location.z += 2
    bpy.context.view_layer.update()
    assert bind(rig).floor == pytest.approx(2, abs=0.01)

    rig.bodydouble_rig.use_floor, rig.bodydouble_rig.floor = True, -0.5
    pose(rig, smpl.standing(bind(rig).skeleton))
    assert joints(rig, [1])[0, smpl.ANKLES, 2] == pytest.approx(-0.41, abs=0.005)
