"""One walk, saved in all the ways that BVH is, gives one motion and survives the trip back."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from poses import stepping
from scipy.spatial.transform import Rotation

from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats import bvh as bvh_files
from bodydouble.rigs.formats.bvh import Bvh, bvh_from_motion, format_bvh, read_bvh
from bodydouble.rigs.formats.bvh_body import infer_placement, read_body, write_body
from bodydouble.rigs.formats.bvh_text import POSITIONS

ORDERS = ["".join(axes) for axes in permutations("XYZ")]
PREFIXES = ["", "mixamorig1:", "Rémi_", "Re\u0301mi_", "Løk ", "R2_", "Hand_Rig|", "角色:骨:"]
WALK = stepping(31)


def saved_as(motion, up, unit, orders, prefix):
    """Written with scipy's Euler angles, so that the reader is not checked against itself."""
    plain = bvh_from_motion(motion)
    axes = rot.Y_UP_TO_Z_UP if up == "Y" else np.eye(3)
    joints = [smpl.NAMES.index(name) for name in plain.skeleton.names]
    local = axes.T @ motion.rotations[:, joints] @ axes
    angles = [
        Rotation.from_matrix(local[:, joint]).as_euler(order, degrees=True)
        for joint, order in enumerate(orders)
    ]
    change = rot.Y_UP_TO_Z_UP.T @ axes / 100 / unit
    names = tuple(prefix + name for name in plain.skeleton.names)
    channels = [tuple(f"{axis}rotation" for axis in order) for order in orders]
    return Bvh(
        replace(plain.skeleton, names=names, offsets=plain.skeleton.offsets @ change),
        (POSITIONS + channels[0], *channels[1:]),
        {joint: tip @ change for joint, tip in plain.tips.items()},
        motion.fps,
        np.hstack([motion.root @ axes / unit, *angles]),
    )


@settings(max_examples=40)
@given(
    st.sampled_from("YZ"),
    st.sampled_from([1, 0.01, 0.0254]),
    st.lists(st.sampled_from(ORDERS), min_size=24, max_size=24),
    st.sampled_from(PREFIXES),
    st.sampled_from([24, 25, 29.97, 60, 120]),
    st.sampled_from([("utf-8", "\n"), ("utf-8-sig", "\r\n")]),
    st.floats(-3, 3),
    st.floats(0.9, 1.15),
)
def test_every_form_gives_the_same_body(
    tmp_path_factory, up, unit, orders, prefix, fps, form, turn, size
):
    motion = WALK.resampled(fps).moved((1, 2, 0), turn)
    motion = replace(motion, skeleton=motion.skeleton.scaled(size), root=size * motion.root)
    path = tmp_path_factory.mktemp("bvh") / "marché 1.bvh"
    text = format_bvh(saved_as(motion, up, unit, orders, prefix))
    path.write_text(text, form[0], newline=form[1])

    bvh = read_bvh(path)
    placement = infer_placement(bvh)
    body = read_body(bvh, placement)
    assert (placement.up, placement.scale, body.fps) == (up, unit, pytest.approx(fps))
    assert_allclose(body.positions, motion.positions, atol=0.015)
    moved = body.moved((0.5, 0, 0), 1.0)
    again = read_body(write_body(bvh, placement, moved), placement)
    assert_allclose(again.positions, moved.positions, atol=0.005)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_is_not_taken_for_a_side_or_a_part(prefix):
    bvh = saved_as(WALK, "Y", 0.01, ["ZXY"] * 24, prefix)
    assert_allclose(read_body(bvh, infer_placement(bvh)).positions, WALK.positions, atol=0.015)


@pytest.mark.parametrize("joint", ["left_knee", "right_ankle", "left_elbow", "right_wrist"])
def test_a_limb_bone_of_zero_length_is_named(joint):
    bvh = bvh_from_motion(WALK)
    bvh.skeleton.offsets[bvh.skeleton.index(joint)] = 0
    with pytest.raises(InputError, match=f'to "{joint}" has zero length'):
        infer_placement(bvh)


def test_a_file_past_the_limits_is_refused_before_it_is_read(tmp_path):
    path = tmp_path / "a.bvh"
    for text, cause in [
        ("ROOT a\n{\n}\nMOTION\nFrames: 99999999999\nFrame Time: 0.1\n", "frames times joints"),
        ("ROOT a\n" + "JOINT b\n" * 5000 + "MOTION\nFrames: 1\nFrame Time: 0.1\n", "100 deep"),
        ("\n" * 10**6, "no MOTION section"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            read_bvh(path)
    with path.open("wb") as file:
        file.truncate(bvh_files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over 512 MiB"):
        read_bvh(path)
