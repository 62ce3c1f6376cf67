"""No command loses a file of the user's: every output is checked before any work."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from poses import stepping

from bodydouble.backend.server.credentials import load_secrets, save_secrets
from bodydouble.bridge.shot import Prop, Shot
from bodydouble.bridge.shot_json import save_shot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.amass import write_amass
from bodydouble.rigs.formats.bvh import bvh_from_motion, read_bvh, write_bvh
from bodydouble.rigs.formats.files import check_outputs, replacing

RUN = "run shot.json --engine amdm"


@pytest.fixture
def work(run):
    """The user's files. Most are not what their names say, so reading them would fail."""
    Path("shot.json").write_text('{"version": 1, "frames": [1, 2], "physics": "off"}')
    write_bvh(bvh_from_motion(stepping(4)), Path("in.bvh"))
    write_amass(stepping(4), Path("mocap/clip.npz"))
    names = "old.bvh locked.bvh pack.npz small.toml mocap/captions.csv models/dip.safetensors"
    for name in [*names.split(), "encoder/config.json", "data/rollouts.safetensors"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(name)
    Path("locked.bvh").chmod(0o444)
    Path("soft.bvh").symlink_to("in.bvh")
    Path("here").symlink_to(".")
    Path("loop.json").symlink_to("loop.json")
    os.link("in.bvh", "hard.bvh")
    os.mkfifo("pipe.json")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{RUN} -o old.bvh --report shot.json", "replace the input shot.json"),
        (f"{RUN} -o old.bvh --record new/../shot.json", "replace the input shot.json"),
        ("simulate in.bvh -o in.bvh", "replace the input in.bvh"),
        ("simulate in.bvh -o soft.bvh", "replace the input in.bvh"),
        ("simulate soft.bvh -o here/in.bvh", "replace the input soft.bvh"),
        ("inbetween in.bvh --keep 0,3 -o hard.bvh", "replace the input in.bvh"),
        ("generate walk -o a.bvh --model models --record models/dip.safetensors", "the input"),
        ("generate walk -o a.bvh --text-encoder encoder --report encoder/config.json", "the input"),
        ("corpus mocap -o mocap/clip.npz", "replace the input"),
        ("corpus mocap -o a.npz --sheet mocap/captions.csv", "replace the input"),
        ("corpus mocap -o a.png --sheet a.png", "Both the pack and the sheet"),
        ("collect data/rollouts.safetensors -o data", "replace the input"),
        ("train pack.npz -o here/pack.npz", "replace the input pack.npz"),
        ("train pack.npz -o small.toml --config small.toml", "replace the input small.toml"),
        ("train pack.npz --keys-for old.bvh -o old.bvh", "replace the input old.bvh"),
        ("train data --engine cloc -o data/rollouts.safetensors", "replace the input"),
        ("bench --pack pack.npz --report pack.npz", "replace the input pack.npz"),
        (f"{RUN} -o locked.bvh", "locked.bvh: it is read-only"),
        (f"{RUN} -o old.bvh --report locked.bvh", "locked.bvh: it is read-only"),
        (f"{RUN} -o old.bvh --report in.bvh/r.json", "Cannot write in.bvh/r.json"),
        (f"{RUN} -o old.bvh --report loop.json", "Cannot write loop.json"),
        (f"{RUN} -o old.bvh --report pipe.json", "not a plain file"),
        (f"{RUN} -o old.bvh --report {'r' * 300}", "Cannot write rrr"),
        (f"{RUN} -o new/a.bvh --report new", "the report would take the place of its folder"),
        ("corpus mocap -o locked.bvh", "read-only"),
        ("collect pack.npz -o in.bvh/data", "Cannot write"),
        ("train pack.npz -o locked.bvh", "read-only"),
        ("bench --report locked.bvh", "read-only"),
        ("teach in.bvh march", "Cannot write"),
    ],
    ids=lambda text: text[:50],
)
def test_a_harmful_output_is_refused_before_any_work(run, work, monkeypatch, command, cause):
    monkeypatch.setenv("BODYDOUBLE_ACTIONS", "in.bvh/actions")
    monkeypatch.setattr("bodydouble.backend.takes.Backend", None)
    before = contents()
    status, said = run(*command.split())
    assert (status, contents()) == (2, before)
    assert cause in said


@pytest.mark.skipif(os.name != "posix", reason="a folder's mode means nothing on Windows")
def test_a_read_only_folder_is_refused():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        # No folder is read-only to root.
        os.seteuid(user or 65534)
        try:
            with pytest.raises(InputError, match=r"r\.json: Permission denied"):
                check_outputs({"the report": Path(folder, "new", "r.json")})
        finally:
            os.seteuid(user)


def test_links_are_written_through(run, work):
    Path("take.bvh").symlink_to("old.bvh")
    Path("r.json").symlink_to("reports/first.json")
    assert run(*RUN.split(), "-o", "take.bvh", "--report", "r.json")[0] == 0
    assert Path("take.bvh").is_symlink() and Path("r.json").is_symlink()
    assert len(read_bvh(Path("old.bvh")).values) == 2
    assert json.loads(Path("reports/first.json").read_text())["physics"] == "off"


def test_props_that_move_go_beside_a_bvh(run):
    ball = Prop("Ball", "sphere", (2, 0, 1), (0.2, 0.2, 0.2), mass=1)
    shot = Shot((1, 6), motion=smpl.standing(frames=6), props=(ball,), tracker="policy")
    save_shot(shot, "shot.json")
    assert "the props and the record" in run(*RUN.split(), "-oa.bvh", "--record", "a.props.npz")[1]
    status, said = run("run", "shot.json", "-o", "a.bvh")
    assert status == 0 and "Wrote a.props.npz" in said
    with np.load("a.props.npz") as props:
        assert (props["prop_names"].tolist(), props["mocap_frame_rate"]) == (["Ball"], 30)
        assert props["prop_rotations"].shape == (1, 6, 3, 3)
        heights = 1 - 9.81 / 2 * (np.arange(6) / 30) ** 2
        assert props["prop_positions"][0, :, 2] == pytest.approx(heights, abs=0.01)


def test_a_disk_that_fills_on_the_report_leaves_the_old_motion(run, work, monkeypatch):
    def full(*_):
        raise InputError("No space left on device.")

    monkeypatch.setattr("bodydouble.backend.outputs.save_json", full)
    assert run(*RUN.split(), "-o", "old.bvh", "--report", "r.json")[0] == 2
    assert Path("old.bvh").read_text() == "old.bvh"


def test_python_callers_cannot_replace_a_read_only_file_either(work):
    with pytest.raises(InputError, match="read-only"), replacing(Path("locked.bvh")) as partial:
        partial.write_text("new")
    assert Path("locked.bvh").read_text() == "locked.bvh"


def test_a_read_only_secrets_file_still_serves(tmp_path):
    file, kept = tmp_path / "secrets.json", load_secrets(None, "")
    pairing = kept.address("127.0.0.1", 5000).pairing()
    save_secrets(file, kept, pairing)
    file.chmod(0o400)
    save_secrets(file, load_secrets(file, ""), pairing)
    assert load_secrets(file, "").token == kept.token
