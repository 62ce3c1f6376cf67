from dataclasses import replace

import mujoco
import numpy as np
import pytest
from poses import stepping
from shapes import STOUT

from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.overlaps import overlaps
from bodydouble.backend.physics.poses import to_qpos
from bodydouble.backend.physics.simulate import simulate
from bodydouble.backend.pin.arms import cleared_take
from bodydouble.bridge.shot import Prop, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.shape import DIRECTIONS, PARTS, Shape


def compiled(skeleton):
    return mujoco.MjModel.from_xml_string(write_mjcf(skeleton, (), 0.002, False, True))


def own_contacts(motion):
    """On each frame, the pairs of parts that press on each other."""
    model = compiled(motion.skeleton)
    data = mujoco.MjData(model)
    for pose in to_qpos(model, motion):
        data.qpos[:] = pose
        mujoco.mj_forward(model, data)
        yield {tuple(model.geom(g).name for g in pair) for pair in data.contact.geom if all(pair)}


def test_parts_take_the_shapes_size_and_keep_the_usual_weight():
    stout, usual = compiled(STOUT), compiled(smpl.SKELETON)
    radii = [stout.geom(name).size[0] for name in ("head", "spine1", "left_elbow", "right_hip")]
    assert radii == pytest.approx([0.3, 0.26, 0.05, 0.12], abs=0.005)
    assert stout.geom("neck").size == pytest.approx(usual.geom("neck").size)
    for name in ("body_mass", "body_inertia", "body_ipos"):
        np.testing.assert_allclose(getattr(stout, name), getattr(usual, name), atol=1e-9)


def test_the_belly_meets_a_prop_that_the_usual_body_would_miss():
    wall = Prop("Wall", "box", (0, -0.37, 1.05), (1, 0.2, 0.1))
    assert not [each for each in overlaps(smpl.standing(), [wall]) if each.prop]
    assert "the belly" in [
        each.part for each in overlaps(smpl.standing(STOUT), [wall]) if each.prop
    ]


def test_a_hand_presses_on_a_large_head():
    pose = smpl.standing(STOUT)
    pose.rotations[0, smpl.SHOULDERS[0]] = rot.about("Y", -1.5)
    pose.rotations[0, smpl.ELBOWS[0]] = np.eye(3)
    assert ("head", "left_wrist") in next(own_contacts(pose))
    assert not next(own_contacts(replace(pose, skeleton=smpl.SKELETON)))


def test_a_stout_body_walks_without_leaning_on_itself():
    plan = cleared_take(Shot((1, 45), character=STOUT), stepping(45, 0.5, STOUT), splays=True)
    *_, done = simulate(plan)
    assert done.verdict.physical and done.trajectory.errors.max() < 0.04
    assert np.mean([bool(pairs) for pairs in own_contacts(done.motion)]) < 0.2


@pytest.mark.parametrize("radius", [0, 1.5])
def test_parts_of_any_size_do_not_collide_at_rest(radius):
    skeleton = replace(smpl.SKELETON, shape=Shape(dict.fromkeys(PARTS, radius * DIRECTIONS)))
    rest = replace(smpl.standing(skeleton), rotations=np.tile(np.eye(3), (1, 24, 1, 1)))
    assert not next(own_contacts(rest))
