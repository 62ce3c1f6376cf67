import hashlib
from dataclasses import asdict

import numpy as np
import pytest
import torch
from small_sources import ENCODER, write_pack, write_rollouts

from bodydouble.backend.amdm.controller import load_controller
from bodydouble.backend.amdm.model import load_amdm
from bodydouble.backend.cloc.model import load_cloc
from bodydouble.backend.diffusion.weights import SHIPPED, read_about
from bodydouble.backend.dip.high_band import JOINTS
from bodydouble.backend.dip.model import load_dip
from bodydouble.backend.inbetween.estimator import (
    Estimator,
    EstimatorConfig,
    load_estimator,
    save_estimator,
)
from bodydouble.backend.training.bases import load_base
from bodydouble.backend.training.corpus.performances import captioned
from bodydouble.backend.training.dip.high_band import fit_high_band
from bodydouble.backend.training.launching import train
from bodydouble.backend.training.loop import Budget
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return write_pack(tmp_path_factory.mktemp("pack") / "pack.npz")


def tune(engine, source, output, settings="batch = 16", base="shipped"):
    """Train up to the first checkpoint."""
    config = output.with_suffix(".toml")
    config.write_text(settings)
    updates = train(engine, source, output, str(config), Budget(60, 5), CPU, base=base)
    next(update for update in updates if update.training.saved)
    return read_about(output)


@pytest.mark.parametrize(
    ("engine", "load"),
    [("dip", load_dip), ("amdm", load_amdm), ("gaps", load_estimator), ("cloc", load_cloc)],
)
def test_the_network_moves_a_little_and_the_fitted_parts_stay(pack, tmp_path, engine, load):
    shipped, output = SHIPPED / f"{engine}.safetensors", tmp_path / "mine.safetensors"
    about = tune(engine, write_rollouts(tmp_path) if engine == "cloc" else pack, output)
    base, tuned = load(shipped), load(output)
    for (name, before), after in zip(base.named_buffers(), tuned.buffers(), strict=True):
        assert torch.equal(before, after) or name in ("phrase_features", "high_band.learned"), name
    pairs = zip(base.named_parameters(), tuned.parameters(), strict=True)
    changes = [(a - b).abs().max() for (name, a), b in pairs if not name.endswith(".table")]
    assert 0 < max(changes) < 1e-3
    rate = pytest.approx(base.config.learning_rate / 10)
    assert about["config"] == asdict(base.config) | {"batch": 16, "learning_rate": rate}
    record = about["provenance"]["base"]
    assert record["sha256"] == hashlib.sha256(shipped.read_bytes()).hexdigest()
    assert record["provenance"].get("credits") == read_about(shipped)["provenance"].get("credits")


def test_dip_keeps_its_repertoire_and_adds_the_packs(pack, tmp_path):
    tune("dip", pack, tmp_path / "mine.safetensors")
    base, tuned = load_dip(SHIPPED / "dip.safetensors"), load_dip(tmp_path / "mine.safetensors")
    assert [each.action for each in tuned.repertoire.performances[:2]] == ["shuffle"] * 2
    assert tuned.repertoire.performances[2:] == base.repertoire.performances
    assert torch.allclose(tuned.codes.table[3:], base.codes.table[1:], atol=1e-3)
    assert torch.equal(tuned.high_band.table[2:], base.high_band.table)


def test_a_new_performance_is_added_to_the_high_band_and_the_others_stay():
    band, motion = load_dip(SHIPPED / "dip.safetensors").high_band, smpl.standing(frames=60)
    nod = 0.2 * np.sin(np.arange(60) * 2 * np.pi / 14)
    motion.rotations[:, smpl.HEAD] = rot.about("X", nod)
    own, clocks = captioned("nod", "nod", motion[:]), np.arange(16.0, 44)
    other = int(band.learned[1:].argmax()) + 1
    before = band.at(other, clocks)
    fit_high_band(band, [own.performance], [own.motion])
    assert np.corrcoef(band.at(0, clocks)[:, JOINTS.index(smpl.HEAD), 0], nod[16:44])[0, 1] > 0.9
    assert band.learned[0] > 0.8
    assert np.std(band.at(other, clocks) - before) < 0.2 * np.std(before)


def test_the_controller_goes_on_from_its_bases_policy(tmp_path):
    output = tmp_path / "mine.safetensors"
    about = tune("controller", SHIPPED / "amdm.safetensors", output, "characters=4\ndecisions=4")
    base, tuned = load_controller(SHIPPED / "amdm_controller.safetensors"), load_controller(output)
    for before, after in zip(base.parameters(), tuned.parameters(), strict=True):
        assert 0 < (before - after).abs().max() < 0.01
    assert about["provenance"]["base"]["provenance"]["decisions"] > 100_000


def test_a_base_keeps_its_own_shape_and_its_rate_is_lowered_only_once(pack, tmp_path):
    first, second, third = (tmp_path / f"{name}.safetensors" for name in "abc")
    save_estimator(Estimator(EstimatorConfig(width=16, hidden=16, learning_rate=0.01)), first, {})
    tune("gaps", pack, second, base=first)
    config = load_base(second, "gaps", third).config("default", EstimatorConfig())
    assert (config.width, config.learning_rate) == (16, pytest.approx(0.001))
    assert (
        tune("gaps", pack, third, "learning_rate = 0.005", first)["config"]["learning_rate"]
        == 0.005
    )


def test_a_run_is_not_resumed_from_another_base(pack, tmp_path):
    for name in "ab":
        save_estimator(Estimator(EstimatorConfig(width=16, hidden=16)), tmp_path / name, {})
    tune("gaps", pack, tmp_path / "out", base=tmp_path / "a")
    with pytest.raises(InputError, match="another base"):
        tune("gaps", pack, tmp_path / "out", base=tmp_path / "b")


@pytest.mark.parametrize(("encoder", "size"), [("other/bge-small-en", 384), (ENCODER, 8)])
def test_a_pack_of_another_text_encoder_is_refused(tmp_path, encoder, size):
    with pytest.raises(InputError, match=f'"{encoder}", but .* reads "{ENCODER}"'):
        tune("dip", write_pack(tmp_path / "pack.npz", encoder, size), tmp_path / "out")


def test_an_offline_copy_of_the_encoder_leaves_no_path_in_the_weights(tmp_path):
    pack = write_pack(tmp_path / "pack.npz", "D:\\models\\all-MiniLM-L6-v2\\")
    assert tune("dip", pack, tmp_path / "out")["text_encoder"] == ENCODER


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", SHIPPED / "gaps.safetensors"], 'holds "gaps", not "dip"'),
        (["--from", "nowhere"], 'or "shipped"'),
        (["--from", "out"], "would replace its own base"),
        (["--from", "shipped", "--config", "wide.toml"], "wide.toml sets width to 8"),
        (["--from", "shipped", "--config", "paper"], "not a preset (default)"),
        (["--from", "shipped", "--keys-for", "out"], "Give one of them"),
    ],
)
def test_the_command_refuses_a_base_that_does_not_fit(run, pack, tmp_path, arguments, cause):
    (tmp_path / "out").write_text("kept")
    (tmp_path / "wide.toml").write_text("width = 8")
    status, printed = run("train", pack, "-o", "out", *arguments)
    assert status == 2
    assert cause in printed
    assert (tmp_path / "out").read_text() == "kept"
