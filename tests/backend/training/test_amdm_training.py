import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.amdm.config import (
    CONTROLLER_PRESETS,
    PRESETS,
    AmdmConfig,
    ControllerConfig,
)
from bodydouble.backend.amdm.controller import OBSERVED, load_controller
from bodydouble.backend.amdm.model import load_amdm, returning
from bodydouble.backend.amdm.planner import MODEL_FILE, load_planner
from bodydouble.backend.diffusion.settings import load_settings
from bodydouble.backend.diffusion.weights import load_weights
from bodydouble.backend.steering.directions import UNDIRECTED
from bodydouble.backend.training import loop
from bodydouble.backend.training.amdm.steps import read_dataset
from bodydouble.backend.training.amdm.strays import find_strays
from bodydouble.backend.training.amdm.train import train_amdm
from bodydouble.backend.training.corpus.pack import Clip, Pack, load_pack, save_pack
from bodydouble.backend.training.loop import Budget
from bodydouble.rigs.errors import InputError

CPU = torch.device("cpu")
TINY = AmdmConfig(width=32, hidden=32, depth=1, coefficients=12, diffusion_steps=3, batch=32)


def pack_of(path, *clips):
    made = tuple(Clip(split, split, "walk", 1.0, motion) for split, motion in clips)
    save_pack(Pack(made), path)
    return path


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    clips = ("train", stepping(120, 0.9)), ("train", stepping(90, 0.6)), ("val", stepping(60, 0.7))
    return pack_of(tmp_path_factory.mktemp("amdm") / "pack.npz", *clips)


def test_training_learns_resumes_and_writes_a_model_that_walks_on(pack, tmp_path, monkeypatch):
    output, budget = tmp_path / "mine.safetensors", Budget(5, 120)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0.0)
        next(train_amdm(pack, output, TINY, budget, CPU))
    first = load_weights(output, "amdm")[1]["provenance"]["validation_loss"]
    rest = list(train_amdm(pack, output, TINY, budget, CPU))
    assert [each.training.step for each in rest] == list(range(2, 121))
    assert load_weights(output, "amdm")[1]["provenance"]["validation_loss"] < first
    assert load_amdm(output).config == TINY
    assert load_weights(output, "amdm")[1]["provenance"]["samples"] == 120 * 32
    plan = load_planner(CPU, output).plan(stepping(40, 0.9), UNDIRECTED, np.random.default_rng(0))
    assert plan.root[-1, 1] < plan.root[0, 1] - 0.4
    with pytest.raises(InputError, match="another pack, config or seed"):
        next(train_amdm(pack, output, replace(TINY, width=16), budget, CPU))


def test_a_pack_with_no_clip_long_enough_is_refused(tmp_path):
    pack = pack_of(tmp_path / "pack.npz", ("train", stepping(20)), ("test", stepping(90)))
    with pytest.raises(InputError, match='no "train" clip of 32 frames'):
        next(train_amdm(pack, tmp_path / "out", TINY, Budget(1), CPU))


def test_a_stray_motion_is_taught_to_ease_back_without_overshoot():
    true, recent, strays = torch.arange(40.0)[None, :, None], torch.tensor([[[1.0], [2.0]]]), []
    for frame in range(30):
        following = returning(recent, true[:, frame : frame + 3])
        recent = torch.stack([recent[:, 1], following], dim=1)
        strays.append(following.item() - (frame + 2))
    assert strays[0] > 0.9
    assert strays == sorted(strays, reverse=True)
    assert 0 <= strays[-1] < 0.001


def test_a_stray_is_moved_onto_its_way_back_and_keeps_its_own_pose_and_speed(pack):
    model, rows = load_amdm(MODEL_FILE), read_dataset(load_pack(pack), "train", CPU)
    dataset = replace(rows, frames=model.space.frames(rows.frames))
    torch.manual_seed(0)
    now, strays = find_strays(model, dataset, 32)
    away = strays[:, 1] - dataset.frames[now]
    assert away[:, :3].abs().max() < 1e-5 < 0.01 < away[:, 3:].norm(dim=1).min()
    assert 0 < strays[..., :2].diff(dim=1).norm(dim=-1).max() < 0.2


def test_configs_come_from_presets_or_toml(tmp_path):
    assert load_settings("paper", PRESETS) == PRESETS["paper"]
    file = tmp_path / "mine.toml"
    file.write_text("width = 48")
    assert load_settings(str(file), PRESETS) == AmdmConfig(width=48)
    assert load_settings(str(file), CONTROLLER_PRESETS) == ControllerConfig(width=48)
    for text, named in {
        "wide = 1": "wide",
        "depth = 0": "depth",
        "coefficients = 999": "999",
    }.items():
        file.write_text(text)
        with pytest.raises(InputError, match=named):
            load_settings(str(file), PRESETS)


def test_ppo_resumes_and_its_policy_runs_in_plain_torch(tmp_path):
    from bodydouble.backend.training.amdm.train_controller import train_controller

    output, config = tmp_path / "controller.safetensors", ControllerConfig(8, 4, 4, 0.01)
    list(train_controller(MODEL_FILE, output, config, Budget(5, 2), CPU))
    observed = torch.randn(5, OBSERVED)
    before = load_controller(output)(observed)
    (more,) = train_controller(MODEL_FILE, output, config, Budget(5, 3), CPU)
    assert more.training.step == 3
    policy = load_weights(tmp_path / "controller.safetensors.checkpoint", "checkpoint")[0]
    assert policy["optimiser/0/step"] == 3 * 24
    expected = observed
    for layer in ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net"):
        expected = expected @ policy[f"model/{layer}.weight"].T + policy[f"model/{layer}.bias"]
        expected = expected if layer == "action_net" else expected.tanh()
    assert_allclose(load_controller(output)(observed), expected, atol=2e-3)
    assert (expected - before).abs().max() > 0.005


def test_only_the_controllers_training_needs_more_than_torch():
    absent = ("stable_baselines3", "gymnasium", "scipy", "mujoco", "transformers")
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "import bodydouble.backend.training.amdm.train, bodydouble.backend.amdm.controller"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
