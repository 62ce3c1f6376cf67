import tarfile
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.training.corpus.pack import load_pack
from bodydouble.backend.training.corpus.recordings import retargeted
from bodydouble.backend.training.corpus.trials import read_trials
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.amass import write_amass
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh

WALK = stepping(120)


def arrays_of(motion, folder):
    write_amass(motion, folder / "a.npz")
    with np.load(folder / "a.npz") as file:
        return file["poses"][:, :66], file["trans"]


def read(folder, **arrays):
    if arrays:
        np.savez(folder / "a.npz", **arrays)
    (folder / "captions.csv").write_text("clip,text\na,walk\n")
    return retargeted(*read_trials([folder], folder / "scratch"), "Y")


def padded(body, columns):
    """With fingers or a face that must not be taken for body joints."""
    return np.pad(body, ((0, 0), (0, columns - 66)), constant_values=0.7)


@pytest.mark.parametrize(
    "layout",
    [
        lambda body: {"poses": padded(body, 72), "mocap_framerate": 120},
        lambda body: {"poses": padded(body, 156), "mocap_framerate": [120.0]},
        lambda body: {"poses": padded(body, 165), "mocap_frame_rate": 120, "markers": [{}]},
        lambda body: {"poses": padded(body, 165).reshape(-1, 55, 3), "mocap_frame_rate": 120},
        lambda body: {
            "root_orient": body[:, :3],
            "pose_body": body[:, 3:],
            "mocap_frame_rate": 120,
        },
    ],
    ids=["SMPL", "SMPL-H", "SMPL-X", "by joint", "in parts"],
)
def test_every_layout_gives_the_same_motion(tmp_path, layout):
    body, trans = arrays_of(WALK.resampled(120), tmp_path)
    arrays = layout(body)
    if arrays.get("poses", body)[0].size == 165:
        # SMPL-X's rest pelvis lies this far from SMPL's.
        trans = trans - (0.0049, -0.1281, -0.0162)
    motion, rate = read(tmp_path, trans=trans, **arrays)
    assert (motion.fps, rate) == (30, 120)
    assert_allclose(motion.positions, WALK.positions, atol=1e-3)


@pytest.mark.parametrize("size", [0.85, 1.15])
def test_an_actor_of_another_size_keeps_the_feet_planted(tmp_path, size):
    write_amass(replace(WALK, root=WALK.root * size), tmp_path / "a.npz")
    assert_allclose(read(tmp_path)[0].positions, WALK.positions, atol=0.01)


def test_a_body_that_glides_or_slides_about_is_not_rescaled(tmp_path):
    glide = smpl.standing(frames=60).moved(np.outer(np.arange(60) / 30, [1, 0, 0]))
    slide = WALK.moved(np.outer(np.sin(np.arange(120) / 5), [0, 0.06, 0]))
    for motion in (glide, slide):
        write_amass(motion, tmp_path / "a.npz")
        assert_allclose(read(tmp_path)[0].root, motion.root)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mocap_framerate": None}, 'no "mocap_framerate", only: poses, trans'),
        ({"poses": None, "betas": np.zeros(16)}, 'no "poses"'),
        ({"poses": np.array([{}])}, "allow_pickle"),
        ({"poses": np.zeros((120, 63))}, r"shape \(120, 63\)"),
        ({"trans": np.full((120, 3), np.nan)}, "finite numbers"),
        ({"mocap_framerate": 1 / 120}, "Give frames a second"),
    ],
)
def test_a_bad_file_names_its_clip_and_its_fault(tmp_path, change, cause):
    body, trans = arrays_of(WALK, tmp_path)
    arrays = {"poses": body, "trans": trans, "mocap_framerate": 30} | change
    with pytest.raises(InputError, match=f'The clip "a".*{cause}'):
        read(tmp_path, **{key: value for key, value in arrays.items() if value is not None})


def test_a_y_up_file_is_refused(tmp_path):
    rotations = WALK.rotations.copy()
    rotations[:, 0] = rot.Y_UP_TO_Z_UP.T @ rotations[:, 0]
    lying = replace(WALK, root=WALK.root @ rot.Y_UP_TO_Z_UP, rotations=rotations)
    write_amass(lying, tmp_path / "a.npz")
    with pytest.raises(InputError, match="seems to be Y up"):
        read(tmp_path)


def test_a_stem_that_two_actors_share_needs_its_path(tmp_path):
    for actor in ("s1", "s2"):
        write_amass(WALK, tmp_path / actor / "a.npz")
    with pytest.raises(InputError, match="2 AMASS files"):
        read(tmp_path)
    (tmp_path / "captions.csv").write_text("clip,text\ns2/a,walk\ns1\\a.npz,walk\n")
    trials = read_trials([tmp_path], tmp_path / "scratch")
    assert [trial.path.parent.name for trial in trials] == ["s2", "s1"]


def test_a_mixed_folder_packs_both_formats_alike(run, tmp_path):
    folder = tmp_path / "mocap"
    write_amass(WALK.resampled(60).moved((0, 0.24, -0.03)), tmp_path / "b_poses.npz")
    folder.mkdir()
    with tarfile.open(folder / "set.tar.bz2", "w:bz2") as archive:
        archive.add(tmp_path / "b_poses.npz", "actor/b_poses.npz")
    (folder / "a.bvh").write_text(format_bvh(bvh_from_motion(WALK)))
    (folder / "captions.csv").write_text("clip,text\na,walk\nb_poses,walk\n")
    assert run("corpus", folder, "-o", "pack.npz")[0] == 0
    clips = {clip.name: clip.motion for clip in load_pack(tmp_path / "pack.npz").clips}
    assert_allclose(clips["b_poses"].positions - (0, 0.24, 0), clips["a"].positions, atol=0.02)
