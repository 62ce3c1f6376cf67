import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import tiny_checkpoint
import torch
from huggingface_hub import constants, hf_hub_url

from bodydouble.backend.closd.model import Closd
from bodydouble.backend.closd.sources import REVISION, find_source
from bodydouble.backend.diffusion.weights import SHIPPED
from bodydouble.backend.steering.directions import UNDIRECTED
from bodydouble.backend.takes import Backend
from bodydouble.bridge.shot import Shot
from bodydouble.rigs.errors import InputError

WEIGHTS = "model000000010.pt"
ON_THE_HUB = "checkpoints/dip/DiP_multi-target_10steps_context20_predict40"


@pytest.fixture
def folder(tmp_path):
    return tiny_checkpoint.write(tmp_path / "模型 1")


def load(path):
    return Closd(find_source(path), torch.device("cpu"))


def make(model):
    return Backend(model, "cpu").make_take(Shot((1, 4), physics="off"))


def test_a_folder_means_its_last_checkpoint_and_may_hold_our_own_weights_too(folder):
    for name in ("model000000002.pt", "opt000000010.pt", "._model.safetensors"):
        (folder / name).touch()
    shutil.copy(SHIPPED / "gaps.safetensors", folder)
    files = Backend(folder).models.files
    assert files["dip"] == folder / WEIGHTS and files["gaps"] == folder / "gaps.safetensors"
    assert Backend(folder / WEIGHTS).weights == folder / WEIGHTS
    shutil.copy(SHIPPED / "dip.safetensors", folder)
    with pytest.raises(InputError, match='both hold "dip"'):
        make(folder)


@pytest.mark.parametrize(
    ("use_ema", "layout", "seed"), [(True, "both", 0), (False, "both", 1), (True, "bare", 2)]
)
def test_the_average_is_used_when_it_is_asked_for_and_there(tmp_path, use_ema, layout, seed):
    tiny_checkpoint.write(tmp_path, use_ema=use_ema)
    wanted = tiny_checkpoint.tensors(seed=seed)
    if layout == "bare":
        torch.save(wanted | {"clip_model.frozen": torch.ones(1)}, tmp_path / WEIGHTS)
    assert torch.equal(load(tmp_path).network.embed_text.weight, wanted["embed_text.weight"])


def test_sizes_come_from_the_settings(tmp_path):
    changes = {"context_len": 7, "pred_len": 25, "diffusion_steps": 1, "cond_mask_prob": 0}
    models = Backend(tiny_checkpoint.write(tmp_path, **changes)).models
    past = make(tmp_path).motion
    assert len(models.planner("dip").plan(past, UNDIRECTED, np.random.default_rng(0))) == 36
    assert load(tmp_path).config.guidance == 1


def test_options_that_a_file_lacks_mean_what_they_do_to_its_authors(folder):
    args = tiny_checkpoint.ARGS.copy()
    del args["emb_policy"], args["target_joint_names"]
    (folder / "args.json").write_text(json.dumps(args))
    model = load(folder)
    assert not model.config.step_is_token and not model.knows_no_target


def test_training_with_a_target_loss_implies_targets(folder):
    args = tiny_checkpoint.ARGS | {"multi_target_cond": False, "lambda_target_loc": 1.0}
    (folder / "args.json").write_text(json.dumps(args))
    assert load(folder).takes_targets


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("arch", "trans_enc"),
        ("dataset", "kit"),
        ("text_encoder_type", "clip"),
        ("noise_schedule", "linear"),
        ("emb_policy", ["add"]),
        ("sigma_small", False),
        ("unconstrained", True),
        ("emb_trans_dec", True),
        ("emb_before_mask", True),
        ("keyframe_cond_type", "prefix"),
        ("hml_type", "global_root"),
        ("multi_encoder_type", "split"),
        ("target_joint_names", "elbow,heading"),
        ("latent_dim", 30),
        ("latent_dim", 2**40),
        ("layers", 1.0),
        ("diffusion_steps", 10**9),
        ("context_len", 0),
        ("pred_len", "40"),
        ("cond_mask_prob", float("nan")),
    ],
)
def test_an_unsupported_option_is_refused_by_name(folder, name, value):
    (folder / "args.json").write_text(json.dumps(tiny_checkpoint.ARGS | {name: value}))
    with pytest.raises(InputError, match=f'sets "{name}" to'):
        load(folder)


def changed(name, value):
    return lambda path: torch.save(tiny_checkpoint.tensors() | {name: value}, path)


def settings(**changes):
    return lambda path: path.write_text(json.dumps(tiny_checkpoint.ARGS | changes))


