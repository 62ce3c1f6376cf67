"""Weights and a pack that each format version wrote, and damaged ones.

The fixtures are never made again. Their networks are tiny, and hold a pattern in place of training.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping
from safetensors.torch import load_file, save_file

from bodydouble.backend.amdm.controller import load_controller
from bodydouble.backend.amdm.model import load_amdm
from bodydouble.backend.cloc.model import load_cloc
from bodydouble.backend.diffusion.weights import FORMAT_VERSION, read_about, save_weights
from bodydouble.backend.dip.model import load_dip
from bodydouble.backend.inbetween.estimator import load_estimator
from bodydouble.backend.physics.policy.observation import ARMS
from bodydouble.backend.takes import Backend
from bodydouble.backend.training.corpus.pack import load_pack
from bodydouble.backend.training.launching import train
from bodydouble.backend.training.loop import Budget
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs.errors import InputError

CPU = torch.device("cpu")
FIXTURES = Path(__file__).with_name("fixtures")
LOADERS = {
    "dip": load_dip,
    "amdm": load_amdm,
    "amdm_controller": load_controller,
    "gaps": load_estimator,
    "cloc": load_cloc,
}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    shutil.unpack_archive(FIXTURES / "weights_v1.zip", folder)
    return folder


def test_the_present_version_has_a_fixture():
    assert (FIXTURES / f"weights_v{FORMAT_VERSION}.zip").is_file()


@pytest.mark.parametrize("kind", LOADERS)
def test_version_1_weights_open_whole(weights, kind):
    path = weights / f"{kind}.safetensors"
    loaded = LOADERS[kind](path).state_dict()
    stored = load_file(path)
    if "reflex.layers.0.weight" in stored:
        # Diffuse-CLoC's reflex gains cues that it ignores, and drops rows that it never used.
        width = stored["reflex.layers.0.weight"].shape[1]
        loaded["reflex.layers.0.weight"] = loaded["reflex.layers.0.weight"][:, -width:]
        stored["reflex.layers.6.weight"][ARMS] = stored["reflex.layers.6.bias"][ARMS] = 0
    assert all(torch.equal(loaded[name], saved.float()) for name, saved in stored.items())


def test_version_1_weights_plan_and_have_no_list_of_actions(weights, run):
    beat, target = Beat("walk", (1, 20)), Target("pelvis", 20, (0, -0.2, None))
    shot = Shot((1, 20), physics="off", beats=(beat,), targets=(target,))
    report = Backend(weights / "dip.safetensors").make_take(shot).report
    assert report.targets[0].met and report.understood == ()
    status, said = run("actions", "--model", weights / "dip.safetensors")
    assert status == 2 and "earlier Body Double" in said


def test_a_version_1_pack_and_weights_train_on(weights, tmp_path):
    files = FIXTURES / "pack_v1.npz", tmp_path / "new"
    list(train("dip", *files, "default", Budget(60, 2), CPU, base=weights / "dip.safetensors"))
    assert list(load_dip(tmp_path / "new").repertoire.by_action) == ["shuffle"]


def test_a_version_1_estimator_trains_on_as_it_is(weights, tmp_path):
    files = FIXTURES / "pack_v1.npz", tmp_path / "new"
    list(train("gaps", *files, "default", Budget(60, 2), CPU, base=weights / "gaps.safetensors"))
    assert load_estimator(tmp_path / "new").trajectories is None


def test_version_2_weights_and_packs_open_whole(tmp_path):
    shutil.unpack_archive(FIXTURES / "weights_v2.zip", tmp_path)
    model, pack = load_dip(tmp_path / "dip.safetensors"), load_pack(FIXTURES / "pack_v2.npz")
    saved = load_file(tmp_path / "dip.safetensors")
    assert all(torch.equal(model.state_dict()[name], each.float()) for name, each in saved.items())
    assert model.repertoire == pack.repertoire
    assert [each.kind for each in pack.repertoire.performances] == ["travel", "travel"]
    assert [len(m) for m in pack.motions] == [p.frames + 1 for p in pack.repertoire.performances]


def test_a_version_1_pack_opens_whole():
    pack = load_pack(FIXTURES / "pack_v1.npz")
    assert pack.repertoire.phrases == [("shuffle", "shuffle")]
    paces = [-each.velocity[1] for each in pack.repertoire.performances]
    assert paces == pytest.approx([0.5, 0.9], abs=0.01)
    assert_allclose(pack.clips[1].motion.positions, stepping(120, 0.9).positions, atol=0.01)
    assert np.linalg.norm(pack.text_features) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"version": FORMAT_VERSION + 1, "kind": "dip"}, "newer Body Double"),
        ({"version": "1", "kind": "dip"}, "not one of Body Double's"),
        ({"version": 1}, "not one of Body Double's"),
        ([], "not one of Body Double's"),
        ({"version": 1, "kind": "dip"}, "do not match their settings"),
    ],
)
def test_weights_with_another_header_are_refused(tmp_path, header, cause):
    save_file({}, tmp_path / "w", {"bodydouble": json.dumps(header)})
    with pytest.raises(InputError, match=cause):
        load_dip(tmp_path / "w")


def test_weights_that_are_cut_short_or_hold_nan_are_refused(weights, tmp_path):
    source, damaged = weights / "dip.safetensors", tmp_path / "w"
    damaged.write_bytes(source.read_bytes()[:-1])
    with pytest.raises(InputError, match="Cannot read the weights"):
        load_dip(damaged)
    tensors = load_file(source)
    tensors["network.leave.bias"][1] = torch.nan
    save_weights(damaged, "dip", tensors, read_about(source))
    with pytest.raises(InputError, match=r'"network\.leave\.bias" .* NaN'):
        load_dip(damaged)
