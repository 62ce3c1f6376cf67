"""Humanoid rigs of the kinds that animators bring, built in code, and how to measure them.

Each remembers the bones that carry its skin, so measuring does not rely on the add-on's bone map.
"""

import json
from dataclasses import replace

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector
from poses import stepping

from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.blender.scene import select_only
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.rigging.binding import bind, show, to_channels
from bodydouble.blender_addon.rigging.character import add_character
from bodydouble.bridge.report import Report
from bodydouble.bridge.take import Take
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

KINDS = ("smpl", "mixamo", "rigify", "unreal", "vrm", "smplx", "smpl_fbx", "ik", "nameless", "bare")
JOINTS = smpl.NAMES[:22]

# A body in a T-pose, in metres: each part's parent and where it starts. Sided parts are the left.
_BODY = {
    "pelvis": ("root", (0, 0.01, 1.0)),
    "spine1": ("pelvis", (0, 0.02, 1.09)),
    "waist": ("spine1", (0, 0.015, 1.15)),
    "spine2": ("waist", (0, 0.01, 1.22)),
    "spine3": ("spine2", (0, 0.02, 1.32)),
    "chest": ("spine3", (0, 0.03, 1.41)),
    "neck": ("chest", (0, 0.035, 1.5)),
    "throat": ("neck", (0, 0.025, 1.55)),
    "head": ("throat", (0, 0.01, 1.6)),
    "crown": ("head", (0, 0.0, 1.8)),
    "collar": ("chest", (0.05, 0.02, 1.44)),
    "shoulder": ("collar", (0.18, 0.045, 1.44)),
    "arm_twist": ("shoulder", (0.3, 0.05, 1.44)),
    "elbow": ("shoulder", (0.47, 0.055, 1.44)),
    "wrist_twist": ("elbow", (0.62, 0.05, 1.44)),
    "wrist": ("elbow", (0.74, 0.045, 1.44)),
    "hand": ("wrist", (0.83, 0.045, 1.44)),
    "finger": ("wrist", (0.84, 0.04, 1.44)),
    "thumb": ("wrist", (0.77, 0.01, 1.43)),
    "hip": ("pelvis", (0.1, 0.01, 0.94)),
    "leg_twist": ("hip", (0.1, 0, 0.75)),
    "knee": ("hip", (0.1, -0.005, 0.51)),
    "ankle": ("knee", (0.1, 0.03, 0.09)),
    "foot": ("ankle", (0.1, -0.11, 0.02)),
    "toe_end": ("foot", (0.1, -0.18, 0.02)),
}
_TRUNK = "pelvis spine1 spine2 spine3 neck head"
_LIMBS = "collar shoulder elbow wrist hip knee ankle foot"


def _names(trunk, limbs, left, right, centre="{}", **more):
    """Each bone's name by its part and side. A "-" stands for a bone that the rig lacks."""
    parts = dict(zip(f"{_TRUNK} {_LIMBS}".split(), f"{trunk} {limbs}".split(), strict=True)) | more
    names = {}
    for part, name in parts.items():
        sided = part != "root" and _BODY[part][1][0] > 0
        for side, form in ((1, left), (-1, right)) if sided else ((0, centre),):
            if name != "-":
                names[part, side] = form.format(name)
    return names


