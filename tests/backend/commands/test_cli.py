import json
import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest
from PIL import Image
from poses import stepping

from bodydouble.bridge.shot import Shot
from bodydouble.bridge.shot_json import save_shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.formats.amass import read_amass
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh, read_bvh

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_generate_writes_bvh_and_a_report(run):
    status, _ = run("generate", "walk forward", "--seconds", 2, "-o", "a.bvh", "--report", "r.json")
    bvh, report = read_bvh(Path("a.bvh")), json.loads(Path("r.json").read_text())
    assert (status, len(bvh.values), round(bvh.fps, 3)) == (0, 60, 30)
    assert bvh.values[0, :3] == pytest.approx([0, 95.7, 0], abs=1)
    assert bvh.values[-1, 2] > 50
    assert (report["fell"], report["physics"]) == (False, "auto")
    assert {"physical", "assist_mean", "assist_peak", "warnings"} <= set(report)


def test_a_prompt_stays_text_on_a_contact_sheet(run):
    status, _ = run("generate", r"wave $\bad$ [/red]", "--physics", "off", "-o", "a.png")
    assert status == 0
    assert np.asarray(Image.open("a.png")).std() > 10


def test_the_example_shot_ends_on_its_seat(run):
    status, _ = run("run", EXAMPLES / "walk-and-sit.json", "-o", "a.npz")
    assert status == 0
    assert read_amass(Path("a.npz")).root[-1] == pytest.approx([1.0, -2.9, 0.57], abs=0.12)


def test_simulate_keeps_the_files_own_form_and_its_record_replays(run):
    given = bvh_from_motion(stepping(45).moved((1, 0, 0.2)).resampled(24))
    Path("in.bvh").write_text(format_bvh(given))
    status, printed = run(
        "simulate", "in.bvh", "-o", "a.bvh", "--record", "r.npz", "--report", "r.json"
    )
    assert status == 0
    assert "Y up, 0.01 m to the unit, with the floor at 20" in printed
    assert json.loads(Path("r.json").read_text())["physical"]
    written = read_bvh(Path("a.bvh"))
    assert (written.channels, written.values.shape) == (given.channels, given.values.shape)
    assert written.fps == pytest.approx(24)
    moved = np.linalg.norm(written.rig_motion().positions - given.rig_motion().positions, axis=-1)
    assert 0.1 < moved.mean() < 5

    record = np.load("r.npz")
    model = mujoco.MjModel.from_xml_string(str(record["mjcf"]))
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = record["qpos0"], record["qvel0"]
    for data.ctrl[:] in record["ctrl"]:
        mujoco.mj_step(model, data)
    end = written.rig_motion().positions[-1, 0] / 100 - [0, 0, 0.2]
    assert data.body("pelvis").xpos == pytest.approx(end, abs=0.03)


def test_a_limp_body_falls_and_that_is_a_success(run):
    Path("in.bvh").write_text(format_bvh(bvh_from_motion(stepping(45))))
    status, _ = run("simulate", "in.bvh", "-o", "a.bvh", "--limp", "2-44", "--protect")
    assert status == 0 and read_bvh(Path("a.bvh")).rig_motion().positions[-1, 0, 2] < 40
    status, said = run("simulate", "in.bvh", "-o", "b.bvh", "--protect")
    assert status == 2 and "with --limp" in said and not Path("b.bvh").exists()


def test_a_fall_is_written_and_exits_with_3(run):
    diving = smpl.standing(frames=2).moved((0, 0, -0.1))
    diving.rotations[:, 0] = rot.about("X", 1.8)
    save_shot(Shot((1, 40), physics="final", history=diving), Path("s.json"))
    status, printed = run("run", "s.json", "-o", "a.bvh")
    assert (status, len(read_bvh(Path("a.bvh")).values)) == (3, 40)
    assert "fell" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["generate", " "], "is empty"),
        (["generate", "walk", "--seconds", "nan"], "--seconds is nan"),
        (["generate", "walk", "--seconds", 1801], "30 minutes"),
        (["generate", "walk", "--model", "joint.json"], "Cannot read the weights"),
        (["generate", "walk", "--simulator", "isaacgym", "--tracker", "ilqr"], "derivatives"),
        (["generate", "walk", "-o", "a.fbx"], ".bvh, .npz, .png"),
        (["run", "[/missing].json"], "[/missing].json"),
        (["run", "joint.json"], '"hand"'),
        (["run", "backwards.json"], "backwards"),
        (["simulate", "joint.json"], "as BVH"),
        (["generate", "walk", "--physics", "off", "--record", "r.npz"], "nothing to record"),
        (["train", "joint.json"], "training pack"),
        (["corpus", "."], "captions.csv"),
    ],
)
def test_bad_input_exits_with_2_and_keeps_the_old_output(run, arguments, cause):
    target = {"joint": "hand", "frame": 5, "position": [0, 0, 1]}
    Path("joint.json").write_text(json.dumps({"version": 1, "frames": [1, 9], "targets": [target]}))
    Path("backwards.json").write_text(json.dumps({"version": 1, "frames": [9, 1]}))
    Path("a.bvh").write_text("old")
    status, printed = run(arguments[0], "-o", "a.bvh", *arguments[1:])
    assert (status, Path("a.bvh").read_text()) == (2, "old")
    assert cause in printed


def test_corpus_then_train_then_generate(run):
    Path("a.bvh").write_text(format_bvh(bvh_from_motion(stepping())))
    Path("captions.csv").write_text("clip,text\na,march\n")
    Path("small.toml").write_text("width = 16\nprefix_size = 8\ncoefficients = 8\nbatch = 8\n")
    assert run("corpus", ".", "-o", "pack.npz", "--sheet", "sheet.png")[0] == 0
    assert Path("sheet.png").exists()
    train = ("train", "pack.npz", "-o", "w.safetensors", "--config", "small.toml", "--steps")
    assert "step 3," in run(*train, 3)[1]
    assert "step 5," in run(*train, 5)[1]
    assert (
        run("generate", "march", "--model", "w.safetensors", "--physics", "off", "-o", "b.npz")[0]
        == 0
    )


def test_doctor_names_the_part_that_fails(run):
    assert run("doctor")[0] == 0
    Path("empty.safetensors").touch()
    status, printed = run("doctor", "--model", "empty.safetensors")
    assert status == 1
    assert "FAIL  planner: Cannot read the weights" in printed
    assert "ok    physics" in printed


def test_bench_measures_and_saves(run, monkeypatch):
    monkeypatch.setattr("bodydouble.backend.evaluation.benches.speed._TIMINGS", 1)
    assert run("bench", "--only", "speed", "--report", "b.json")[0] == 0
    speed = json.loads(Path("b.json").read_text())["speed, physics off"]
    assert 0 < speed["first pose, s"] < 4 / speed["times real time"]
    assert run("bench", "--only", "luck")[0] == 2


def test_the_command_starts_without_loading_torch():
    script = "import sys, bodydouble.backend.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
