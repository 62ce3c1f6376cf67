from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh, read_bvh
from bodydouble.rigs.formats.bvh_body import infer_placement, read_body, write_body
from bodydouble.rigs.formats.bvh_text import POSITIONS
from bodydouble.rigs.retarget.mapping import map_body
from bodydouble.rigs.skeleton import Skeleton

SAMPLES = {
    "100style_rushed": ("Y", 0.01),
    "accad_male1_walk": ("Y", 0.01),
    "cmu_daz_07_01": ("Y", 0.01),
    "cmu_motionbuilder_12_01": ("Y", 0.0254 / 0.45),
    "fair_wave_hello": ("Z", None),
    "rokoko_dance": ("Y", 0.01),
}


def with_travelling_root(bvh):
    """Z up and in inches, 20 above the floor, with the travel on a turned root above the hips."""
    old = bvh.skeleton
    skeleton = Skeleton(
        ("root", *old.names),
        (-1, *(parent + 1 for parent in old.parents)),
        np.vstack([np.zeros(3), old.offsets / 2.54]),
    )
    travel = bvh.values[:, :3] @ rot.Y_UP_TO_Z_UP.T / 2.54 + [0, 0, 20]
    values = np.hstack([travel, np.full((len(travel), 1), 90.0), bvh.values[:, 3:]])
    channels = ((*POSITIONS, "Xrotation"), bvh.channels[0][3:], *bvh.channels[1:])
    tips = {joint + 1: tip / 2.54 for joint, tip in bvh.tips.items()}
    return replace(bvh, skeleton=skeleton, channels=channels, tips=tips, values=values)


def changed(motion):
    rotations = motion.rotations.copy()
    rotations[:, smpl.KNEES[0]] @= rot.about("X", 0.5)
    rotations[:, smpl.SHOULDERS[1]] @= rot.about("Z", 0.7)
    rotations[:, smpl.SPINE2] @= rot.about("X", 0.1)
    return replace(motion, rotations=rotations).moved((0.3, 0.2, 0.1), turn=2.0)


def check_round_trip(bvh, tmp_path):
    placement = infer_placement(bvh)
    motion = read_body(bvh, placement)
    same = write_body(bvh, placement, motion)
    assert_allclose(same.rig_motion().positions, bvh.rig_motion().positions, atol=1e-6)

    wanted = changed(motion)
    (tmp_path / "out.bvh").write_text(format_bvh(write_body(bvh, placement, wanted)))
    written = read_bvh(tmp_path / "out.bvh")
    assert (written.skeleton.names, written.channels) == (bvh.skeleton.names, bvh.channels)
    at = (written.rig_motion(placement.up).positions - [0, 0, placement.floor]) * placement.scale
    body = map_body(bvh.skeleton)
    assert_allclose(
        at[:, [leg[2] for leg in body.legs]], wanted.positions[:, smpl.ANKLES], atol=0.003
    )
    assert_allclose(
        at[:, [arm[3] for arm in body.arms]], wanted.positions[:, smpl.WRISTS], atol=0.003
    )


def test_axis_unit_floor_and_a_root_above_the_hips(tmp_path):
    bvh = with_travelling_root(bvh_from_motion(stepping()))
    placement = infer_placement(bvh)
    assert (placement.up, placement.scale) == ("Z", 0.0254)
    assert placement.floor == pytest.approx(20, abs=0.1)
    assert_allclose(read_body(bvh, placement).positions, stepping().positions, atol=0.01)
    check_round_trip(bvh, tmp_path)


def test_the_body_keeps_the_files_proportions():
    bvh = bvh_from_motion(stepping())
    bvh.skeleton.offsets[bvh.skeleton.index("left_elbow")] *= 1.5
    offsets = read_body(bvh, infer_placement(bvh)).skeleton.offsets
    assert_allclose(offsets[smpl.ELBOWS, 0], [0.42, -0.28])


@pytest.mark.parametrize("given", [{"scale": 0.0}, {"scale": np.nan}, {"floor": np.inf}])
def test_a_bad_override_is_refused(given):
    with pytest.raises(InputError, match=next(iter(given))):
        infer_placement(bvh_from_motion(stepping()), **given)


@pytest.mark.parametrize("name", SAMPLES)
def test_other_producers_files(shared, tmp_path, name):
    bvh = read_bvh(shared / "data" / "samples" / f"{name}.bvh")
    placement, (up, scale) = infer_placement(bvh), SAMPLES[name]
    assert (placement.up, placement.scale) == (up, scale or placement.scale)
    check_round_trip(bvh, tmp_path)