_NAMES = {
    "mixamo": _names(
        "Hips Spine Spine1 Spine2 Neck Head",
        "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
        *("mixamorig1:Left{}", "mixamorig1:Right{}", "mixamorig1:{}"),
        crown="HeadTop_End",
        finger="HandMiddle1",
        thumb="HandThumb1",
        toe_end="Toe_End",
    ),
    "unreal": _names(
        "pelvis spine_01 spine_03 spine_04 neck_01 head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        *("{}_l", "{}_r"),
        root="root",
        waist="spine_02",
        chest="spine_05",
        throat="neck_02",
        arm_twist="upperarm_twist_01",
        wrist_twist="lowerarm_twist_01",
        leg_twist="thigh_twist_01",
        finger="middle_01",
        thumb="thumb_01",
    ),
    "vrm": _names(
        "C_Hips C_Spine - C_Chest C_Neck C_Head",
        "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase",
        *("J_Bip_L_{}", "J_Bip_R_{}", "J_Bip_{}"),
        finger="Middle1",
        thumb="Thumb1",
    ),
    "smplx": _names(_TRUNK, _LIMBS, "left_{}", "right_{}", root="root", finger="middle1"),
    "smpl_fbx": _names(
        _TRUNK.title(),
        _LIMBS.title(),
        "m_avg_L_{}",
        "m_avg_R_{}",
        "m_avg_{}",
        root="root",
        hand="Hand",
    ),
    "ik": _names(
        "hips spine ribs chest neck head",
        "shoulder upper_arm forearm hand thigh shin foot toe",
        *("{}.L", "{}.R"),
        root="root",
        finger="finger",
    ),
    "bare": _names(
        "Hips Spine - - - Head", "- Arm ForeArm Hand Thigh Shin Foot -", "Left{}", "Right{}"
    ),
}
_NAMES["nameless"] = {part: f"Bone.{n:03}" for n, part in enumerate(_NAMES["mixamo"])}


def build(kind, fingers=False):
    """Add a rig of one of `KINDS`, in its rest pose on the floor z = 0 and facing -Y.

    It becomes the scene's character. Rigify has IK legs and FK arms, and fingers if asked.
    """
    if kind == "smpl":
        rig, skin = add_character(bpy.context), list(JOINTS)
    elif kind == "rigify":
        rig, skin = _rigify(fingers)
    else:
        rig, names = _plain(kind), _NAMES[kind]
        sides = {"left": 1, "right": -1, "": 0}
        parts = (joint.rpartition("_") for joint in JOINTS)
        skin = [names.get((part, sides[side]), "") for side, _, part in parts]
    rig["skin"] = json.dumps(skin)
    bpy.context.scene.bodydouble.character = rig
    bpy.context.view_layer.update()
    return rig


def skin_bones(rig):
    """The deform bone that starts at each of `JOINTS`, or "" where there is none."""
    return json.loads(rig["skin"])


def matrices(rig, frames, bones=None):
    """World matrices as Blender plays them, shape (frames, 22, 4, 4). NaN for a missing bone."""
    found, missing = [], np.full((4, 4), np.nan)
    for frame in frames:
        bpy.context.scene.frame_set(int(np.floor(frame)), subframe=frame % 1)
        posed = rig.pose.bones
        names = bones or skin_bones(rig)
        found.append([rig.matrix_world @ posed[name].matrix if name else missing for name in names])
    return np.array(found)


def joints(rig, frames, bones=None):
    return matrices(rig, frames, bones)[..., :3, 3]


def pose(rig, motion):
    """Put the rig in the first pose of a motion of its own skeleton, `bind(rig).skeleton`."""
    show(rig, bind(rig), motion)
    bpy.context.view_layer.update()


def key_pose(rig, motion, frame):
    """Key that pose on every control of the body, as an animator who blocks a shot does."""
    channels = to_channels(rig, bind(rig), motion[:1], np.array(rig.matrix_world))
    for (bone, name), values in channels.items():
        setattr(rig.pose.bones[bone], name, values[0])
        rig.pose.bones[bone].keyframe_insert(name, frame=frame)


def lively_walk(skeleton, frames=24):
    """`poses.stepping` along a diagonal, with all that is above the pelvis swaying."""
    motion = stepping(frames, 0.8 * smpl.size(skeleton), skeleton)
    upper = [j for j in range(22) if smpl.SPINE1 in skeleton.path(j) and j not in smpl.ELBOWS]
    sway = np.random.default_rng(0).normal(0, 0.1, (len(upper), 3))
    rotations = motion.rotations.copy()
    rotations[:, upper] = rotations[:, upper] @ rot.from_rotvec(
        np.sin(np.arange(frames) / 5)[:, None, None] * sway
    )
    rotations[:, smpl.ELBOWS[1]] = rot.about("Z", 1.0)
    return replace(motion, rotations=rotations).moved((1, 2, 0), turn=0.7)


