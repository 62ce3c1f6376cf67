from dataclasses import replace

import numpy as np
import pytest
from poses import stepping
from scipy.spatial.transform import Rotation

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.bvh import bvh_from_motion, read_bvh
from bodydouble.rigs.retarget.mapping import map_body
from bodydouble.rigs.retarget.to_smpl import to_smpl


def with_scrambled_axes(rig):
    """The same world motion on joints with random axes, so that the zero pose is no pose."""
    axes = Rotation.random(len(rig.skeleton), rng=1).as_matrix()
    offsets = rot.rotate(rot.inverse(axes[list(rig.skeleton.parents)]), rig.skeleton.offsets)
    tips = {joint: axes[joint].T @ tip for joint, tip in rig.tips.items()}
    skeleton = replace(rig.skeleton, offsets=offsets)
    return replace(rig, skeleton=skeleton, tips=tips, rotations=rig.rotations @ axes)


@pytest.mark.parametrize(
    ("change", "metres"), [(lambda rig: rig, 0.004), (with_scrambled_axes, 0.03)]
)
def test_motion_survives_the_trip_through_another_rig(change, metres):
    motion = stepping().moved((2, 1, 0), turn=1.0)
    back = to_smpl(change(bvh_from_motion(motion).rig_motion()))
    assert np.linalg.norm(back.positions - motion.positions, axis=-1).max() < metres


def test_a_rig_that_is_no_humanoid_is_refused_by_what_it_lacks():
    names = tuple(
        name.replace("right_wrist", "fin").replace("right_hand", "ray") for name in smpl.NAMES
    )
    with pytest.raises(InputError, match="no right hand"):
        map_body(replace(smpl.SKELETON, names=names))


@pytest.mark.parametrize(
    "name", ["100style_rushed", "accad_male1_walk", "cmu_daz_07_01", "cmu_motionbuilder_12_01"]
)
def test_real_walks_come_out_upright_and_facing_the_way_they_go(shared, name):
    rig = read_bvh(shared / "data" / "samples" / f"{name}.bvh").rig_motion()
    motion = to_smpl(rig)[2:]
    for joint in (smpl.PELVIS, smpl.SPINE3, smpl.HEAD):
        assert np.median(motion.world_rotations[:, joint, 2, 2]) > 0.75
    velocity = np.gradient(motion.root, 1 / motion.fps, axis=0)
    for joint in (smpl.PELVIS, smpl.HEAD, *smpl.ANKLES):
        assert np.median(np.sum(velocity * -motion.world_rotations[:, joint, :, 1], axis=1)) > 0.5
    _, _, elbow, _ = map_body(rig.skeleton).arms[0]
    source = rig.positions[2:, elbow] - rig.positions[2:, rig.skeleton.parents[elbow]]
    ours = motion.positions[:, smpl.ELBOWS[0]] - motion.positions[:, smpl.SHOULDERS[0]]
    assert np.abs(rot.to_rotvec(rot.between(source, ours))).max() < 0.01


@pytest.mark.parametrize("axis", ["X", "Y"])
def test_a_knee_locked_back_or_bowed_does_not_turn_the_leg_round(axis):
    motion = smpl.standing(frames=5)
    motion.rotations[:, smpl.KNEES] = rot.about(axis, -0.15)
    back = to_smpl(bvh_from_motion(motion[:]).rig_motion())
    assert back.world_rotations[:, smpl.HIPS + smpl.KNEES, 0, 0].min() > 0.95