def cut(path):
    path.write_bytes(path.read_bytes()[:600])


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("args.json", Path.unlink, "needs the args.json"),
        ("args.json", lambda path: path.write_text("{"), "Cannot read"),
        ("args.json", lambda path: path.write_text("[" * 10**5), "Cannot read"),
        ("args.json", lambda path: path.write_text("[]"), "not a JSON object"),
        ("args.json", lambda path: path.write_text("{}"), 'lacks "dataset"'),
        ("args.json", settings(latent_dim=2048, layers=32), r"shape \(8, 263\), not \(2048"),
        ("args.json", settings(layers=2), 'lack "seqTransDecoder.layers.1'),
        ("args.json", settings(multi_target_cond=False), 'calls for "embed_target_cond'),
        (WEIGHTS, Path.unlink, r"no model\*.pt"),
        (WEIGHTS, cut, "damaged or incomplete"),
        (WEIGHTS, lambda path: path.write_bytes(b""), "damaged or incomplete"),
        (WEIGHTS, lambda path: path.write_text("version https://git-lfs"), "damaged"),
        (WEIGHTS, lambda path: torch.save(torch.ones(3), path), "no named tensors"),
        (WEIGHTS, changed("embed_text.bias", "text"), 'lack "embed_text.bias'),
        (WEIGHTS, changed("embed_text.bias", torch.ones(8, device="meta")), 'lack "embed_text'),
        (WEIGHTS, changed("embed_text.bias", torch.full([8], torch.nan)), "not finite"),
        (WEIGHTS, changed("output_process.poseFinal.bias", torch.full([263], 1e30)), "no motion"),
        ("Mean.npy", Path.unlink, "needs HumanML3D's Mean.npy and Std.npy"),
        ("Mean.npy", cut, "Cannot read"),
        ("Mean.npy", lambda path: path.write_bytes(b""), "Cannot read"),
        ("Mean.npy", lambda path: np.save(path, np.full(263, None)), "Cannot read"),
        ("Mean.npy", lambda path: np.save(path, np.zeros(251)), "263 finite numbers"),
        ("Std.npy", lambda path: np.save(path, np.zeros(263)), "above 0"),
    ],
)
def test_a_missing_or_damaged_piece_is_named(folder, file, damage, cause):
    damage(folder / file)
    with pytest.raises(InputError, match=cause):
        make(folder)


def test_a_checkpoint_cannot_run_code(folder):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(folder / "sprung"),)

    torch.save({"model": Trap()}, folder / WEIGHTS)
    with pytest.raises(InputError, match="unsafe to load"):
        load(folder)
    assert not (folder / "sprung").exists()


@pytest.fixture
def repository(tmp_path):
    """A copy of the hub's repository, as it lays its files out."""
    root = tmp_path / "CLoSD"
    folder = tiny_checkpoint.write(root / ON_THE_HUB)
    (folder / WEIGHTS).rename(folder / "model000300000.pt")
    (root / "data/dataset/HumanML3D").mkdir(parents=True)
    for name in ("Mean.npy", "Std.npy"):
        (folder / name).rename(root / "data/dataset/HumanML3D" / name)
    return root


@pytest.fixture
def hub(repository, tmp_path, monkeypatch):
    """Serves the repository on this machine, and lists what was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.removeprefix(f"/guytevet/CLoSD/resolve/{REVISION}/")
            asked.append(name)
            found = (repository / name).is_file()
            content = (repository / name).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        assert hf_hub_url("guytevet/CLoSD", "args.json").startswith(address)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield asked
        server.shutdown()


def test_a_copy_of_the_repository_is_used_as_it_lies_and_nothing_is_downloaded(repository, hub):
    assert len(make(repository / ON_THE_HUB).motion) == 4
    (repository / "data/dataset/HumanML3D/Std.npy").unlink()
    with pytest.raises(InputError, match="Put both in its folder"):
        make(repository / ON_THE_HUB)
    assert hub == []


def test_the_hub_is_asked_for_each_file_once(hub, run, repository):
    other = ON_THE_HUB.replace("multi", "no")
    folder = tiny_checkpoint.write(repository / other, multi_target_cond=False)
    (folder / WEIGHTS).rename(folder / "model000200000.pt")
    command = ["run", "shot.json", "--model", "hub:closd-multi-target", "-o", "take.bvh"]
    Path("shot.json").write_text('{"version": 1, "frames": [1, 4], "physics": "off"}')
    status, printed = run(*command)
    assert status == 0 and "AMASS" in printed
    assert sorted(set(hub)) == [
        f"{ON_THE_HUB}/args.json",
        f"{ON_THE_HUB}/model000300000.pt",
        f"{other}/args.json",
        f"{other}/model000200000.pt",
        "data/dataset/HumanML3D/Mean.npy",
        "data/dataset/HumanML3D/Std.npy",
    ]
    hub.clear()
    assert run(*command)[0] == 0
    assert len(make(Backend(Path("hub:closd-multi-target")).weights).motion) == 4
    assert hub == []


def test_the_multi_target_file_alone_still_makes_takes(hub):
    assert len(make(Path("hub:closd-multi-target")).motion) == 4


def test_what_the_hub_or_the_disk_lacks_is_named(hub, run):
    for model, cause in [
        ("hub:closd-no-target", "Cannot download"),
        ("hub:someone/else", "Use one of"),
        ("absent.pt", "does not exist"),
    ]:
        status, printed = run("generate", "walk", "--model", model, "-o", "take.bvh")
        assert status == 2 and cause in " ".join(printed.split())
    assert all("DiP_no-target" in name for name in hub)