def perform(rig, make=lively_walk, frames=24, first=1):
    """Bake ``make(skeleton, frames)`` as a take, with no backend. Gives it in Blender's world."""
    rig.bodydouble.beats.clear()
    beat = rig.bodydouble.beats.add()
    beat.text, beat.frame_start, beat.frame_end = "walk", first, first + frames - 1
    request = request_generate(bpy.context.scene, rig)
    motion = replace(make(request.shot.character, frames), fps=request.shot.fps)
    bake(
        bpy.context.scene,
        request,
        {0: Take(motion, Report(False, False, 0, 0, (), (), "dip", "off", 0))},
    )
    return motion.moved((0, 0, request.roles[0].binding.floor))


def misses(rig, motion, first=1, bones=None):
    """The farthest that each of `JOINTS` plays from the motion, in metres. 0 without a bone."""
    played = joints(rig, range(first, first + len(motion)), bones)
    return np.nan_to_num(np.linalg.norm(played - motion.positions[:, :22], axis=-1).max(axis=0))


def set_rigify(rig, limb, **settings):
    """Set the properties of both sides' "thigh" or "upper_arm", such as ``IK_FK=1.0``."""
    for side in "LR":
        for name, value in settings.items():
            rig.pose.bones[f"{limb}_parent.{side}"][name] = value
    rig.update_tag()
    bpy.context.view_layer.update()


