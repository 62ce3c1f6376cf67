"""Block poses as an animator does, and look at the keys that are in an Action."""

from dataclasses import replace

import bpy
import numpy as np
from blender_steps import add_empty, key

from bodydouble.blender_addon.blender.curves import own_curves
from bodydouble.blender_addon.rigging.binding import bind, show
from bodydouble.rigs import ik, smpl
from bodydouble.rigs import rotations as rot

ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def stance(x=0.0, y=0.0, turn=0.0, skeleton=smpl.SKELETON, **degrees):
    """Standing at a place, with some joints turned further by XYZ angles."""
    motion = smpl.standing(skeleton)
    rotations = motion.rotations.copy()
    for name, angles in degrees.items():
        joint = smpl.NAMES.index(name)
        rotations[0, joint] = rotations[0, joint] @ rot.from_euler(np.radians(angles), "XYZ")
    return replace(motion, rotations=rotations).moved((x, y, 0), np.radians(turn))


def key_bones(rig, frame, names=smpl.NAMES):
    for name in names:
        bone = rig.pose.bones[name]
        bone.keyframe_insert(ROTATIONS.get(bone.rotation_mode, "rotation_euler"), frame=frame)
        if name == "pelvis":
            bone.keyframe_insert("location", frame=frame)


def block(rig, poses, names=smpl.NAMES, interpolation="CONSTANT"):
    binding = bind(rig)
    for frame, pose in poses.items():
        show(rig, binding, pose)
        key_bones(rig, frame, names)
    for curve in own_curves(rig):
        for point in curve.keyframe_points:
            point.interpolation = interpolation


def add_leg_ik(rig, places):
    """Have the left ankle follow a keyed empty, with a pole in front of the knee."""
    goal, pole = add_empty("Foot"), add_empty("Knee")
    key(goal, "location", places)
    pole.location = (0.3, -9, 0.5)
    solver = rig.pose.bones["left_knee"].constraints.new("IK")
    solver.target, solver.chain_count = goal, 2
    solver.pole_target, solver.pole_angle = pole, np.pi / 2
    return solver


def keys_of(rig, generated=False, fields=("co",)):
    """The animator's keys or the generated ones, by curve."""
    found = {}
    for curve in own_curves(rig):
        rows = [
            tuple(tuple(p.co) if field == "co" else getattr(p, field) for field in fields)
            for p in curve.keyframe_points
            if (p.type == "GENERATED") == generated
        ]
        if rows:
            found[curve.data_path, curve.array_index] = rows
    return found


def move_keys(rig, frame, to):
    """As dragging a column in the Dope Sheet does, which replaces the keys that it lands on."""
    for curve in own_curves(rig):
        if any(point.co.x == frame for point in curve.keyframe_points):
            delete_keys([curve], to)
            next(point for point in curve.keyframe_points if point.co.x == frame).co_ui.x = to
            curve.update()
    rig.update_tag(refresh={"TIME"})


def delete_keys(curves, frame):
    for curve in curves:
        for point in reversed(curve.keyframe_points):
            if point.co.x == frame:
                curve.keyframe_points.remove(point)


def pose_over(rig, frame, name="right_elbow", turn=(0.8, 0.6, 0, 0)):
    """Go to a frame, turn one bone and key it."""
    bpy.context.scene.frame_set(frame)
    rig.pose.bones[name].rotation_quaternion = turn
    key_bones(rig, frame, [name])


def degrees_between(a, b):
    """The angles between two sets of world matrices, twist included."""
    a, b = (rot.from_axes(each[..., :3, 0], each[..., :3, 1]) for each in (a, b))
    return np.degrees(np.linalg.norm(rot.to_rotvec(rot.inverse(a) @ b), axis=-1))


def assert_same_poses(baked, keyed):
    assert np.linalg.norm(baked[..., :3, 3] - keyed[..., :3, 3], axis=-1).max() < 0.001
    assert degrees_between(baked, keyed).max() < 0.1


def stepped(pose, onto):
    """The pose with its left foot where another pose has it."""
    ankle = smpl.ANKLES[0]
    crouched = pose.moved((0, 0, -0.07))
    for end, place in ((ankle, onto), (smpl.ANKLES[1], pose)):
        crouched = ik.reach(crouched, end, place.positions[:, end], place.world_rotations[:, end])
    return crouched


def five_poses(skeleton=smpl.SKELETON):
    """A step round a planted left foot, a hold, and a walk away."""
    start = stance(skeleton=skeleton)
    reach = stepped(stance(0, -0.3, 15, skeleton, right_shoulder=(0, 60, 40)), start)
    away = stance(0.4, -1.3, 30, skeleton, spine1=(10, 0, 0))
    return {1: start, 19: reach, 31: reach, 67: away, 85: stance(0.4, -1.3, 30, skeleton)}
