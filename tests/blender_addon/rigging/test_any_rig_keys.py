"""The animator's keys through SMPL and back, on rigs that can do more than SMPL can."""

import bpy
import numpy as np
import pytest
from humanoids import build, joints, key_pose, lively_walk, matrices, set_rigify

from bodydouble.blender_addon.blender.pose import write_pose
from bodydouble.blender_addon.rigging.binding import (
    bind,
    key_parts,
    read_key,
    to_channels,
    to_motion,
)
from bodydouble.blender_addon.rigging.mechanism import rotation_of
from bodydouble.bridge.keys import KEY_PARTS
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import smoothstep
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import concatenate

LAST = 12
TURN = (0.985, 0.15, 0.06, -0.06)
# What the second key does that SMPL's joints cannot.
EXTRAS = {
    "unreal": {
        "spine_02.rotation_quaternion": TURN,
        "neck_02.rotation_quaternion": TURN,
        "lowerarm_r.scale": (1.1, 1.1, 1.1),
        "thigh_r.location": (0, 2, 1),
    },
    "vrm": {
        "J_Bip_L_Shoulder.location": (0.01, 0.02, 0),
        "J_Bip_C_Chest.rotation_quaternion": TURN,
    },
    "bare": {"Spine.rotation_quaternion": TURN, "RightThigh.location": (0.01, 0.01, 0)},
    "ik": {"pole_foot.L.location": (0.5, 0, 0), "ik_hand.R.location": (0, 0.25, 0)},
    "rigify": {
        "hips.rotation_quaternion": TURN,
        "chest.rotation_quaternion": TURN,
        "foot_heel_ik.R.rotation_euler": (0.5, 0, 0),
        "forearm_tweak.L.location": (0.03, 0, 0.02),
        "tweak_spine.002.location": (0.02, 0, 0),
    },
}


def skin_matrices(rig, frame):
    return matrices(rig, [frame], [bone.name for bone in rig.data.bones if bone.use_deform])[0]


def filled(rig):
    """Fill the gap between the keys, with the left foot held. Gives each frame's channels."""
    bpy.context.scene.frame_set(0)
    binding, keys = bind(rig), {}
    for frame in (0, LAST):
        bpy.context.scene.frame_set(frame)
        keys[frame] = read_key(rig, binding)
    ends = concatenate([to_motion(binding, key.matrices[None], 24, 0) for key in keys.values()])
    eased = smoothstep(np.arange(LAST + 1) / LAST)
    motion, foot = ends.sample(eased), smpl.ANKLES[0]
    held = np.tile(ends.positions[0, foot], (LAST + 1, 1))
    between = reach(motion, foot, held, ends.world_rotations[[0] * (LAST + 1), foot])[1:-1]
    take = concatenate([ends[:1], between, ends[1:]])
    channels = to_channels(rig, binding, take, np.array(rig.matrix_world), keys)
    return [{name: values[i] for name, values in channels.items()} for i in range(LAST + 1)]


@pytest.mark.parametrize("case", [*EXTRAS, "rigify fk", "rigify pole", "rigify stretched"])
def test_keys_come_back_exactly_and_a_planted_foot_stays(scene, case):
    kind, _, variant = case.partition(" ")
    rig = build(kind)
    if variant in ("fk", "pole"):
        set_rigify(rig, "thigh", IK_FK=float(variant == "fk"), pole_vector=True)
        set_rigify(rig, "upper_arm", IK_FK=0.0, pole_vector=variant == "pole")
    walk = lively_walk(bind(rig).skeleton)
    key_pose(rig, walk[3:], 0)
    extras = {tuple(path.rsplit(".", 1)): value for path, value in EXTRAS[kind].items()}
    if variant == "fk":
        del extras["hips", "rotation_quaternion"]
    for bone, name in extras:
        rig.pose.bones[bone].keyframe_insert(name, frame=0)
    # The root bone travels and turns, as it does for root motion.
    if root := rig.pose.bones.get("root"):
        for frame, at, turn in ((0, 0, (1, 0, 0, 0)), (LAST, 1, (0.8, 0, 0.6, 0))):
            root.location, root.rotation_quaternion = (at / rig.scale.x, 0, 0), turn
            root.keyframe_insert("location", frame=frame)
            root.keyframe_insert("rotation_quaternion", frame=frame)
    scene.frame_set(LAST)
    key_pose(rig, walk[14:], LAST)
    if kind == "ik":
        extras = {at: np.add(rig.pose.bones[at[0]].location, by) for at, by in extras.items()}
    if variant == "stretched":
        extras["foot_ik.R", "location"] = np.array(rig.pose.bones["foot_ik.R"].location) + 0.3
    write_pose(rig, extras)
    for bone, name in extras:
        rig.pose.bones[bone].keyframe_insert(name, frame=LAST)
    wanted, planted = [skin_matrices(rig, frame) for frame in (0, LAST)], joints(rig, [0, LAST])
    assert np.linalg.norm(planted[0, 7] - planted[1, 7]) < 0.001

    poses, played, feet = filled(rig), [], []
    rig.animation_data.action = None
    for pose in poses:
        write_pose(rig, pose)
        played.append(skin_matrices(rig, 0))
        feet.append(joints(rig, [0])[0, smpl.ANKLES[0]])
    played = np.array(played)
    assert np.linalg.norm(played[[0, -1]] - wanted, axis=-2)[..., 3].max() < 0.001
    turns = rot.inverse(rotation_of(np.array(wanted))) @ rotation_of(played[[0, -1]])
    assert np.degrees(np.linalg.norm(rot.to_rotvec(turns), axis=-1)).max() < 0.1
    assert np.linalg.norm(feet - planted[0, 7], axis=-1).max() < 0.005
    # The frames beside a key lead into it: their step is the smallest of the gap.
    steps = np.linalg.norm(np.diff(played[..., :3, 3], axis=0), axis=-1).max(axis=1)
    assert max(steps[0], steps[-1]) < 0.4 * steps[LAST // 2]


def test_what_keyframes_stand_for(scene):
    def stands_for(*paths):
        return key_parts(binding, {tuple(path.rsplit(".", 1)) for path in paths})

    def every_control():
        names = ("location", "rotation_quaternion")
        return stands_for(*(f"{bone}.{name}" for bone in binding.bones for name in names))

    binding = bind(build("rigify"))
    assert every_control() == (KEY_PARTS, ())
    assert stands_for("foot_ik.L.location") == ((), ("left_ankle",))
    assert stands_for("torso.location", "chest.rotation_quaternion")[0] == (
        *("root", "spine2", "spine3"),
    )
    assert stands_for("hand_fk.R.rotation_euler") == (("right_wrist", "right_hand"), ())
    assert stands_for("thigh_fk.L.rotation_euler", "breast.L.location", "head.scale") == ((), ())

    for kind in ("bare", "ik", "mixamo"):
        binding = bind(build(kind))
        assert every_control() == (KEY_PARTS, ())
    assert stands_for("mixamorig1:LeftHandThumb1.rotation_quaternion") == ((), ())