def change_rest(rig, how):
    """Give a rig without constraints an "A" pose, "rolled" bones or a "scrambled" rest pose.

    A scrambled rig is then posed as it was at rest.
    """
    rng, skin, turns = np.random.default_rng(3), skin_bones(rig), {}
    select_only(bpy.context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = sorted(rig.data.edit_bones, key=lambda bone: len(bone.parent_recursive))
    old, new = {bone: bone.matrix.copy() for bone in bones}, {}
    for bone in bones:
        bone.use_connect = False
        turn = np.eye(3)
        if how == "scrambled":
            turn = rot.from_quaternion(rng.normal(size=4))
        elif how == "A" and bone.name in skin[16:18]:
            axes = np.array((rig.matrix_world @ old[bone]).to_quaternion().to_matrix())
            turn = axes.T @ rot.about("Y", 0.8 if bone.name == skin[16] else -0.8) @ axes
        turns[bone.name] = Matrix(turn).to_4x4()
        carried = new[bone.parent] @ old[bone.parent].inverted() if bone.parent else Matrix()
        new[bone] = carried @ old[bone] @ turns[bone.name]
    for bone in bones:
        bone.matrix = new[bone]
        bone.roll += rng.uniform(-3, 3) * (how == "rolled")
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, turn in turns.items() if how == "scrambled" else ():
        rig.pose.bones[name].matrix_basis = turn.inverted()
    bpy.context.view_layer.update()


def _rigify(fingers):
    addon_utils.enable("rigify", default_set=True)
    getattr(bpy.ops.object, f"armature_{'' if fingers else 'basic_'}human_metarig_add")()
    metarig = bpy.context.object
    if fingers:
        # The face takes ten times as long to generate as all the rest.
        bpy.ops.object.mode_set(mode="EDIT")
        face = metarig.data.edit_bones["face"]
        for bone in [*face.children_recursive, face]:
            metarig.data.edit_bones.remove(bone)
        bpy.ops.object.mode_set(mode="OBJECT")
    metarig.location = (0, 0, 0)
    bpy.ops.pose.rigify_generate()
    rig = metarig.data.rigify_target_rig
    bpy.data.objects.remove(metarig)
    # A generated rig works without Rigify, and so must the add-on.
    addon_utils.disable("rigify", default_set=True)
    set_rigify(rig, "upper_arm", IK_FK=1.0)
    trunk = ("spine", "spine.001", "spine.002", "spine.003", "spine.004", "spine.006")
    limbs = ("shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")
    names = dict(zip(f"{_TRUNK} {_LIMBS}".split(), trunk + limbs, strict=True))
    ends = {"left": ".L", "right": ".R", "": ""}
    parts = (joint.rpartition("_") for joint in JOINTS)
    return rig, [f"DEF-{names[part]}{ends[side]}" for side, _, part in parts]


def _plain(kind):
    names = _NAMES[kind]
    rig = bpy.data.objects.new(kind, bpy.data.armatures.new(kind))
    bpy.context.collection.objects.link(rig)
    if kind in ("mixamo", "smpl_fbx"):
        rig.rotation_euler.x, rig.scale = np.pi / 2, (0.01,) * 3
    elif kind == "unreal":
        rig.scale = (0.01,) * 3
    elif kind == "smplx":
        # SMPL's origin is in the chest, so the object is lifted to stand it on the floor.
        rig.location.z = 1.3
    select_only(bpy.context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    inward, bones, order = rig.matrix_basis.inverted(), rig.data.edit_bones, [*names.values()]

    def start(part, side):
        x, y, z = (0, 0, 0) if part == "root" else _BODY[part][1]
        return inward @ (Vector((x * side, y, z)) * (0.85 if kind == "vrm" else 1))

    for (part, side), name in names.items():
        bones.new(name).head = start(part, side)
    for (part, side), name in names.items():
        bone, above = bones[name], part
        while above != "root" and not bone.parent:
            above = _BODY[above][0]
            bone.parent = bones.get(names.get((above, side)) or names.get((above, 0), ""))
    for bone in sorted(bones, key=lambda bone: len(bone.parent_recursive)):
        # Importers keep a file's own joint axes, which need not point along the limbs.
        if kind in ("unreal", "smplx", "smpl_fbx") or bone.name == "root":
            bone.tail = bone.head + inward.to_3x3() @ Vector((0, 0, 0.08))
        elif bone.children:
            after = min(bone.children, key=lambda child: order.index(child.name))
            bone.tail, after.use_connect = after.head, True
        else:
            bone.tail = bone.head + (bone.head - bone.parent.head).normalized() * 0.05 / rig.scale.x
    if kind == "unreal":
        _add_unreal_helpers(bones)
    poles = _add_ik_bones(bones) if kind == "ik" else {}
    bpy.ops.object.mode_set(mode="OBJECT")
    for (lower, end), angle in poles.items():
        solver = rig.pose.bones[lower].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = rig, f"ik_{end}", 2
        solver.pole_target, solver.pole_subtarget, solver.pole_angle = rig, f"pole_{end}", angle
        follow = rig.pose.bones[end].constraints.new("COPY_ROTATION")
        follow.target, follow.subtarget = rig, f"ik_{end}"
    if kind == "unreal":
        rig["skin"] = json.dumps([""] * 16 + ["upperarm_l", "upperarm_r"])
        bpy.context.view_layer.update()
        change_rest(rig, "A")
    return rig


def _add_unreal_helpers(bones):
    helpers = {"ik_foot_root": "root", "ik_hand_root": "root", "ik_hand_gun": "ik_hand_root"}
    for side in "lr":
        helpers |= {f"ik_foot_{side}": "ik_foot_root", f"ik_hand_{side}": "ik_hand_gun"}
    for name, parent in helpers.items():
        bone, like = bones.new(name), bones.get(name[3:], bones["root"])
        bone.head, bone.tail, bone.parent = like.head, like.tail, bones[parent]


def _add_ik_bones(bones):
    """A target and a pole for each limb. Gives each lower bone's and end's pole angle."""
    angles = {}
    for side in "LR":
        for end, forward in ((bones[f"foot.{side}"], -0.6), (bones[f"hand.{side}"], 0.6)):
            lower, upper = end.parent, end.parent.parent
            target, pole = bones.new(f"ik_{end.name}"), bones.new(f"pole_{end.name}")
            target.head, target.tail, target.roll = end.head, end.tail, end.roll
            pole.head = lower.head + Vector((0, forward, 0))
            pole.tail = pole.head + Vector((0, 0, 0.1))
            for bone in (target, pole):
                bone.parent, bone.use_deform = bones["root"], False
            toward = pole.head - lower.head
            angles[lower.name, end.name] = np.arctan2(toward @ upper.z_axis, toward @ upper.x_axis)
    return angles
