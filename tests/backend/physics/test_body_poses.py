from dataclasses import replace

import mujoco
import numpy as np
import pytest
from keyed_plans import long_legged, turned

from bodydouble.backend.physics.anatomy import SEGMENTS
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.poses import to_motion, to_qpos
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import Motion


def compiled(skeleton=smpl.SKELETON):
    return mujoco.MjModel.from_xml_string(write_mjcf(skeleton, (), 0.002, False, False))


def t_pose(frames):
    rotations = np.tile(np.eye(3), (frames, 24, 1, 1))
    return Motion(smpl.SKELETON, 30, np.tile(smpl.SKELETON.offsets[0], (frames, 1)), rotations)


def round_trip(motion):
    model = compiled(motion.skeleton)
    return to_motion(model, to_qpos(model, motion), motion.skeleton, motion.fps)


@pytest.mark.parametrize("skeleton", [smpl.SKELETON, long_legged()])
def test_any_pose_in_range_survives_the_round_trip_and_matches_mujoco(skeleton):
    model, rng = compiled(skeleton), np.random.default_rng(0)
    qpos = np.tile(model.qpos0, (40, 1))
    for pose in qpos:
        low, high = model.jnt_range[model.dof_jntid].T
        turn = np.where(low < 0, rng.uniform(low, high), rng.uniform(-1.5, 1.5, model.nv))
        mujoco.mj_integratePos(model, pose, turn, 1.0)
    motion = to_motion(model, qpos, skeleton, 30)
    assert np.allclose(round_trip(motion).rotations, motion.rotations, atol=1e-7)

    data = mujoco.MjData(model)
    joints = [smpl.NAMES.index(name) for name in SEGMENTS]
    for pose, positions in zip(qpos, motion.positions, strict=True):
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        assert np.allclose([data.body(name).xpos for name in SEGMENTS], positions[joints])


@pytest.mark.parametrize(
    ("joint", "first", "axis", "sweep"),
    [
        ("left_shoulder", 0, "Y", (90, -90)),  # from down, through the T-pose, to overhead
        ("left_shoulder", 90, "X", (50, -170)),  # from behind, through forward, to overhead
        ("right_shoulder", -90, "X", (50, -170)),
        ("left_shoulder", 0, "Z", (45, -135)),  # across the chest
        ("left_hip", -20, "X", (30, -140)),
        ("pelvis", 0, "X", (0, 720)),
    ],
)
def test_wide_sweeps_are_exact_and_have_no_gimbal_lock(joint, first, axis, sweep):
    joint = smpl.NAMES.index(joint)
    motion = turned(turned(t_pose(200), joint, "Y", first), joint, axis, np.linspace(*sweep, 200))
    assert np.allclose(round_trip(motion).rotations, motion.rotations, atol=1e-7)
    largest_step = np.abs(np.diff(to_qpos(compiled(), motion), axis=0)).max()
    assert largest_step < 1.5 * np.radians(np.ptp(sweep)) / 199


def test_an_elbow_bent_off_its_hinge_keeps_the_hand_in_place():
    motion = turned(t_pose(3), smpl.ELBOWS[0], "X", 70)
    motion = turned(motion, smpl.ELBOWS[0], "Y", np.array([-50, -70, -90]))
    motion = turned(motion, smpl.KNEES[1], "X", 80)
    motion = turned(motion, smpl.KNEES[1], "Z", 25)
    result = round_trip(motion)
    assert np.abs(result.positions - motion.positions).max() < 0.02
    assert np.allclose(rot.to_rotvec(result.rotations[:, smpl.ELBOWS[0]])[:, :2], 0)


def test_a_pose_beyond_a_limit_stops_at_it():
    result = round_trip(turned(t_pose(1), smpl.KNEES[0], "X", -40))
    assert np.degrees(rot.to_rotvec(result.rotations[0, smpl.KNEES[0]])[0]) == pytest.approx(-5)


def test_mass_follows_size():
    assert compiled().body("pelvis").subtreemass == pytest.approx(70)
    assert compiled(smpl.SKELETON.scaled(0.5)).body("pelvis").subtreemass == pytest.approx(70 / 8)


def test_a_skeleton_with_bones_of_no_length_still_makes_a_body():
    offsets = smpl.SKELETON.offsets.copy()
    offsets[[smpl.SPINE2, smpl.HEAD, *smpl.SHOULDERS, *smpl.HANDS]] = 0
    assert compiled(replace(smpl.SKELETON, offsets=offsets)).nv == compiled().nv
