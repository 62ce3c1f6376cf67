"""The forms of motion file that `inbetween`, `simulate` and `teach` read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from poses import stepping

from bodydouble.rigs import rotations as rot
from bodydouble.rigs.formats.amass import read_amass, write_amass
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh, read_bvh, write_bvh
from bodydouble.rigs.formats.bvh_text import POSITIONS
from bodydouble.rigs.formats.motion_file import read_motion_file

WALK = stepping(24).moved((3, 1, 0), 2.0)
KEPT = [0, 1, 2, 3, 20, 21, 22, 23]


def with_position_channels(bvh, in_offsets, in_channels):
    """Every joint has six channels. Its OFFSET and its channels each hold its bone, or zeros."""
    bones, frames = bvh.skeleton.offsets, len(bvh.values)
    moves = np.tile(bones[1:] * in_channels, (frames, 1, 1))
    rest = np.concatenate([moves, bvh.values[:, 6:].reshape(frames, -1, 3)], axis=2)
    return replace(
        bvh,
        skeleton=replace(bvh.skeleton, offsets=bones * in_offsets),
        channels=(bvh.channels[0], *((*POSITIONS, *own) for own in bvh.channels[1:])),
        values=np.hstack([bvh.values[:, :6], rest.reshape(frames, -1)]),
    )


@pytest.mark.parametrize(("in_offsets", "in_channels"), [(0, 1), (1, 1), (1, 0)])
def test_bones_are_read_from_offsets_or_from_position_channels(run, in_offsets, in_channels):
    plain = bvh_from_motion(WALK)
    write_bvh(plain, Path("plain.bvh"))
    write_bvh(given := with_position_channels(plain, in_offsets, in_channels), Path("in.bvh"))
    for name in ("plain", "in"):
        status, said = run("inbetween", f"{name}.bvh", "--keep", "0-3,20-23", f"-o{name}.out.bvh")
        assert status == 0, said
    filled, expected = read_bvh(Path("in.out.bvh")), read_bvh(Path("plain.out.bvh"))
    assert filled.channels == given.channels
    assert_allclose(filled.skeleton.offsets, given.skeleton.offsets, atol=1e-4)
    assert_allclose(filled.rig_motion().positions, expected.rig_motion().positions, atol=0.01)


def test_a_skeleton_with_no_lengths_anywhere_is_told_so(run):
    write_bvh(with_position_channels(bvh_from_motion(WALK), 0, 0), Path("in.bvh"))
    status, said = run("simulate", "in.bvh", "-o", "a.bvh")
    assert status == 2 and "has zero length" in said


@pytest.fixture(params=["Z", "Y"])
def foreign(run, request):
    """Another tool's SMPL-X file, with fingers, a shape, and the floor 0.4 m up."""
    motion = WALK.moved((0, 0, 0.4))
    if request.param == "Y":
        motion.rotations[:, 0] = rot.Y_UP_TO_Z_UP.T @ motion.rotations[:, 0]
        motion = replace(motion, root=motion.root @ rot.Y_UP_TO_Z_UP)
    write_amass(motion, Path("in.npz"))
    with np.load("in.npz") as ours:
        poses = np.pad(ours["poses"][:, :66], ((0, 0), (0, 99)), constant_values=0.3)
    trans = motion.root - (0.0031, -0.3514, 0.012)
    arrays = {"poses": poses, "trans": trans, "betas": np.arange(16.0), "gender": "female"}
    np.savez("in.npz", **arrays, mocap_frame_rate=30)
    return arrays


def test_an_npz_is_stood_on_the_floor_with_z_up(foreign):
    assert_allclose(read_motion_file(Path("in.npz")).motion.positions, WALK.positions, atol=0.005)


def test_an_npz_is_filled_in_its_own_form_from_the_kept_frames_alone(run, foreign):
    assert run("inbetween", "in.npz", "--keep", "0-3,20-23", "-o", "a.npz")[0] == 0
    filled = dict(np.load("a.npz"))
    assert (filled["gender"], filled["betas"][5]) == ("female", 5)
    assert_array_equal(filled["poses"][KEPT], foreign["poses"][KEPT])
    assert_allclose(filled["trans"][KEPT], foreign["trans"][KEPT], atol=1e-12)
    assert_allclose(filled["poses"][:, 66:], 0.3)
    given, made = (read_amass(Path(name)).positions for name in ("in.npz", "a.npz"))
    assert 0 < np.linalg.norm(made - given, axis=-1).mean() < 0.08

    foreign["poses"][4:20], foreign["trans"][4:20] = 1, -5
    np.savez("garbled.npz", **foreign, mocap_frame_rate=30)
    assert run("inbetween", "garbled.npz", "--keep", "0-3,20-23", "-o", "b.npz")[0] == 0
    assert_array_equal(np.load("b.npz")["poses"], filled["poses"])


def test_an_npz_is_simulated_into_a_bvh(run):
    write_amass(WALK[:12], Path("in.npz"))
    status, said = run("simulate", "in.npz", "-o", "a.bvh", "--tracker", "policy")
    assert status == 0, said
    pelvis = read_bvh(Path("a.bvh")).rig_motion().positions[:, 0] / 100
    assert_allclose(pelvis, WALK.root[:12], atol=0.1)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate long.bvh -o a.bvh", "The limit is 30 minutes"),
        ("inbetween long.bvh --keep 0,9 -o a.bvh", "The limit is 30 minutes"),
        ("teach long.bvh march", "lasts 2000.0 s"),
    ],
)
def test_a_file_that_is_too_long_is_refused_from_its_header(run, command, cause):
    """It holds one frame, so reading on would give another error."""
    text = format_bvh(bvh_from_motion(WALK[:1]))
    Path("long.bvh").write_text(text.replace("Frames: 1", "Frames: 60000"))
    status, said = run(*command.split())
    assert status == 2 and cause in said
