"""Other makers' ways of jointing a character, measured on the skin that Blender plays."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import key, scene_state, set_beats
from families import (
    FAMILIES,
    PLAIN,
    add_skin,
    build,
    found_map,
    played_skin,
    rows_of,
    widest_tear,
)
from humanoids import JOINTS, key_pose, misses, perform

from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.rigging.binding import bind, to_motion, world_matrices
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.ik import bend_toes, reach

LIMBS = [*smpl.HIPS, *smpl.KNEES, *smpl.ANKLES, *smpl.WRISTS]
FRAMES = range(1, 25, 4)
BIG_SHOES = {
    "pelvis": (0, 0, 0.56),
    "hip": (0.15, 0, 0.52),
    "knee": (0.15, -0.01, 0.3),
    "ankle": (0.15, 0.01, 0.14),
    "heel": (0.15, 0.14, 0.02),
    "ball": (0.15, -0.13, 0.02),
    "tip": (0.15, -0.28, 0.02),
}


def check_walk(rig, right, most=0.001):
    """The limbs do what the take does, and the skin stays whole."""
    (rest,) = played_skin(rig, [0])
    motion = perform(rig)
    bones = [right.get(joint, "") for joint in JOINTS]
    missed = misses(rig, motion, bones=bones)
    assert missed[LIMBS].max() < most
    played = played_skin(rig, FRAMES)
    assert widest_tear(rest, played) < 0.09
    assert np.linalg.norm(played[-1] - rest, axis=-1).min() > 1
    return stored_report(action_of(rig)).warnings


def keyed_bones(rig):
    return {curve.data_path.split('"')[1] for curve in own_curves(rig)}


@pytest.mark.parametrize("nameless", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_right_bones_are_found_with_or_without_names_and_walk(scene, family, nameless):
    rig, right = build(FAMILIES[family], nameless)
    assert found_map(rig) == right
    assert check_walk(rig, right, 0.01) == ()
    assert not any("髪" in name or "裾" in name for name in keyed_bones(rig))


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "mmd"])
def test_names_and_shape_are_enough_without_skin(scene, family):
    rig, right = build(FAMILIES[family])
    bpy.data.objects.remove(rig.children[0])
    assert found_map(rig) == right


@pytest.mark.parametrize("family", ["biped", "mmd", "loose hands"])
def test_a_saved_map_gives_the_same_body(scene, family):
    rig, right = build(FAMILIES[family])
    found = bind(rig)
    bpy.ops.bodydouble.find_bones()
    assert bind(rig).bones == found.bones
    assert check_walk(rig, right, 0.01) == ()


def test_a_biped_map_that_was_saved_with_the_spine_for_its_pelvis_keeps_the_skin_whole(scene):
    rig, right = build(FAMILIES["biped"])
    bpy.ops.bodydouble.find_bones()
    old = {"pelvis": "Spine", "spine1": "Spine1", "spine2": "Spine2", "spine3": "Neck", "neck": ""}
    for joint, bone in old.items():
        rig.bodydouble_rig.joints[joint].bone = bone
    check_walk(rig, right, 0.01)


def test_two_pairs_of_legs_that_both_have_skin_move_as_one(scene):
    rig, right = build(FAMILIES["mmd"])
    add_skin(rig, [side + name for side in "LR" for name in ("足", "ひざ", "足首")])
    check_walk(rig, right, 0.02)


def test_sides_that_are_named_as_in_a_mirror_do_not_walk_backwards(scene):
    rig, right = build(PLAIN)
    for old, new in ((".L", ".X"), (".R", ".L"), (".X", ".R")):
        for name in rig.data.bones.keys():  # noqa: SIM118
            rig.data.bones[name].name = name.replace(old, new)
    assert found_map(rig)["left_ankle"] == right["right_ankle"]


def test_half_a_skin_with_a_mirror_modifier_is_a_whole_one(scene):
    rig, right = build(FAMILIES["loose feet"])
    bpy.data.objects.remove(rig.children[0])
    body = add_skin(rig, [b.name for b in rig.data.bones if b.name[-1] != "R" and b.parent])
    for name in right.values():
        body.vertex_groups.get(name) or body.vertex_groups.new(name=name)
    body.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    body.modifiers.move(1, 0)
    check_walk(rig, right, 0.01)


@pytest.mark.parametrize("deform_only", [False, True])
def test_rigify_that_went_through_gltf_walks_on_its_deform_bones(scene, tmp_path, deform_only):
    rig = humanoids.build("rigify")
    right = dict(zip(JOINTS, humanoids.skin_bones(rig), strict=True))
    add_skin(rig, [bone.name for bone in rig.data.bones if bone.use_deform])
    path = str(tmp_path / "rig.glb")
    bpy.ops.export_scene.gltf(filepath=path, export_def_bones=deform_only, use_visible=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=path)
    (rig,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
    bpy.context.scene.bodydouble.character = rig

    assert found_map(rig) == right
    check_walk(rig, right)


def test_skin_bones_that_copy_an_ik_skeleton_are_played_through_its_controls(scene):
    skinned = PLAIN + "finger.@ hand.@ knuckle finger +\n"
    inner = "".join(
        f"in_{name} in_{parent} {head} {tail} -\n"
        for name, parent, head, tail, *_ in map(str.split, filter(str.strip, skinned.splitlines()))
    )
    targets = "step.@ in_root ankle heel -\n reach.@ in_root wrist knuckle -\n"
    rig, right = build(skinned + targets + inner.replace("hand.@ in_forearm.@", "hand.@ reach.@"))
    bones = rig.pose.bones

    def constrain(name, kind, target):
        item = bones[name].constraints.new(kind)
        item.target, item.subtarget = rig, target
        return item

    for name, *_ in rows_of(skinned):
        constrain(name, "COPY_TRANSFORMS", f"in_{name}")
    for side in "LR":
        constrain(f"in_shin.{side}", "IK", f"step.{side}").chain_count = 2
        constrain(f"in_forearm.{side}", "IK", f"reach.{side}").chain_count = 2
        constrain(f"in_hand.{side}", "COPY_LOCATION", f"in_forearm.{side}").head_tail = 1
    check_walk(rig, right, 0.01)

    assert keyed_bones(rig) >= {"step.L", "reach.R"}
    assert all(item.enabled for bone in bones for item in bone.constraints)


@pytest.mark.parametrize(
    ("bone", "scale"),
    [
        ("thigh.L", (1, 1.03, 1)),
        ("thigh.L", (1.03, 1.03, 1.03)),
        ("hips", (1, 1.03, 1)),
        ("spine", (0.96, 1.08, 0.96)),
    ],
)
def test_a_keyed_stretch_is_eased_out(scene, bone, scale):
    rig, right = build(PLAIN)
    key(rig.pose.bones[bone], "scale", {-5: scale, 0: scale})
    motion = perform(rig, frames=30)

    bones = [right.get(joint, "") for joint in JOINTS]
    assert misses(rig, motion, bones=bones)[smpl.ANKLES].max() < 0.02
    assert misses(rig, motion[20:], 21, bones)[LIMBS].max() < 0.001
    scene.frame_set(1)
    assert rig.pose.bones[bone].scale[:] == pytest.approx(scale, abs=0.005)


def test_a_stretch_that_shears_a_leg_off_its_take_is_refused_by_name(scene):
    rig, _ = build(PLAIN)
    key(rig.pose.bones["thigh.L"], "scale", {0: (0.8, 1.4, 0.8)})
    with pytest.raises(InputError, match=r'scale of "thigh\.L" shears'):
        perform(rig)


def rolling(skeleton, frames):
    """The left foot rolls from its heel to its ball, beside a planted right one."""
    motion = smpl.standing(skeleton, frames).moved((0, 0, -0.04))
    ankles, pitch = (
        smpl.standing(skeleton).positions[0, smpl.ANKLES],
        np.linspace(-0.4, 0.9, frames),
    )
    pivots, turns = smpl.sole_offsets(skeleton)[0, (pitch > 0) * 1], rot.about("X", pitch)
    motion = reach(motion, smpl.ANKLES[0], ankles[0] + pivots - rot.rotate(turns, pivots), turns)
    return bend_toes(reach(motion, smpl.ANKLES[1], np.tile(ankles[1], (frames, 1)), np.eye(3)))


@pytest.mark.parametrize("stage", [0, 0.5])
@pytest.mark.parametrize("toes", [True, False])
def test_big_shoes_roll_on_the_ground_and_not_through_it(scene, toes, stage):
    table = PLAIN + "heel.@ foot.@ heel ball +"
    rig, _ = build(
        table if toes else table.replace("toe.@ foot.@ ball tip + foot", ""), **BIG_SHOES
    )
    if not toes:
        add_skin(rig, ["heel.L", "heel.R"]).location.y = -0.15
    perform(rig, lambda *args: rolling(*args).moved((0, 0, stage)), frames=60)

    skin = played_skin(rig, range(1, 61, 3))
    left = skin[:, skin[10, :, 0] > 0.1, 2].min(axis=1)
    assert np.abs(left - stage).max() < 0.01


def test_a_key_keeps_its_shoe_as_deep_as_the_animator_has_it(scene):
    rig, _ = build(PLAIN + "heel.@ foot.@ heel ball +", **BIG_SHOES)
    rig.children[0].hide_render = True
    key_pose(rig, rolling(bind(rig).skeleton, 2)[:1], 0)
    rig.children[0].hide_render = False
    (keyed,) = played_skin(rig, [0])
    binding = bind(rig)
    held = to_motion(binding, world_matrices(rig, binding)[None], 24)
    perform(rig, lambda _, frames: held.sample(np.zeros(frames)))

    first, last = played_skin(rig, [1, 24])
    assert keyed[:, 2].min() < -0.03 and np.abs(first - keyed).max() < 0.005
    assert last[:, 2].min() > -0.02


def test_soles_stand_on_the_floor_wherever_the_origin_is(scene):
    rig, _ = build(PLAIN)
    bpy.data.objects.remove(rig.children[0])
    add_skin(rig, [bone.name for bone in rig.data.bones if bone.parent]).location.z = -0.04
    perform(rig, lambda skeleton, frames: smpl.standing(skeleton, frames))
    assert played_skin(rig, [24])[0, :, 2].min() == pytest.approx(0, abs=0.005)


def test_the_user_is_asked_where_two_bones_could_be_the_knee(scene):
    legs = "hip thigh + hip\n middle.@ thigh.@ thigh knee +\n shin.@ middle.@"
    table = PLAIN.replace("hip knee + hip\n    shin.@ thigh.@", legs)
    rig, right = build(table, True, thigh=(0.09, -0.01, 0.57), knee=(0.09, -0.01, 0.42))
    set_beats(rig, ("walk", 1, 10))
    before = scene_state(rig)
    with pytest.raises(RuntimeError, match=r'not sure .* knee could be at "Bone.\d+" or at'):
        bpy.ops.bodydouble.generate()
    assert scene_state(rig) == before

    bpy.ops.bodydouble.find_bones()
    for joint in ("left_knee", "right_knee"):
        rig.bodydouble_rig.joints[joint].bone = right[joint]
    assert check_walk(rig, right, 0.02) == ()


@pytest.mark.parametrize(
    ("wrong", "sign"),
    [
        ({"left_hip": "lowerleg01.@", "left_knee": "lowerleg02.@"}, "starts far down its leg"),
        ({"left_knee": "upperleg02.L"}, "too unlike in length"),
        ({"left_shoulder": "upperarm02.L"}, "differ in length"),
        ({"head": "halo"}, "moves no skin"),
    ],
)
def test_a_take_says_what_speaks_against_the_users_map(scene, wrong, sign):
    rig, _ = build(FAMILIES["split limbs"] + "halo neck crown head -")
    bpy.ops.bodydouble.find_bones()
    for joint, bone in wrong.items():
        rig.bodydouble_rig.joints[joint].bone = bone.replace("@", "L")
        if "@" in bone:
            rig.bodydouble_rig.joints[joint.replace("left", "right")].bone = bone.replace("@", "R")
    perform(rig, frames=4)
    (warning,) = stored_report(action_of(rig)).warnings
    assert "Bone Map" in warning and sign in warning


@pytest.mark.parametrize("how", ["imported on its side", "laid down"])
def test_only_a_rig_with_the_wrong_up_axis_is_stood_up(scene, how):
    rig = humanoids.build("mixamo" if how == "imported on its side" else "vrm")
    rig.rotation_euler.x = 0 if how == "imported on its side" else -np.pi / 2
    set_beats(rig, ("walk", 1, 4))
    history = request_generate(scene, rig).shot.history
    assert (history.world_rotations[-1, smpl.PELVIS, 2, 2] > 0.9) == (how != "laid down")
