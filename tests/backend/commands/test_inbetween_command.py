import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.rigs.formats.bvh import bvh_from_motion, read_bvh, write_bvh
from bodydouble.rigs.formats.bvh_keys import interpolated

KEPT = [*range(10), 25, *range(45, 60)]


@pytest.fixture
def walk(run):
    write_bvh(bvh_from_motion(stepping(60).moved((3, 1, 0.2), 2.0)), Path("in.bvh"))
    return read_bvh(Path("in.bvh"))


def distance(one, other):
    return np.linalg.norm(one.rig_motion().positions - other.rig_motion().positions, axis=-1)


def test_kept_frames_are_copied_and_nothing_is_read_of_the_others(run, walk):
    status, said = run("inbetween", "in.bvh", "--keep", "45-59, 0-9,25", "-o", "a.bvh")
    assert status == 0 and "Y up, 0.01 m to the unit, with the floor at" in said
    filled = read_bvh(Path("a.bvh"))
    assert (filled.skeleton.names, filled.channels) == (walk.skeleton.names, walk.channels)
    assert np.array_equal(filled.values[KEPT], walk.values[KEPT])
    plain = interpolated(walk, np.array(KEPT))
    assert 0.1 < distance(filled, walk).mean() < distance(plain, walk).mean()

    garbled = np.random.default_rng(0).uniform(-170, 170, walk.values.shape)
    garbled[KEPT] = walk.values[KEPT]
    write_bvh(replace(walk, values=garbled), Path("garbled.bvh"))
    run("inbetween", "garbled.bvh", "--keep", "0-9,25,45-59", "-o", "b.bvh")
    assert Path("b.bvh").read_text() == Path("a.bvh").read_text()


def test_frames_before_the_first_kept_and_after_the_last_are_generated(run, walk):
    assert (
        run("inbetween", "in.bvh", "--keep", "20-39", "-o", "a.bvh", "--report", "r.json")[0] == 0
    )
    report, filled = json.loads(Path("r.json").read_text()), read_bvh(Path("a.bvh"))
    assert [gap["frames"] for gap in report["gaps"]] == [[0, 19], [40, 59]]
    assert (report["physics"], report["physical"], report["fell"]) == ("off", False, False)
    assert distance(filled, walk)[:, 0].max() < 50
    assert np.abs(np.diff(filled.rig_motion().positions, axis=0)).max() < 20


@pytest.mark.parametrize(
    ("keep", "frames"), [("0 30", [0, 30]), ("1 2", [1, 2]), (" 0 - 1\t5 ,9", [0, 1, 5, 9])]
)
def test_spaces_part_frames_as_commas_do(run, walk, keep, frames):
    write_bvh(replace(walk, values=walk.values[: frames[-1] + 1]), Path("in.bvh"))
    assert run("inbetween", "in.bvh", "--keep", keep, "-o", "a.bvh", "--report", "r.json")[0] == 0
    assert [key["frame"] for key in json.loads(Path("r.json").read_text())["keys"]] == frames


def test_physics_reports_how_far_it_left_the_kept_frames(run, walk):
    options = ("--physics", "preview", "--report", "r.json", "--record", "r.npz")
    assert run("inbetween", "in.bvh", "--keep", "0-9,25,45-59", "-o", "a.bvh", *options)[0] == 0
    report = json.loads(Path("r.json").read_text())
    errors = distance(read_bvh(Path("a.bvh")), walk)[KEPT].max(axis=1) / 100
    assert_allclose([key["error"] for key in report["keys"]], errors, atol=0.02)
    assert errors.max() > 0.001 and Path("r.npz").exists()


def test_cloc_has_physics_unless_told_otherwise_and_is_steered_by_guidance(run, walk):
    write_bvh(walk := replace(walk, values=walk.values[:12]), Path("in.bvh"))
    command = ("inbetween", "in.bvh", "--keep", "0-3,11", "--engine", "cloc", "--snap")
    assert run(*command, "-o", "a.bvh", "--report", "r.json")[0] == 0
    report, filled = json.loads(Path("r.json").read_text()), read_bvh(Path("a.bvh"))
    assert (report["engine"], report["physics"]) == ("cloc", "preview")
    assert np.array_equal(filled.values[[0, 3, 11]], walk.values[[0, 3, 11]])
    assert distance(filled, walk)[:, 0].max() < 20
    assert run(*command, "-o", "b.bvh", "--guidance", 0)[0] == 0
    assert distance(read_bvh(Path("b.bvh")), filled).max() > 0.1
    status, said = run(*command, "-o", "c.bvh", "--physics", "off")
    assert status == 2 and "needs physics" in said


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        ("0-60", "frame 60. The file has frames 0 to 59"),
        ("9-0", "earlier frame first"),
        ("0-9;40", '"0-9;40" is not a frame'),
        (",", "names no frame"),
        ("0 -", '"0-" is not a frame'),
    ],
)
def test_bad_frames_are_refused(run, walk, keep, message):
    status, said = run("inbetween", "in.bvh", "--keep", keep, "-o", "a.bvh")
    assert status == 2 and message in " ".join(said.split()) and not Path("a.bvh").exists()


@pytest.mark.parametrize("name", ["accad_male1_walk", "cmu_motionbuilder_12_01", "100style_rushed"])
def test_other_producers_files_are_filled_on_their_own_skeletons(run, shared, name):
    given = read_bvh(shared / "data" / "samples" / f"{name}.bvh")
    step = round(given.fps / 30)
    first = (len(given.values) - 30 * step) // 2
    write_bvh(given := replace(given, values=given.values[first:][: 30 * step]), Path("in.bvh"))
    kept = np.r_[: 10 * step, 25 * step : 30 * step]
    keep = f"0-{10 * step - 1},{25 * step}-{30 * step - 1}"
    assert run("inbetween", "in.bvh", "--keep", keep, "-o", "a.bvh")[0] == 0
    filled = read_bvh(Path("a.bvh"))
    assert_allclose(filled.values[kept], given.values[kept], atol=1e-4)
    assert distance(filled, given).mean() < distance(interpolated(given, kept), given).mean()


def test_redo_keeps_the_locked_parts_of_a_file(run, walk):
    status, _ = run("redo", "in.bvh", "raise arms", "--lock", "legs", "-o", "a.bvh")
    moved = distance(read_bvh(Path("a.bvh")), walk).max(axis=0)
    by_name = dict(zip(walk.skeleton.names, moved, strict=True))
    assert status == 0 and by_name["left_wrist"] > 50
    assert max(by_name[name] for name in ("pelvis", "left_knee", "right_foot")) < 0.1
    status, said = run("redo", "in.bvh", "--lock", "tail", "-o", "b.bvh")
    assert status == 2 and "left_arm" in said and not Path("b.bvh").exists()
