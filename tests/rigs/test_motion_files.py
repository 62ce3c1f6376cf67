from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping, tumbling

from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.amass import read_amass, write_amass
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh, read_bvh
from bodydouble.rigs.formats.files import replacing

TINY = """HIERARCHY
ROOT Hüfte
{
  OFFSET 9 9 9
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT upper leg
  {
    OFFSET 0 -10 0
    CHANNELS 1 Xrotation
    End Site
    {
      OFFSET 0 -10 0
    }
  }
}
MOTION
Frames: 1
Frame Time: .04
1 50 3 90 0 0 0
"""


@pytest.mark.parametrize(
    "saved", [TINY.encode(), TINY.replace("\n", "\r\n").replace("  ", "\t").encode("utf-8-sig")]
)
def test_position_channels_replace_the_offset(tmp_path, saved):
    (tmp_path / "a.bvh").write_bytes(saved)
    bvh = read_bvh(tmp_path / "a.bvh")
    assert (bvh.skeleton.names, bvh.fps) == (("Hüfte", "upper leg"), 25)
    assert_allclose(bvh.rig_motion().positions[0], [[1, -3, 50], [11, -3, 50]], atol=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MOTION", "", "no MOTION section"),
        ("Frames: 1", "Frames: 2", "declares 2 frames of 7 channels but holds 7"),
        (".04", "0", "frame time is 0"),
        (".04", "30", "frame time is 30"),
        ("1 50", "1 nan", 'frame 0 the Yposition of "Hüfte" is "nan"'),
        ("1 50", "1 1e300", "numbers over"),
        ("1 50", "1 50,5", '"50,5". Use a number such as 1.5'),
        ("9 9 9", "9 inf 9", 'line 4 an offset of "Hüfte" is "inf"'),
        ("1 Xrotation", "2 Xrotation Xrotation", "line 9"),
        ("}\nMOTION", "MOTION", '"Hüfte" are never closed'),
        ("MOTION", "ROOT Other\nMOTION", "second skeleton"),
        ("1 50", "1 fifty", "fifty"),
        ("1 Xrotation", "1 Wrotation", "line 9"),
    ],
)
def test_a_broken_bvh_names_its_fault(tmp_path, old, new, cause):
    (tmp_path / "a.bvh").write_text(TINY.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=cause):
        read_bvh(tmp_path / "a.bvh")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    (tmp_path / "a.bvh").write_text(TINY, encoding)
    with pytest.raises(InputError, match="not UTF-8"):
        read_bvh(tmp_path / "a.bvh")


def test_bvh_round_trip_keeps_every_joint(tmp_path):
    motion = tumbling()
    (tmp_path / "a.bvh").write_text(format_bvh(bvh_from_motion(motion)))
    bvh = read_bvh(tmp_path / "a.bvh")
    order = [bvh.skeleton.index(name) for name in smpl.NAMES]
    assert_allclose(bvh.rig_motion().positions[:, order] / 100, motion.positions, atol=1e-5)
    assert bvh.fps == pytest.approx(30)


def test_written_bvh_is_in_centimetres_y_up_facing_z():
    bvh = bvh_from_motion(smpl.standing())
    assert_allclose(bvh.values[0, :3], [0, 95.7, 0], atol=0.1)
    assert_allclose(bvh.skeleton.offsets[bvh.skeleton.index("left_foot")], [0, -5.5, 14.5])


def test_amass_round_trip_and_axes(tmp_path):
    motion = tumbling()
    write_amass(motion, tmp_path / "a.npz")
    assert_allclose(read_amass(tmp_path / "a.npz").positions, motion.positions, atol=1e-9)

    write_amass(smpl.standing(), tmp_path / "a.npz")
    saved = np.load(tmp_path / "a.npz")
    pose = saved["poses"].reshape(52, 3)
    # SMPL is Y up at rest, so standing in a Z-up world is a quarter turn; arms drop about Z.
    assert_allclose(pose[0], [np.pi / 2, 0, 0], atol=1e-9)
    assert pose[smpl.SHOULDERS[0], 2] == pytest.approx(-1.4, abs=0.05)


def test_an_smpl_model_puts_its_pelvis_where_ours_is(tmp_path):
    motion = tumbling()
    write_amass(motion, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        # SMPL turns about the rest pelvis of its neutral body, and then adds trans.
        assert_allclose(saved["trans"] + [-0.002, -0.223, 0.028], motion.root, atol=0.001)
        parts = [saved[name] for name in ("root_orient", "pose_body", "pose_hand")]
        assert [part.shape[1] for part in parts] == [3, 63, 90]
        assert np.array_equal(np.hstack(parts), saved["poses"])
        assert saved["mocap_frame_rate"] == saved["mocap_framerate"] == 30


def test_an_npz_of_version_1_opens_where_it_was_made_and_its_look_alike_does_not(tmp_path):
    old, made = Path(__file__).with_name("fixtures") / "motion_v1.npz", stepping(3).moved((1, 2, 0))
    assert_allclose(read_amass(old).positions, made.positions, atol=1e-9)
    with np.load(old) as saved:
        np.savez(tmp_path / "a.npz", **saved, dmpls=np.zeros((3, 8)))
    assert_allclose(
        read_amass(tmp_path / "a.npz").root - made.root, [[0, -0.22, 0.03]] * 3, 0, 0.01
    )


def test_an_npz_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", poses=np.array([{}]), trans=np.zeros((1, 3)), mocap_framerate=30)
    with pytest.raises(InputError, match="Cannot read"):
        read_amass(tmp_path / "a.npz")


def test_the_longest_name_can_be_written(tmp_path):
    path = tmp_path / ("é" * 125 + ".npz")
    write_amass(smpl.standing(), path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "take.bvh"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
