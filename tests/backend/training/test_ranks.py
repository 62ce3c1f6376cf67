import json
import os
import socket
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from small_sources import write_pack, write_rollouts

from bodydouble.backend.diffusion.weights import load_weights
from bodydouble.backend.inbetween.estimator import Estimator, EstimatorConfig, save_estimator

GAPS = EstimatorConfig(width=16, depth=1, hidden=16, inputs=8, batch=16)
CONFIGS = {
    "dip": {"width": 32, "depth": 1, "hidden": 32, "prefix_size": 16, "coefficients": 18},
    "amdm": {"width": 16, "hidden": 16, "depth": 1, "coefficients": 12},
    "gaps": asdict(GAPS),
    "cloc": {"width": 16, "layers": 1, "reflex": 16},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The folder in which two real ranks have done everything in ranked_runs.py."""
    home = tmp_path_factory.mktemp("ranks")
    write_pack(write_rollouts(home) / "pack.npz")
    save_estimator(Estimator(GAPS), home / "base", {})
    for engine, config in CONFIGS.items():
        lines = [f"{key} = {value}" for key, value in (config | {"batch": 16}).items()]
        (home / f"{engine}.toml").write_text("\n".join(lines))
    for rank in "01":
        (home / rank).mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    script = Path(__file__).with_name("ranked_runs.py")
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *options, script],
        cwd=home,
        env=os.environ | loopback,
        check=True,
        timeout=600,
    )
    return home


@pytest.fixture(scope="module")
def notes(home):
    return [json.loads((home / rank / "notes.json").read_text()) for rank in "01"]


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        assert torch.equal(first[name], second[name]), name


@pytest.mark.parametrize("name", [*CONFIGS, "tuned"])
def test_the_ranks_end_with_the_weights_that_are_written(home, name):
    first, second = (load_file(home / rank / name) for rank in "01")
    assert_same(first, second)
    written = load_file(home / "0" / "output" / name)
    assert_same(written, {key: tensor.half() for key, tensor in second.items()})


@pytest.mark.parametrize("name", ["dip", "amdm"])
def test_data_that_is_encoded_before_training_is_encoded_by_one_fit(home, name):
    assert_same(*(load_file(home / rank / f"{name} start") for rank in "01"))


def test_ranks_draw_apart_and_share_their_gradients_and_their_clock(notes):
    first, second = (each["toy"] for each in notes)
    # The clocks gain 5 and 15 s a step, so their mean reaches a minute on the sixth.
    assert first["slopes"] == second["slopes"] == [(1 + 5) / 2] * 6
    assert len({*first["draws"], *second["draws"]}) == 12
    assert first["weight"] == second["weight"]


def test_only_the_first_rank_writes_and_speaks(home, notes):
    assert notes[0]["amdm"].startswith("100%: step 6")
    assert notes[1]["amdm"] == ""
    assert not (home / "1" / "output").exists()
    about = load_weights(home / "0" / "output" / "amdm", "amdm")[1]
    assert about["provenance"]["samples"] == 6 * 16 * 2


def test_a_run_resumes_from_the_first_ranks_disk_as_if_unbroken(home):
    assert_same(load_file(home / "1" / "resumed"), load_file(home / "1" / "tuned"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("resumed wrongly", "another pack, config or seed"),
        ("unlike", "Ranks 0 and 1 differ"),
        ("ppo", "Run it without torchrun"),
        ("cloc", "Relabelling needs"),
    ],
)
def test_every_rank_stops_with_the_cause(notes, name, cause):
    assert cause in notes[0][name]
    assert cause in notes[1][name]


def test_collecting_is_refused_under_torchrun(run, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    status, printed = run("collect", "pack.npz", "-o", "folder")
    assert status == 2
    assert "Run it without torchrun" in printed
